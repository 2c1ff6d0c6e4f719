//! Adds lines that prepare an attribute, so that a change to it is visible whatever the element held at the start.
//! `draft` and `EVERY` use this.
//!
//! A RESET is visible only if the attribute is not at its default. An ADD is visible only if the member is missing, and
//! a REMOVE only if it is there. Another member stays in the set, so that the case also catches an element which
//! replaces or empties the whole set.

use itertools::Itertools;
use num_bigint::BigUint;
use specline_asn1::{Convention, Extent, Kind, Strictness, TypeId, Value};
use specline_case::notation::{self, Line};
use specline_case::{Defaults, Operation, Phase, Verb};
use specline_gdmo::{Access, Capabilities, Field, Model};
use specline_procedure::RestoreMethod;
use specline_source::parse::whole;
use specline_source::{Dialect, Outcome, Phrase, SourceFile};
use specline_space::Effort;

use crate::syntax::{Settings, SpecLine, WrittenTest};
use crate::test_plan::{Purpose, TestInstance};
use crate::{Inputs, Plan, TestPlan};

/// How many of a line's values are looked at.
const MOST_SAMPLES: u32 = 1000;

/// The label of a line whose reply is the value that the element holds.
const HELD: &str = "held";
/// The clause that gives that value.
const HELD_VALUE: &str = "(held.REPLY)";
/// The expectation that the attribute holds that value again.
const EXPECT_HELD: &str = "EXPECT VALUE (held.REPLY)";

/// How to prepare the line under test.
#[derive(Default)]
pub(crate) struct Preparation {
    pub before: Vec<AddedLine>,
    /// For a REMOVE, those of the line's values that remove something from the prepared set.
    pub operands: Option<Vec<Value>>,
    /// Whether the line must bring back the value that the first added line read.
    expects_held: bool,
}

/// A line that is added before the line under test. It is about the same attribute of the same object.
pub(crate) struct AddedLine {
    phase: Phase,
    verb: Verb,
    operand: Operand,
}

enum Operand {
    /// The line sends no value. It gets the label [`HELD`], and a later line refers to its reply.
    None,
    /// The line sends these values, one in each case.
    Values(Vec<Value>),
    /// The line sends the reply of the line labelled [`HELD`].
    Held,
}

/// The reason why a change could not be made visible.
pub(crate) struct CannotShow(pub &'static str);

const ONE_VALUE: CannotShow = CannotShow("it has only one value to try, which the element may hold already");
const NEEDS_CLAUSE: CannotShow =
    CannotShow("the element may hold its one value already, and only a clause can give another");
const CANNOT_MOVE: CannotShow = CannotShow("no line can move it off its default");
const NO_MEMBER: CannotShow = CannotShow("no line can put a member there to remove");
const MAY_BE_FULL: CannotShow = CannotShow("the set is small, and no line can empty it to make room");
const NO_ROOM: CannotShow = CannotShow("no set of the members at hand leaves room for the change");

/// The preparation for the line at `index` of a test. It is empty for a line that changes no readable attribute.
pub(crate) fn prepare(test: &TestPlan<'_>, index: usize) -> Result<Preparation, CannotShow> {
    let form = &test.lines[index].form;
    let is_tested = form.phase == Phase::Main && !form.expects_error() && !test.asks_only_for_invalid();
    let Some(preparer) = Preparer::new(test, index).filter(|_| is_tested) else { return Ok(Preparation::default()) };
    match form.operation.verb() {
        Verb::Set | Verb::Reset if test.model.schema[preparer.syntax].convention == Some(Convention::TestAndIncr) => {
            Err(CannotShow("a TestAndIncr takes only the value that it holds"))
        }
        Verb::Set => preparer.set(!test.decisions.is_empty()),
        Verb::Reset | Verb::Add | Verb::Remove if preparer.may_be_full() => Err(MAY_BE_FULL),
        Verb::Reset => preparer.reset(),
        Verb::Add if preparer.can_place_members() => preparer.add(),
        Verb::Remove if preparer.can_place_members() => preparer.remove(),
        Verb::Remove => Err(NO_MEMBER),
        // An ADD that cannot be prepared is still visible on an element that lacks one of its members.
        _ => Ok(Preparation::default()),
    }
}

struct Preparer<'p> {
    model: &'p Model,
    instance: &'p TestInstance,
    line: &'p SpecLine,
    defaults: Defaults,
    field: &'p Field,
    syntax: TypeId,
    /// The access that is common to all objects which permit the line's operation.
    access: Access,
    /// What all the class's packages together say about the attribute.
    capabilities: Capabilities,
}

impl<'p> Preparer<'p> {
    fn new(test: &'p TestPlan<'_>, index: usize) -> Option<Self> {
        let model = test.model;
        let operation = test.lines[index].form.operation;
        let Operation::Modify(class, attribute, operator) = operation else { return None };
        let field = operation.readable_field(model)?;
        let with = |package| {
            let own = model.capabilities(class, attribute, |used| used.condition.is_none() || used.package == package);
            own.map(|own| own.access).filter(|&access| operator.is_permitted(access))
        };
        let accesses = model.listings(&model[class].packages, attribute).filter_map(|(used, _)| with(used.package));
        let access = accesses.reduce(|one, other| Access {
            replace: one.replace && other.replace,
            add: one.add && other.add,
            remove: one.remove && other.remove,
            ..one
        })?;
        // Where only a conditional package can prepare the line, objects without it skip the test.
        let access = if access.replace || access.add && access.remove { access } else { field.access };
        Some(Self {
            model,
            instance: &test.instance,
            line: &test.instance.written.lines[index],
            defaults: Defaults { class: Some(class), attribute: Some(attribute) },
            field,
            syntax: field.syntax.clone().ok()?,
            access,
            capabilities: model.capabilities(class, attribute, |_| true)?,
        })
    }

    /// `has_parts_left_out` says whether the line's type has values that only a clause can give.
    fn set(&self, has_parts_left_out: bool) -> Result<Preparation, CannotShow> {
        let has_clauses = !self.line.line.clauses.is_empty() || !self.line.type_clauses.is_empty();
        if !has_clauses && self.plain_values(Verb::Set).len() == 1 {
            return Err(if has_parts_left_out { NEEDS_CLAUSE } else { ONE_VALUE });
        }
        Ok(Preparation::default())
    }

    fn reset(&self) -> Result<Preparation, CannotShow> {
        let verb = match self.access {
            Access { replace: true, .. } => Verb::Set,
            Access { add: true, remove: true, .. } => Verb::Add,
            _ => return Err(CANNOT_MOVE),
        };
        let values = self.plain_values(verb);
        let Some(default) = &self.field.default else {
            // The model gives no default, so read it from the element. At least one of two values differs from it.
            let two = values.into_iter().take(2).collect_vec();
            if two.len() < 2 {
                return Err(CANNOT_MOVE);
            }
            let before = vec![setup(Verb::Reset, Operand::None), main(verb, Operand::Values(two))];
            return Ok(Preparation { before, expects_held: true, ..Preparation::default() });
        };
        let default = self.model.schema.canonical(self.syntax, default.clone());
        let moves_it = |value: &Value| match verb {
            Verb::Set => !self.model.schema.same(self.syntax, value, &default),
            _ => members(value).iter().any(|member| !members(&default).contains(member)),
        };
        let other = values.into_iter().find(moves_it).ok_or(CANNOT_MOVE)?;
        let mut before = if verb == Verb::Add { self.emptying() } else { vec![] };
        before.push(setup(verb, Operand::Values(vec![other])));
        Ok(Preparation { before, ..Preparation::default() })
    }

    /// Whether the set may be too full to add members to, with no way to empty it first.
    fn may_be_full(&self) -> bool {
        let sizes = self.model.schema.sizes(self.syntax, Extent::Known);
        let is_small = sizes.greatest().is_some_and(|most| *most < (2 * self.most_members()).into());
        !self.access.replace && is_small && !self.conforms(&[])
    }

    fn can_place_members(&self) -> bool {
        self.access.replace || self.access.add && self.access.remove
    }

    fn add(&self) -> Result<Preparation, CannotShow> {
        let operands = self.own_values();
        if operands.is_empty() {
            return Ok(Preparation::default());
        }
        let pool = self.pool(&operands);
        let result =
            |start: &[Value], operand: &Value| start.iter().chain(members(operand)).unique().cloned().collect_vec();
        let mut starts = (1..=pool.len()).chain([0]).map(|size| &pool[pool.len() - size..]);
        let start = starts.find(|start| self.is_good_start(start, &operands, result)).ok_or(NO_ROOM)?;
        if self.access.replace {
            return Ok(Preparation { before: vec![setup(Verb::Set, self.set_of(start))], ..Preparation::default() });
        }
        let missing =
            pool.iter().filter(|member| !start.contains(member)).take(self.most_members()).cloned().collect_vec();
        let mut before = self.emptying();
        if self.conforms(&[]) {
            if before.is_empty() {
                before.push(setup(Verb::Remove, self.set_of(&[start, &missing].concat())));
            }
            // This is a main line, so that an element which ignores ADD fails the case. A SETUP line would only block
            // it.
            if !start.is_empty() {
                before.push(main(Verb::Add, self.set_of(start)));
            }
        } else {
            before.extend([setup(Verb::Add, self.set_of(start)), setup(Verb::Remove, self.set_of(&missing))]);
        }
        Ok(Preparation { before, ..Preparation::default() })
    }

    fn remove(&self) -> Result<Preparation, CannotShow> {
        let operands = self.own_values();
        if operands.is_empty() {
            return Ok(Preparation::default());
        }
        let pool = self.pool(&operands);
        let result = |start: &[Value], operand: &Value| {
            start.iter().filter(|member| !members(operand).contains(member)).cloned().collect_vec()
        };
        let preferred = pool.len().min(self.most_members());
        let mut starts = (1..=preferred).rev().chain(preferred + 1..=pool.len()).map(|size| &pool[..size]);
        let start = starts.find(|start| self.is_good_start(start, &operands, result)).ok_or(NO_ROOM)?;
        let before = if self.access.replace {
            vec![setup(Verb::Set, self.set_of(start))]
        } else {
            self.emptying().into_iter().chain([setup(Verb::Add, self.set_of(start))]).collect()
        };
        let showing = operands.iter().filter(|operand| result(start, operand).len() < start.len());
        Ok(Preparation { before, operands: Some(showing.cloned().collect()), expects_held: false })
    }

    /// Whether `start` is a good content to prepare. It must conform, and so must the result of each operand. At least
    /// one operand must change it.
    fn is_good_start(
        &self,
        start: &[Value],
        operands: &[Value],
        result: impl Fn(&[Value], &Value) -> Vec<Value>,
    ) -> bool {
        self.conforms(start)
            && operands.iter().all(|operand| self.conforms(&result(start, operand)))
            && operands.iter().any(|operand| result(start, operand).len() != start.len())
    }

    /// Lines that empty the set. They are needed only if its size is limited, and possible only if it may be empty.
    fn emptying(&self) -> Vec<AddedLine> {
        if !self.model.schema.sizes(self.syntax, Extent::Known).is_bounded() || !self.conforms(&[]) {
            return vec![];
        }
        vec![setup(Verb::Get, Operand::None), setup(Verb::Remove, Operand::Held)]
    }

    /// Members to build a set from, those of the line's own values first.
    fn pool(&self, operands: &[Value]) -> Vec<Value> {
        let plain = self.plain_values(self.line.line.verb.unwrap_or(Verb::Add));
        let most =
            RestoreMethod::least_members(self.model, self.syntax).saturating_mul(2).saturating_add(self.most_members());
        operands.iter().chain(&plain).flat_map(members).unique().take(most).cloned().collect()
    }

    /// How many members one line adds or removes, unless the set must be larger. It is small because people read these
    /// lines.
    fn most_members(&self) -> usize {
        let schema = &self.model.schema;
        let element = schema.kind(self.syntax).element().map(|element| schema.kind(element));
        if matches!(element, Some(Kind::Record { .. } | Kind::List { .. })) { 3 } else { 8 }
    }

    fn list(&self, members: &[Value]) -> Value {
        self.model.schema.canonical(self.syntax, Value::List(members.to_vec()))
    }

    fn set_of(&self, members: &[Value]) -> Operand {
        Operand::Values(vec![self.list(members)])
    }

    fn conforms(&self, members: &[Value]) -> bool {
        self.model.schema.conform(self.syntax, &self.list(members), Strictness::Known).is_ok()
    }

    /// The values of the line itself, as its test's settings choose them.
    fn own_values(&self) -> Vec<Value> {
        let settings = &self.instance.written.settings;
        let settings = Settings {
            cover: settings.cover.clone(),
            profiles: settings.profiles.clone(),
            edge_sizes: settings.edge_sizes,
            others_absent: settings.others_absent,
            depth: settings.depth,
            ..Settings::default()
        };
        let line = Line { at: None, label: None, expectations: vec![], nest: vec![], ..self.line.line.clone() };
        self.values(SpecLine { line, ..self.line.clone() }, settings)
    }

    /// The values of a line with this verb and no clause.
    fn plain_values(&self, verb: Verb) -> Vec<Value> {
        let line = Line { at: None, ..bare(&self.line.line, Phase::Main, verb) };
        self.values(SpecLine::plain(line), Settings::default())
    }

    /// The first values of a line, with REQUIRED VALUES before the others. Empty if the line cannot be expanded on its
    /// own.
    fn values(&self, line: SpecLine, settings: Settings) -> Vec<Value> {
        let written = WrittenTest::new(String::new(), self.instance.written.span.clone(), settings, vec![line]);
        let instance = TestInstance { defaults: self.defaults, ..TestInstance::plain(written, Purpose::Cases) };
        let Ok(test) = TestPlan::new(self.model, instance) else { return vec![] };
        let plan = Plan { tests: vec![test], skipped: vec![], interrupting: vec![], inputs: Inputs::default() };
        let Ok(suite) = plan.suite(Effort::Default, &mut |_, _| {}) else { return vec![] };
        let cases = suite.cases(BigUint::ZERO..suite.count().min(MOST_SAMPLES.into()));
        let values = cases.filter_map(|mut case| case.steps.swap_remove(0).value);
        values.sorted_by_key(|value| !self.capabilities.requires(&self.model.schema, self.syntax, value)).collect()
    }
}

fn members(set: &Value) -> &[Value] {
    if let Value::List(members) = set { members } else { &[] }
}

fn setup(verb: Verb, operand: Operand) -> AddedLine {
    AddedLine { phase: Phase::Setup, verb, operand }
}

fn main(verb: Verb, operand: Operand) -> AddedLine {
    AddedLine { phase: Phase::Main, verb, operand }
}

/// A line about the same attribute and object as `line`, with no label, clause or expectation.
fn bare(line: &Line, phase: Phase, verb: Verb) -> Line {
    Line { phase, verb: Some(verb), label: None, nest: vec![], clauses: vec![], expectations: vec![], ..line.clone() }
}

fn lex(text: &str) -> Phrase {
    Phrase::lex(&SourceFile::new("(added for EVERY)", text), Dialect::Plan)
}

impl Preparation {
    /// The added lines, followed by `line` itself.
    pub(crate) fn lines(&self, line: &SpecLine, settings: &Settings) -> Outcome<Vec<SpecLine>> {
        let mut lines = vec![];
        for added in &self.before {
            let mut written = SpecLine::plain(bare(&line.line, added.phase, added.verb));
            match &added.operand {
                Operand::None => written.line.label = Some(lex(HELD).span()),
                Operand::Values(values) => written.values = Some(values.clone()),
                Operand::Held => written.line.clauses.push(whole(&lex(HELD_VALUE), notation::clause)?),
            }
            lines.push(written);
        }
        let mut line = line.clone();
        if self.expects_held {
            line.line.expectations.push(whole(&lex(EXPECT_HELD), |input| notation::expect(input, line.line.verb))?);
        }
        // With more lines in the test, a covering search may choose other values, and miss every member that was put
        // in. So the values are fixed here.
        if let Some(operands) =
            self.operands.as_ref().filter(|_| settings.cover.is_some() && settings.invalid.is_none())
        {
            line =
                SpecLine { values: Some(operands.clone()), ..SpecLine::plain(Line { clauses: vec![], ..line.line }) };
        }
        lines.push(line);
        Ok(lines)
    }

    /// The added lines and the line under test, as the text of a plan. That line must have only a verb and an
    /// attribute.
    pub(crate) fn text(&self, model: &Model, verb: Verb, field: &Field) -> Vec<String> {
        let attribute = model.reference(field.attribute);
        let clause = |values: &[Value]| {
            let texts =
                field.syntax.iter().cartesian_product(values).map(|(&ty, value)| model.value_to_string(ty, value));
            let texts = texts.collect_vec();
            let is_long = texts.iter().map(String::len).sum::<usize>() > 80;
            format!("({})", texts.join(if is_long { "\n        | " } else { " | " }))
        };
        let added = self.before.iter().map(|added| {
            let phase = added.phase.keyword().map(|keyword| format!("{keyword} ")).unwrap_or_default();
            let verb = added.verb.keyword();
            match &added.operand {
                Operand::None => format!("{phase}{HELD}: {verb} {attribute}"),
                Operand::Values(values) => format!("{phase}{verb} {attribute} {}", clause(values)),
                Operand::Held => format!("{phase}{verb} {attribute} {HELD_VALUE}"),
            }
        });
        let parts = [
            Some(format!("{} {attribute}", verb.keyword())),
            self.operands.as_deref().map(clause),
            self.expects_held.then(|| EXPECT_HELD.to_owned()),
        ];
        added.chain([parts.into_iter().flatten().join(" ")]).collect()
    }
}
