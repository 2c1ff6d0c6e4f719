//! Checks one message against the definitions. If a template has several editions, it is enough that one allows the
//! message.
//!
//! A request for something that a class does not offer is a finding only if the agent accepts it. A value outside its
//! type is a finding against its sender, and a second finding if the agent accepts it.

use rustc_hash::FxHashSet;
use specline_asn1::{Oid, TypeId};
use specline_element::filter::Filter;
use specline_element::{Event, Modification, ModifyOperator, Naming, Reply, Request, Scope, Service, actual_class};
use specline_gdmo::{
    Action, Attribute, Class, Conformance, DefinitionLookup, Field, Id, NameBinding, Notification, ObjectName,
    Parameter, ParameterContext, TemplateKind, ValueRole,
};

use crate::AuditFindingKind;

pub(crate) enum Remark {
    Fault(AuditFindingKind, String),
    /// The definitions lack the template of this kind and identifier, or it is broken.
    Unknown(TemplateKind, Oid),
}

/// The check of one message, and its results.
pub(crate) struct MessageCheck<'c> {
    catalog: &'c DefinitionLookup<'c>,
    pub remarks: Vec<Remark>,
    /// How many values were compared with their types.
    pub values: u64,
}

/// The editions of an object's class. It is empty if the class is unknown.
type Editions<'c> = &'c [Id<Class>];

impl<'c> MessageCheck<'c> {
    pub(crate) fn new(catalog: &'c DefinitionLookup<'c>) -> Self {
        Self { catalog, remarks: vec![], values: 0 }
    }

    pub(crate) fn request(&mut self, request: &Request, is_confirmed: bool) {
        let catalog = self.catalog;
        let base_class = self.class(&request.class);
        self.check_name(&request.name);
        if let Some(Err(error)) = request.filter.as_deref().map(Filter::decode) {
            self.fault(AuditFindingKind::Encoding, format!("the request's filter does not decode: {error}"));
        }
        // The objects in a wider scope may be of any class.
        let class = if request.scope == Scope::BaseObject { base_class } else { &[] };
        self.check_request_values(request, class, "the request gives");
        if let Service::Action { action, .. } = &request.service
            && let editions @ [first, ..] = catalog.editions::<Action>(action)
            && !is_confirmed
            && editions.iter().all(|&id| catalog.model[id].is_confirmed)
        {
            self.fault(
                AuditFindingKind::Model,
                format!("{} is MODE CONFIRMED, and is sent unconfirmed", catalog.model[*first].head.name()),
            );
        }
    }

    pub(crate) fn reply(&mut self, request: &Request, reply: &Reply) {
        let catalog = self.catalog;
        let class = match &reply.class {
            Some(class) if *class != request.class => self.class(class),
            None if request.scope != Scope::BaseObject => &[],
            _ => catalog.editions::<Class>(&request.class),
        };
        if let Some(name) = reply.name.as_ref().filter(|name| **name != request.name) {
            self.check_name(name);
            self.check_in_scope(request, name);
        }
        for held in &reply.attributes {
            let conformance = self.judge_attribute(class, &held.attribute, &held.value, ValueRole::Whole);
            self.note(conformance, TemplateKind::Attribute, &held.attribute, "the reply gives", "a value");
            if !matches!(request.service, Service::Set(_)) {
                let is_read = matches!(request.service, Service::Get(_));
                self.check_access(class, &held.attribute, "gave a value of", |field| field.access.get || !is_read);
            }
        }
        if let (Service::Get(Some(wanted)), None) = (&request.service, &reply.refusal) {
            self.check_all_returned(wanted, reply);
        }
        if let (Service::Action { action, .. }, Some(value)) = (&request.service, &reply.action_reply) {
            let syntaxes = catalog.editions::<Action>(action).iter().map(|&id| catalog.model[id].reply.clone().ok());
            let conformance = self.judge_information(syntaxes, Some(value), ParameterContext::ActionReply);
            self.note(conformance, TemplateKind::Action, action, "the agent gives", "a reply");
        }
        if let Some((error, information)) = reply.refusal.as_ref().and_then(|refusal| refusal.specific.as_ref()) {
            self.check_specific_error(error, information);
        }
        self.check_acceptance(request, reply, class);
    }

    pub(crate) fn event(&mut self, event: &Event) {
        let catalog = self.catalog;
        let class = self.class(&event.class);
        let kind = &event.event_type;
        self.check_name(&event.name);
        let editions = catalog.editions::<Notification>(kind);
        let syntaxes = editions.iter().map(|&id| catalog.model[id].information.clone().ok());
        let conformance = self.judge_information(syntaxes, event.information.as_deref(), ParameterContext::EventInfo);
        self.note(conformance, TemplateKind::Notification, kind, "the event report gives", "information");
        if !editions.is_empty() && catalog.lacks(class, |class| &class.notifications, kind) {
            let class = self.label(class);
            let label = catalog.model.label_of::<Notification>(kind);
            self.fault(AuditFindingKind::Model, format!("the agent reports {label}, which {class} does not emit"));
        }
    }

    pub(crate) fn event_reply(&mut self, event: &Event, reply: &[u8]) {
        let catalog = self.catalog;
        let kind = &event.event_type;
        let syntaxes = catalog.editions::<Notification>(kind).iter().map(|&id| catalog.model[id].reply.clone().ok());
        let conformance = self.judge_information(syntaxes, Some(reply), ParameterContext::EventReply);
        self.note(conformance, TemplateKind::Notification, kind, "the manager gives", "a reply");
    }

    /// Checks the parameter of a processing failure, unless the definitions lack that parameter.
    fn check_specific_error(&mut self, error: &Oid, information: &[u8]) {
        let catalog = self.catalog;
        if let Some(misplaced) = catalog.model.misplaced_parameter(error, ParameterContext::SpecificError) {
            self.fault(
                AuditFindingKind::Model,
                format!("the agent gives a parameter that is not a specific error: {misplaced}"),
            );
        }
        let syntaxes =
            catalog.editions::<Parameter>(error).iter().filter_map(|&id| catalog.model[id].syntax.clone().ok());
        if let Some(conformance) = syntaxes.map(|ty| self.judge_value(ty, information, ValueRole::Whole)).min() {
            self.note(conformance, TemplateKind::Parameter, error, "the agent's refusal gives", "a value");
        }
    }

    /// `who` begins the message of any finding, as in "the request gives".
    fn check_request_values(&mut self, request: &Request, class: Editions<'_>, who: &str) {
        match &request.service {
            Service::Set(changes) => {
                for change in changes {
                    self.check_modification(change, class, who);
                }
            }
            Service::Create { attributes, .. } => {
                for held in attributes {
                    let conformance = self.judge_attribute(class, &held.attribute, &held.value, ValueRole::Whole);
                    self.note(conformance, TemplateKind::Attribute, &held.attribute, who, "a value");
                }
            }
            Service::Action { action, information } => {
                let model = self.catalog.model;
                let syntaxes =
                    self.catalog.editions::<Action>(action).iter().map(|&id| model[id].information.clone().ok());
                let conformance =
                    self.judge_information(syntaxes, information.as_deref(), ParameterContext::ActionInfo);
                self.note(conformance, TemplateKind::Action, action, who, "information");
            }
            Service::Get(_) | Service::Delete => {}
        }
    }

    fn check_modification(&mut self, change: &Modification, class: Editions<'_>, who: &str) {
        let conformance = match (change.operator, &change.value) {
            (ModifyOperator::SetToDefault, _) => return,
            (_, None) => Conformance::Outside("there is none".into()),
            (ModifyOperator::Replace, Some(value)) => {
                self.judge_attribute(class, &change.attribute, value, ValueRole::Whole)
            }
            (_, Some(value)) => self.judge_attribute(class, &change.attribute, value, ValueRole::Members),
        };
        self.note(conformance, TemplateKind::Attribute, &change.attribute, who, "a value");
    }

    /// Finds anything that the agent carried out but should have refused.
    fn check_acceptance(&mut self, request: &Request, reply: &Reply, class: Editions<'_>) {
        const WHO: &str = "the agent accepted a request that gives";
        let catalog = self.catalog;
        // The request's values and unknown identifiers are already counted, so only faults are kept from this check.
        let mut recheck = Self::new(catalog);
        match (&request.service, &reply.refusal) {
            (Service::Set(changes), _) => {
                for change in accepted(changes, reply) {
                    recheck.check_modification(change, class, WHO);
                    let verb_phrase = acceptance_text(change.operator);
                    self.check_access(class, &change.attribute, verb_phrase, |field| {
                        change.operator.is_permitted(field.access)
                    });
                }
            }
            (Service::Action { action, .. }, None) => {
                recheck.check_request_values(request, class, WHO);
                if !catalog.editions::<Action>(action).is_empty()
                    && catalog.lacks(class, |class| &class.actions, action)
                {
                    let class = self.label(class);
                    let label = catalog.model.label_of::<Action>(action);
                    self.fault(
                        AuditFindingKind::Model,
                        format!("the agent accepted {label}, which {class} does not have"),
                    );
                }
            }
            (Service::Create { naming, reference, attributes }, None) => {
                recheck.check_request_values(request, class, WHO);
                let name = reply.name.as_ref().or((*naming == Naming::Instance).then_some(&request.name));
                let is_named_by_request = |binding: &NameBinding| {
                    let attribute = binding.attribute.as_ref().ok().and_then(|&id| catalog.model[id].head.known_oid());
                    let is_in_attributes = attributes.iter().any(|held| Some(&held.attribute) == attribute);
                    *naming == Naming::Instance || *naming == Naming::Superior && is_in_attributes
                };
                if self.check_bindings(class, None, "CREATE", |binding| binding.allows_create) {
                    let allows_naming =
                        |binding: &NameBinding| binding.names_automatically || is_named_by_request(binding);
                    self.check_bindings(class, name, "CREATE with automatic naming", allows_naming);
                    let allows_reference = |binding: &NameBinding| binding.takes_reference || reference.is_none();
                    self.check_bindings(class, name, "CREATE with a reference object", allows_reference);
                }
            }
            // A scoped DELETE is not checked: an object may be deleted along with its container, even if its own name
            // binding has no DELETE.
            (Service::Delete, None) if request.scope == Scope::BaseObject => {
                self.check_bindings(class, None, "DELETE", |binding| binding.allows_delete);
            }
            _ => {}
        }
        self.remarks.extend(recheck.remarks.into_iter().filter(|remark| matches!(remark, Remark::Fault(..))));
    }

    /// Checks that the class allows what the agent did with an attribute. `verb_phrase` says what that was, as in
    /// "accepted a SET of".
    fn check_access(
        &mut self,
        class: Editions<'_>,
        attribute: &Oid,
        verb_phrase: &str,
        is_allowed: impl Fn(&Field) -> bool,
    ) {
        let catalog = self.catalog;
        if catalog.fields(class, attribute).any(is_allowed)
            || catalog.editions::<Attribute>(attribute).is_empty()
            || !catalog.is_complete(class)
        {
            return;
        }
        let how = match catalog.fields(class, attribute).next() {
            Some(field) => format!("has as {}", field.access),
            None => "does not have".into(),
        };
        let class = self.label(class);
        let label = catalog.model.label_of::<Attribute>(attribute);
        self.fault(AuditFindingKind::Model, format!("the agent {verb_phrase} {label}, which {class} {how}"));
    }

    /// Checks that some name binding allows what the agent did, and returns whether one does. If the object's `name` is
    /// known, only the bindings that could produce that name count.
    fn check_bindings(
        &mut self,
        class: Editions<'_>,
        name: Option<&ObjectName>,
        verb: &str,
        is_allowed: impl Fn(&NameBinding) -> bool,
    ) -> bool {
        let model = self.catalog.model;
        let of_name = |name| class.iter().flat_map(move |&id| model.bindings_of_name(id, name));
        let mut bindings: Vec<_> = name.into_iter().flat_map(of_name).collect();
        if bindings.is_empty() {
            bindings = class.iter().flat_map(|&id| model.bindings_of(id)).collect();
        }
        let is_allowed = bindings.is_empty() || bindings.into_iter().any(is_allowed);
        if !is_allowed {
            let class = self.label(class);
            self.fault(
                AuditFindingKind::Model,
                format!("the agent accepted a {verb} of {class}, which no name binding allows"),
            );
        }
        is_allowed
    }

    /// Checks that a reply is for an object in the request's scope. Names with different first steps are not compared,
    /// because one of them may be a local name.
    fn check_in_scope(&mut self, request: &Request, name: &ObjectName) {
        let base = &request.name;
        let is_comparable = !matches!(request.service, Service::Create { .. })
            && base.0.first().is_some_and(|root| root.attribute.is_absolute() && name.0.first() == Some(root));
        if is_comparable && !(base.contains(name) && request.scope.levels().contains(&(name.0.len() - base.0.len()))) {
            let name = self.catalog.model.name_to_string(name);
            self.fault(
                AuditFindingKind::Protocol,
                format!("the reply is for {name}, which the request does not select"),
            );
        }
    }

    /// Checks that a successful GET returns every attribute that was asked for.
    ///
    /// An unknown identifier in the request is skipped, because it may name an attribute group. A reply with a local
    /// identifier is not checked at all, because that identifier may stand for any attribute.
    fn check_all_returned(&mut self, wanted: &[Oid], reply: &Reply) {
        if !reply.attributes.iter().all(|held| held.attribute.is_absolute()) {
            return;
        }
        let catalog = self.catalog;
        let returned = returned_attributes(reply);
        for attribute in wanted.iter().filter(|oid| !returned.contains(oid)) {
            if !catalog.editions::<Attribute>(attribute).is_empty() {
                let label = catalog.model.label_of::<Attribute>(attribute);
                self.fault(
                    AuditFindingKind::Protocol,
                    format!("the reply has neither a value nor an error for {label}"),
                );
            }
        }
    }

    /// Looks a class up, and notes it if it is unknown.
    fn class(&mut self, oid: &Oid) -> Editions<'c> {
        let editions = self.catalog.editions::<Class>(oid);
        if editions.is_empty() && *oid != actual_class() {
            self.remarks.push(Remark::Unknown(TemplateKind::Class, oid.clone()));
        }
        editions
    }

    fn label(&self, class: Editions<'_>) -> &'c str {
        class.first().map_or("", |&id| self.catalog.model[id].head.name())
    }

    fn check_name(&mut self, name: &ObjectName) {
        for rdn in name.0.iter().filter(|rdn| rdn.attribute.is_absolute()) {
            let conformance = self.judge_attribute(&[], &rdn.attribute, &rdn.value, ValueRole::Whole);
            self.note(conformance, TemplateKind::Attribute, &rdn.attribute, "the object's name gives", "a value");
        }
    }

    /// Judges a value by the `PERMITTED VALUES` that apply to every object of the class. If the class does not have the
    /// attribute, it uses the attribute's own syntax.
    fn judge_attribute(&mut self, class: Editions<'_>, attribute: &Oid, octets: &[u8], role: ValueRole) -> Conformance {
        let catalog = self.catalog;
        let mut judge =
            |syntax: Option<&TypeId>| syntax.map_or(Conformance::Unknown, |&ty| self.judge_value(ty, octets, role));
        let narrowed = catalog.fields(class, attribute).map(|field| judge(field.widest_syntax.as_ref().ok())).min();
        let editions = catalog.editions::<Attribute>(attribute).iter();
        narrowed
            .or_else(|| editions.map(|&id| judge(catalog.model[id].syntax.as_ref().ok())).min())
            .unwrap_or(Conformance::Unknown)
    }

    /// Judges the information or the reply of an action or an event.
    ///
    /// `syntaxes` has an item for each edition: `None` if its syntax is broken, and `Some(None)` if it defines no
    /// syntax.
    fn judge_information(
        &mut self,
        syntaxes: impl Iterator<Item = Option<Option<TypeId>>>,
        octets: Option<&[u8]>,
        place: ParameterContext,
    ) -> Conformance {
        let outcomes = syntaxes.map(|syntax| match (syntax, octets) {
            (None, _) => Conformance::Unknown,
            (Some(None), None) => Conformance::Conforms,
            (Some(None), Some(_)) => Conformance::Outside("it is defined to have none".into()),
            (Some(Some(_)), None) => Conformance::Outside("there is none".into()),
            (Some(Some(ty)), Some(octets)) => self.judge_value(ty, octets, ValueRole::Message(place)),
        });
        outcomes.min().unwrap_or(Conformance::Unknown)
    }

    fn judge_value(&mut self, ty: TypeId, octets: &[u8], role: ValueRole) -> Conformance {
        let conformance = self.catalog.judge_value(ty, octets, role);
        self.values += u64::from(conformance != Conformance::Unknown);
        conformance
    }

    /// Records the verdict on a value for the template `oid`. `who` and `what` are parts of the message, as in "the
    /// request gives" and "a value".
    fn note(&mut self, conformance: Conformance, kind: TemplateKind, oid: &Oid, who: &str, what: &str) {
        let catalog = self.catalog;
        match conformance {
            Conformance::Conforms => {}
            Conformance::Unknown => self.remarks.push(Remark::Unknown(kind, oid.clone())),
            Conformance::Outside(why) => {
                let label = match kind {
                    TemplateKind::Action => catalog.model.label_of::<Action>(oid),
                    TemplateKind::Notification => catalog.model.label_of::<Notification>(oid),
                    TemplateKind::Parameter => catalog.model.label_of::<Parameter>(oid),
                    _ => catalog.model.label_of::<Attribute>(oid),
                };
                self.fault(AuditFindingKind::Value, format!("{who} {label} {what} that does not conform: {why}"));
            }
        }
    }

    fn fault(&mut self, kind: AuditFindingKind, message: String) {
        self.remarks.push(Remark::Fault(kind, message));
    }
}

/// The modifications that the agent carried out. After a refusal, those are the ones whose attributes the reply lists
/// with a value and no error.
pub(crate) fn accepted<'c>(changes: &'c [Modification], reply: &'c Reply) -> impl Iterator<Item = &'c Modification> {
    let mut listed = returned_attributes(reply);
    for (failed, _) in reply.refusal.iter().flat_map(|refusal| &refusal.attributes) {
        listed.remove(failed);
    }
    changes.iter().filter(move |change| reply.refusal.is_none() || listed.contains(&change.attribute))
}

/// The words between "the agent" and the attribute's label, in a finding about a modification.
pub(crate) fn acceptance_text(operator: ModifyOperator) -> &'static str {
    match operator {
        ModifyOperator::Replace => "accepted a SET of",
        ModifyOperator::AddValues => "accepted an ADD to",
        ModifyOperator::RemoveValues => "accepted a REMOVE from",
        ModifyOperator::SetToDefault => "accepted a SET to the default of",
    }
}

fn returned_attributes(reply: &Reply) -> FxHashSet<&Oid> {
    reply.attributes.iter().map(|held| &held.attribute).collect()
}
