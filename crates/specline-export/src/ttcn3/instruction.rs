//! Translates each instruction of a line into a call to a function of the shared module.

use std::time::Duration;

use itertools::Itertools;
use specline_asn1::ber;
use specline_case::{Expectation, Operation};
use specline_element::CmipError;
use specline_gdmo::{Attribute, Class, Field, Id};
use specline_procedure::{
    Answer, Change, Effect, EventCheck, EventSource, Excuse, Forwarding, IfMissing, Instruction, ObjectCheck,
    OptionalFeature, PresenceCheck, RefusalGrounds, RequiredOutcome as Due, RestoreMethod, Save, discriminator_step,
};
use specline_source::{Diagnostic, Outcome, Topic};

use super::asn1::may_hold_real;
use super::module::ModuleBuilder;
use super::step::{LineWriter, ValueArgument, operation_name};
use super::syntax::{ANY, any_of, braces, bracketed, chosen, message, octets, or_missing, seconds, statement};
use super::value::ValueUse;

impl LineWriter<'_, '_> {
    pub(super) fn instruction(&mut self, instruction: &Instruction<'_>) -> Outcome<()> {
        let model = self.module.model;
        let form = &*self.step.form;
        match instruction {
            Instruction::RoundTrip => self.call("f_round_trip", &[]),
            Instruction::Message(_) => return Err(super::step::inexpressible(form, "the replies to a VALUE line")),
            Instruction::Locate(_) => self.call("f_locate", &[]),
            Instruction::Forward(forwarding) => self.body.push(self.module.forward(*forwarding)),
            Instruction::Save(save) => {
                let statement = self.module.save(form.operation, save, save.is_compared)?;
                self.body.push(statement);
            }
            Instruction::LookUp => self.call("f_look_up", &[]),
            Instruction::ReadReference(_, fields) => {
                let attributes = fields.iter().map(|field| field.attribute);
                self.module.compared.extend(attributes.clone());
                let ids = self.module.ids(attributes)?;
                self.call("f_read_reference", &[ids]);
            }
            Instruction::CompareWithReference => self.call("f_compare_with_reference", &[]),
            // `f_send` needs to know what counts as carried out, and how long to wait. The Answer instruction has both,
            // so the call is written there.
            Instruction::Send => {}
            Instruction::Answer(answer) => self.answer(answer)?,
            Instruction::Wait(_) => self.call("f_wait", &[]),
            Instruction::Events(checks) => {
                for check in checks {
                    self.event(check)?;
                }
                if let Operation::Wait(_, time) = form.operation {
                    self.call("f_wait_until", &[seconds(time)]);
                }
            }
            Instruction::ReadBack => {
                self.module.compared.extend(form.operation.attribute());
                let ahead = self.procedure.read_ahead(model, self.index, self.index + 1);
                let ahead = ahead.map(|id| self.module.registration(Some(&model[id].head))).transpose()?;
                self.call("f_read_back", ahead.as_slice());
            }
            Instruction::Compare(effect) => self.compare(*effect),
            Instruction::Match(expectation) => {
                self.module.compared.extend(form.operation.attribute());
                let pattern = form.reply.map(|ty| self.module.pattern(expectation, ty, form.operation.name(model)));
                let pattern = pattern.transpose()?.unwrap_or(ANY.into());
                self.call("f_match", &[pattern, within(expectation), message(expectation.wording())]);
            }
            Instruction::Unchanged => self.call("f_unchanged", &[]),
            Instruction::Presence(presence) => {
                let presence = match presence {
                    PresenceCheck::Gone => "e_gone",
                    PresenceCheck::NotCreated => "e_not_created",
                    PresenceCheck::NotDeleted => "e_not_deleted",
                    PresenceCheck::Needed => "e_needed",
                };
                self.call("f_presence", &[presence.into()]);
            }
            Instruction::Object(check) => self.object(check)?,
            Instruction::Scoped(_) => {
                let message = "a line with `SCOPE` or `FILTER` cannot be written in TTCN-3";
                let error = Diagnostic::error(Topic::Meaning, &form.span, message);
                return Err(error.hint("move its test to a plan of its own, and use `run` for that"));
            }
        }
        Ok(())
    }

    /// Writes the call that lists the changes which other branches may make to this line's object. TTCN-3 components
    /// share no state, so the line cannot know which were really sent, and must allow for all of them.
    pub(super) fn rivals(&mut self) -> Outcome<()> {
        let model = self.module.model;
        let change = |index: usize| {
            let step = &self.procedure.steps[index];
            Some(Change { effect: Effect::of(model, step.form.operation)?, sent: step.value.as_ref(), before: None })
        };
        let mut items = vec![];
        let mut may_undo = false;
        for index in self.procedure.rivals(self.index) {
            let (rival, Some(other)) = (&self.procedure.steps[index], change(index)) else { continue };
            may_undo |= change(self.index).is_some_and(|own| own.conflicts_with(&other));
            let argument = match (other.effect, rival.form.reply) {
                (Effect::Reset(Some(default)), Some(ty)) => Some(ber::encode(&model.schema, ty, default)),
                (Effect::Reset(_), _) => None,
                _ => rival.ber(model),
            };
            let id = self.module.registration(rival.form.operation.attribute().map(|id| &model[id].head))?;
            let argument = argument.map_or("omit".into(), |argument| octets(&argument));
            items.push(braces(&[operation_name(rival.form.operation).into(), id, argument]));
        }
        if !items.is_empty() {
            self.call("f_rivals", &[braces(&items), may_undo.to_string()]);
        }
        Ok(())
    }

    fn answer(&mut self, answer: &Answer<'_>) -> Outcome<()> {
        let model = self.module.model;
        let step = self.step;
        let form = &*self.step.form;
        let name = form.operation.name(model);
        let is_action = matches!(form.operation, Operation::Action(..));
        let action_reply = form.reply.filter(|_| is_action);
        let failed = action_reply.and_then(|ty| self.module.failed(ty, name));
        let nothing_done = action_reply.and_then(|ty| self.module.wholly_failed(ty, name));
        let extra_time = answer.time_limits.iter().map(|&(limit, _)| limit).max().map(seconds);
        // Arguments are positional, so the first must be given if the second is.
        let nothing_done = nothing_done.or(extra_time.as_ref().map(|_| "omit".into()));
        self.call("f_send", &nothing_done.into_iter().chain(extra_time).collect_vec());

        let excuses = Excuse::for_refusing(model, step, step.value.as_ref());
        if !excuses.is_empty() {
            let excuses = self.module.excuses(&excuses)?;
            self.body.push(format!("vc_excuses := {excuses};"));
        }
        if let Some(ty) = form.reply.filter(|_| answer.judges_form()) {
            let well_formed = self.module.well_formed(ty, name);
            self.call("f_expect_form", &[well_formed, answer.needs_value().to_string()]);
        }
        match answer.outcome {
            Due::Success => self.call("f_expect_success", failed.filter(|_| !answer.permits_failed(model)).as_slice()),
            Due::Refusal(grounds) => self.refusal(answer, grounds, failed)?,
            Due::Either => {}
        }
        for (error, expectation) in &answer.errors {
            self.call("f_expect_error", &[message(error.name()), message(expectation.wording())]);
        }
        for &(parameter, expectation) in &answer.specific_errors {
            let parameter = &model[parameter];
            let pattern = self.module.pattern(expectation, parameter.syntax.clone()?, parameter.head.name())?;
            let id = self.module.oid(parameter.head.oid()?);
            self.call("f_expect_specific_error", &[id, pattern, message(expectation.wording())]);
        }
        for expectation in answer.replies.iter().filter(|expectation| expectation.has_clauses()) {
            let pattern = form.reply.map(|ty| self.module.pattern(expectation, ty, name)).transpose()?;
            self.call("f_expect_reply", &[pattern.unwrap_or(ANY.into()), message(expectation.wording())]);
        }
        for &(limit, expectation) in &answer.time_limits {
            self.call("f_expect_within", &[seconds(limit), message(expectation.wording())]);
        }
        Ok(())
    }

    fn refusal(&mut self, answer: &Answer<'_>, grounds: RefusalGrounds, failed: Option<String>) -> Outcome<()> {
        let model = self.module.model;
        let (grounds, codes, culprits) = match grounds {
            RefusalGrounds::Value => ("e_about_value", &Answer::VALUE_ERRORS[..], answer.culprits(model)),
            RefusalGrounds::Operation => ("e_about_operation", &[][..], vec![]),
            RefusalGrounds::Any => ("e_any", &[][..], vec![]),
        };
        let excuse = Excuse::for_accepting(model, self.step, self.step.value.as_ref());
        let arguments =
            [grounds.into(), self::codes(codes), self.module.ids(culprits)?, self.module.excuses(excuse.as_slice())?];
        self.call("f_expect_refusal", &arguments.into_iter().chain(failed).collect_vec());
        Ok(())
    }

    fn event(&mut self, check: &EventCheck<'_>) -> Outcome<()> {
        let model = self.module.model;
        let notification = &model[check.notification];
        let name = notification.head.name();
        let source = match check.source {
            EventSource::Own => chosen("withInside", "false"),
            EventSource::OwnOrInside => chosen("withInside", "true"),
            EventSource::Named(_, name) => chosen("instance", &format!("valueof({})", self.module.object(name))),
            EventSource::Class(class) => {
                let family = model.all::<Class>().filter(|&(id, _)| model.is_a(id, class));
                let ids =
                    family.filter_map(|(_, class)| class.head.known_oid()).unique().map(|oid| self.module.oid(oid));
                chosen("classes", &braces(&ids.collect_vec()))
            }
        };
        let syntax = notification.information.clone()?;
        let well_formed = syntax.map_or(ANY.into(), |ty| self.module.well_formed(ty, name));
        let pattern = syntax
            .filter(|_| check.expectation.has_clauses())
            .map(|ty| self.module.pattern(check.expectation, ty, name));
        let id = self.module.oid(notification.head.oid()?);
        let mut arguments = vec![
            id,
            source,
            or_missing(&well_formed),
            pattern.transpose()?.unwrap_or("*".into()),
            seconds(check.limit),
        ];
        if check.is_wanted {
            let excuses = self.module.excuses(check.excuse(model, self.step).as_slice())?;
            arguments.extend([seconds(check.limit + EventCheck::GRACE), excuses]);
        }
        arguments.push(message(check.expectation.wording()));
        self.call(if check.is_wanted { "f_expect_event" } else { "f_forbid_event" }, &arguments);
        Ok(())
    }

    fn compare(&mut self, effect: Effect<'_>) {
        let model = self.module.model;
        let form = &*self.step.form;
        let Some(ty) = form.reply else { return };
        let name = form.operation.name(model);
        let (due, expected) = match (effect, self.carried) {
            (Effect::Added | Effect::Removed, _) => {
                self.call("f_compare_members", &[model.schema[ty].wrappers.len().to_string()]);
                return;
            }
            (Effect::Reset(None), _) => return,
            (Effect::Reset(Some(default)), _) => {
                let default = model.schema.canonical(ty, default.clone());
                (self.module.encoding(ty, &default, ValueUse::Match).unwrap_or(ANY.into()), "its default")
            }
            (Effect::Replaced | Effect::Created(_), ValueArgument::Encoded) => {
                let alike = self.step.value.as_ref().and_then(|value| self.module.value(ty, value, ValueUse::Match));
                let alike = alike.map(|template| self.module.decoded_match(ty, name, template));
                (any_of(["p_value".into()].into_iter().chain(alike)).unwrap_or_default(), "the value that was sent")
            }
            (Effect::Replaced | Effect::Created(_), carried) => {
                let due = if carried == ValueArgument::TypedWithDue { "p_due" } else { "p_value" };
                let mut template = self.module.decoded_match(ty, name, due.into());
                if may_hold_real(&model.schema, ty) {
                    template = bracketed("(", &["vc_request.argument".into(), template], ")");
                }
                (template, "the value that was sent")
            }
        };
        self.call("f_compare", &[due, message(expected)]);
    }

    fn object(&mut self, check: &ObjectCheck<'_>) -> Outcome<()> {
        let ObjectCheck { expectation, class, is_wanted, is_own } = *check;
        let class = &self.module.model[class];
        let mut arguments = vec![];
        if !is_own {
            arguments.push(self.module.oid(class.head.oid()?));
            arguments.push(self.module.address(&self.step.form, expectation.at.as_ref())?);
        }
        let attributes = expectation.attributes.iter().copied();
        self.module.compared.extend(attributes.clone());
        let conditional = attributes.clone().filter(|&id| class.field(id).is_some_and(|field| field.is_conditional));
        let record = class.attribute_record.filter(|_| expectation.has_clauses());
        let pattern = record.map(|ty| self.module.pattern(expectation, ty, class.head.name())).transpose()?;
        arguments.extend([self.module.ids(attributes)?, self.module.ids(conditional)?, pattern.unwrap_or(ANY.into())]);
        arguments.extend([is_wanted.to_string(), within(expectation), message(expectation.wording())]);
        self.call(if is_own { "f_own_object" } else { "f_object" }, &arguments);
        Ok(())
    }
}

impl ModuleBuilder<'_> {
    pub(super) fn forward(&mut self, forwarding: Forwarding) -> String {
        let arguments = match forwarding {
            Forwarding::On => {
                let step = discriminator_step(self.model)
                    .map(|step| braces(&[self.oid(&step.attribute), octets(&step.value)]));
                ["e_on".into()].into_iter().chain(step).collect()
            }
            Forwarding::Off => vec!["e_off".into()],
            Forwarding::AsArranged => vec!["e_as_arranged".into()],
        };
        statement("f_forward", &arguments)
    }

    pub(super) fn save(&mut self, operation: Operation, save: &Save<'_>, is_compared: bool) -> Outcome<String> {
        let settings: Vec<_> = save.fields.iter().map(|field| self.setting(operation, field)).try_collect()?;
        let if_missing = match save.if_missing {
            IfMissing::Fail => "e_fail",
            IfMissing::Block => "e_block",
            IfMissing::Proceed => "e_proceed",
        };
        Ok(statement("f_save", &[braces(&settings), is_compared.to_string(), if_missing.into()]))
    }

    /// Describes one attribute that `f_save` must read, and how to restore it.
    fn setting(&mut self, operation: Operation, field: &Field) -> Outcome<String> {
        let model = self.model;
        let attribute = &model[field.attribute];
        self.compared.insert(field.attribute);
        let way = match RestoreMethod::of(field.access) {
            RestoreMethod::Replace => "e_by_value",
            RestoreMethod::Members => "e_by_members",
            RestoreMethod::Reset => "e_by_reset",
        };
        let depth = attribute.syntax.as_ref().map_or(0, |&ty| model.schema[ty].wrappers.len());
        let least = attribute.syntax.as_ref().map_or(0, |&ty| RestoreMethod::least_members(model, ty));
        let excuses = operation.class().map(|class| Excuse::for_not_reading(model, class, field.attribute));
        let excuses = self.excuses(&excuses.unwrap_or_default())?;
        Ok(braces(&[self.oid(attribute.head.oid()?), way.into(), depth.to_string(), least.to_string(), excuses]))
    }

    /// Lists the optional features whose absence would excuse a refusal, so that the case is skipped and does not fail.
    fn excuses(&mut self, excuses: &[Excuse]) -> Outcome<String> {
        let model = self.model;
        let mut all = vec![];
        for Excuse { lack, attribute, packages } in excuses {
            let symptom = if *lack == OptionalFeature::Value { "optional-value" } else { "absent-package" };
            let packages =
                packages.iter().filter_map(|&id| model[id].head.known_oid()).map(|oid| self.oid(oid)).collect_vec();
            let attribute = self.registration(attribute.map(|id| &model[id].head))?;
            all.push(braces(&[message(symptom), codes(lack.errors()), attribute, braces(&packages)]));
        }
        Ok(braces(&all))
    }

    fn ids(&mut self, attributes: impl IntoIterator<Item = Id<Attribute>>) -> Outcome<String> {
        let model = self.model;
        let ids: Vec<_> = attributes.into_iter().map(|id| self.registration(Some(&model[id].head))).try_collect()?;
        Ok(braces(&ids))
    }
}

fn codes(errors: &[CmipError]) -> String {
    braces(&errors.iter().map(|error| message(error.name())).collect_vec())
}

fn within(expectation: &Expectation) -> String {
    seconds(expectation.within.unwrap_or(Duration::ZERO))
}
