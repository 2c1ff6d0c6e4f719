//! Builds records in which some components govern others, as an identifier does an open type.
//!
//! Such a record is built once for each combination of its governors' values. In each of these variants the governors
//! have one value, so the object set says what the other components may be.

use itertools::Itertools;
use specline_asn1::{Component, Governor, GovernorPath, Governors, Name, Schema, TypeId, Value};
use specline_case::Operation;
use specline_gdmo::{Model, ParameterContext};
use specline_source::{Outcome, Topic};

use super::{Builder, Context, NoValue, NoValueCause, NodeOutcome};
use crate::domain::Domain;
use crate::logic::FormulaBuilder;
use crate::tree::{Node, Shape};

/// The governors in the records that are being unfolded, outermost first, with the values that they have in the
/// current variants.
#[derive(Default)]
pub(super) struct FixedGovernors(Vec<(GovernorPath, Option<(TypeId, Value)>)>);

impl Governors for FixedGovernors {
    fn find<'a>(&'a self, _: &'a Schema, path: &GovernorPath) -> Option<Governor<'a>> {
        let (_, found) = self.0.iter().rfind(|(own, _)| own == path)?;
        found.as_ref().map(|(ty, value)| Governor { ty: *ty, value })
    }
}

/// A component that is a governor or holds some, with the paths to them.
pub(super) type Key<'m> = (&'m Component, Vec<&'m GovernorPath>);

/// The components of a variant that are built already. `None` stands for one that is absent.
pub(super) type FixedParts = Vec<(Name, Option<Node>)>;

/// A part of a node's values, in all of which some governors have the same values.
struct Slice {
    node: Option<Node>,
    /// The value of each governor, or `None` where it is absent.
    values: Vec<Option<Value>>,
}

/// What has become of a record's variants so far.
#[derive(Default)]
struct Variants {
    built: Vec<Node>,
    lacks: Vec<NoValue>,
}

impl<'b> Builder<'b> {
    /// Builds a SEQUENCE or SET. `only` gives one governor the one value that it is to have.
    pub(super) fn record(&mut self, ty: TypeId, context: &Context, only: Option<(&Component, &Value)>) -> NodeOutcome {
        let keys = self.keys(ty);
        if keys.is_empty() {
            return self.components(ty, context, &vec![]);
        }
        let mut variants = Variants::default();
        self.fix_keys(ty, context, &keys, only, &mut vec![], &mut variants)?;
        let Variants { built, lacks } = variants;
        Ok(match self.one_of(ty, built) {
            Some(node) => Ok(node),
            None => Err(lacks
                .into_iter()
                .find_or_first(|lack| !matches!(lack.why, NoValueCause::NotInObjectSet | NoValueCause::Emptied(_)))
                .unwrap_or_else(|| self.lack(NoValueCause::Impossible))),
        })
    }

    /// A node that takes the values of any of these. `None` if there are none.
    pub(super) fn one_of(&mut self, ty: TypeId, mut nodes: Vec<Node>) -> Option<Node> {
        if nodes.len() > 1 { Some(Node::new(self.tree, ty, Shape::Variants(nodes))) } else { nodes.pop() }
    }

    /// The components of a record that hold governors. Each comes after those that govern it.
    fn keys(&mut self, ty: TypeId) -> Vec<Key<'b>> {
        let schema = &self.model.schema;
        let members = schema.kind(ty).members();
        let find = || {
            let paths = members.iter().flat_map(|member| schema.outer_governors(member.ty)).collect_vec();
            let key = |member| {
                let mut own = paths.iter().copied().filter(|path| path.begins_at(member)).collect_vec();
                own.sort_by_key(|path| &path.names);
                own.dedup();
                (!own.is_empty()).then_some((member, own))
            };
            let mut waiting = members.iter().filter_map(key).collect_vec();
            let mut ordered = vec![];
            while !waiting.is_empty() {
                let is_waiting = |path: &&GovernorPath| waiting.iter().any(|(other, _)| path.begins_at(other));
                let is_ready = |(member, _): &Key<'_>| !schema.outer_governors(member.ty).iter().any(is_waiting);
                ordered.push(waiting.remove(waiting.iter().position(is_ready).unwrap_or(0)));
            }
            ordered
        };
        self.keys.entry(schema[ty].shape).or_insert_with(find).clone()
    }

    /// Gives the first of `keys` each of its values in turn, and goes on with the others.
    fn fix_keys(
        &mut self,
        ty: TypeId,
        context: &Context,
        keys: &[Key<'b>],
        only: Option<(&Component, &Value)>,
        fixed: &mut FixedParts,
        variants: &mut Variants,
    ) -> Outcome<()> {
        let schema = &self.model.schema;
        let Some(((key, paths), others)) = keys.split_first() else {
            return self.variant(ty, context, fixed, variants);
        };
        let node = match only.filter(|(own, _)| own.name == key.name) {
            Some((_, value)) => self.leaf(key.ty, Domain::of_values([value.clone()])).map(Some),
            None => self.component(ty, context, key)?,
        };
        let mut slices = match node {
            Ok(node) => vec![Slice { node, values: vec![] }],
            Err(lack) => {
                variants.lacks.push(lack);
                return Ok(());
            }
        };
        for path in paths {
            let mut finer = vec![];
            for Slice { node, values } in slices {
                let parts = match &node {
                    Some(node) => self.split(node, &path.names[1..], path)?,
                    None => vec![(None, None)],
                };
                let slice = |(node, value)| Slice { node, values: values.iter().cloned().chain([value]).collect() };
                finer.extend(parts.into_iter().map(slice));
            }
            slices = finer;
        }
        let outer = self.governors.0.len();
        for Slice { node, values } in slices {
            for (&path, value) in paths.iter().zip(values) {
                self.check_parameter(value.as_ref())?;
                let inner = |ty, name: &Name| Some(schema.kind(ty).member(name)?.ty);
                let own = path.names[1..].iter().try_fold(key.ty, inner);
                self.governors.0.push((path.clone(), own.zip(value)));
            }
            fixed.push((key.name.clone(), node));
            let is_chosen = only.is_some() || !others.is_empty() || self.is_row_chosen(ty);
            let outcome = if is_chosen { self.fix_keys(ty, context, others, only, fixed, variants) } else { Ok(()) };
            fixed.pop();
            self.governors.0.truncate(outer);
            outcome?;
        }
        Ok(())
    }

    /// Builds the record with the values that its governors now have.
    fn variant(&mut self, ty: TypeId, context: &Context, fixed: &FixedParts, variants: &mut Variants) -> Outcome<()> {
        let mark = self.log.len();
        let lack = match self.with_row_if_needed(|builder| builder.components(ty, context, fixed))? {
            Ok(variant) => {
                variants.built.push(variant);
                return Ok(());
            }
            Err(lack) => lack,
        };
        self.log.truncate(mark);
        if !matches!(lack.why, NoValueCause::NotInObjectSet) {
            self.decide(|builder| {
                let own =
                    builder.governors.0.iter().filter(|(path, _)| fixed.iter().any(|(name, _)| *name == path.names[0]));
                let describe = |(path, value): &(GovernorPath, Option<(TypeId, Value)>)| match value {
                    Some((ty, value)) => format!("`{path}` is {}", builder.model.value_to_string(*ty, value)),
                    None => format!("`{path}` is absent"),
                };
                format!(
                    "is left out where {}: `{}` then has no value",
                    own.map(describe).join(" and "),
                    lack.path.join(".")
                )
            });
        }
        variants.lacks.push(lack);
        Ok(())
    }

    /// Whether the clauses let the record stand for the row that its governors now select. `PRESENT` and `ABSENT`
    /// choose among rows as they do among the alternatives of a CHOICE.
    fn is_row_chosen(&mut self, ty: TypeId) -> bool {
        let schema = &self.model.schema;
        let kind = schema.kind(ty);
        kind.members().iter().filter(|_| self.clauses.has_presence()).collect_vec().into_iter().all(|member| {
            let own = schema.row_name(kind, member, &self.governors);
            match own.and_then(|row| self.row_presence(row)) {
                Some((present, _)) => present,
                None => {
                    !schema.named_rows(kind, member).any(|(row, _)| matches!(self.row_presence(row), Some((true, _))))
                }
            }
        })
    }

    /// Parts the values of `node` by what they hold at `names`. Each part comes with that value. The node of a part is
    /// `None` where `node` itself is absent.
    fn split(
        &mut self,
        node: &Node,
        names: &[Name],
        path: &GovernorPath,
    ) -> Outcome<Vec<(Option<Node>, Option<Value>)>> {
        let model = self.model;
        let mut parts = vec![];
        match (&node.shape, names) {
            (Shape::Optional(inner), _) => {
                parts.push((None, None));
                parts.extend(self.split(inner, names, path)?);
            }
            (Shape::Variants(variants), _) => {
                for variant in variants {
                    parts.extend(self.split(variant, names, path)?);
                }
            }
            (Shape::Record(members), [first, rest @ ..]) => {
                let inner = match members.iter().find(|(name, _)| name == first) {
                    Some((_, member)) => self.split(member, rest, path)?,
                    None => vec![(None, None)],
                };
                for (mut replacement, value) in inner {
                    let before = self.tree.len();
                    let copy = |(name, member): &(Name, Node)| {
                        Some((
                            name.clone(),
                            if name == first { replacement.take()? } else { member.duplicate(self.tree) },
                        ))
                    };
                    let members = members.iter().filter_map(copy).collect();
                    self.charge(self.tree.len() - before)?;
                    let record = Node::new(self.tree, node.ty, Shape::Record(members));
                    parts.push((Some(Node { narrowing: node.narrowing.clone(), ..record }), value));
                }
            }
            (Shape::Choice(alternatives), [first, rest @ ..]) => {
                for (name, alternative) in alternatives {
                    let inner = if name == first {
                        self.split(alternative, rest, path)?
                    } else {
                        vec![(Some(alternative.duplicate(self.tree)), None)]
                    };
                    for (inner, value) in inner {
                        let shape = Shape::Choice(Vec::from_iter(inner.map(|inner| (name.clone(), inner))));
                        parts.push((Some(Node::new(self.tree, node.ty, shape)), value));
                    }
                }
            }
            _ => {
                let too_many = |_| {
                    let message =
                        format!("`{path}` decides the types of other components, and has too many values for that");
                    self.error(Topic::Limit, message)
                };
                for (_, whole) in FormulaBuilder::new(model, &[]).cases(node).map_err(too_many)? {
                    let inside = Governor { ty: node.ty, value: &whole }.inside(&model.schema, names);
                    let value = inside.map(|governor| governor.value.clone());
                    parts.push((self.leaf(node.ty, Domain::of_values([whole])).ok(), value));
                }
            }
        }
        Ok(parts)
    }

    /// An action's information may hold only the parameters whose `CONTEXT` puts them there.
    fn check_parameter(&self, identifier: Option<&Value>) -> Outcome<()> {
        let is_checked = matches!(self.form.operation, Operation::Action(..)) && !self.form.expects_error();
        if let Some(Value::Oid(identifier)) = identifier.map(Value::innermost)
            && is_checked
            && self.open.len() <= Model::PARAMETER_DEPTH + 1
            && let Some(misplaced) = self.model.misplaced_parameter(identifier, ParameterContext::ActionInfo)
        {
            return Err(self
                .error(Topic::Meaning, misplaced.to_string())
                .related(&misplaced.parameter.head.label, "it is defined here")
                .hint("to test that it is refused, add `EXPECT ERROR ANY`"));
        }
        Ok(())
    }
}
