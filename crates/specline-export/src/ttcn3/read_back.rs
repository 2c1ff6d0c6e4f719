//! The reads by which a line's function sees what the line did to the element.

use std::time::Duration;

use itertools::Itertools;
use specline_asn1::{Kind, Value};
use specline_case::element::Operator;
use specline_case::{Expectation, Expected, Operation};
use specline_gdmo::{Class, Id};
use specline_source::Outcome;

use super::asn1::may_hold_real;
use super::step::{Carried, Line, alt, saved};
use super::syntax::{all_of, block, bracketed, call, seconds};
use super::value::Use;

const OWN_OBJECT: &str = "vc_request.instance";
const GOT: &str = "vc_progress.lines[p_line].got";
const IS_DONE: &str = "vc_progress.lines[p_line].isDone";

impl Line<'_, '_> {
    /// Reads an object until the answer matches one of the `accepted` alternatives, or the time is up.
    fn read(&mut self, query: [String; 3], within: Option<Duration>, mut accepted: Vec<String>, expected: &str) {
        accepted.extend(within.map(|_| "[] as_poll();".into()));
        accepted.push(self.last_alternative("as_otherwise", expected));
        let arguments = query.into_iter().chain(within.map(seconds)).collect_vec();
        self.body.extend([call("f_read", &arguments) + ";", alt(&accepted)]);
    }

    /// Reads what the line changed. For later lines, that is then its reply.
    fn read_own(&mut self, template: String, within: Option<Duration>, expected: &str) {
        let query = ["vc_request.objectClass", OWN_OBJECT, "vc_request.id"].map(String::from);
        let accepted = match self.step.form.operation {
            Operation::Delete(_) => accept(&template),
            _ => block(
                &format!("[] cmis.receive({template}) -> value vc_result"),
                &[format!("{GOT} := vc_result.information;")],
            ),
        };
        self.read(query, within, vec![accepted], expected);
    }

    pub(super) fn default_read_back(&mut self) {
        let (model, form) = (self.module.model, &*self.step.form);
        let (name, field) = (form.operation.name(model), saved(model, form).map(|(field, _)| field));
        let (operator, ty) = match (form.operation, form.reply) {
            (Operation::Delete(_), _) => {
                return self.read_own("mw_no_object".into(), None, "no object");
            }
            (Operation::Modify(.., operator), Some(ty)) if field.is_some() => (operator, ty),
            (Operation::Create(_), Some(ty)) => (Operator::Replace, ty),
            _ => return,
        };
        let has_members = matches!(&self.step.value, Some(Value::List(members)) if !members.is_empty())
            || self.step.value.as_ref().is_some_and(|value| matches!(value, Value::Deferred(_)));
        let is_set = matches!(model.schema.kind(ty), Kind::List { is_set: true, .. });
        let (due, expected) = match (operator, self.carried) {
            (Operator::SetToDefault, _) => {
                let default =
                    field.and_then(|field| field.default.clone()).map(|value| model.schema.canonical(ty, value));
                (default.and_then(|default| self.module.value(ty, &default, Use::Match)), "its default")
            }
            (Operator::Replace, Carried::Encoded) => {
                return self.read_own("mw_result(p_value)".into(), None, "the value that was sent");
            }
            (Operator::Replace, Carried::Typed) => (Some("p_value".into()), "the value that was sent"),
            (Operator::Replace, _) => (Some("p_due".into()), "the value that was sent"),
            (_, Carried::Typed) if has_members && is_set => {
                self.body.push(format!("var {} v_members := valueof(p_value);", self.module.types.name(ty, name)));
                match operator {
                    Operator::AddValues => (Some("superset(all from v_members)".into()), "all that were added"),
                    _ => (Some("complement(superset((all from v_members)))".into()), "none of those removed"),
                }
            }
            _ => (None, "a value"),
        };
        let mut template = match due {
            Some(due) => self.module.decoded_match(ty, name, due),
            None => self.module.well_formed(ty, name),
        };
        if operator == Operator::Replace && may_hold_real(&model.schema, ty) {
            template = bracketed("(", &["vc_request.argument".into(), template], ")");
        }
        self.read_own(call("mw_result", &[template]), None, expected);
    }

    /// `EXPECT VALUE` and `EXPECT [NO] OBJECT`.
    pub(super) fn state(&mut self, expectation: &Expectation) -> Outcome<()> {
        let (model, form, expected) = (self.module.model, &*self.step.form, expectation.wording());
        match (expectation.what, form.reply) {
            (Expected::Value, Some(_)) if self.step.must_be_refused() => {}
            (Expected::Value, Some(ty)) => {
                let template = self.pattern(expectation, ty, form.operation.name(model))?;
                let condition = match form.operation {
                    // It has read the attribute once already.
                    Operation::Get(..) => Some(format!("{IS_DONE} and not match({GOT}, {template})")),
                    _ => form.expects_any().then(|| IS_DONE.into()),
                };
                let start = self.body.len();
                self.read_own(call("mw_result", &[template]), expectation.within, &expected);
                let guarded =
                    condition.map(|condition| block(&format!("if ({condition})"), &self.body.split_off(start)));
                self.body.extend(guarded);
            }
            (Expected::Object(class) | Expected::NoObject(class), _) => self.object(expectation, class, &expected)?,
            _ => {}
        }
        Ok(())
    }

    fn object(&mut self, expectation: &Expectation, class: Id<Class>, expected: &str) -> Outcome<()> {
        let (class, form) = (&self.module.model[class], &*self.step.form);
        let at = match expectation.is_about_own_object(form.operation) {
            true => OWN_OBJECT.into(),
            false => self.module.address(form, expectation.at.as_ref())?,
        };
        self.body.append(&mut self.module.preparations);
        let record = class.attribute_record.filter(|_| expectation.has_clauses());
        let template = record.map(|ty| self.pattern(expectation, ty, class.head.name())).transpose()?;
        let accepted = match expectation.what {
            Expected::Object(_) => vec![call("mw_result", template.as_slice())],
            _ => {
                let other = template.map(|template| call("mw_result", &[all_of([], [template])]));
                ["mw_no_object".into()].into_iter().chain(other).collect()
            }
        };
        let query = [self.module.oid(class.head.oid()?), at, "omit".into()];
        self.read(query, expectation.within, accepted.iter().map(|template| accept(template)).collect(), expected);
        Ok(())
    }
}

fn accept(template: &str) -> String {
    format!("[] cmis.receive({template}) {{ }}")
}
