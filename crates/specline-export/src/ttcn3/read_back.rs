//! The reads by which a line's function sees what the line did to the element.

use std::time::Duration;

use itertools::Itertools;
use specline_asn1::{Kind, Value};
use specline_case::element::Operator;
use specline_case::{Expectation, Expected, Operation};
use specline_gdmo::{Class, Id};
use specline_source::Outcome;

use super::asn1::may_hold_real;
use super::step::{Carried, Line, alt, has_clauses, saved, wanted};
use super::syntax::{all_of, block, bracketed, call, seconds};
use super::value::Use;

const OWN_OBJECT: &str = "vc_request.instance";

impl Line<'_, '_> {
    /// Reads an object, until one of the `accepted` templates matches the answer.
    fn read(&mut self, query: [String; 3], within: Option<Duration>, accepted: &[String], expected: &str) {
        let is_own_value = query == Self::own_query() && accepted[0].starts_with("mw_result");
        let accept = |template| match is_own_value {
            true => block(
                &format!("[] cmis.receive({template}) -> value vc_result"),
                &["vc_progress.lines[p_line].got := vc_result.information;".into()],
            ),
            false => format!("[] cmis.receive({template}) {{ }}"),
        };
        let others =
            within.map(|_| "[] as_poll();".into()).into_iter().chain([self.last_alternative("as_otherwise", expected)]);
        let alternatives = accepted.iter().map(accept).chain(others).collect_vec();
        let arguments = query.into_iter().chain(within.map(seconds)).collect_vec();
        self.body.extend([call("f_read", &arguments) + ";", alt(&alternatives)]);
    }

    fn own_query() -> [String; 3] {
        ["vc_request.objectClass", OWN_OBJECT, "vc_request.id"].map(String::from)
    }

    pub(super) fn default_read_back(&mut self) -> Outcome<()> {
        let (model, form) = (self.module.model, &*self.step.form);
        let (name, field) = (form.operation.name(model), saved(model, form).map(|(field, _)| field));
        let (operator, ty) = match (form.operation, form.reply) {
            (Operation::Delete(_), _) => {
                return Ok(self.read(Self::own_query(), None, &["mw_no_object".into()], "no object"));
            }
            (Operation::Modify(.., operator), Some(ty)) if field.is_some() => (operator, ty),
            (Operation::Create(_), Some(ty)) => (Operator::Replace, ty),
            _ => return Ok(()),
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
                return Ok(self.read(
                    Self::own_query(),
                    None,
                    &["mw_result(p_value)".into()],
                    "the value that was sent",
                ));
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
        self.read(Self::own_query(), None, &[call("mw_result", &[template])], expected);
        Ok(())
    }

    /// `EXPECT VALUE` and `EXPECT [NO] OBJECT`.
    pub(super) fn state(&mut self, expectation: &Expectation) -> Outcome<()> {
        let (model, form, expected) = (self.module.model, &*self.step.form, wanted(expectation));
        match (expectation.what, form.reply) {
            (Expected::Value, Some(_)) if self.step.invalid.is_some() || form.expects_error() => {}
            (Expected::Value, Some(ty)) => {
                let template = self.pattern(expectation, ty, form.operation.name(model))?;
                let (outer, mut own) = (std::mem::take(&mut self.body), "vc_progress.lines[p_line].isDone".to_owned());
                self.read(Self::own_query(), expectation.within, &[call("mw_result", &[template.clone()])], &expected);
                // A GET has read it once already.
                if let Operation::Get(..) = form.operation {
                    own += &format!(" and not match(vc_progress.lines[p_line].got, {template})");
                }
                let read = std::mem::replace(&mut self.body, outer);
                let is_certain = !form.expects_any() && !matches!(form.operation, Operation::Get(..));
                self.body.extend(if is_certain { read } else { vec![block(&format!("if ({own})"), &read)] });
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
        let record = class.attribute_record.filter(|_| has_clauses(expectation));
        let template = record.map(|ty| self.pattern(expectation, ty, class.head.name())).transpose()?;
        let accepted = match expectation.what {
            Expected::Object(_) => vec![call("mw_result", template.as_slice())],
            _ => {
                let other = template.map(|template| call("mw_result", &[all_of([], [template])]));
                ["mw_no_object".into()].into_iter().chain(other).collect()
            }
        };
        let query = [self.module.oid(class.head.oid()?), at, "omit".into()];
        self.read(query, expectation.within, &accepted, expected);
        Ok(())
    }
}
