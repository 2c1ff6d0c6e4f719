//! A line as a function: send, take the answer by alternatives, await events, read back. Lines that differ only in
//! value and object share one.

use itertools::Itertools;
use specline_asn1::TypeId;
use specline_case::element::object_class;
use specline_case::{Address, Expectation, Expected, Form, Operation, Phase, Step};
use specline_gdmo::{Access, Field, Head, Model};
use specline_source::{Diagnostic, Outcome, Topic};

use super::module::{Module, Section};
use super::syntax::{all_of, block, braces, call, comment, go_on_if, message, or_missing, seconds};

/// How a function gets the value that it sends.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Carried {
    Nothing,
    /// As `p_value`, which is also what must read back.
    Typed,
    /// As `p_value`; and what must read back as `p_due`.
    TypedWithDue,
    /// As `p_value`, which holds its BER.
    Encoded,
}

/// Writes the function for one line.
pub(super) struct Line<'a, 'm> {
    pub module: &'a mut Module<'m>,
    pub step: &'a Step,
    pub carried: Carried,
    /// The verdict if it goes wrong.
    verdict: &'static str,
    pub body: Vec<String>,
}

pub(super) fn inexpressible(form: &Form, what: &str) -> Diagnostic {
    Diagnostic::error(Topic::Meaning, &form.span, format!("{what} cannot be written in TTCN-3"))
        .hint("a reference must lead to its value without passing through an open type")
}

/// The attribute that a line changes, if it can be read, and the operation that puts it back.
pub(super) fn saved<'m>(model: &'m Model, form: &Form) -> Option<(&'m Field, &'static str)> {
    let field = form.operation.readable_field(model).filter(|_| matches!(form.operation, Operation::Modify(..)))?;
    let way = match field.access {
        Access { replace: false, add: true, .. } => "e_add",
        Access { replace: false, remove: true, .. } => "e_remove",
        Access { replace: false, reset: true, .. } => "e_reset",
        _ => "e_replace",
    };
    Some((field, way))
}

impl Module<'_> {
    /// An object as an argument.
    pub(super) fn address(&mut self, form: &Form, at: Option<&Address>) -> Outcome<String> {
        match at {
            None => Ok("omit".into()),
            Some(Address::Name(name)) => Ok(self.object(name)),
            Some(Address::Deferred(text)) => {
                self.found_name(text).ok_or_else(|| inexpressible(form, &format!("`{text}`")))
            }
        }
    }

    /// A line's request.
    pub(super) fn request(&mut self, form: &Form, at: String, argument: String) -> Outcome<String> {
        let model = self.model;
        let (operation, id) = match form.operation {
            Operation::Modify(_, id, operator) => {
                (["e_replace", "e_add", "e_remove", "e_reset"][operator as usize], Some(&model[id].head))
            }
            Operation::Get(_, id) => ("e_get", Some(&model[id].head)),
            Operation::Action(_, id) => ("e_action", Some(&model[id].head)),
            Operation::Create(_) => ("e_create", None),
            Operation::Delete(_) => ("e_delete", None),
            Operation::Value(_) => ("e_value", None),
            Operation::Wait(..) => ("e_get", None),
        };
        let class = self.registration(form.operation.class().map(|class| &model[class].head))?;
        Ok(call("m_request", &[operation.into(), class, at, self.registration(id)?, argument]))
    }

    fn registration(&mut self, head: Option<&Head>) -> Outcome<String> {
        head.map_or(Ok("omit".into()), |head| Ok(self.oid(head.oid()?)))
    }
}

impl<'a, 'm> Line<'a, 'm> {
    /// The name of the function.
    pub(super) fn function(module: &'a mut Module<'m>, step: &'a Step, carried: Carried) -> Outcome<String> {
        let (model, form) = (module.model, &*step.form);
        let name = form.operation.name(model);
        let mut parameters = vec!["integer p_line".to_owned(), "template (omit) CmisName p_at".into()];
        let argument = match (carried, form.syntax) {
            (Carried::Nothing, _) | (_, None) => "omit".into(),
            (Carried::Encoded, _) => {
                parameters.push("octetstring p_value".into());
                "p_value".into()
            }
            (_, Some(ty)) => {
                let type_name = module.types.name(ty, name);
                parameters.push(format!("template (value) {type_name} p_value"));
                parameters.extend((carried == Carried::TypedWithDue).then(|| format!("template {type_name} p_due")));
                format!("{}(valueof(p_value))", module.encoder(ty, name))
            }
        };
        let request = module.request(form, "p_at".into(), argument)?;
        let body = vec![go_on_if("f_proceeds()"), call("f_line", &["p_line".into(), request]) + ";"];
        let verdict = if form.phase == Phase::Setup { "inconc" } else { "fail" };
        let mut line = Self { module, step, carried, verdict, body };
        line.statements()?;
        let invalid = if step.invalid.is_some() { " INVALID" } else { "" };
        let unlabelled = Form { label: None, phase: Phase::Main, ..form.clone() };
        let heading =
            format!("{}\nfunction", comment(&format!("{}{invalid}{}", unlabelled.opening(model), form.closing())));
        let rest = block(&format!("{} runs on Tester", call("", &parameters)), &line.body);
        let wanted = format!("f_{}_{name}{}", form.operation.verb().keyword().to_lowercase(), invalid.to_lowercase());
        Ok(line.module.define(Section::Steps, &heading, &wanted, &rest))
    }

    fn statements(&mut self) -> Outcome<()> {
        let form = &*self.step.form;
        let must_be_refused = self.step.must_be_refused();
        let unchanged = if must_be_refused { self.unchanged() } else { None };
        match form.operation {
            Operation::Value(_) => self.body.extend(["cmis.send(vc_request);".into(), "setverdict(pass);".into()]),
            Operation::Wait(_, time) => self.body.push(format!("f_wait({});", seconds(time))),
            _ => {
                self.save(must_be_refused || form.expects_any());
                self.body.extend(unchanged.iter().map(|read| format!("var CmisValues v_before := {read};")));
                self.exchange(must_be_refused)?;
            }
        }
        form.expectations.iter().try_for_each(|expectation| self.event(expectation))?;
        if let Some(read) = unchanged {
            self.fail_if(&format!("{read} != v_before"), "no change", "another value");
        } else if !must_be_refused
            && !form.expects_any()
            && self.about(|what| matches!(what, Expected::Value)).is_empty()
        {
            self.default_read_back();
        }
        form.expectations.iter().try_for_each(|expectation| self.state(expectation))
    }

    fn about(&self, is_wanted: impl Fn(Expected) -> bool) -> Vec<&'a Expectation> {
        self.step.form.expectations.iter().filter(|expectation| is_wanted(expectation.what)).collect()
    }

    fn fail_if(&mut self, condition: &str, expected: &str, found: &str) {
        let unmet = call("f_unmet", &[self.verdict.into(), message(expected), message(found)]);
        self.body.push(block(&format!("if ({condition})"), &[unmet + ";", "return;".into()]));
    }

    /// The template for an expectation's clauses, after the statements that it needs.
    pub(super) fn pattern(&mut self, expectation: &Expectation, ty: TypeId, name: &str) -> Outcome<String> {
        let template = self.module.pattern(expectation, ty, name)?;
        self.body.append(&mut self.module.preparations);
        Ok(template)
    }

    /// What could not be read is not changed.
    fn save(&mut self, may_be_refused: bool) {
        let Some((field, way)) = saved(self.module.model, &self.step.form) else { return };
        let excuse = if may_be_refused { " and not f_is_missing()" } else { "" };
        let verdict = if field.is_conditional { "inconc" } else { self.verdict };
        let unmet = format!("f_unmet({verdict}, \"to read it before changing it\", vc_error.code);");
        self.body.push(block(&format!("if (not f_save(vc_request, {way}){excuse})"), &[unmet, "return;".into()]));
    }

    /// The read of all that a refused line must leave as it was.
    fn unchanged(&mut self) -> Option<String> {
        let (model, step) = (self.module.model, self.step);
        let of_field = |field: &Field| model[field.attribute].head.known_oid().cloned();
        let is_setting = |field: &&Field| field.access.is_setting();
        let ids = match step.form.operation {
            Operation::Action(class, _) if step.invalid.is_some() => {
                model[class].fields.iter().filter(is_setting).filter_map(of_field).collect()
            }
            Operation::Create(_) if step.at.is_some() => vec![object_class()],
            _ => Vec::from_iter(saved(model, &step.form).and_then(|(field, _)| of_field(field))),
        };
        let ids = ids.iter().map(|id| self.module.oid(id)).collect_vec();
        (!ids.is_empty()).then(|| call("f_snapshot", &[braces(&ids)]))
    }

    /// Sends the request and judges its answer.
    fn exchange(&mut self, must_be_refused: bool) -> Outcome<()> {
        let (model, form) = (self.module.model, &*self.step.form);
        let (name, mut alternatives) = (form.operation.name(model), vec![]);
        let is_error = |what| matches!(what, Expected::Error(_) | Expected::SpecificError(_));
        let judged = self.about(|what| is_error(what) || matches!(what, Expected::Reply));
        let failed = form.reply.filter(|_| matches!(form.operation, Operation::Action(..)));
        let failed = failed.and_then(|ty| self.module.failed(ty, name));
        let is_failure_named = judged.iter().any(|own| self.module.names_failure(own, form.reply));
        let mut due = vec![];
        for expectation in self.about(|what| matches!(what, Expected::Reply)) {
            due.extend(form.reply.map(|ty| self.pattern(expectation, ty, name)).transpose()?);
        }
        if let Some(failed) = failed.as_ref().filter(|_| !must_be_refused && !form.expects_any() && !is_failure_named) {
            let statements = [format!("f_answered(true); f_unmet({}, \"success\", \"failed\"); return;", self.verdict)];
            alternatives.push(block(&format!("[] cmis.receive(mw_result({failed})) -> value vc_result"), &statements));
        }
        let mut accept = |template: String, is_done: bool| {
            let redirect = if template.starts_with("mw_result") { " -> value vc_result" } else { "" };
            let statements = [format!("f_answered({is_done}); setverdict(pass);")];
            alternatives.push(block(&format!("[] cmis.receive({template}){redirect}"), &statements));
        };
        let errors = self.errors()?;
        if let Some(failed) = failed.filter(|_| errors.is_empty() && (must_be_refused || form.expects_any())) {
            accept(call("mw_result", &[all_of(due.iter().cloned().chain([failed]), [])]), false);
        }
        if !must_be_refused {
            let is_checked = due.is_empty() && self.carried != Carried::Encoded;
            let any_reply = form.reply.filter(|_| is_checked).map(|ty| self.module.well_formed(ty, name));
            let reply = all_of(due.iter().cloned().chain(any_reply), []);
            // X.710 8.3.2 leaves it to the element whether to repeat what it has set.
            let may_be_bare = due.is_empty() && matches!(form.operation, Operation::Modify(..) | Operation::Create(_));
            let reply = form.reply.map(|_| if may_be_bare { or_missing(&reply) } else { reply });
            accept(call("mw_result", reply.as_slice()), true);
        }
        if must_be_refused || form.expects_any() {
            accept(if errors.is_empty() { "mw_error".into() } else { all_of(errors, []) }, false);
        }
        if let Some(code) = form.operation.absence(model) {
            let statements = ["setverdict(inconc, \"the object lacks this conditional package\"); return;".into()];
            alternatives.push(block(&format!("[] cmis.receive(mw_error(\"{code}\"))"), &statements));
        }
        let usual = if must_be_refused { "a refusal" } else { "success" };
        let expected = Some(judged.iter().map(|own| own.wording()).join(" and ")).filter(|text| !text.is_empty());
        alternatives.push(self.last_alternative("as_wrong_answer", expected.as_deref().unwrap_or(usual)));
        let limit = judged.iter().filter_map(|own| own.within).min();
        self.body.extend([format!("f_send({});", limit.map(seconds).unwrap_or_default()), alt(&alternatives)]);
        if let Some(limit) = limit {
            self.fail_if(
                &format!("vc_answered_at - vc_asked_at > {}", seconds(limit)),
                "an answer in time",
                "a late one",
            );
        }
        Ok(())
    }

    /// A template for each error that the line names.
    fn errors(&mut self) -> Outcome<Vec<String>> {
        let (model, mut errors) = (self.module.model, vec![]);
        for expectation in &self.step.form.expectations {
            let arguments = match expectation.what {
                Expected::Error(Some(error)) => vec![message(error.name())],
                Expected::SpecificError(id) => {
                    let information = self.pattern(expectation, model[id].syntax.clone()?, model[id].head.name())?;
                    vec![message("processingFailure"), self.module.oid(model[id].head.oid()?), information]
                }
                _ => continue,
            };
            errors.push(call("mw_error", &arguments));
        }
        Ok(errors)
    }

    pub(super) fn last_alternative(&self, altstep: &str, expected: &str) -> String {
        format!("[] {} {{ return; }}", call(altstep, &[self.verdict.into(), message(expected)]))
    }

    fn event(&mut self, expectation: &Expectation) -> Outcome<()> {
        let (Expected::Event(id) | Expected::NoEvent(id)) = expectation.what else { return Ok(()) };
        let (notification, is_due) = (&self.module.model[id], matches!(expectation.what, Expected::Event(_)));
        let information = notification.information.clone()?.filter(|_| expectation.has_clauses());
        let information = information.map(|ty| self.pattern(expectation, ty, notification.head.name())).transpose()?;
        let within = expectation.event_time(self.step.form.operation);
        let arguments = [self.module.oid(notification.head.oid()?), information.unwrap_or("*".into()), seconds(within)];
        let (negation, found) = if is_due { ("not ", "none") } else { ("", "one") };
        self.fail_if(&format!("{negation}{}", call("f_has_event", &arguments)), &expectation.wording(), found);
        Ok(())
    }
}

pub(super) fn alt(alternatives: &[String]) -> String {
    block("alt", alternatives)
}
