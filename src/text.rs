//! Small helpers for text.

use std::borrow::Cow;

/// At most `limit` characters of `text`, with an ellipsis if any were cut.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// `1 alarm`, `2 alarms`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// The items in a row, separated by commas.
pub fn listed<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

/// Control, format and filler characters, apart from ordinary white space.
pub fn is_invisible(c: char) -> bool {
    c.is_control() && !matches!(c, '\n' | '\r' | '\t')
        || matches!(c,
            '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}' | '\u{180B}'..='\u{180F}'
            | '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2060}'..='\u{206F}' | '\u{3164}' | '\u{FE00}'..='\u{FE0F}'
            | '\u{FEFF}' | '\u{FFA0}' | '\u{FFF9}'..='\u{FFFB}' | '\u{1D173}'..='\u{1D17A}' | '\u{E0000}'..='\u{E0FFF}')
}

/// The lower-case words of `snake_case`, `kebab-case`, `camelCase` or spaced text.
pub fn split(name: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(name.len() + 4);
    let mut after_lower = false;
    for letter in name.chars() {
        if after_lower && letter.is_uppercase() {
            spaced.push(' ');
        }
        after_lower = letter.is_lowercase();
        spaced.push(letter.to_ascii_lowercase());
    }
    spaced
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

/// The closest of `options` as a question, or all of them if none is close.
pub fn did_you_mean<'a>(written: &str, options: impl IntoIterator<Item = &'a str>) -> String {
    let options: Vec<_> = options.into_iter().collect();
    let written = shorten(written, 60).to_lowercase();
    let scored = options
        .iter()
        .map(|o| (strsim::jaro_winkler(&written, &o.to_lowercase()), o));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((score, closest)) if score >= 0.8 => format!("did you mean `{closest}`?"),
        _ => format!("expected one of: {}", shorten(&options.join(", "), 400)),
    }
}
