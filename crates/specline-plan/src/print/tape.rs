//! A tape is a tree, compiled to a list of steps that write its value.
//!
//! Consecutive cases differ only from some node on. So the steps are played again only from that node, and each value
//! of a leaf is encoded only once.

use specline_asn1::{TypeId, Value, ber, json};
use specline_gdmo::Model;
use specline_space::Point;

use super::program::{LeafValues, Turn};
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

pub(super) enum TapeStep<'t> {
    Bytes(Box<[u8]>),
    Leaf(Box<Leaf<'t>>),
    /// Fills in a BER length. The contents begin at the step `contents`, and the step before that wrote a placeholder
    /// octet.
    Length {
        contents: usize,
    },
    /// Writes `bytes[0]` if nothing has been written since the step `contents` began, and otherwise `bytes[1]`.
    Separator {
        contents: usize,
        bytes: [&'static [u8]; 2],
    },
    Turn(Turn),
    /// Writes a subtree whose parts must be sorted, or compared with a default.
    Whole(&'t Node),
}

impl From<Turn> for TapeStep<'_> {
    fn from(turn: Turn) -> Self {
        Self::Turn(turn)
    }
}

pub(super) struct Leaf<'t> {
    values: LeafValues<'t>,
    /// A cache of the encodings, by pick. An empty entry has not been encoded yet.
    known: Vec<Box<[u8]>>,
    scratch: Vec<u8>,
}

impl<'t> Leaf<'t> {
    pub(super) fn new(node: &'t Node, domain: &'t Domain) -> Self {
        Self { values: LeafValues::new(node, domain), known: vec![], scratch: vec![] }
    }

    #[inline]
    fn bytes(&mut self, model: &Model, syntax: Syntax, point: &Point) -> &[u8] {
        let pick = point.pick(self.values.node.id) as usize;
        if self.known.get(pick).is_some_and(|bytes| !bytes.is_empty()) {
            &self.known[pick]
        } else {
            self.encode(model, syntax, point)
        }
    }

    fn encode(&mut self, model: &Model, syntax: Syntax, point: &Point) -> &[u8] {
        let node = self.values.node;
        let pick = point.pick(node.id);
        self.scratch.clear();
        syntax.write(model, node.ty, self.values.at(model, point), &mut self.scratch);
        if self.values.is_remembered(pick) {
            self.known.resize(self.known.len().max(pick as usize + 1), Box::default());
            self.known[pick as usize] = self.scratch.as_slice().into();
        }
        &self.scratch
    }
}

pub(super) struct Tape<'t> {
    model: &'t Model,
    syntax: Syntax,
    steps: Vec<TapeStep<'t>>,
    /// For each step, the length of the output when that step last began.
    marks: Vec<usize>,
    /// If the last step that read a pick was a leaf, its index and the number of bytes that it wrote. Otherwise
    /// [`NO_LEAF`].
    last_leaf: (usize, usize),
    /// Whether a length of more than one octet has shifted the output, so that `marks` is no longer right.
    has_moved: bool,
}

const NO_LEAF: (usize, usize) = (usize::MAX, 0);

impl<'t> Tape<'t> {
    pub(super) fn new(model: &'t Model, syntax: Syntax, steps: Vec<TapeStep<'t>>) -> Self {
        Self { model, syntax, marks: vec![0; steps.len() + 1], steps, last_leaf: NO_LEAF, has_moved: false }
    }

    /// Updates `out`, which holds what this tape wrote last, by playing the steps from `from` on.
    #[inline]
    pub(super) fn play(&mut self, point: &Point, from: usize, out: &mut Vec<u8>) {
        if from == self.last_leaf.0
            && from > 0
            && let TapeStep::Leaf(leaf) = &mut self.steps[from]
        {
            let bytes = leaf.bytes(self.model, self.syntax, point);
            if bytes.len() == self.last_leaf.1 {
                // These are only a few bytes, so a loop is faster than a call to memcpy.
                for (old, new) in out[self.marks[from]..].iter_mut().zip(bytes) {
                    *old = *new;
                }
                return;
            }
        }
        self.replay(point, if self.has_moved { 0 } else { from }, out);
    }

    fn replay(&mut self, point: &Point, mut at: usize, out: &mut Vec<u8>) {
        out.truncate(self.marks[at]);
        self.last_leaf = NO_LEAF;
        self.has_moved = false;
        while let Some(step) = self.steps.get_mut(at) {
            self.marks[at] = out.len();
            at += 1;
            match step {
                TapeStep::Bytes(bytes) => out.extend_from_slice(bytes),
                TapeStep::Leaf(leaf) => {
                    let bytes = leaf.bytes(self.model, self.syntax, point);
                    out.extend_from_slice(bytes);
                    self.last_leaf = (at - 1, bytes.len());
                }
                TapeStep::Length { contents } => match (self.marks[*contents], out.len() - self.marks[*contents]) {
                    (start, short @ 0..0x80) => out[start - 1] = short as u8,
                    (start, long) => {
                        let mut octets = vec![];
                        ber::write_length(long, &mut octets);
                        out.splice(start - 1..start, octets);
                        self.has_moved = true;
                    }
                },
                TapeStep::Separator { contents, bytes } => {
                    out.extend_from_slice(bytes[usize::from(out.len() > self.marks[*contents])])
                }
                TapeStep::Turn(Turn::Jump(target)) => at = *target,
                TapeStep::Turn(turn) => {
                    at = turn.target(point, at);
                    self.last_leaf = NO_LEAF;
                }
                TapeStep::Whole(node) => {
                    if let Some(value) = node.value(self.model, point, &[]) {
                        let value = self.model.schema.canonical(node.ty, value);
                        self.syntax.write(self.model, node.ty, &value, out);
                    }
                    self.last_leaf = NO_LEAF;
                }
            }
        }
        if self.has_moved {
            self.last_leaf = NO_LEAF;
        }
    }
}
