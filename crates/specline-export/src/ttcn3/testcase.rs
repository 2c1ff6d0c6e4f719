//! A case as a testcase: its lines as calls, its branches as parallel components, its deadlines as timers.

use itertools::Itertools;
use specline_asn1::Value;
use specline_case::element::Operator;
use specline_case::{Address, Case, Flow, Operation, Phase, Step};
use specline_source::Outcome;

use super::module::{Module, Section};
use super::step::{Carried, Line, inexpressible, saved};
use super::syntax::{block, call, comment, go_on_if, seconds};
use super::value::Use;

impl Module<'_> {
    /// Writes the testcase, and its line in the control part.
    pub(super) fn testcase(&mut self, name: &str, case: &Case) -> Outcome<()> {
        self.forms = case.steps.iter().map(|step| step.form.clone()).collect();
        let flow = case.flow();
        let (main, teardown) =
            flow.split_at(flow.partition_point(|part| case.steps[part.steps().start].form.phase != Phase::Teardown));
        let mut body = vec![format!("f_choose_ber(); f_begin({});", case.steps.len())];
        // As in the runner: these attributes may be changed as a side effect before the line that writes them.
        let has_check = case.steps.iter().any(|step| step.form.is_check());
        let early = case.steps.iter().filter(|step| has_check || step.form.phase == Phase::Teardown);
        body.extend(self.save_in_advance(early)?);
        body.extend(self.sequence(&case.steps, main)?);
        body.extend((!teardown.is_empty()).then(|| "f_teardown();".into()));
        body.extend(self.sequence(&case.steps, teardown)?);
        body.push("f_end();".into());
        self.write(Section::Testcases, &block(&format!("testcase {name}() runs on Tester system Element"), &body));
        self.write(Section::Control, &format!("  execute({name}());"));
        Ok(())
    }

    fn sequence(&mut self, steps: &[Step], sequence: &[Flow]) -> Outcome<Vec<String>> {
        let mut statements = vec![];
        for part in sequence {
            let first = part.steps().start;
            match part {
                Flow::Step(index) => {
                    let step = &steps[*index];
                    statements.extend([comment(&step.to_string(self.model)), self.call_line(*index, step)?]);
                }
                Flow::Deadline(within, body) => {
                    let (own, time) = (format!("{}_{}", first + 1, depth(body)), seconds(*within));
                    statements.push(format!("timer t_block_{own} := {time};\nt_block_{own}.start;"));
                    statements.push(format!("var float v_outer_{own} := f_set_deadline({time});"));
                    statements.extend(self.sequence(steps, body)?);
                    statements.push(format!("vc_deadline := v_outer_{own};"));
                    let late =
                        format!("setverdict(fail, \"the block at line {} took more than {time} s\");", first + 1);
                    statements.push(block(&format!("if (f_proceeds() and not t_block_{own}.running)"), &[late]));
                }
                Flow::Parallel(branches) => {
                    // In a branch, the value that is saved may be one that another branch has just set.
                    let mut fork = self.save_in_advance(steps[part.steps()].iter())?;
                    for (number, branch) in (1..).zip(branches) {
                        let function = self.branch(steps, branch)?;
                        let component = format!("v_branch_{number}");
                        fork.push(format!(
                            "var Tester {component} := Tester.create;\n{component}.start({function}(f_fork()));"
                        ));
                    }
                    fork.extend((1..=branches.len()).map(|number| format!("f_join(v_branch_{number});")));
                    statements.push(block("if (f_proceeds())", &fork));
                }
            }
        }
        Ok(statements)
    }

    /// Saves what these lines write. What was saved first is put back last, so it prevails.
    fn save_in_advance<'s>(&mut self, steps: impl Iterator<Item = &'s Step>) -> Outcome<Vec<String>> {
        let mut statements = vec![];
        for step in steps.filter(|step| !matches!(step.at, Some(Address::Deferred(_)))) {
            let Some((_, way)) = saved(self.model, &step.form) else { continue };
            let at = self.address(&step.form, step.at.as_ref())?;
            statements.push(call("f_save_if_there", &[self.request(&step.form, at, "omit".into())?, way.into()]) + ";");
        }
        Ok(statements.into_iter().unique().collect())
    }

    fn branch(&mut self, steps: &[Step], sequence: &[Flow]) -> Outcome<String> {
        let mut body = vec!["f_choose_ber(); f_enter_branch(p_parent);".to_owned()];
        body.extend(self.sequence(steps, sequence)?);
        body.push("return f_leave_branch();".into());
        let rest = block("(Progress p_parent) runs on Tester return Progress", &body);
        Ok(self.define(Section::Testcases, "function", "f_branch", &rest))
    }

    /// The statement that runs a line.
    fn call_line(&mut self, index: usize, step: &Step) -> Outcome<String> {
        self.variables = 0;
        let mut arguments = vec![index.to_string(), self.address(&step.form, step.at.as_ref())?];
        let carried =
            step.value.as_ref().map_or(Ok(Carried::Nothing), |value| self.carry(step, value, &mut arguments))?;
        let preparations = std::mem::take(&mut self.preparations);
        self.variables = 0;
        let statement = call(&Line::function(self, step, carried)?, &arguments) + ";";
        if preparations.is_empty() {
            return Ok(statement);
        }
        let body = [vec![go_on_if("f_proceeds()")], preparations, vec![statement]].concat();
        let wanted = format!("f_line_{}_{}", index + 1, step.form.operation.name(self.model));
        Ok(self.define(Section::Steps, "function", &wanted, &block("() runs on Tester", &body)) + "();")
    }

    /// Adds the arguments that give a line its value.
    fn carry(&mut self, step: &Step, value: &Value, arguments: &mut Vec<String>) -> Outcome<Carried> {
        let (form, name) = (&step.form, step.form.operation.name(self.model));
        let Some(ty) = form.syntax else { return Ok(Carried::Nothing) };
        let Some(sent) = self.value(ty, value, Use::Send) else {
            arguments.push(self.raw(ty, value).ok_or_else(|| inexpressible(form, "this value"))?);
            return Ok(Carried::Encoded);
        };
        let is_read_back = matches!(form.operation, Operation::Modify(.., Operator::Replace) | Operation::Create(_))
            && !step.must_be_refused();
        let due = is_read_back.then(|| self.value(ty, value, Use::Match)).flatten().filter(|due| *due != sent);
        let carried = if due.is_some() { Carried::TypedWithDue } else { Carried::Typed };
        let type_name = self.types.name(ty, name);
        for (text, heading, prefix) in [(Some(sent), "template (value)", "m"), (due, "template", "mw")] {
            arguments.extend(text.map(|text| match self.preparations.is_empty() && text.contains('{') {
                true => self.define(
                    Section::Templates,
                    &format!("{heading} {type_name}"),
                    &format!("{prefix}_{name}"),
                    &format!(" := {text};"),
                ),
                false => text,
            }));
        }
        Ok(carried)
    }
}

/// How many deadlines nest at the start of a sequence, which tells apart the timers that begin with one line.
fn depth(sequence: &[Flow]) -> usize {
    if let [Flow::Deadline(_, body), ..] = sequence { depth(body) + 1 } else { 1 }
}
