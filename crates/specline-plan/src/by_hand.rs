//! Reads the spec-lines that are sent by hand. They are a test of their own, which may refer to lines sent earlier.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use num_bigint::BigUint;
use specline_asn1::Encoding;
use specline_case::{Case, LineHistory, Operation, Verb};
use specline_element::Inventory;
use specline_gdmo::Model;
use specline_source::{Diagnostic, Outcome, SourceFile, Span, Topic};
use specline_space::Formula;

use crate::syntax::{SpecLine, WrittenTest};
use crate::tree::LineAddress;
use crate::{Effort, Inputs, Plan, PlanFile};

/// The most cases that one text may stand for.
const MOST_CASES: u32 = 10_000;

/// Reads one text after another, and remembers the lines that have labels.
pub struct HandReader<'r> {
    model: &'r Model,
    inventory: Option<&'r Inventory>,
    /// Whether a text that changes the element may stand for several cases.
    sends_each: bool,
    /// The different encodings of the tests in the plan that the lines go with.
    encodings: Vec<Encoding>,
    labelled: BTreeMap<String, LineHistory>,
}

/// What one text asks for.
#[derive(Default)]
pub struct HandLines {
    /// The earlier lines to which the text refers. The first steps of each case stand for these, and are not sent again.
    pub recalled: Vec<LineHistory>,
    /// The cases, in order.
    pub cases: Vec<Case>,
    /// Whether no line changes the element.
    pub only_reads: bool,
    /// Likely mistakes.
    pub warnings: Vec<Diagnostic>,
    /// The values that were made up because no clause gave them, and what was left out.
    pub notes: Vec<String>,
}

impl<'r> HandReader<'r> {
    /// A reader that knows no label yet. With `sends_each`, a change may stand for several triggers.
    pub fn new(model: &'r Model, inventory: Option<&'r Inventory>, sends_each: bool) -> Self {
        Self { model, inventory, sends_each, encodings: vec![], labelled: BTreeMap::new() }
    }

    /// Makes messages take the encoding of this plan's tests, unless their text names its own.
    pub fn in_encoding_of(self, plan: Option<&PlanFile>) -> Self {
        let tests = plan.into_iter().flat_map(|plan| &plan.tests);
        Self { encodings: tests.map(|test| test.settings.encoding).unique().collect(), ..self }
    }

    /// Lets later texts refer to a line by its label, if it has one. A line that was not carried out frees its label.
    pub fn remember(&mut self, line: &LineHistory) {
        let Some(label) = &line.form.label else { return };
        if line.object.is_some() || line.form.is_message() && line.value.is_some() {
            self.labelled.insert(label.to_string(), line.clone());
        } else {
            self.labelled.remove(&**label);
        }
    }

    /// Checks a text against the model, and expands it.
    pub fn read(&self, source: &Arc<SourceFile>) -> Result<HandLines, Vec<Diagnostic>> {
        let mut file = PlanFile::parse(source)?;
        check_is_for_hand(&file).map_err(|problem| vec![problem])?;
        let test = &mut file.tests[0];
        test.settings.others_absent = true;
        let recalled = self.mentioned_in(test);
        let earlier: Vec<SpecLine> = recalled.iter().map(|line| self.as_it_was_sent(line)).try_collect()?;
        test.lines.splice(..0, earlier);

        let plan = self.plan(&file)?;
        let suite = plan.suite(Effort::Low, &mut |_, _| {}).map_err(|problem| vec![problem])?;
        let mut own_lines = plan.tests.iter().flat_map(|test| &test.lines[recalled.len()..]);
        let only_reads = own_lines.all(|line| matches!(line.form.operation, Operation::Get(..) | Operation::Wait(..)));
        let count = suite.count();
        let is_too_many = count > MOST_CASES.into();
        if is_too_many || count > 1u8.into() && !only_reads && !self.sends_each {
            let (span, what) = what_varies(&plan, &file.tests[0].span).map_err(|problem| vec![problem])?;
            let error = Diagnostic::error(Topic::Meaning, &span, format!("this stands for {count} triggers: {what}"));
            let hint = if is_too_many {
                format!("narrow it with a clause; at most {MOST_CASES} are sent by hand")
            } else {
                "narrow it to one with a clause or `AT`, or give `--each` to send them all in turn".into()
            };
            return Err(vec![error.hint(hint)]);
        }
        let decisions = plan.tests.iter().flat_map(|test| &test.decisions).map(ToString::to_string);
        Ok(HandLines {
            recalled,
            cases: suite.cases(BigUint::ZERO..count).collect(),
            only_reads,
            warnings: plan.warnings(),
            notes: decisions.chain(plan.skipped.iter().cloned()).unique().collect(),
        })
    }

    fn plan<'p>(&'p self, file: &'p PlanFile) -> Result<Plan<'p>, Vec<Diagnostic>> {
        let inputs = |encoding| Inputs { inventory: self.inventory, encoding, ..Inputs::default() };
        let plan = Plan::new(file, self.model, inputs(None))?;
        let has_message = plan.tests.iter().flat_map(|test| &test.lines).any(|line| line.form.is_message());
        let test = &file.tests[0];
        match self.encodings[..] {
            _ if !has_message || test.settings.encoding_place.is_some() => Ok(plan),
            [] | [Encoding::Ber] => Ok(plan),
            [only] => Plan::new(file, self.model, inputs(Some(only))),
            [first, ..] => {
                let error = Diagnostic::error(Topic::Ambiguous, &test.span, "the plan's tests have several encodings");
                Err(vec![error.hint(format!("begin with the one that you mean, as in `ENCODING {first}`"))])
            }
        }
    }

    /// The remembered lines to which a test refers. A label that the test gives anew no longer means the old line.
    fn mentioned_in(&self, test: &WrittenTest) -> Vec<LineHistory> {
        let words = test.lines.iter().flat_map(|line| &line.text).flat_map(|text| text.input().onward());
        let known = words.map(|word| word.text()).unique().filter_map(|word| self.labelled.get_key_value(word));
        let is_meant = |label: &String| {
            let is_given_anew = test.lines.iter().any(|line| line.label() == Some(label));
            !is_given_anew && test.lines.iter().any(|line| line.mentions_any(std::slice::from_ref(label)))
        };
        known.filter(|(label, _)| is_meant(label)).map(|(_, line)| line.clone()).collect()
    }

    /// A spec-line with exactly the object and the value of an earlier line. It refers to no other line.
    fn as_it_was_sent(&self, line: &LineHistory) -> Result<SpecLine, Vec<Diagnostic>> {
        let at = line.object.as_ref().map(|name| format!(" AT {}", self.model.name_to_string(name)));
        let expectation = match line.form.reply.filter(|_| line.form.is_message()) {
            Some(ty) => format!(" EXPECT REPLY {}", self.model.schema.qualified_name(ty)),
            None if line.form.expects_error() => " EXPECT ERROR ANY".into(),
            None => String::new(),
        };
        let text = format!("{}{}{expectation}", line.form.opening(self.model), at.unwrap_or_default());
        let mut file = PlanFile::parse(&SourceFile::new("(an earlier line)", text))?;
        let written = file.tests.swap_remove(0).lines.swap_remove(0);
        Ok(SpecLine { values: line.value.clone().map(|value| vec![value]), ..written })
    }
}

/// Refuses what makes sense only in a plan.
fn check_is_for_hand(file: &PlanFile) -> Outcome<()> {
    let refuse = |span: &Span, what: &str, hint: &str| {
        Err(Diagnostic::error(Topic::Meaning, span, format!("{what} cannot be sent by hand")).hint(hint))
    };
    const USE_A_PLAN: &str = "put it into a plan, and `run` that";
    if let Some((_, span)) = file.uses.used.iter().chain(&file.uses.fixes).next() {
        return refuse(span, "a `USE` or `FIX`", "name the files with `--use`, `--fix` or `--plan`");
    }
    if let Some(second) = file.tests.get(1) {
        return refuse(&second.span, "a second test", USE_A_PLAN);
    }
    let test = &file.tests[0];
    let settings = &test.settings;
    let goal = settings.goals.first().map(|(_, span)| span);
    if let Some(span) = goal.or(settings.keep.as_ref().map(|(_, span)| span)).or(settings.invalid.as_ref()) {
        return refuse(span, "a test with this setting", USE_A_PLAN);
    }
    if let Some(probe) = &settings.probe {
        return refuse(
            &probe.line.name.name,
            "a probe",
            "leave `ALIVE` out, or send a plan's probe with `ping --plan`",
        );
    }
    for SpecLine { line, every_attribute, .. } in &test.lines {
        let span = &line.name.name;
        if let Some(keyword) = line.phase.keyword() {
            return refuse(span, &format!("a {keyword} line"), "leave the word out: lines are sent in their order");
        } else if !line.nest.is_empty() {
            return refuse(span, "a line in a block", USE_A_PLAN);
        } else if every_attribute.is_some() && line.verb != Some(Verb::Get) {
            return refuse(span, "a change of every attribute", USE_A_PLAN);
        }
    }
    Ok(())
}

/// The first line that gives a plan several cases, and what varies in it. `start` is the place of the whole text.
fn what_varies(plan: &Plan<'_>, start: &Span) -> Outcome<(Span, String)> {
    for test in &plan.tests {
        let Some(some_case) = test.witness(&Formula::Const(true))? else { continue };
        for line in &test.lines {
            if let Some(part) = test.varying_part(line, &some_case)? {
                return Ok((line.form.span.clone(), format!("{part} could be more than one thing")));
            }
            if matches!(line.at, LineAddress::Each(set) if test.objects[set].size() > &1u8.into()) {
                return Ok((line.form.span.clone(), "it goes to more than one object".into()));
            }
        }
    }
    Ok((start.clone(), "`EVERY` repeats it".into()))
}
