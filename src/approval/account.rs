//! GitHub's accounts, and the teams that they are on.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Team;

/// A person or a bot. The id outlasts a change of login.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    pub id: u64,
    pub login: String,
    pub bot: bool,
}

/// Each team's active members.
pub type Teams = BTreeMap<Team, Vec<Account>>;

impl Account {
    /// Those of the teams `among` that it is on.
    pub fn teams_among<'a>(
        &self,
        among: impl IntoIterator<Item = &'a Team>,
        teams: &Teams,
    ) -> Vec<Team> {
        let mut own = BTreeSet::new();
        for team in among {
            if teams
                .get(team)
                .is_some_and(|members| members.iter().any(|member| member.id == self.id))
            {
                own.insert(team.clone());
            }
        }
        own.into_iter().collect()
    }
}
