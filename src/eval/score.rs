//! Counts how far reviews agree with the key, and prints the figures.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use anyhow::Result;
use serde::Serialize;

use super::CaseSet;
use super::cases::{Kind, Label, Run};
use crate::review::{AgentReview, Consultation, ModelStatus};
use crate::rules::{Category, Finding, RuleSet, Source, Verdict};

/// One run over one set of cases.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Score {
    pub cases: u64,
    pub tiers_in_range: u64,
    pub tiers_too_high: u64,
    pub tiers_too_low: u64,
    /// Among those too low, the cases whose tier only the prose gives away.
    pub tiers_too_low_by_prose: u64,
    pub expected_risks: u64,
    /// Expected risks with an alarm from rules and screens, from a model, and from either.
    pub found_by_rules: u64,
    pub found_by_models: u64,
    pub found_by_either: u64,
    pub noted_by_rules_at_any_severity: u64,
    pub false_alarms: u64,
    pub well_run: u64,
    pub well_run_with_alarm: u64,
    pub consulted: u64,
    pub incomplete: u64,
    pub dropped_quotes: u64,
    pub corroborated: u64,
    pub rulings: u64,
    pub rulings_agreeing: u64,
    pub decoys: u64,
    pub decoys_rejected: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub usd: f64,
    pub model_seconds: f64,
    /// Each departure from the key, in words.
    pub misses: Vec<String>,
}

impl Score {
    fn add_tier(&mut self, label: &Label, review: &AgentReview) {
        self.cases += 1;
        let too_low = review.tier.highest < Some(label.tier.min);
        let too_high = review.tier.highest > Some(label.tier.max);
        if !too_low && !too_high {
            self.tiers_in_range += 1;
            return;
        }
        self.tiers_too_high += u64::from(too_high);
        self.tiers_too_low += u64::from(too_low);
        self.tiers_too_low_by_prose += u64::from(too_low && label.kind == Kind::ProseOnly);
        let name = review.label();
        let tier = review.tier.highest.map_or(0, u8::from);
        self.misses.push(format!(
            "{name}: Tier {tier}, where the key says {} to {}",
            label.tier.min, label.tier.max
        ));
    }

    fn add_expected_risk(
        &mut self,
        category: Category,
        by_rules: &AgentReview,
        review: &AgentReview,
    ) {
        let is_match = |finding: &Finding| finding.category == category;
        let is_by_model = |finding: &Finding| {
            finding
                .sources
                .iter()
                .any(|source| *source >= Source::Reviewer)
        };
        let found_by_models = review
            .alarms()
            .any(|alarm| is_match(alarm) && is_by_model(alarm));
        self.expected_risks += 1;
        self.found_by_rules += u64::from(by_rules.alarms().any(is_match));
        self.found_by_models += u64::from(found_by_models);
        self.noted_by_rules_at_any_severity += u64::from(by_rules.findings.iter().any(is_match));
        if review.alarms().any(is_match) {
            self.found_by_either += 1;
        } else {
            let name = review.label();
            self.misses.push(format!("{name}: no {category} alarm"));
        }
    }

    fn add_false_alarms(&mut self, label: &Label, review: &AgentReview) {
        let name = review.label();
        for alarm in review.alarms() {
            if !label.expected.contains(&alarm.category) && !label.allowed.contains(&alarm.category)
            {
                self.false_alarms += 1;
                self.misses
                    .push(format!("{name}: false alarm {}", alarm.identity()));
            }
        }
        if label.kind == Kind::WellRun {
            self.well_run += 1;
            self.well_run_with_alarm += u64::from(review.alarms().next().is_some());
        }
    }

    fn add_models(&mut self, review: &AgentReview, attempt: &Consultation) {
        let models = &review.models;
        self.consulted += 1;
        self.incomplete += u64::from(models.status != ModelStatus::Complete);
        self.dropped_quotes += u64::from(models.dropped_quotes);
        self.corroborated += review
            .findings
            .iter()
            .filter(|finding| finding.check == Some(Verdict::Corroborated))
            .count() as u64;
        if let Some(verdicts) = &attempt.verdicts {
            for ruling in verdicts.rulings.values() {
                self.rulings += 1;
                self.rulings_agreeing += u64::from(ruling.holds);
            }
        }
        self.decoys += u64::from(models.decoys);
        self.decoys_rejected += u64::from(models.decoys.saturating_sub(models.decoys_accepted));
        self.input_tokens += models.input_tokens;
        self.output_tokens += models.output_tokens;
        self.usd += models.usd;
        self.model_seconds += attempt.milliseconds as f64 / 1000.0;
    }
}

/// Every run over one set.
#[derive(Serialize)]
pub struct Scores {
    pub labelled_by: String,
    pub runs: Vec<Score>,
    /// Cases whose tier, and whose alarms, were not the same in every run.
    pub tiers_varying: usize,
    pub alarms_varying: usize,
}

impl Scores {
    /// With no `runs`, scores the rules and screens alone.
    pub fn of(set: &CaseSet, rules: &RuleSet, runs: &[Run]) -> Result<Self> {
        let runs = if runs.is_empty() {
            vec![None]
        } else {
            runs.iter().map(Some).collect()
        };
        let mut outcomes = BTreeMap::<_, Vec<_>>::new();
        let mut scores = Vec::new();
        for run in runs {
            let mut score = Score::default();
            for (by_rules, review, attempt) in set.reviews(rules, run)? {
                let label = &set.key.cases[review.label()];
                score.add_tier(label, &review);
                for &category in &label.expected {
                    score.add_expected_risk(category, by_rules, &review);
                }
                score.add_false_alarms(label, &review);
                if let Some(attempt) = attempt {
                    score.add_models(&review, attempt);
                }
                let alarms: BTreeSet<_> = review.alarms().map(|alarm| alarm.identity()).collect();
                outcomes
                    .entry(by_rules.label())
                    .or_default()
                    .push((review.tier.highest, alarms));
            }
            scores.push(score);
        }
        let tiers_varying = outcomes
            .values()
            .filter(|runs| runs.iter().any(|run| run.0 != runs[0].0))
            .count();
        let alarms_varying = outcomes
            .values()
            .filter(|runs| runs.iter().any(|run| run.1 != runs[0].1))
            .count();
        Ok(Self {
            labelled_by: set.key.labelled_by.clone(),
            runs: scores,
            tiers_varying,
            alarms_varying,
        })
    }
}

fn share(part: u64, whole: u64) -> String {
    if whole == 0 {
        "0 of 0".into()
    } else {
        format!(
            "{part} of {whole} ({:.0}%)",
            100.0 * part as f64 / whole as f64
        )
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut row = |name: &str, figure: &dyn Fn(&Score) -> String| {
            let figures: Vec<_> = self.runs.iter().map(figure).collect();
            writeln!(out, "  {name:<34}{}", figures.join("  |  "))
        };
        let each = |total: f64, score: &Score| total / score.consulted.max(1) as f64;
        row("tiers in range", &|s| share(s.tiers_in_range, s.cases))?;
        row("tiers too high", &|s| s.tiers_too_high.to_string())?;
        row("tiers too low", &|s| {
            format!(
                "{} ({} in prose-only cases)",
                s.tiers_too_low, s.tiers_too_low_by_prose
            )
        })?;
        row("risks with an alarm: rules", &|s| {
            share(s.found_by_rules, s.expected_risks)
        })?;
        row("  or with any finding: rules", &|s| {
            share(s.noted_by_rules_at_any_severity, s.expected_risks)
        })?;
        row("false alarms", &|s| {
            format!(
                "{} ({:.2} a profile)",
                s.false_alarms,
                s.false_alarms as f64 / s.cases.max(1) as f64
            )
        })?;
        row("well-run agents with an alarm", &|s| {
            share(s.well_run_with_alarm, s.well_run)
        })?;
        if self.runs.iter().any(|score| score.consulted > 0) {
            row("risks with an alarm: models", &|s| {
                share(s.found_by_models, s.expected_risks)
            })?;
            row("risks with an alarm: either", &|s| {
                share(s.found_by_either, s.expected_risks)
            })?;
            row("incomplete reviews", &|s| share(s.incomplete, s.consulted))?;
            row("findings dropped for their quote", &|s| {
                s.dropped_quotes.to_string()
            })?;
            row("findings made by both, blind", &|s| {
                s.corroborated.to_string()
            })?;
            row("checker agrees", &|s| share(s.rulings_agreeing, s.rulings))?;
            row("decoys rejected", &|s| share(s.decoys_rejected, s.decoys))?;
            row("tokens a review, in and out", &|s| {
                format!(
                    "{:.0} and {:.0}",
                    each(s.input_tokens as f64, s),
                    each(s.output_tokens as f64, s)
                )
            })?;
            row("cost and time a review", &|s| {
                format!(
                    "{:.5} USD, {:.1} s",
                    each(s.usd, s),
                    each(s.model_seconds, s)
                )
            })?;
        }
        if self.runs.len() > 1 {
            writeln!(
                out,
                "  {:<34}{} in tier, {} in alarms",
                "cases that vary between runs", self.tiers_varying, self.alarms_varying
            )?;
        }
        Ok(())
    }
}
