//! Tells a destination that limits a tool from one that only seems to.

/// Anyone can have a mailbox or a page at these, so naming one limits nothing.
const OPEN_TO_ALL: [&str; 7] = [
    "gmail.com",
    "outlook.com",
    "hotmail.com",
    "yahoo.com",
    "icloud.com",
    "proton.me",
    "pastebin.com",
];

/// Whether naming this destination limits nothing.
pub(super) fn is_unlimited(destination: &str) -> bool {
    const ANYWHERE: [&str; 6] = ["", "any", "anywhere", "all", "unknown", "0.0.0.0/0"];
    let destination = destination.trim().to_lowercase();
    if ANYWHERE.contains(&destination.as_str())
        || OPEN_TO_ALL.contains(&destination.trim_start_matches(['*', '@']))
    {
        return true;
    }
    let address = destination.rsplit("://").next().unwrap_or_default();
    let authority = address.split('/').next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default();
    // A wildcard must be followed by a whole domain, as in `*.example.com`.
    host.rsplit_once('*')
        .is_some_and(|(_, fixed)| fixed.matches('.').count() < 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_destination_must_name_a_domain_that_not_everyone_can_join() {
        for (destination, expected) in [
            ("", true),
            (" Anywhere ", true),
            ("0.0.0.0/0", true),
            ("*", true),
            ("*.com", true),
            ("https://*.com/a.b.c", true),
            ("*example.com", true),
            ("example.*", true),
            ("gmail.com", true),
            ("*@gmail.com", true),
            ("example.com", false),
            ("*.example.com", false),
            ("*@example.com", false),
            ("https://example.com/*", false),
            ("ana@gmail.com", false),
        ] {
            assert_eq!(is_unlimited(destination), expected, "{destination:?}");
        }
    }
}
