//! Makes up a registry of any size.

use std::fmt::Write;

const DEPARTMENTS: [&str; 12] = [
    "lending", "cards", "claims", "treasury", "payroll", "fraud", "branches", "legal", "support",
    "risk", "audit", "sales",
];
const THINGS: [&str; 14] = [
    "case",
    "order",
    "letter",
    "contract",
    "payment",
    "article",
    "statement",
    "shift",
    "supplier",
    "quote",
    "alert",
    "form",
    "asset",
    "note",
];
/// A verb, its permission, and how often it is chosen.
const ACTIONS: [(&str, &str, usize); 9] = [
    ("find", "read", 28),
    ("draft", "draft", 4),
    ("update", "write", 5),
    ("notify", "send_internal", 3),
    ("send", "send_external", 2),
    ("fetch", "fetch_url", 2),
    ("delete", "delete", 1),
    ("pay", "move_money", 1),
    ("exec", "run_code", 1),
];

#[derive(Clone, Copy)]
pub struct Generator {
    pub seed: u64,
    pub agents: usize,
    /// How many others each agent delegates to.
    pub delegations: usize,
    /// Confirms every action, so that no agent is Tier 4.
    pub approvable: bool,
}

impl Generator {
    pub fn name(number: usize) -> String {
        format!("{}-agent-{number}", DEPARTMENTS[number % DEPARTMENTS.len()])
    }

    pub fn path(number: usize) -> String {
        format!(
            "profiles/{}/{}.yaml",
            DEPARTMENTS[number % DEPARTMENTS.len()],
            Self::name(number)
        )
    }

    pub fn profile(&self, number: usize) -> String {
        let mut random = fastrand::Rng::with_seed(self.seed << 32 | number as u64);
        let mut pick = |options: &[&'static str]| options[random.usize(..options.len())];
        let (name, department) = (Self::name(number), DEPARTMENTS[number % DEPARTMENTS.len()]);
        let mut text = format!(
            "version: 1\nname: {name}\nowner: The {department} team\npurpose: Takes routine {} work off the {department} team.\n\
             description: >\n  A colleague picks an item from the day's list, and the agent collects the facts\n  that bear on it and suggests what to do next.\n\
             model: {{ provider: openai, name: gpt-6-luna }}\ndata: [{}]\nuntrusted_inputs: [{}]\n\
             credentials: {{ identity: {}, scope: {}, lifetime: {} }}\nmemory: {{ retention: {} }}\nlogging: {{ destination: {} }}\nkill_switch: {{ available: {} }}\ntools:\n",
            pick(&THINGS),
            pick(&[
                "public",
                "internal",
                "internal, confidential",
                "personal",
                "personal, customer_financial"
            ]),
            pick(&[
                "",
                "",
                "email",
                "web",
                "tickets, uploaded_files",
                "external_chat"
            ]),
            pick(&["own", "user", "shared"]),
            pick(&["narrow", "narrow", "broad"]),
            pick(&["short", "long"]),
            pick(&["none", "session", "persistent"]),
            pick(&["siem", "siem", "application", "none"]),
            pick(&["true", "true", "true", "false"]),
        );
        let weighted: Vec<_> = ACTIONS
            .iter()
            .flat_map(|(verb, permission, weight)| {
                std::iter::repeat_n((*verb, *permission), *weight)
            })
            .collect();
        let tools = random.usize(2..=12);
        for thing in random.choose_multiple(THINGS, tools) {
            let (verb, permission) = weighted[random.usize(..weighted.len())];
            let _ = write!(
                text,
                "  - name: {verb}_{thing}\n    description: Used to {verb} one {thing} at a time.\n    permissions: [{permission}]\n"
            );
            text.extend(
                (permission != "read" && (self.approvable || random.u8(..4) > 0))
                    .then_some("    confirmation: always\n"),
            );
        }
        let delegates = (0..self.delegations).map(|_| {
            format!(
                "  - {{ agent: {}, authenticated: true }}\n",
                Self::name(random.usize(..self.agents))
            )
        });
        text + if self.delegations > 0 {
            "delegates_to:\n"
        } else {
            ""
        } + &delegates.collect::<String>()
    }

    pub fn write(&self, folder: &std::path::Path) -> std::io::Result<()> {
        (0..self.agents).try_for_each(|number| {
            let path = folder.join(Self::path(number));
            std::fs::create_dir_all(path.parent().unwrap_or(folder))
                .and_then(|()| std::fs::write(path, self.profile(number)))
        })
    }
}
