//! Converts the instructions and expectations of a step into values for a template.

use minijinja::{Value, context};
use specline_case::{Expectation, Expected, Step};
use specline_gdmo::{Field, Model};
use specline_procedure::{
    Effect, Forwarding, Instruction, ListeningPeriod, MessageInstruction, PresenceCheck, RefusalGrounds,
    RequiredOutcome, ScopedInstruction, UnwantedReplies, instructions,
};

use super::step::seconds;

pub(super) fn list(model: &Model, step: &Step) -> Value {
    instructions(model, step).iter().map(|instruction| view(model, instruction)).collect()
}

fn view(model: &Model, instruction: &Instruction<'_>) -> Value {
    let list = |all: &mut dyn Iterator<Item = &Expectation>| Value::from_iter(all.map(|own| expectation(model, own)));
    let labels = |fields: &[&Field]| Value::from_iter(fields.iter().map(|field| model[field.attribute].head.name()));
    match instruction {
        Instruction::RoundTrip => context! { kind => "round-trip" },
        Instruction::Message(MessageInstruction::Send) => context! { kind => "message" },
        Instruction::Message(MessageInstruction::Receive(check)) => {
            let (least, most) = check.expectation.replies().into_inner();
            let most = Some(most).filter(|&most| most < u32::MAX);
            context! { kind => "receive", least, most, expectations => list(&mut [check.expectation].into_iter()) }
        }
        Instruction::Message(MessageInstruction::Listen(listening)) => {
            let (what, bans) = match &listening.unwanted {
                UnwantedReplies::None => ("none", &[][..]),
                UnwantedReplies::Matching(_, bans) => ("matching", &bans[..]),
                UnwantedReplies::All => ("all", &[][..]),
            };
            let (period, seconds) = match listening.period {
                ListeningPeriod::Settle => ("settle", None),
                ListeningPeriod::Silence => ("silence", None),
                ListeningPeriod::Within(time) => ("within", Some(seconds(time))),
            };
            context! { kind => "listen", what, period, seconds, expectations => list(&mut bans.iter().copied()) }
        }
        Instruction::Locate(_) => context! { kind => "locate" },
        Instruction::Forward(forwarding) => {
            let what = match forwarding {
                Forwarding::On => "on",
                Forwarding::Off => "off",
                Forwarding::AsArranged => "as-arranged",
            };
            context! { kind => "forward", what }
        }
        Instruction::Save(save) => context! { kind => "save", attributes => labels(&save.fields) },
        Instruction::LookUp => context! { kind => "look-up" },
        Instruction::ReadReference(_, fields) => context! { kind => "read-reference", attributes => labels(fields) },
        Instruction::CompareWithReference => context! { kind => "compare", what => "copied" },
        Instruction::Send => context! { kind => "send" },
        Instruction::Answer(answer) => {
            let grounds = match answer.outcome {
                RequiredOutcome::Refusal(RefusalGrounds::Value) => Some("value"),
                RequiredOutcome::Refusal(RefusalGrounds::Operation) => Some("operation"),
                RequiredOutcome::Refusal(RefusalGrounds::Any) => Some("any"),
                RequiredOutcome::Success | RequiredOutcome::Either => None,
            };
            let errors =
                answer.errors.iter().map(|&(_, own)| own).chain(answer.specific_errors.iter().map(|&(_, own)| own));
            let expectations = list(&mut errors.chain(answer.replies.iter().copied()));
            context! { kind => "answer", outcome => outcome(answer.outcome), grounds, expectations }
        }
        Instruction::Wait(time) => context! { kind => "wait", seconds => seconds(*time) },
        Instruction::Events(checks) => {
            context! { kind => "events", expectations => list(&mut checks.iter().map(|check| check.expectation)) }
        }
        Instruction::ReadBack => context! { kind => "read-back" },
        Instruction::Compare(effect) => {
            let what = match effect {
                Effect::Replaced => "replaced",
                Effect::Reset(_) => "reset",
                Effect::Added => "added",
                Effect::Removed => "removed",
                Effect::Created(_) => "created",
            };
            context! { kind => "compare", what }
        }
        Instruction::Match(own) => context! { kind => "match", expectations => list(&mut [*own].into_iter()) },
        Instruction::Unchanged => context! { kind => "unchanged" },
        Instruction::Presence(presence) => {
            let what = match presence {
                PresenceCheck::Gone => "gone",
                PresenceCheck::NotCreated => "not-created",
                PresenceCheck::NotDeleted => "not-deleted",
                PresenceCheck::Needed => "needed",
            };
            context! { kind => "presence", what }
        }
        Instruction::Scoped(ScopedInstruction::Select(listing)) => {
            context! { kind => "select", attributes => labels(listing.saved.as_slice()) }
        }
        Instruction::Scoped(ScopedInstruction::Answer(answer)) => view(model, &Instruction::Answer(answer.clone())),
        Instruction::Scoped(ScopedInstruction::Compare(_)) => context! { kind => "compare", what => "selected" },
        Instruction::Scoped(ScopedInstruction::Count(own, _)) => {
            context! { kind => "count", expectations => list(&mut [*own].into_iter()) }
        }
        Instruction::Object(check) => {
            context! { kind => "object", expectations => list(&mut [check.expectation].into_iter()) }
        }
    }
}

pub(super) fn outcome(outcome: RequiredOutcome) -> &'static str {
    match outcome {
        RequiredOutcome::Success => "success",
        RequiredOutcome::Refusal(_) => "refusal",
        RequiredOutcome::Either => "any",
    }
}

pub(super) fn expectation(model: &Model, expectation: &Expectation) -> Value {
    let (kind, name) = match expectation.what {
        Expected::Reply => ("reply", None),
        Expected::Message(ty) => ("reply", Some(model.schema.type_name(ty))),
        Expected::NoMessage(ty) => ("no-reply", Some(model.schema.type_name(ty))),
        Expected::Value => ("value", None),
        Expected::Any => ("any", None),
        Expected::Selected => ("selected", None),
        Expected::Error(error) => ("error", error.map(|error| error.name())),
        Expected::SpecificError(id) => ("error", Some(model[id].head.name())),
        Expected::Event(id) => ("event", Some(model[id].head.name())),
        Expected::NoEvent(id) => ("no-event", Some(model[id].head.name())),
        Expected::Object(id) => ("object", Some(model[id].head.name())),
        Expected::NoObject(id) => ("no-object", Some(model[id].head.name())),
    };
    let source = expectation.source.map(|class| model[class].head.name());
    let at = expectation.at.as_ref().map(|at| at.to_string(model));
    context! { kind, name, source, at, text => expectation.wording(), seconds => expectation.within.map(seconds) }
}
