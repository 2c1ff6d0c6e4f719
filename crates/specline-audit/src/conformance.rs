//! Holds one message against the definitions. Where they have several editions of something, any one may allow it.
//!
//! A manager may ask for what a class does not offer, and is then refused; the fault is the agent's if it is not. A
//! value outside its type is a fault of whoever sends it, and of the agent too if it accepts.

use rustc_hash::FxHashSet;
use specline_asn1::{Oid, Strictness, TypeId, Value, ber};
use specline_element::filter::Filter;
use specline_element::{Event, Modification, Naming, Operator, Reply, Request, Scope, Service, actual_class};
use specline_gdmo::{
    Action, Attribute, Class, Field, Id, NameBinding, Notification, ObjectName, Parameter, ParameterContext,
    TemplateKind,
};

use crate::Kind;
use crate::catalog::Catalog;

pub(crate) enum Remark {
    Fault(Kind, String),
    /// The definitions cannot judge this kind of thing with this identifier.
    Unknown(TemplateKind, Oid),
}

pub(crate) struct Inspection<'c> {
    catalog: &'c Catalog<'c>,
    pub remarks: Vec<Remark>,
    /// How many values were compared with their types.
    pub values: u64,
}

/// The editions of an object's class; none if it is not known.
type Editions<'c> = &'c [Id<Class>];

/// From best to worst.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Conforms,
    Unknown,
    Outside(String),
}

/// What a value is of its type.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Whole,
    /// Members to add to a set or to remove.
    Members,
    /// The whole of some information or of a reply, in which parameters have this context.
    Message(ParameterContext),
}

impl<'c> Inspection<'c> {
    pub(crate) fn new(catalog: &'c Catalog<'c>) -> Self {
        Self { catalog, remarks: vec![], values: 0 }
    }

    pub(crate) fn request(&mut self, request: &Request, is_confirmed: bool) {
        let (catalog, base) = (self.catalog, self.class(&request.class));
        self.name(&request.name);
        if let Some(Err(error)) = request.filter.as_deref().map(Filter::decode) {
            self.fault(Kind::Encoding, format!("the request's filter does not decode: {error}"));
        }
        self.operands(request, if request.scope == Scope::BaseObject { base } else { &[] }, "the request gives");
        if let Service::Action { action, .. } = &request.service
            && let editions @ [first, ..] = catalog.editions::<Action>(action)
            && !is_confirmed
            && editions.iter().all(|&id| catalog.model[id].is_confirmed)
        {
            self.fault(
                Kind::Model,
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
            self.name(name);
            self.selection(request, name);
        }
        for held in &reply.attributes {
            let verdict = self.attribute(class, &held.attribute, &held.value, Extent::Whole);
            self.note(verdict, TemplateKind::Attribute, &held.attribute, "the reply gives", "a value");
            if !matches!(request.service, Service::Set(_)) {
                let is_read = matches!(request.service, Service::Get(_));
                self.access(class, &held.attribute, "gave a value of", |field| field.access.get || !is_read);
            }
        }
        if let (Service::Get(Some(wanted)), None) = (&request.service, &reply.refusal) {
            self.completeness(wanted, reply);
        }
        if let (Service::Action { action, .. }, Some(value)) = (&request.service, &reply.action_reply) {
            let syntaxes = catalog.editions::<Action>(action).iter().map(|&id| catalog.model[id].reply.clone().ok());
            let verdict = self.optional(syntaxes, Some(value), ParameterContext::ActionReply);
            self.note(verdict, TemplateKind::Action, action, "the agent gives", "a reply");
        }
        if let Some((error, information)) = reply.refusal.as_ref().and_then(|refusal| refusal.specific.as_ref()) {
            self.specific_error(error, information);
        }
        self.acceptance(request, reply, class);
    }

    pub(crate) fn event(&mut self, event: &Event) {
        let (catalog, class, kind) = (self.catalog, self.class(&event.class), &event.event_type);
        self.name(&event.name);
        let editions = catalog.editions::<Notification>(kind);
        let syntaxes = editions.iter().map(|&id| catalog.model[id].information.clone().ok());
        let verdict = self.optional(syntaxes, event.information.as_deref(), ParameterContext::EventInfo);
        self.note(verdict, TemplateKind::Notification, kind, "the event report gives", "information");
        if !editions.is_empty() && catalog.lacks(class, |class| &class.notifications, kind) {
            let (class, label) = (self.label(class), catalog.model.label_of::<Notification>(kind));
            self.fault(Kind::Model, format!("the agent reports {label}, which {class} does not emit"));
        }
    }

    pub(crate) fn event_reply(&mut self, event: &Event, reply: &[u8]) {
        let (catalog, kind) = (self.catalog, &event.event_type);
        let syntaxes = catalog.editions::<Notification>(kind).iter().map(|&id| catalog.model[id].reply.clone().ok());
        let verdict = self.optional(syntaxes, Some(reply), ParameterContext::EventReply);
        self.note(verdict, TemplateKind::Notification, kind, "the manager gives", "a reply");
    }

    /// The parameter of a processing failure. One that the definitions lack is not judged.
    fn specific_error(&mut self, error: &Oid, information: &[u8]) {
        let catalog = self.catalog;
        if let Some(misplaced) = catalog.model.misplaced_parameter(error, ParameterContext::SpecificError) {
            self.fault(Kind::Model, format!("the agent gives a specific error that is none: {misplaced}"));
        }
        let syntaxes =
            catalog.editions::<Parameter>(error).iter().filter_map(|&id| catalog.model[id].syntax.clone().ok());
        if let Some(verdict) = syntaxes.map(|ty| self.value(ty, information, Extent::Whole)).min() {
            self.note(verdict, TemplateKind::Parameter, error, "the agent's refusal gives", "a value");
        }
    }

    /// The values in a request.
    fn operands(&mut self, request: &Request, class: Editions<'_>, who: &str) {
        match &request.service {
            Service::Set(changes) => changes.iter().for_each(|change| self.operand(change, class, who)),
            Service::Create { attributes, .. } => {
                for held in attributes {
                    let verdict = self.attribute(class, &held.attribute, &held.value, Extent::Whole);
                    self.note(verdict, TemplateKind::Attribute, &held.attribute, who, "a value");
                }
            }
            Service::Action { action, information } => {
                let model = self.catalog.model;
                let syntaxes =
                    self.catalog.editions::<Action>(action).iter().map(|&id| model[id].information.clone().ok());
                let verdict = self.optional(syntaxes, information.as_deref(), ParameterContext::ActionInfo);
                self.note(verdict, TemplateKind::Action, action, who, "information");
            }
            Service::Get(_) | Service::Delete => {}
        }
    }

    fn operand(&mut self, change: &Modification, class: Editions<'_>, who: &str) {
        let verdict = match (change.operator, &change.value) {
            (Operator::SetToDefault, _) => return,
            (_, None) => Verdict::Outside("there is none".into()),
            (Operator::Replace, Some(value)) => self.attribute(class, &change.attribute, value, Extent::Whole),
            (_, Some(value)) => self.attribute(class, &change.attribute, value, Extent::Members),
        };
        self.note(verdict, TemplateKind::Attribute, &change.attribute, who, "a value");
    }

    /// What a reply says was done, and ought to have been refused.
    fn acceptance(&mut self, request: &Request, reply: &Reply, class: Editions<'_>) {
        const WHO: &str = "the agent accepted a request that gives";
        let catalog = self.catalog;
        // The request's values were counted when it was seen.
        let mut again = Self::new(catalog);
        match (&request.service, &reply.refusal) {
            (Service::Set(changes), _) => {
                for change in accepted(changes, reply) {
                    again.operand(change, class, WHO);
                    let deed = acceptance_text(change.operator);
                    self.access(class, &change.attribute, deed, |field| change.operator.is_permitted(field.access));
                }
            }
            (Service::Action { action, .. }, None) => {
                again.operands(request, class, WHO);
                if !catalog.editions::<Action>(action).is_empty()
                    && catalog.lacks(class, |class| &class.actions, action)
                {
                    let (class, label) = (self.label(class), catalog.model.label_of::<Action>(action));
                    self.fault(Kind::Model, format!("the agent accepted {label}, which {class} does not have"));
                }
            }
            (Service::Create { naming, reference, attributes }, None) => {
                again.operands(request, class, WHO);
                let name = reply.name.as_ref().or((*naming == Naming::Instance).then_some(&request.name));
                let is_named = |binding: &NameBinding| {
                    let attribute = binding.attribute.as_ref().ok().and_then(|&id| catalog.model[id].head.known_oid());
                    let is_in_attributes = attributes.iter().any(|held| Some(&held.attribute) == attribute);
                    *naming == Naming::Instance || *naming == Naming::Superior && is_in_attributes
                };
                if self.binding(class, None, "CREATE", |binding| binding.allows_create) {
                    let names_it = |binding: &NameBinding| binding.names_automatically || is_named(binding);
                    self.binding(class, name, "CREATE with automatic naming", names_it);
                    let copies = |binding: &NameBinding| binding.takes_reference || reference.is_none();
                    self.binding(class, name, "CREATE with a reference object", copies);
                }
            }
            // An object that goes with the one that contains it needs no leave of its own.
            (Service::Delete, None) if request.scope == Scope::BaseObject => {
                self.binding(class, None, "DELETE", |binding| binding.allows_delete);
            }
            _ => {}
        }
        self.remarks.extend(again.remarks.into_iter().filter(|remark| matches!(remark, Remark::Fault(..))));
    }

    fn access(&mut self, class: Editions<'_>, attribute: &Oid, deed: &str, is_allowed: impl Fn(&Field) -> bool) {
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
        let (class, label) = (self.label(class), catalog.model.label_of::<Attribute>(attribute));
        self.fault(Kind::Model, format!("the agent {deed} {label}, which {class} {how}"));
    }

    /// Whether a name binding allows what the agent did; if not, that is a fault. Where the object's `name` is known,
    /// only the bindings that could give it count.
    fn binding(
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
            self.fault(Kind::Model, format!("the agent accepted a {verb} of {class}, which no name binding allows"));
        }
        is_allowed
    }

    /// A reply must be for an object that the request selects. Names from different roots cannot be compared, since
    /// one may be in the local form.
    fn selection(&mut self, request: &Request, name: &ObjectName) {
        let base = &request.name;
        let is_comparable = !matches!(request.service, Service::Create { .. })
            && base.0.first().is_some_and(|root| root.attribute.is_absolute() && name.0.first() == Some(root));
        if is_comparable && !(base.contains(name) && request.scope.levels().contains(&(name.0.len() - base.0.len()))) {
            let name = self.catalog.model.name_to_string(name);
            self.fault(Kind::Protocol, format!("the reply is for {name}, which the request does not select"));
        }
    }

    /// A GET that succeeds gives every attribute that was asked for. An unknown identifier may be a group's, and
    /// one in the local form may be any.
    fn completeness(&mut self, wanted: &[Oid], reply: &Reply) {
        if !reply.attributes.iter().all(|held| held.attribute.is_absolute()) {
            return;
        }
        let (catalog, given) = (self.catalog, given(reply));
        for attribute in wanted.iter().filter(|oid| !given.contains(oid)) {
            if !catalog.editions::<Attribute>(attribute).is_empty() {
                let label = catalog.model.label_of::<Attribute>(attribute);
                self.fault(Kind::Protocol, format!("the reply has neither a value nor an error for {label}"));
            }
        }
    }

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

    fn name(&mut self, name: &ObjectName) {
        for rdn in name.0.iter().filter(|rdn| rdn.attribute.is_absolute()) {
            let verdict = self.attribute(&[], &rdn.attribute, &rdn.value, Extent::Whole);
            self.note(verdict, TemplateKind::Attribute, &rdn.attribute, "the object's name gives", "a value");
        }
    }

    /// By the `PERMITTED VALUES` that hold for every object of the class, and else by the attribute's own syntax.
    fn attribute(&mut self, class: Editions<'_>, attribute: &Oid, octets: &[u8], extent: Extent) -> Verdict {
        let catalog = self.catalog;
        let mut judge = |syntax: Option<&TypeId>| syntax.map_or(Verdict::Unknown, |&ty| self.value(ty, octets, extent));
        let narrowed = catalog.fields(class, attribute).map(|field| judge(field.widest_syntax.as_ref().ok())).min();
        let editions = catalog.editions::<Attribute>(attribute).iter();
        narrowed
            .or_else(|| editions.map(|&id| judge(catalog.model[id].syntax.as_ref().ok())).min())
            .unwrap_or(Verdict::Unknown)
    }

    /// Information or a reply, by the syntax that each edition gives it: unknown, none, or a type.
    fn optional(
        &mut self,
        syntaxes: impl Iterator<Item = Option<Option<TypeId>>>,
        octets: Option<&[u8]>,
        place: ParameterContext,
    ) -> Verdict {
        let verdicts = syntaxes.map(|syntax| match (syntax, octets) {
            (None, _) => Verdict::Unknown,
            (Some(None), None) => Verdict::Conforms,
            (Some(None), Some(_)) => Verdict::Outside("it is defined to have none".into()),
            (Some(Some(_)), None) => Verdict::Outside("there is none".into()),
            (Some(Some(ty)), Some(octets)) => self.value(ty, octets, Extent::Message(place)),
        });
        verdicts.min().unwrap_or(Verdict::Unknown)
    }

    fn value(&mut self, ty: TypeId, octets: &[u8], extent: Extent) -> Verdict {
        let schema = &self.catalog.model.schema;
        let verdict = match ber::decode(schema, ty, octets) {
            Ok(Value::List(members)) if extent == Extent::Members => {
                schema.conform_elements(ty, &members, Strictness::Received)
            }
            Ok(value)
                if let Extent::Message(place) = extent
                    && let Some(misplaced) = self.catalog.model.misplaced_parameter_in(ty, &value, place) =>
            {
                self.values += 1;
                return Verdict::Outside(misplaced.to_string());
            }
            Ok(value) => schema.conform(ty, &value, Strictness::Received),
            Err(_) if self.catalog.reaches_fault(ty) => return Verdict::Unknown,
            Err(error) => {
                self.values += 1;
                return Verdict::Outside(error.to_string());
            }
        };
        if verdict.as_ref().is_err_and(|violation| violation.is_inherited) {
            return Verdict::Unknown;
        }
        self.values += 1;
        verdict.map_or_else(|violation| Verdict::Outside(violation.to_string()), |()| Verdict::Conforms)
    }

    /// Remarks on a value that `who` gives the template of this kind and identifier.
    fn note(&mut self, verdict: Verdict, kind: TemplateKind, oid: &Oid, who: &str, what: &str) {
        let catalog = self.catalog;
        match verdict {
            Verdict::Conforms => {}
            Verdict::Unknown => self.remarks.push(Remark::Unknown(kind, oid.clone())),
            Verdict::Outside(why) => {
                let label = match kind {
                    TemplateKind::Action => catalog.model.label_of::<Action>(oid),
                    TemplateKind::Notification => catalog.model.label_of::<Notification>(oid),
                    TemplateKind::Parameter => catalog.model.label_of::<Parameter>(oid),
                    _ => catalog.model.label_of::<Attribute>(oid),
                };
                self.fault(Kind::Value, format!("{who} {label} {what} that does not conform: {why}"));
            }
        }
    }

    fn fault(&mut self, kind: Kind, message: String) {
        self.remarks.push(Remark::Fault(kind, message));
    }
}

/// The modifications that a reply says were carried out. Beside a list error, they are listed with their values.
pub(crate) fn accepted<'c>(changes: &'c [Modification], reply: &'c Reply) -> impl Iterator<Item = &'c Modification> {
    let mut listed = given(reply);
    for (failed, _) in reply.refusal.iter().flat_map(|refusal| &refusal.attributes) {
        listed.remove(failed);
    }
    changes.iter().filter(move |change| reply.refusal.is_none() || listed.contains(&change.attribute))
}

/// What an agent did that carried out a modification, up to the attribute's label.
pub(crate) fn acceptance_text(operator: Operator) -> &'static str {
    match operator {
        Operator::Replace => "accepted a SET of",
        Operator::AddValues => "accepted an ADD to",
        Operator::RemoveValues => "accepted a REMOVE from",
        Operator::SetToDefault => "accepted a SET to the default of",
    }
}

fn given(reply: &Reply) -> FxHashSet<&Oid> {
    reply.attributes.iter().map(|held| &held.attribute).collect()
}
