//! Cuts the words that a screen quotes out of a longer text.

/// The sentence of `text` around byte `at`, cut to a length that can be shown.
pub(super) fn sentence_around(text: &str, at: usize) -> &str {
    const MOST_EACH_WAY: usize = 160;
    let at = text.floor_char_boundary(at);
    let from = text.ceil_char_boundary(at.saturating_sub(MOST_EACH_WAY));
    let to = text.floor_char_boundary(at + MOST_EACH_WAY);
    let start = [". ", "\n"]
        .iter()
        .filter_map(|end| Some(from + text[from..at].rfind(end)? + end.len()))
        .max();
    let end = [". ", ".\n", "\n\n"]
        .iter()
        .filter_map(|end| Some(at + text[at..to].find(end)? + 1))
        .min();
    text[start.unwrap_or(from)..end.unwrap_or(to)].trim()
}
