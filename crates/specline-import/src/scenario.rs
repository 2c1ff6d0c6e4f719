//! Groups of scenarios, read from their elements.

use std::time::Duration;

use itertools::Itertools;
use specline_case::block::MOST_BRANCHES;
use specline_source::{Diagnostic, MAX_NESTING, Outcome, Span, Topic};

use crate::xml::Element;

/// Each is a file, and all are open until the last is whole.
const MOST_GROUPS: usize = 200;
/// The elements that make scenarios. Out of its place, one would be lost.
const KNOWN: [&str; 7] = ["scenarios", "group", "scenario", "seq", "par", "do", "condition"];
/// What jUCMNav adds for drawing charts, which the `do` elements say too.
const REDUNDANT: [&str; 3] = ["components", "instances", "message"];
/// The types of `do` that mark a place on a path, where nothing is done.
const PLACES: [&str; 7] = ["Start", "End_Point", "Connect_Start", "Connect_End", "Trigger_End", "WP_Enter", "WP_Leave"];

pub(crate) struct Group {
    pub name: String,
    pub description: String,
    pub span: Span,
    pub scenarios: Vec<Scenario>,
}

pub(crate) struct Scenario {
    pub name: String,
    pub description: String,
    pub span: Span,
    pub items: Vec<Item>,
}

/// One part of a sequence.
pub(crate) enum Item {
    Do(Kind, Point),
    /// What only a reader of the plan needs.
    Remark(String),
    Parallel(Vec<Vec<Item>>),
    Deadline {
        timer: String,
        within: Duration,
        body: Vec<Item>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Responsibility,
    TimerSet,
    TimerReset,
    Timeout,
}

/// A point on a path.
#[derive(Clone)]
pub(crate) struct Point {
    pub name: String,
    pub component: String,
    pub id: String,
    pub span: Span,
}

impl Item {
    /// How many spec-lines of it may run at once: none if it gives no line.
    pub(crate) fn width(&self) -> usize {
        match self {
            Self::Do(Kind::Responsibility | Kind::Timeout, _) => 1,
            Self::Do(..) | Self::Remark(_) => 0,
            Self::Parallel(branches) => branches.iter().map(|branch| width(branch)).sum(),
            Self::Deadline { body, .. } => width(body),
        }
    }
}

pub(crate) fn width(sequence: &[Item]) -> usize {
    sequence.iter().map(Item::width).max().unwrap_or(0)
}

pub(crate) fn groups(root: &Element, warnings: &mut Vec<Diagnostic>) -> Outcome<Vec<Group>> {
    if root.name() != "scenarios" {
        let error =
            Diagnostic::error(Topic::Syntax, &root.span, format!("expected `scenarios`, not `{}`", root.name()));
        return Err(error.hint("a map is not imported itself: export its scenarios as XML"));
    }
    let mut reader = Reader { warnings, depth: 0 };
    let groups = reader.children(root, &["group"])?;
    if let Some(group) = groups.get(MOST_GROUPS) {
        return Err(Diagnostic::error(
            Topic::Limit,
            &group.span,
            format!("more groups than the limit of {MOST_GROUPS}"),
        ));
    }
    groups.into_iter().map(|group| reader.group(group)).collect()
}

struct Reader<'w> {
    warnings: &'w mut Vec<Diagnostic>,
    /// How many `par` elements are open.
    depth: usize,
}

impl Reader<'_> {
    fn children<'e>(&mut self, parent: &'e Element, wanted: &[&str]) -> Outcome<Vec<&'e Element>> {
        let (kept, others): (Vec<_>, Vec<_>) = parent.children.iter().partition(|own| wanted.contains(&own.name()));
        for other in others.into_iter().filter(|other| !REDUNDANT.contains(&other.name())) {
            let name = other.name();
            if KNOWN.contains(&name) {
                let message = format!("`{name}` cannot stand in `{}`", parent.name());
                return Err(Diagnostic::error(Topic::Syntax, &other.span, message));
            }
            let message = format!("`{name}` is not known, and is passed over with all in it");
            self.warnings.push(Diagnostic::warning(Topic::Syntax, &other.span, message));
        }
        Ok(kept)
    }

    fn group(&mut self, group: &Element) -> Outcome<Group> {
        let scenarios = self.children(group, &["scenario"])?.into_iter().map(|scenario| {
            let [name, description] = ["name", "description"].map(|key| scenario.attribute(key).into());
            Ok(Scenario {
                name,
                description,
                span: scenario.span.clone(),
                items: self.parts(scenario)?.into_iter().flatten().collect(),
            })
        });
        let [name, description] = ["name", "description"].map(|key| group.attribute(key).into());
        Ok(Group { name, description, span: group.span.clone(), scenarios: scenarios.collect::<Outcome<_>>()? })
    }

    /// A sequence for each element in this one.
    fn parts(&mut self, parent: &Element) -> Outcome<Vec<Vec<Item>>> {
        self.children(parent, &["seq", "par", "do", "condition"])?.into_iter().map(|part| self.part(part)).collect()
    }

    fn part(&mut self, part: &Element) -> Outcome<Vec<Item>> {
        let item = match part.name() {
            "seq" => return Ok(self.parts(part)?.into_iter().flatten().collect()),
            "par" if self.depth == MAX_NESTING / 2 => {
                let message = format!("`par` nests deeper than the limit of {}", self.depth);
                return Err(Diagnostic::error(Topic::Limit, &part.span, message));
            }
            "par" => {
                self.depth += 1;
                let branches = self.parts(part)?;
                self.depth -= 1;
                Item::Parallel(branches)
            }
            name => {
                self.children(part, &[])?;
                if name == "do" { self.point(part)? } else { condition(part) }
            }
        };
        if item.width() > MOST_BRANCHES {
            let message = format!("more branches at once than the limit of {MOST_BRANCHES}");
            return Err(Diagnostic::error(Topic::Limit, &part.span, message));
        }
        Ok(vec![item])
    }

    fn point(&mut self, element: &Element) -> Outcome<Item> {
        let [name, component, id] =
            ["name", "component-name", "hyperedge-id"].map(|key| element.attribute(key).to_owned());
        let kind = match element.attribute("type") {
            "Resp" => Kind::Responsibility,
            "Timer_Set" => Kind::TimerSet,
            "Timer_Reset" => Kind::TimerReset,
            "Timeout" => Kind::Timeout,
            "" => return Err(Diagnostic::error(Topic::Missing, &element.span, "this `do` has no `type`")),
            other => {
                if !PLACES.contains(&other) {
                    let message = format!("the type `{other}` is not known, so this becomes a comment");
                    let warning = Diagnostic::warning(Topic::Undefined, &element.span, message);
                    self.warnings.push(warning.suggest(other, ["Resp", "Timer_Set", "Timer_Reset", "Timeout"]));
                }
                let place = if component.is_empty() { component } else { format!(", in {component}") };
                return Ok(Item::Remark(format!("{other} {name}{place}")));
            }
        };
        Ok(Item::Do(kind, Point { name, component, id, span: element.span.clone() }))
    }
}

fn condition(element: &Element) -> Item {
    let parts = ["label", "expression"].map(|key| element.attribute(key));
    Item::Remark(format!("Condition {}", parts.iter().filter(|part| !part.is_empty()).join(": ")))
}
