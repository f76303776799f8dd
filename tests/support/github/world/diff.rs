//! The diff that a pull request shows.

use std::ops::Range;

use git2::{Delta, DiffFile, Oid, Patch};

use super::Store;

pub struct ChangedFile {
    pub path: String,
    pub previous_path: Option<String>,
    pub status: &'static str,
    pub blob: Oid,
    pub additions: usize,
    pub deletions: usize,
    /// The hunks as text. Empty for binary files and pure renames.
    pub patch: String,
    /// The old and new lines that each hunk shows, context included.
    pub hunks: Vec<(Range<u64>, Range<u64>)>,
}

impl Store {
    /// What `head` has changed since it left `base`.
    pub fn changed_files(&self, base: Oid, head: Oid) -> Vec<ChangedFile> {
        let list = || {
            let fork_point = self.git.merge_base(base, head).unwrap_or(base);
            let (old, new) = (self.tree(fork_point), self.tree(head));
            let mut diff = self.git.diff_tree_to_tree(Some(&old), Some(&new), None)?;
            diff.find_similar(Some(git2::DiffFindOptions::new().renames(true)))?;
            (0..diff.deltas().len())
                .filter_map(|index| Patch::from_diff(&diff, index).transpose())
                .map(|patch| describe(patch?))
                .collect::<Result<_, _>>()
        };
        list().expect("a diff")
    }
}

fn describe(mut patch: Patch<'_>) -> Result<ChangedFile, git2::Error> {
    let lines = |start: u32, count: u32| u64::from(start)..u64::from(start + count);
    let mut hunks = Vec::new();
    for index in 0..patch.num_hunks() {
        let (hunk, _) = patch.hunk(index)?;
        let old = lines(hunk.old_start(), hunk.old_lines());
        hunks.push((old, lines(hunk.new_start(), hunk.new_lines())));
    }
    let text = String::from_utf8_lossy(&patch.to_buf()?).into_owned();
    let (_, additions, deletions) = patch.line_stats()?;
    let delta = patch.delta();
    let path = |file: DiffFile<'_>| {
        String::from_utf8_lossy(file.path_bytes().unwrap_or_default()).into_owned()
    };
    let (status, side) = match delta.status() {
        Delta::Added => ("added", delta.new_file()),
        Delta::Deleted => ("removed", delta.old_file()),
        Delta::Renamed => ("renamed", delta.new_file()),
        _ => ("modified", delta.new_file()),
    };
    Ok(ChangedFile {
        blob: side.id(),
        path: path(side),
        previous_path: (status == "renamed").then(|| path(delta.old_file())),
        status,
        additions,
        deletions,
        patch: text
            .find("\n@@")
            .map_or("", |start| &text[start + 1..])
            .to_owned(),
        hunks,
    })
}
