//! CODEOWNERS, matched as GitHub matches it.

use codeowners_rs::{RuleSet, parse};

use super::Team;
use crate::document::Problem;

/// CODEOWNERS, as GitHub would read it.
pub(super) struct Owners {
    rules: RuleSet,
    pub faults: Vec<Problem>,
}

impl Owners {
    /// GitHub skips a faulty line, which hands its paths to a more general owner. Here they get
    /// no owner, and block, unless `lenient`.
    pub(super) fn parse(text: &str, lenient: bool) -> Self {
        let (mut kept, mut faults) = (String::new(), Vec::new());
        for (number, line) in (1..).zip(text.lines()) {
            let parsed = parse(line);
            let pattern = parsed.rules.first().map(|rule| &rule.pattern);
            let unsupported = pattern
                .filter(|pattern| pattern.0.starts_with('!') || pattern.0.contains(['[', ']']));
            let unsupported =
                unsupported.map(|_| "CODEOWNERS patterns support neither `!` nor `[ ]`".to_owned());
            match parsed
                .errors
                .first()
                .map(|error| error.message.clone())
                .or(unsupported)
            {
                None => kept.push_str(line),
                Some(cause) => {
                    faults.push(Problem::on_line(number, cause));
                    if let (Some(pattern), false) = (pattern, lenient) {
                        kept.extend(line.get(..pattern.1.1));
                    }
                }
            }
            kept.push('\n');
        }
        Self {
            rules: parse(&kept).into_ruleset(),
            faults,
        }
    }

    /// The teams that own `path`.
    pub(super) fn teams(&self, path: &str) -> Vec<Team> {
        self.rules
            .owners(path)
            .into_iter()
            .flatten()
            .map(|owner| Team::from(owner.value.clone()))
            .collect()
    }
}
