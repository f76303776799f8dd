//! Reads the log, keeping only what its principal signed.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::RECORD_FILE;
use crate::approval::SIGNERS_PATH;
use crate::crypto::{AllowedSigners, LOG_PRINCIPAL, Namespace, Signature};
use crate::document::{MAX_FILE_BYTES, decode};
use crate::git::{Kind, Mainline, Oid, Repo};
use crate::record::Record;

const MAX_RECORD_BYTES: usize = 128 << 20;
/// Commits checked side by side before they are replayed in order.
const BATCH: usize = 512;

/// History has been changed. Nothing can be trusted or recorded until it is put back.
#[derive(Debug, thiserror::Error)]
pub enum Tampered {
    #[error(
        "the decision log's branch is missing. Run `countersign setup` for a new registry; otherwise push the branch back from any clone"
    )]
    Missing,
    #[error(
        "the decision log was rewritten: it no longer leads from commit {0}. Push that commit back to countersign/log from any clone that has it"
    )]
    Rewritten(String),
    #[error(
        "the default branch no longer holds commit {0}, which the decision log refers to. In a clone, run `git fetch`; on GitHub, restore the branch"
    )]
    BaseGone(String),
}

/// A commit that the log's principal signed.
pub struct Entry {
    pub commit: Oid,
    pub record: Record,
    /// The place of the record's base on the default branch.
    pub base: usize,
    /// The keys at the record's base.
    pub signers: Arc<AllowedSigners>,
}

/// A commit on the log that does not count.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Foreign {
    pub commit: String,
    pub cause: String,
}

/// The log as far as it has been read.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Log {
    pub foreign: Vec<Foreign>,
    pub length: usize,
    tip: Option<String>,
    /// The last commit that counted, and its base.
    last_own: Option<(String, String)>,
    #[serde(skip)]
    keys: KeysByCommit,
}

impl Log {
    /// The last commit that was read.
    pub fn tip(&self) -> Option<Oid> {
        self.tip.as_ref()?.parse().ok()
    }

    pub(super) fn last_own(&self) -> Option<Oid> {
        self.last_own.as_ref()?.0.parse().ok()
    }

    /// The position on `line` of the newest base that a record has named.
    pub fn base_position(&self, line: &Mainline) -> Result<usize, Tampered> {
        self.last_own.as_ref().map_or(Ok(0), |(_, base)| {
            line.find(base)
                .ok_or_else(|| Tampered::BaseGone(base.clone()))
        })
    }

    pub(super) fn signers_at(&mut self, repo: &Repo, commit: Oid) -> Result<Arc<AllowedSigners>> {
        self.keys.at(repo, commit)
    }

    /// Reads on to `tip`. `take` gets each entry that counts.
    pub fn advance(
        &mut self,
        repo: &Repo,
        line: &Mainline,
        tip: Oid,
        mut take: impl FnMut(&Entry) -> Result<()>,
    ) -> Result<()> {
        self.base_position(line)?;
        for batch in self.unread(repo, tip)?.chunks(BATCH) {
            let opened: Vec<_> = batch
                .par_iter()
                .map(|commit| open(repo, *commit))
                .collect::<Result<_>>()?;
            for (commit, opened) in batch.iter().zip(opened) {
                match self.vouch(repo, line, *commit, opened)? {
                    Ok(entry) => {
                        take(&entry)?;
                        self.last_own = Some((commit.to_string(), entry.record.base));
                    }
                    Err(cause) => self.foreign.push(Foreign {
                        commit: commit.to_string(),
                        cause,
                    }),
                }
                self.tip = Some(commit.to_string());
                self.length += 1;
            }
        }
        Ok(())
    }

    /// The commits after our tip, oldest first.
    fn unread(&self, repo: &Repo, tip: Oid) -> Result<Vec<Oid>> {
        let (known, mut next, mut unread) = (self.tip(), Some(tip), Vec::new());
        while next != known {
            let Some(commit) = next else {
                bail!(Tampered::Rewritten(self.tip.clone().unwrap_or_default()))
            };
            unread.push(commit);
            next = match repo.parents(commit)?.as_slice() {
                // A merge could carry records past a reader on its other side.
                [first, _, ..] => bail!(Tampered::Rewritten(
                    self.tip.clone().unwrap_or(first.to_string())
                )),
                parents => parents.first().copied(),
            };
        }
        unread.reverse();
        Ok(unread)
    }

    /// The entry, or why the commit is foreign.
    fn vouch(
        &mut self,
        repo: &Repo,
        line: &Mainline,
        commit: Oid,
        opened: Opened,
    ) -> Result<Result<Entry, String>> {
        let (signature, record) = match opened {
            Ok(signed) => signed,
            Err(cause) => return Ok(Err(cause)),
        };
        let floor = self.base_position(line)?;
        let is_ours = |signers: &AllowedSigners| {
            signers.allows(LOG_PRINCIPAL, Namespace::Git, signature.key())
        };
        let position = record
            .as_ref()
            .ok()
            .and_then(|record| line.find(&record.base));
        match (record, position) {
            (Ok(_), Some(position)) if position < floor => Ok(Err(
                "its base commit is older than the record's before it".into(),
            )),
            (Ok(record), Some(position)) => {
                let signers = self.keys.at(repo, line.commits()[position])?;
                Ok(if is_ours(&signers) {
                    Ok(Entry {
                        commit,
                        record,
                        base: position,
                        signers,
                    })
                } else {
                    Err(NOT_OURS.into())
                })
            }
            // Skipping a record of our own could lose a withdrawal, so that is an error.
            (record, _) => {
                let known_bases = [line.commits().get(floor), line.commits().last()]
                    .into_iter()
                    .flatten();
                let trusted = known_bases
                    .map(|base| self.keys.at(repo, *base))
                    .collect::<Result<Vec<_>>>()?;
                match record {
                    _ if !trusted.iter().any(|signers| is_ours(signers)) => {
                        Ok(Err(NOT_OURS.into()))
                    }
                    Ok(record) => bail!(Tampered::BaseGone(record.base)),
                    Err(cause) => bail!("log commit {commit} cannot be used: {cause}"),
                }
            }
        }
    }
}

const NOT_OURS: &str = "it is not signed with a key that `allowed_signers` lists for the log";

/// A commit's valid signature with its record, or why it has no valid signature.
type Opened = Result<(Signature, Result<Record, String>), String>;

fn open(repo: &Repo, commit: Oid) -> Result<Opened> {
    let signature = repo.with(|repository| {
        let Ok((armored, signed)) = repository.extract_signature(&commit, None) else {
            return Ok(Err("it is not signed".to_owned()));
        };
        Ok(
            Signature::verify(&String::from_utf8_lossy(&armored), Namespace::Git, &signed)
                .map_err(|error| error.to_string()),
        )
    })?;
    match signature {
        Ok(signature) => Ok(Ok((signature, parse(repo, commit)?))),
        Err(cause) => Ok(Err(cause)),
    }
}

fn parse(repo: &Repo, commit: Oid) -> Result<Result<Record, String>> {
    let file = repo
        .entry(commit, RECORD_FILE)?
        .filter(|entry| entry.kind == Kind::File);
    let bytes = file
        .map(|file| repo.blob(file.id, MAX_RECORD_BYTES))
        .transpose()?
        .flatten();
    Ok(bytes
        .ok_or("it holds no record".into())
        .and_then(|bytes| crate::record::from_json(&bytes)))
}

/// The record of a commit that [`Log::advance`] has already vouched for.
pub fn record_at(repo: &Repo, commit: &str) -> Result<Record> {
    parse(repo, commit.parse()?)?.map_err(anyhow::Error::msg)
}

/// `allowed_signers` at each commit. It seldom changes, so each version is parsed once.
#[derive(Clone, Default)]
struct KeysByCommit {
    last: Option<(Oid, Arc<AllowedSigners>)>,
    by_blob: HashMap<Option<Oid>, Arc<AllowedSigners>>,
}

impl KeysByCommit {
    fn at(&mut self, repo: &Repo, commit: Oid) -> Result<Arc<AllowedSigners>> {
        if let Some((_, signers)) = self.last.as_ref().filter(|(last, _)| *last == commit) {
            return Ok(signers.clone());
        }
        let blob = repo
            .entry(commit, SIGNERS_PATH)?
            .filter(|entry| entry.kind == Kind::File)
            .map(|entry| entry.id);
        if let std::collections::hash_map::Entry::Vacant(slot) = self.by_blob.entry(blob) {
            let bytes = blob
                .map(|blob| repo.blob(blob, MAX_FILE_BYTES))
                .transpose()?
                .flatten()
                .unwrap_or_default();
            slot.insert(Arc::new(AllowedSigners::parse(
                &decode(&bytes).unwrap_or_default(),
            )));
        }
        Ok(self
            .last
            .insert((commit, self.by_blob[&blob].clone()))
            .1
            .clone())
    }
}
