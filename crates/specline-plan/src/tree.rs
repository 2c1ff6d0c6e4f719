//! The tree of one spec-line: the type of its value, unfolded into the choices that make up the values.

use std::sync::Arc;

use num_bigint::BigUint;
use specline_asn1::{ConstraintRule, Deferred, Integers, Name, TypeId, Value};
use specline_case::{Address, Form, Reference, fit};
use specline_gdmo::Model;
use specline_space::{NodeId, Order, Point, Tree};

use crate::domain::Domain;

/// A spec-line with its tree. A line that sends no value has no root.
pub(crate) struct LineTree {
    pub form: Arc<Form>,
    /// What is expected of the line's invalid messages.
    pub if_invalid: Vec<specline_case::Expectation>,
    pub at: LineAddress,
    pub root: Option<Node>,
}

/// Where a line's triggers go.
#[derive(Clone)]
pub(crate) enum LineAddress {
    Fixed(Option<Address>),
    /// To each object of a set in turn. The number is an index into the test's sets of objects.
    Each(usize),
}

pub(crate) struct Node {
    /// The corresponding node in the test's space.
    pub id: NodeId,
    pub ty: TypeId,
    pub shape: Shape,
    /// What the plan's `LIMITS` and the enclosing types demand of the node, besides its own type.
    pub narrowing: Option<Arc<ConstraintRule>>,
    /// The name of the row of an object set that a component stands for. Paths call the component by that name.
    pub row: Option<Name>,
    /// Whether it is a list of one length whose slots are no copies of one another, because clauses name positions.
    pub has_own_slots: bool,
}

pub(crate) enum Shape {
    Leaf(Arc<Domain>),
    /// The components that can be present.
    Record(Vec<(Name, Node)>),
    /// A component that is absent at pick 0 and present at pick 1.
    Optional(Box<Node>),
    Choice(Vec<(Name, Node)>),
    List {
        lengths: Vec<usize>,
        slots: Vec<Node>,
        is_set: bool,
    },
    /// A list of information elements. Each is there at most once, and their number is one of `sizes`.
    Elements {
        elements: Vec<Node>,
        sizes: Integers,
    },
    /// One record for each combination of values of the components that govern others. Or one open type for each syntax
    /// that its governors permit.
    Variants(Vec<Node>),
    /// An open type whose syntax is known.
    Open(Box<Node>),
    /// A copy of a part of an earlier line's value.
    Copy(Arc<Reference>),
}

impl Node {
    /// Adds a node of this shape to the space's tree.
    pub(crate) fn new(tree: &mut Tree, ty: TypeId, shape: Shape) -> Self {
        let ids = |nodes: &mut dyn Iterator<Item = &Node>| nodes.map(|node| node.id).collect();
        let children = ids(&mut shape.children().map(|(_, child)| child));
        let id = match &shape {
            Shape::Leaf(domain) => tree.leaf(domain.size().clone()),
            Shape::Record(_) | Shape::Elements { .. } | Shape::Open(_) | Shape::Copy(_) => tree.product(children),
            Shape::Choice(_) | Shape::Variants(_) => tree.choice(children),
            Shape::Optional(inner) => {
                let absent = tree.product(vec![]);
                tree.choice(vec![absent, inner.id])
            }
            Shape::List { lengths, is_set, .. } => {
                tree.list(lengths.clone(), children, if *is_set { Order::Set } else { Order::Sequence })
            }
        };
        Self { id, ty, shape, narrowing: None, row: None, has_own_slots: false }
    }

    /// Adds a list that always holds all of `slots`, each with its own factors.
    pub(crate) fn with_own_slots(tree: &mut Tree, ty: TypeId, slots: Vec<Self>) -> Self {
        let id = tree.product(slots.iter().map(|slot| slot.id).collect());
        let shape = Shape::List { lengths: vec![slots.len()], slots, is_set: false };
        Self { id, ty, shape, narrowing: None, row: None, has_own_slots: true }
    }

    /// Whether it is a list whose slots are copies of the first.
    pub(crate) fn has_equal_slots(&self) -> bool {
        matches!(self.shape, Shape::List { .. }) && !self.has_own_slots
    }

    /// A copy of the subtree with its own picks, for another element of a list.
    pub(crate) fn duplicate(&self, tree: &mut Tree) -> Self {
        let mut named =
            |nodes: &[(Name, Node)]| nodes.iter().map(|(name, node)| (name.clone(), node.duplicate(tree))).collect();
        let shape = match &self.shape {
            Shape::Leaf(domain) => Shape::Leaf(Arc::clone(domain)),
            Shape::Copy(reference) => Shape::Copy(Arc::clone(reference)),
            Shape::Record(parts) => Shape::Record(named(parts)),
            Shape::Choice(alternatives) => Shape::Choice(named(alternatives)),
            Shape::Optional(inner) => Shape::Optional(Box::new(inner.duplicate(tree))),
            Shape::Open(inner) => Shape::Open(Box::new(inner.duplicate(tree))),
            Shape::Variants(variants) => {
                Shape::Variants(variants.iter().map(|variant| variant.duplicate(tree)).collect())
            }
            Shape::Elements { elements, sizes } => Shape::Elements {
                elements: elements.iter().map(|element| element.duplicate(tree)).collect(),
                sizes: sizes.clone(),
            },
            Shape::List { lengths, slots, is_set } => Shape::List {
                lengths: lengths.clone(),
                slots: slots.iter().map(|slot| slot.duplicate(tree)).collect(),
                is_set: *is_set,
            },
        };
        let copy = match shape {
            Shape::List { slots, .. } if self.has_own_slots => Self::with_own_slots(tree, self.ty, slots),
            shape => Self::new(tree, self.ty, shape),
        };
        Self { narrowing: self.narrowing.clone(), row: self.row.clone(), ..copy }
    }

    /// Calls `visit` with this node and all below it, in preorder, each with its path. Of a list, only the first slot
    /// is visited unless `all_slots` is set.
    pub(crate) fn walk<'t>(&'t self, all_slots: bool, visit: &mut dyn FnMut(&[Name], &'t Node)) {
        fn descend<'t>(
            node: &'t Node,
            path: &mut Vec<Name>,
            all_slots: bool,
            visit: &mut dyn FnMut(&[Name], &'t Node),
        ) {
            visit(path, node);
            let most = if node.has_equal_slots() && !all_slots { 1 } else { usize::MAX };
            for (name, child) in node.shape.children().take(most) {
                path.extend(name.cloned());
                descend(child, path, all_slots, visit);
                path.truncate(path.len() - usize::from(name.is_some()));
            }
        }
        descend(self, &mut vec![], all_slots, visit);
    }

    /// The number of picks that the node can take.
    pub(crate) fn options(&self) -> BigUint {
        match &self.shape {
            Shape::Leaf(domain) => domain.size().clone(),
            Shape::Optional(_) => 2u8.into(),
            Shape::List { lengths, .. } => lengths.len().into(),
            Shape::Choice(_) | Shape::Variants(_) => self.shape.children().count().into(),
            Shape::Record(_) | Shape::Elements { .. } | Shape::Open(_) | Shape::Copy(_) => 1u8.into(),
        }
    }

    /// The references in this node to earlier lines and to `TESTER`.
    pub(crate) fn references(&self) -> Vec<Deferred> {
        match &self.shape {
            Shape::Copy(reference) => vec![Deferred::Earlier(Arc::clone(&reference.part))],
            Shape::Leaf(domain) => domain.deferred(),
            _ => vec![],
        }
    }

    /// Whether any node at or below this one passes the test.
    pub(crate) fn any(&self, test: &dyn Fn(&Node) -> bool) -> bool {
        test(self) || self.shape.children().any(|(_, child)| child.any(test))
    }

    /// The node's value at a point, or `None` if it is absent. The value is not yet canonical. `earlier` holds the
    /// earlier lines' values.
    pub(crate) fn value(
        &self,
        model: &Model,
        point: &Point,
        earlier: &[(Option<TypeId>, Option<Value>)],
    ) -> Option<Value> {
        self.value_with(model, point, earlier, None)
    }

    /// Like [`Node::value`], but `swap` replaces the value of one node.
    pub(crate) fn value_with(
        &self,
        model: &Model,
        point: &Point,
        earlier: &[(Option<TypeId>, Option<Value>)],
        swap: Option<(NodeId, &Value)>,
    ) -> Option<Value> {
        let pick = point.pick(self.id) as usize;
        let of = |node: &Node| node.value_with(model, point, earlier, swap);
        Some(match &self.shape {
            _ if let Some((_, value)) = swap.filter(|(id, _)| *id == self.id) => value.clone(),
            Shape::Leaf(domain) => domain.value(model, &point.wide_pick(self.id)),
            Shape::Record(parts) => {
                Value::Record(parts.iter().filter_map(|(name, part)| Some((name.clone(), of(part)?))).collect())
            }
            Shape::Optional(inner) => return (pick == 1).then(|| of(inner))?,
            Shape::Choice(alternatives) => Value::choice(alternatives[pick].0.clone(), of(&alternatives[pick].1)?),
            Shape::List { lengths, slots, .. } => Value::List(slots[..lengths[pick]].iter().filter_map(of).collect()),
            Shape::Elements { elements, .. } => Value::List(elements.iter().filter_map(of).collect()),
            Shape::Variants(variants) => of(&variants[pick])?,
            Shape::Open(inner) => Value::typed(inner.ty, of(inner)?),
            Shape::Copy(reference) => {
                let (Some(ty), Some(whole)) = &earlier[reference.line] else { return None };
                let (source, part) = *reference.part.selector.parts(&model.schema, *ty, whole).first()?;
                part.clone().within(&fit(&model.schema, self.ty, source)?)
            }
        })
    }

    /// For each node in a list of information elements, the one of `values` that has its identifier. `None` if the
    /// values are not these elements, each at most once and in order.
    pub(crate) fn elements_among<'v>(&self, model: &Model, values: &'v [Value]) -> Option<Vec<Option<&'v Value>>> {
        let list = model.schema.information_elements(self.ty)?;
        list.check_order(&model.schema, values).ok()?;
        let key = &list.key.name;
        let identifier = |element: &Node| {
            let mut record = element;
            while !matches!(record.shape, Shape::Record(_)) {
                record = record.shape.children().next()?.1;
            }
            let Shape::Leaf(domain) = &record.shape.children().find(|(name, _)| *name == Some(key))?.1.shape else {
                return None;
            };
            Some(domain.value(model, &BigUint::ZERO))
        };
        let find = |(_, element)| {
            let identifier = identifier(element)?;
            values.iter().find(|value| value.member(key) == Some(&identifier))
        };
        let held: Vec<_> = self.shape.children().map(find).collect();
        (held.iter().flatten().count() == values.len()).then_some(held)
    }

    /// Sets the picks in `point` that give this canonical value. Returns `None` if no picks give it.
    pub(crate) fn locate(&self, model: &Model, value: Option<&Value>, point: &mut Point) -> Option<()> {
        let pick: BigUint = match (&self.shape, value) {
            (Shape::Copy(_), _) => return Some(()),
            (Shape::Optional(_), None) => 0u8.into(),
            (Shape::Optional(inner), _) => inner.locate(model, value, point).map(|()| 1u8.into())?,
            (Shape::Leaf(domain), Some(value)) => domain.pick_of(model, value)?,
            (Shape::Record(parts), Some(value @ Value::Record(held)))
                if held.iter().all(|(name, _)| parts.iter().any(|(own, _)| own == name)) =>
            {
                let default = |name: &str| model.schema.default_of(model.schema.kind(self.ty).member(name)?);
                return parts
                    .iter()
                    .try_for_each(|(name, part)| part.locate(model, value.member(name).or(default(name)), point));
            }
            (Shape::Choice(alternatives), Some(Value::Choice(name, inner))) => {
                let index = alternatives.iter().position(|(own, _)| own == name)?;
                alternatives[index].1.locate(model, Some(inner), point).map(|()| index.into())?
            }
            (Shape::List { lengths, slots, .. }, Some(Value::List(elements))) => {
                let index = lengths.binary_search(&elements.len()).ok()?;
                slots
                    .iter()
                    .zip(elements)
                    .try_for_each(|(slot, element)| slot.locate(model, Some(element), point))
                    .map(|()| index.into())?
            }
            (Shape::Elements { elements, .. }, Some(Value::List(values))) => {
                let held = self.elements_among(model, values)?;
                return elements.iter().zip(held).try_for_each(|(element, value)| element.locate(model, value, point));
            }
            (Shape::Variants(variants), _) => {
                variants.iter().position(|variant| variant.locate(model, value, point).is_some())?.into()
            }
            (Shape::Open(inner), Some(value @ Value::Open(_))) => {
                return inner.locate(model, Some(value.parts().next()?.1), point);
            }
            _ => return None,
        };
        point.set(self.id, pick);
        Some(())
    }
}

impl Shape {
    /// The nodes directly below, each with the segment that it adds to a path.
    pub(crate) fn children(&self) -> impl Iterator<Item = (Option<&Name>, &Node)> {
        let (named, unnamed): (&[(Name, Node)], &[Node]) = match self {
            Self::Record(nodes) | Self::Choice(nodes) => (nodes, &[]),
            Self::List { slots: nodes, .. } | Self::Elements { elements: nodes, .. } | Self::Variants(nodes) => {
                (&[], nodes)
            }
            Self::Optional(inner) | Self::Open(inner) => (&[], std::slice::from_ref(inner)),
            Self::Leaf(_) | Self::Copy(_) => (&[], &[]),
        };
        named
            .iter()
            .map(|(name, node)| (Some(node.row.as_ref().unwrap_or(name)), node))
            .chain(unnamed.iter().map(|node| (None, node)))
    }
}
