//! Names that a person would take for the same.

use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;

use crate::text::is_invisible;

/// What is left of a name without its case, spacing, accents, invisible characters and look-alike
/// letters. Two names that share it are a near miss.
pub(super) fn likeness(name: &str) -> String {
    static ASCII: LazyLock<Vec<String>> = LazyLock::new(|| {
        (0..128u8)
            .map(|byte| reduce(&char::from(byte).to_lowercase().to_string()))
            .collect()
    });
    if name.is_ascii() {
        return name
            .bytes()
            .map(|byte| ASCII[usize::from(byte)].as_str())
            .collect();
    }
    reduce(&name.to_lowercase())
}

/// Every likeness that a written name may have. A capital can pass for another letter than its
/// own small one: `I` for `l`, or Cyrillic `В` for `B`.
pub(super) fn likenesses(name: &str) -> Vec<String> {
    let mut found = vec![likeness(name)];
    if name.chars().any(char::is_uppercase) {
        found.push(likeness(&reduce(name)));
        found.dedup();
    }
    found
}

/// Unicode's skeleton for confusable text, in lower-case letters and digits alone.
fn reduce(name: &str) -> String {
    let is_letter = |c: &char| c.is_alphanumeric() && !is_invisible(*c);
    let letters: String = name.nfkd().filter(is_letter).collect();
    let skeleton = unicode_security::skeleton(&letters);
    skeleton
        .filter(is_letter)
        .flat_map(char::to_lowercase)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_miss_differs_only_in_ways_that_a_reader_overlooks() {
        let cases = [
            ("payer", "Payer", true),
            ("payer", "payer ", true),
            ("payer", "PAYER", true),
            ("payer", "pa\u{200b}yer", true),
            ("payer", "pay\u{435}r", true),
            ("payer", "\u{420}\u{410}YER", true),
            ("payer", "ｐａｙｅｒ", true),
            ("payer", "payér", true),
            ("billing", "\u{412}iIIing", true),
            ("invoice-payer", "Invoice Payer", true),
            ("invoice-payer", "invoice_payer", true),
            ("invoice-payer", "invoice\u{2011}payer", true),
            ("bot", "b0t", true),
            ("mailer", "rnailer", true),
            ("mailer", "MAILER", true),
            ("payer", "payers", false),
            ("payer", "payer-eu", false),
            ("payer", "payee", false),
            ("mail", "mall", false),
            ("agent-2", "agent-3", false),
        ];
        for (registered, written, is_near) in cases {
            let matches = likenesses(written).contains(&likeness(registered));
            assert_eq!(matches, is_near, "{written:?} for {registered}");
        }
    }
}
