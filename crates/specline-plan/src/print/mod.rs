//! Streams cases as a script, as JSON lines or as bare encodings, in constant memory.

mod case;
mod compile;
mod packed;
mod program;
mod tape;

use std::borrow::Borrow;
use std::io::{self, Write};
use std::ops::Range;

use itertools::Itertools;
use num_bigint::BigUint;
use specline_asn1::{Kind, Pieces, TypeId};
use specline_case::script::test_line;
use specline_case::{Case, Step, Verb};
use specline_gdmo::Model;
use specline_space::{NodeId, Point};

use self::case::{Trigger, json_opening, triggers, unencodable, write_case};
use self::packed::PackedTape;
use self::tape::{Syntax, Tape};
use crate::suite::CaseRange;
use crate::tree::Node;
use crate::{ExpandedPlan, TestPlan};

/// How cases are written. docs/formats.md defines each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A trigger script, without its header.
    Trig,
    /// One JSON object on each line.
    Jsonl,
    /// The triggers' values, one after another, each in the encoding of its test.
    Octets,
}

/// Output is written in pieces of about this size.
const CHUNK: usize = 1 << 16;

impl ExpandedPlan<'_> {
    /// Writes the cases with these ranks.
    pub fn print(&self, format: Format, ranks: Range<BigUint>, out: &mut dyn Write) -> io::Result<()> {
        let mut buffer = Vec::with_capacity(2 * CHUNK);
        let mut current: Option<Printer<'_>> = None;
        let mut case_ranges = self.case_ranges(ranks).peekable();
        while let Some(range) = case_ranges.next() {
            let plan = range.selection.plan;
            if range.selection.has_rules() {
                let others = case_ranges.peeking_take_while(|next| std::ptr::eq(next.selection.plan, plan));
                let cases = std::iter::once(range).chain(others).flat_map(CaseRange::cases).map(|(case, _)| case);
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
            printer.print(&range, &mut buffer, out)?;
        }
        out.write_all(&buffer)
    }
}

/// Writes any cases, as [`ExpandedPlan::print`] writes those of a plan.
pub fn print_cases(
    model: &Model,
    format: Format,
    cases: impl IntoIterator<Item = impl Borrow<Case>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut buffer = vec![];
    let mut test = None;
    for case in cases {
        let case: &Case = case.borrow();
        if format == Format::Trig && test.replace(case.test.clone()).is_none_or(|last| last != case.test) {
            writeln!(buffer, "\n{}", test_line(&case.test))?;
        }
        write_case(format, &json_opening(case), &triggers(model, format, case)?, &mut buffer);
        flush_if_full(&mut buffer, out)?;
    }
    out.write_all(&buffer)
}

#[inline]
fn flush_if_full(buffer: &mut Vec<u8>, out: &mut dyn Write) -> io::Result<()> {
    if buffer.len() >= CHUNK {
        out.write_all(buffer)?;
        buffer.clear();
    }
    Ok(())
}

/// How a line's printed value is updated from one case to the next.
enum LineSource<'p> {
    Constant,
    Tapes(Box<Tapes<'p>>),
    /// The value is built and encoded anew for each case. It depends on other lines, or it is the attribute list of a
    /// CREATE.
    Afresh,
}

struct Tapes<'p> {
    /// The value's BER, unless only another encoding is printed.
    octets: Option<Tape<'p>>,
    /// The value in its test's encoding, if that is not BER and is printed.
    packed: Option<PackedTape<'p>>,
    text: Option<Tape<'p>>,
    sent: Sent<'p>,
}

/// How the encoding that is sent is updated. It differs from the encoding that identifies the case only in its reals.
enum Sent<'p> {
    /// There is nothing to do: the format does not print it, or the type has no real.
    Same,
    Tape(Tape<'p>),
    /// The type contains an open type, so only the whole encoding shows whether it holds a real.
    FromOctets(TypeId),
}

/// Where printing resumes: at which line, and at which step of each of that line's tapes.
#[derive(Clone, Copy, Default)]
struct ResumePoint {
    line: u32,
    octets: u32,
    text: u32,
    sent: u32,
    packed: u32,
}

/// The resume point of a node. The table grows as needed.
fn resume_point(table: &mut Vec<ResumePoint>, node: NodeId) -> &mut ResumePoint {
    if table.len() <= node.index() {
        table.resize(node.index() + 1, ResumePoint::default());
    }
    &mut table[node.index()]
}

impl<'p> Tapes<'p> {
    /// Compiles the tapes that `format` needs for a line's tree, and notes in `resume` where each node is read.
    fn new(
        plan: &'p TestPlan<'p>,
        root: &'p Node,
        syntax: Option<TypeId>,
        format: Format,
        resume: &mut Vec<ResumePoint>,
    ) -> Self {
        let model = plan.model;
        let pieces = Pieces::of(&model.schema, plan.test.encoding).filter(|_| format != Format::Trig);
        let packed = pieces.map(|pieces| {
            let (tape, steps) = PackedTape::compile(model, root, pieces);
            for (node, step) in steps {
                resume_point(resume, node).packed = step as u32;
            }
            tape
        });
        if packed.is_some() && format == Format::Octets {
            return Self { octets: None, packed, text: None, sent: Sent::Same };
        }
        let mut tape = |syntax: Syntax| {
            let (tape, steps) = compile::compile(model, root, syntax);
            for (node, step) in steps {
                let point = resume_point(resume, node);
                match syntax {
                    Syntax::Ber => point.octets = step as u32,
                    Syntax::Json | Syntax::Notation => point.text = step as u32,
                    Syntax::SentBer => point.sent = step as u32,
                }
            }
            tape
        };
        let octets = Some(tape(Syntax::Ber));
        let text = match format {
            Format::Trig => Some(tape(Syntax::Notation)),
            Format::Jsonl => Some(tape(Syntax::Json)),
            Format::Octets => None,
        };
        let schema = &model.schema;
        let sent = match syntax.filter(|_| format != Format::Trig) {
            Some(ty) if schema.reaches(ty, |ty| matches!(schema.kind(ty), Kind::Open)) => Sent::FromOctets(ty),
            Some(ty) if schema.reaches(ty, |ty| matches!(schema.kind(ty), Kind::Real)) => {
                Sent::Tape(tape(Syntax::SentBer))
            }
            _ => Sent::Same,
        };
        Self { octets, packed, text, sent }
    }
}

/// Prints the cases of one test. From one case to the next, it rewrites only what has changed.
struct Printer<'p> {
    plan: &'p TestPlan<'p>,
    format: Format,
    sources: Vec<LineSource<'p>>,
    triggers: Vec<Trigger>,
    /// For each node of the space, where printing resumes when the pick of that node changes.
    resume: Vec<ResumePoint>,
    opening: Vec<u8>,
}

impl<'p> Printer<'p> {
    fn new(plan: &'p TestPlan<'p>, format: Format) -> Self {
        let mut resume = vec![];
        let mut sources = vec![];
        for (index, line) in plan.lines.iter().enumerate() {
            let Some(root) = &line.root else {
                sources.push(LineSource::Constant);
                continue;
            };
            root.walk(true, &mut |_, node| resume_point(&mut resume, node.id).line = index as u32);
            let has_reference = root.any(&|node| !node.references().is_empty());
            if has_reference || line.form.operation.verb() == Verb::Create {
                sources.push(LineSource::Afresh);
            } else {
                let tapes = Tapes::new(plan, root, line.form.syntax, format, &mut resume);
                sources.push(LineSource::Tapes(Box::new(tapes)));
            }
        }
        Self { plan, format, triggers: vec![], sources, resume, opening: vec![] }
    }

    fn print(&mut self, range: &CaseRange<'_>, buffer: &mut Vec<u8>, out: &mut dyn Write) -> io::Result<()> {
        let model = self.plan.model;
        let format = self.format;
        let mut points = range.points();
        let mut is_framed = false;
        while let Some((point, changed)) = points.next() {
            if !is_framed {
                is_framed = true;
                let case = range.case(self.plan.steps(point).into_iter().enumerate().collect());
                self.opening = json_opening(&case);
                self.triggers = triggers(model, format, &case)?;
            }
            let resume = changed.and_then(|node| self.resume.get(node.index()).copied());
            self.update(point, resume.unwrap_or_default())?;
            write_case(format, &self.opening, &self.triggers, buffer);
            flush_if_full(buffer, out)?;
        }
        for case in range.invalid.iter().map(|steps| range.case(steps.clone())) {
            write_case(format, &json_opening(&case), &triggers(model, format, &case)?, buffer);
            flush_if_full(buffer, out)?;
        }
        Ok(())
    }

    /// Rewrites the line that changed, from the node that changed, and then all later lines.
    #[inline]
    fn update(&mut self, point: &Point, mut from: ResumePoint) -> io::Result<()> {
        for index in from.line as usize..self.sources.len() {
            let trigger = &mut self.triggers[index];
            match &mut self.sources[index] {
                LineSource::Constant => {}
                LineSource::Tapes(tapes) => {
                    if let Some(octets) = &mut tapes.octets {
                        octets.play(point, from.octets as usize, &mut trigger.octets);
                    }
                    if let Some(packed) = &mut tapes.packed {
                        let played = packed.play(point, from.packed as usize, &mut trigger.packed);
                        played.map_err(|why| unencodable(self.plan.test.encoding, &why))?;
                    }
                    if let Some(text) = &mut tapes.text {
                        text.play(point, from.text as usize, &mut trigger.text);
                    }
                    match &mut tapes.sent {
                        Sent::Same => {}
                        Sent::Tape(sent) => sent.play(point, from.sent as usize, trigger.sent.get_or_insert_default()),
                        Sent::FromOctets(ty) => {
                            trigger.sent = self.plan.model.schema.octets_to_send(*ty, &trigger.octets)
                        }
                    }
                }
                LineSource::Afresh => {
                    let value = self.plan.values(point, index + 1).pop().flatten();
                    trigger.fill(
                        self.plan.model,
                        self.format,
                        &Step { form: self.plan.lines[index].form.clone(), at: None, value, invalid: None },
                    )?;
                }
            }
            from = ResumePoint::default();
        }
        Ok(())
    }
}
