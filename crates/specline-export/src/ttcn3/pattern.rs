//! The clauses of an `EXPECT` as one template, which matches what [`specline_case::Pattern`] does.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use specline_asn1::{Component, Kind, Resolved, TypeId, Value, notation};
use specline_case::notation::{Aspect, clauses};
use specline_case::{Expectation, FAILED, LineScope, ValueSet, matches_in_type};

use specline_source::{Diagnostic, Outcome, Phrase, Topic};

use super::asn1::is_attribute_list;
use super::module::Module;
use super::reference::Trail;
use super::syntax::{ANY, NOTHING, all_of, any_of, braces, chosen, or_missing, superset};
use super::value::Use;

/// The most nodes that are visited for one expectation, and the most numbers of a stepped range that are listed.
pub(super) const BUDGET: usize = 20_000;

/// What a clause demands of the nodes that it means.
#[derive(Clone)]
pub(super) enum Demand {
    Values(Phrase),
    Size(Phrase),
    Present,
    /// Present, and an alternative.
    Chosen,
}

pub(super) struct Matcher<'a, 'm> {
    pub module: &'a mut Module<'m>,

    clauses: Vec<(Resolved, Demand)>,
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
        let first = expectation.text.input().onward().find(|token| token.is("(") || token.is_empty());
        let written = first.and_then(|first| clauses(first).ok()).map(|(_, written)| written).unwrap_or_default();
        let (mut positive, mut absent) = (vec![], vec![]);
        for clause in written {
            let selector = matches_in_type(&self.model.schema, ty, name, &clause.selector)?.resolved;
            match clause.aspect {
                Aspect::Values(set) => positive.push((selector, Demand::Values(set))),
                Aspect::Size(set) | Aspect::Limits(set) => positive.push((selector, Demand::Size(set))),
                Aspect::Presence(true) => positive.push((selector, Demand::Present)),
                Aspect::Presence(false) => absent.push(vec![(selector, Demand::Present)]),
            }
        }
        let mut matcher = Matcher { module: self, clauses: vec![], budget: BUDGET };
        let due = matcher.root(ty, positive).unwrap_or(NOTHING.into());
        let barred = absent.into_iter().filter_map(|clause| matcher.root(ty, clause)).collect_vec();
        if matcher.budget == 0 {
            let message = format!("as a template of TTCN-3, this takes more than the limit of {BUDGET} nodes");
            let error = Diagnostic::error(Topic::Limit, &expectation.text.span(), message);
            return Err(error.hint("write longer selectors, so that each means fewer nodes"));
        }
        Ok(self.decoded_match(ty, name, all_of([due], barred)))
    }

    /// A template for the replies that hold an alternative named `failed`, if any can.
    pub(super) fn failed(&mut self, ty: TypeId, name: &str) -> Option<String> {
        let clause = (Resolved { anchored: false, segments: vec![FAILED.into()] }, Demand::Chosen);
        let template = Matcher { module: self, clauses: vec![], budget: BUDGET }.root(ty, vec![clause])?;
        Some(self.decoded_match(ty, name, template))
    }

    /// Whether an expectation names that alternative or something in it, and so permits it.
    pub(super) fn names_failure(&self, expectation: &Expectation, reply: Option<TypeId>) -> bool {
        let schema = &self.model.schema;
        let words = expectation.text.input().onward().take_while(|token| !token.is_empty()).collect_vec();
        let (mut seen, mut pending) = (FxHashSet::default(), Vec::from_iter(reply.map(|ty| (ty, false))));
        while let Some((ty, is_inside)) = pending.pop() {
            if !seen.insert((schema[ty].shape, is_inside)) {
                continue;
            } else if let Kind::List { element, .. } = *schema.kind(ty) {
                pending.push((element, is_inside));
            }
            for member in schema.kind(ty).members() {
                let is_inside = is_inside || &*member.name == FAILED;
                if is_inside && words.iter().any(|word| word.text().eq_ignore_ascii_case(&member.name)) {
                    return true;
                }
                pending.push((member.ty, is_inside));
            }
        }
        false
    }
}

impl Matcher<'_, '_> {
    fn root(&mut self, ty: TypeId, clauses: Vec<(Resolved, Demand)>) -> Option<String> {
        self.clauses = clauses;
        self.node(ty, Place { due: (0..self.clauses.len()).collect(), ..Place::default() })
    }

    /// None if no value can match.
    fn node(&mut self, ty: TypeId, mut place: Place) -> Option<String> {
        self.budget = self.budget.checked_sub(1)?;
        let (schema, mut own) = (&self.module.model.schema, vec![]);
        let here = (0..self.clauses.len())
            .filter(|index| self.clauses[*index].0.matches(&place.trail.path) && !place.settled.contains(index))
            .collect_vec();
        for &index in &here {
            let (selector, demand) = self.clauses[index].clone();
            let is_overridden = here.iter().map(|&other| &self.clauses[other]).any(|(longer, other)| {
                std::mem::discriminant(other) == std::mem::discriminant(&demand) && longer.length() > selector.length()
            });
            match if is_overridden { Some(ANY.into()) } else { self.demand(ty, &demand) } {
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
                if is_set { superset(&[one]) } else { braces(&["*".into(), one, "*".into()]) }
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
        let (schema, selector) = (&self.module.model.schema, &self.clauses[index].0);
        !place.settled.contains(&index) && place.trail.may_lead_to(schema, ty, selector)
    }

    /// Into a member, with nothing due yet.
    fn step(&self, ty: TypeId, member: &Component, place: &Place) -> Option<Place> {
        let schema = &self.module.model.schema;
        let is_component = matches!(schema.kind(ty), Kind::Record { .. });
        let passes_over =
            |index: &usize| is_component && matches!(self.clauses[*index].1, Demand::Chosen) && &*member.name == FAILED;
        let trail = place.trail.further(schema, ty, Some(&member.name))?;
        Some(Place { trail, settled: (0..self.clauses.len()).filter(passes_over).collect(), ..Place::default() })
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
        let asked = self.clauses.iter().filter_map(|(selector, demand)| match demand {
            Demand::Values(set) if selector.matches(path) => ValueSet::read(self.scope(), id_type, set).ok(),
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
        place.due.iter().all(|&index| {
            let (selector, demand) = &self.clauses[index];
            let parts = selector.parts_at(&model.schema, member.ty, default, &place.trail.path);
            parts.into_iter().any(|(ty, part)| match demand {
                Demand::Values(set) => {
                    ValueSet::read(self.scope(), ty, set).is_ok_and(|set| set.contains(model, ty, part))
                }
                Demand::Size(set) => {
                    self.sizes(set).zip(part.size()).is_some_and(|(sizes, size)| sizes.contains(&size.into()))
                }
                Demand::Present | Demand::Chosen => true,
            })
        })
    }

    pub(super) fn scope(&self) -> LineScope<'_> {
        LineScope { model: self.module.model, earlier: &self.module.forms }
    }
}
