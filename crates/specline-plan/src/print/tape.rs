//! A tree as a list of steps that write its value. Neighbouring cases share a beginning, so the steps are played again
//! only from the node that changed, and each leaf value is encoded once.

use num_traits::Zero;
use specline_asn1::{TypeId, Value, ber, json};
use specline_gdmo::Model;
use specline_space::{NodeId, Point};

use crate::domain::Domain;
use crate::tree::Node;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Ber,
    Json,
    Notation,
    /// BER as it is sent, with reals in binary where that is exact.
    SentBer,
}

impl Syntax {
    pub(super) fn is_ber(self) -> bool {
        matches!(self, Self::Ber | Self::SentBer)
    }

    pub(super) fn write(self, model: &Model, ty: TypeId, value: &Value, out: &mut Vec<u8>) {
        match self {
            Self::Ber => ber::write(&model.schema, ty, value, out),
            Self::SentBer => {
                let sent = model.schema.value_to_send(ty, value);
                ber::write(&model.schema, ty, sent.as_ref().unwrap_or(value), out);
            }
            Self::Json => json::write(&model.schema, ty, value, out),
            Self::Notation => out.extend(model.value_to_string(ty, value).bytes()),
        }
    }
}

pub(super) enum Step<'t> {
    Bytes(Box<[u8]>),
    Leaf(Box<Leaf<'t>>),
    /// Sets the length octet that the step before `contents` wrote.
    Length {
        contents: usize,
    },
    /// Writes the first bytes if nothing follows the step before `contents` yet, else the second.
    Separator {
        contents: usize,
        bytes: [&'static [u8]; 2],
    },
    /// Goes to the step for the node's pick.
    Branch(NodeId, Box<[usize]>),
    /// Goes to a step if the node's pick lies in a range.
    SkipIf(NodeId, std::ops::Range<u64>, usize),
    Jump(usize),
    /// Writes a subtree whose parts must be sorted, or compared with a default.
    Whole(&'t Node),
}

pub(super) struct Leaf<'t> {
    node: &'t Node,
    domain: &'t Domain,
    known: Vec<Box<[u8]>>,
    /// For a range too wide to remember: its first number, its step, and a value to reuse.
    progression: Option<(i64, i64, Value)>,
    scratch: Vec<u8>,
}

impl<'t> Leaf<'t> {
    /// Remembering more would make memory grow with the number of cases.
    const MOST_REMEMBERED: u64 = 4096;

    pub(super) fn new(node: &'t Node, domain: &'t Domain) -> Self {
        let progression = domain.as_progression().map(|(first, step)| (first, step, Value::integer(0)));
        Self { node, domain, known: vec![], progression, scratch: vec![] }
    }

    #[inline]
    fn bytes(&mut self, model: &Model, syntax: Syntax, point: &Point) -> &[u8] {
        let pick = point.pick(self.node.id) as usize;
        if self.known.get(pick).is_some_and(|bytes| !bytes.is_empty()) {
            &self.known[pick]
        } else {
            self.encode(model, syntax, point)
        }
    }

    fn encode(&mut self, model: &Model, syntax: Syntax, point: &Point) -> &[u8] {
        let pick = point.pick(self.node.id);
        self.scratch.clear();
        match &mut self.progression {
            Some((first, step, value)) => {
                if let Value::Integer(number) = value {
                    number.set_zero();
                    *number += *first + *step * pick as i64;
                }
                syntax.write(model, self.node.ty, value, &mut self.scratch);
            }
            None => syntax.write(
                model,
                self.node.ty,
                &self.domain.value(model, &point.wide_pick(self.node.id)),
                &mut self.scratch,
            ),
        }
        if pick < Self::MOST_REMEMBERED && self.domain.size().bits() <= 64 {
            self.known.resize(self.known.len().max(pick as usize + 1), Box::default());
            self.known[pick as usize] = self.scratch.as_slice().into();
        }
        &self.scratch
    }
}

pub(super) struct Tape<'t> {
    model: &'t Model,
    syntax: Syntax,
    steps: Vec<Step<'t>>,
    /// How much had been written when each step last began.
    marks: Vec<usize>,
    /// The last step to read a pick, and how many bytes it wrote, if that was a leaf.
    last_leaf: (usize, usize),
    /// A long length moves what follows it, and the marks no longer hold.
    has_moved: bool,
}

const NO_LEAF: (usize, usize) = (usize::MAX, 0);

impl<'t> Tape<'t> {
    pub(super) fn new(model: &'t Model, syntax: Syntax, steps: Vec<Step<'t>>) -> Self {
        Self { model, syntax, marks: vec![0; steps.len() + 1], steps, last_leaf: NO_LEAF, has_moved: false }
    }

    /// Brings `out`, which holds what this tape wrote last, up to date from step `from` on.
    #[inline]
    pub(super) fn play(&mut self, point: &Point, from: usize, out: &mut Vec<u8>) {
        if from == self.last_leaf.0
            && from > 0
            && let Step::Leaf(leaf) = &mut self.steps[from]
        {
            let bytes = leaf.bytes(self.model, self.syntax, point);
            if bytes.len() == self.last_leaf.1 {
                // A few bytes, for which a call to memcpy costs more than the copy.
                return out[self.marks[from]..].iter_mut().zip(bytes).for_each(|(old, new)| *old = *new);
            }
        }
        self.replay(point, if self.has_moved { 0 } else { from }, out);
    }

    fn replay(&mut self, point: &Point, mut at: usize, out: &mut Vec<u8>) {
        out.truncate(self.marks[at]);
        (self.last_leaf, self.has_moved) = (NO_LEAF, false);
        while let Some(step) = self.steps.get_mut(at) {
            self.marks[at] = out.len();
            at += 1;
            match step {
                Step::Bytes(bytes) => out.extend_from_slice(bytes),
                Step::Leaf(leaf) => {
                    let bytes = leaf.bytes(self.model, self.syntax, point);
                    out.extend_from_slice(bytes);
                    self.last_leaf = (at - 1, bytes.len());
                }
                Step::Length { contents } => match (self.marks[*contents], out.len() - self.marks[*contents]) {
                    (start, short @ 0..0x80) => out[start - 1] = short as u8,
                    (start, long) => {
                        let mut octets = vec![];
                        ber::write_length(long, &mut octets);
                        out.splice(start - 1..start, octets);
                        self.has_moved = true;
                    }
                },
                Step::Separator { contents, bytes } => {
                    out.extend_from_slice(bytes[usize::from(out.len() > self.marks[*contents])])
                }
                Step::Branch(node, targets) => (at, self.last_leaf) = (targets[point.pick(*node) as usize], NO_LEAF),
                Step::SkipIf(node, picks, target) => {
                    (at, self.last_leaf) = (if picks.contains(&point.pick(*node)) { *target } else { at }, NO_LEAF)
                }
                Step::Jump(target) => at = *target,
                Step::Whole(node) => {
                    let value =
                        node.value(self.model, point, &[]).map(|value| self.model.schema.canonical(node.ty, value));
                    value.iter().for_each(|value| self.syntax.write(self.model, node.ty, value, out));
                    self.last_leaf = NO_LEAF;
                }
            }
        }
        if self.has_moved {
            self.last_leaf = NO_LEAF;
        }
    }
}
