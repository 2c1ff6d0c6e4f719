//! Translates a line into a TTCN-3 function, which has a call for each of the line's instructions. Lines that differ
//! only in their value and object share one function.

use specline_asn1::{Deferred, ResolvedSelector, Value};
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

/// Fails if a selector of the step has a position in a list, or the name of a row. The paths that templates and searches
/// follow have neither.
pub(super) fn check_selectors(step: &Step) -> Outcome<()> {
    let (what, remedy) = if has_selector(step, ResolvedSelector::has_positions) {
        ("a position in a list", "leave the position out")
    } else if has_selector(step, ResolvedSelector::has_row_names) {
        ("the name of an object set's row", "name the component that stands for the row")
    } else {
        return Ok(());
    };
    let error = Diagnostic::error(Topic::Meaning, &step.form.span, format!("{what} cannot be written in TTCN-3"));
    Err(error.hint(format!("{remedy}, or export through a template")))
}

/// Whether an expectation or a reference of the step has a selector that `is_sought`.
fn has_selector(step: &Step, is_sought: fn(&ResolvedSelector) -> bool) -> bool {
    fn in_value(value: &Value, is_sought: fn(&ResolvedSelector) -> bool) -> bool {
        matches!(value, Value::Deferred(Deferred::Earlier(reference)) if is_sought(&reference.selector))
            || value.parts().any(|(_, part)| in_value(part, is_sought))
    }
    let in_address = |at: &Option<Address>| matches!(at, Some(Address::Deferred(own)) if is_sought(&own.selector));
    let in_expectation = |expectation: &Expectation| {
        expectation.pattern.criteria.iter().any(|criterion| is_sought(&criterion.selector))
            || expectation.pattern.references().iter().any(|reference| is_sought(&reference.selector))
            || in_address(&expectation.at)
    };
    step.value.iter().any(|value| in_value(value, is_sought))
        || in_address(&step.at)
        || step.form.expectations.iter().any(in_expectation)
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
