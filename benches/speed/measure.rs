//! Timing whole processes, and reading their memory.

use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::support::terminal::{Terminal, binary};

/// In milliseconds.
pub fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}

/// Exit status 1 is an answer; anything higher means that the work was not done.
pub fn once(terminal: &Terminal, command: &[&str]) -> Duration {
    let started = Instant::now();
    let output = terminal
        .command(command[0], &command[1..])
        .stdout(Stdio::null())
        .output()
        .unwrap_or_else(|error| panic!("{}: {error}", command[0]));
    let took = started.elapsed();
    assert!(
        matches!(output.status.code(), Some(0 | 1)),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    took
}

/// Each command's median, after a warm-up. The commands take turns, so they meet the same machine.
pub fn side_by_side<const N: usize>(terminal: &Terminal, commands: [&[&str]; N]) -> [f64; N] {
    let round = || commands.map(|command| once(terminal, command));
    let rounds = (Duration::from_secs(3).as_millis()
        / round().iter().sum::<Duration>().as_millis().max(1))
    .clamp(3, 41);
    let rounds: Vec<_> = (0..rounds).map(|_| round()).collect();
    std::array::from_fn(|index| median(rounds.iter().map(|round| round[index]).collect()))
}

pub fn countersign(terminal: &Terminal, arguments: &[&str]) -> f64 {
    side_by_side(terminal, [&[&[binary().as_str()], arguments].concat()])[0]
}

/// A command's peak memory in MiB, by GNU time.
pub fn memory(terminal: &Terminal, command: &[&str]) -> f64 {
    let ran = terminal.run("/usr/bin/time", &[&["-f", "%M"], command].concat());
    ran.err.lines().last().unwrap().parse::<f64>().unwrap() / 1024.0
}

/// A running process's peak memory in MiB.
pub fn peak_of(process: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    status
        .lines()
        .find_map(|line| {
            line.strip_prefix("VmHWM:")?
                .trim()
                .strip_suffix(" kB")?
                .parse::<f64>()
                .ok()
        })
        .unwrap()
        / 1024.0
}
