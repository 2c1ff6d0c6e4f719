//! Chooses the values of a simple type when no clause gives any.

use std::sync::Arc;

use itertools::Itertools;
use num_bigint::BigUint;
use num_traits::One;
use specline_asn1::{ConstraintRule, Extent, Kind, Oid, Role, Schema, Strictness, TypeId, Value};
use specline_source::{Diagnostic, Topic};

use super::clauses::has_size;
use super::{Builder, Context, LogEntry, NoValue, NoValueCause, NodeOutcome};
use crate::domain::Domain;
use crate::narrow;
use crate::oversized::WIDE;
use crate::syntax::ValueProfile;
use crate::tree::Node;

impl Builder<'_> {
    pub(super) fn simple(&mut self, ty: TypeId, context: &Context) -> NodeOutcome {
        let schema = &self.model.schema;
        if has_size(schema.kind(ty))
            && schema[ty].role.is_none()
            && let Some((sizes, clause)) = self.given_sizes(ty, context)?
        {
            return self.strings(ty, context, &sizes, clause);
        }
        if let Some(domain) = self.different_values(ty, context) {
            return Ok(self.leaf(ty, domain));
        }
        let mut built = self.usual_leaf(ty, context)?;
        if let Kind::Enumerated(members) = schema.kind(ty)
            && let added @ [_, ..] = &members.items.iter().filter(|item| item.is_addition).collect_vec()[..]
        {
            let names = added.iter().map(|item| &item.name).join(" | ");
            self.decide(|_| format!("takes no item after its `...`; a clause can give {}", abridged(&names)));
        }
        if self.takes_edge_sizes() && has_size(schema.kind(ty)) && schema[ty].role.is_none() {
            built = self.with_edge_sizes(ty, context, built);
        }
        Ok(self.note_if_missing(ty, built))
    }

    /// A leaf with all the values of its type, or else with those that stand for them.
    fn usual_leaf(&mut self, ty: TypeId, context: &Context) -> NodeOutcome {
        let schema = &self.model.schema;
        let is_plain =
            matches!(context.inherited, ConstraintRule::All) && matches!(context.required, ConstraintRule::All);
        if let Some(domain) = self.plain.get(&ty).filter(|_| is_plain) {
            return Ok(self.leaf(ty, Arc::clone(domain)));
        }
        let is_unprompted = is_plain && context.default.is_none();
        if let Some(domain) = self.stand_ins.get(&ty).filter(|_| is_unprompted) {
            return Ok(self.stand_in(ty, context, Arc::clone(domain)));
        }
        let rule = narrow::rule_of(schema, ty, &context.inherited);
        if let Some(domain) = self.finite(ty, &rule, &context.required).map(Arc::new) {
            if is_plain {
                self.plain.insert(ty, Arc::clone(&domain));
            }
            return Ok(self.leaf(ty, domain));
        }
        let required = (!matches!(context.required, ConstraintRule::All))
            .then(|| self.finite(ty, &narrow::all_of([rule.clone(), context.required.clone()]), &ConstraintRule::All));
        if let Some(domain) = required.flatten().filter(|domain| !num_traits::Zero::is_zero(domain.size())) {
            self.decide(|builder| format!("takes its REQUIRED VALUES, {}", domain.describe(builder.model, ty)));
            let domain = self.with_second_value(ty, context, domain.into());
            return Ok(self.leaf(ty, domain));
        }
        let permits = |value: &Value| self.permits(ty, context, value);
        let is_required = |value: &Value| schema.permits(&context.required, ty, value, Strictness::Root);
        if let Kind::Integer(named) = schema.kind(ty) {
            let named = named.iter().map(|named| Value::Integer(named.number.clone())).filter(permits).collect_vec();
            if !named.is_empty() {
                let required = self.required_stand_in(ty, context).filter(|_| !named.iter().any(is_required));
                let domain = Domain::of_values(named.into_iter().chain(required));
                let domain = self.with_second_value(ty, context, domain.into());
                return Ok(self.leaf(ty, domain));
            }
        }
        let stand_in = context
            .default
            .clone()
            .filter(permits)
            .or_else(|| self.required_stand_in(ty, context))
            .or_else(|| schema.stand_in_within(ty, &context.inherited));
        let Some(domain) = stand_in.map(|value| Arc::new(Domain::of_values([value]))) else {
            return Ok(Err(self.lack(needs(schema, ty, |example| self.permits(ty, context, example)))));
        };
        if is_unprompted {
            self.stand_ins.insert(ty, Arc::clone(&domain));
        }
        Ok(self.stand_in(ty, context, domain))
    }

    fn required_stand_in(&self, ty: TypeId, context: &Context) -> Option<Value> {
        self.model.schema.stand_in_within(ty, &context.inherited_and_required())
    }

    /// Returns `domain`, with a second value added if it has only one and this leaf was chosen to vary.
    fn with_second_value(&mut self, ty: TypeId, context: &Context, domain: Arc<Domain>) -> Arc<Domain> {
        if !domain.size().is_one() {
            return domain;
        }
        let number = self.stand_ins_made;
        self.stand_ins_made += 1;
        self.log.push(LogEntry::StandIn(number));
        if self.doubled != Some(number) {
            return domain;
        }
        let schema = &self.model.schema;
        let first = domain.value(self.model, &BigUint::ZERO);
        let second = schema
            .second_stand_in(ty, &context.inherited_and_required(), &first)
            .or_else(|| schema.second_stand_in(ty, &context.inherited, &first));
        let Some(second) = second else { return domain };
        self.decide(|builder| {
            let text = abridged(&builder.model.value_to_string(ty, &second));
            format!("also takes the stand-in {text}, in case the element holds the first already")
        });
        Arc::new(Domain::of_values([first, second]))
    }

    pub(super) fn permits(&self, ty: TypeId, context: &Context, value: &Value) -> bool {
        let schema = &self.model.schema;
        schema.conform(ty, value, Strictness::Known).is_ok()
            && schema.permits(&context.inherited, ty, value, Strictness::Known)
    }

    pub(super) fn stand_in(&mut self, ty: TypeId, context: &Context, only: Arc<Domain>) -> Result<Node, NoValue> {
        self.decide(|builder| format!("takes the stand-in {}", abridged(&only.describe(builder.model, ty))));
        let domain = self.with_second_value(ty, context, only);
        self.leaf(ty, domain)
    }

    /// All values in the extension root of `ty` that `rule` permits, if they are finitely many.
    ///
    /// `VALUES` settings narrow the `required` integers separately, so that some of those are always kept.
    fn finite(&self, ty: TypeId, rule: &ConstraintRule, required: &ConstraintRule) -> Option<Domain> {
        let schema = &self.model.schema;
        let values = match schema.kind(ty) {
            Kind::Integer(_) => {
                let integers = schema.integers_of(rule, Extent::Root);
                let required = integers.intersection(&schema.integers_of(required, Extent::Root));
                let domain = |profiles: &[ValueProfile]| Domain::of_integers(&[&integers, &required], profiles);
                let is_code = schema.is_code(ty) || narrow::listed(schema, rule).is_some();
                let profiles = if is_code { &[] } else { &self.settings.profiles[..] };
                let all = (integers.is_bounded() || integers.is_empty()).then(|| domain(profiles))?;
                let is_wide = !is_code && self.settings.narrows_wide_types && *all.size() > WIDE.into();
                return Some(if is_wide { domain(&[ValueProfile::Edges]) } else { all });
            }
            Kind::Boolean => vec![Value::Boolean(false), Value::Boolean(true)],
            Kind::Null => vec![Value::Null],
            Kind::Enumerated(members) => {
                members.items.iter().map(|item| Value::Enumerated(item.name.clone())).collect()
            }
            _ => narrow::listed(schema, rule)?.into_iter().map(|value| schema.canonical(ty, value)).collect(),
        };
        let conforms = |value: &Value| {
            schema.conform(ty, value, Strictness::Root).is_ok() && schema.permits(rule, ty, value, Strictness::Root)
        };
        Some(Domain::of_values(values.into_iter().filter(conforms)))
    }

    /// A leaf with one stand-in string of each size. `clause` is the index of the `SIZE` clause.
    fn strings(&mut self, ty: TypeId, context: &Context, sizes: &[usize], clause: usize) -> NodeOutcome {
        /// The limit on the total length of one clause's strings, which are all in memory at once.
        const MAX_TOTAL: usize = 16 << 20;
        let schema = &self.model.schema;
        let span = self.clauses[clause].inside.span();
        if sizes.iter().sum::<usize>() > MAX_TOTAL {
            let message = format!("these strings together are longer than the limit of {MAX_TOTAL}");
            return Err(Diagnostic::error(Topic::Limit, &span, message).hint("give fewer sizes, joined by `|`"));
        }
        let of_size = |&size: &usize| {
            let string = if self.form.expects_error() {
                schema.filler(ty, size)
            } else {
                schema.string_of_size(ty, &context.inherited, size).or_else(|| schema.stand_in_of_size(ty, size))
            };
            string.ok_or_else(|| {
                Diagnostic::error(
                    Topic::Value,
                    &span,
                    format!("no plain string of size {size} conforms to {}", schema.type_name(ty)),
                )
                .hint("give the values themselves")
            })
        };
        let domain = Domain::of_values(sizes.iter().map(of_size).collect::<Result<Vec<_>, _>>()?);
        self.decide(|_| "takes one stand-in of each size".to_owned());
        let size = sizes.first().map_or(ConstraintRule::All, |&size| ConstraintRule::Value(Value::integer(size)));
        let inherited = narrow::all_of([context.inherited.clone(), ConstraintRule::Size(Box::new(size))]);
        let domain = self.with_second_value(ty, &Context { inherited, ..context.clone() }, domain.into());
        Ok(self.leaf(ty, domain).map_err(|lack| NoValue { why: NoValueCause::Emptied(clause), ..lack }))
    }
}

fn abridged(text: &str) -> String {
    text.chars().take(100).collect()
}

/// The reason why a type has no stand-in. It has an example of a value if `permits` accepts that, and otherwise shows
/// only the notation.
fn needs(schema: &Schema, ty: TypeId, permits: impl Fn(&Value) -> bool) -> NoValueCause {
    let has_example = match schema.kind(ty) {
        Kind::Oid | Kind::RelativeOid => permits(&Value::Oid(Oid::new([2, 9, 3, 2, 7, 31]))),
        // The syntax of an open type may depend on an identifier that has no value yet.
        Kind::Open if schema.column_types(ty).next().is_none() => {
            schema.built_in("INTEGER").is_some_and(|integer| permits(&Value::typed(integer, Value::integer(1))))
        }
        _ => false,
    };
    let example = |value, notation| if has_example { value } else { notation };
    match (schema[ty].role, schema.kind(ty)) {
        (Some(Role::ObjectInstance | Role::DistinguishedName), _) => {
            NoValueCause::NeedsClause("an object name", "/managedElementId=1/equipmentId=1..2")
        }
        (Some(Role::RelativeName), _) => NoValueCause::NeedsClause("a relative name", "/equipmentId=1..2"),
        (Some(Role::Title), _) => NoValueCause::NeedsClause("an AE title", "TESTER"),
        (Some(Role::Filter), _) => NoValueCause::NeedsClause("a filter", "FILTER eventType = stateChange"),
        (_, Kind::Oid | Kind::RelativeOid) => {
            NoValueCause::NeedsClause("an object identifier", example("{ 2 9 3 2 7 31 }", "{ ... }"))
        }
        (_, Kind::Open) => NoValueCause::NeedsClause("an open type", example("INTEGER : 1", "Type : value")),
        (_, Kind::Text(_)) => NoValueCause::NeedsClause("a string of a special form", "\"...\""),
        _ if schema.contents_rule(ty).is_some() => {
            NoValueCause::NeedsClause("a string with contents that Specline cannot encode", "'...'H")
        }
        (_, Kind::Octets | Kind::Bits(_)) => NoValueCause::NeedsClause("a string of a special form", "'...'H"),
        _ => NoValueCause::Impossible,
    }
}
