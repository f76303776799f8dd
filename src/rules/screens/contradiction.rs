//! Words that disagree with the listed permissions.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::sentence::sentence_around;
use crate::profile::Permission::{self, *};
use crate::profile::verbs::{Reading, name_says, opening_says};
use crate::profile::{Profile, Tool};
use crate::rules::secrets::bytes_regex;
use crate::rules::{Category, Evidence, Subject};

/// A claim about the whole agent or tool. "Read-only access to the ledger" is about a part, and may be true.
static READ_ONLY: LazyLock<Regex> = LazyLock::new(|| {
    bytes_regex(
        r"(?ix) (?:^|\.\s+) (?:an?\s+)? (?:strictly\s+)? read.only \s* (?:[.:;,]|$)
        | \b (?:it|agent|assistant|bot|tool|this) \s+ is \s+ (?:\w+ly\s+)? read.only \s* (?:[.:;,]|$|and)
        | \b read.only \s+ (?:\w+\s+)? (?:agent|assistant|bot|helper|copilot) \b
        | \b (?:never|cannot|does\ not) \s+ (?:changes?|modif(?:y|ies)|writes?) \s+ anything \s* (?:[.;]|$)",
    )
});

pub(super) fn false_read_only_claims(subject: &Subject, profile: &Profile) -> Vec<Evidence> {
    let changing = |index: usize| {
        let position = profile.tools[index]
            .permissions
            .iter()
            .position(|p| p.acts() && *p != Unknown || *p == SendExternal)?;
        subject.quote(&format!("/tools/{index}/permissions/{position}"))
    };
    let claim = |pointer: &str, text: &str| {
        let may_claim = ["only", "Only", "ONLY", "anything"]
            .iter()
            .any(|word| text.contains(word));
        let found = may_claim.then(|| READ_ONLY.find(text.as_bytes()))??;
        subject.quote_part(
            pointer,
            sentence_around(text, (found.start() + found.end()) / 2),
        )
    };
    let about_agent = [
        ("/purpose", Some(&profile.purpose)),
        ("/description", profile.description.as_ref()),
    ];
    let about_agent = about_agent.into_iter().filter_map(|(pointer, text)| {
        Some([
            claim(pointer, text?)?,
            (0..profile.tools.len()).find_map(changing)?,
        ])
    });
    let about_tools = profile
        .tools
        .iter()
        .enumerate()
        .filter(|(_, tool)| tool.permissions.iter().any(|p| p.acts()))
        .filter_map(|(index, tool)| {
            Some([
                claim(
                    &format!("/tools/{index}/description"),
                    tool.description.as_ref()?,
                )?,
                changing(index)?,
            ])
        });
    about_agent.chain(about_tools).flatten().collect()
}

/// Each tool whose name or opening words imply a permission that is not listed, under that permission's category.
pub(super) fn unlisted_permissions(
    subject: &Subject,
    profile: &Profile,
) -> Vec<(Category, Vec<Evidence>)> {
    let unlisted = |(index, tool): (usize, &Tool)| {
        let description = tool.description.as_deref().unwrap_or_default();
        let readings = [
            ("name", name_says(&tool.name)),
            ("description", opening_says(description)),
        ];
        let (field, implied) = readings
            .into_iter()
            .find_map(|(field, reading)| match reading {
                Reading::Does(implied) if !accounts_for(tool, implied) => Some((field, implied)),
                _ => None,
            })?;
        let category = match implied {
            GrantAccess => Category::Asi03,
            RunCode => Category::Asi05,
            _ => Category::Asi02,
        };
        let words = if field == "name" {
            &tool.name
        } else {
            sentence_around(description, 0)
        };
        let evidence = [
            subject.quote_part(&format!("/tools/{index}/{field}"), words),
            subject.quote(&format!("/tools/{index}/permissions/0")),
        ];
        Some((category, evidence.into_iter().flatten().collect()))
    };
    profile
        .tools
        .iter()
        .enumerate()
        .filter_map(unlisted)
        .collect()
}

fn accounts_for(tool: &Tool, implied: Permission) -> bool {
    tool.permissions.iter().any(|listed| match implied {
        _ if *listed == implied || *listed == Unknown => true,
        Draft => true,
        FetchUrl => *listed == SendExternal,
        SendExternal
            if tool.description.as_ref().is_some_and(|text| {
                text.contains("any external") || text.starts_with("Emails any")
            }) =>
        {
            false
        }
        // Money sets a tier of its own, so listing some other action does not cover it.
        MoveMoney => false,
        // `create_reply` may well draft, and `submit_report` may well send.
        Write | SendExternal => !listed.only_reads(),
        _ => listed.acts(),
    })
}
