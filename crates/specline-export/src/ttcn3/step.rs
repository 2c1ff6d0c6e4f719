//! Translates a line into a TTCN-3 function, which has a call for each of the line's instructions. Lines that differ
//! only in their value and object share one function.

use specline_asn1::{Deferred, Value};
use specline_case::{Address, Expectation, Form, Operation, Phase, Step};
use specline_element::ModifyOperator;
use specline_gdmo::Head;
use specline_procedure::Procedure;
use specline_source::{Diagnostic, Outcome, Topic};

use super::module::{ModuleBuilder, Section};
use super::syntax::{block, call, comment, statement};

/// How the function of a line receives the value that it sends.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ValueArgument {
    Nothing,
    /// `p_value` is the value to send, and also what reading back must give.
    Typed,
    /// `p_value` is the value to send, and `p_due` is a template for what reading back must give.
    TypedWithDue,
    /// `p_value` is the BER encoding to send.
    Encoded,
}

/// Writes the function for one line.
pub(super) struct LineWriter<'a, 'm> {
    pub module: &'a mut ModuleBuilder<'m>,
    pub procedure: &'a Procedure<'a>,
    pub index: usize,
    pub step: &'a Step,
    pub carried: ValueArgument,
    pub body: Vec<String>,
}

pub(super) fn inexpressible(form: &Form, what: &str) -> Diagnostic {
    Diagnostic::error(Topic::Meaning, &form.span, format!("{what} cannot be written in TTCN-3"))
        .hint("a reference must lead to its value without passing through an open type")
}

/// Fails if an expectation or a reference of the step names a position in a list. Templates and searches have none.
pub(super) fn check_no_positions(step: &Step) -> Outcome<()> {
    fn has_positions(value: &Value) -> bool {
        matches!(value, Value::Deferred(Deferred::Earlier(reference)) if reference.selector.has_positions())
            || value.parts().any(|(_, part)| has_positions(part))
    }
    let in_address = |at: &Option<Address>| matches!(at, Some(Address::Deferred(own)) if own.selector.has_positions());
    let in_expectation = |expectation: &Expectation| {
        expectation.pattern.criteria.iter().any(|criterion| criterion.selector.has_positions())
            || expectation.pattern.references().iter().any(|reference| reference.selector.has_positions())
            || in_address(&expectation.at)
    };
    if step.value.iter().any(has_positions) || in_address(&step.at) || step.form.expectations.iter().any(in_expectation)
    {
        let error =
            Diagnostic::error(Topic::Meaning, &step.form.span, "a position in a list cannot be written in TTCN-3");
        return Err(error.hint("leave the position out, or export through a template"));
    }
    Ok(())
}

/// The `CmisOperation` of a line. A WAIT sends nothing. It gets a GET request only to record its object.
pub(super) fn operation_name(operation: Operation) -> &'static str {
    match operation {
        Operation::Modify(.., ModifyOperator::Replace) => "e_replace",
        Operation::Modify(.., ModifyOperator::AddValues) => "e_add",
        Operation::Modify(.., ModifyOperator::RemoveValues) => "e_remove",
        Operation::Modify(.., ModifyOperator::SetToDefault) => "e_reset",
        Operation::Get(..) | Operation::Wait(..) => "e_get",
        Operation::Action(..) => "e_action",
        Operation::Create(_) => "e_create",
        Operation::Delete(_) => "e_delete",
        Operation::Value(_) => "e_value",
    }
}

impl ModuleBuilder<'_> {
    /// An expression for the object that a line or an expectation names, or `omit` if it names none.
    pub(super) fn address(&mut self, form: &Form, at: Option<&Address>) -> Outcome<String> {
        match at {
            None => Ok("omit".into()),
            Some(Address::Name(name)) => Ok(self.object(name)),
            Some(Address::Deferred(reference)) => {
                self.found_name(reference).ok_or_else(|| inexpressible(form, &format!("`{reference}`")))
            }
        }
    }

    /// The statement that sets the request which the line will send.
    pub(super) fn request(&mut self, form: &Form, at: String, argument: String) -> Outcome<String> {
        let model = self.model;
        let id = match form.operation {
            Operation::Action(_, id) => Some(&model[id].head),
            operation => operation.attribute().map(|id| &model[id].head),
        };
        let class = self.registration(form.operation.class().map(|class| &model[class].head))?;
        let mut parts = vec![operation_name(form.operation).into(), class, at, self.registration(id)?, argument];
        if let Some(name) = &form.like {
            parts.push(self.object(name));
        }
        Ok(statement("f_request", &[call("m_request", &parts)]))
    }

    /// An expression for the registration of a GDMO template, or `omit` if there is no template.
    pub(super) fn registration(&mut self, head: Option<&Head>) -> Outcome<String> {
        head.map_or(Ok("omit".into()), |head| Ok(self.oid(head.oid()?)))
    }
}

impl<'a, 'm> LineWriter<'a, 'm> {
    /// Defines the function for the line at `index`, and returns its name.
    pub(super) fn function(
        module: &'a mut ModuleBuilder<'m>,
        procedure: &'a Procedure<'a>,
        index: usize,
        carried: ValueArgument,
    ) -> Outcome<String> {
        let step = &procedure.steps[index];
        let model = module.model;
        let form = &*step.form;
        let name = form.operation.name(model);
        let mut parameters = vec!["template (omit) CmisName p_at".to_owned()];
        let argument = match (carried, form.syntax) {
            (ValueArgument::Nothing, _) | (_, None) => "omit".into(),
            (ValueArgument::Encoded, _) => {
                parameters.push("octetstring p_value".into());
                "p_value".into()
            }
            (_, Some(ty)) => {
                let type_name = module.types.name(ty, name);
                parameters.push(format!("template (value) {type_name} p_value"));
                if carried == ValueArgument::TypedWithDue {
                    parameters.push(format!("template {type_name} p_due"));
                }
                format!("{}(valueof(p_value))", module.encoder(ty, name))
            }
        };
        let body = vec![module.request(form, "p_at".into(), argument)?];
        let mut line = Self { module, procedure, index, step, carried, body };
        line.rivals()?;
        for instruction in &procedure.lines[index] {
            line.instruction(instruction)?;
        }
        line.call("f_end_line", &[]);
        let invalid = if step.invalid.is_some() { " INVALID" } else { "" };
        let unlabelled = Form { label: None, phase: Phase::Main, ..form.clone() };
        let heading =
            format!("{}\nfunction", comment(&format!("{}{invalid}{}", unlabelled.opening(model), form.closing())));
        let rest = block(&format!("{} runs on Tester", call("", &parameters)), &line.body);
        let wanted = format!("f_{}_{name}{}", form.operation.verb().keyword().to_lowercase(), invalid.to_lowercase());
        Ok(line.module.define(Section::Steps, &heading, &wanted, &rest))
    }

    /// Adds a call, after the statements that its arguments need.
    pub(super) fn call(&mut self, function: &str, arguments: &[String]) {
        self.body.append(&mut self.module.preparations);
        self.body.push(statement(function, arguments));
    }
}
