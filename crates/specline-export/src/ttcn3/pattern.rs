//! The clauses of an `EXPECT` as one template, which matches what [`specline_case::Pattern`] does.

use itertools::Itertools;
use specline_asn1::{Component, Kind, ResolvedSelector, TypeId, Value, notation};
use specline_case::{Criterion, Demand, Expectation, FAILED, Past, Pattern};
use specline_source::{Diagnostic, Outcome, Topic};

use super::asn1::is_attribute_list;
use super::module::Module;
use super::reference::Trail;
use super::syntax::{ANY, NOTHING, all_of, any_of, braces, chosen, or_missing, superset};
use super::value::Use;

/// The most nodes that are visited for one expectation, and the most numbers of a stepped range that are listed.
pub(super) const BUDGET: usize = 20_000;

pub(super) struct Matcher<'a, 'm> {
    pub module: &'a mut Module<'m>,
    /// The criteria that must each be met somewhere.
    clauses: Vec<Criterion>,
    /// Criteria that need not be met, but that take the place of those at the nodes which they win.
    winners: &'a [Criterion],
    /// Whether a node named `failed` counts only if it is an alternative.
    seeks_failure: bool,
    pub budget: usize,
}

/// Where in a type the matcher is.
#[derive(Clone, Default)]
struct Place {
    trail: Trail,
    /// The clauses that must be met here or further in.
    due: Vec<usize>,
    /// Those that a list around it has met.
    settled: Vec<usize>,
    /// What an open type here holds.
    syntax: Option<TypeId>,
}

impl Module<'_> {
    /// A template for the encodings of the values of `ty` that meet an expectation. `name` may stand for the root.
    pub(super) fn pattern(&mut self, expectation: &Expectation, ty: TypeId, name: &str) -> Outcome<String> {
        let criteria = &expectation.pattern.criteria;
        let (absent, positive): (Vec<_>, Vec<_>) =
            criteria.iter().cloned().partition(|own| matches!(own.demand, Demand::Absent));
        let mut matcher = Matcher::new(self);
        let due = matcher.root(ty, positive.clone()).unwrap_or(NOTHING.into());
        matcher.winners = &positive;
        let barred =
            absent.into_iter().filter_map(|own| matcher.root(ty, vec![Criterion::present(own.selector)])).collect_vec();
        if matcher.budget == 0 {
            let message = format!("as a template of TTCN-3, this takes more than the limit of {BUDGET} nodes");
            let error = Diagnostic::error(Topic::Limit, &expectation.span, message);
            return Err(error.hint("write longer selectors, so that each means fewer nodes"));
        }
        Ok(self.decoded_match(ty, name, all_of([due], barred)))
    }

    /// A template for the replies that hold an alternative named `failed`, if any can.
    pub(super) fn failed(&mut self, ty: TypeId, name: &str) -> Option<String> {
        let template = Matcher::new(self).failed(ty)?;
        Some(self.decoded_match(ty, name, template))
    }

    /// One for those of which [`specline_case::has_wholly_failed`] holds.
    pub(super) fn wholly_failed(&mut self, ty: TypeId, name: &str) -> Option<String> {
        let &Kind::List { is_set, element } = self.model.schema.kind(ty) else { return self.failed(ty, name) };
        let done = all_of([], [Matcher::new(self).failed(element)?]);
        Some(self.decoded_match(ty, name, all_of(["? length(1 .. infinity)".into()], [holding(is_set, done)])))
    }
}

/// A template for the lists that hold an element which matches.
fn holding(is_set: bool, element: String) -> String {
    if is_set { superset(&[element]) } else { braces(&["*".into(), element, "*".into()]) }
}

impl<'a, 'm> Matcher<'a, 'm> {
    fn new(module: &'a mut Module<'m>) -> Self {
        Self { module, clauses: vec![], winners: &[], seeks_failure: false, budget: BUDGET }
    }

    fn failed(mut self, ty: TypeId) -> Option<String> {
        self.seeks_failure = true;
        self.root(ty, vec![Criterion::present(ResolvedSelector { anchored: false, segments: vec![FAILED.into()] })])
    }

    fn root(&mut self, ty: TypeId, clauses: Vec<Criterion>) -> Option<String> {
        self.clauses = clauses;
        self.node(ty, Place { due: (0..self.clauses.len()).collect(), ..Place::default() })
    }

    /// None if no value can match.
    fn node(&mut self, ty: TypeId, mut place: Place) -> Option<String> {
        self.budget = self.budget.checked_sub(1)?;
        let (schema, mut own) = (&self.module.model.schema, vec![]);
        let here = (0..self.clauses.len())
            .filter(|index| self.clauses[*index].selector.matches(&place.trail.path) && !place.settled.contains(index))
            .collect_vec();
        for &index in &here {
            let criterion = self.clauses[index].clone();
            if self.winners.iter().any(|other| other.selector.matches(&place.trail.path) && other.overrides(&criterion))
            {
                continue;
            }
            let is_overridden = here.iter().any(|&other| self.clauses[other].overrides(&criterion));
            match if is_overridden { Some(ANY.into()) } else { self.demand(ty, &criterion.demand) } {
                Some(template) => own.push(template),
                None if matches!(schema.kind(ty), Kind::List { .. } | Kind::Open) => continue,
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
                let (name, inner) =
                    (self.module.types.member(ty, &alternative.name)?, self.step(ty, alternative, &place)?);
                Some(chosen(&name, &self.node(alternative.ty, Place { due: place.due.clone(), ..inner })?))
            }))?,
            &Kind::List { is_set, element } if !place.due.is_empty() => {
                let one = self.node(element, Place { trail: place.trail.further(schema, ty, None)?, ..place })?;
                holding(is_set, one)
            }
            Kind::Open => {
                let syntaxes = place.syntax.map_or_else(|| schema.column_types(ty).unique().collect(), |own| vec![own]);
                let each = syntaxes.into_iter().filter_map(|syntax| {
                    let inner = self.node(syntax, Place { syntax: None, ..place.clone() })?;
                    Some(self.module.decoded_match(syntax, schema.type_name(syntax), inner))
                });
                any_of(each).or_else(|| place.due.is_empty().then(|| ANY.into()))?
            }
            _ => place.due.is_empty().then(|| ANY.into())?,
        };
        Some(all_of(own.into_iter().chain([inner]), []))
    }

    /// Whether a clause may mean this node or one under it.
    fn concerns(&self, index: usize, ty: TypeId, place: &Place) -> bool {
        let (schema, selector) = (&self.module.model.schema, &self.clauses[index].selector);
        !place.settled.contains(&index) && place.trail.may_lead_to(schema, ty, selector)
    }

    /// Into a member, with nothing due yet.
    fn step(&self, ty: TypeId, member: &Component, place: &Place) -> Option<Place> {
        let schema = &self.module.model.schema;
        let is_component = matches!(schema.kind(ty), Kind::Record { .. });
        let passes_over = self.seeks_failure && is_component && &*member.name == FAILED;
        let trail = place.trail.further(schema, ty, Some(&member.name))?;
        Some(Place { trail, settled: Vec::from_iter(passes_over.then_some(0)), ..Place::default() })
    }

    /// Each clause that is due must be met in some component, and what an open type holds depends on its identifier.
    fn record(&mut self, ty: TypeId, place: &Place) -> Option<String> {
        let schema = &self.module.model.schema;
        let members = schema.kind(ty).members();
        let places = members.iter().map(|member| self.step(ty, member, place)).collect_vec();
        let concerns =
            |clause, at: usize| places[at].as_ref().is_some_and(|place| self.concerns(clause, members[at].ty, place));
        let holders =
            place.due.iter().map(|&clause| (0..members.len()).filter(|&at| concerns(clause, at)).collect_vec());
        let holders = holders.collect_vec();
        let governed = (0..members.len()).find_map(|at| {
            let [governor] = schema.governor_path(members[at].ty) else { return None };
            let is_open = matches!(schema.kind(members[at].ty), Kind::Open)
                && schema.column_types(members[at].ty).next().is_none();
            (is_open && place.due.iter().any(|&clause| concerns(clause, at))).then_some(())?;
            Some((at, members.iter().position(|member| member.name == *governor)?))
        });
        let mut templates = vec![];
        for shares in holders.into_iter().multi_cartesian_product().take(self.budget) {
            let mut places = places.clone();
            for (&clause, at) in place.due.iter().zip(shares) {
                places[at].iter_mut().for_each(|place| place.due.push(clause));
            }
            match governed {
                Some((open, governor)) => templates.extend(self.by_identifier(ty, places, open, governor)),
                None => templates.extend(self.fields(ty, &places, None)),
            }
        }
        any_of(templates)
    }

    /// A template for each syntax that the model registers and the clauses fit, with the identifiers of that syntax.
    fn by_identifier(
        &mut self,
        ty: TypeId,
        mut places: Vec<Option<Place>>,
        open: usize,
        governor: usize,
    ) -> Option<String> {
        let (model, schema) = (self.module.model, &self.module.model.schema);
        let (id_type, open_type) = (schema.kind(ty).members()[governor].ty, schema.kind(ty).members()[open].ty);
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
            let ids = any_of(ids.filter_map(|(_, id)| self.module.value(id_type, &id, Use::Send)))?;
            self.fields(ty, &places, Some((governor, ids)))
        }))
    }

    fn fields(&mut self, ty: TypeId, places: &[Option<Place>], pinned: Option<(usize, String)>) -> Option<String> {
        let (schema, mut fields) = (&self.module.model.schema, vec![]);
        for (index, (member, place)) in schema.kind(ty).members().iter().zip(places).enumerate() {
            let is_due = place.as_ref().is_some_and(|place| !place.due.is_empty());
            let Some(name) = self.module.types.member(ty, &member.name) else {
                (!is_due).then_some(())?;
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

    /// Whether the default that stands for a missing component meets all that is due of it.
    fn default_matches(&self, member: &Component, place: &Option<Place>) -> bool {
        let model = self.module.model;
        let Some((default, place)) = model.schema.default_of(member).zip(place.as_ref()) else { return false };
        let whole = ResolvedSelector { anchored: true, segments: vec![] };
        place.due.iter().all(|&index| {
            let mut criterion = self.clauses[index].clone();
            let parts = std::mem::replace(&mut criterion.selector, whole.clone()).parts_at(
                &model.schema,
                member.ty,
                default,
                &place.trail.path,
            );
            let pattern = Pattern { criteria: vec![criterion] };
            parts.into_iter().any(|(ty, part)| pattern.test(Past::empty(model), ty, part).is_ok())
        })
    }
}
