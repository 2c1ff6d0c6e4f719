//! A tape for PER and OER. It writes bits, from the [`Pieces`] that their encoders are made of.

use num_traits::One;
use specline_asn1::per::{BitSnippet, BitWriter, PerRecord};
use specline_asn1::{Kind, Name, Pieces, Unencodable};
use specline_gdmo::Model;
use specline_space::{NodeId, Point};

use super::program::{Compile, LeafValues, Program, Turn, component, may_hide_default};
use crate::tree::{Node, Shape};

enum PackedStep<'t> {
    Constant(BitSnippet),
    /// A leaf, with the encodings of its values by pick, as far as they are known.
    Leaf(Box<LeafValues<'t>>, Vec<Option<BitSnippet>>),
    /// Writes the length of a list, for the node's pick.
    Count(NodeId, Box<[BitSnippet]>),
    /// Sets the bit that says whether a component is present, in what the step `preamble` wrote.
    Presence {
        node: NodeId,
        left_out_at: u64,
        preamble: usize,
        bit: usize,
    },
    Turn(Turn),
    /// Builds the value of a subtree that has no pieces, and encodes it.
    Whole(&'t Node),
}

impl From<Turn> for PackedStep<'_> {
    fn from(turn: Turn) -> Self {
        Self::Turn(turn)
    }
}

pub(super) struct PackedTape<'t> {
    model: &'t Model,
    pieces: Pieces<'t>,
    steps: Vec<PackedStep<'t>>,
    /// For each step, the position in `out` when that step last began.
    marks: Vec<usize>,
    out: BitWriter,
}

impl<'t> PackedTape<'t> {
    /// Compiles a tree. With the tape comes [`Program::resume`].
    pub(super) fn compile(model: &'t Model, root: &'t Node, pieces: Pieces<'t>) -> (Self, Vec<(NodeId, usize)>) {
        let mut compiler = PackedCompiler { model, pieces, program: Program::new() };
        compiler.node(root);
        let Program { steps, resume, .. } = compiler.program;
        (Self { model, pieces, marks: vec![0; steps.len() + 1], steps, out: pieces.writer() }, resume)
    }

    /// Plays the steps from `at` on, and puts the whole encoding into `octets`.
    // Inlined, this would slow down the loop that prints BER.
    #[inline(never)]
    pub(super) fn play(&mut self, point: &Point, mut at: usize, octets: &mut Vec<u8>) -> Result<(), Unencodable> {
        let out = &mut self.out;
        out.cut(self.marks[at]);
        while let Some(step) = self.steps.get_mut(at) {
            self.marks[at] = out.position();
            at += 1;
            match step {
                PackedStep::Constant(snippet) => out.play(snippet),
                PackedStep::Leaf(values, known) => match known.get(point.pick(values.node.id) as usize) {
                    Some(Some(snippet)) => out.play(snippet),
                    _ => write_leaf(self.model, self.pieces, values, known, point, out)?,
                },
                PackedStep::Count(node, counts) => out.play(&counts[point.pick(*node) as usize]),
                PackedStep::Presence { node, left_out_at, preamble, bit } => {
                    out.set_bit(self.marks[*preamble] + *bit, point.pick(*node) != *left_out_at);
                }
                PackedStep::Turn(turn) => at = turn.target(point, at),
                PackedStep::Whole(node) => {
                    if let Some(value) = node.value(self.model, point, &[]) {
                        self.pieces.write(node.ty, &self.model.schema.canonical(node.ty, value), out)?;
                    }
                }
            }
        }
        octets.clear();
        octets.extend_from_slice(self.pieces.octets(out));
        Ok(())
    }
}

/// Writes a value of a leaf whose encoding is not among the `known` ones.
fn write_leaf(
    model: &Model,
    pieces: Pieces<'_>,
    values: &mut LeafValues<'_>,
    known: &mut Vec<Option<BitSnippet>>,
    point: &Point,
    out: &mut BitWriter,
) -> Result<(), Unencodable> {
    let node = values.node;
    let pick = point.pick(node.id);
    if !values.is_remembered(pick) {
        return pieces.write(node.ty, values.at(model, point), out);
    }
    let snippet = pieces.value(node.ty, values.at(model, point))?;
    known.resize(known.len().max(pick as usize + 1), None);
    out.play(known[pick as usize].insert(snippet));
    Ok(())
}

struct PackedCompiler<'t> {
    model: &'t Model,
    pieces: Pieces<'t>,
    program: Program<PackedStep<'t>>,
}

impl<'t> Compile for PackedCompiler<'t> {
    type Step = PackedStep<'t>;

    fn program(&mut self) -> &mut Program<Self::Step> {
        &mut self.program
    }
}

impl<'t> PackedCompiler<'t> {
    fn node(&mut self, node: &'t Node) {
        if self.piecewise(node).is_none() {
            let at = self.program.push(PackedStep::Whole(node));
            self.program.resume_all(node, at);
        }
    }

    /// Adds the steps that write a node piece by piece. If it has no pieces, this adds nothing and returns `None`.
    fn piecewise(&mut self, node: &'t Node) -> Option<()> {
        let pieces = self.pieces;
        match &node.shape {
            Shape::Leaf(domain) if domain.size().is_one() => {
                let snippet = pieces.value(node.ty, &domain.value(self.model, &0u8.into())).ok()?;
                self.program.push(PackedStep::Constant(snippet));
            }
            Shape::Leaf(domain) => {
                self.program.reads(node);
                self.program.push(PackedStep::Leaf(Box::new(LeafValues::new(node, domain)), vec![]));
            }
            Shape::Variants(variants) => {
                self.branches(node, variants.len(), |compiler, index| compiler.node(&variants[index]));
            }
            Shape::Choice(alternatives) => self.choice(node, alternatives),
            Shape::List { lengths, slots, is_set } if !is_set || slots.len() <= 1 => {
                let counts = lengths.iter().map(|&length| pieces.count(node.ty, length)).collect::<Option<_>>()?;
                self.program.reads(node);
                self.program.push(PackedStep::Count(node.id, counts));
                self.slots(node, lengths, slots.len(), |compiler, index| compiler.node(&slots[index]));
            }
            Shape::Record(parts) if !parts.iter().any(|(name, part)| self.is_irregular(node, name, part)) => {
                self.record(node, parts)?;
            }
            _ => return None,
        }
        Some(())
    }

    fn choice(&mut self, node: &'t Node, alternatives: &'t [(Name, Node)]) {
        self.branches(node, alternatives.len(), |compiler, index| {
            let (name, inner) = &alternatives[index];
            if let Some(snippet) = compiler.pieces.alternative(node.ty, name) {
                compiler.program.push(PackedStep::Constant(snippet));
                compiler.node(inner);
            } else {
                let at = compiler.program.push(PackedStep::Whole(node));
                compiler.program.resume_all(inner, at);
            }
        });
    }

    /// Whether a component can be written only together with the rest of its record. The syntax of an open type
    /// depends on the components beside it.
    fn is_irregular(&self, record: &Node, name: &str, part: &Node) -> bool {
        matches!(self.model.schema.kind(part.ty), Kind::Open) || may_hide_default(self.model, record, name, part)
    }

    fn record(&mut self, node: &'t Node, parts: &'t [(Name, Node)]) -> Option<()> {
        let part_named = |name: &str| parts.iter().find(|(own, _)| &**own == name).map(|(_, part)| part);
        let (layout, preamble) = self.pieces.preamble(node.ty, |name| part_named(name).is_some())?;
        let root = layout.root.parts.iter();
        let mut required = root.filter(|own| !own.is_optional).filter_map(|own| part_named(&own.name));
        if required.any(|part| matches!(part.shape, Shape::Optional(_))) {
            return None;
        }
        let preamble = self.program.push(PackedStep::Constant(preamble));
        self.components(node, layout, preamble, part_named);
        // A SET's components may be written in another order than that in which their picks change.
        if !layout.root.parts.is_sorted_by_key(|own| own.member) {
            self.program.resume_all(node, preamble);
        }
        Some(())
    }

    /// Adds the components of a record's root. `preamble` is the step that writes their bits.
    fn components(
        &mut self,
        node: &'t Node,
        layout: &PerRecord,
        preamble: usize,
        part_named: impl Fn(&str) -> Option<&'t Node>,
    ) {
        let mut next_bit = usize::from(layout.is_extensible);
        for own in &layout.root.parts {
            let bit = next_bit;
            next_bit += usize::from(own.is_optional);
            let Some(part) = part_named(&own.name) else { continue };
            let (inner, left_out_at) = component(self.model, node, &own.name, part);
            let Some(left_out_at) = left_out_at else {
                self.node(inner);
                continue;
            };
            let first = self.program.push(PackedStep::Presence { node: part.id, left_out_at, preamble, bit });
            let skip = self.program.reserve();
            self.node(inner);
            self.program.steps[skip] = Turn::SkipIf(part.id, left_out_at..left_out_at + 1, self.program.here()).into();
            self.program.resume.push((part.id, first));
        }
    }
}
