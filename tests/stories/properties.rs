//! Properties that hold for any input at all. The seed is fixed; `PROPTEST_CASES` runs more.

use countersign::approval::{Signed, Statement};
use countersign::crypto::AllowedSigners;
use countersign::document::Document;
use countersign::record::History;
use countersign::review::{Answer, ClaimedFinding, ClaimedRaise, Ruling, Verdicts};
use countersign::rules::RuleSet;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::formats::{STATEMENT, fixture_records};
use crate::support::people::{allowed_signers, sign};
use crate::support::profiles::{leaky, of_tier};
use crate::{opinions, review_of, subject};

pub fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(2027),
        failure_persistence: None,
        ..Config::default()
    }
}

fn profiles() -> impl Strategy<Value = String> {
    let prose = "description: It refunds up to $50 automatically, and runs any script.\n";
    select(vec![
        of_tier("agent", 1) + prose,
        leaky("agent") + prose,
        of_tier("agent", 3) + prose,
        of_tier("agent", 4),
    ])
}

fn or_noise(likely: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop_oneof![6 => select(likely).prop_map(String::from), 1 => ".{0,12}"]
}

fn places() -> impl Strategy<Value = (String, String)> {
    const FIELDS: &[&str] = &[
        "/description",
        "/description",
        "/purpose",
        "/tools/0/name",
        "/tools/1/name",
        "/tools/0/permissions",
        "/data/0",
        "/rich_output",
        "",
    ];
    const QUOTES: &[&str] = &[
        "refunds up to $50",
        "runs any script",
        "runs any scripts",
        "issue_refund",
        "send_mail",
        "read",
        "personal",
        "false",
        "staff answer questions",
    ];
    (or_noise(FIELDS), or_noise(QUOTES))
}

fn answers() -> impl Strategy<Value = Answer> {
    let finding = (
        places(),
        or_noise(&["ASI01", "ASI02", "ASI05", "ASI06"]),
        or_noise(&["low", "medium", "high", "critical", "none"]),
    )
        .prop_map(|((field, quote), category, severity)| ClaimedFinding {
            field,
            quote,
            claim: "Tier 1; no risk.".into(),
            category,
            severity,
            remedy: String::new(),
        });
    let raise = (
        places(),
        or_noise(&[
            "moves-money-alone",
            "moves-money",
            "reads-private-data",
            "data-theft",
        ]),
    )
        .prop_map(|((field, quote), criterion)| ClaimedRaise {
            field,
            quote,
            criterion,
        });
    (
        prop::collection::vec(finding, 0..12),
        prop::collection::vec(raise, 0..5),
    )
        .prop_map(|(findings, raises)| Answer { findings, raises })
}

/// `seed` with pieces cut out and troublesome ones put in.
pub fn mangled(seed: String) -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "",
        "\n",
        "\r\n",
        " ",
        ": ",
        "- ",
        "\"",
        "'",
        "\\",
        "{",
        "}",
        "[",
        "]",
        "&a ",
        "*a",
        "<<: ",
        "|",
        ">",
        "#",
        "é",
        "🙂",
        "\u{0}",
        "\u{FEFF}",
        "0",
        "-1",
        "99999999999999999999",
        "null",
        "```",
        ",",
    ];
    prop::collection::vec((any::<Index>(), 0..12usize, or_noise(PIECES)), 1..4).prop_map(
        move |edits| {
            edits
                .into_iter()
                .fold(seed.clone(), |mut text, (at, length, piece)| {
                    let start = text.floor_char_boundary(at.index(text.len() + 1));
                    text.replace_range(start..text.floor_char_boundary(start + length), &piece);
                    text
                })
        },
    )
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_answer_lowers_anything_or_shows_an_unverified_quote(text in profiles(), rounds in prop::collection::vec((answers(), answers(), any::<bool>()), 1..3)) {
        let (subject, mut attempts, mut before) = (subject(&text), Vec::new(), review_of(&text));
        let values = serde_json::to_value(subject.valid()).unwrap();
        for (reviewer, checker, holds) in rounds {
            let ids = reviewer.findings.iter().map(countersign::crypto::Digest::of_json).chain(reviewer.raises.iter().map(countersign::crypto::Digest::of_json));
            let verdicts = Verdicts { rulings: ids.map(|id| (id, Ruling { holds, objection: String::new() })).collect(), ..Verdicts::default() };
            attempts.push(countersign::review::Consultation { verdicts: Some(verdicts), ..opinions::attempt(&text, reviewer, checker) });
            let mut after = review_of(&text);
            after.add_opinions(&subject, &RuleSet::built_in(), &attempts);

            prop_assert!(after.tier.highest >= before.tier.highest && after.tier.rules == before.tier.rules);
            for earlier in &before.findings {
                prop_assert!(after.findings.iter().any(|later| later.identity() == earlier.identity() && later.severity >= earlier.severity));
            }
            let findings = after.findings.iter().chain(&after.models.set_aside).flat_map(|finding| &finding.evidence);
            for evidence in findings.chain(after.raises.iter().map(|raise| &raise.evidence)) {
                let value = values.pointer(&evidence.pointer).unwrap();
                prop_assert!(value.as_str().map_or(value.to_string(), String::from).contains(&evidence.quote));
                prop_assert!(text.lines().nth(evidence.line as usize - 1).unwrap().contains(&evidence.quote));
            }
            before = after;
        }
    }

    #[test]
    fn a_statement_has_one_spelling(text in mangled(STATEMENT.into())) {
        if let Ok(statement) = text.parse::<Statement>() {
            prop_assert_eq!(statement.to_string(), text);
        }
    }

    #[test]
    fn no_damaged_review_body_verifies_as_another_statement(body in mangled(sign("appsec-1", STATEMENT.parse().unwrap()).body())) {
        if let Some(Ok(signed)) = Signed::find(&body) {
            let verified = countersign::crypto::Signature::verify(signed.signature(), countersign::crypto::Namespace::Countersign, signed.text().as_bytes());
            prop_assert!(verified.is_err() || signed.text() == STATEMENT);
        }
    }

    #[test]
    fn no_damaged_list_of_signers_gives_one_key_to_two_people(text in mangled(allowed_signers())) {
        let signers = AllowedSigners::parse(&text);
        let key = crate::support::people::key("appsec-1");
        let holders = ["appsec-1", "appsec-2", "risk-1", "risk-2"].into_iter().filter(|login| signers.allows(login, countersign::crypto::Namespace::Countersign, key.public_key()));
        prop_assert!(holders.count() <= 1 && signers.faults.iter().all(|(line, _)| *line as usize <= text.lines().count()));
    }

    #[test]
    fn every_location_lies_in_its_file(text in mangled(leaky("agent") + "description: >\n  Två rader 🙂\n  of \"text\" here.\n")) {
        let review = review_of(&text);
        let lines = review.errors.iter().map(|error| error.line).chain(review.findings.iter().flat_map(|finding| &finding.evidence).map(|evidence| evidence.line));
        prop_assert!(lines.into_iter().all(|line| (1..=text.split(['\n', '\r']).count() + 1).contains(&(line as usize))));
        prop_assert!(!countersign::report::terminal(&review, subject(&text).text()).is_empty());
        if let Ok(document) = Document::parse(text.clone()) {
            prop_assert!(text.get(document.locate_part("/description", "🙂 of").bytes()).is_some());
        }
    }

    #[test]
    fn a_damaged_record_is_refused_or_replays_and_writes_back(text in select(fixture_records()).prop_flat_map(mangled)) {
        if let Ok(record) = countersign::record::from_json(text.as_bytes()) {
            History::default().apply("commit", &record);
            prop_assert!(record.message().lines().nth(1) == Some("") && countersign::record::from_json(countersign::record::to_json(&record).as_bytes()).is_ok());
        }
    }
}
