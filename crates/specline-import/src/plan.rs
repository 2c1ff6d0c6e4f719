//! A group of scenarios as a plan.

use std::time::Duration;

use specline_case::notation::time_text;
use specline_source::{Diagnostic, Topic};

use crate::names::{Names, Style, comment};
use crate::scenario::{Group, Item, Kind, width};
use crate::skeleton::Skeleton;

/// The plan, and how many tests it has. It uses the file `definitions`, whose `skeleton` gets what it needs.
pub(crate) fn write(
    group: &Group,
    definitions: &str,
    timer: Duration,
    skeleton: &mut Skeleton,
    warnings: &mut Vec<Diagnostic>,
) -> (String, usize) {
    let mut writer = Writer { text: String::new(), timer, skeleton };
    let (mut names, mut tests) = (Names::new(Style::Kebab, "scenario"), 0);
    writer.heading("Group", &group.name, &group.description);
    writer.line(0, &format!("USE \"{definitions}\""));
    for scenario in &group.scenarios {
        writer.line(0, "");
        writer.heading("Scenario", &scenario.name, &scenario.description);
        if width(&scenario.items) == 0 {
            let message = format!("the scenario `{}` has no responsibility, so it gives no test", scenario.name);
            warnings.push(Diagnostic::warning(Topic::Meaning, &scenario.span, message));
            writer.line(0, "-- It has no responsibility, so it gives no test.");
            continue;
        }
        writer.line(0, &format!("TEST {}", names.fresh(&scenario.name)));
        writer.sequence(&scenario.items, 1);
        tests += 1;
    }
    if tests == 0 {
        let message = format!("the group `{}` has no test, so it gives no plan", group.name);
        warnings.push(Diagnostic::warning(Topic::Meaning, &group.span, message));
    }
    (writer.text, tests)
}

struct Writer<'s> {
    text: String,
    timer: Duration,
    skeleton: &'s mut Skeleton,
}

impl Writer<'_> {
    fn line(&mut self, depth: usize, line: &str) {
        self.text.extend([&"    ".repeat(depth), line, "\n"]);
    }

    fn heading(&mut self, noun: &str, name: &str, description: &str) {
        let colon = if description.is_empty() { "" } else { ":" };
        self.line(0, &comment(&format!("{noun} {name}{colon} {description}")));
    }

    fn sequence(&mut self, items: &[Item], depth: usize) {
        for item in items {
            let line = match item {
                Item::Remark(text) => comment(text),
                Item::Do(Kind::Responsibility, point) => {
                    let (class, action) = self.skeleton.add(point);
                    format!("ACTION {action} ON {class}")
                }
                Item::Do(Kind::TimerSet, timer) => comment(&format!("Timer_Set {}", timer.name)),
                Item::Do(Kind::TimerReset, timer) => comment(&format!("Timer_Reset {}", timer.name)),
                Item::Do(Kind::Timeout, timer) => {
                    format!("WAIT {}  {}", time_text(self.timer), comment(&format!("Timeout {}", timer.name)))
                }
                Item::Deadline { timer, within, body } => {
                    self.line(depth, "{");
                    self.sequence(body, depth + 1);
                    format!("}} WITHIN {}  {}", time_text(*within), comment(timer))
                }
                Item::Parallel(branches) => {
                    self.parallel(branches, depth);
                    continue;
                }
            };
            self.line(depth, &line);
        }
    }

    /// A branch of comments alone is no branch, and one branch alone is no block.
    fn parallel(&mut self, branches: &[Vec<Item>], depth: usize) {
        let (active, idle): (Vec<_>, Vec<_>) = branches.iter().partition(|branch| width(branch) > 0);
        if active.len() < 2 {
            return branches.iter().for_each(|branch| self.sequence(branch, depth));
        }
        idle.into_iter().for_each(|branch| self.sequence(branch, depth));
        for (index, branch) in active.into_iter().enumerate() {
            self.line(depth, if index == 0 { "PARALLEL {" } else { "} AND {" });
            self.sequence(branch, depth + 1);
        }
        self.line(depth, "}");
    }
}
