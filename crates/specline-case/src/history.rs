//! Records what the lines of a running case have sent and received, and resolves later lines' references to that.

use std::sync::Arc;

use itertools::Itertools;
use specline_asn1::{Deferred, Earlier, Open, TypeId, Value, ber, part_type};
use specline_gdmo::{Model, ObjectName};

use crate::{Form, fit};

/// What one line sent and received. All of it is `None` until the line has run.
#[derive(Clone, Debug)]
pub struct LineHistory {
    /// The line.
    pub form: Arc<Form>,
    /// Its object.
    pub object: Option<ObjectName>,
    /// The value that it sent.
    pub value: Option<Value>,
    /// The value that came back, or that was read back.
    pub reply: Option<Value>,
}

impl LineHistory {
    /// The history of a line that has not run.
    pub fn new(form: &Arc<Form>) -> Self {
        Self { form: Arc::clone(form), object: None, value: None, reply: None }
    }
}

/// Why a reference has no value.
#[derive(Clone, Debug)]
pub struct Unresolved {
    /// What was looked for.
    pub wanted: String,
    /// What there is instead.
    pub found: String,
    /// Whether the element is at fault, because its reply lacks the value. Otherwise the line referred to never ran or
    /// did not succeed.
    pub is_fault: bool,
}

impl Unresolved {
    fn count(wanted: String, found: usize) -> Self {
        let found = if found == 0 { "there is none".into() } else { format!("there are {found}") };
        Self { wanted, found, is_fault: true }
    }
}

/// What a running case knows so far.
#[derive(Clone, Copy)]
pub struct Past<'p> {
    /// The definitions.
    pub model: &'p Model,
    /// The history of each line.
    pub lines: &'p [LineHistory],
    /// The encoding of the AE title that `TESTER` stands for.
    pub title: &'p [u8],
}

impl<'p> Past<'p> {
    /// A past with no lines, for testing a value outside any case.
    pub fn empty(model: &'p Model) -> Self {
        Self { model, lines: &[], title: &[] }
    }

    /// The canonical form of `value`, with each reference replaced by what it refers to.
    pub fn value(&self, ty: TypeId, value: &Value) -> Result<Value, Unresolved> {
        if !value.is_deferred() {
            return Ok(value.clone());
        }
        Ok(self.model.schema.canonical(ty, self.one(ty, value)?))
    }

    /// The name that a reference after `AT` means.
    pub fn name(&self, reference: &Earlier) -> Result<ObjectName, Unresolved> {
        let names = if reference.is_whole_line() {
            Vec::from_iter(self.line(reference)?.object.clone())
        } else {
            self.parts(reference)?.into_iter().filter_map(|(ty, part)| self.name_in(ty, part)).unique().collect()
        };
        names
            .into_iter()
            .exactly_one()
            .map_err(|names| Unresolved::count(format!("one name at {reference}"), names.count()))
    }

    /// The values that a reference means, each with its type. There is at least one.
    pub fn parts(&self, reference: &Earlier) -> Result<Vec<(TypeId, &'p Value)>, Unresolved> {
        let line = self.line(reference)?;
        let whole = if reference.is_reply {
            line.form.reply.zip(line.reply.as_ref())
        } else {
            line.form.syntax.zip(line.value.as_ref())
        };
        let parts = whole.map(|(ty, value)| reference.selector.parts(&self.model.schema, ty, value));
        parts.filter(|parts| !parts.is_empty()).ok_or_else(|| Unresolved::count(format!("a value at {reference}"), 0))
    }

    fn line(&self, reference: &Earlier) -> Result<&'p LineHistory, Unresolved> {
        let line = self.lines.iter().find(|line| line.form.label.as_ref() == Some(&reference.label));
        let found = match line {
            None => "no earlier line has that",
            Some(LineHistory { object: None, value: None, reply: None, .. }) => "that line did not succeed",
            Some(line) => return Ok(line),
        };
        Err(Unresolved { wanted: format!("a value at {reference}"), found: found.into(), is_fault: false })
    }

    fn name_in(&self, ty: TypeId, value: &Value) -> Option<ObjectName> {
        self.model.value_as_name(ty, value).or_else(|| {
            let Value::Choice(name, inner) = value else { return None };
            self.name_in(self.model.schema.kind(ty).member(name)?.ty, inner)
        })
    }

    fn one(&self, ty: TypeId, value: &Value) -> Result<Value, Unresolved> {
        let wanted = || format!("one value for {}", self.model.value_to_string(ty, value));
        self.all(ty, value)?.into_iter().exactly_one().map_err(|values| Unresolved::count(wanted(), values.count()))
    }

    /// The values that `value` stands for, once its references are resolved. A reference may match several parts of an
    /// earlier value, but only a list can take more than one.
    fn all(&self, ty: TypeId, value: &Value) -> Result<Vec<Value>, Unresolved> {
        let inner = |name| part_type(&self.model.schema, ty, value, name).unwrap_or(ty);
        Ok(match value {
            Value::Deferred(Deferred::Tester) => vec![self.tester(ty)?],
            Value::Deferred(Deferred::Earlier(reference)) => self.fitting(ty, reference)?,
            Value::Choice(name, part) => {
                self.all(inner(Some(name)), part)?.into_iter().map(|part| Value::choice(name.clone(), part)).collect()
            }
            Value::Record(parts) => {
                let parts = parts.iter().map(|(name, part)| Ok((name.clone(), self.one(inner(Some(name)), part)?)));
                vec![Value::Record(parts.collect::<Result<_, Unresolved>>()?)]
            }
            Value::List(parts) => {
                vec![Value::List(parts.iter().map(|part| self.all(inner(None), part)).flatten_ok().try_collect()?)]
            }
            Value::Open(Open::Typed(own, part)) => vec![Value::typed(*own, self.one(*own, part)?)],
            known => vec![known.clone()],
        })
    }

    /// Those of a reference's values that fit a node of type `ty`, wrapped in any CHOICE alternatives that they need
    /// there.
    pub(crate) fn fitting(&self, ty: TypeId, reference: &Earlier) -> Result<Vec<Value>, Unresolved> {
        let fitted =
            |(source, value): (TypeId, &Value)| Some(value.clone().within(&fit(&self.model.schema, ty, source)?));
        let values = self.parts(reference)?.into_iter().filter_map(fitted).collect_vec();
        if values.is_empty() { Err(Unresolved::count(format!("a value at {reference}"), 0)) } else { Ok(values) }
    }

    fn tester(&self, ty: TypeId) -> Result<Value, Unresolved> {
        let schema = &self.model.schema;
        let title = match schema[ty].tag {
            // In old models an AE title is just an OBJECT IDENTIFIER, and not a CHOICE.
            Some(_) => ber::Reader::new(self.title).only().and_then(|title| ber::read_oid(&title)).map(Value::Oid),
            None => ber::decode(schema, ty, &ber::encode(schema, ty, &Value::Open(Open::Encoded(self.title.into())))),
        };
        let wanted = "an AE title for TESTER that fits here";
        title.map_err(|error| Unresolved { wanted: wanted.into(), found: error.to_string(), is_fault: false })
    }
}
