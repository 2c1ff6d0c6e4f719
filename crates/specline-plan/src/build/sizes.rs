//! Gives strings and lists their least and greatest sizes, and makes up long lists.

use std::mem::{replace, take};
use std::sync::Arc;

use itertools::Itertools;
use num_bigint::{BigInt, BigUint};
use num_traits::ToPrimitive;
use specline_asn1::{ConstraintRule, Extent, Schema, TypeId, Value, path_text};
use specline_case::notation::Aspect;
use specline_case::{ValueSet, Verb};
use specline_source::{Diagnostic, Outcome, Topic};
use specline_space::Space;

use super::lists::ListRequest;
use super::{Builder, Context, MAX_NODES, NoValue, NoValueCause};
use crate::domain::{Domain, Piece};
use crate::logic::FormulaBuilder;
use crate::long_list::{LongList, weight};
use crate::narrow;
use crate::test_plan::add_guards;
use crate::tree::{Node, Shape};

/// How many different elements a made-up SEQUENCE OF has. The number is prime, so the fragments of a long PER encoding
/// begin with different elements.
const CYCLE: usize = 7;
/// The greatest [`weight`] of the made-up lists of one node.
const MAX_WEIGHT: usize = 2_000_000;

impl Builder<'_> {
    /// Whether a `SIZE` clause has `MAX` as a size of its own, and not as the end of a range.
    pub(super) fn asks_for_max(&self, clause: usize) -> bool {
        matches!(&self.clauses[clause].aspect, Aspect::Size(sizes) if ValueSet::has_lone(sizes, "MAX"))
    }

    /// Whether `VALUES SIZES` applies here. It does not inside a made-up list, where sizes would multiply.
    pub(super) fn takes_edge_sizes(&self) -> bool {
        self.settings.edge_sizes && self.different_wanted.is_none()
    }

    /// Records that the current node is not tried at its greatest size.
    pub(super) fn leave_out_greatest(&mut self, greatest: Option<&BigInt>) {
        self.decide(|_| match greatest {
            Some(size) => format!("is not tried at its greatest size: no value of size {size} can be made up"),
            None => "has no greatest size, so that is left out".to_owned(),
        });
    }

    /// The length that `VALUES SIZES` adds to a list.
    pub(super) fn greatest_length(&mut self, list: &ListRequest<'_>) -> Option<usize> {
        if !self.takes_edge_sizes() || list.clause.is_some() {
            return None;
        }
        let sizes = self.model.schema.possible_sizes(list.ty, &list.context.inherited, Extent::Root);
        let greatest = sizes.greatest().and_then(BigInt::to_usize).filter(|&greatest| greatest <= MAX_NODES);
        if greatest.is_none() {
            self.leave_out_greatest(sizes.greatest());
        }
        greatest
    }

    /// Adds a string of the least and one of the greatest size to the `usual` values of a leaf.
    pub(super) fn with_edge_sizes(
        &mut self,
        ty: TypeId,
        context: &Context,
        usual: Result<Node, NoValue>,
    ) -> Result<Node, NoValue> {
        let schema = &self.model.schema;
        let sizes = schema.possible_sizes(ty, &context.inherited, Extent::Root);
        let usual_values = match &usual {
            Ok(Node { shape: Shape::Leaf(domain), .. }) => domain.values(self.model).into_iter().flatten().collect(),
            _ => vec![],
        };
        let of_size = |size: Option<&BigInt>| {
            let size = size?.to_usize()?;
            let known = usual_values.iter().find(|value: &&Value| value.size() == Some(size));
            known.cloned().or_else(|| schema.string_of_size(ty, &context.inherited, size))
        };
        let least = of_size(sizes.least());
        let greatest = of_size(sizes.greatest());
        if greatest.is_none() && narrow::listed(schema, &narrow::rule_of(schema, ty, &context.inherited)).is_none() {
            self.leave_out_greatest(sizes.greatest());
        }
        if least.is_none() && greatest.is_none() {
            return usual;
        }
        self.leaf(ty, Domain::of_values(usual_values.into_iter().chain(least).chain(greatest)))
    }

    /// A leaf with one made-up list of each of the `lengths`. `None` if those are left out. `longest_other` is the
    /// greatest length that the list has besides.
    pub(super) fn long_lists(
        &mut self,
        list: &ListRequest<'_>,
        lengths: &[usize],
        positions: &[usize],
        longest_other: Option<usize>,
    ) -> Outcome<Option<Result<Node, NoValue>>> {
        let longest = lengths.iter().copied().max().unwrap_or_default();
        let may_be_left_out = list.clause.is_none() && longest_other.is_some();
        let mark = self.log.len();
        let (cycle, placed) = match self.long_list_elements(list, longest, positions)? {
            Ok(elements) => elements,
            Err(lack) if !may_be_left_out => return Ok(Some(Err(lack))),
            Err(_) => {
                self.log.truncate(mark);
                self.leave_out_greatest(Some(&longest.into()));
                return Ok(None);
            }
        };
        let mut lengths = lengths.iter().copied().sorted().collect_vec();
        // An element holds each member of a set once, so only a VALUE line may repeat members to reach a length.
        if list.is_set && cycle.len() < longest && self.form.operation.verb() != Verb::Value {
            self.decide(|_| format!("is not tried with more than {} members: no others differ", cycle.len()));
            lengths.retain(|&length| length <= cycle.len());
            lengths.extend((may_be_left_out && Some(cycle.len()) > longest_other).then_some(cycle.len()));
        }
        let heaviest = cycle.iter().map(weight).max().unwrap_or_default();
        if heaviest.saturating_mul(lengths.iter().fold(0, |sum, &length| length.saturating_add(sum))) > MAX_WEIGHT {
            if may_be_left_out {
                self.leave_out_greatest(Some(&longest.into()));
                return Ok(None);
            }
            return Err(self.too_heavy(list));
        }
        let lists = lengths.into_iter().map(|length| LongList { length, cycle: cycle.clone(), placed: placed.clone() });
        let pieces = lists.filter_map(|made_up| self.conforming(list, made_up)).map(Piece::List).collect();
        let built = self.leaf(list.ty, Domain::new(pieces));
        if built.is_err() && may_be_left_out {
            self.leave_out_greatest(Some(&longest.into()));
            return Ok(None);
        }
        let why = list.clause.map_or(NoValueCause::Impossible, NoValueCause::Emptied);
        Ok(Some(built.map_err(|lack| NoValue { why, ..lack })))
    }

    fn too_heavy(&self, list: &ListRequest<'_>) -> Diagnostic {
        let span = list.clause.map_or(self.form.span.clone(), |clause| self.clauses[clause].inside.span());
        let subject = if self.path.is_empty() { String::new() } else { format!(" at `{}`", path_text(&self.path)) };
        let message = format!("the lists{subject} have more parts than the limit of {MAX_WEIGHT}");
        Diagnostic::error(Topic::Limit, &span, message).hint("shorten them, or the lists and strings inside them")
    }

    /// The list in canonical form, unless it breaks a constraint on the whole list.
    fn conforming(&self, list: &ListRequest<'_>, made_up: LongList) -> Option<LongList> {
        let schema = &self.model.schema;
        let is_about_size = |rule| is_only_size(schema, rule);
        let rule = narrow::rule_of(schema, list.ty, &list.context.inherited);
        if !is_about_size(&rule) && !self.form.expects_error() && !self.permits(list.ty, list.context, &made_up.value())
        {
            return None;
        }
        if list.is_set
            && let Value::List(sorted) = schema.canonical(list.ty, made_up.value())
        {
            return Some(LongList { cycle: sorted.into(), ..made_up });
        }
        Some(made_up)
    }

    /// The values that the elements of a made-up list take in turn, and the value at each of the `positions`.
    fn long_list_elements(
        &mut self,
        list: &ListRequest<'_>,
        length: usize,
        positions: &[usize],
    ) -> Outcome<Result<LongListElements, NoValue>> {
        let wanted = if list.is_set { length } else { length.min(CYCLE) };
        let mark = self.log.len();
        let mut cycle = self.element_values(list, None, wanted, 1)?;
        if list.is_set && cycle.as_ref().is_ok_and(|values| values.len() < wanted) {
            self.log.truncate(mark);
            cycle = self.element_values(list, None, wanted, wanted)?;
        }
        let mut placed = vec![];
        for &position in positions.iter().filter(|&&position| position <= length) {
            match self.element_values(list, Some(position), 1, 1)? {
                Ok(values) => placed.extend(values.into_iter().map(|value| (position, value))),
                Err(lack) => return Ok(Err(lack)),
            }
        }
        Ok(cycle.map(|cycle| (cycle.into(), placed)))
    }

    /// The first values of an element, up to `count` of them. The element is built in a tree of its own, in which
    /// `different` values of one number or string take the place of a stand-in.
    fn element_values(
        &mut self,
        list: &ListRequest<'_>,
        position: Option<usize>,
        count: usize,
        different: usize,
    ) -> Outcome<Result<Vec<Value>, NoValue>> {
        let outer_tree = take(self.tree);
        let outer_wanted = self.different_wanted.replace(different);
        let outer_work = self.work;
        let built = self.element(list, position);
        self.work = outer_work;
        self.different_wanted = outer_wanted;
        let mut tree = replace(self.tree, outer_tree);
        let root = match built? {
            Ok(root) if root.any(&|node| matches!(node.shape, Shape::Copy(_))) => {
                let Some(clause) = list.clause else { return Ok(Err(self.lack(NoValueCause::Impossible))) };
                let message = "a list this long is made up, so its elements cannot copy an earlier line's value";
                return Err(Diagnostic::error(Topic::Meaning, &self.clauses[clause].inside.span(), message));
            }
            Ok(root) => root,
            Err(lack) => return Ok(Err(lack)),
        };
        add_guards(FormulaBuilder::new(self.model, &[]), self.form, Some(&root), self.settings.encoding, &mut tree)?;
        let space = Space::new(tree, root.id, vec![]);
        let Ok(Some(mut cursor)) = space.cursor(&BigUint::ZERO) else {
            return Ok(Err(self.lack(NoValueCause::Impossible)));
        };
        let mut values = vec![];
        let mut total = 0;
        // Past the limit on weight, the list is refused or left out whatever its other elements are.
        while let Some(value) = root.value(self.model, cursor.point(), &[]) {
            total += weight(&value);
            values.push(self.model.schema.canonical(root.ty, value));
            if values.len() == count || total > MAX_WEIGHT || cursor.advance().is_none() {
                break;
            }
        }
        Ok(Ok(values))
    }

    /// Many different values for a number or string, if the members of a made-up SET OF need them in order to differ.
    pub(super) fn different_values(&mut self, ty: TypeId, context: &Context) -> Option<Domain> {
        let schema = &self.model.schema;
        let wanted = self.different_wanted.filter(|&wanted| wanted > 1 && schema[ty].role.is_none())?;
        if narrow::listed(schema, &narrow::rule_of(schema, ty, &context.inherited)).is_some() {
            return None;
        }
        let least_size = schema.stand_in_within(ty, &context.inherited).as_ref().map_or(1, weight);
        let values = schema.different_values(ty, &context.inherited, wanted.min(MAX_WEIGHT / least_size + 1));
        if values.len() == wanted {
            self.different_wanted = Some(1);
        }
        (values.len() > 1).then(|| Domain::of_values(values))
    }
}

/// The `cycle` and `placed` of a [`LongList`].
type LongListElements = (Arc<[Value]>, Vec<(usize, Value)>);

/// Whether a rule says nothing of a list but its size.
fn is_only_size(schema: &Schema, rule: &ConstraintRule) -> bool {
    match rule {
        ConstraintRule::All | ConstraintRule::Size(_) => true,
        ConstraintRule::Intersection(rules) | ConstraintRule::Union(rules) => {
            rules.iter().all(|rule| is_only_size(schema, rule))
        }
        ConstraintRule::Extensible(root, additions) => is_only_size(schema, root) && is_only_size(schema, additions),
        ConstraintRule::Includes(ty) => {
            schema.constraints(*ty).all(|constraint| is_only_size(schema, &constraint.rule))
        }
        _ => false,
    }
}
