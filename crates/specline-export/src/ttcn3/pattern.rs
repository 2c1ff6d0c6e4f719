//! Translates the clauses of an `EXPECT` into one TTCN-3 template, which matches the same values as
//! [`specline_case::Pattern`].
//!
//! A selector can match nodes at any depth, but a template must spell out the path to each. So the translation walks
//! the type, and gives an alternative for each place where the clauses can be met.

use itertools::Itertools;
use specline_asn1::{Component, Kind, ResolvedSelector, TypeId, Value, notation};
use specline_case::{Criterion, Demand, Expectation, Past, Pattern};
use specline_source::{Diagnostic, Outcome, Topic};

use super::asn1::is_attribute_list;
use super::module::ModuleBuilder;
use super::reference::TypePath;
use super::syntax::{ANY, NOTHING, all_of, any_of, braces, chosen, or_missing, superset};
use super::value::{ValueUse, ber_contents, is_bare_open_type};

/// The most nodes that are visited for one expectation, and the most numbers of a stepped range that are listed.
pub(super) const BUDGET: usize = 20_000;

pub(super) struct PatternWriter<'a, 'm> {
    pub module: &'a mut ModuleBuilder<'m>,
    /// The clauses that must each be met by some node.
    clauses: Vec<Criterion>,
    /// Other clauses of the expectation. They need not be met here, but at a node where one of them overrides a clause
    /// in `clauses`, that clause does not apply.
    winners: &'a [Criterion],
    /// Whether this is a search for an alternative that means failure. Other nodes with its name do not count.
    seeks_failure: bool,
    /// How many more nodes may be visited.
    pub budget: usize,
    /// Whether a clause may be about contents that a template cannot decode.
    meets_opaque_contents: bool,
}

/// A node of the type, and the state of the clauses there. Clauses are given as indexes into
/// [`PatternWriter::clauses`].
#[derive(Clone, Default)]
struct NodeState {
    trail: TypePath,
    /// The clauses that must be met at this node or below it.
    due: Vec<usize>,
    /// The clauses that no longer apply, because this node or a list around it has met them.
    settled: Vec<usize>,
    /// If the node is an open type, the type that it is assumed to hold.
    syntax: Option<TypeId>,
    /// Whether this is a search for failures, and the node is not one.
    is_passed_over: bool,
}

impl ModuleBuilder<'_> {
    /// A template for the encodings of the values of `ty` that meet an expectation. `name` is used to name the type if
    /// it has no name.
    pub(super) fn pattern(&mut self, expectation: &Expectation, ty: TypeId, name: &str) -> Outcome<String> {
        let criteria = &expectation.pattern.criteria;
        let (absent, positive): (Vec<_>, Vec<_>) =
            criteria.iter().cloned().partition(|own| matches!(own.demand, Demand::Absent));
        let mut matcher = PatternWriter::new(self);
        let due = matcher.root(ty, positive.clone()).unwrap_or(NOTHING.into());
        matcher.winners = &positive;
        let barred =
            absent.into_iter().filter_map(|own| matcher.root(ty, vec![Criterion::present(own.selector)])).collect_vec();
        if matcher.meets_opaque_contents {
            let message = "a TTCN-3 template can look only into contents that are BER in an OCTET STRING";
            let error = Diagnostic::error(Topic::Limit, &expectation.span, message);
            return Err(error.hint("give the whole string, with `CONTAINING` before its value"));
        }
        if matcher.budget == 0 {
            let message = format!("a TTCN-3 template for this expectation needs more than the limit of {BUDGET} nodes");
            let error = Diagnostic::error(Topic::Limit, &expectation.span, message);
            return Err(error.hint("write longer selectors, so that each matches fewer nodes"));
        }
        Ok(self.decoded_match(ty, name, all_of([due], barred)))
    }

    /// A template for the replies that contain an alternative that means failure, or `None` if the type has no such
    /// alternative.
    pub(super) fn failed(&mut self, ty: TypeId, name: &str) -> Option<String> {
        let template = PatternWriter::new(self).failed(ty)?;
        Some(self.decoded_match(ty, name, template))
    }

    /// A template for the replies for which [`specline_case::has_wholly_failed`] is true.
    pub(super) fn wholly_failed(&mut self, ty: TypeId, name: &str) -> Option<String> {
        let &Kind::List { is_set, element } = self.model.schema.kind(ty) else { return self.failed(ty, name) };
        let done = all_of([], [PatternWriter::new(self).failed(element)?]);
        Some(self.decoded_match(ty, name, all_of(["? length(1 .. infinity)".into()], [holding(is_set, done)])))
    }
}

/// A template for the lists that hold an element which matches.
fn holding(is_set: bool, element: String) -> String {
    if is_set { superset(&[element]) } else { braces(&["*".into(), element, "*".into()]) }
}

impl<'a, 'm> PatternWriter<'a, 'm> {
    fn new(module: &'a mut ModuleBuilder<'m>) -> Self {
        Self {
            module,
            clauses: vec![],
            winners: &[],
            seeks_failure: false,
            budget: BUDGET,
            meets_opaque_contents: false,
        }
    }

    fn failed(mut self, ty: TypeId) -> Option<String> {
        self.seeks_failure = true;
        let names = self.module.model.failure_names(ty);
        any_of(
            names
                .into_iter()
                .filter_map(|name| self.root(ty, vec![Criterion::present(ResolvedSelector::new(false, vec![name]))])),
        )
    }

    fn root(&mut self, ty: TypeId, clauses: Vec<Criterion>) -> Option<String> {
        self.clauses = clauses;
        self.node(ty, NodeState { due: (0..self.clauses.len()).collect(), ..NodeState::default() })
    }

    /// The template for one node of the type, or `None` if no value of it can meet the clauses that are due.
    fn node(&mut self, ty: TypeId, mut place: NodeState) -> Option<String> {
        self.budget = self.budget.checked_sub(1)?;
        let schema = &self.module.model.schema;
        let mut own = vec![];
        let here = (0..self.clauses.len())
            .filter(|_| !place.is_passed_over)
            .filter(|index| self.clauses[*index].selector.matches(&place.trail.path) && !place.settled.contains(index))
            .collect_vec();
        for &index in &here {
            let criterion = self.clauses[index].clone();
            if self.winners.iter().any(|other| other.selector.matches(&place.trail.path) && other.overrides(&criterion))
            {
                continue;
            }
            let is_overridden = here.iter().any(|&other| self.clauses[other].overrides(&criterion));
            let template = if is_overridden { Some(ANY.into()) } else { self.demand(ty, &criterion.demand) };
            match template {
                Some(template) => own.push(template),
                // The clause does not fit a list or an open type itself, but it may fit the values inside.
                None if matches!(schema.kind(ty), Kind::List { .. } | Kind::Open) => continue,
                None if schema.contained(ty).is_some() => continue,
                None => return None,
            }
            place.due.retain(|&due| due != index);
            place.settled.push(index);
        }
        let concerns = |index: &usize| self.concerns(*index, ty, &place);
        let inner = match schema.kind(ty) {
            _ if !place.due.iter().all(concerns) => return None,
            _ if !(0..self.clauses.len()).any(|index| concerns(&index)) => ANY.into(),
            Kind::Record { .. } => self.record(ty, &place)?,
            Kind::Choice(alternatives) => any_of(alternatives.items.iter().filter_map(|alternative| {
                let name = self.module.types.member(ty, &alternative.name)?;
                let inner = self.step(ty, alternative, &place)?;
                Some(chosen(&name, &self.node(alternative.ty, NodeState { due: place.due.clone(), ..inner })?))
            }))?,
            &Kind::List { is_set, element } if !place.due.is_empty() => {
                let one = self.node(element, NodeState { trail: place.trail.further(schema, ty, None)?, ..place })?;
                holding(is_set, one)
            }
            Kind::Open => {
                let syntaxes = place.syntax.map_or_else(|| schema.column_types(ty).unique().collect(), |own| vec![own]);
                let each = syntaxes.into_iter().filter_map(|syntax| {
                    let inner = self.node(syntax, NodeState { syntax: None, ..place.clone() })?;
                    Some(self.module.decoded_match(syntax, schema.type_name(syntax), inner))
                });
                any_of(each).or_else(|| place.due.is_empty().then(|| ANY.into()))?
            }
            Kind::Octets if let Some(own) = ber_contents(schema, ty) => {
                let trail = place.trail.further(schema, ty, None)?;
                let inner = self.node(own, NodeState { trail, ..place })?;
                if is_bare_open_type(schema, own) {
                    inner
                } else {
                    self.module.decoded_match(own, schema.type_name(own), inner)
                }
            }
            _ if schema.contained(ty).is_some() => {
                self.meets_opaque_contents = true;
                return None;
            }
            _ => place.due.is_empty().then(|| ANY.into())?,
        };
        Some(all_of(own.into_iter().chain([inner]), []))
    }

    /// Whether a clause's selector may match this node or one below it.
    fn concerns(&self, index: usize, ty: TypeId, place: &NodeState) -> bool {
        let schema = &self.module.model.schema;
        let selector = &self.clauses[index].selector;
        !place.settled.contains(&index) && place.trail.may_lead_to(schema, ty, selector)
    }

    /// The place of a member of `ty`, with no clauses due yet. It is `None` if that goes too deep into a recursive
    /// type.
    fn step(&self, ty: TypeId, member: &Component, place: &NodeState) -> Option<NodeState> {
        let schema = &self.module.model.schema;
        let is_passed_over = self.seeks_failure && !self.module.model.means_failure(ty, &member.name);
        let trail = place.trail.further(schema, ty, Some(&member.name))?;
        Some(NodeState { trail, is_passed_over, ..NodeState::default() })
    }

    /// The template for a SEQUENCE or SET. Each clause that is due must be met in some component, so there is an
    /// alternative for each way to assign the clauses to components.
    fn record(&mut self, ty: TypeId, place: &NodeState) -> Option<String> {
        let schema = &self.module.model.schema;
        let members = schema.kind(ty).members();
        let places = members.iter().map(|member| self.step(ty, member, place)).collect_vec();
        let concerns =
            |clause, at: usize| places[at].as_ref().is_some_and(|place| self.concerns(clause, members[at].ty, place));
        let holders =
            place.due.iter().map(|&clause| (0..members.len()).filter(|&at| concerns(clause, at)).collect_vec());
        let holders = holders.collect_vec();
        // An ANY DEFINED BY that a clause is about, and the component that identifies its type, as indexes.
        let governed = (0..members.len()).find_map(|at| {
            let [path] = schema.governors(members[at].ty) else { return None };
            let [governor] = &path.names[..] else { return None };
            let is_open = matches!(schema.kind(members[at].ty), Kind::Open)
                && schema.column_types(members[at].ty).next().is_none();
            if !is_open || !place.due.iter().any(|&clause| concerns(clause, at)) {
                return None;
            }
            Some((at, members.iter().position(|member| member.name == *governor)?))
        });
        let mut templates = vec![];
        for shares in holders.into_iter().multi_cartesian_product().take(self.budget) {
            let mut places = places.clone();
            for (&clause, at) in place.due.iter().zip(shares) {
                if let Some(place) = &mut places[at] {
                    place.due.push(clause);
                }
            }
            match governed {
                Some((open, governor)) => templates.extend(self.by_identifier(ty, places, open, governor)),
                None => templates.extend(self.fields(ty, &places, None)),
            }
        }
        any_of(templates)
    }

    /// The template for a record whose member `open` has the type that its member `governor` identifies. It has an
    /// alternative for each registered syntax that the clauses fit, which requires an identifier of that syntax.
    fn by_identifier(
        &mut self,
        ty: TypeId,
        mut places: Vec<Option<NodeState>>,
        open: usize,
        governor: usize,
    ) -> Option<String> {
        let model = self.module.model;
        let schema = &self.module.model.schema;
        let id_type = schema.kind(ty).members()[governor].ty;
        let open_type = schema.kind(ty).members()[open].ty;
        let path = &places[governor].as_ref()?.trail.path;
        let asked = self.clauses.iter().filter_map(|criterion| match &criterion.demand {
            Demand::Values(sets) if criterion.selector.matches(path) => {
                sets.at(model, id_type).map(|set| set.into_owned())
            }
            _ => None,
        });
        let asked = asked.collect_vec();
        let registered = model.heads().filter_map(|(_, head)| head.known_oid()).unique().filter_map(|oid| {
            let id = notation::adapt(
                &mut model.scope(),
                id_type,
                schema.built_in("OBJECT IDENTIFIER")?,
                Value::Oid(oid.clone()),
            )?;
            let is_asked_for = asked.is_empty() || asked.iter().any(|set| set.contains(model, id_type, &id));
            Some((schema.registered(oid).filter(|_| is_asked_for)?, id))
        });
        let by_syntax = registered.sorted_by_key(|&(syntax, _)| syntax).chunk_by(|&(syntax, _)| syntax);
        any_of(by_syntax.into_iter().filter_map(|(syntax, ids)| {
            let place = places[open].as_mut()?;
            place.syntax = Some(syntax);
            self.node(open_type, place.clone())?;
            let ids = any_of(ids.filter_map(|(_, id)| self.module.value(id_type, &id, ValueUse::Send)))?;
            self.fields(ty, &places, Some((governor, ids)))
        }))
    }

    /// The template for a record, once its clauses are assigned to the members' `places`. `pinned` is the index of a
    /// member, and a further template that it must match.
    fn fields(&mut self, ty: TypeId, places: &[Option<NodeState>], pinned: Option<(usize, String)>) -> Option<String> {
        let schema = &self.module.model.schema;
        let mut fields = vec![];
        for (index, (member, place)) in schema.kind(ty).members().iter().zip(places).enumerate() {
            let is_due = place.as_ref().is_some_and(|place| !place.due.is_empty());
            let Some(name) = self.module.types.member(ty, &member.name) else {
                if is_due {
                    return None;
                }
                continue;
            };
            let template = place.clone().map_or(Some(ANY.into()), |place| self.node(member.ty, place));
            let pin = pinned.iter().filter(|(at, _)| *at == index).map(|(_, ids)| ids.clone());
            let template = template.map(|template| all_of(pin.chain([template]), []));
            if is_attribute_list(schema, ty) {
                if is_due {
                    let ber = self.module.decoded_match(member.ty, &name, template?);
                    let field = self.module.attribute_of(ty, &member.name)?.1;
                    fields.push(self.module.attribute(field, &ber)?);
                }
                continue;
            }
            let may_be_missing =
                self.module.types.is_optional(member) && (!is_due || self.default_matches(member, place));
            fields.push(match (template, may_be_missing) {
                (Some(template), true) => format!("{name} := {}", or_missing(&template)),
                (None, true) => format!("{name} := omit"),
                (template, false) => format!("{name} := {}", template?),
            });
        }
        Some(if is_attribute_list(schema, ty) { superset(&fields) } else { braces(&fields) })
    }

    /// Whether the default of a component meets all the clauses that are due there. If so, the component may be
    /// missing.
    fn default_matches(&self, member: &Component, place: &Option<NodeState>) -> bool {
        let model = self.module.model;
        let Some((default, place)) = model.schema.default_of(member).zip(place.as_ref()) else { return false };
        let whole = ResolvedSelector::new(true, vec![]);
        place.due.iter().all(|&index| {
            let mut criterion = self.clauses[index].clone();
            let selector = std::mem::replace(&mut criterion.selector, whole.clone());
            let parts = selector.parts_at(&model.schema, member.ty, default, &place.trail.path);
            let pattern = Pattern { criteria: vec![criterion] };
            parts.into_iter().any(|(ty, part)| pattern.test(Past::empty(model), ty, part).is_ok())
        })
    }
}
