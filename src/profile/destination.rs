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
