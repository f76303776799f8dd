//! Describes a commit for [`Repo::push`](super::Repo::push).

use std::collections::BTreeMap;

use git2::{FileMode, Oid, Repository, Tree};

use super::now;
use super::world::{Store, signature};

#[derive(Clone, Debug)]
enum Edit {
    Blob(Vec<u8>, FileMode),
    Submodule,
    Remove,
}

#[derive(Clone, Debug, Default)]
pub struct Commit {
    edits: BTreeMap<String, Edit>,
    author: Option<String>,
    date: Option<i64>,
    message: Option<String>,
    parent: Option<Oid>,
}

impl Commit {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn write(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.edit(path, Edit::Blob(content.as_ref().to_vec(), FileMode::Blob))
    }

    /// Removes a file or a whole folder.
    pub fn remove(self, path: &str) -> Self {
        self.edit(path, Edit::Remove)
    }

    pub fn symlink(self, path: &str, target: &str) -> Self {
        self.edit(path, Edit::Blob(target.into(), FileMode::Link))
    }

    pub fn submodule(self, path: &str) -> Self {
        self.edit(path, Edit::Submodule)
    }

    /// Claims this author and committer, whoever pushes.
    pub fn author(mut self, login: &str) -> Self {
        self.author = Some(login.to_owned());
        self
    }

    pub fn dated(mut self, unix: i64) -> Self {
        self.date = Some(unix);
        self
    }

    pub fn message(mut self, text: &str) -> Self {
        self.message = Some(text.to_owned());
        self
    }

    /// Builds on this commit instead of the branch's tip, which makes the push a forced one.
    pub fn on(mut self, parent: Oid) -> Self {
        self.parent = Some(parent);
        self
    }

    fn edit(mut self, path: &str, edit: Edit) -> Self {
        self.edits.insert(path.to_owned(), edit);
        self
    }

    /// `serial` keeps equal changes made in the same second from becoming the same commit.
    pub(super) fn create(&self, store: &Store, tip: Option<Oid>, pusher: &str, serial: u64) -> Oid {
        let parent = self.parent.or(tip);
        let base = parent.map(|parent| store.tree(parent));
        let edits = self.edits.iter().map(|(path, edit)| (path.as_str(), edit));
        let (tree, _) = apply(&store.git, base, edits.collect()).expect("valid edits");
        let login = self.author.as_deref().unwrap_or(pusher);
        let author = signature(login, self.date.unwrap_or_else(now));
        let message = self.message.clone().unwrap_or(format!("Change {serial}"));
        store.create_commit(&author, &author, &message, tree, parent.as_slice())
    }
}

/// The edited tree, and whether it is empty.
fn apply(
    git: &Repository,
    base: Option<Tree<'_>>,
    edits: Vec<(&str, &Edit)>,
) -> Result<(Oid, bool), git2::Error> {
    let mut tree = git.treebuilder(base.as_ref())?;
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for (path, edit) in edits {
        match (path.split_once('/'), edit) {
            (Some((folder, rest)), _) => folders.entry(folder).or_default().push((rest, edit)),
            (None, Edit::Remove) => tree.remove(path)?,
            (None, Edit::Blob(content, mode)) => {
                tree.insert(path, git.blob(content)?, (*mode).into())?;
            }
            (None, Edit::Submodule) => {
                tree.insert(path, Oid::from_bytes(&[0x5b; 20])?, FileMode::Commit.into())?;
            }
        }
    }
    for (folder, edits) in folders {
        let base = tree
            .get(folder)?
            .and_then(|entry| git.find_tree(entry.id()).ok());
        match apply(git, base, edits)? {
            (_, true) => tree.remove(folder)?,
            (subtree, false) => _ = tree.insert(folder, subtree, FileMode::Tree.into())?,
        }
    }
    Ok((tree.write()?, tree.is_empty()))
}
