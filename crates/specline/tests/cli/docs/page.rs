//! Pages, their fenced blocks, and the commands in those.
//!
//! After its kind a fence may say `file=PATH`, where the reader is told to save it. A command that does not end with
//! status 0 says so in a comment, `# status N`.

use std::fs;

use itertools::Itertools;

use crate::harness::workspace;

pub(crate) struct Page {
    /// Its path from the workspace's root.
    pub name: String,
    pub text: String,
    pub blocks: Vec<Block>,
}

pub(crate) struct Block {
    pub line: usize,
    pub kind: String,
    pub file: Option<String>,
    pub text: String,
    /// Whether its page works on the real models in ../shared.
    needs_models: bool,
}

pub(crate) struct Command {
    pub text: String,
    pub status: i32,
    /// What the page shows under it, in which `...` stands for any text.
    pub output: String,
}

impl Page {
    /// The README, and then all the others.
    pub(crate) fn all() -> Vec<Self> {
        let docs = fs::read_dir(workspace("docs")).unwrap().map(|entry| entry.unwrap().file_name());
        let docs = docs.map(|name| format!("docs/{}", name.display())).filter(|name| name.ends_with(".md")).sorted();
        let names = ["README.md".into(), "CHANGELOG.md".into()].into_iter().chain(docs);
        names.map(|name| Self::new(&name, &fs::read_to_string(workspace(&name)).unwrap())).collect()
    }

    pub(crate) fn new(name: &str, text: &str) -> Self {
        let info = |line| ["```", "~~~"].iter().find_map(|fence| str::trim_start(line).strip_prefix(fence));
        let (mut lines, mut blocks) = (text.lines().zip(1..), vec![]);
        let needs_models = text.contains("`shared/corpus/");
        while let Some((opening, line)) = lines.find_map(|(text, line)| Some((info(text)?, line))) {
            let (kind, file) = opening.split_once(" file=").map_or((opening, None), |(kind, file)| (kind, Some(file)));
            let inside = lines.by_ref().map(|(text, _)| text).take_while(|text| info(text).is_none());
            let text = inside.flat_map(|text| [text, "\n"]).collect();
            blocks.push(Block { line, kind: kind.into(), file: file.map(Into::into), text, needs_models });
        }
        Self { name: name.into(), text: text.into(), blocks }
    }

    /// What links call its headings.
    pub(crate) fn anchors(&self) -> Vec<String> {
        let headings = self.text.lines().filter(|line| line.starts_with('#')).filter_map(|line| line.split_once(' '));
        let anchor = |title: &str| title.replace(' ', "-").replace(|c: char| c != '-' && !c.is_alphanumeric(), "");
        headings.map(|(_, title)| anchor(&title.to_lowercase())).collect()
    }
}

impl Block {
    pub(crate) fn is_shell(&self) -> bool {
        matches!(self.kind.as_str(), "sh" | "console")
    }

    /// Whether it takes more than `specline`, bash and Python.
    pub(crate) fn needs_tools(&self) -> bool {
        let tools = ["cargo test", "cargo nextest", "compiler ", "tshark "];
        self.needs_models || self.kind == "tcl" || self.is_shell() && tools.iter().any(|tool| self.text.contains(tool))
    }

    /// Each line of an `sh` block is one. In a `console` block they follow `$`, and the other lines are output.
    pub(crate) fn commands(&self) -> Vec<Command> {
        let (prompt, mut commands) = (if self.kind == "console" { "$ " } else { "" }, Vec::<Command>::new());
        for line in self.text.replace("\\\n", "").lines() {
            match line.strip_prefix(prompt).map(|line| line.split_once(" # ").unwrap_or((line, ""))) {
                Some((text, comment)) => {
                    let status = comment.strip_prefix("status ").map_or(0, |status| status.parse().unwrap());
                    commands.push(Command { text: text.trim().into(), status, output: String::new() });
                }
                None => commands.last_mut().expect("output follows a command").output.extend([line, "\n"]),
            }
        }
        commands
    }
}
