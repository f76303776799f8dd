//! The REST API: routing, permissions and conditional requests.

mod accounts;
mod apps;
mod ask;
mod checks;
mod codeowners;
mod pulls;
mod repositories;
mod reviews;
mod routes;

use std::sync::Arc;

use sha2::{Digest, Sha256};

pub use self::apps::{is_web_page, web_page};
use self::ask::Ask;
use self::routes::Guard;
use super::auth::{Caller, Credential, authenticate};
use super::exchange::{Outcome, Refusal, Reply, Request};
use super::lock;
use super::repo::Repo;
use super::server::Shared;
use super::world::{APP_BOT, Access, World};

/// The request's path as GitHub's description writes it.
pub fn template(request: &Request) -> Option<&'static str> {
    routes::find(request).map(|(route, _)| route.template)
}

pub fn answer(shared: &Arc<Shared>, request: &Request, credential: &Credential) -> Reply {
    match dispatch(shared, request, credential) {
        Ok(reply) if request.method == "GET" => conditional(request, reply),
        Ok(reply) => reply,
        Err(refusal) => refusal.into(),
    }
}

fn dispatch(shared: &Arc<Shared>, request: &Request, credential: &Credential) -> Outcome<Reply> {
    if request.header("user-agent").is_none() {
        return Err(Refusal::new(
            403,
            "Please make sure your request has a User-Agent header",
        ));
    }
    let (route, segments) = routes::find(request).ok_or_else(Refusal::not_found)?;
    let mut world = shared.world();
    let caller = authenticate(&world, credential)?;
    let mut ask = Ask::new(request, segments, &shared.url);
    admit(&world, route.guard, caller, &mut ask)?;
    if !request.body.is_empty() && request.json.is_null() && request.body != "null" {
        return Err(Refusal::new(400, "Problems parsing JSON"));
    }
    let reply = (route.handler)(&mut world, &ask)?;
    drop(world);

    let observer = lock(&shared.check_run_observer).clone();
    if let (Some(observer), Some(run), APP_BOT) = (observer, ask.written_run.get(), ask.user) {
        observer(&Repo::new(shared, ask.repo()), run);
    }
    Ok(reply)
}

/// Checks the caller against the route's guard, and tells `ask` who and where they are.
fn admit(world: &World, guard: Guard, caller: Caller, ask: &mut Ask<'_>) -> Outcome<()> {
    let (permission, app_needs, person_needs) = match (guard, caller) {
        (Guard::Public, _) | (Guard::AppKey, Caller::AppKey) => return Ok(()),
        (Guard::AppKey, _) => {
            return Err(Refusal::new(401, "A JSON web token could not be decoded"));
        }
        (_, Caller::AppKey) => return Err(Refusal::new(401, "Bad credentials")),
        (_, Caller::Anonymous) if ask.full_name().is_some() => return Err(Refusal::not_found()),
        (_, Caller::Anonymous) => return Err(Refusal::new(401, "Requires authentication")),
        (Guard::Scope(permission, app, person), Caller::Account(user)) => {
            ask.user = user;
            (permission, app, person)
        }
    };
    if let Some(full_name) = ask.full_name() {
        ask.repo = Some(world.visible_repository(&full_name, ask.user)?);
    }
    if ask.user == APP_BOT {
        if world.installed_app().and_then(|app| app.access(permission)) < Some(app_needs) {
            return Err(Refusal::new(403, "Resource not accessible by integration"));
        }
    } else if ask
        .repo
        .is_some_and(|repo| world.contents_access(repo, ask.user) < Some(person_needs))
    {
        let rights = if person_needs == Access::Admin {
            "admin"
        } else {
            "push"
        };
        return Err(Refusal::new(
            403,
            format!("Must have {rights} access to the repository."),
        ));
    }
    Ok(())
}

fn conditional(request: &Request, mut reply: Reply) -> Reply {
    // As on GitHub, the tag covers only this page: a full one is unchanged when the next appears.
    let tag = format!("\"{}\"", hex::encode(Sha256::digest(&reply.body)));
    if request
        .header("if-none-match")
        .is_some_and(|known| known.contains(&tag))
    {
        reply = Reply {
            status: 304,
            ..Reply::default()
        };
    }
    reply
        .with("etag", format!("W/{tag}"))
        .with("cache-control", "private, max-age=60, s-maxage=60")
}
