//! Sends the message of a VALUE line to a device, and judges the replies.

use std::sync::Arc;
use std::time::Duration;

use specline_asn1::{Encoding, Strictness, TypeId, Value};
use specline_case::notation::time_text;
use specline_case::{Expectation, Form, Phase};
use specline_element::{Device, Element, MessageSyntax, Reception, ReplyTimes, RigError};
use specline_procedure::{Listening, ListeningPeriod, MessageInstruction, ReplyCheck, UnwantedReplies};

use crate::by_hand::HandMessage;
use crate::executor::{Executor, StepError, StepResult, micros};
use crate::record::{Message, Purpose};
use crate::step::RunningLine;
use crate::{Record, Symptom};

/// The most replies to one message.
const MOST_REPLIES: usize = 100_000;
/// The most octets in all the replies to one message.
const MOST_OCTETS: usize = 64 << 20;
/// How many of the replies to one message are journalled.
const MOST_JOURNALLED: usize = 1000;
/// How many octets of the replies to one message are journalled, besides the reply that crosses this limit.
const MOST_OCTETS_JOURNALLED: usize = 1 << 20;
/// How many octets are shown of something that does not decode.
const MOST_OCTETS_SHOWN: usize = 1024;
/// How many characters of a reply are shown as the reason for a verdict.
const LONGEST_REASON: usize = 4000;

/// The state of the connection on which a dialogue runs.
#[derive(Default)]
pub(crate) struct Dialogue {
    /// The encoding of the test.
    pub encoding: Encoding,
    /// Whether the probe is being sent, and not a line of the case.
    pub is_probing: bool,
    /// How many messages the case has sent.
    pub sent: usize,
    /// Whether it is unknown what the device will send next, or make of a further message.
    pub is_out_of_step: bool,
    /// Whether the last line ended before all its replies were taken.
    has_unread_replies: bool,
}

impl Dialogue {
    /// A dialogue that has not begun.
    pub(crate) fn in_encoding(encoding: Encoding) -> Self {
        Self { encoding, ..Self::default() }
    }

    /// The same, as the exchange of a probe.
    pub(crate) fn probing(self) -> Self {
        Self { is_probing: true, ..self }
    }
}

/// What has come in answer to the running line's message.
#[derive(Default)]
pub(crate) struct Replies {
    /// When the message was sent, on the clock of [`Executor::now`].
    sent_at: Duration,
    /// When the last reply came, or else when the message was sent.
    last_at: Duration,
    count: usize,
    octets: usize,
    /// A reply that has come, but was not for the expectation that received it.
    held: Option<Received>,
}

/// A reply, as far as it could be decoded.
struct Received {
    /// The reply in words.
    text: String,
    /// Its value, or why it is not a value of its type.
    value: Result<Value, String>,
}

/// What ends a wait for a reply.
enum Heard {
    Reply(Received),
    Silence,
    Closed,
}

/// The element as a device. A line that judges replies is blocked on any other element, since nothing could answer it.
pub(crate) fn device(element: &mut dyn Element) -> StepResult<&mut dyn Device> {
    let blocked = || StepError::blocked(Symptom::NoDevice, "a target that takes messages", "one that takes none");
    element.device().ok_or_else(blocked)
}

impl Executor<'_> {
    pub(crate) fn carry_out_message(&mut self, own: &MessageInstruction<'_>, line: &mut RunningLine<'_>) -> StepResult {
        let outcome = match own {
            MessageInstruction::Send => self.send_message(line),
            MessageInstruction::Receive(check) => self.receive_replies(check, line),
            // The probe's connection is closed at once, so an extra reply can do no harm.
            MessageInstruction::Listen(_) if self.state.dialogue.is_probing => Ok(()),
            MessageInstruction::Listen(listening) => self.listen(listening, line),
        };
        let dialogue = &mut self.state.dialogue;
        match &outcome {
            Ok(()) => {}
            Err(StepError::Judged(_, reason))
                if matches!(reason.symptom, Symptom::WrongReply | Symptom::UnwantedReply | Symptom::Unresolved) =>
            {
                dialogue.has_unread_replies = true;
            }
            Err(_) => dialogue.is_out_of_step = true,
        }
        outcome
    }

    fn reply_times(&mut self) -> StepResult<ReplyTimes> {
        Ok(device(self.element)?.reply_times())
    }

    fn send_message(&mut self, line: &mut RunningLine<'_>) -> StepResult {
        self.check_may_continue()?;
        let Some((ty, value)) = line.step.form.syntax.zip(line.value.clone()) else { return Ok(()) };
        let encoding = self.state.dialogue.encoding;
        let octets = encoding.encode(&self.model.schema, ty, &value).map_err(|why| {
            StepError::blocked(Symptom::Malformed, format!("a message that {encoding} has room for"), why)
        })?;
        if line.step.form.phase == Phase::Teardown {
            self.prepare_for_teardown(ty)?;
        }
        self.connect_to_device()?;
        self.check_nothing_is_left(ty)?;

        let text = format!("VALUE {} ({})", self.model.schema.type_name(ty), self.model.value_to_string(ty, &value));
        let purpose = if self.state.dialogue.is_probing { Purpose::Probe } else { Purpose::Trigger };
        self.record(Record::Send { purpose, message: Message { text: text.clone(), ber: hex::encode(&octets) } });
        self.commit();
        if self.state.journal_failure.is_some() {
            self.check_may_continue()?;
        }
        let state = &mut *self.state;
        if let Some(transcript) = &mut state.transcript {
            transcript.messages.push(HandMessage::Sent(text));
        }
        state.progress.has_sent = true;
        state.dialogue.sent += 1;
        state.dialogue.is_out_of_step |= line.step.invalid.is_some();
        self.note_done(line);
        let sent_at = self.now();
        line.messages = Replies { sent_at, last_at: sent_at, ..Replies::default() };
        Ok(device(self.element)?.send(MessageSyntax { ty, encoding }, &octets)?)
    }

    /// Makes sure that a TEARDOWN line cannot be answered by what an earlier line has left behind. It keeps the
    /// connection if it can, because the device may know the tester only by that.
    fn prepare_for_teardown(&mut self, ty: TypeId) -> StepResult {
        if std::mem::take(&mut self.state.dialogue.has_unread_replies) && !self.state.dialogue.is_out_of_step {
            let mut replies = Replies { sent_at: self.now(), ..Replies::default() };
            let end = replies.sent_at + self.reply_times()?.silence;
            loop {
                match self.next_reply(&mut replies, ty, false, end) {
                    Ok(Heard::Reply(_)) => {}
                    Ok(Heard::Silence) => break,
                    Ok(Heard::Closed) | Err(_) => {
                        self.state.dialogue.is_out_of_step = true;
                        break;
                    }
                }
            }
        }
        if std::mem::take(&mut self.state.dialogue.is_out_of_step) {
            device(self.element)?.hang_up();
            self.record(Record::Note("the TEARDOWN goes on a new connection".into()));
        }
        Ok(())
    }

    /// A device that cannot be reached is at fault only if the case has sent it something.
    fn connect_to_device(&mut self) -> StepResult {
        match device(self.element)?.connect() {
            Err(error) if self.state.dialogue.sent > 0 => {
                Err(StepError::failure(Symptom::NoReply, "a connection", error))
            }
            outcome => Ok(outcome?),
        }
    }

    /// Fails if something has come since the last line ended, which would be taken for a reply to the next message.
    fn check_nothing_is_left(&mut self, ty: TypeId) -> StepResult {
        let now = self.now();
        let mut replies = Replies { sent_at: now, ..Replies::default() };
        match self.next_reply(&mut replies, ty, false, now)? {
            Heard::Silence => Ok(()),
            Heard::Reply(reply) => Err(failure(Symptom::UnwantedReply, "nothing before this message", &reply.text)),
            Heard::Closed if self.state.dialogue.sent == 0 => {
                Err(RigError::link("the device closed the connection before the first message").into())
            }
            Heard::Closed => Err(failure(Symptom::NoReply, "an open connection", "the device had closed it")),
        }
    }

    fn receive_replies(&mut self, check: &ReplyCheck<'_>, line: &mut RunningLine<'_>) -> StepResult {
        let ReplyCheck { expectation, ty, is_followed } = *check;
        let times = self.reply_times()?;
        let limit = expectation.within.map_or(times.timeout, |within| within.max(times.timeout));
        let (least, most) = expectation.replies().into_inner();
        for count in 0..most {
            let replies = &mut line.messages;
            let is_required = count < least;
            let end =
                if is_required || is_followed { replies.sent_at + limit } else { replies.last_at + times.silence };
            let so_far = if count > 0 { format!("{count} of them, and then ") } else { String::new() };
            let unmet = |symptom, actual: &str| failure(symptom, expectation.wording(), &format!("{so_far}{actual}"));
            let reply = match self.next_reply(replies, ty, true, end)? {
                Heard::Reply(reply) => reply,
                Heard::Silence | Heard::Closed if !is_required => break,
                Heard::Closed => return Err(unmet(Symptom::NoReply, "the device closed the connection")),
                Heard::Silence => {
                    return Err(match self.next_reply(replies, ty, false, end)? {
                        Heard::Reply(part) => {
                            unmet(Symptom::NoReply, &format!("only {} within {}", part.text, time_text(limit)))
                        }
                        _ => unmet(Symptom::NoReply, &format!("nothing within {}", time_text(limit))),
                    });
                }
            };
            let value = self.value_in(&reply, ty)?;
            self.check_references(expectation)?;
            match expectation.pattern.test(self.past(), ty, value) {
                Ok(()) => {}
                Err(mismatch) if is_required => {
                    return Err(unmet(Symptom::WrongReply, &format!("{}: {mismatch}", abridged(&reply.text))));
                }
                Err(_) => {
                    replies.held = Some(reply);
                    break;
                }
            }
            let delay = replies.last_at.saturating_sub(replies.sent_at);
            if delay > expectation.within.unwrap_or(limit) && (expectation.within.is_some() || !is_required) {
                let delay = Duration::from_millis(delay.as_millis() as u64);
                return Err(unmet(Symptom::Late, &format!("a reply after {}", time_text(delay))));
            }
            self.remember_reply(line.index, ty, value.clone());
        }
        Ok(())
    }

    /// Makes a reply the one that `label.REPLY` means.
    fn remember_reply(&mut self, line: usize, ty: TypeId, value: Value) {
        let history = &mut self.state.progress.history[line];
        if history.form.reply != Some(ty) {
            history.form = Arc::new(Form { reply: Some(ty), ..Form::clone(&history.form) });
        }
        history.reply = Some(value);
    }

    fn listen(&mut self, listening: &Listening<'_>, line: &mut RunningLine<'_>) -> StepResult {
        let Some(shown_as) = listening.shown_as else { return Ok(()) };
        if !line.step.form.is_message() {
            line.messages.sent_at = self.now();
        }
        let times = self.reply_times()?;
        let period = match listening.period {
            ListeningPeriod::Settle => times.settle,
            ListeningPeriod::Silence => times.silence,
            ListeningPeriod::Within(time) => time,
        };
        let end = line.messages.last_at + period;
        let (ty, is_judged) = match &listening.unwanted {
            UnwantedReplies::Matching(ty, _) => (*ty, true),
            UnwantedReplies::None | UnwantedReplies::All => (shown_as, false),
        };
        loop {
            match (self.next_reply(&mut line.messages, ty, is_judged, end)?, &listening.unwanted) {
                (Heard::Reply(_), UnwantedReplies::None) => {}
                (Heard::Reply(reply), UnwantedReplies::All) => {
                    let expected = if listening.follows_replies { "no further reply" } else { "NO REPLY" };
                    return Err(failure(Symptom::UnwantedReply, expected, &reply.text));
                }
                (Heard::Reply(reply), UnwantedReplies::Matching(_, bans)) => self.check_bans(bans, &reply, ty)?,
                (Heard::Closed, _) => {
                    self.state.dialogue.is_out_of_step = true;
                    let rest = end.saturating_sub(self.now());
                    return if listening.outlasts_connection { self.pause(rest) } else { Ok(()) };
                }
                (Heard::Silence, _) => break,
            }
        }
        // The start of a reply that cannot be judged must not pass for silence.
        match is_judged.then(|| self.next_reply(&mut line.messages, ty, false, end)).transpose()? {
            Some(Heard::Reply(part)) => Err(failure(Symptom::Malformed, "a whole reply, or none", &part.text)),
            _ => Ok(()),
        }
    }

    fn check_bans(&self, bans: &[&Expectation], reply: &Received, ty: TypeId) -> StepResult {
        let value = self.value_in(reply, ty)?;
        for ban in bans {
            if self.matches(ban, ty, value)? {
                return Err(failure(Symptom::UnwantedReply, ban.wording(), &reply.text));
            }
        }
        Ok(())
    }

    fn value_in<'r>(&self, reply: &'r Received, ty: TypeId) -> StepResult<&'r Value> {
        reply.value.as_ref().map_err(|why| {
            let expected = format!("a value of {}", self.model.schema.type_name(ty));
            let text = abridged(reply.text.trim_end_matches(&format!(": {why}")));
            StepError::failure(Symptom::Malformed, expected, format!("{text}: {why}"))
        })
    }

    /// Waits until the time `end` for the next reply, and journals it. With `is_framed`, only a whole value of `ty` is a
    /// reply. Otherwise any octets are, and the type serves only to show them.
    fn next_reply(&mut self, replies: &mut Replies, ty: TypeId, is_framed: bool, end: Duration) -> StepResult<Heard> {
        if let Some(reply) = replies.held.take() {
            return Ok(Heard::Reply(reply));
        }
        let encoding = self.state.dialogue.encoding;
        let syntax = is_framed.then_some(MessageSyntax { ty, encoding });
        let (octets, mut reply) = loop {
            self.check_may_continue()?;
            let left = end.saturating_sub(self.now());
            let wait = self.next_wait_slice(left);
            let reception = device(self.element)?.receive(syntax, wait);
            let (reply, octets) = match reception.inspect_err(|error| self.record(Record::Note(error.to_string())))? {
                Reception::Nothing if left.is_zero() => return Ok(Heard::Silence),
                Reception::Nothing => continue,
                Reception::Closed => {
                    self.note_closed();
                    return Ok(Heard::Closed);
                }
                Reception::Undelivered(why) => return Err(self.undelivered(why)),
                Reception::Reply(octets) => (self.decode_reply(encoding, ty, &octets), octets),
                Reception::Transcoded(octets) => (self.decode_reply(Encoding::Ber, ty, &octets), octets),
                Reception::Broken(octets, why) => {
                    let text = if octets.is_empty() { "a reply".into() } else { in_hex(&octets) };
                    (Received { text: format!("{text}: {why}"), value: Err(why) }, octets)
                }
            };
            break (octets, reply);
        };
        if !is_framed && reply.value.is_ok() {
            reply.text += &format!(", if it is a value of {}", self.model.schema.type_name(ty));
        }
        replies.last_at = self.now();
        self.record_reply(replies, &reply, &octets);
        replies.count += 1;
        replies.octets += octets.len();
        if replies.count > MOST_REPLIES || replies.octets > MOST_OCTETS {
            self.state.dialogue.is_out_of_step = true;
            let limits = format!("at most {MOST_REPLIES} replies, of {} MiB in all", MOST_OCTETS >> 20);
            return Err(failure(Symptom::UnwantedReply, &limits, "more than that"));
        }
        Ok(Heard::Reply(reply))
    }

    /// If the case's first message reached nobody, the device was gone before the case, and the case is not to blame.
    fn undelivered(&mut self, why: String) -> StepError {
        let why = format!("the message was not delivered: {why}");
        self.record(Record::Note(why.clone()));
        if self.state.dialogue.sent > 1 {
            failure(Symptom::NoReply, "a device that takes the message", &why)
        } else {
            RigError::link(why).into()
        }
    }

    fn note_closed(&mut self) {
        self.record(Record::Note("the device has closed the connection".into()));
        if let Some(transcript) = &mut self.state.transcript {
            transcript.messages.push(HandMessage::Closed);
        }
    }

    fn decode_reply(&self, encoding: Encoding, ty: TypeId, octets: &[u8]) -> Received {
        let schema = &self.model.schema;
        match encoding.decode(schema, ty, octets).map(|decoded| decoded.value) {
            Ok(value) => {
                let text = self.model.value_to_string(ty, &value);
                let conformance = schema.conform(ty, &value, Strictness::Received);
                Received { text, value: conformance.map(|()| value).map_err(|violation| violation.to_string()) }
            }
            Err(error) => Received { text: in_hex(octets), value: Err(error.to_string()) },
        }
    }

    /// Journals a reply, unless the `earlier` ones have used up the room for that.
    fn record_reply(&mut self, earlier: &Replies, reply: &Received, octets: &[u8]) {
        if earlier.count >= MOST_JOURNALLED || earlier.octets >= MOST_OCTETS_JOURNALLED {
            return;
        }
        let kept = if reply.value.is_ok() { octets } else { &octets[..octets.len().min(MOST_OCTETS_JOURNALLED)] };
        let micros = micros(earlier.last_at.saturating_sub(earlier.sent_at));
        self.record(Record::Reply { micros, message: Message { text: reply.text.clone(), ber: hex::encode(kept) } });
        if let Some(transcript) = &mut self.state.transcript {
            transcript.messages.push(HandMessage::Reply(reply.text.clone()));
        }
        if earlier.count + 1 == MOST_JOURNALLED || earlier.octets + octets.len() >= MOST_OCTETS_JOURNALLED {
            self.record(Record::Note("any further replies to this message are judged, but not journalled".into()));
        }
    }
}

fn failure(symptom: Symptom, expected: &str, actual: &str) -> StepError {
    StepError::failure(symptom, expected, abridged(actual))
}

fn abridged(text: &str) -> String {
    text.char_indices().nth(LONGEST_REASON).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

fn in_hex(octets: &[u8]) -> String {
    match octets.split_at_checked(MOST_OCTETS_SHOWN) {
        Some((shown, rest)) if !rest.is_empty() => {
            format!("'{}'H and {} more octets", hex::encode_upper(shown), rest.len())
        }
        _ => format!("'{}'H", hex::encode_upper(octets)),
    }
}
