//! Turns a tree into the steps of a tape.

use itertools::Itertools;
use num_traits::{One, ToPrimitive};
use specline_asn1::{Constraint, ConstraintRule, Kind, Name, Tag, ber, json};
use specline_gdmo::Model;
use specline_space::NodeId;

use super::tape::{Leaf, Syntax, Tape, TapeStep};
use crate::tree::{Node, Shape};

/// Compiles a tree. `resume` is called with each node, and the step from which to play when that node changes. If it is
/// called twice for a node, the later call counts.
pub(super) fn compile<'t>(
    model: &'t Model,
    root: &'t Node,
    syntax: Syntax,
    resume: &mut dyn FnMut(NodeId, usize),
) -> Tape<'t> {
    let mut compiler = Compiler { model, syntax, steps: vec![], sealed: 0, resume };
    compiler.node(root);
    Tape::new(model, syntax, compiler.steps)
}

struct Compiler<'t, 'r> {
    model: &'t Model,
    syntax: Syntax,
    steps: Vec<TapeStep<'t>>,
    /// The latest step index that something refers to. Constant bytes must not be merged across it.
    sealed: usize,
    resume: &'r mut dyn FnMut(NodeId, usize),
}

impl<'t> Compiler<'t, '_> {
    /// The index of the next step, which the caller may then refer to.
    fn here(&mut self) -> usize {
        self.sealed = self.steps.len();
        self.sealed
    }

    fn push(&mut self, step: TapeStep<'t>) -> usize {
        let at = self.here();
        self.steps.push(step);
        at
    }

    fn bytes(&mut self, bytes: &[u8]) {
        let may_join = self.sealed < self.steps.len();
        match self.steps.last_mut() {
            Some(TapeStep::Bytes(earlier)) if may_join => *earlier = [earlier, bytes].concat().into(),
            _ if bytes.is_empty() => {}
            _ => self.steps.push(TapeStep::Bytes(bytes.into())),
        }
    }

    /// Any change at or under `node` starts again at step `at`.
    fn resume_all(&mut self, node: &Node, at: usize) {
        node.walk(true, &mut |_, inner| (self.resume)(inner.id, at));
    }

    /// Notes that the step about to be added is the first to read `node`.
    fn reads(&mut self, node: &Node) {
        let at = self.here();
        (self.resume)(node.id, at);
    }

    fn node(&mut self, node: &'t Node) {
        match &node.shape {
            Shape::Leaf(domain) if domain.size().is_one() => {
                let mut bytes = vec![];
                self.syntax.write(self.model, node.ty, &domain.value(self.model, &0u8.into()), &mut bytes);
                self.bytes(&bytes);
            }
            Shape::Leaf(domain) => {
                self.reads(node);
                self.push(TapeStep::Leaf(Box::new(Leaf::new(node, domain))));
            }
            Shape::Variants(variants) => {
                self.branches(node, variants.len(), |compiler, index| compiler.node(&variants[index]))
            }
            _ if self.is_irregular(node) => {
                let at = self.push(TapeStep::Whole(node));
                self.resume_all(node, at);
            }
            _ => {
                let ty = &self.model.schema[node.ty];
                let tags = ty.wrappers.iter().copied().chain(ty.tag).filter(|_| self.syntax.is_ber()).collect_vec();
                let starts = tags.into_iter().map(|tag| self.open(tag)).collect_vec();
                self.contents(node);
                for contents in starts.into_iter().rev() {
                    self.push(TapeStep::Length { contents });
                }
            }
        }
    }

    /// Whether a node cannot be written part by part, and needs a [`TapeStep::Whole`].
    fn is_irregular(&self, node: &Node) -> bool {
        let schema = &self.model.schema;
        // A constraint on the whole may forbid base 2 for a part.
        let restricts_parts = |constraint: &Constraint| !matches!(constraint.rule, ConstraintRule::Size(_));
        if self.syntax == Syntax::SentBer && schema.constraints(node.ty).any(restricts_parts) {
            return true;
        }
        match (&node.shape, schema.kind(node.ty)) {
            (Shape::List { slots, is_set, .. }, _) => *is_set && slots.len() > 1,
            (Shape::Elements { .. }, _) => true,
            (Shape::Record(parts), kind @ Kind::Record { is_set, .. }) => parts.iter().any(|(name, part)| {
                let has_default = kind.member(name).is_some_and(|member| schema.default_of(member).is_some());
                let is_small_leaf = matches!(&part.shape, Shape::Leaf(domain) if domain.size().bits() < 64);
                has_default && !is_small_leaf
                    || *is_set && self.syntax.is_ber() && schema[part.ty].outer_tag().is_none()
            }),
            (shape, _) => matches!(shape, Shape::Open(_)) && self.syntax == Syntax::Notation,
        }
    }

    /// Writes a tag and a placeholder for its length. Returns the index of the first step of the contents.
    fn open(&mut self, tag: Tag) -> usize {
        let mut header = vec![];
        ber::write_tag(tag, true, &mut header);
        header.push(0);
        self.bytes(&header);
        self.here()
    }

    fn text(&mut self, json: &str, notation: &str) {
        match self.syntax {
            Syntax::Ber | Syntax::SentBer => {}
            Syntax::Json => self.bytes(json.as_bytes()),
            Syntax::Notation => self.bytes(notation.as_bytes()),
        }
    }

    fn name(&mut self, name: &Name, after: &str) {
        let mut key = vec![];
        json::write_key(name, &mut key);
        self.text(&String::from_utf8_lossy(&key), &format!("{name}{after}"));
    }

    /// Writes what stands before a component or element. `preceded` says whether another one comes before it, and is
    /// `None` if that differs between cases.
    fn separator(&mut self, contents: usize, preceded: Option<bool>) {
        let bytes: [&'static [u8]; 2] = match self.syntax {
            Syntax::Ber | Syntax::SentBer => [b"", b""],
            Syntax::Json => [b"", b","],
            Syntax::Notation => [b" ", b", "],
        };
        match preceded {
            None if !self.syntax.is_ber() => _ = self.push(TapeStep::Separator { contents, bytes }),
            _ => self.bytes(bytes[usize::from(preceded == Some(true))]),
        }
    }

    fn contents(&mut self, node: &'t Node) {
        match &node.shape {
            Shape::Choice(alternatives) => self.branches(node, alternatives.len(), |compiler, index| {
                compiler.text("{", "");
                compiler.name(&alternatives[index].0, " : ");
                compiler.node(&alternatives[index].1);
                compiler.text("}", "");
            }),
            Shape::Record(parts) => self.record(node, parts),
            Shape::List { lengths, slots, .. } => {
                self.text("[", "{");
                self.reads(node);
                let mut skips = vec![];
                for (index, slot) in slots.iter().enumerate() {
                    let shorter = lengths.partition_point(|&length| length <= index) as u64;
                    if shorter > 0 {
                        skips.push((self.push(TapeStep::Jump(0)), shorter));
                    }
                    self.separator(0, Some(index > 0));
                    self.node(slot);
                }
                let end = self.here();
                for (at, shorter) in skips {
                    self.steps[at] = TapeStep::SkipIf(node.id, 0..shorter, end);
                }
                self.text("]", " }");
            }
            shape => {
                for (_, inner) in shape.children() {
                    self.node(inner);
                }
            }
        }
    }

    fn branches(&mut self, node: &Node, count: usize, mut branch: impl FnMut(&mut Self, usize)) {
        if count == 1 {
            return branch(self, 0);
        }
        self.reads(node);
        let at = self.push(TapeStep::Jump(0));
        let mut starts = vec![];
        let mut jumps = vec![];
        for index in 0..count {
            starts.push(self.here());
            branch(self, index);
            jumps.push(self.push(TapeStep::Jump(0)));
        }
        let end = self.here();
        for jump in jumps {
            self.steps[jump] = TapeStep::Jump(end);
        }
        self.steps[at] = TapeStep::Branch(node.id, starts.into());
    }

    fn record(&mut self, node: &'t Node, parts: &'t [(Name, Node)]) {
        let schema = &self.model.schema;
        let mut ordered = parts.iter().collect_vec();
        let kind = schema.kind(node.ty);
        let is_sorted = self.syntax.is_ber()
            && matches!(kind, Kind::Record { is_set: true, .. })
            && !ordered.is_sorted_by_key(|(_, part)| schema[part.ty].outer_tag());
        if is_sorted {
            ordered.sort_by_key(|(_, part)| schema[part.ty].outer_tag());
        }
        self.text("{", "{");
        let contents = self.here();
        let mut preceded = Some(false);
        for (name, part) in ordered {
            let default = kind.member(name).and_then(|member| schema.default_of(member));
            let (inner, left_out_at) = match &part.shape {
                Shape::Optional(inner) => (&**inner, Some(0)),
                Shape::Leaf(domain) => {
                    (part, default.and_then(|default| domain.pick_of(self.model, default)?.to_u64()))
                }
                _ => (part, None),
            };
            let skip = left_out_at.map(|pick| (self.push(TapeStep::Jump(0)), pick));
            self.separator(contents, preceded);
            self.name(name, " ");
            self.node(inner);
            if let Some((at, pick)) = skip {
                self.steps[at] = TapeStep::SkipIf(part.id, pick..pick + 1, self.here());
                (self.resume)(part.id, at);
            }
            preceded = (skip.is_none() || preceded == Some(true)).then_some(true);
        }
        self.text("}", " }");
        if is_sorted {
            self.resume_all(node, contents);
        }
    }
}
