//! The form of a spec-line: what all its triggers share. That is everything except the value and the object.

use std::time::Duration;

use itertools::Itertools;
use specline_asn1::{Encoding, Name, Strictness, Tag, TypeId, Value, Violation, ber};
use specline_element::{AttributeValue, global_form};
use specline_gdmo::{Class, Id, Model, ObjectName};
use specline_source::{Diagnostic, Outcome, Span, Topic};

use crate::notation::{Expect, time_text};
use crate::{Enclosure, Expectation, Expected, LineScope, Operation, Quantity, Scoping, scoping};

/// When in a case a trigger is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Before the others, to bring the element into the state that the case needs.
    Setup,
    /// As part of what is tested.
    Main,
    /// Last, whatever happened before.
    Teardown,
}

impl Phase {
    /// The keyword before a line of this phase.
    pub fn keyword(self) -> Option<&'static str> {
        match self {
            Self::Setup => Some("SETUP"),
            Self::Main => None,
            Self::Teardown => Some("TEARDOWN"),
        }
    }
}

/// Converts attribute values to the record that a CREATE of their class takes. Values that do not decode are left out.
pub fn attribute_record(model: &Model, class: Id<Class>, attributes: &[AttributeValue]) -> Value {
    let given = model.record_fields(class).filter_map(|(member, field)| {
        let held = attributes.iter().find(|held| model[field.attribute].head.known_oid() == Some(&held.attribute))?;
        Some((member.name.clone(), ber::decode(&model.schema, member.ty, &held.value).ok()?))
    });
    Value::Record(given.collect())
}

/// What all the triggers of one line share.
#[derive(Clone, Debug)]
pub struct Form {
    /// Where the line names its attribute, action, class or type.
    pub span: Span,
    /// When it is sent.
    pub phase: Phase,
    /// The name by which later lines refer to it.
    pub label: Option<Name>,
    /// The blocks that it stands in, outermost first.
    pub nest: Vec<Enclosure>,
    /// What it does.
    pub operation: Operation,
    /// For a CREATE, the reference object: the one whose values the new object takes where the line gives none.
    pub like: Option<ObjectName>,
    /// Its `SCOPE` and `FILTER`, if it has either.
    pub scoping: Option<Scoping>,
    /// The type of the value that it carries, narrowed to what the class permits.
    pub syntax: Option<TypeId>,
    /// The type of what it gets back: an action's reply, or an attribute's value.
    pub reply: Option<TypeId>,
    /// The expectations, which add to the verb's defaults or replace them.
    pub expectations: Vec<Expectation>,
}

impl Form {
    pub(crate) fn with_expectations(mut self, scope: LineScope<'_>, written: &[Expect]) -> Outcome<Self> {
        let Some(last) = written.last() else { return Ok(self) };
        // What a line expects may refer to what the line itself sends.
        let lines = scope.earlier.iter().cloned().chain([self.clone().into()]).collect_vec();
        for expect in written {
            let scope = LineScope { earlier: &lines, ..scope };
            let mut expectation = Expectation::resolve(scope, self.operation, self.reply, expect)?;
            scoping::quantify(&mut expectation, self.operation, self.scoping.is_some())?;
            self.expectations.push(expectation);
        }
        if self.expects_any() && self.expects_error() {
            let message = "`EXPECT ANY` lets this line succeed, and `EXPECT ERROR` does not";
            return Err(Diagnostic::error(Topic::Meaning, &last.text.span(), message));
        }
        Ok(self)
    }

    /// The word for its operation in JSON lines and templates, such as `delete` or `scoped-delete`. A program that knows
    /// nothing of scopes then stops, and does not send the request to the base object.
    pub fn operation_word(&self) -> String {
        let verb = self.operation.verb().keyword().to_lowercase();
        if self.scoping.is_some() { format!("scoped-{verb}") } else { verb }
    }

    /// The class of the object that the line's `AT` names. For a scoped line, that is the base object.
    pub fn addressed_class(&self) -> Option<Id<Class>> {
        self.scoping.as_ref().map(|scoping| scoping.base).or(self.operation.class())
    }

    /// Whether the line may not leave its object to the target, because it would delete that object.
    pub fn needs_address(&self) -> bool {
        matches!(self.operation, Operation::Delete(_)) && self.scoping.as_ref().is_none_or(|own| own.may_select_base)
    }

    /// Whether a scoped line says for itself how many objects it needs, which may be none. A change must say so with
    /// `SELECTED`, because `NONE VALUE` would also hold for a change that reached nothing.
    pub fn counts_its_objects(&self) -> bool {
        let is_get = matches!(self.operation, Operation::Get(..));
        self.expectations.iter().any(|own| match own.quantity {
            Some(quantity) if is_get => quantity != Quantity::All || own.within.is_some(),
            _ => matches!(own.what, Expected::Selected),
        })
    }

    /// Whether the line is a check: `WAIT 0 s` with an `EXPECT OBJECT` or `EXPECT NO OBJECT`.
    pub fn is_check(&self) -> bool {
        let is_reading = |expectation: &Expectation| expectation.what.is_about_object();
        matches!(self.operation, Operation::Wait(_, Duration::ZERO)) && self.expectations.iter().any(is_reading)
    }

    /// Whether the line is a SETUP check. As the first line of a case, that is the opening check.
    pub fn is_precondition(&self) -> bool {
        self.phase == Phase::Setup && self.is_check()
    }

    /// Whether the element may carry it out or refuse it.
    pub fn expects_any(&self) -> bool {
        self.expectations.iter().any(|expectation| matches!(expectation.what, Expected::Any))
    }

    /// Whether the element is expected to refuse it.
    pub fn expects_error(&self) -> bool {
        let mut of_whole_line = self.expectations.iter().filter(|expectation| expectation.quantity.is_none());
        of_whole_line.any(|expectation| matches!(expectation.what, Expected::Error(_) | Expected::SpecificError(_)))
    }

    /// Checks that the line can stand in a test with this encoding. A request to an element is always sent in BER.
    pub fn check_encoding(&self, encoding: Encoding) -> Outcome<()> {
        if encoding == Encoding::Ber || !self.operation.is_request() {
            return Ok(());
        }
        let verb = self.operation.verb().keyword();
        let message = format!("{verb} is always sent in BER; the encoding {encoding} is only for VALUE lines");
        Err(Diagnostic::error(Topic::Meaning, &self.span, message))
    }

    /// Checks a trigger's value.
    pub fn conform(&self, model: &Model, value: &Value, strictness: Strictness) -> Result<(), Violation> {
        self.syntax.map_or(Ok(()), |syntax| self.operation.conform(model, syntax, value, strictness))
    }

    /// The attributes in the value of a CREATE.
    pub fn attribute_list(&self, model: &Model, value: &Value) -> Vec<AttributeValue> {
        let Operation::Create(class) = self.operation else { return vec![] };
        let given = model.record_fields(class).filter_map(|(component, field)| {
            let value = ber::encode(&model.schema, component.ty, value.member(&component.name)?);
            Some(AttributeValue { attribute: model[field.attribute].head.known_oid()?.clone(), value })
        });
        given.collect()
    }

    /// Appends the encoding of a trigger's value. That of a CREATE is CMIP's `SET OF Attribute`.
    pub fn encode(&self, model: &Model, value: &Value, out: &mut Vec<u8>) {
        let Operation::Create(_) = self.operation else {
            if let Some(syntax) = self.syntax {
                ber::write(&model.schema, syntax, value, out);
            }
            return;
        };
        let encode = |AttributeValue { attribute, value }| {
            let mut encoding = vec![];
            ber::write_nested(Tag::SEQUENCE, &mut encoding, |out| {
                out.extend([global_form(&attribute), value].concat())
            });
            encoding
        };
        let mut attributes: Vec<Vec<u8>> = self.attribute_list(model, value).into_iter().map(encode).collect();
        attributes.sort();
        ber::write_nested(Tag::SET, out, |out| out.extend(attributes.concat()));
    }

    /// A script's line up to its object: `TEARDOWN c: SET userLabel ON fabric`.
    pub fn opening(&self, model: &Model) -> String {
        let mut text = self.phase.keyword().map(|keyword| format!("{keyword} ")).unwrap_or_default();
        if let Some(label) = &self.label {
            text.extend([&**label, ": "]);
        }
        let (name, on) = match self.operation {
            Operation::Modify(class, attribute, _) | Operation::Get(class, attribute) => {
                (model.reference(attribute), Some(class))
            }
            Operation::Action(class, action) => (model.reference(action), Some(class)),
            Operation::Create(class) | Operation::Delete(class) => (model.reference(class), None),
            Operation::Value(ty) => (model.schema.qualified_name(ty), None),
            Operation::Wait(class, time) => (time_text(time), class),
        };
        let on = on.map(|class| format!(" ON {}", model.reference(class))).unwrap_or_default();
        let like = self.like.as_ref().map(|name| format!(" LIKE {}", model.name_to_string(name))).unwrap_or_default();
        let scoping = self.scoping.as_ref().map(|own| format!(" {}", own.to_string(model))).unwrap_or_default();
        format!("{text}{} {name}{on}{like}{scoping}", self.operation.verb().keyword())
    }

    /// The part of a script's line after the value: its expectations.
    pub fn closing(&self) -> String {
        self.expectations.iter().map(|expectation| format!(" {expectation}")).collect()
    }
}
