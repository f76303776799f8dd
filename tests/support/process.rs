//! The service as a process of its own.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;

use super::stage::Stage;
use super::terminal::{Terminal, binary};

/// `countersign serve`, and the lines that it has logged.
pub struct Process {
    pub child: Arc<Mutex<Child>>,
    pub lines: Arc<Mutex<Vec<Value>>>,
    pub address: String,
}

impl Drop for Process {
    fn drop(&mut self) {
        let mut child = self.child.lock();
        let _ = (child.kill(), child.wait());
    }
}

impl Process {
    pub async fn start(terminal: &Terminal, config: &str) -> Self {
        let mut child = terminal
            .command(binary(), &["serve", "--config", config])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (output, lines) = (
            BufReader::new(child.stdout.take().unwrap()),
            Arc::new(Mutex::new(Vec::<Value>::new())),
        );
        let written = lines.clone();
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).for_each(|line| {
                written
                    .lock()
                    .push(serde_json::from_str(&line).unwrap_or_default())
            })
        });
        let address = || {
            lines
                .lock()
                .iter()
                .find_map(|line| line["address"].as_str().map(str::to_owned))
        };
        until("the service listens", || address().is_some()).await;
        Self {
            address: address().unwrap(),
            child: Arc::new(Mutex::new(child)),
            lines,
        }
    }

    pub async fn on(stage: &Stage, terminal: &Terminal) -> Self {
        let process = Self::start(terminal, stage.write_config().to_str().unwrap()).await;
        stage
            .github
            .set_webhook_url(&format!("http://{}/webhook", process.address));
        process
    }

    pub fn has_ended(&self) -> bool {
        self.child.lock().try_wait().unwrap().is_some()
    }
}

pub async fn until(what: &str, holds: impl Fn() -> bool) {
    for _ in 0..12_000 {
        if holds() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("gave up waiting until {what}");
}
