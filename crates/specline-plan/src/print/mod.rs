//! Streams cases as a script, as JSON lines or as bare BER, in constant memory.

mod compile;
mod tape;

use std::borrow::Borrow;
use std::io::{self, Write};
use std::ops::Range;

use itertools::Itertools;
use num_bigint::BigUint;
use specline_asn1::json;
use specline_case::script::test_line;
use specline_case::{Address, Case, CaseId, Flow, Layout, Operation, Step};
use specline_gdmo::Model;
use specline_space::Point;

use self::tape::{Syntax, Tape};
use crate::suite::Stretch;

use crate::{Suite, TestPlan};

/// How cases are written. docs/formats.md defines each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A trigger script, without its header.
    Trig,
    /// A JSON object to a line.
    Jsonl,
    /// The triggers' encodings, end to end.
    Ber,
}

/// Output is handed on in pieces of about this size.
const CHUNK: usize = 1 << 16;

impl Suite<'_> {
    /// Writes the cases with these ranks.
    pub fn print(&self, format: Format, ranks: Range<BigUint>, out: &mut dyn Write) -> io::Result<()> {
        let mut buffer = Vec::with_capacity(2 * CHUNK);
        let mut current: Option<Printer<'_>> = None;
        let mut stretches = self.stretches(ranks).peekable();
        while let Some(stretch) = stretches.next() {
            let plan = stretch.selection.plan;
            if stretch.selection.has_rules() {
                let others = stretches.peeking_take_while(|next| std::ptr::eq(next.selection.plan, plan));
                let cases = std::iter::once(stretch).chain(others).flat_map(Stretch::cases).map(|(case, _)| case);
                out.write_all(&std::mem::take(&mut buffer))?;
                print_cases(plan.model, format, cases, out)?;
                continue;
            }
            let printer = match current.take().filter(|printer| std::ptr::eq(printer.plan, plan)) {
                Some(same) => current.insert(same),
                None => {
                    if format == Format::Trig {
                        writeln!(buffer, "\n{}", test_line(&plan.test))?;
                    }
                    current.insert(Printer::new(plan, format))
                }
            };
            printer.print(&stretch, &mut buffer, out)?;
        }
        out.write_all(&buffer)
    }
}

/// Writes any cases, as [`Suite::print`] writes those of a plan.
pub fn print_cases(
    model: &Model,
    format: Format,
    cases: impl IntoIterator<Item = impl Borrow<Case>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (mut buffer, mut test) = (vec![], None);
    for case in cases {
        let case: &Case = case.borrow();
        if format == Format::Trig && test.replace(case.test.clone()).is_none_or(|last| last != case.test) {
            writeln!(buffer, "\n{}", test_line(&case.test))?;
        }
        write_case(format, &json_opening(case), &triggers(model, format, case), &mut buffer);
        hand_on(&mut buffer, out)?;
    }
    out.write_all(&buffer)
}

#[inline]
fn hand_on(buffer: &mut Vec<u8>, out: &mut dyn Write) -> io::Result<()> {
    if buffer.len() < CHUNK { Ok(()) } else { out.write_all(buffer).map(|()| buffer.clear()) }
}

fn triggers(model: &Model, format: Format, case: &Case) -> Vec<Trigger> {
    let trigger = |(step, layout)| {
        let mut trigger = Trigger::default();
        trigger.frame(model, format, step, &layout);
        trigger.fill(model, format, step);
        trigger
    };
    case.steps.iter().zip(case.layout()).map(trigger).collect()
}

/// One trigger of the case at hand.
#[derive(Default)]
struct Trigger {
    heading: u64,
    before: Vec<u8>,
    after: Vec<u8>,
    /// Its encoding, or if it has none yet what identifies it instead.
    octets: Vec<u8>,
    is_encoded: bool,
    text: Vec<u8>,
}

impl Trigger {
    /// Sets all but its value.
    fn frame(&mut self, model: &Model, format: Format, step: &Step, layout: &Layout) {
        let (form, operation) = (&step.form, step.form.operation);
        self.heading = layout.mark(CaseId::heading(model, form, step.at.as_ref()));
        (self.before, self.after) = match format {
            Format::Ber => (vec![], vec![]),
            Format::Trig => {
                let indent = &layout.before[layout.before.trim_end_matches(' ').len()..];
                let (before, after) = step.indented_frame(model, &format!("    {indent}"));
                let [opening, closing] = [&layout.before, &layout.after].map(|text| text.replace('\n', "\n    "));
                (format!("    {opening}{before}").into_bytes(), format!("{after}{closing}\n").into_bytes())
            }
            Format::Jsonl => {
                let (verb, phase) =
                    (operation.verb().keyword().to_lowercase(), form.phase.keyword().map(str::to_lowercase));
                let (at, expect) = (
                    step.at.as_ref().map(|at| Address::to_string(at, model)),
                    Some(form.closing()).filter(|text| !text.is_empty()),
                );
                let class = operation.class().map(|class| model[class].head.name());
                let mut before = b"{".to_vec();
                for (key, text) in [
                    ("op", Some(&*verb)),
                    ("class", class),
                    ("name", Some(operation.name(model))),
                    ("at", at.as_deref()),
                    ("phase", phase.as_deref()),
                    ("invalid", step.invalid.as_deref()),
                    ("expect", expect.as_deref().map(str::trim)),
                ] {
                    if text.is_some() || key == "class" {
                        json::write_key(key, &mut before);
                        if let Some(text) = text {
                            json::write_string(text, &mut before)
                        } else {
                            before.extend(b"null")
                        }
                        before.push(b',');
                    }
                }
                if let Operation::Wait(_, time) = operation {
                    before.extend(format!("\"seconds\":{},", time.as_secs_f64()).bytes());
                }
                json::write_key("value", &mut before);
                (before, b"}".to_vec())
            }
        };
    }

    /// Sets its value the slow way, which serves for any.
    fn fill(&mut self, model: &Model, format: Format, step: &Step) {
        self.is_encoded = !step.value.as_ref().is_some_and(|value| value.is_deferred());
        self.octets = step.identifying_octets(model);
        self.text.clear();
        match (format, step.form.syntax.zip(step.value.as_ref())) {
            (Format::Jsonl, Some((syntax, value))) => json::write(&model.schema, syntax, value, &mut self.text),
            (Format::Jsonl, None) => self.text.extend(b"null"),
            (Format::Trig, _) => self.text.extend(step.value_text(model).unwrap_or_default().bytes()),
            (Format::Ber, _) => {}
        }
    }
}

/// How a line's value is kept up to date.
enum Source<'p> {
    Constant,
    Tapes(Box<(Tape<'p>, Option<Tape<'p>>)>),
    /// It depends on other lines, or has no encoding of its own.
    Afresh,
}

struct Printer<'p> {
    plan: &'p TestPlan<'p>,
    format: Format,
    sources: Vec<Source<'p>>,
    triggers: Vec<Trigger>,
    /// For each node, its line and where each tape resumes when the node changes.
    resume: Vec<[u32; 3]>,
    opening: Vec<u8>,
}

impl<'p> Printer<'p> {
    fn new(plan: &'p TestPlan<'p>, format: Format) -> Self {
        let mut resume: Vec<[u32; 3]> = vec![];
        let mut sources = vec![];
        for (index, line) in plan.lines.iter().enumerate() {
            let mut note = |column: usize, node: specline_space::NodeId, value: usize| {
                resume.resize(resume.len().max(node.index() + 1), [0; 3]);
                resume[node.index()][column] = value as u32;
            };
            line.root.iter().for_each(|root| root.walk(true, &mut |_, node| note(0, node.id, index)));
            let is_irregular = |node: &crate::tree::Node| !node.references().is_empty();
            sources.push(match &line.root {
                None => Source::Constant,
                Some(root) if root.any(&is_irregular) || line.form.operation.verb() == specline_case::Verb::Create => {
                    Source::Afresh
                }
                Some(root) => {
                    let octets = compile::compile(plan.model, root, Syntax::Ber, &mut |node, step| note(1, node, step));
                    let syntax = [Some(Syntax::Notation), Some(Syntax::Json), None][format as usize];
                    Source::Tapes(Box::new((
                        octets,
                        syntax.map(|syntax| {
                            compile::compile(plan.model, root, syntax, &mut |node, step| note(2, node, step))
                        }),
                    )))
                }
            });
        }
        Self { plan, format, triggers: vec![], sources, resume, opening: vec![] }
    }

    fn print(&mut self, stretch: &Stretch<'_>, buffer: &mut Vec<u8>, out: &mut dyn Write) -> io::Result<()> {
        let (model, format) = (self.plan.model, self.format);
        let (mut points, mut is_framed) = (stretch.points(), false);
        while let Some((point, changed)) = points.next() {
            if !std::mem::replace(&mut is_framed, true) {
                let case = stretch.case(self.plan.steps(point).into_iter().enumerate().collect());
                (self.opening, self.triggers) = (json_opening(&case), triggers(model, format, &case));
            }
            self.update(
                point,
                changed.map_or([0; 3], |node| self.resume.get(node.index()).copied().unwrap_or_default()),
            );
            write_case(format, &self.opening, &self.triggers, buffer);
            hand_on(buffer, out)?;
        }
        for case in stretch.invalid.iter().map(|steps| stretch.case(steps.clone())) {
            write_case(format, &json_opening(&case), &triggers(model, format, &case), buffer);
            hand_on(buffer, out)?;
        }
        Ok(())
    }

    /// Redoes the line that changed from where it changed, and the lines after it.
    #[inline]
    fn update(&mut self, point: &Point, [first, mut octets_from, mut text_from]: [u32; 3]) {
        for index in first as usize..self.sources.len() {
            let trigger = &mut self.triggers[index];
            match &mut self.sources[index] {
                Source::Constant => {}
                Source::Tapes(tapes) => {
                    tapes.0.play(point, octets_from as usize, &mut trigger.octets);
                    if let Some(text) = &mut tapes.1 {
                        text.play(point, text_from as usize, &mut trigger.text);
                    }
                }
                Source::Afresh => {
                    let value = self.plan.values(point, index + 1).pop().flatten();
                    trigger.fill(
                        self.plan.model,
                        self.format,
                        &Step { form: self.plan.lines[index].form.clone(), at: None, value, invalid: None },
                    );
                }
            }
            (octets_from, text_from) = (0, 0);
        }
    }
}

fn json_opening(case: &Case) -> Vec<u8> {
    let test = &case.test;
    let mut opening = b"\",\"test\":".to_vec();
    json::write_string(&test.name, &mut opening);
    for (index, requirement) in test.requirements.iter().enumerate() {
        opening.extend(if index == 0 { &b",\"requirements\":["[..] } else { b"," });
        json::write_string(requirement, &mut opening);
    }
    opening.extend((!test.requirements.is_empty()).then_some(b']'));
    if case.has_blocks() {
        opening.extend(format!(",\"flow\":{}", json_flow(&case.flow())).bytes());
    }
    opening.extend(b",\"steps\":[");
    opening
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

#[inline]
fn write_case(format: Format, opening: &[u8], triggers: &[Trigger], out: &mut Vec<u8>) {
    if format == Format::Ber {
        return triggers
            .iter()
            .filter(|trigger| trigger.is_encoded)
            .for_each(|trigger| out.extend_from_slice(&trigger.octets));
    }
    let is_json = format == Format::Jsonl;
    out.extend_from_slice(if is_json { b"{\"id\":\"" } else { b"\nCASE " });
    out.extend_from_slice(
        &triggers.iter().fold(CaseId::default(), |id, trigger| id.then(trigger.heading, &trigger.octets)).digits(),
    );
    out.extend_from_slice(if is_json { opening } else { b"\n" });
    for (index, trigger) in triggers.iter().enumerate() {
        out.extend((is_json && index > 0).then_some(b','));
        out.extend_from_slice(&trigger.before);
        out.extend_from_slice(&trigger.text);
        if is_json && trigger.is_encoded {
            out.extend_from_slice(b",\"ber\":\"");
            let start = out.len();
            out.resize(start + 2 * trigger.octets.len(), 0);
            hex::encode_to_slice(&trigger.octets, &mut out[start..]).expect("there are two digits to an octet");
            out.push(b'"');
        } else if is_json {
            out.extend_from_slice(b",\"ber\":null");
        }
        out.extend_from_slice(&trigger.after);
    }
    out.extend_from_slice(if is_json { b"]}\n" } else { b"" });
}
