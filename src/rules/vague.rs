//! Values that are written down and still leave the question open.

/// `latest`, `main`, `v2`, `^1.2` and `1.x` all float.
pub(super) fn is_exact_version(version: &str) -> bool {
    let is_major_alone = version.trim_start_matches('v').parse::<u8>().is_ok();
    let moves = version.contains(['^', '~', '*', '<', '>', '|'])
        || [".x", "snapshot"]
            .iter()
            .any(|end| version.to_lowercase().ends_with(end));
    version.contains(|c: char| c.is_ascii_digit()) && !is_major_alone && !moves
}

/// Whether an owner is a word such as TBD.
pub(super) fn is_placeholder(owner: &str) -> bool {
    let words = crate::text::split(&owner.to_lowercase());
    let alone = [
        "",
        "none",
        "n a",
        "na",
        "nobody",
        "no one",
        "team",
        "owner",
        "me",
        "test",
        "someone",
        "your team",
        "team name",
        "x",
        "null",
    ];
    let anywhere = [
        "tbd",
        "tba",
        "tbc",
        "todo",
        "fixme",
        "unknown",
        "unassigned",
        "placeholder",
        "changeme",
        "xxx",
    ];
    let phrase = words.join(" ");
    alone.contains(&phrase.as_str())
        || phrase.starts_with("to be ")
        || words.iter().any(|word| anywhere.contains(&word.as_str()))
}
