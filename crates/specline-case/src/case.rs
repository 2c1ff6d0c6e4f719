//! A case, its steps, and the id by which it is known.

use std::fmt;
use std::sync::Arc;

use specline_asn1::{Earlier, Encoding, Strictness, Unencodable, Value, ber};
use specline_element::{Modification, Naming, Service};
use specline_gdmo::{Class, Head, Id, Model, ObjectName};
use specline_source::{Outcome, Phrase, Span};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::notation::time_text;
use crate::{Flow, Form, Layout, LineScope, Operation, Probe, Reference};

/// What the cases of one test share.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Test {
    /// Its name.
    pub name: String,
    /// The requirements that it checks.
    pub requirements: Vec<String>,
    /// `RESTORE AFTER TEST`: the cases follow one another, and the element is put back only after the last.
    pub restores_once: bool,
    /// `ENCODING`: how the values of its VALUE lines are sent. Its cases' ids are computed from BER all the same.
    pub encoding: Encoding,
    /// `ALIVE`: the message that shows whether a device still works.
    pub probe: Option<Probe>,
}

impl Test {
    /// A test with no requirements, which puts the element back after each case.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

/// Triggers to send in order, after which the element is put back as it was.
#[derive(Clone, Debug)]
pub struct Case {
    /// The test that it belongs to.
    pub test: Arc<Test>,
    /// The triggers, in the order in which they are written. [`Case::flow`] says which run at the same time.
    pub steps: Vec<Step>,
}

/// One trigger.
#[derive(Clone, Debug)]
pub struct Step {
    /// The operation and the expectations, which all triggers of one line share.
    pub form: Arc<Form>,
    /// The object. If it is `None`, the target decides which object of the class is meant.
    pub at: Option<Address>,
    /// The canonical value that it carries.
    pub value: Option<Value>,
    /// If the value is invalid on purpose, what is wrong with it. The element must then refuse it and change nothing.
    pub invalid: Option<String>,
}

/// How a trigger names its object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    /// By its distinguished name.
    Name(ObjectName),
    /// By a reference to an earlier trigger, such as `c.REPLY.xCon`.
    Deferred(Arc<Earlier>),
}

impl Address {
    /// Reads what follows `AT` where only one object can be meant, which is of `class`.
    pub(crate) fn read(scope: LineScope<'_>, class: Option<Id<Class>>, at: &Phrase) -> Outcome<Self> {
        match Reference::whole(scope, at) {
            Some(reference) => reference?.address(&scope.model.schema),
            None => scope.model.read_name_in(class, at).map(Self::Name),
        }
    }

    /// The address with its name as [`Model::name_in_class`] gives it.
    pub fn in_class(self, model: &Model, class: Option<Id<Class>>, written: &Span) -> Outcome<Self> {
        match (self, class) {
            (Self::Name(name), Some(class)) => model.name_in_class(class, name, written).map(Self::Name),
            (other, _) => Ok(other),
        }
    }

    /// As a script writes it.
    pub fn to_string(&self, model: &Model) -> String {
        match self {
            Self::Name(name) => model.name_to_string(name),
            Self::Deferred(reference) => reference.to_string(),
        }
    }
}

/// A digest of a case's triggers. Stored plans and journals refer to it, so it must never change; docs/formats.md
/// defines it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CaseId(pub u64);

impl CaseId {
    /// A digest of everything in a trigger except its value.
    pub fn heading(model: &Model, form: &Form, at: Option<&Address>) -> u64 {
        let in_numbers = |name: &ObjectName| -> String {
            name.0.iter().map(|rdn| format!("/{}={}", rdn.attribute, hex::encode(&rdn.value))).collect()
        };
        let mut at = match at {
            // The top object's local name has no steps, and is not the same as no name.
            Some(Address::Name(name)) if name.0.is_empty() => "/".into(),
            Some(Address::Name(name)) => in_numbers(name),
            Some(Address::Deferred(reference)) => reference.to_string(),
            None => String::new(),
        };
        if let Some(name) = &form.like {
            at += &format!(" LIKE {}", in_numbers(name));
        }
        if let Some(scoping) = &form.scoping {
            at += &scoping.identity(model);
        }
        let operation = form.operation;
        let phase = form.phase.keyword().unwrap_or_default();
        let class = operation.class().map_or("", |class| model[class].head.name());
        let time = if let Operation::Wait(_, time) = operation { Some(time_text(time)) } else { None };
        let name = time.as_deref().unwrap_or(operation.name(model));
        xxh3_64([phase, operation.verb().keyword(), class, name, &at].join("\n").as_bytes())
    }

    /// The digest of this case with one more trigger, whose value has these [`Step::identifying_octets`].
    #[inline]
    pub fn then(self, heading: u64, value: &[u8]) -> Self {
        Self(xxh3_64_with_seed(value, self.0.rotate_left(1) ^ heading))
    }

    /// Its sixteen hexadecimal digits.
    pub fn digits(self) -> [u8; 16] {
        std::array::from_fn(|index| b"0123456789abcdef"[(self.0 >> (60 - 4 * index) & 0xF) as usize])
    }
}

impl fmt::Display for CaseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl Case {
    /// The case's id.
    pub fn id(&self, model: &Model) -> CaseId {
        self.steps.iter().zip(self.layout()).fold(CaseId::default(), |id, (step, layout)| {
            id.then(layout.mark(CaseId::heading(model, &step.form, step.at.as_ref())), &step.identifying_octets(model))
        })
    }

    /// The sequence of its steps and blocks.
    pub fn flow(&self) -> Vec<Flow> {
        Flow::of(self.steps.iter().map(|step| &step.form))
    }

    /// Whether it needs an element, wherever it runs. A VALUE line or a WAIT that expects nothing does not.
    pub fn involves_element(&self) -> bool {
        self.steps.iter().any(|step| step.form.operation.is_request() || !step.form.expectations.is_empty())
    }

    /// Whether it has parallel branches or deadlines.
    pub fn has_blocks(&self) -> bool {
        self.steps.iter().any(|step| !step.form.nest.is_empty())
    }

    /// What a script writes around each step.
    pub fn layout(&self) -> Vec<Layout> {
        if self.has_blocks() { Layout::of(&self.flow()) } else { vec![Layout::default(); self.steps.len()] }
    }

    /// Its lines in a script, with those that open and close its blocks.
    pub fn lines(&self, model: &Model) -> Vec<String> {
        let mut lines = vec![];
        for (step, Layout { before, after }) in self.steps.iter().zip(self.layout()) {
            let (opening, indent) = before.split_at(before.trim_end_matches(' ').len());
            lines.extend(opening.lines().map(String::from));
            let (start, end) = step.indented_frame(model, indent);
            let (end, expectations) = end.split_once('\n').unwrap_or((&end, ""));
            lines.push(format!("{indent}{start}{}{end}", step.value_text(model).unwrap_or_default()));
            lines.extend(expectations.lines().map(String::from));
            lines.extend(after.lines().skip(1).map(String::from));
        }
        lines
    }
}

impl Step {
    /// The encoding of the step's value. `None` if the value is known only when the case runs.
    pub fn ber(&self, model: &Model) -> Option<Vec<u8>> {
        let mut octets = vec![];
        if let Some(value) = &self.value {
            if value.is_deferred() {
                return None;
            }
            self.form.encode(model, value, &mut octets);
        }
        Some(octets)
    }

    /// The value of a VALUE line in an encoding. `None` if it has no value, or one that is known only when the case
    /// runs.
    pub fn encoded(&self, model: &Model, encoding: Encoding) -> Option<Result<Vec<u8>, Unencodable>> {
        let value = self.value.as_ref().filter(|value| !value.is_deferred())?;
        Some(encoding.encode(&model.schema, self.form.syntax?, value))
    }

    /// The octets that go into the case's id: the value's encoding, or its notation if there is no encoding yet.
    pub fn identifying_octets(&self, model: &Model) -> Vec<u8> {
        self.ber(model).unwrap_or_else(|| self.value_text(model).unwrap_or_default().into_bytes())
    }

    /// The CMIS service that the step asks for, or `None` if it sends nothing. `value` is the step's value with all
    /// references resolved.
    pub fn service(&self, model: &Model, value: Option<&Value>) -> Option<Service> {
        let form = &self.form;
        let oid = |head: &Head| head.known_oid().cloned();
        let encoded = || form.syntax.zip(value).map(|(ty, value)| ber::encode(&model.schema, ty, value));
        Some(match form.operation {
            Operation::Modify(_, id, operator) => {
                Service::Set(vec![Modification { operator, attribute: oid(&model[id].head)?, value: encoded() }])
            }
            Operation::Get(_, id) => Service::Get(Some(vec![oid(&model[id].head)?])),
            Operation::Action(_, id) => Service::Action { action: oid(&model[id].head)?, information: encoded() },
            Operation::Create(_) => Service::Create {
                reference: form.like.clone(),
                naming: if self.at.is_some() { Naming::Instance } else { Naming::Automatic },
                attributes: value.map(|value| form.attribute_list(model, value)).unwrap_or_default(),
            },
            Operation::Delete(_) => Service::Delete,
            Operation::Value(_) | Operation::Wait(..) => return None,
        })
    }

    /// Whether the element must refuse it.
    pub fn must_be_refused(&self) -> bool {
        self.invalid.is_some() || self.form.expects_error()
    }

    /// Whether the step must be refused because the model or a plan's `LIMITS` forbids it. An `EXPECT ERROR` alone is
    /// not enough.
    pub fn is_forbidden(&self, model: &Model) -> bool {
        let conforms = |value| self.form.conform(model, value, Strictness::Known).is_ok();
        let is_allowed = || self.form.operation.is_permitted(model) && self.value.as_ref().is_none_or(conforms);
        self.invalid.is_some() || self.form.expects_error() && !is_allowed()
    }

    /// Whether it is meant to change the element.
    pub fn is_change(&self) -> bool {
        let operation = self.form.operation;
        operation.is_request() && !matches!(operation, Operation::Get(..)) && !self.must_be_refused()
    }

    /// Its value in value notation.
    pub fn value_text(&self, model: &Model) -> Option<String> {
        Some(model.value_to_string(self.form.syntax?, self.value.as_ref()?))
    }

    /// The text before the value and the text after it, in the step's line of a script.
    pub fn frame(&self, model: &Model) -> (String, String) {
        self.frame_with(model, " ")
    }

    /// Like [`Step::frame`], for a line with this indentation. If there are several expectations, each gets its own
    /// line.
    pub fn indented_frame(&self, model: &Model, indent: &str) -> (String, String) {
        self.frame_with(model, &if self.form.expectations.len() > 1 { format!("\n{indent}    ") } else { " ".into() })
    }

    fn frame_with(&self, model: &Model, before_expectation: &str) -> (String, String) {
        let expectations: String =
            self.form.expectations.iter().map(|own| format!("{before_expectation}{own}")).collect();
        let at = self.at.as_ref().map(|at| format!(" AT {}", at.to_string(model))).unwrap_or_default();
        let invalid = self.invalid.as_ref().map(|why| format!(" INVALID {}", crate::script::quote(why)));
        let (open, close) = if self.value.is_some() { (" (", ")") } else { ("", "") };
        (
            format!("{}{at}{open}", self.form.opening(model)),
            format!("{close}{}{expectations}", invalid.unwrap_or_default()),
        )
    }

    /// Its line in a script.
    pub fn to_string(&self, model: &Model) -> String {
        let (before, after) = self.frame(model);
        format!("{before}{}{after}", self.value_text(model).unwrap_or_default())
    }
}
