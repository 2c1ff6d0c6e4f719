//! Compares an attribute's values with its syntax, and with the `PERMITTED VALUES` of the object's packages.

use std::rc::Rc;

use itertools::Itertools;
use specline_asn1::{Oid, Strictness, TypeId, ber};
use specline_gdmo::{Attribute, Capabilities, Class, Conformance, DefinitionLookup, Id, Model, Package, ValueRole};

use crate::ConformanceTopic;
use crate::findings::{Findings, ProblemId};

/// What is wrong with a value: the problem that it shares with others, and the particulars.
pub(crate) type ValueProblem = (ProblemId, Rc<str>);

/// The check of one attribute, for all the objects that have the same packages.
pub(crate) struct ValueCheck<'r> {
    /// The attribute's index among those of the class, if the class has it.
    pub field: Option<usize>,
    /// The editions of the attribute. It is empty if the definitions lack it.
    editions: Vec<Id<Attribute>>,
    /// The value must lie within one of these, unless there are none.
    permitted: Vec<Capabilities>,
    /// Whether a `PERMITTED VALUES` that may apply is broken.
    has_broken_subset: bool,
    /// The latest value and its outcome. Neighbouring objects mostly have the same value.
    latest: Option<(&'r [u8], Option<ValueProblem>)>,
}

impl<'r> ValueCheck<'r> {
    /// The check of an attribute by its syntax alone.
    pub(crate) fn of_attribute(lookup: &DefinitionLookup<'_>, attribute: &Oid) -> Self {
        let editions = lookup.editions(attribute).to_vec();
        Self { field: None, editions, permitted: vec![], has_broken_subset: false, latest: None }
    }

    /// The check of an attribute of a class. The objects have the `certain` packages, and may have the `uncertain`.
    pub(crate) fn of_field(
        model: &Model,
        class: Id<Class>,
        index: usize,
        certain: &[Id<Package>],
        uncertain: &[Id<Package>],
    ) -> Self {
        let field = &model[class].fields[index];
        let lookup = DefinitionLookup { model };
        let within = |packages: &[Id<Package>]| {
            model.capabilities(class, field.attribute, |used| packages.contains(&used.package))
        };
        let permitted = match field.permitted.first().map(|_| within(certain)) {
            None => vec![],
            Some(Some(own)) => vec![own],
            // The attribute comes from one of several packages, and reading does not show from which.
            Some(None) => uncertain.iter().filter_map(|&package| within(&[package])).collect(),
        };
        let listings = model.listings(&model[class].packages, field.attribute);
        let mut possible = listings.filter(|(used, _)| certain.iter().chain(uncertain).contains(&used.package));
        let has_broken_subset = (field.syntax.is_err() || !field.permitted.is_empty())
            && possible.any(|(_, listed)| {
                listed.syntax.is_err() || listed.permitted.iter().any(|&subset| lookup.has_broken_part(subset))
            });
        Self { field: Some(index), editions: vec![field.attribute], permitted, has_broken_subset, latest: None }
    }

    /// Whether the definitions have the attribute, so that its values are compared with something.
    pub(crate) fn is_defined(&self) -> bool {
        !self.editions.is_empty()
    }

    /// Returns what is wrong with a value, if anything is.
    pub(crate) fn judge(
        &mut self,
        lookup: &DefinitionLookup<'_>,
        octets: &'r [u8],
        findings: &mut Findings<'_>,
    ) -> Option<ValueProblem> {
        if let Some((latest, outcome)) = &self.latest
            && *latest == octets
        {
            return outcome.clone();
        }
        let outcome = self.judge_afresh(lookup, octets, findings);
        self.latest = Some((octets, outcome.clone()));
        outcome
    }

    fn judge_afresh(
        &self,
        lookup: &DefinitionLookup<'_>,
        octets: &[u8],
        findings: &mut Findings<'_>,
    ) -> Option<ValueProblem> {
        let model = lookup.model;
        let by_edition = self.editions.iter().map(|&id| match model[id].syntax {
            Ok(syntax) => (lookup.judge_value(syntax, octets, ValueRole::Whole), id, Some(syntax)),
            Err(_) => (Conformance::Unknown, id, None),
        });
        let (conformance, attribute, syntax) = by_edition.min_by(|one, other| one.0.cmp(&other.0))?;
        let label = model[attribute].head.name();
        match conformance {
            Conformance::Outside(why) => {
                let message = format!("`{label}` has a value that is outside its syntax");
                Some((findings.gap(ConformanceTopic::Value, message), why.into()))
            }
            Conformance::Conforms if !self.has_broken_subset => {
                let value = self.unpermitted(model, syntax?, octets)?;
                let message = format!("`{label}` has a value that is outside its PERMITTED VALUES");
                Some((findings.gap(ConformanceTopic::Value, message), value.into()))
            }
            Conformance::Conforms | Conformance::Unknown => {
                let message = format!("the syntax or the PERMITTED VALUES of `{label}` are broken; `check` says why");
                Some((findings.doubt(ConformanceTopic::Definition, message), "".into()))
            }
        }
    }

    /// The value in value notation, if it is not permitted.
    fn unpermitted(&self, model: &Model, syntax: TypeId, octets: &[u8]) -> Option<String> {
        if self.permitted.is_empty() {
            return None;
        }
        let schema = &model.schema;
        let value = ber::decode(schema, syntax, octets).ok()?;
        let is_permitted = self.permitted.iter().any(|own| own.permits(schema, syntax, &value, Strictness::Received));
        (!is_permitted).then(|| model.value_to_string(syntax, &value))
    }
}
