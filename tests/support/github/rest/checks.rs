//! Check runs.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::super::exchange::{Outcome, Reply, require};
use super::super::world::{APP_ID, CheckRun, Kind, World};
use super::ask::Ask;
use super::repositories::named_commit;

/// Newest first.
pub fn list(world: &mut World, ask: &Ask<'_>) -> Outcome<Reply> {
    let commit = named_commit(world, ask, "ref")?;
    let mut seen = HashSet::new();
    let runs: Vec<_> = (world[ask.repo()].runs_on(commit).rev())
        .filter(|run| seen.insert((run.app_id, &run.name)) || ask.query("filter") == Some("all"))
        .filter(|run| ask.allows("check_name", &run.name) && ask.allows("status", &run.status))
        .filter(|run| ask.allows("app_id", &run.app_id.to_string()))
        .collect();
    let total = runs.len();
    ask.page(runs, |page| {
        let runs: Value = page
            .iter()
            .map(|run| world.check_run_json(ask.repo(), run))
            .collect();
        json!({ "total_count": total, "check_runs": runs })
    })
}

pub fn get(world: &mut World, ask: &Ask<'_>) -> Outcome<Reply> {
    let run = world[ask.repo()].run(ask.number("check_run_id")?)?;
    Ok(Reply::ok(world.check_run_json(ask.repo(), run)))
}

pub fn create(world: &mut World, ask: &Ask<'_>) -> Outcome<Reply> {
    let run = world.create_check_run(ask.repo(), ask.user, ask.body)?;
    Ok(Reply::created(written(world, ask, run)))
}

pub fn update(world: &mut World, ask: &Ask<'_>) -> Outcome<Reply> {
    let id = ask.number("check_run_id")?;
    let run = world.update_check_run(ask.repo(), ask.user, id, ask.body)?;
    Ok(Reply::ok(written(world, ask, run)))
}

fn written(world: &World, ask: &Ask<'_>, run: CheckRun) -> Value {
    world.check_run_json(ask.repo(), ask.written_run.get_or_init(|| run))
}

pub fn annotations(world: &mut World, ask: &Ask<'_>) -> Outcome<Reply> {
    let run = world[ask.repo()].run(ask.number("check_run_id")?)?;
    ask.list(&run.annotations, |annotation| {
        world.annotation_json(ask.repo(), run, annotation)
    })
}

/// Open to people with write access as well, standing in for the Re-run button.
pub fn rerequest(world: &mut World, ask: &Ask<'_>) -> Outcome<Reply> {
    let id = ask.number("check_run_id")?;
    let run = match world[ask.user].kind {
        Kind::Bot => world.own_check_run(ask.repo(), ask.user, id)?,
        _ => world[ask.repo()].run(id)?.clone(),
    };
    require(
        run.conclusion.is_some(),
        "This check run is not rerequestable",
    )?;
    if run.app_id == APP_ID {
        world.announce_check_run(ask.repo(), ask.user, &run, None);
    }
    Ok(Reply::created(json!({})))
}
