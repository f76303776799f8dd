//! Whose objections `approve --overrule` sets aside.

use anyhow::Result;

use super::approver::Approver;
use super::refuse;
use crate::approval::{Objection, Overrule, Role};

/// The standing `objections` by these `logins`, and the role in which I may overrule them all.
/// `None` if no login is named.
pub(super) fn overruling(
    approver: &Approver,
    objections: &[Objection],
    logins: &[String],
) -> Result<Option<(Vec<Overrule>, Role)>> {
    if logins.is_empty() {
        return Ok(None);
    }
    let mut roles = Role::ALL.to_vec();
    roles.retain(|role| approver.fills(*role));
    let mut overrules = Vec::new();
    for login in logins {
        let login = login.trim_start_matches('@');
        if login.eq_ignore_ascii_case(&approver.me.login) {
            return refuse("--overrule: to lift your own request for changes, approve without it");
        }
        let known = overrules.len();
        for objection in objections {
            if objection.account.login.eq_ignore_ascii_case(login) {
                roles.retain(|role| objection.is_in_role(*role, &approver.governance));
                overrules.push(Overrule {
                    login: objection.account.login.clone(),
                    review: objection.review,
                });
            }
        }
        if overrules.len() == known {
            return refuse(format!(
                "--overrule: the log holds no request for changes by {login} that stands against this pull request"
            ));
        }
    }
    match roles.first() {
        Some(role) => Ok(Some((overrules, *role))),
        None => refuse(format!(
            "--overrule: only a colleague in the objector's role may overrule, and {} is not one",
            approver.me.login
        )),
    }
}
