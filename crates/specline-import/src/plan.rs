//! Writes a group of scenarios as a plan.

use std::time::Duration;

use specline_case::notation::time_text;
use specline_source::{Diagnostic, Topic};

use crate::names::{NameStyle, UniqueNames, comment};
use crate::scenario::{Group, PointKind, ScenarioItem, width};
use crate::skeleton::Skeleton;

/// Returns the text of the plan and its number of tests. `definitions` is the name of the GDMO file that the plan uses.
/// The classes and actions that the plan needs are added to `skeleton`.
pub(crate) fn write(
    group: &Group,
    definitions: &str,
    timer: Duration,
    skeleton: &mut Skeleton,
    warnings: &mut Vec<Diagnostic>,
) -> (String, usize) {
    let mut writer = PlanWriter { text: String::new(), timer, skeleton };
    let mut names = UniqueNames::new(NameStyle::Kebab, "scenario");
    let mut tests = 0;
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

struct PlanWriter<'s> {
    text: String,
    timer: Duration,
    skeleton: &'s mut Skeleton,
}

impl PlanWriter<'_> {
    fn line(&mut self, depth: usize, line: &str) {
        self.text.extend([&"    ".repeat(depth), line, "\n"]);
    }

    fn heading(&mut self, noun: &str, name: &str, description: &str) {
        let colon = if description.is_empty() { "" } else { ":" };
        self.line(0, &comment(&format!("{noun} {name}{colon} {description}")));
    }

    fn sequence(&mut self, items: &[ScenarioItem], depth: usize) {
        for item in items {
            let line = match item {
                ScenarioItem::Remark(text) => comment(text),
                ScenarioItem::Do(PointKind::Responsibility, point) => {
                    let (class, action) = self.skeleton.add(point);
                    format!("ACTION {action} ON {class}")
                }
                ScenarioItem::Do(PointKind::TimerSet, timer) => comment(&format!("Timer_Set {}", timer.name)),
                ScenarioItem::Do(PointKind::TimerReset, timer) => comment(&format!("Timer_Reset {}", timer.name)),
                ScenarioItem::Do(PointKind::Timeout, timer) => {
                    format!("WAIT {}  {}", time_text(self.timer), comment(&format!("Timeout {}", timer.name)))
                }
                ScenarioItem::Deadline { timer, within, body } => {
                    self.line(depth, "{");
                    self.sequence(body, depth + 1);
                    format!("}} WITHIN {}  {}", time_text(*within), comment(timer))
                }
                ScenarioItem::Parallel(branches) => {
                    self.parallel(branches, depth);
                    continue;
                }
            };
            self.line(depth, &line);
        }
    }

    /// Writes a `PARALLEL` block. Branches that have only comments are written before it. If fewer than two branches
    /// have spec-lines, no block is needed.
    fn parallel(&mut self, branches: &[Vec<ScenarioItem>], depth: usize) {
        let (active, idle): (Vec<_>, Vec<_>) = branches.iter().partition(|branch| width(branch) > 0);
        if active.len() < 2 {
            for branch in branches {
                self.sequence(branch, depth);
            }
            return;
        }
        for branch in idle {
            self.sequence(branch, depth);
        }
        for (index, branch) in active.into_iter().enumerate() {
            self.line(depth, if index == 0 { "PARALLEL {" } else { "} AND {" });
            self.sequence(branch, depth + 1);
        }
        self.line(depth, "}");
    }
}
