//! Keeps the values inside a string to those whose encoding has a size that the string permits.

use itertools::Itertools;
use specline_asn1::{Encoding, End, Extent, Integers};
use specline_source::{Diagnostic, Outcome, Span, Topic};
use specline_space::{Formula, NodeId};

use super::{FormulaBuilder, FormulaResult, MAX_CASES};
use crate::tree::{Node, Shape};

/// More octets than any encoding spends on one tag, length, index or padding.
const MOST_FRAMING: usize = 12;

impl FormulaBuilder<'_> {
    /// The guards for the strings at and under `node` that hold a value and have a `SIZE`. `encoding` is that of the
    /// node, and `line` is where an error is shown.
    pub(crate) fn size_guards(self, node: &Node, encoding: Encoding, line: &Span) -> Outcome<Vec<(NodeId, Formula)>> {
        let schema = &self.model.schema;
        let contained = schema.contained(node.ty).filter(|_| matches!(node.shape, Shape::Open(_)));
        let encoding = contained.and_then(|contained| contained.encoding).unwrap_or(encoding);
        let mut guards = vec![];
        if let Some(contained) = contained {
            let too_many = |_| {
                let inner = schema.type_name(contained.ty);
                let message = format!(
                    "only some values of {inner} may fit the SIZE of the string around it, and it has more than \
                     {MAX_CASES} to try"
                );
                Diagnostic::error(Topic::Limit, line, message)
                    .related(&schema[node.ty].span, "the string is defined here")
                    .hint("narrow its values with clauses, `VALUES EDGES` or `OTHERS ABSENT`")
            };
            match self.has_permitted_size(node, encoding).map_err(too_many)? {
                Formula::Const(true) => {}
                guard => guards.push((node.id, guard)),
            }
        }
        for (_, child) in node.shape.children() {
            guards.extend(self.size_guards(child, encoding, line)?);
        }
        Ok(guards)
    }

    /// The formula "this string, which holds a value, has a permitted size in `encoding`".
    pub(crate) fn has_permitted_size(self, node: &Node, encoding: Encoding) -> FormulaResult<Formula> {
        let schema = &self.model.schema;
        let mut permitted = schema.sizes(node.ty, Extent::Root);
        if let Some(narrowing) = &node.narrowing {
            permitted = permitted.intersection(&schema.sizes_of(narrowing, Extent::Root));
        }
        if permitted == Integers::at_least(0) || self.surely_fits(node, encoding, &permitted) {
            return Ok(Formula::Const(true));
        }
        let fits = |value: &_| {
            let size = encoding.plain_string(schema, node.ty, value).ok().and_then(|string| string.size());
            size.is_none_or(|size| permitted.contains(&size.into()))
        };
        let (fitting, unfit): (Vec<_>, Vec<_>) = self.cases(node)?.into_iter().partition(|(_, value)| fits(value));
        let any_of = |cases: Vec<(Formula, _)>| Formula::or(cases.into_iter().map(|(when, _)| when));
        Ok(if fitting.len() < unfit.len() { any_of(fitting) } else { !any_of(unfit) })
    }

    /// Whether a rough bound shows that every value fits, so that they need not be tried one by one.
    fn surely_fits(self, node: &Node, encoding: Encoding, permitted: &Integers) -> bool {
        let is_bits = matches!(self.model.schema.kind(node.ty), specline_asn1::Kind::Bits(_));
        let unit = if is_bits { 8 } else { 1 };
        let least = if encoding == Encoding::UnalignedPer { 1 } else { unit };
        // A type with only one value may have an empty encoding.
        let varies = node.any(&|inner| inner.options() > 1u8.into());
        let Some(most) = self.most_octets(node, encoding).filter(|_| varies) else { return false };
        Integers::range(End::At(least.into()), End::At((most * unit).into())).without(permitted).is_empty()
    }

    /// No value of the node has a longer encoding than this.
    fn most_octets(self, node: &Node, encoding: Encoding) -> Option<usize> {
        let schema = &self.model.schema;
        let encoding = schema.contained(node.ty).and_then(|contained| contained.encoding).unwrap_or(encoding);
        let parts = || node.shape.children().map(|(_, child)| self.most_octets(child, encoding));
        let contents = match &node.shape {
            Shape::Leaf(domain) => {
                let length = |value| encoding.encode(schema, node.ty, &value).ok().map(|octets| octets.len());
                domain.extremes(self.model)?.into_iter().map(length).fold_options(0, usize::max)?
            }
            Shape::Copy(_) => return None,
            Shape::Choice(_) | Shape::Variants(_) => parts().fold_options(0, usize::max)?,
            _ => parts().sum::<Option<usize>>()?,
        };
        // A long encoding is cut into fragments, each with a length of its own.
        let frames = schema[node.ty].wrappers.len() + 1 + contents / 4096;
        Some(contents + frames * MOST_FRAMING + schema.kind(node.ty).members().len())
    }
}
