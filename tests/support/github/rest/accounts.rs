//! Users, their keys and access, and teams.

use serde_json::json;

use super::super::exchange::{Outcome, Refusal, Reply};
use super::super::payloads::{FOUNDED, joined};
use super::super::world::{APP_BOT, Access, ORGANISATION, Team, World};
use super::ask::Ask;

pub fn profile(world: &mut World, ask: &Ask<'_>) -> Outcome<Reply> {
    Ok(Reply::ok(world.profile_json(ask.user)))
}

pub fn signing_keys(world: &mut World, ask: &Ask<'_>) -> Outcome<Reply> {
    let user = ask.named_user(world)?;
    ask.list(
        (user.number() * 1000..).zip(&world[user].signing_keys),
        |(id, key)| json!({ "id": id, "key": key, "title": "Signing key", "created_at": FOUNDED }),
    )
}

fn team<'a>(world: &'a World, ask: &Ask<'_>) -> Outcome<&'a Team> {
    let is_ours = world[ORGANISATION]
        .login
        .eq_ignore_ascii_case(ask.segment("org"));
    let team = world.teams.get(&ask.segment("team_slug").to_lowercase());
    team.filter(|_| is_ours).ok_or_else(Refusal::not_found)
}

pub fn members(world: &mut World, ask: &Ask<'_>) -> Outcome<Reply> {
    let team = team(world, ask)?;
    let active = team.members.keys().filter(|user| team.includes(**user));
    ask.list(active, |user| world.user_json(*user))
}

pub fn membership(world: &mut World, ask: &Ask<'_>) -> Outcome<Reply> {
    let state = team(world, ask)?.members.get(&ask.named_user(world)?);
    let state = state.ok_or_else(Refusal::not_found)?;
    let url = format!("{}{}", world.url, ask.request.path);
    Ok(Reply::ok(
        json!({ "url": url, "role": "member", "state": state }),
    ))
}

pub fn permission(world: &mut World, ask: &Ask<'_>) -> Outcome<Reply> {
    let user = ask.named_user(world)?;
    // The App's access comes from its installation; it is no collaborator.
    let role = match world
        .contents_access(ask.repo(), user)
        .filter(|_| user != APP_BOT)
    {
        Some(Access::Admin) => "admin",
        Some(Access::Write) => "write",
        Some(Access::Read) => "read",
        None => "none",
    };
    let user = joined(world.user_json(user), json!({ "role_name": role }));
    Ok(Reply::ok(
        json!({ "permission": role, "role_name": role, "user": user }),
    ))
}
