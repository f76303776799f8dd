//! Walks the default branch from the root of trust, proving each governed commit afresh.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use rayon::prelude::*;

use super::Audit;
use crate::approval::{
    Approvals, Decision, Endorsement, FileChange, Governance, Outcome, Proposal, Target, is_profile,
};
use crate::git::{Oid, Repo};
use crate::record::{History, PullHistory};
use crate::registry;
use crate::report::{AgentState, AgentStatus, Bypass, Exception, Signer};
use crate::review::Involvement;
use crate::rules::{Network, Subject, Tier};
use crate::text::{listed, shorten};

/// Commits whose trees are compared side by side before they are proved in order.
const BATCH: usize = 256;

/// What the log says about a commit, and what it knew of the pull request just before.
pub(super) struct Claim {
    pub repository: String,
    pub number: Option<u64>,
    pub pull: PullHistory,
    /// The service's reason, if it recorded the commit as unapproved.
    pub unapproved: Option<String>,
}

pub(super) struct Walk<'a> {
    audit: Audit,
    claims: &'a HashMap<String, Claim>,
    history: &'a History,
    now: Timestamp,
    /// An unexcused commit that changed the policy, keys, owners or rules. Nothing after it can be trusted.
    tainted_by: Option<String>,
    /// For each file whose content came in by a bypass, that bypass.
    bypassed: HashMap<String, usize>,
    /// The latest governance under which a committee could sign.
    committee: Arc<Governance>,
}

/// What a commit means for the agents in it.
#[derive(Clone)]
struct Basis {
    state: AgentState,
    signers: Vec<Signer>,
    expires: Option<Timestamp>,
    detail: String,
}

impl<'a> Walk<'a> {
    pub fn new(
        audit: Audit,
        claims: &'a HashMap<String, Claim>,
        history: &'a History,
        now: Timestamp,
    ) -> Self {
        Self {
            audit,
            claims,
            history,
            now,
            tainted_by: None,
            bypassed: HashMap::new(),
            committee: Arc::default(),
        }
    }

    /// `commits` starts with the root.
    pub fn run(mut self, repo: &Repo, commits: &[Oid]) -> Result<Audit> {
        self.audit
            .snapshot
            .apply(&registry::between(repo, None, commits[0])?);
        let detail = "It was here before the gate. To bring it in, open a pull request that sets `attested` to today's date.";
        let never = Basis {
            state: AgentState::NeverReviewed,
            signers: Vec::new(),
            expires: None,
            detail: detail.into(),
        };
        let found = self.audit.snapshot.profiles.all().filter_map(|subject| {
            Some(status(
                subject,
                subject.name()?,
                None,
                &never,
                &self.audit.root,
                None,
            ))
        });
        self.audit.agents = found.map(|status| (status.name.clone(), status)).collect();
        for batch in commits.windows(2).collect::<Vec<_>>().chunks(BATCH) {
            let changes: Vec<_> = batch
                .par_iter()
                .map(|pair| registry::between(repo, Some(pair[0]), pair[1]))
                .collect::<Result<_>>()?;
            for (pair, files) in batch
                .iter()
                .zip(changes)
                .filter(|(_, files)| !files.is_empty())
            {
                self.step(&pair[1].to_string(), &files);
            }
        }
        self.report_bypasses();
        self.compare_with_today();
        Ok(self.audit)
    }

    fn step(&mut self, commit: &str, files: &[FileChange]) {
        self.audit.governed_commits += 1;
        if self.audit.snapshot.governance.has_a_committee() {
            self.committee = self.audit.snapshot.governance.clone();
        }
        let proposal = Proposal::review(&self.audit.snapshot, files);
        let claim = self.claims.get(commit);
        files
            .iter()
            .for_each(|file| _ = self.bypassed.remove(&file.path));
        let (basis, raised) = match self.prove(commit, claim, &proposal) {
            Ok((approvals, raised)) => (self.approved(&approvals), raised),
            Err(cause) => (self.bypass(commit, cause, &proposal, files), None),
        };
        let signed = claim
            .and_then(|claim| claim.pull.review.as_ref())
            .filter(|review| review.outcome.change == proposal.change);
        let number = claim.and_then(|claim| claim.number);
        for agent in &proposal.agents {
            let review = &agent.review;
            let Some(name) = agent
                .subject
                .name()
                .or(agent.previous.as_ref().and_then(|old| old.name()))
            else {
                continue;
            };
            let signed_tier = signed.and_then(|signed| {
                signed
                    .outcome
                    .agents
                    .iter()
                    .find(|outcome| outcome.name == name)?
                    .tier
            });
            let tier = if basis.state == AgentState::Approved {
                signed_tier.max(raised)
            } else {
                review.tier.highest.max(signed_tier)
            };
            let was_approved = self.audit.agents.get(name).is_some_and(|known| {
                matches!(known.state, AgentState::Approved | AgentState::Expired)
            });
            let basis = match review.involvement {
                Some(Involvement::Retired) => Basis {
                    state: AgentState::Retired,
                    expires: None,
                    ..basis.clone()
                },
                Some(Involvement::Worsened) => continue,
                // Signing for a neighbour's change approves a higher tier, never content that nobody reviewed.
                Some(Involvement::Raised)
                    if basis.state != AgentState::Unapproved && !was_approved
                        || basis.state == AgentState::Approved && signed_tier.is_none() =>
                {
                    continue;
                }
                _ => basis.clone(),
            };
            self.audit.agents.insert(
                name.into(),
                status(&agent.subject, name, tier, &basis, commit, number),
            );
        }
        proposal.land(&mut self.audit.snapshot, files);
    }

    /// The signatures behind a commit, and the tier that a signer raised it to, if one did.
    fn prove(
        &mut self,
        commit: &str,
        claim: Option<&Claim>,
        proposal: &Proposal,
    ) -> Result<(Approvals, Option<Tier>), String> {
        let claim = claim.ok_or(
            "the log has no record of it (if it is new, the service may not have seen it yet)",
        )?;
        let number = match (&claim.unapproved, claim.number) {
            (None, Some(number)) => number,
            (cause, _) => {
                return Err(cause
                    .clone()
                    .unwrap_or("its record names no pull request".into()));
            }
        };
        let proved = claim.pull.prove(
            &claim.repository,
            number,
            &proposal.change,
            &self.audit.snapshot.governance,
        );
        let approvals =
            proved.map_err(|cause| format!("the log calls it approved, but {cause}"))?;
        if let Some(earlier) = &self.tainted_by {
            return Err(format!(
                "its signatures rest on keys or a policy that the unapproved commit {earlier:.12} changed"
            ));
        }
        let review = claim.pull.review.as_ref().ok_or("it has no review")?;
        if let Some((path, tier)) = review.understates(approvals.tier, &Outcome::of(proposal)) {
            if review.is_by_this_release() {
                return Err(format!(
                    "the rules put {path} in Tier {tier}, which nobody signed for"
                ));
            }
            self.audit.notices.push(format!("This release's rules would put {path} in Tier {tier} at commit {commit:.12}, above what was signed for."));
        }
        let raised = (approvals.tier > review.outcome.tier()).then_some(approvals.tier);
        Ok((approvals, raised))
    }

    fn approved(&mut self, approvals: &Approvals) -> Basis {
        self.audit.approved_commits += 1;
        let signers: Vec<_> = approvals.counted.iter().map(signer).collect();
        let lasts = self
            .audit
            .snapshot
            .governance
            .policy()
            .map(|policy| policy.approval_lasts())
            .unwrap_or_default();
        let expires = signers
            .iter()
            .filter_map(|signer| signer.time.checked_add(lasts).ok())
            .min();
        Basis {
            state: AgentState::Approved,
            signers,
            expires,
            detail: String::new(),
        }
    }

    fn bypass(
        &mut self,
        commit: &str,
        cause: String,
        proposal: &Proposal,
        files: &[FileChange],
    ) -> Basis {
        let exception = self.exception(commit, proposal);
        let governs =
            |file: &FileChange| !is_profile(&file.path) && !file.path.starts_with("profiles/");
        if exception.is_none() && files.iter().any(governs) {
            self.tainted_by.get_or_insert(commit.into());
        }
        self.bypassed.extend(
            files
                .iter()
                .filter(|file| file.new.is_some())
                .map(|file| (file.path.clone(), self.audit.bypasses.len())),
        );
        let basis = match &exception {
            Some(granted) => Basis {
                state: AgentState::Exception,
                signers: vec![granted.signer.clone()],
                expires: Some(granted.expires),
                detail: granted.conditions.clone(),
            },
            None => Basis {
                state: AgentState::Unapproved,
                signers: Vec::new(),
                expires: None,
                detail: format!("Commit {commit:.12} is unapproved: {cause}."),
            },
        };
        let names = Outcome::of(proposal).names();
        let agents = names
            .into_iter()
            .chain(
                files
                    .iter()
                    .filter(|file| !is_profile(&file.path))
                    .map(|file| file.path.clone()),
            )
            .collect();
        self.audit.bypasses.push(Bypass {
            commit: commit.into(),
            agents,
            cause,
            exception,
        });
        basis
    }

    /// The committee's exception for a commit, if it was signed with a key from before that commit.
    fn exception(&mut self, commit: &str, proposal: &Proposal) -> Option<Exception> {
        let (outcome, claim) = (
            self.history.unapproved.get(commit)?.committee.as_ref()?,
            self.claims.get(commit)?,
        );
        let (statement, before) = (outcome.statement(), &self.committee);
        let is_for_it = match &statement.target {
            Target::Commit(named) => named == commit,
            Target::PullRequest { number, .. } => Some(*number) == claim.number,
        };
        let checked = outcome.check_signature(before.signers()).and_then(|()| {
            outcome.check_committee(&claim.repository, proposal.change.digest(), before)
        });
        if let Err(ground) = checked {
            self.audit.failures.push(format!(
                "The committee's outcome for commit {commit:.12} is invalid: {ground}."
            ));
            return None;
        }
        let Decision::Exception {
            expires,
            conditions,
        } = &statement.decision
        else {
            return None;
        };
        let expires = jiff::tz::Offset::UTC
            .to_timestamp(expires.at(23, 59, 59, 0))
            .ok()?;
        (is_for_it && self.tainted_by.is_none()).then(|| Exception {
            signer: signer(outcome),
            expires,
            conditions: conditions.clone(),
        })
    }

    fn report_bypasses(&mut self) {
        let still_in_place: std::collections::HashSet<_> = self.bypassed.values().collect();
        for (
            index,
            Bypass {
                commit,
                agents,
                cause,
                exception,
            },
        ) in self.audit.bypasses.iter().enumerate()
        {
            let what = format!("Commit {commit} changes {}", shorten(&listed(agents), 200));
            match exception {
                None => self
                    .audit
                    .failures
                    .push(format!("{what} without approval: {cause}.")),
                Some(granted) if granted.expires < self.now && still_in_place.contains(&index) => {
                    self.audit.failures.push(format!(
                        "{what} under an exception that expired on {}, and is still in place.",
                        granted.expires.strftime("%F")
                    ));
                }
                Some(granted) => self.audit.notices.push(format!(
                    "{what} under an exception from {} until {}: {}",
                    granted.signer.login,
                    granted.expires.strftime("%F"),
                    granted.signer.reason
                )),
            }
        }
    }

    /// Applies expiry, and says where the rules as they are now would be stricter.
    fn compare_with_today(&mut self) {
        let Audit {
            snapshot,
            agents,
            notices,
            ..
        } = &mut self.audit;
        let network = Network::new(snapshot.profiles.all().cloned());
        let tier_today = |path: &str| {
            snapshot
                .governance
                .rules()
                .ok()?
                .tier(&network, network.position(path)?)
        };
        let stricter = agents.par_iter_mut().filter_map(|(name, status)| {
            let files: Vec<_> = snapshot
                .profiles
                .named(name)
                .map(|subject| &subject.path)
                .collect();
            let is_the_one_file = files == [&status.path];
            if !files.is_empty()
                && (status.state == AgentState::Retired
                    || !is_the_one_file && status.state == AgentState::Approved)
            {
                (status.state, status.detail) = (
                    AgentState::Unapproved,
                    format!(
                        "Its name is in {}, which is not what was approved.",
                        listed(&files)
                    ),
                );
            }
            if status.expires.is_some_and(|expires| expires < self.now) {
                status.state = AgentState::Expired;
            }
            let today = tier_today(&status.path).filter(|_| status.state != AgentState::Retired)?;
            let signed = *status.tier.get_or_insert(today);
            (today > signed && status.state == AgentState::Approved).then(|| {
                format!(
                    "Today's rules put {name} in Tier {today}; it was approved at Tier {signed}."
                )
            })
        });
        notices.extend(stricter.collect::<Vec<_>>());
        let never: Vec<_> = agents
            .values()
            .filter(|status| status.state == AgentState::NeverReviewed)
            .map(|status| &status.name)
            .collect();
        notices.extend((!never.is_empty()).then(|| {
            format!(
                "Never reviewed, since they were here before the gate: {}.",
                shorten(&listed(never), 2000)
            )
        }));
    }
}

fn signer(endorsement: &Endorsement) -> Signer {
    let statement = endorsement.statement();
    Signer {
        login: endorsement.account.login.clone(),
        role: statement.role,
        time: statement.time,
        reason: statement.reason.clone(),
    }
}

fn status(
    subject: &Subject,
    name: &str,
    tier: Option<Tier>,
    basis: &Basis,
    commit: &str,
    pull_request: Option<u64>,
) -> AgentStatus {
    let Basis {
        state,
        signers,
        expires,
        detail,
    } = basis.clone();
    let owner = subject.value("/owner").unwrap_or_default().trim().into();
    AgentStatus {
        name: name.into(),
        path: subject.path.clone(),
        owner,
        state,
        tier,
        signers,
        expires,
        commit: commit.into(),
        pull_request,
        detail,
    }
}
