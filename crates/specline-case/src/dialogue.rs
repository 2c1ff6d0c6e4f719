//! VALUE lines as messages to a device: the replies that they expect, and the probe that shows that a device is alive.

use std::ops::RangeInclusive;
use std::sync::Arc;

use specline_asn1::TypeId;
use specline_gdmo::Model;
use specline_source::{Diagnostic, Outcome, Span, Topic};

use crate::notation::{Expect, ExpectKind};
use crate::{Case, Expectation, Expected, Form, LineScope, Operation, Pattern, Phase, Quantity, Step};

/// The line after `ALIVE`: a message whose reply shows that the device still works.
#[derive(Clone, Debug)]
pub struct Probe {
    /// The message, with its expected replies.
    pub step: Step,
    text: String,
}

impl Probe {
    /// Checks that a step can serve as a probe.
    pub fn new(model: &Model, step: Step) -> Outcome<Self> {
        if !step.form.needs_reply() {
            let error = unfit(&step.form.span, "a probe must expect a reply, or a dead device would pass it");
            return Err(error.hint("add `EXPECT REPLY`"));
        }
        if step.invalid.is_some() {
            return Err(unfit(&step.form.span, "a probe cannot be an invalid message"));
        }
        Ok(Self { text: format!("ALIVE {}", step.to_string(model)), step })
    }

    /// The setting as a script writes it.
    pub fn text(&self) -> &str {
        &self.text
    }
}

impl PartialEq for Probe {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Probe {}

impl Case {
    /// Whether the case is a *dialogue*: it has VALUE lines, and asks nothing of managed objects. Only the VALUE lines
    /// of such a case are sent to a device. In any other case they just hold values for later lines.
    pub fn is_dialogue(&self) -> bool {
        let forms = || self.steps.iter().map(|step| &step.form);
        forms().any(|form| form.is_message()) && !forms().any(|form| form.is_for_objects())
    }
}

impl Form {
    /// Whether it is a VALUE line.
    pub fn is_message(&self) -> bool {
        matches!(self.operation, Operation::Value(_))
    }

    /// Whether it is a VALUE line that says which replies must or must not come.
    pub fn judges_replies(&self) -> bool {
        self.is_message() && !self.expectations.is_empty()
    }

    /// Whether it is a VALUE line that fails unless the device answers.
    pub fn needs_reply(&self) -> bool {
        self.expectations.iter().any(Expectation::needs_reply)
    }

    /// Whether it sends a request to a managed object, or waits for one.
    fn is_for_objects(&self) -> bool {
        let watches_object = !self.expectations.is_empty() || self.label.is_some() && self.operation.class().is_some();
        self.operation.is_request() || !self.is_message() && watches_object
    }

    /// Checks that the line can stand in one case with the `earlier` ones.
    pub(crate) fn check_company(&self, earlier: &[Arc<Form>]) -> Outcome<()> {
        let clashes = |one: &Self, other: &Self| one.judges_replies() && other.is_for_objects();
        let Some(other) = earlier.iter().find(|other| clashes(self, other) || clashes(other, self)) else {
            return Ok(());
        };
        let error = unfit(&self.span, "a case cannot both expect replies to a VALUE line and work on managed objects");
        Err(error.related(&other.span, "this line is of the other kind").hint("give each kind a test of its own"))
    }

    /// Resolves the expectations of a VALUE line whose message is of the type `own`.
    pub(crate) fn with_replies(mut self, scope: LineScope<'_>, own: TypeId, written: &[Expect]) -> Outcome<Self> {
        for expect in written {
            // A clause may refer to the line's own message, and to the reply before this one.
            let lines = [scope.earlier, &[self.clone().into()]].concat();
            let expectation = reply(LineScope { earlier: &lines, ..scope }, own, expect)?;
            if let Some(previous) = self.expectations.last() {
                check_order(previous, &expectation)?;
            }
            if let Expected::Message(ty) = expectation.what {
                self.reply = Some(ty);
            }
            self.expectations.push(expectation);
        }
        Ok(self)
    }
}

impl Step {
    /// Whether it is a message that needs a later sign of life before its case can pass, because it expects no reply.
    pub fn awaits_sign_of_life(&self) -> bool {
        self.form.is_message() && self.form.phase != Phase::Teardown && !self.form.needs_reply()
    }
}

impl Expectation {
    /// How many replies in a row an `EXPECT REPLY` of a VALUE line stands for.
    pub fn replies(&self) -> RangeInclusive<u32> {
        if let Some(Quantity::Between(least, most)) = self.quantity { least..=most } else { 1..=1 }
    }

    /// Whether it is an expectation of a VALUE line that silence does not meet.
    pub fn needs_reply(&self) -> bool {
        matches!(self.what, Expected::Message(_)) && *self.replies().start() > 0
    }

    /// For an expectation of a VALUE line, the type as which replies are decoded.
    pub fn reply_type(&self) -> Option<TypeId> {
        if let Expected::Message(ty) | Expected::NoMessage(ty) = self.what { Some(ty) } else { None }
    }
}

fn unfit(span: &Span, message: &str) -> Diagnostic {
    Diagnostic::error(Topic::Meaning, span, message)
}

fn reply(scope: LineScope<'_>, own: TypeId, written: &Expect) -> Outcome<Expectation> {
    let schema = &scope.model.schema;
    let span = written.text.span();
    let (ExpectKind::Reply(named) | ExpectKind::NoReply(named)) = &written.what else {
        return Err(unfit(&span, "only `REPLY` and `NO REPLY` can be expected of a VALUE line"));
    };
    let ty = match named {
        Some(named) => scope.model.scope().named_type(named.module.as_ref(), &named.name)?,
        None => own,
    };
    if let Some(cause) = schema.fault(ty) {
        return Err(cause.clone());
    }
    let is_wanted = matches!(written.what, ExpectKind::Reply(_));
    match written.quantity {
        Some(_) if !is_wanted => return Err(unfit(&span, "`NO REPLY` takes no number")),
        Some(Quantity::All) => return Err(unfit(&span, "replies are counted with `SOME`, a number or a range")),
        Some(Quantity::Between(_, 0)) => return Err(unfit(&span, "to expect no reply, write `EXPECT NO REPLY`")),
        Some(Quantity::Between(..)) | None => {}
    }
    let what = if is_wanted { Expected::Message(ty) } else { Expected::NoMessage(ty) };
    let pattern = Pattern::new(scope, ty, schema.type_name(ty), &written.clauses)?;
    Ok(Expectation::written(written, what, pattern))
}

/// Checks that one expectation can follow another. A reply has to be decoded before it is known which of two
/// expectations it is for, so both must then name one type.
fn check_order(previous: &Expectation, next: &Expectation) -> Outcome<()> {
    let is_ban = |own: &Expectation| matches!(own.what, Expected::NoMessage(_));
    let is_open_ended = is_ban(previous) || previous.replies().start() != previous.replies().end();
    let message = if is_ban(previous) && !is_ban(next) {
        "`EXPECT NO REPLY` must stand after the replies that are expected"
    } else if is_open_ended && previous.reply_type() != next.reply_type() && (next.has_clauses() || !is_ban(next)) {
        "a reply could be for either of two expectations, so they must name the same type"
    } else {
        return Ok(());
    };
    Err(unfit(&next.span, message).related(&previous.span, "this is the other"))
}
