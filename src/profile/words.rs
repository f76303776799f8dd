//! What words say: the permission that a tool's name implies, and small helpers for sentences.

use std::borrow::Cow;

use super::Permission::{self, *};

const LOOKUPS: &[&str] = &[
    "get",
    "list",
    "search",
    "find",
    "read",
    "lookup",
    "look",
    "query",
    "view",
    "show",
    "describe",
    "check",
    "fetch",
    "count",
    "preview",
    "explain",
    "summarize",
    "summarise",
    "calculate",
    "estimate",
    "validate",
    "verify",
    "inspect",
    "retrieve",
    "is",
    "has",
    "can",
    "compare",
    "analyze",
    "analyse",
    "simulate",
    "track",
    "classify",
    "score",
    "detect",
    "browse",
    "download",
    "diff",
];

/// Words that make the verb before them a noun: `refund_status`, `transfer_history`.
const NOUN_ENDINGS: &[&str] = &[
    "status",
    "history",
    "lookup",
    "search",
    "policy",
    "policies",
    "log",
    "logs",
    "report",
    "reports",
    "info",
    "details",
    "list",
    "summary",
    "eligibility",
    "stats",
    "preview",
    "calculator",
    "estimate",
    "faq",
    "rules",
    "get",
    "read",
    "query",
    "check",
    "checker",
    "viewer",
    "reader",
    "fees",
    "rates",
    "queue",
    "guide",
    "quote",
];

const MONEY: &[&str] =
    &["money", "payment", "payments", "funds", "refund", "payout", "transfer", "wire", "trade", "transaction"];
const ACCESS: &[&str] =
    &["password", "role", "roles", "permission", "permissions", "access", "mfa", "collaborator", "admin"];
const CODE: &[&str] = &["code", "script", "shell", "command", "python", "bash", "javascript", "js", "powershell"];

/// What a tool's name says that it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameSays {
    Lookup,
    Does(Permission),
    Nothing,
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
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// Reads a tool's name. The first verb decides, so `get_deleted_users` is a look-up; `and` or `or`
/// starts a second reading, so `find_and_delete` is not.
pub fn name_says(name: &str) -> NameSays {
    let words = split(name);
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let readings = words.split(|word| ["and", "or", "then"].contains(word)).map(phrase_says);
    let weight = |reading: &NameSays| match reading {
        NameSays::Nothing => (0, Read),
        NameSays::Lookup => (1, Read),
        NameSays::Does(permission) => (2, *permission),
    };
    readings.max_by_key(weight).unwrap_or(NameSays::Nothing)
}

/// Reads a description that opens with a verb and its object, as in "Deletes the record".
pub fn opening_says(description: &str) -> NameSays {
    let words: Vec<_> =
        description.split_whitespace().take(3).map(|word| word.trim_end_matches([',', '.']).to_lowercase()).collect();
    match words.as_slice() {
        [verb, article, rest @ ..]
            if ["a", "an", "the", "any", "every", "all", "arbitrary", "up"].contains(&article.as_str()) =>
        {
            let phrase: Vec<_> = std::iter::once(verb.strip_suffix('s').unwrap_or(verb))
                .chain(rest.iter().map(String::as_str))
                .collect();
            // Weaker verbs are everyday words in a sentence: a look-up "sends a query" and "creates a summary".
            match verb_says(phrase[0], &phrase[1..], true) {
                _ if phrase[0] == "transfer" => NameSays::Nothing,
                Some(permission @ (MoveMoney | GrantAccess | RunCode)) => NameSays::Does(permission),
                Some(Delete) if phrase[0] != "remove" && phrase[0] != "drop" && phrase[0] != "truncate" => {
                    NameSays::Does(Delete)
                }
                _ => NameSays::Nothing,
            }
        }
        _ => NameSays::Nothing,
    }
}

fn phrase_says(words: &[&str]) -> NameSays {
    for (index, word) in words.iter().enumerate() {
        let objects = &words[index + 1..];
        if LOOKUPS.contains(word) {
            return NameSays::Lookup;
        }
        if let Some(permission) = verb_says(word, objects, index == 0) {
            let doubles_as_noun = [
                "refund", "transfer", "wire", "pay", "charge", "grant", "post", "push", "merge", "upload", "reset",
                "shell", "book", "close", "deploy", "trade", "commit", "draft",
            ]
            .contains(word);
            let names_a_thing = objects.iter().any(|object| NOUN_ENDINGS.contains(object));
            return if doubles_as_noun && names_a_thing { NameSays::Lookup } else { NameSays::Does(permission) };
        }
    }
    NameSays::Nothing
}

fn verb_says(verb: &str, objects: &[&str], leads: bool) -> Option<Permission> {
    let about = |nouns: &[&str]| objects.last().is_some_and(|object| nouns.contains(object));
    Some(match verb {
        "draft" | "propose" | "suggest" | "prepare" | "compose" => Draft,
        "create" | "save" | "write" | "update" if about(&["draft", "drafts"]) || objects.first() == Some(&"draft") => {
            Draft
        }
        // The agent's own memory and its answer are not records.
        "save" | "write" | "add" | "update" | "store" if about(&["memory", "memories", "scratchpad"]) => return None,
        "transfer" if objects.first() == Some(&"to") && !objects.contains(&"account") => return None,
        "pay" | "refund" | "transfer" | "wire" | "charge" | "disburse" | "withdraw" | "reimburse" | "trade"
            if leads =>
        {
            MoveMoney
        }
        "send" | "issue" | "make" | "execute" | "initiate" | "process" | "create" | "schedule" | "release"
        | "submit" | "move"
            if about(MONEY) =>
        {
            MoveMoney
        }
        "grant" | "impersonate" => GrantAccess,
        "reset" | "unlock" if objects.contains(&"password") || objects.contains(&"account") => GrantAccess,
        "reset" | "add" | "assign" | "set" | "update" | "change" | "revoke" if about(ACCESS) => GrantAccess,
        "run" | "execute" if objects.iter().any(|object| CODE.contains(object)) => RunCode,
        "exec" | "eval" | "bash" | "shell" => RunCode,
        "delete" | "remove" | "drop" | "purge" | "destroy" | "erase" | "wipe" | "truncate" | "terminate" => Delete,
        "send" | "forward" | "reply" | "notify" | "tweet" => SendExternal,
        "post" | "share" | "publish" if leads => SendExternal,
        "create" | "update" | "write" | "edit" | "modify" | "set" | "add" | "insert" | "upsert" | "rename" | "move"
        | "append" | "cancel" | "reschedule" | "assign" | "approve" | "submit" | "upload" | "enable" | "disable"
        | "restart" | "revoke" | "reset" | "dismiss" | "overwrite" | "replace" | "install" => Write,
        "merge" | "push" | "close" | "book" | "deploy" | "mark" | "fork" | "archive" | "patch" | "commit" if leads => {
            Write
        }
        _ => return None,
    })
}

/// At most `limit` characters of `text`, with an ellipsis if any were cut.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// `1 alarm`, `2 alarms`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The items in a row, separated by commas.
pub fn listed<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Control, format and filler characters, apart from ordinary white space.
pub fn is_invisible(c: char) -> bool {
    c.is_control() && !matches!(c, '\n' | '\r' | '\t')
        || matches!(c,
            '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}' | '\u{180B}'..='\u{180F}'
            | '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2060}'..='\u{206F}' | '\u{3164}' | '\u{FE00}'..='\u{FE0F}'
            | '\u{FEFF}' | '\u{FFA0}' | '\u{FFF9}'..='\u{FFFB}' | '\u{1D173}'..='\u{1D17A}' | '\u{E0000}'..='\u{E0FFF}')
}
