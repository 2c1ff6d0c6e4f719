//! Compares an object's name with the name bindings of its class, and with its own attributes.

use itertools::Itertools;
use specline_asn1::{Oid, ber};
use specline_element::InventoryObject;
use specline_gdmo::{Attribute, Class, DefinitionLookup, Id, Model, NameBinding, ObjectName, m3100};

use crate::ConformanceTopic;
use crate::findings::{Findings, ProblemId};
use crate::identity::Identity;
use crate::values::{ValueCheck, ValueProblem};

/// Where an object stands among those that were read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Position {
    /// Under an object that has the identity with this index.
    Under(usize),
    /// Its superior was not read, but an object further up was.
    UnderHole,
    /// No object above it was read. `has_prefix` says that its name has steps for such objects.
    Top { has_prefix: bool },
}

/// How the names of some objects fit the name bindings.
#[derive(Default)]
pub(crate) struct NamingFit<'m> {
    /// The binding that they use, if that is known.
    pub binding: Option<&'m NameBinding>,
    pub problems: Vec<ProblemId>,
}

/// The check of all the objects that have one identity, position, naming attribute and `nameBinding`.
pub(crate) struct NamingCheck<'c, 'm> {
    pub lookup: &'c DefinitionLookup<'m>,
    /// The identities of all the objects that were read.
    pub identities: &'c [&'c Identity<'m>],
    pub identity: &'c Identity<'m>,
    pub position: Position,
    /// The name of one of the objects.
    pub name: &'c ObjectName,
    /// The encoded value of their `nameBinding` attribute.
    pub stated: Option<&'c [u8]>,
}

impl<'m> NamingCheck<'_, 'm> {
    pub(crate) fn judge(&self, findings: &mut Findings<'_>) -> NamingFit<'m> {
        let model = self.lookup.model;
        let classes = &self.identity.all_classes;
        let all = classes.iter().flat_map(|&class| model.bindings_of(class)).collect_vec();
        // With local names the top object has the empty name, which shows no naming attribute.
        let named = match self.name.0.last() {
            Some(_) => classes.iter().flat_map(|&class| model.bindings_of_name(class, self.name)).collect(),
            None => all.clone(),
        };
        let superior = match self.position {
            Position::Under(index) => Some(self.identities[index]),
            _ => None,
        };
        let known_superior = superior.filter(|superior| !superior.editions.is_empty());
        let fits = |binding: &&NameBinding| known_superior.is_none_or(|superior| admits(model, binding, superior));
        let fitting = named.iter().copied().filter(fits).collect_vec();
        let stated = self.stated.and_then(|octets| ber::read_oid(&ber::Reader::new(octets).only().ok()?).ok());
        let is_stated = |binding: &&NameBinding| stated.is_some() && binding.head.known_oid() == stated.as_ref();
        let is_stated_unknown = stated.as_ref().is_some_and(|oid| model.registered::<NameBinding>(oid).is_none());
        let is_unbound_top = all.is_empty() && matches!(self.position, Position::Top { .. });

        let mut fit = NamingFit::default();
        let mut report =
            |is_gap, message| fit.problems.push(findings.gap_if(is_gap, ConformanceTopic::Naming, message));
        if fitting.is_empty() && !is_unbound_top {
            let mut message = self.why_unbound(&all, &named, known_superior);
            let is_certain = match &stated {
                Some(oid) if is_stated_unknown => {
                    message += &format!("; the definitions lack {oid}, which `nameBinding` gives");
                    false
                }
                _ => self.are_definitions_whole(known_superior),
            };
            report(is_certain, message);
            return fit;
        }
        let binding = fitting.iter().copied().find(is_stated);
        let unregistered = fitting.iter().copied().find(|binding| binding.head.known_oid().is_none());
        if let (Some(oid), None) = (&stated, binding) {
            let label = model.label_of::<NameBinding>(oid);
            if !is_stated_unknown {
                let message = match fitting.first().map(|right| right.head.name()) {
                    Some(right) => format!("`nameBinding` gives `{label}`, but the object is named as `{right}` says"),
                    None => format!("`nameBinding` gives `{label}`, which is for another class"),
                };
                report(self.are_definitions_whole(known_superior), message);
            } else if !is_unbound_top && unregistered.is_none() && !self.identity.is_extension {
                report(false, format!("`nameBinding` gives {label}, which is no name binding of the definitions"));
            }
        }
        if let Some(label) = self.foreign_naming_attribute().filter(|_| is_unbound_top) {
            report(
                self.are_definitions_whole(None),
                format!("it is named by `{label}`, which the class does not have"),
            );
        }
        match self.position {
            Position::Under(_) if known_superior.is_some() => {}
            Position::Under(_) => report(false, "the definitions lack the class of its superior".into()),
            Position::Top { has_prefix: false } if let Some(class) = self.bypassed_superior(&fitting) => {
                report(true, format!("it has no superior, but its name binding puts it under `{class}`"));
            }
            Position::Top { .. } if self.may_be_top(&fitting) => {}
            Position::Top { .. } | Position::UnderHole => {
                report(false, "its superior was not read, so this is only a part of the element".into());
            }
        }
        fit.binding = match stated {
            Some(_) => binding.or(unregistered.filter(|_| is_stated_unknown)),
            None => fitting.iter().copied().exactly_one().ok(),
        };
        fit
    }

    /// Says why no binding fits. `named` are those among `all` that have the right naming attribute.
    fn why_unbound(&self, all: &[&NameBinding], named: &[&NameBinding], superior: Option<&Identity<'_>>) -> String {
        let model = self.lookup.model;
        if let Some(superior) = superior.filter(|_| !named.is_empty()) {
            let label = model.label_of::<Class>(&superior.actual);
            return format!("no name binding puts the class under `{label}`");
        }
        if let Some(rdn) = self.name.0.last().filter(|_| !all.is_empty()) {
            let label = model.label_of::<Attribute>(&rdn.attribute);
            return format!("no name binding names the class by `{label}`");
        }
        let mut ancestors = self.identity.editions.iter().flat_map(|&class| &model[class].ancestors);
        match ancestors.find_map(|&class| model.bindings_of_name(class, self.name).first().copied()) {
            Some(near) => format!("the class has no name binding: `{}` does not say AND SUBCLASSES", near.head.name()),
            None => "the class has no name binding".into(),
        }
    }

    /// Whether no broken definition could hide a binding that fits.
    fn are_definitions_whole(&self, superior: Option<&Identity<'_>>) -> bool {
        let model = self.lookup.model;
        let naming = self.name.0.last().map(|rdn| &rdn.attribute);
        let may_fit = |binding: &NameBinding| {
            let is_own = |&bound: &Id<Class>| self.identity.all_classes.iter().any(|&class| model.is_a(class, bound));
            let is_naming = |&id: &Id<Attribute>| model[id].head.known_oid().is_none_or(|oid| Some(oid) == naming);
            let is_broken = binding.subordinate.is_err() || binding.superior.is_err() || binding.attribute.is_err();
            is_broken && binding.subordinate.iter().all(is_own) && binding.attribute.iter().all(is_naming)
        };
        let mut identities = superior.into_iter().chain([self.identity]);
        identities.all(|identity| !identity.is_extension && self.lookup.is_complete(identity.editions))
            && !model.all::<NameBinding>().any(|(_, binding)| may_fit(binding))
    }

    /// The label of the naming attribute, if the class does not have that attribute.
    fn foreign_naming_attribute(&self) -> Option<String> {
        let attribute = &self.name.0.last()?.attribute;
        let is_own =
            self.identity.is_extension || self.lookup.fields(&self.identity.all_classes, attribute).next().is_some();
        (!is_own).then(|| self.lookup.model.label_of::<Attribute>(attribute))
    }

    /// Whether the object's class is one with which an element begins.
    fn is_topmost(&self) -> bool {
        let model = self.lookup.model;
        // A class further down may lack a binding too. Its superclass then has one, or nothing is bound under it.
        let is_plausible = |class: Id<Class>| {
            let is_container = model.all::<NameBinding>().any(|(_, binding)| binding.admits_superior(model, class));
            model[class].ancestors.iter().all(|&ancestor| model.is_topmost(ancestor))
                && (is_container || self.name.0.len() <= 1)
        };
        let is_bound = |class| model.bindings_of(class).next().is_some();
        self.identity.editions.iter().any(|&class| model.is_topmost(class) && (is_bound(class) || is_plausible(class)))
    }

    /// For an object with no superior, the class of an object of this element under which it belongs.
    fn bypassed_superior(&self, bindings: &[&NameBinding]) -> Option<&'m str> {
        let model = self.lookup.model;
        if self.is_topmost() {
            return None;
        }
        // A class that can contain itself must still begin somewhere.
        let mut others = bindings.iter().filter(|binding| !admits(model, binding, self.identity));
        let bypassed = others.find(|binding| self.identities.iter().any(|other| admits(model, binding, other)))?;
        Some(model[*bypassed.superior.as_ref().ok()?].head.name())
    }

    /// Whether an element's tree may begin with this object, because its superior is outside any element. That is a
    /// network, or a class such as `root`, which adds no attribute to `top`.
    fn may_be_top(&self, bindings: &[&NameBinding]) -> bool {
        let model = self.lookup.model;
        let is_network = |&class: &Id<Class>| model[class].head.known_oid().is_some_and(|oid| m3100::NETWORK.is(oid));
        let is_outside = |id: &Id<Class>| {
            let class = &model[*id];
            let is_from_top = |from: Id<Class>| from != *id && model[from].superclasses.is_empty();
            let is_bare =
                class.packages.iter().all(|used| is_from_top(used.from) || model[used.package].fields.is_empty());
            is_bare && class.gaps.is_empty() || is_network(id) || class.ancestors.iter().any(is_network)
        };
        self.is_topmost() || bindings.iter().any(|binding| binding.superior.as_ref().is_ok_and(is_outside))
    }
}

fn admits(model: &Model, binding: &NameBinding, superior: &Identity<'_>) -> bool {
    superior.all_classes.iter().any(|&class| binding.admits_superior(model, class))
}

/// Compares the value in the last step of an object's name with the value of that attribute. If the object does not
/// give the attribute, the value in the name is compared with the attribute's syntax.
pub(crate) fn check_naming_value(
    lookup: &DefinitionLookup<'_>,
    object: &InventoryObject,
    findings: &mut Findings<'_>,
) -> Option<ValueProblem> {
    let model = lookup.model;
    let rdn = object.name.0.last()?;
    let Some(held) = object.attributes.iter().find(|held| held.attribute == rdn.attribute) else {
        return ValueCheck::of_attribute(lookup, &rdn.attribute).judge(lookup, &rdn.value, findings);
    };
    if held.value == rdn.value {
        return None;
    }
    let detail = difference(model, &rdn.attribute, &held.value, &rdn.value)?;
    let label = model.label_of::<Attribute>(&rdn.attribute);
    let message = format!("`{label}` has another value than the object's name gives it");
    Some((findings.gap(ConformanceTopic::Naming, message), detail.into()))
}

/// Describes the value `held`, unless it is the value `named` in another encoding.
fn difference(model: &Model, attribute: &Oid, held: &[u8], named: &[u8]) -> Option<String> {
    let schema = &model.schema;
    let syntax = model.registered::<Attribute>(attribute).and_then(|attribute| attribute.syntax.clone().ok());
    let decode = |octets| syntax.and_then(|syntax| Some((syntax, ber::decode(schema, syntax, octets).ok()?)));
    match (decode(held), decode(named)) {
        (Some((syntax, held)), Some((_, named))) if schema.same(syntax, &held, &named) => None,
        (Some((syntax, held)), _) => Some(format!("the attribute is {}", model.value_to_string(syntax, &held))),
        (None, _) => Some(String::new()),
    }
}
