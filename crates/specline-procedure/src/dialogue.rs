//! The procedure of a dialogue: a case whose VALUE lines are sent to a device as messages.

use std::time::Duration;

use specline_asn1::TypeId;
use specline_case::{Expectation, Expected, Phase, Step};
use specline_gdmo::Model;

use crate::{Instruction, Procedure};

/// One thing to do for a VALUE line that goes to a device.
#[derive(Clone, Debug)]
pub enum MessageInstruction<'c> {
    /// Checks that no reply to an earlier line is left over, and sends the message.
    Send,
    /// Takes the next replies, for as long as they match and the expectation has room for more.
    Receive(ReplyCheck<'c>),
    /// Watches for further replies.
    Listen(Listening<'c>),
}

/// An `EXPECT REPLY` of a VALUE line.
#[derive(Clone, Debug)]
pub struct ReplyCheck<'c> {
    /// The expectation, which has the pattern, the number of replies, the time and the wording.
    pub expectation: &'c Expectation,
    /// The type of the replies.
    pub ty: TypeId,
    /// Whether a later expectation of the line needs a reply. If none does, silence ends the replies.
    pub is_followed: bool,
}

/// The time after a line's expected replies. No reply that comes in it is left for a later line.
#[derive(Clone, Debug)]
pub struct Listening<'c> {
    /// How long it lasts.
    pub period: ListeningPeriod,
    /// The type as which a reply is shown, if it is not judged by its value.
    pub shown_as: Option<TypeId>,
    /// Whether the message has expected replies, which come first.
    pub follows_replies: bool,
    /// Which replies fail the line.
    pub unwanted: UnwantedReplies<'c>,
    /// Whether it goes on after the device has closed the connection, so that a crash has time to happen.
    pub outlasts_connection: bool,
}

/// How long a [`Listening`] lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListeningPeriod {
    /// The target's `settle`.
    Settle,
    /// The target's `silence`.
    Silence,
    /// The time after `WITHIN`.
    Within(Duration),
}

/// The replies that fail a line, after those that it expects.
#[derive(Clone, Debug)]
pub enum UnwantedReplies<'c> {
    /// None do, because the line has no expectation.
    None,
    /// Those that are not values of this type, and those that match one of these `EXPECT NO REPLY`.
    Matching(TypeId, Vec<&'c Expectation>),
    /// All do.
    All,
}

/// What must show, at the end of a dialogue, that the device has survived it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LifeCheck {
    /// The line that is blamed if the device is dead: the invalid one, or else the last that no expected reply follows.
    /// With `None`, the case can pass with no probe.
    pub suspect: Option<usize>,
    /// A line that no expected reply follows. Only the probe can then make the case pass.
    pub unconfirmed: Option<usize>,
}

impl LifeCheck {
    /// The check for a case with these steps.
    pub fn of(steps: &[Step]) -> Self {
        let last_answered = steps.iter().rposition(|step| step.form.needs_reply());
        let unconfirmed = steps.iter().rposition(Step::awaits_sign_of_life).filter(|&line| Some(line) > last_answered);
        Self { suspect: steps.iter().position(|step| step.invalid.is_some()).or(unconfirmed), unconfirmed }
    }
}

impl<'c> Procedure<'c> {
    /// Works out the procedure for a dialogue on a device. Elsewhere, a VALUE line with no expectation is not sent.
    pub fn on_device(model: &'c Model, steps: &'c [Step]) -> Self {
        let mut procedure = Self::new(model, steps);
        let mut last_message = None;
        for (step, line) in steps.iter().zip(&mut procedure.lines) {
            if step.form.is_message() {
                *line = message_instructions(step);
                last_message = Some(step);
            } else if let Some(message) = last_message.filter(|_| step.form.phase != Phase::Teardown) {
                // What has come during a WAIT is judged like the other late replies to the message before it.
                let late = Listening { period: ListeningPeriod::Within(Duration::ZERO), ..listening(message) };
                line.push(Instruction::Message(MessageInstruction::Listen(late)));
            }
        }
        procedure
    }
}

pub(crate) fn message_instructions(step: &Step) -> Vec<Instruction<'_>> {
    let expectations = &step.form.expectations;
    let mut all = vec![MessageInstruction::Send];
    for (index, expectation) in expectations.iter().enumerate() {
        let Expected::Message(ty) = expectation.what else { continue };
        let is_followed = expectations[index + 1..].iter().any(Expectation::needs_reply);
        all.push(MessageInstruction::Receive(ReplyCheck { expectation, ty, is_followed }));
    }
    all.push(MessageInstruction::Listen(listening(step)));
    all.into_iter().map(Instruction::Message).collect()
}

fn listening(step: &Step) -> Listening<'_> {
    let expectations = &step.form.expectations;
    let bans: Vec<_> = expectations.iter().filter(|own| matches!(own.what, Expected::NoMessage(_))).collect();
    let is_answered = step.form.needs_reply() && step.invalid.is_none();
    let period = match bans.iter().filter_map(|ban| ban.within).max() {
        Some(time) => ListeningPeriod::Within(time),
        None if is_answered && bans.is_empty() => ListeningPeriod::Settle,
        None => ListeningPeriod::Silence,
    };
    let unwanted = match bans.first().and_then(|ban| ban.reply_type()) {
        _ if expectations.is_empty() => UnwantedReplies::None,
        Some(ty) if bans.iter().all(|ban| ban.has_clauses()) => UnwantedReplies::Matching(ty, bans),
        _ => UnwantedReplies::All,
    };
    Listening {
        period,
        shown_as: expectations.iter().rev().find_map(Expectation::reply_type).or(step.form.syntax),
        follows_replies: step.form.reply.is_some(),
        unwanted,
        outlasts_connection: !is_answered && step.form.phase != Phase::Teardown,
    }
}
