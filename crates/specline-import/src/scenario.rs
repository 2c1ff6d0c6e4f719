//! Reads groups of scenarios from their XML elements.

use std::time::Duration;

use itertools::Itertools;
use roxmltree::Node;
use specline_case::block::MOST_BRANCHES;
use specline_source::{Diagnostic, MAX_NESTING, Outcome, Span, Topic};

use crate::xml::{XmlFile, attribute};

/// Each group becomes a file, and `import` keeps all the files open until it has written the last.
const MOST_GROUPS: usize = 200;
/// The XML elements that scenarios are made of. A misplaced one is an error, because ignoring it would lose steps.
const KNOWN: [&str; 7] = ["scenarios", "group", "scenario", "seq", "par", "do", "condition"];
/// The elements that jUCMNav adds for drawing charts. They only repeat what the `do` elements say.
const REDUNDANT: [&str; 3] = ["components", "instances", "message"];
/// The types of `do` that only mark a place on a path. They become comments.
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
    pub items: Vec<ScenarioItem>,
}

/// One part of a sequence.
pub(crate) enum ScenarioItem {
    Do(PointKind, Point),
    /// Text that becomes a comment in the plan.
    Remark(String),
    Parallel(Vec<Vec<ScenarioItem>>),
    Deadline {
        timer: String,
        within: Duration,
        body: Vec<ScenarioItem>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PointKind {
    Responsibility,
    TimerSet,
    TimerReset,
    Timeout,
}

/// The attributes of a `do` element, which is one point on a path of the map.
#[derive(Clone)]
pub(crate) struct Point {
    pub name: String,
    pub component: String,
    pub id: String,
    pub span: Span,
}

impl ScenarioItem {
    /// How many of its spec-lines may run at the same time. It is 0 if the item gives no spec-line.
    pub(crate) fn width(&self) -> usize {
        match self {
            Self::Do(PointKind::Responsibility | PointKind::Timeout, _) => 1,
            Self::Do(..) | Self::Remark(_) => 0,
            Self::Parallel(branches) => branches.iter().map(|branch| width(branch)).sum(),
            Self::Deadline { body, .. } => width(body),
        }
    }
}

pub(crate) fn width(sequence: &[ScenarioItem]) -> usize {
    sequence.iter().map(ScenarioItem::width).max().unwrap_or(0)
}

/// Reads the groups of scenarios under the root element.
pub(crate) fn read_groups(xml: &XmlFile, root: Node<'_, '_>, warnings: &mut Vec<Diagnostic>) -> Outcome<Vec<Group>> {
    if xml.name(root) != "scenarios" {
        let message = format!("expected `scenarios`, not `{}`", xml.name(root));
        return Err(Diagnostic::error(Topic::Syntax, &xml.span(root), message)
            .hint("`import` cannot read the map itself; export the map's scenarios as XML, and import that file"));
    }
    let mut reader = ScenarioReader { xml, warnings, open_pars: 0 };
    let groups = reader.children(root, &["group"])?;
    if let Some(&group) = groups.get(MOST_GROUPS) {
        let message = format!("more groups than the limit of {MOST_GROUPS}");
        return Err(Diagnostic::error(Topic::Limit, &xml.span(group), message));
    }
    groups.into_iter().map(|group| reader.group(group)).collect()
}

struct ScenarioReader<'r> {
    xml: &'r XmlFile,
    warnings: &'r mut Vec<Diagnostic>,
    /// How many `par` elements enclose the element that is being read.
    open_pars: usize,
}

impl ScenarioReader<'_> {
    /// The child elements that have one of the `wanted` names. A misplaced child is an error, and an unknown one gets a
    /// warning.
    fn children<'d, 't>(&mut self, parent: Node<'d, 't>, wanted: &[&str]) -> Outcome<Vec<Node<'d, 't>>> {
        let mut kept = vec![];
        for child in parent.children().filter(Node::is_element) {
            let name = self.xml.name(child);
            if wanted.contains(&name) {
                kept.push(child);
            } else if KNOWN.contains(&name) {
                let message = format!("`{name}` cannot stand in `{}`", self.xml.name(parent));
                return Err(Diagnostic::error(Topic::Syntax, &self.xml.span(child), message));
            } else if !REDUNDANT.contains(&name) {
                let message = format!("the element `{name}` is not known, so it and its contents are ignored");
                self.warnings.push(Diagnostic::warning(Topic::Syntax, &self.xml.span(child), message));
            }
        }
        Ok(kept)
    }

    fn group(&mut self, group: Node<'_, '_>) -> Outcome<Group> {
        let scenarios = self.children(group, &["scenario"])?;
        Ok(Group {
            name: attribute(group, "name").into(),
            description: attribute(group, "description").into(),
            span: self.xml.span(group),
            scenarios: scenarios.into_iter().map(|scenario| self.scenario(scenario)).try_collect()?,
        })
    }

    fn scenario(&mut self, scenario: Node<'_, '_>) -> Outcome<Scenario> {
        Ok(Scenario {
            name: attribute(scenario, "name").into(),
            description: attribute(scenario, "description").into(),
            span: self.xml.span(scenario),
            items: self.parts(scenario)?.into_iter().flatten().collect(),
        })
    }

    /// Reads each child element as a sequence of items.
    fn parts(&mut self, parent: Node<'_, '_>) -> Outcome<Vec<Vec<ScenarioItem>>> {
        self.children(parent, &["seq", "par", "do", "condition"])?.into_iter().map(|part| self.part(part)).collect()
    }

    fn part(&mut self, part: Node<'_, '_>) -> Outcome<Vec<ScenarioItem>> {
        let item = match self.xml.name(part) {
            "seq" => return Ok(self.parts(part)?.into_iter().flatten().collect()),
            "par" if self.open_pars == MAX_NESTING / 2 => {
                let message = format!("`par` nests deeper than the limit of {}", self.open_pars);
                return Err(Diagnostic::error(Topic::Limit, &self.xml.span(part), message));
            }
            "par" => {
                self.open_pars += 1;
                let branches = self.parts(part)?;
                self.open_pars -= 1;
                ScenarioItem::Parallel(branches)
            }
            name => {
                // `do` and `condition` should have no children. This reports any that they have.
                self.children(part, &[])?;
                if name == "do" { self.point(part)? } else { condition(part) }
            }
        };
        if item.width() > MOST_BRANCHES {
            let message = format!("more branches at once than the limit of {MOST_BRANCHES}");
            return Err(Diagnostic::error(Topic::Limit, &self.xml.span(part), message));
        }
        Ok(vec![item])
    }

    fn point(&mut self, element: Node<'_, '_>) -> Outcome<ScenarioItem> {
        let name = attribute(element, "name").to_owned();
        let component = attribute(element, "component-name").to_owned();
        let id = attribute(element, "hyperedge-id").to_owned();
        let span = self.xml.span(element);
        let kind = match attribute(element, "type") {
            "Resp" => PointKind::Responsibility,
            "Timer_Set" => PointKind::TimerSet,
            "Timer_Reset" => PointKind::TimerReset,
            "Timeout" => PointKind::Timeout,
            "" => return Err(Diagnostic::error(Topic::Missing, &span, "this `do` has no `type`")),
            other => {
                if !PLACES.contains(&other) {
                    let message = format!("the type `{other}` is not known, so this becomes a comment");
                    let warning = Diagnostic::warning(Topic::Undefined, &span, message);
                    self.warnings.push(warning.suggest(other, ["Resp", "Timer_Set", "Timer_Reset", "Timeout"]));
                }
                let place = if component.is_empty() { component } else { format!(", in {component}") };
                return Ok(ScenarioItem::Remark(format!("{other} {name}{place}")));
            }
        };
        Ok(ScenarioItem::Do(kind, Point { name, component, id, span }))
    }
}

fn condition(element: Node<'_, '_>) -> ScenarioItem {
    let parts = [attribute(element, "label"), attribute(element, "expression")];
    ScenarioItem::Remark(format!("Condition {}", parts.iter().filter(|part| !part.is_empty()).join(": ")))
}
