//! Compares the attributes that an object gives with the packages of its class.
//!
//! An object has a package if the package is mandatory, or if its `packages` attribute lists it. That attribute may be
//! absent, and cannot list an unregistered package. Such a package is inferred from the attributes that need it.

use itertools::Itertools;
use specline_asn1::Oid;
use specline_element::{AttributeValue, CmipError};
use specline_gdmo::{Attribute, Class, DefinitionLookup, Field, Id, Model, Package, PackageList, PackageUse};

use crate::ConformanceTopic as Topic;
use crate::findings::{Findings, ProblemId};
use crate::identity::Identity;
use crate::values::ValueCheck;

/// Which attributes an object gives or refuses, and which packages it lists.
pub(crate) struct Contents<'r> {
    pub attributes: &'r [AttributeValue],
    pub refused: &'r [(Oid, CmipError)],
    /// The value of its `packages` attribute.
    pub packages: Option<&'r [u8]>,
}

/// Whether an object has a package.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PackageState {
    Present,
    /// It has the package, but lacks some attribute of it.
    Incomplete,
    Absent,
    /// Reading does not show whether it has the package.
    Unknown,
}

/// What an object does with an attribute of its class.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FieldState {
    Given,
    /// It gives no value, and need not.
    Absent,
    /// It gives no value, although it must.
    Missing,
    /// It gives a value, although none of its packages allows that.
    Unexpected,
    /// It refuses to give the value, or the attribute cannot be named.
    Unread,
}

/// How the [`Contents`] of some objects fit one edition of their class.
pub(crate) struct PackageFit<'r> {
    pub class: Id<Class>,
    /// The state of each of the class's packages.
    pub packages: Vec<PackageState>,
    /// The state of each of the class's attributes.
    pub fields: Vec<FieldState>,
    pub problems: Vec<ProblemId>,
    /// Each attribute that the objects give, with the check of its values.
    pub values: Vec<(&'r Oid, ValueCheck<'r>)>,
}

/// The work of making a [`PackageFit`].
struct Fitting<'f, 'r> {
    lookup: &'f DefinitionLookup<'f>,
    model: &'f Model,
    class: &'f Class,
    identity: &'f Identity<'f>,
    contents: &'f Contents<'r>,
    findings: &'f mut Findings<'r>,
    fit: PackageFit<'r>,
}

impl<'r> PackageFit<'r> {
    /// `is_live` says that the contents are an element's answer to a GET. An inventory may also hold values that cannot
    /// be read, for the simulator.
    pub(crate) fn new(
        lookup: &DefinitionLookup<'_>,
        identity: &Identity<'_>,
        class: Id<Class>,
        contents: &Contents<'r>,
        is_live: bool,
        findings: &mut Findings<'r>,
    ) -> Self {
        let model = lookup.model;
        let fit = Self { class, packages: vec![], fields: vec![], problems: vec![], values: vec![] };
        let mut fitting = Fitting { lookup, model, class: &model[class], identity, contents, findings, fit };
        fitting.check_definitions();
        fitting.note_fields();
        fitting.note_packages();
        fitting.infer_packages();
        fitting.check_packages();
        fitting.check_access(is_live);
        fitting.check_allomorphs();
        fitting.prepare_values();
        fitting.fit
    }
}

impl<'f> Fitting<'f, '_> {
    fn report(&mut self, is_gap: bool, topic: Topic, message: String) {
        self.fit.problems.push(self.findings.gap_if(is_gap, topic, message));
    }

    fn label(&self, field: &Field) -> &'f str {
        self.model[field.attribute].head.name()
    }

    fn index_of(&self, attribute: Id<Attribute>) -> Option<usize> {
        self.class.fields.iter().position(|field| field.attribute == attribute)
    }

    fn is_given(&self, attribute: &Oid) -> bool {
        self.contents.attributes.iter().any(|held| held.attribute == *attribute)
    }

    /// The error with which the object refuses an attribute, unless that says that it has no such attribute.
    fn refusal(&self, attribute: &Oid) -> Option<CmipError> {
        let (_, error) = self.contents.refused.iter().find(|(own, _)| own == attribute)?;
        Some(*error).filter(|&error| error != CmipError::NoSuchAttribute)
    }

    /// The indexes of the packages that have an attribute.
    fn holders(&self, field: &Field) -> Vec<usize> {
        let has_it =
            |used: &PackageUse| self.model[used.package].fields.iter().any(|own| own.attribute == field.attribute);
        self.class.packages.iter().positions(has_it).collect()
    }

    /// The indexes of the attributes that a package lets a manager read, and that the object does not have.
    fn lacking(&self, package: usize) -> Vec<usize> {
        let readable = self.model[self.class.packages[package].package].fields.iter().filter(|field| field.access.get);
        let indexes = readable.filter_map(|field| self.index_of(field.attribute));
        indexes.filter(|&index| self.fit.fields[index] == FieldState::Absent).collect()
    }

    /// The packages whose state is one of these.
    fn packages_in(&self, states: &[PackageState]) -> Vec<Id<Package>> {
        let all = self.class.packages.iter().zip(&self.fit.packages);
        all.filter(|(_, state)| states.contains(state)).map(|(used, _)| used.package).collect()
    }

    fn check_definitions(&mut self) {
        for cause in &self.class.gaps {
            let message = format!("a part of the class's definition is broken: {} ({})", cause.message, cause.span);
            self.report(false, Topic::Definition, message);
        }
    }

    fn note_fields(&mut self) {
        let state = |field: &Field| match self.model[field.attribute].head.known_oid() {
            Some(oid) if self.is_given(oid) => FieldState::Given,
            Some(oid) if self.refusal(oid).is_none() => FieldState::Absent,
            _ => FieldState::Unread,
        };
        self.fit.fields = self.class.fields.iter().map(state).collect();
    }

    /// Notes the packages that are mandatory or listed, and reports listed ones that the class does not have.
    fn note_packages(&mut self) {
        let model = self.model;
        let list = PackageList::decode(self.contents.packages);
        let state = |used| match list.has(model, used) {
            Some(true) => PackageState::Present,
            // An unknown class may have the same attributes through packages of its own.
            Some(false) if !self.identity.is_extension => PackageState::Absent,
            _ => PackageState::Unknown,
        };
        self.fit.packages = self.class.packages.iter().map(state).collect();
        if self.identity.is_extension {
            return;
        }
        let classes = self.identity.allomorphs.iter().map(|&class| &model[class]).chain([self.class]);
        let heads = classes.flat_map(|class| &class.packages).map(|used| &model[used.package].head).collect_vec();
        let is_certain = self.class.gaps.is_empty() && heads.iter().all(|head| head.registration.is_ok());
        for oid in list.listed().unwrap_or_default() {
            if heads.iter().all(|head| head.known_oid() != Some(oid)) {
                let label = model.label_of::<Package>(oid);
                self.report(
                    is_certain,
                    Topic::Package,
                    format!("`packages` lists `{label}`, which the class does not have"),
                );
            }
        }
    }

    /// Finds a package for each attribute that no mandatory or listed package has.
    fn infer_packages(&mut self) {
        let mut unexplained = vec![];
        for (index, field) in self.class.fields.iter().enumerate() {
            if self.fit.fields[index] != FieldState::Given || !field.is_conditional {
                continue;
            }
            let holders = self.holders(field);
            let possible =
                holders.iter().copied().filter(|&package| self.fit.packages[package] != PackageState::Absent);
            let possible = possible.collect_vec();
            if possible.iter().any(|&package| self.fit.packages[package] == PackageState::Present) {
                continue;
            }
            if possible.is_empty() {
                let names = holders.iter().map(|&package| self.model[self.class.packages[package].package].head.name());
                let names = names.map(|name| format!("`{name}`")).join(" or ");
                let message = format!("`{}` is there, but `packages` does not list {names}", self.label(field));
                self.report(self.class.gaps.is_empty(), Topic::Package, message);
                self.fit.fields[index] = FieldState::Unexpected;
                continue;
            }
            match possible.iter().copied().filter(|&package| self.lacking(package).is_empty()).collect_vec()[..] {
                [] => unexplained.push(possible),
                [only] => self.fit.packages[only] = PackageState::Present,
                _ => {}
            }
        }
        if self.identity.is_extension || !self.class.gaps.is_empty() {
            return;
        }
        // No whole package has these attributes. The one that lacks the least is taken as the one that was meant.
        for possible in unexplained {
            let rank = |&package: &usize| {
                (self.fit.packages[package] != PackageState::Incomplete, self.lacking(package).len())
            };
            if let Some(package) = possible.into_iter().min_by_key(rank) {
                self.fit.packages[package] = PackageState::Incomplete;
            }
        }
    }

    /// Reports the attributes that the object's packages have and the object lacks. Each is reported once.
    fn check_packages(&mut self) {
        let lacking = (0..self.class.packages.len()).map(|package| self.lacking(package)).collect_vec();
        let mandatory_first =
            self.class.packages.iter().enumerate().sorted_by_key(|(_, used)| used.condition.is_some());
        for (package, used) in mandatory_first.filter(|&(package, _)| !lacking[package].is_empty()) {
            let name = self.model[used.package].head.name();
            let reason = match self.fit.packages[package] {
                PackageState::Present if used.condition.is_none() => format!("the mandatory package `{name}` has it"),
                PackageState::Present => format!("`packages` lists `{name}`, which has it"),
                PackageState::Incomplete => format!("the object has a part of the conditional package `{name}`"),
                PackageState::Absent | PackageState::Unknown => {
                    self.fit.packages[package] = PackageState::Absent;
                    continue;
                }
            };
            self.fit.packages[package] = PackageState::Incomplete;
            for &index in &lacking[package] {
                if std::mem::replace(&mut self.fit.fields[index], FieldState::Missing) == FieldState::Absent {
                    let label = self.label(&self.class.fields[index]);
                    self.report(true, Topic::Package, format!("`{label}` is missing, although {reason}"));
                }
            }
        }
    }

    /// Compares what the object gives and refuses with what its packages let a manager read.
    fn check_access(&mut self, is_live: bool) {
        let model = self.model;
        let possible = self.packages_in(&[PackageState::Present, PackageState::Incomplete, PackageState::Unknown]);
        for (index, field) in self.class.fields.iter().enumerate() {
            let label = self.label(field);
            let is_readable = || {
                let own = model.capabilities(self.fit.class, field.attribute, |used| possible.contains(&used.package));
                own.is_some_and(|own| own.access.get)
            };
            match self.fit.fields[index] {
                FieldState::Given if is_live && !self.identity.is_extension && !is_readable() => {
                    self.fit.fields[index] = FieldState::Unexpected;
                    let message = format!("`{label}` was read, but no package of the object gives it GET");
                    self.report(self.class.gaps.is_empty(), Topic::Attribute, message);
                }
                FieldState::Unread if !is_readable() => self.fit.fields[index] = FieldState::Absent,
                FieldState::Unread => match model[field.attribute].head.oid().map(|oid| self.refusal(oid)) {
                    Ok(error) => {
                        let error = error.unwrap_or(CmipError::GetListError);
                        self.report(false, Topic::Reading, format!("the GET of `{label}` was refused with {error}"));
                    }
                    Err(cause) => {
                        let message = format!("`{label}` cannot be read: {} ({})", cause.message, cause.span);
                        self.report(false, Topic::Definition, message);
                    }
                },
                _ => {}
            }
        }
        for (attribute, error) in self.contents.refused {
            if self.refusal(attribute).is_some() && self.lookup.fields(&[self.fit.class], attribute).next().is_none() {
                let label = model.label_of::<Attribute>(attribute);
                self.report(false, Topic::Reading, format!("the GET of `{label}` was refused with {error}"));
            }
        }
    }

    /// An object that can act as another class must give that class's mandatory attributes too.
    fn check_allomorphs(&mut self) {
        let model = self.model;
        for &allomorph in &self.identity.allomorphs {
            for field in &model[allomorph].fields {
                let Some(oid) = model[field.attribute].head.known_oid() else { continue };
                let is_reported =
                    self.index_of(field.attribute).is_some_and(|own| self.fit.fields[own] == FieldState::Missing);
                let is_missing = !self.is_given(oid) && self.refusal(oid).is_none();
                if is_missing && !is_reported && model.mandatory_access(allomorph, field.attribute).get {
                    let label = self.label(field);
                    let class = model[allomorph].head.name();
                    let message = format!("`{label}` is missing, although `allomorphs` lists `{class}`, which has it");
                    self.report(true, Topic::Class, message);
                }
            }
        }
    }

    /// Makes the check of each value, and reports the attributes that the class does not have.
    fn prepare_values(&mut self) {
        let model = self.model;
        let certain = self.packages_in(&[PackageState::Present, PackageState::Incomplete]);
        let uncertain = self.packages_in(&[PackageState::Unknown]);
        for held in self.contents.attributes {
            let is_it = |field: &Field| model[field.attribute].head.known_oid() == Some(&held.attribute);
            let check = match self.class.fields.iter().position(is_it) {
                Some(index) => ValueCheck::of_field(model, self.fit.class, index, &certain, &uncertain),
                None => {
                    self.check_foreign(&held.attribute);
                    ValueCheck::of_attribute(self.lookup, &held.attribute)
                }
            };
            self.fit.values.push((&held.attribute, check));
        }
        for attribute in self.contents.attributes.iter().map(|held| &held.attribute).duplicates() {
            self.report(true, Topic::Attribute, format!("`{}` is given twice", model.label_of::<Attribute>(attribute)));
        }
    }

    fn check_foreign(&mut self, attribute: &Oid) {
        if self.identity.is_extension || self.lookup.fields(&self.identity.allomorphs, attribute).next().is_some() {
            return;
        }
        // An attribute with no registration might be this one.
        let is_certain = self.class.gaps.is_empty()
            && self.class.fields.iter().all(|field| self.model[field.attribute].head.known_oid().is_some());
        let label = self.model.label_of::<Attribute>(attribute);
        self.report(is_certain, Topic::Attribute, format!("`{label}` is there, but the class does not have it"));
    }
}
