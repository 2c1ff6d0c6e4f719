//! Turns a tree into the steps of a tape.

use itertools::Itertools;
use num_traits::One;
use specline_asn1::{Constraint, ConstraintRule, Kind, Name, Tag, ber, json};
use specline_gdmo::Model;
use specline_space::NodeId;

use super::program::{Compile, Program, Turn, component, may_hide_default};
use super::tape::{Leaf, Syntax, Tape, TapeStep};
use crate::tree::{Node, Shape};

/// Compiles a tree. With the tape comes [`Program::resume`].
pub(super) fn compile<'t>(model: &'t Model, root: &'t Node, syntax: Syntax) -> (Tape<'t>, Vec<(NodeId, usize)>) {
    let mut compiler = Compiler { model, syntax, program: Program::new() };
    compiler.node(root);
    (Tape::new(model, syntax, compiler.program.steps), compiler.program.resume)
}

struct Compiler<'t> {
    model: &'t Model,
    syntax: Syntax,
    program: Program<TapeStep<'t>>,
}

impl<'t> Compile for Compiler<'t> {
    type Step = TapeStep<'t>;

    fn program(&mut self) -> &mut Program<Self::Step> {
        &mut self.program
    }
}

impl<'t> Compiler<'t> {
    fn bytes(&mut self, bytes: &[u8]) {
        let may_join = self.program.sealed < self.program.steps.len();
        match self.program.steps.last_mut() {
            Some(TapeStep::Bytes(earlier)) if may_join => *earlier = [earlier, bytes].concat().into(),
            _ if bytes.is_empty() => {}
            _ => self.program.steps.push(TapeStep::Bytes(bytes.into())),
        }
    }

    fn node(&mut self, node: &'t Node) {
        match &node.shape {
            Shape::Leaf(domain) if domain.size().is_one() => {
                let mut bytes = vec![];
                self.syntax.write(self.model, node.ty, &domain.value(self.model, &0u8.into()), &mut bytes);
                self.bytes(&bytes);
            }
            Shape::Leaf(domain) => {
                self.program.reads(node);
                self.program.push(TapeStep::Leaf(Box::new(Leaf::new(node, domain))));
            }
            Shape::Variants(variants) => {
                self.branches(node, variants.len(), |compiler, index| compiler.node(&variants[index]))
            }
            _ if self.is_irregular(node) => {
                let at = self.program.push(TapeStep::Whole(node));
                self.program.resume_all(node, at);
            }
            _ => {
                let ty = &self.model.schema[node.ty];
                let tags = ty.wrappers.iter().copied().chain(ty.tag).filter(|_| self.syntax.is_ber()).collect_vec();
                let starts = tags.into_iter().map(|tag| self.open(tag)).collect_vec();
                self.contents(node);
                for contents in starts.into_iter().rev() {
                    self.program.push(TapeStep::Length { contents });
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
            (Shape::Record(parts), Kind::Record { is_set, .. }) => parts.iter().any(|(name, part)| {
                may_hide_default(self.model, node, name, part)
                    || *is_set && self.syntax.is_ber() && schema[part.ty].outer_tag().is_none()
            }),
            (Shape::Open(_), Kind::Octets | Kind::Bits(_)) => true,
            (shape, _) => matches!(shape, Shape::Open(_)) && self.syntax == Syntax::Notation,
        }
    }

    /// Writes a tag and a placeholder for its length. Returns the index of the first step of the contents.
    fn open(&mut self, tag: Tag) -> usize {
        let mut header = vec![];
        ber::write_tag(tag, true, &mut header);
        header.push(0);
        self.bytes(&header);
        self.program.here()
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
            None if !self.syntax.is_ber() => _ = self.program.push(TapeStep::Separator { contents, bytes }),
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
                self.program.reads(node);
                self.slots(node, lengths, slots.len(), |compiler, index| {
                    compiler.separator(0, Some(index > 0));
                    compiler.node(&slots[index]);
                });
                self.text("]", " }");
            }
            shape => {
                for (_, inner) in shape.children() {
                    self.node(inner);
                }
            }
        }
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
        let contents = self.program.here();
        let mut preceded = Some(false);
        for (name, part) in ordered {
            let (inner, left_out_at) = component(self.model, node, name, part);
            let skip = left_out_at.map(|pick| (self.program.reserve(), pick));
            self.separator(contents, preceded);
            self.name(name, " ");
            self.node(inner);
            if let Some((at, pick)) = skip {
                self.program.steps[at] = Turn::SkipIf(part.id, pick..pick + 1, self.program.here()).into();
                self.program.resume.push((part.id, at));
            }
            preceded = (skip.is_none() || preceded == Some(true)).then_some(true);
        }
        self.text("}", " }");
        if is_sorted {
            self.program.resume_all(node, contents);
        }
    }
}
