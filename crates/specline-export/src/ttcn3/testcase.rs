//! Translates a case into a TTCN-3 testcase. The stages of its procedure become statements, and its branches become
//! parallel components.

use specline_asn1::Value;
use specline_case::{Case, Flow, Phase};
use specline_procedure::{Effect, Forwarding, Instruction, Procedure, Stage, TeardownRole, creator};
use specline_source::Outcome;

use super::module::{ModuleBuilder, Section};
use super::step::{LineWriter, ValueArgument, check_selectors, inexpressible};
use super::syntax::{block, comment, return_unless, seconds, statement};
use super::value::ValueUse;

impl ModuleBuilder<'_> {
    /// Writes the testcase, and its line in the control part.
    pub(super) fn testcase(&mut self, name: &str, case: &Case) -> Outcome<()> {
        case.steps.iter().try_for_each(check_selectors)?;
        self.forms = case.steps.iter().map(|step| step.form.clone()).collect();
        let procedure = Procedure::new(self.model, &case.steps);
        let mut body = vec![opening(case.steps.len())];
        // The index in `body` of the first statement that is skipped if the case cannot begin, as when its opening
        // check fails.
        let mut begun = None;
        for stage in &procedure.stages {
            match stage {
                Stage::Require(line) => body.extend(self.line(&procedure, *line, "e_setup")?),
                Stage::SaveEarly(lines) => {
                    for &line in lines {
                        body.push(self.save_early(&procedure, line)?);
                    }
                }
                Stage::Survey(lines) => {
                    for &line in lines {
                        let mut survey = self.located(&procedure, line)?;
                        survey.push("f_survey();".into());
                        body.push(format!("f_line({line}, e_early); {}", self.function("f_survey_object", &survey)));
                    }
                }
                Stage::Begin => begun = Some(body.len()),
                Stage::ForwardForBlock(watcher) => body.push(self.forward_for_block(&procedure, *watcher)?),
                Stage::Run(part) => body.extend(self.sequence(&procedure, std::slice::from_ref(part))?),
                Stage::TearDown { line, role } => {
                    let phase = match role {
                        TeardownRole::Undo => "e_undo",
                        TeardownRole::Check => "e_check",
                        TeardownRole::Other => "e_teardown",
                    };
                    let calls = self.line(&procedure, *line, phase)?;
                    match creator(procedure.steps, *line) {
                        Some(creator) => body.push(block(&format!("if (f_is_done({creator}))"), &calls)),
                        None => body.extend(calls),
                    }
                }
                Stage::Restore => {
                    // If only the opening statement comes before them, the case always begins, and no condition is
                    // needed.
                    if let Some(start) = begun.filter(|&start| start > 1) {
                        let lines = body.split_off(start);
                        body.push(block("if (f_begins())", &lines));
                    }
                    body.push("f_restore();".into());
                }
                Stage::Resurvey => body.push("f_resurvey();".into()),
            }
        }
        body.push("f_close();".into());
        self.write(Section::Testcases, &block(&format!("testcase {name}() runs on Tester system Element"), &body));
        self.write(Section::Control, &format!("  execute({name}());"));
        Ok(())
    }

    fn sequence(&mut self, procedure: &Procedure<'_>, sequence: &[Flow]) -> Outcome<Vec<String>> {
        let mut statements = vec![];
        for part in sequence {
            match part {
                Flow::Step(index) => {
                    let is_setup = procedure.steps[*index].form.phase == Phase::Setup;
                    statements.extend(self.line(procedure, *index, if is_setup { "e_setup" } else { "e_main" })?);
                }
                Flow::Deadline(within, body) => {
                    let outer = format!("v_outer_{}_{}", part.steps().start + 1, depth(body));
                    statements.push(format!("var float {outer} := f_set_deadline({});", seconds(*within)));
                    statements.extend(self.sequence(procedure, body)?);
                    statements.push(format!("vc_deadline := {outer};"));
                }
                Flow::Parallel(branches) => {
                    let mut fork = vec!["var Progress v_start := f_fork();".to_owned()];
                    for (number, branch) in (1..).zip(branches) {
                        let function = self.branch(procedure, branch)?;
                        let component = format!("v_branch_{number}");
                        fork.push(format!(
                            "var Tester {component} := Tester.create;\n{component}.start({function}(v_start));"
                        ));
                    }
                    fork.extend((1..=branches.len()).map(|number| format!("f_join(v_branch_{number}, v_start);")));
                    statements.push(block("if (f_proceeds())", &fork));
                }
            }
        }
        Ok(statements)
    }

    fn branch(&mut self, procedure: &Procedure<'_>, sequence: &[Flow]) -> Outcome<String> {
        let mut body = vec![format!("{} f_enter_branch(p_parent);", opening(0))];
        body.extend(self.sequence(procedure, sequence)?);
        body.push("return f_leave_branch();".into());
        let rest = block("(Progress p_parent) runs on Tester return Progress", &body);
        Ok(self.define(Section::Testcases, "function", "f_branch", &rest))
    }

    fn save_early(&mut self, procedure: &Procedure<'_>, index: usize) -> Outcome<String> {
        let operation = procedure.steps[index].form.operation;
        let mut body = self.located(procedure, index)?;
        if let Some(save) = procedure.save(index) {
            body.push(self.save(operation, save, false)?);
        }
        let function = self.function(&format!("f_save_{}", operation.name(self.model)), &body);
        Ok(format!("f_line({index}, e_early); {function}"))
    }

    fn forward_for_block(&mut self, procedure: &Procedure<'_>, watcher: Option<usize>) -> Outcome<String> {
        let Some(index) = watcher else { return Ok(format!("f_line(0, e_main); {}", self.forward(Forwarding::Off))) };
        // The object may not exist yet. It is only used to decide where to put the event forwarding discriminator.
        let mut body = self.located(procedure, index)?;
        body.insert(0, self.request(&procedure.steps[index].form, "omit".into(), "omit".into())?);
        let locate = self.function("f_locate_for_block", &body);
        Ok(format!("f_line({index}, e_early); {locate}\nf_line({index}, e_main); {}", self.forward(Forwarding::On)))
    }

    /// The statements that find the object of a line.
    fn located(&mut self, procedure: &Procedure<'_>, index: usize) -> Outcome<Vec<String>> {
        let step = &procedure.steps[index];
        self.variables = 0;
        let at = self.address(&step.form, step.at.as_ref())?;
        let mut statements = std::mem::take(&mut self.preparations);
        statements.push(self.request(&step.form, at, "omit".into())?);
        if step.form.operation.class().is_some() {
            statements.push("f_locate();".into());
        }
        Ok(statements)
    }

    /// The statements that run a line.
    fn line(&mut self, procedure: &Procedure<'_>, index: usize, phase: &str) -> Outcome<[String; 2]> {
        let step = &procedure.steps[index];
        self.variables = 0;
        let mut arguments = vec![self.address(&step.form, step.at.as_ref())?];
        let carried = match &step.value {
            Some(value) => self.carry(procedure, index, value, &mut arguments)?,
            None => ValueArgument::Nothing,
        };
        let mut body = std::mem::take(&mut self.preparations);
        self.variables = 0;
        let mut run = statement(&LineWriter::function(self, procedure, index, carried)?, &arguments);
        if !body.is_empty() {
            body.push(run);
            run = self.function(&format!("f_line_{}_{}", index + 1, step.form.operation.name(self.model)), &body);
        }
        Ok([comment(&step.to_string(self.model)), format!("f_line({index}, {phase}); {run}")])
    }

    /// Defines a function that runs these statements unless the line is skipped, and returns the call to it. A function
    /// is needed because the statements may `return` early.
    fn function(&mut self, wanted: &str, statements: &[String]) -> String {
        let body = [&[return_unless("vc_is_on")], statements].concat();
        self.define(Section::Steps, "function", wanted, &block("() runs on Tester", &body)) + "();"
    }

    /// Adds the arguments that pass a value to the function of a line, and says in which form they pass it.
    fn carry(
        &mut self,
        procedure: &Procedure<'_>,
        index: usize,
        value: &Value,
        arguments: &mut Vec<String>,
    ) -> Outcome<ValueArgument> {
        let form = &procedure.steps[index].form;
        let name = form.operation.name(self.model);
        let Some(ty) = form.syntax else { return Ok(ValueArgument::Nothing) };
        let converted = self.model.schema.value_to_send(ty, value);
        let value = converted.as_ref().unwrap_or(value);
        let Some(sent) = self.value(ty, value, ValueUse::Send) else {
            arguments.push(self.raw(ty, value).ok_or_else(|| inexpressible(form, "this value"))?);
            return Ok(ValueArgument::Encoded);
        };
        let compares_it =
            |own: &Instruction<'_>| matches!(own, Instruction::Compare(Effect::Replaced | Effect::Created(_)));
        let is_compared = procedure.lines[index].iter().any(compares_it);
        let due = if is_compared { self.value(ty, value, ValueUse::Match).filter(|due| *due != sent) } else { None };
        let carried = if due.is_some() { ValueArgument::TypedWithDue } else { ValueArgument::Typed };
        let type_name = self.types.name(ty, name);
        for (text, heading, prefix) in [(Some(sent), "template (value)", "m"), (due, "template", "mw")] {
            let Some(text) = text else { continue };
            // A structured value gets a named template, unless it uses local variables.
            if self.preparations.is_empty() && text.contains('{') {
                let heading = format!("{heading} {type_name}");
                let wanted = format!("{prefix}_{name}");
                arguments.push(self.define(Section::Templates, &heading, &wanted, &format!(" := {text};")));
            } else {
                arguments.push(text);
            }
        }
        Ok(carried)
    }
}

/// The first statements of a test component. `lines` is the number of lines in the case.
fn opening(lines: usize) -> String {
    format!("f_choose_ber(); f_open({lines}, refers(f_canonical));")
}

/// One more than the number of nested deadlines at the start of a sequence. It gives different variable names to
/// deadlines that begin at the same line.
fn depth(sequence: &[Flow]) -> usize {
    if let [Flow::Deadline(_, body), ..] = sequence { depth(body) + 1 } else { 1 }
}
