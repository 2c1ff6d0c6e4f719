//! Writes a starter plan for a class. Each line is tried first, so the plan expands as it is.

use std::fmt::Write;
use std::path::Path;

use itertools::Itertools;
use num_bigint::BigUint;
use specline_case::Verb;
use specline_gdmo::{Class, Field, Id, Model};
use specline_source::{Diagnostic, Outcome, SourceFile, Topic};
use specline_space::Effort;

use crate::preparation::{CannotShow, prepare};
use crate::{Inputs, Plan, PlanFile, interruption};

/// A test with more cases than this gets the next of [`SETTINGS`].
const MOST_CASES: u32 = 64;

/// The settings that a test may get, from the most cases to the fewest.
const SETTINGS: [&str; 5] = [
    "",
    "  VALUES EDGES",
    "  VALUES EDGES  COVER PAIRS",
    "  VALUES EDGES  COVER PAIRS  OTHERS ABSENT",
    "  VALUES EDGES  COVER EACH  OTHERS ABSENT",
];

/// The file name under which lines are tried.
const TRIAL: &str = "draft.plan";

/// Returns the text of a starter plan for a class, without its `USE` line.
///
/// A test is commented out if it cannot be undone on equipment, can interrupt service or management, needs a clause, or
/// would prove nothing. If the definitions let no line at all expand, this fails with the first reason.
pub fn draft(model: &Model, id: Id<Class>) -> Outcome<String> {
    let class = &model[id];
    let on = model.reference(id);
    let mut text =
        format!("-- A starter plan for {on}. Narrow or widen any node with a clause, such as (name 1..4).\n");
    if model.mib_class(id).is_none_or(|class| !class.index.is_empty()) {
        let name = model.name_pattern(id).unwrap_or_else(|| "/managedElementId=1/...".into());
        let _ = writeln!(text, "-- Where the element has several such objects, name one after ON: AT {name}");
    }
    let mut drafter = Drafter { model, on: &on, text, names: vec![] };
    drafter.reading(class);
    if model.mib_class(id).is_some() {
        drafter.conditional_readings(class);
    }
    for field in &class.fields {
        for verb in [Verb::Set, Verb::Add, Verb::Remove, Verb::Reset] {
            if verb.is_permitted(field.access) {
                drafter.change(field, verb);
            }
        }
    }
    for offer in &class.actions {
        let remark = if offer.is_conditional { "An action of a conditional package." } else { "An action." };
        let test = drafter.fit(format!("ACTION {}", model.reference(offer.id)));
        let danger = "On equipment it cannot be undone: give it a TEARDOWN.";
        drafter.write(model[offer.id].head.name(), &test, remark, Some(danger));
    }
    if model.bindings_of(id).any(|binding| binding.allows_create) {
        let test = drafter.fit(format!("CREATE {on}"));
        let remark = "A name binding permits it; AT names the new object.";
        drafter.write("create", &test, remark, Some("On equipment it needs consent."));
    }
    for gap in &class.gaps {
        let _ = writeln!(drafter.text, "\n-- The class may have more than this: {} ({})", gap.message, gap.span);
    }
    if !drafter.text.lines().any(|line| line.starts_with("TEST")) {
        return Err(drafter.why_empty(class));
    }
    Ok(drafter.text)
}

struct Drafter<'d> {
    model: &'d Model,
    on: &'d str,
    text: String,
    /// The names of the tests so far.
    names: Vec<String>,
}

/// A test whose cases have been counted.
struct Trial {
    settings: &'static str,
    lines: String,
    /// The number of its cases, or the error that stops it from expanding.
    count: Outcome<BigUint>,
}

impl<'d> Drafter<'d> {
    /// Writes the test that reads every mandatory attribute.
    fn reading(&mut self, class: &Class) {
        let readable = class.fields.iter().filter(|field| field.access.get && !field.is_conditional);
        self.write_reading(
            "read",
            readable,
            "Every attribute that is always there can be read, and conforms to its syntax.",
        );
    }

    /// Writes a test that reads each conditional package. Many a MIB has little else.
    fn conditional_readings(&mut self, class: &Class) {
        let model = self.model;
        for package in class.packages.iter().filter(|used| used.condition.is_some()).map(|used| &model[used.package]) {
            let fields = package.fields.iter().filter_map(|listed| class.field(listed.attribute));
            let readable = fields.filter(|field| field.access.get && field.is_conditional && !field.access.replace);
            let remark = "These can be read too, unless the agent lacks their package.";
            self.write_reading(&format!("read-{}", package.head.name()), readable, remark);
        }
    }

    fn write_reading<'f>(&mut self, name: &str, fields: impl Iterator<Item = &'f Field>, remark: &str) {
        let lines = fields.map(|field| self.get_line(field)).filter(|line| self.count("", line).is_ok()).join("\n    ");
        if !lines.is_empty() {
            self.write(name, &self.fit(lines), remark, None);
        }
    }

    fn get_line(&self, field: &Field) -> String {
        format!("GET {}", self.model.reference(field.attribute))
    }

    /// Writes the test that changes one attribute with one verb.
    fn change(&mut self, field: &Field, verb: Verb) {
        let model = self.model;
        let access = field.access;
        let mut test = self.fit(format!("{} {}", verb.keyword(), model.reference(field.attribute)));
        let mut reservations = vec![];
        if let Some(how) = interruption(model, field.attribute) {
            reservations.push(format!("It can interrupt service or management: {how}."));
        }
        if !access.get {
            reservations.push("It cannot be read, so it cannot be put back.".to_owned());
        } else if !(access.replace || access.add && access.remove) {
            reservations.push("It cannot be put back.".to_owned());
        }
        match self.plan(test.settings, &test.lines).map(|plan| prepare(&plan.tests[0], 0)) {
            Ok(Ok(preparation)) if !preparation.before.is_empty() => {
                let lines = preparation.text(model, verb, field).join("\n    ");
                // Settings choose among the values of the last line, unless those are now written out.
                let settings = if preparation.operands.is_some() { "" } else { test.settings };
                test = Trial { settings, count: self.count(settings, &lines), lines };
            }
            Ok(Err(CannotShow(why))) => reservations.push(format!("It could show nothing: {why}.")),
            _ => {}
        }
        let name = format!("{}-{}", verb.keyword().to_lowercase(), model[field.attribute].head.name());
        let remark = format!("{access}{}.", if field.is_conditional { ", in a conditional package" } else { "" });
        let reservation = (!reservations.is_empty()).then(|| reservations.join(" "));
        self.write(&name, &test, &remark, reservation.as_deref());
    }

    fn plan(&self, settings: &str, lines: &str) -> Outcome<Plan<'d>> {
        let first = |mut problems: Vec<Diagnostic>| problems.swap_remove(0);
        let source = SourceFile::new(TRIAL, format!("ON {} {settings}\n{lines}", self.on));
        Plan::new(&PlanFile::parse(&source).map_err(first)?, self.model, Inputs::default()).map_err(first)
    }

    fn count(&self, settings: &str, lines: &str) -> Outcome<BigUint> {
        Ok(self.plan(settings, lines)?.suite(Effort::Default, &mut |_, _| {})?.count())
    }

    /// Tries these lines under each of [`SETTINGS`] in turn, until they have few enough cases.
    fn fit(&self, lines: String) -> Trial {
        let mut trial = Trial { settings: SETTINGS[0], count: self.count(SETTINGS[0], &lines), lines };
        for settings in &SETTINGS[1..] {
            if trial.count.as_ref().is_ok_and(|count| *count <= MOST_CASES.into()) {
                break;
            }
            if let Ok(count) = self.count(settings, &trial.lines) {
                trial = Trial { settings, count: Ok(count), ..trial };
            }
        }
        trial
    }

    /// Writes a test, which is commented out if it has no case or there is a `reservation` about it.
    fn write(&mut self, name: &str, test: &Trial, remark: &str, reservation: Option<&str>) {
        let namesakes = self.names.iter().filter(|earlier| *earlier == name).count();
        self.names.push(name.to_owned());
        let name = if namesakes == 0 { name.to_owned() } else { format!("{name}-{}", namesakes + 1) };
        let size =
            test.count.iter().map(|count| format!("{count} case{}.", if *count == 1u8.into() { "" } else { "s" }));
        let remarks = std::iter::once(remark.to_owned()).chain(size).chain(reservation.map(str::to_owned)).join(" ");
        let _ = writeln!(self.text, "\n-- {remarks}");
        if let Err(problem) = &test.count {
            let obstacle = std::iter::once(&problem.message).chain(&problem.hints).join("; ");
            let _ = writeln!(self.text, "-- {}", obstacle.replace(['\n', '\r'], " "));
        }
        let prefix = if test.count.is_err() || reservation.is_some() { "-- " } else { "" };
        let heading = specline_case::script::test_line(&specline_case::Test::named(name));
        for line in format!("{heading}\n    ON {}{}\n    {}", self.on, test.settings, test.lines).lines() {
            let _ = writeln!(self.text, "{prefix}{line}");
        }
    }

    /// The error for a class that got no test at all.
    fn why_empty(&self, class: &Class) -> Diagnostic {
        let on = self.on;
        let first = class.fields.iter().find_map(|field| self.count("", &self.get_line(field)).err());
        let cause = first.filter(|cause| cause.span.file().path() != Path::new(TRIAL)).or(class.gaps.first().cloned());
        let cause = cause.unwrap_or_else(|| {
            let message = format!("`{on}` has nothing that can safely be read or set");
            Diagnostic::error(Topic::Meaning, &class.head.label, message)
        });
        cause
            .hint(format!("no line for `{on}` expands without it; a FIX file, given with --fix, can mend a definition"))
    }
}
