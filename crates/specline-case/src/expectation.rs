//! What a line's `EXPECT` parts ask for.

use std::fmt;
use std::time::Duration;

use itertools::Itertools;
use specline_asn1::TypeId;
use specline_element::CmipError;
use specline_gdmo::{Attribute, Class, Id, Label, Model, Notification, ObjectName, Parameter, ParameterContext};
use specline_source::{Diagnostic, Outcome, Span, Topic, matching};

use crate::notation::{Clause, Expect, ExpectKind, time_text};
use crate::{Address, LineScope, Operation, Pattern, Quantity, matches_in_type};

/// One `EXPECT`.
#[derive(Clone, Debug)]
pub struct Expectation {
    /// The place of the `EXPECT`, or of its line if the rules added it.
    pub span: Span,
    /// What follows `EXPECT`, in the user's own spelling if they wrote it.
    wording: String,
    /// What is expected.
    pub what: Expected,
    /// On a scoped line, how many of the selected objects must match.
    pub quantity: Option<Quantity>,
    /// The clauses that the reply, value, event or object must match.
    pub pattern: Pattern,
    /// How long it may take.
    pub within: Option<Duration>,
    /// For `EVENT`, the class after `FROM`.
    pub source: Option<Id<Class>>,
    /// For `OBJECT` and for `EVENT ... FROM`, the object after the expectation's own `AT`.
    pub at: Option<Address>,
    /// For `OBJECT`, the attributes that its clauses name.
    pub attributes: Vec<Id<Attribute>>,
}

/// What an [`Expectation`] is about.
#[derive(Clone, Copy, Debug)]
pub enum Expected {
    /// The value in the reply.
    Reply,
    /// A device's reply to a VALUE line, which is of this type.
    Message(TypeId),
    /// No further reply to a VALUE line, or none of this type that matches.
    NoMessage(TypeId),
    /// The attribute's value afterwards; after a CREATE, the attributes of the new object.
    Value,
    /// A refusal with this error, or with any.
    Error(Option<CmipError>),
    /// A `processingFailure` with this parameter.
    SpecificError(Id<Parameter>),
    /// An event report.
    Event(Id<Notification>),
    /// No such event report.
    NoEvent(Id<Notification>),
    /// An object of this class afterwards, whose attributes match.
    Object(Id<Class>),
    /// No such object.
    NoObject(Id<Class>),
    /// The objects that a scoped line selects.
    Selected,
    /// Either success or a refusal. The verb's default checks afterwards are not made.
    Any,
}

impl Expected {
    /// Whether it is `OBJECT` or `NO OBJECT`.
    pub fn is_about_object(self) -> bool {
        matches!(self, Self::Object(_) | Self::NoObject(_))
    }
}

/// An object other than the line's own: its class, and its name if that is known.
pub type OtherObject<'o> = (Id<Class>, Option<&'o ObjectName>);

impl Expectation {
    /// An expectation that is not written in a plan, such as one that the rules add. `other` is the object after `ON`
    /// or `FROM`.
    pub fn new(
        model: &Model,
        span: &Span,
        what: Expected,
        other: Option<OtherObject<'_>>,
        pattern: Pattern,
        within: Option<Duration>,
    ) -> Self {
        let (subject, preposition) = match what {
            Expected::Reply => ("REPLY".into(), ""),
            Expected::Message(ty) => (format!("REPLY {}", model.schema.qualified_name(ty)), ""),
            Expected::NoMessage(ty) => (format!("NO REPLY {}", model.schema.qualified_name(ty)), ""),
            Expected::Value => ("VALUE".into(), ""),
            Expected::Any => ("ANY".into(), ""),
            Expected::Selected => ("SELECTED".into(), ""),
            Expected::Error(None) => ("ERROR ANY".into(), ""),
            Expected::Error(Some(error)) => (format!("ERROR {error}"), ""),
            Expected::SpecificError(id) => (format!("ERROR {}", model.reference(id)), ""),
            Expected::Event(id) => (format!("EVENT {}", model.reference(id)), "FROM"),
            Expected::NoEvent(id) => (format!("NO EVENT {}", model.reference(id)), "FROM"),
            Expected::Object(_) => ("OBJECT".into(), "ON"),
            Expected::NoObject(_) => ("NO OBJECT".into(), "ON"),
        };
        let (class, name) = other.unzip();
        let at = name.flatten().cloned().map(Address::Name);
        let wording = [
            Some(subject),
            class.map(|class| format!(" {preposition} {}", model.reference(class))),
            at.as_ref().map(|at| format!(" AT {}", at.to_string(model))),
            Some(pattern.to_string()),
            within.map(|time| format!(" WITHIN {}", time_text(time))),
        ];
        let (source, attributes) = match what {
            Expected::Object(class) | Expected::NoObject(class) => (None, attributes_in(model, class, &pattern)),
            _ => (class, vec![]),
        };
        let wording = wording.into_iter().flatten().collect();
        Self { span: span.clone(), wording, what, quantity: None, pattern, within, source, at, attributes }
    }

    /// Whether the expectation is about the object of its own line, whose operation is `operation`. If it is not and
    /// has no `AT`, the target decides which object is meant.
    pub fn is_about_own_object(&self, operation: Operation) -> bool {
        let (Expected::Object(class) | Expected::NoObject(class)) = self.what else { return self.source.is_none() };
        self.at.is_none() && operation.class() == Some(class)
    }

    /// Whether it says what the answer to the trigger must be.
    pub fn is_about_answer(&self) -> bool {
        matches!(self.what, Expected::Reply | Expected::Error(_) | Expected::SpecificError(_))
    }

    /// What follows `EXPECT`.
    pub fn wording(&self) -> &str {
        &self.wording
    }

    /// The labels of the lines that it refers to.
    pub fn labels(&self) -> impl Iterator<Item = &specline_asn1::Name> {
        let at = if let Some(Address::Deferred(earlier)) = &self.at { Some(&earlier.label) } else { None };
        at.into_iter().chain(self.pattern.references().into_iter().map(|reference| &reference.label))
    }

    /// Whether the expectation tests a value, and not only that an event comes or an object exists.
    pub fn has_clauses(&self) -> bool {
        !self.pattern.is_empty()
    }

    pub(crate) fn resolve(
        scope: LineScope<'_>,
        operation: Operation,
        reply: Option<TypeId>,
        written: &Expect,
    ) -> Outcome<Self> {
        let model = scope.model;
        let span = written.text.span();
        let unfit = |message: &str| Diagnostic::error(Topic::Meaning, &span, message);
        let own_class = match (&written.what, operation) {
            (
                ExpectKind::Reply(_) | ExpectKind::Value | ExpectKind::Error(_) | ExpectKind::Any,
                Operation::Wait(..),
            ) => {
                return Err(unfit("a WAIT line sends nothing, so only events and objects can be expected of it"));
            }
            (ExpectKind::Object { on: Some(label), .. } | ExpectKind::Event { source: Some((label, _)), .. }, _) => {
                Some(model.find::<Class>(label)?)
            }
            _ => operation.class(),
        };
        let class = own_class.ok_or_else(|| unfit("it is not known which class is meant").hint("add `ON class`"))?;
        let mut source = None;
        let mut at = None;
        let mut attributes = vec![];
        let (what, syntax, name) = match &written.what {
            ExpectKind::Reply(None) => (Expected::Reply, reply, operation.name(model)),
            ExpectKind::Reply(Some(_)) => return Err(unfit("only a VALUE line names the type of its reply")),
            ExpectKind::NoReply(_) => return Err(unfit("only a VALUE line can expect no reply")),
            ExpectKind::Value => {
                if !matches!(operation, Operation::Create(_)) && operation.readable_field(model).is_none() {
                    return Err(unfit("this line has no attribute that can be read back")
                        .hint("follow it with `GET attribute EXPECT VALUE (...)`"));
                }
                (Expected::Value, reply, operation.name(model))
            }
            ExpectKind::Any => (Expected::Any, None, ""),
            ExpectKind::Selected => (Expected::Selected, None, ""),
            ExpectKind::Object { exists, at: address, .. } => {
                model[class].head.oid()?;
                at = address.as_ref().map(|address| Address::read(scope, Some(class), address)).transpose()?;
                let named = written.clauses.iter().map(|clause| named_attributes(model, class, clause));
                attributes = named.flatten_ok().process_results(|named| named.unique().collect())?;
                let what = if *exists { Expected::Object(class) } else { Expected::NoObject(class) };
                (what, model[class].attribute_record, model[class].head.name())
            }
            ExpectKind::Error(None) => (Expected::Error(None), None, ""),
            ExpectKind::Error(Some(label)) => error(model, label)?,
            ExpectKind::Event { occurs, name: label, source: from } => {
                source = from.as_ref().map(|_| class);
                let name = from.as_ref().and_then(|(_, name)| name.as_ref());
                at = name.map(|name| model.read_name_in(Some(class), name).map(Address::Name)).transpose()?;
                let mut candidates = model.candidates::<Notification>(label)?;
                let event = model.only(label, candidates.clone());
                candidates.retain(|id| model[class].notifications.iter().any(|offer| offer.id == *id));
                if candidates.is_empty() {
                    let message = format!(
                        "the class `{}` has no notification `{}`",
                        model[class].head.name(),
                        model[event?].head.name()
                    );
                    return Err(model[class]
                        .gaps
                        .first()
                        .cloned()
                        .unwrap_or_else(|| Diagnostic::error(Topic::Meaning, &label.span(), message)));
                }
                let event = model.only(label, candidates)?;
                model[event].head.oid()?;
                let what = if *occurs { Expected::Event(event) } else { Expected::NoEvent(event) };
                (what, model[event].information.clone()?, model[event].head.name())
            }
        };
        let pattern = match (syntax, written.clauses.first()) {
            (_, None) => Pattern::default(),
            (Some(syntax), _) => Pattern::new(scope, syntax, name, &written.clauses)?,
            (None, Some(clause)) => {
                let message = "what is expected here has no value for a clause to test";
                let error = Diagnostic::error(Topic::Meaning, &clause.inside.span(), message);
                return Err(error.hint("the line's own clauses stand before `EXPECT`"));
            }
        };
        Ok(Self { source, at, attributes, ..Self::written(written, what, pattern) })
    }

    /// An expectation that is written in a plan or a script, and names no other object.
    pub(crate) fn written(written: &Expect, what: Expected, pattern: Pattern) -> Self {
        Self {
            span: written.text.span(),
            wording: written.text.to_string().trim_start_matches("EXPECT").trim_start().into(),
            what,
            quantity: written.quantity,
            pattern,
            within: written.within,
            source: None,
            at: None,
            attributes: vec![],
        }
    }
}

impl fmt::Display for Expectation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "EXPECT {}", self.wording)
    }
}

/// The attributes with which the selectors of a pattern begin.
fn attributes_in(model: &Model, class: Id<Class>, pattern: &Pattern) -> Vec<Id<Attribute>> {
    let first_segments = pattern.criteria.iter().filter_map(|criterion| criterion.selector.segments.first());
    let fields = first_segments.filter_map(|name| model.record_fields(class).find(|(member, _)| member.name == *name));
    fields.map(|(_, field)| field.attribute).unique().collect()
}

/// The readable attributes that a clause of `EXPECT OBJECT` is about. That is the attribute with which its selector
/// begins, or else each attribute inside which the selector matches.
fn named_attributes(model: &Model, class: Id<Class>, clause: &Clause) -> Outcome<Vec<Id<Attribute>>> {
    let schema = &model.schema;
    let fields = model.record_fields(class);
    let class = &model[class];
    let Some(record) = class.attribute_record else { return Ok(vec![]) };
    let first =
        matches_in_type(schema, record, class.head.name(), &clause.selector)?.resolved.segments.into_iter().next();
    let mut named =
        fields.clone().filter(|(member, _)| first.as_ref().is_none_or(|first| member.name == *first)).collect_vec();
    if named.is_empty() {
        named.extend(fields.filter(|(member, _)| matches_in_type(schema, member.ty, "", &clause.selector).is_ok()));
    }
    let readable = named.iter().filter(|(_, field)| field.access.get).map(|(_, field)| field.attribute).collect_vec();
    if readable.is_empty() {
        let message = format!("`{}` is in no attribute that can be read", clause.selector);
        return Err(Diagnostic::error(Topic::Meaning, &clause.selector.span, message));
    }
    Ok(readable)
}

fn error<'m>(model: &'m Model, label: &Label) -> Outcome<(Expected, Option<TypeId>, &'m str)> {
    if let [&error] = matching(label.name.text(), CmipError::ALL, |error| error.name())[..] {
        return Ok((Expected::Error(Some(error)), None, ""));
    }
    if model.candidates::<Parameter>(label)?.is_empty() {
        let names = CmipError::ALL
            .iter()
            .map(|error| error.name())
            .chain(model.all::<Parameter>().map(|(_, parameter)| parameter.head.name()));
        let message = format!("`{}` is neither a CMIP error nor a parameter", label.name.text());
        return Err(Diagnostic::error(Topic::Undefined, &label.span(), message).suggest(label.name.text(), names));
    }
    let id = model.find::<Parameter>(label)?;
    model[id].head.oid()?;
    if !matches!(model[id].context, ParameterContext::SpecificError) {
        let message = format!("the parameter `{}` is not an error", label.name.text());
        let error = Diagnostic::error(Topic::Meaning, &label.span(), message);
        return Err(error.related(&model[id].head.label, "its CONTEXT is not SPECIFIC-ERROR"));
    }
    Ok((Expected::SpecificError(id), Some(model[id].syntax.clone()?), model[id].head.name()))
}
