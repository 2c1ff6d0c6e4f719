//! Writes one case in each format. The text around a value is kept apart from the value, so that many cases can share
//! it.

use std::io;

use itertools::Itertools;
use specline_asn1::{Encoding, Unencodable, ber, json};
use specline_case::{Case, CaseId, Flow, Layout, Operation, Step};
use specline_gdmo::Model;

use super::Format;

/// The printed parts of one trigger of the current case.
#[derive(Default)]
pub(super) struct Trigger {
    heading: u64,
    before: Vec<u8>,
    after: Vec<u8>,
    /// The value's BER. If the value is known only when the case runs, this is its notation instead.
    pub octets: Vec<u8>,
    is_encoded: bool,
    /// The BER that is sent, if that may differ from `octets`. A real is sent in binary if that is exact.
    pub sent: Option<Vec<u8>>,
    /// The encoding of the trigger's test.
    encoding: Encoding,
    /// The value in that encoding, if that is not BER.
    pub packed: Vec<u8>,
    pub text: Vec<u8>,
}

impl Trigger {
    /// Sets the parts that do not depend on the value.
    fn frame(&mut self, model: &Model, format: Format, step: &Step, layout: &Layout) {
        self.heading = layout.mark(CaseId::heading(model, &step.form, step.at.as_ref()));
        (self.before, self.after) = match format {
            Format::Octets => (vec![], vec![]),
            Format::Trig => {
                let indent = &layout.before[layout.before.trim_end_matches(' ').len()..];
                let (before, after) = step.indented_frame(model, &format!("    {indent}"));
                let [opening, closing] = [&layout.before, &layout.after].map(|text| text.replace('\n', "\n    "));
                (format!("    {opening}{before}").into_bytes(), format!("{after}{closing}\n").into_bytes())
            }
            Format::Jsonl => (json_before_value(model, step), b"}".to_vec()),
        };
    }

    #[inline]
    fn sent(&self) -> &[u8] {
        self.sent.as_deref().unwrap_or(&self.octets)
    }

    /// Sets the value's text and encoding from a step. This is slower than a tape, but works for any value.
    pub(super) fn fill(&mut self, model: &Model, format: Format, step: &Step) -> io::Result<()> {
        self.is_encoded = !step.value.as_ref().is_some_and(|value| value.is_deferred());
        self.octets = step.identifying_octets(model);
        self.sent = None;
        if format != Format::Trig && self.is_encoded && ber::may_hold_decimal_real(&self.octets) {
            let typed = step.form.syntax.zip(step.value.as_ref());
            if let Some(value) = typed.and_then(|(syntax, value)| model.schema.value_to_send(syntax, value)) {
                step.form.encode(model, &value, self.sent.insert(vec![]));
            }
        }
        self.text.clear();
        match (format, step.form.syntax.zip(step.value.as_ref())) {
            (Format::Jsonl, Some((syntax, value))) => json::write(&model.schema, syntax, value, &mut self.text),
            (Format::Jsonl, None) => self.text.extend(b"null"),
            (Format::Trig, _) => self.text.extend(step.value_text(model).unwrap_or_default().bytes()),
            (Format::Octets, _) => {}
        }
        if format != Format::Trig && self.encoding != Encoding::Ber {
            let packed = step.encoded(model, self.encoding).transpose();
            self.packed = packed.map_err(|why| unencodable(self.encoding, &why))?.unwrap_or_default();
        }
        Ok(())
    }
}

/// The error that ends a stream at a value that has no encoding.
pub(super) fn unencodable(encoding: Encoding, why: &Unencodable) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("a value cannot be written in {encoding}: {why}"))
}

pub(super) fn triggers(model: &Model, format: Format, case: &Case) -> io::Result<Vec<Trigger>> {
    let trigger = |(step, layout)| {
        let mut trigger = Trigger { encoding: case.test.encoding, ..Trigger::default() };
        trigger.frame(model, format, step, &layout);
        trigger.fill(model, format, step).map(|()| trigger)
    };
    case.steps.iter().zip(case.layout()).map(trigger).collect()
}

pub(super) fn json_opening(case: &Case) -> Vec<u8> {
    let test = &case.test;
    let mut opening = b"\",\"test\":".to_vec();
    json::write_string(&test.name, &mut opening);
    for (index, requirement) in test.requirements.iter().enumerate() {
        opening.extend(if index == 0 { &b",\"requirements\":["[..] } else { b"," });
        json::write_string(requirement, &mut opening);
    }
    if !test.requirements.is_empty() {
        opening.push(b']');
    }
    if let Some(probe) = &test.probe {
        opening.extend(b",\"alive\":");
        json::write_string(probe.text(), &mut opening);
    }
    if case.has_blocks() {
        opening.extend(format!(",\"flow\":{}", json_flow(&case.flow())).bytes());
    }
    opening.extend(b",\"steps\":[");
    opening
}

/// A step's JSON object, up to and with the key of its value.
fn json_before_value(model: &Model, step: &Step) -> Vec<u8> {
    let form = &step.form;
    let operation = step.form.operation;
    let verb = form.operation_word();
    let phase = form.phase.keyword().map(str::to_lowercase);
    let at = step.at.as_ref().map(|at| at.to_string(model));
    let like = form.like.as_ref().map(|name| model.name_to_string(name));
    let scoping = form.scoping.as_ref().map(|scoping| scoping.to_string(model));
    let expect = Some(form.closing()).filter(|text| !text.is_empty());
    let mut before = b"{".to_vec();
    for (key, text) in [
        ("op", Some(&*verb)),
        ("class", operation.class().map(|class| model[class].head.name())),
        ("name", Some(operation.name(model))),
        ("at", at.as_deref()),
        ("like", like.as_deref()),
        ("scope", scoping.as_deref()),
        ("phase", phase.as_deref()),
        ("invalid", step.invalid.as_deref()),
        ("expect", expect.as_deref().map(str::trim)),
    ] {
        if text.is_some() || key == "class" {
            json::write_key(key, &mut before);
            match text {
                Some(text) => json::write_string(text, &mut before),
                None => before.extend(b"null"),
            }
            before.push(b',');
        }
    }
    if let Operation::Wait(_, time) = operation {
        before.extend(format!("\"seconds\":{},", time.as_secs_f64()).bytes());
    }
    json::write_key("value", &mut before);
    before
}

fn json_flow(sequence: &[Flow]) -> String {
    let part = |part: &Flow| match part {
        Flow::Step(index) => index.to_string(),
        Flow::Parallel(branches) => {
            format!("{{\"parallel\":[{}]}}", branches.iter().map(|own| json_flow(own)).join(","))
        }
        Flow::Deadline(time, body) => format!("{{\"within\":{},\"flow\":{}}}", time.as_secs_f64(), json_flow(body)),
    };
    format!("[{}]", sequence.iter().map(part).join(","))
}

/// Writes octets as a JSON string, or `null`.
#[inline(always)]
fn write_hexadecimal(octets: Option<&[u8]>, out: &mut Vec<u8>) {
    let Some(octets) = octets else { return out.extend_from_slice(b"null") };
    out.push(b'"');
    let start = out.len();
    out.resize(start + 2 * octets.len(), 0);
    hex::encode_to_slice(octets, &mut out[start..]).expect("there are two digits to an octet");
    out.push(b'"');
}

#[inline(always)]
pub(super) fn write_case(format: Format, opening: &[u8], triggers: &[Trigger], out: &mut Vec<u8>) {
    if format != Format::Octets {
        return write_text(format, opening, triggers, out);
    }
    for trigger in triggers.iter().filter(|trigger| trigger.is_encoded) {
        out.extend_from_slice(if trigger.encoding == Encoding::Ber { trigger.sent() } else { &trigger.packed });
    }
}

/// Writes a case of a script, or a line of JSON.
fn write_text(format: Format, opening: &[u8], triggers: &[Trigger], out: &mut Vec<u8>) {
    let is_json = format == Format::Jsonl;
    out.extend_from_slice(if is_json { b"{\"id\":\"" } else { b"\nCASE " });
    out.extend_from_slice(
        &triggers.iter().fold(CaseId::default(), |id, trigger| id.then(trigger.heading, &trigger.octets)).digits(),
    );
    out.extend_from_slice(if is_json { opening } else { b"\n" });
    for (index, trigger) in triggers.iter().enumerate() {
        if is_json && index > 0 {
            out.push(b',');
        }
        out.extend_from_slice(&trigger.before);
        out.extend_from_slice(&trigger.text);
        if is_json {
            out.extend_from_slice(b",\"ber\":");
            write_hexadecimal(trigger.is_encoded.then(|| trigger.sent()), out);
            if trigger.encoding != Encoding::Ber {
                out.push(b',');
                json::write_key(trigger.encoding.word(), out);
                write_hexadecimal(trigger.is_encoded.then_some(&trigger.packed), out);
            }
        }
        out.extend_from_slice(&trigger.after);
    }
    out.extend_from_slice(if is_json { b"]}\n" } else { b"" });
}
