//! Streams cases as a script, as JSON lines or as bare BER, in constant memory.

mod case;
mod compile;
mod tape;

use std::borrow::Borrow;
use std::io::{self, Write};
use std::ops::Range;

use itertools::Itertools;
use num_bigint::BigUint;
use specline_asn1::{Kind, TypeId};
use specline_case::script::test_line;
use specline_case::{Case, Step};
use specline_gdmo::Model;
use specline_space::Point;

use self::tape::{Syntax, Tape};
use crate::suite::Stretch;

use self::case::{Trigger, json_opening, triggers, write_case};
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

/// How a line's value is kept up to date.
enum Source<'p> {
    Constant,
    Tapes(Box<Tapes<'p>>),
    /// It depends on other lines, or has no encoding of its own.
    Afresh,
}

struct Tapes<'p> {
    octets: Tape<'p>,
    text: Option<Tape<'p>>,
    sent: Sent<'p>,
}

/// How a line's encoding as it is sent is kept up to date.
enum Sent<'p> {
    /// It is not printed, or the type has no real.
    Same,
    Tape(Tape<'p>),
    /// The type has an open type, and only the whole value shows whether that holds a real.
    FromOctets(TypeId),
}

struct Printer<'p> {
    plan: &'p TestPlan<'p>,
    format: Format,
    sources: Vec<Source<'p>>,
    triggers: Vec<Trigger>,
    /// For each node, its line and where each tape resumes when the node changes.
    resume: Vec<[u32; 4]>,
    opening: Vec<u8>,
}

impl<'p> Printer<'p> {
    fn new(plan: &'p TestPlan<'p>, format: Format) -> Self {
        let mut resume: Vec<[u32; 4]> = vec![];
        let mut sources = vec![];
        for (index, line) in plan.lines.iter().enumerate() {
            let mut note = |column: usize, node: specline_space::NodeId, value: usize| {
                resume.resize(resume.len().max(node.index() + 1), [0; 4]);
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
                    let text = syntax.map(|syntax| {
                        compile::compile(plan.model, root, syntax, &mut |node, step| note(2, node, step))
                    });
                    let schema = &plan.model.schema;
                    let sent = match line.form.syntax.filter(|_| format != Format::Trig) {
                        Some(ty) if schema.reaches(ty, |ty| matches!(schema.kind(ty), Kind::Open)) => {
                            Sent::FromOctets(ty)
                        }
                        Some(ty) if schema.reaches(ty, |ty| matches!(schema.kind(ty), Kind::Real)) => {
                            let resume = &mut |node, step| note(3, node, step);
                            Sent::Tape(compile::compile(plan.model, root, Syntax::SentBer, resume))
                        }
                        _ => Sent::Same,
                    };
                    Source::Tapes(Box::new(Tapes { octets, text, sent }))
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
                changed.map_or([0; 4], |node| self.resume.get(node.index()).copied().unwrap_or_default()),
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
    fn update(&mut self, point: &Point, [first, mut octets_from, mut text_from, mut sent_from]: [u32; 4]) {
        for index in first as usize..self.sources.len() {
            let trigger = &mut self.triggers[index];
            match &mut self.sources[index] {
                Source::Constant => {}
                Source::Tapes(tapes) => {
                    tapes.octets.play(point, octets_from as usize, &mut trigger.octets);
                    if let Some(text) = &mut tapes.text {
                        text.play(point, text_from as usize, &mut trigger.text);
                    }
                    match &mut tapes.sent {
                        Sent::Same => {}
                        Sent::Tape(sent) => sent.play(point, sent_from as usize, trigger.sent.get_or_insert_default()),
                        Sent::FromOctets(ty) => {
                            trigger.sent = self.plan.model.schema.octets_to_send(*ty, &trigger.octets)
                        }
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
            (octets_from, text_from, sent_from) = (0, 0, 0);
        }
    }
}
