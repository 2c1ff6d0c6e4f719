//! `send`: sends spec-lines by hand, and leaves their changes in place.

use specline_command::{Failure, Home};
use specline_runtime::target::Destination;
use specline_source::SourceFile;

use super::options::TargetOptions;
use crate::by_hand::sender::Sender;
use crate::by_hand::{ModelOptions, prompt};

/// Sends spec-lines, prints what comes back, and leaves each change in place
#[derive(clap::Args)]
#[command(after_help = r#"Example: specline send "SET degradeThreshold (7)" "GET degradeThreshold" --target desk"#)]
pub(crate) struct SendLines {
    /// The spec-lines [default: a prompt, or the lines of standard input]
    #[arg(value_name = "LINE")]
    lines: Vec<String>,
    /// If a change stands for several triggers, send each of them in turn
    #[arg(long)]
    each: bool,
    #[command(flatten)]
    target: TargetOptions,
    #[command(flatten)]
    model: ModelOptions,
}

impl SendLines {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        let input = self.model.load(home)?;
        let destination = Destination::choose(&self.target.choice(), &input, home)?;
        if let Some(target) = destination.equipment() {
            target.check(&input.model)?;
        }
        let mut sender = Sender::new(&input, &destination, self.each)?;
        let outcome = if self.lines.is_empty() || self.lines == ["-"] {
            prompt::run(&mut sender, &input, &destination)
        } else {
            sender.send(&SourceFile::new("(command line)", self.lines.join("\n")))
        };
        sender.close();
        outcome
    }
}
