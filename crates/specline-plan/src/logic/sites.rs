//! The places in a tree that a selector means.

use specline_asn1::{Kind, Name, ResolvedSelector, TypeId, Value, typed_parts};
use specline_case::may_hold;
use specline_space::Formula;

use crate::tree::{Node, Shape};

use super::{Logic, Said, Unsayable};

/// A place that a selector may mean. Of the sites of one selector, a case holds at most one.
#[derive(Clone)]
pub(crate) struct Site<'t> {
    /// When the case holds it.
    pub held: Formula,
    pub ty: TypeId,
    pub what: What<'t>,
}

#[derive(Clone)]
pub(crate) enum What<'t> {
    Node(&'t Node),
    /// A part of a value that a clause gave whole.
    Value(Value),
}

impl<'t> Logic<'t> {
    /// The places that `selector` means in a line.
    pub(crate) fn sites(self, line: usize, selector: &ResolvedSelector) -> Said<Vec<Site<'t>>> {
        self.lines[line].root.as_ref().map_or(Ok(vec![]), |root| self.search(root, selector, &mut vec![]))
    }

    fn search(self, node: &'t Node, selector: &ResolvedSelector, path: &mut Vec<Name>) -> Said<Vec<Site<'t>>> {
        let schema = &self.model.schema;
        let is_here = selector.matches(path) && !matches!(node.shape, Shape::Optional(_));
        let mut found = match &node.shape {
            Shape::Copy(_) if is_here => self
                .cases(node)?
                .into_iter()
                .map(|(held, value)| Site { held, ty: node.ty, what: What::Value(value) })
                .collect(),
            _ if is_here => vec![Site { held: Formula::Held(node.id), ty: node.ty, what: What::Node(node) }],
            Shape::Leaf(_) | Shape::Copy(_) => {
                let mut sites = vec![];
                // Asking the type first spares listing the values of most leaves.
                if may_hold(schema, node.ty, |name| selector.segments.last() == Some(name)) {
                    for (held, value) in self.cases(node)? {
                        match selector.parts_at(schema, node.ty, &value, path)[..] {
                            [] => {}
                            [(ty, part)] => sites.push(Site { held, ty, what: What::Value(part.clone()) }),
                            _ => return Err(Unsayable::TwoAtOnce),
                        }
                    }
                }
                sites
            }
            _ => vec![],
        };
        let excludes_others = matches!(node.shape, Shape::Choice(_) | Shape::Variants(_));
        for (name, child) in node.shape.children().filter(|(name, _)| name.is_some() || !is_here) {
            path.extend(name.cloned());
            let below = self.search(child, selector, path)?;
            path.truncate(path.len() - usize::from(name.is_some()));
            if !below.is_empty() && !found.is_empty() && (is_here || !excludes_others) {
                return Err(Unsayable::TwoAtOnce);
            }
            found.extend(below);
        }
        Ok(found)
    }

    /// The elements of lists among `sites`, where a list holds at most one; other sites as they are.
    pub(crate) fn elements(self, sites: Vec<Site<'t>>) -> Said<Vec<Site<'t>>> {
        let mut inner = vec![];
        for site in sites {
            let parts = match &site.what {
                What::Node(Node { shape: Shape::List { slots, .. }, .. }) => slots
                    .iter()
                    .map(|slot| Site { held: Formula::Held(slot.id), ty: slot.ty, what: What::Node(slot) })
                    .collect(),
                What::Node(Node { shape: Shape::Open(node), .. }) => {
                    vec![Site { ty: node.ty, what: What::Node(node), ..site }]
                }
                What::Value(value @ (Value::List(_) | Value::Open(_))) => {
                    typed_parts(&self.model.schema, site.ty, value)
                        .map(|(_, ty, part)| Site { held: site.held.clone(), ty, what: What::Value(part.clone()) })
                        .collect()
                }
                What::Node(node) if matches!(self.model.schema.kind(site.ty), Kind::List { .. }) => {
                    inner.extend(
                        self.elements(
                            self.cases(node)?
                                .into_iter()
                                .map(|(held, value)| Site { held, ty: site.ty, what: What::Value(value) })
                                .collect(),
                        )?,
                    );
                    continue;
                }
                _ => vec![site],
            };
            if parts.len() > 1 {
                return Err(Unsayable::TwoAtOnce);
            }
            inner.extend(parts);
        }
        Ok(inner)
    }
}
