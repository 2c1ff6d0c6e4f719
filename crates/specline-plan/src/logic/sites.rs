//! Finds the places in a line's tree that a selector matches.

use specline_asn1::{Name, ResolvedSelector, TypeId, Value, typed_parts};
use specline_case::may_hold;
use specline_space::Formula;

use crate::tree::{Node, Shape};

use super::{FormulaBuilder, FormulaError, FormulaResult};

/// A place that a selector matches. A case holds at most one of the sites of one selector.
#[derive(Clone)]
pub(crate) struct Site<'t> {
    /// True of the cases that hold this site.
    pub held: Formula,
    pub ty: TypeId,
    pub what: SiteContent<'t>,
}

#[derive(Clone)]
pub(crate) enum SiteContent<'t> {
    Node(&'t Node),
    /// A part of a value that a clause gave as a whole. It has no node of its own.
    Value(Value),
}

impl<'t> FormulaBuilder<'t> {
    /// The places that `selector` means in a line.
    pub(crate) fn sites(self, line: usize, selector: &ResolvedSelector) -> FormulaResult<Vec<Site<'t>>> {
        self.lines[line].root.as_ref().map_or(Ok(vec![]), |root| self.search(root, selector, &mut vec![]))
    }

    fn search(self, node: &'t Node, selector: &ResolvedSelector, path: &mut Vec<Name>) -> FormulaResult<Vec<Site<'t>>> {
        let schema = &self.model.schema;
        let is_here = selector.matches(path) && !matches!(node.shape, Shape::Optional(_));
        let mut found = match &node.shape {
            Shape::Copy(_) if is_here => self
                .cases(node)?
                .into_iter()
                .map(|(held, value)| Site { held, ty: node.ty, what: SiteContent::Value(value) })
                .collect(),
            Shape::Open(inner) if is_here && path.last().is_some_and(|last| selector.names_row(last)) => {
                vec![Site { held: Formula::Held(node.id), ty: inner.ty, what: SiteContent::Node(inner) }]
            }
            _ if is_here => vec![Site { held: Formula::Held(node.id), ty: node.ty, what: SiteContent::Node(node) }],
            Shape::Leaf(_) | Shape::Copy(_) => {
                let mut sites = vec![];
                // Most leaves cannot contain the name. Checking the type first avoids listing their values.
                let is_list = schema.levels(node.ty).any(|ty| schema.kind(ty).element().is_some());
                if is_list && selector.has_positions()
                    || may_hold(schema, node.ty, |name| selector.endings().any(|ending| ending == name))
                {
                    for (held, value) in self.cases(node)? {
                        match selector.parts_at(schema, node.ty, &value, path)[..] {
                            [] => {}
                            [(ty, part)] => sites.push(Site { held, ty, what: SiteContent::Value(part.clone()) }),
                            _ => return Err(FormulaError::TwoAtOnce),
                        }
                    }
                }
                sites
            }
            _ => vec![],
        };
        let excludes_others = matches!(node.shape, Shape::Choice(_) | Shape::Variants(_));
        let adds_positions =
            selector.has_positions() && matches!(node.shape, Shape::List { .. } | Shape::Elements { .. });
        let depth = path.len();
        for (index, (name, child)) in node.shape.children().filter(|(name, _)| name.is_some() || !is_here).enumerate() {
            path.extend(if adds_positions { schema.element_segment(node.ty, index) } else { name.cloned() });
            let below = self.search(child, selector, path)?;
            path.truncate(depth);
            if !below.is_empty() && !found.is_empty() && (is_here || !excludes_others) {
                return Err(FormulaError::TwoAtOnce);
            }
            found.extend(below);
        }
        Ok(found)
    }

    /// Replaces each list among `sites` by its element, and each open type by its content. Fails if a list can have
    /// more than one element.
    pub(crate) fn elements(self, sites: Vec<Site<'t>>) -> FormulaResult<Vec<Site<'t>>> {
        let mut inner = vec![];
        for site in sites {
            let parts = match &site.what {
                SiteContent::Node(Node { shape: Shape::List { slots, .. }, .. }) => slots
                    .iter()
                    .map(|slot| Site { held: Formula::Held(slot.id), ty: slot.ty, what: SiteContent::Node(slot) })
                    .collect(),
                SiteContent::Node(Node { shape: Shape::Open(node), .. }) => {
                    vec![Site { ty: node.ty, what: SiteContent::Node(node), ..site }]
                }
                SiteContent::Value(value @ (Value::List(_) | Value::Open(_))) => {
                    typed_parts(&self.model.schema, site.ty, value)
                        .map(|(_, ty, part)| Site {
                            held: site.held.clone(),
                            ty,
                            what: SiteContent::Value(part.clone()),
                        })
                        .collect()
                }
                SiteContent::Node(node) if self.model.schema.inner_level(site.ty).is_some() => {
                    let as_site = |(held, value)| Site { held, ty: site.ty, what: SiteContent::Value(value) };
                    let lists = self.cases(node)?.into_iter().map(as_site).collect();
                    inner.extend(self.elements(lists)?);
                    continue;
                }
                _ => vec![site],
            };
            if parts.len() > 1 {
                return Err(FormulaError::TwoAtOnce);
            }
            inner.extend(parts);
        }
        Ok(inner)
    }
}
