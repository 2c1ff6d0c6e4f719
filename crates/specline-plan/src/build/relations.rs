//! Builds the nodes whose types or values an object set decides.

use std::cmp::Ordering;

use itertools::Itertools;
use specline_asn1::{Cell, ConstraintRule, Extent, Kind, Name, Open, Strictness, TypeId, Value, ber};
use specline_element::invent;
use specline_source::{Diagnostic, Outcome, Topic};

use super::{Builder, Context, NoValue, NoValueCause, NodeOutcome};
use crate::domain::Domain;
use crate::logic::FormulaBuilder;
use crate::narrow;
use crate::tree::{Node, Shape};

impl Builder<'_> {
    /// Builds a node that a governor or an object set narrows. `None` if nothing of that kind narrows it.
    pub(super) fn related(&mut self, ty: TypeId, context: &Context) -> Outcome<Option<Result<Node, NoValue>>> {
        let schema = &self.model.schema;
        match (schema.related(ty, &self.governors), schema.column_choices(ty)) {
            (Some(cells), _) if matches!(schema.kind(ty), Kind::Open) => self.open_type(ty, context, &cells).map(Some),
            (Some(cells), _) => self.governed(ty, context, &cells.iter().collect_vec()).map(Some),
            (None, Some((cells, extensible))) => self.ungoverned(ty, context, &cells, extensible),
            (None, None) if matches!(schema.kind(ty), Kind::Open) && self.is_in_made_up_row() => {
                let null = schema.built_in("NULL").map(|null| Value::typed(null, Value::Null));
                let given = self.given_values(ty, context, None)?;
                Ok(given.or_else(|| Some(self.stand_in(ty, context, Domain::of_values(null).into()))))
            }
            (None, None) => Ok(None),
        }
    }

    /// Whether the current values of the governors of `ty` permit a value. A `DEFAULT` need not fit every row.
    pub(super) fn governors_permit(&self, ty: TypeId, value: &Value) -> bool {
        let schema = &self.model.schema;
        let permits = |cell: &Cell| match (cell, value) {
            (&Cell::Type(syntax), Value::Open(Open::Typed(own, inner))) if matches!(schema.kind(ty), Kind::Open) => {
                let read = ber::decode(schema, syntax, &ber::encode(schema, *own, inner));
                read.is_ok_and(|read| schema.cell_permits(cell, &read))
            }
            _ => schema.cell_permits(cell, value),
        };
        schema.related(ty, &self.governors).is_none_or(|cells| cells.iter().any(permits))
    }

    /// Calls `build`. If that fails only for want of a row in an extensible object set that is empty, it calls `build`
    /// again with a row made up. Otherwise S1AP's `PrivateMessage`, whose elements each vendor defines, would be lost.
    pub(super) fn with_row_if_needed(&mut self, build: impl Fn(&mut Self) -> NodeOutcome) -> NodeOutcome {
        let mark = self.log.len();
        let key = match build(self)? {
            Err(NoValue { path, why: NoValueCause::EmptyObjectSet }) if !path.is_empty() => path,
            other => return Ok(other),
        };
        self.log.truncate(mark);
        let outer = self.made_up_row.replace(key[..key.len() - 1].to_vec());
        let built = build(self);
        self.made_up_row = outer;
        built
    }

    /// The key of the row that is being made up, if there is one. An object identifier is never made up.
    fn made_up_key(&self, ty: TypeId) -> Option<Value> {
        let schema = &self.model.schema;
        let key = match schema.kind(ty) {
            _ if !self.is_in_made_up_row() || !self.form.is_message() => None,
            // The root of such a key is what its object set lists, and here that is nothing.
            Kind::Integer(_) => schema.integers(ty, Extent::Known).nearest(&1.into()).map(Value::Integer),
            _ => invent::value(schema, ty),
        };
        key.filter(|key| !matches!(key.innermost(), Value::Oid(_)))
    }

    fn is_in_made_up_row(&self) -> bool {
        self.path.split_last().is_some_and(|(_, record)| self.made_up_row.as_deref() == Some(record))
    }

    /// Builds an open type that may have these syntaxes.
    fn open_type(&mut self, ty: TypeId, context: &Context, cells: &[Cell]) -> NodeOutcome {
        if cells.is_empty()
            && self.form.expects_error()
            && let Some(given) = self.given_values(ty, context, None)?
        {
            return Ok(given);
        }
        let mut nodes = vec![];
        let mut first_lack = None;
        for syntax in cells.iter().filter_map(Cell::as_type) {
            let built = match self.given_values(ty, context, Some(syntax))? {
                Some(given) => given,
                None => {
                    let inner = self.unfolding(ty, |builder| builder.node(syntax, &Context::default()))?;
                    inner.map(|inner| Node::new(self.tree, ty, Shape::Open(Box::new(inner))))
                }
            };
            match built {
                Ok(node) => nodes.push(node),
                Err(lack) => first_lack = first_lack.or(Some(lack)),
            }
        }
        Ok(self.one_of(ty, nodes).ok_or_else(|| first_lack.unwrap_or_else(|| self.lack(NoValueCause::NotInObjectSet))))
    }

    /// Builds a component whose governors select these cells. A clause keeps those of its values that they permit. So
    /// it chooses among the variants of the record.
    fn governed(&mut self, ty: TypeId, context: &Context, cells: &[&Cell]) -> NodeOutcome {
        let mark = self.log.len();
        let given = match self.given_values(ty, context, None)? {
            Some(Ok(given)) if !self.form.expects_error() && given.references().is_empty() => given,
            Some(other) => return Ok(other),
            None => return self.listed(ty, context, cells),
        };
        let kept = self.permitted_of(&given, cells)?;
        Ok(self.leaf(ty, kept).map_err(|lack| {
            let Some(clause) = self.clause_since(mark) else { return lack };
            let governors = self.model.schema.governors_in_words(ty, &self.governors);
            let demand = format!("where {governors}, the object set permits {}", self.in_words(ty, cells));
            NoValue { why: NoValueCause::BreaksRelation(clause, demand), ..lack }
        }))
    }

    /// Builds a key, or a component whose row is not known. A clause may go beyond a set that is extensible.
    fn ungoverned(
        &mut self,
        ty: TypeId,
        context: &Context,
        cells: &[&Cell],
        extensible: bool,
    ) -> Outcome<Option<Result<Node, NoValue>>> {
        let mark = self.log.len();
        let Some(given) = self.given_values(ty, context, None)? else {
            let is_key = self.model.schema.governors(ty).is_empty();
            let is_free = cells.is_empty() && extensible && (!is_key || self.clauses.may_name(&Name::default(), ty));
            return Ok(if is_free {
                None
            } else if !cells.is_empty() || !extensible {
                Some(self.listed(ty, context, cells)?)
            } else if let Some(key) = self.made_up_key(ty) {
                Some(self.stand_in(ty, context, Domain::of_values([key]).into()))
            } else {
                Some(Err(self.lack(NoValueCause::EmptyObjectSet)))
            });
        };
        if let (Ok(node), Some(clause)) = (&given, self.clause_since(mark))
            && !extensible
            && !self.form.expects_error()
            && node.references().is_empty()
            && *self.permitted_of(node, cells)?.size() < node.options()
        {
            let message = format!("this clause goes beyond the object set, which permits {}", self.in_words(ty, cells));
            return Err(Diagnostic::error(Topic::Value, &self.clauses[clause].inside.span(), message));
        }
        Ok(Some(given))
    }

    /// Builds a node that takes the values of these cells. Clauses about its parts choose among them.
    fn listed(&mut self, ty: TypeId, context: &Context, cells: &[&Cell]) -> NodeOutcome {
        let schema = &self.model.schema;
        if cells.is_empty() {
            return Ok(Err(self.lack(NoValueCause::NotInObjectSet)));
        }
        let values: Option<Vec<Value>> = cells.iter().map(|cell| cell.as_value().cloned()).collect();
        let has_only_values = values.is_some();
        if let Some(mut values) = values.filter(|_| !self.clauses.may_name(&Name::default(), ty)) {
            values.retain(|value| schema.permits(&context.inherited, ty, value, Strictness::Known));
            if matches!(schema.kind(ty), Kind::Integer(_)) {
                values.sort_by(|a, b| a.compare(b).unwrap_or(Ordering::Equal));
            }
            return Ok(self.leaf(ty, Domain::of_values(values)));
        }
        let inherited = narrow::all_of([context.inherited.clone(), as_rule(cells)]);
        match self.own_values(ty, &Context { inherited, ..context.clone() })? {
            // Each part was narrowed on its own, so some combinations of them are not in the set.
            Ok(node) if has_only_values => {
                let kept = self.permitted_of(&node, cells)?;
                Ok(self.leaf(ty, kept))
            }
            other => Ok(other),
        }
    }

    /// The values of `node` that any of these cells permits.
    fn permitted_of(&self, node: &Node, cells: &[&Cell]) -> Outcome<Domain> {
        let model = self.model;
        let is_permitted = |value: &Value| cells.iter().any(|cell| model.schema.cell_permits(cell, value));
        let kept = if let Shape::Leaf(domain) = &node.shape {
            domain.restricted(model, &model.schema.integers_of(&as_rule(cells), Extent::Known), is_permitted)
        } else {
            let cases = FormulaBuilder::new(model, &[]).cases(node).ok();
            cases.map(|cases| Domain::of_values(cases.into_iter().map(|(_, value)| value).filter(is_permitted)))
        };
        kept.ok_or_else(|| {
            self.error(
                Topic::Limit,
                format!("`{}` has too many values to match with its object set", self.path.join(".")),
            )
        })
    }

    /// What these cells permit, as in "only 1 | 2".
    fn in_words(&self, ty: TypeId, cells: &[&Cell]) -> String {
        const MOST_SHOWN: usize = 12;
        let text = |cell: &&Cell| match cell {
            Cell::Value(value) => self.model.value_to_string(ty, value),
            Cell::Type(set) => self.model.schema.constraints(*set).map(|constraint| constraint.span.text()).join(" "),
        };
        let mut texts = cells.iter().map(text).unique().take(MOST_SHOWN + 1).collect_vec();
        if let Some(excess) = texts.get_mut(MOST_SHOWN) {
            *excess = "...".to_owned();
        }
        if texts.is_empty() { "nothing".to_owned() } else { format!("only {}", texts.join(" | ")) }
    }
}

/// The constraint that permits what any of these cells does.
fn as_rule(cells: &[&Cell]) -> ConstraintRule {
    let rule = |cell: &&Cell| match cell {
        Cell::Value(value) => ConstraintRule::Value(value.clone()),
        Cell::Type(set) => ConstraintRule::Includes(*set),
    };
    ConstraintRule::Union(cells.iter().map(rule).collect())
}
