//! Makes packages of a MIB's groups, and lets its compliance statements say which of them an agent may lack.
//!
//! A group can span several classes, and then gives one package to each. What an agent may lack on its own, such as
//! the writing of one object, is a conditional package that is named after that object.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_asn1::mib::{Compliance, MibAccess, MibObject, MibSubject, Refinement};
use specline_asn1::{Convention, Oid, Strictness, TypeId, Value};
use specline_source::{Severity, Span};

use super::classes::ClassMembers;
use super::{Defined, Translator, made_up, plain_head};
use crate::{Access, Attribute, Class, DocumentId, Field, Head, Id, Package, PackageUse, TemplateKind};

/// The values of a `RowStatus` that a manager may both write and read back.
const ACTIVE: u8 = 1;
const NOT_IN_SERVICE: u8 = 2;
/// The further value that an agent may report. The others only ask it to create or delete the row.
const NOT_READY: u8 = 3;

/// The values of a `StorageType` that a manager may write: `other`, `volatile` and `nonVolatile` (RFC 2579).
const CHANGEABLE_STORAGE: [u8; 3] = [1, 2, 3];

/// What the modules say of their groups.
struct Groups<'m> {
    /// The groups that list each object or notification.
    of_member: FxHashMap<&'m Oid, Vec<Defined<'m>>>,
    /// The compliance statements of each module. If it has current ones, the others are left out.
    compliances: FxHashMap<DocumentId, Vec<&'m Compliance>>,
    refinements: FxHashMap<&'m Oid, Vec<&'m Refinement>>,
    if_supported: Span,
    if_writable: Span,
}

impl<'m> Groups<'m> {
    fn new(definitions: &[Defined<'m>]) -> Self {
        let mut of_member = FxHashMap::<_, Vec<_>>::default();
        let mut statements = IndexMap::<_, Vec<_>>::new();
        for &defined in definitions {
            match &defined.definition.subject {
                MibSubject::Group(members) => {
                    for oid in members.iter().filter_map(|member| member.oid.as_ref().ok()).unique() {
                        of_member.entry(oid).or_default().push(defined);
                    }
                }
                MibSubject::Compliance(own) => {
                    statements.entry(defined.document).or_default().push((defined.definition.is_current, own));
                }
                MibSubject::Object(_) | MibSubject::Notification(_) => {}
            }
        }
        let mut compliances = FxHashMap::default();
        let mut refinements = FxHashMap::<_, Vec<_>>::default();
        for (document, all) in statements {
            let counting = all.into_iter().max_set_by_key(|&(is_current, _)| is_current);
            for refinement in counting.iter().flat_map(|(_, own)| &own.refinements) {
                refinements.entry(&refinement.object).or_default().push(refinement);
            }
            compliances.insert(document, counting.into_iter().map(|(_, own)| own).collect());
        }
        Self {
            of_member,
            compliances,
            refinements,
            if_supported: made_up("\"the agent supports it\""),
            if_writable: made_up("\"the agent lets it be written\""),
        }
    }

    /// When an agent must have a group. `None` if every compliance statement of its module demands it.
    fn condition(&self, Defined { document, definition }: Defined<'_>) -> Option<Span> {
        let compliances = self.compliances.get(&document).map_or(&[][..], Vec::as_slice);
        if definition.is_current && compliances.iter().all(|own| own.mandatory.contains(&definition.oid)) {
            return None;
        }
        let mut stated = compliances.iter().flat_map(|own| &own.conditional).filter(|(oid, _)| *oid == definition.oid);
        Some(stated.find_map(|(_, prose)| prose.clone()).unwrap_or_else(|| self.if_supported.clone()))
    }

    fn refinements_of(&self, object: &Oid) -> &[&'m Refinement] {
        self.refinements.get(object).map_or(&[], Vec::as_slice)
    }

    /// The packages that hold a member. `is_optional` says that an agent may lack it even if it has its group.
    fn holders(&self, member: Defined<'m>, is_optional: bool) -> Vec<Holder<'m>> {
        let own = || vec![Holder::Own(member, self.if_supported.clone())];
        match self.of_member.get(&member.definition.oid) {
            _ if is_optional => own(),
            Some(groups) => groups.iter().map(|&group| Holder::Group(group)).collect(),
            // SMIv1 has no groups. In SMIv2, no agent needs what no group lists.
            None if member.definition.is_current && !self.compliances.contains_key(&member.document) => {
                vec![Holder::Class]
            }
            None => own(),
        }
    }
}

/// What a package stands for.
enum Holder<'m> {
    /// The members of a class that every agent has, and that are in no group.
    Class,
    Group(Defined<'m>),
    /// One member, or the writing of it, under this condition.
    Own(Defined<'m>, Span),
}

/// The packages of one class that are being made.
struct ClassPackages<'p, 't> {
    translator: &'p mut Translator<'t>,
    groups: &'p Groups<'t>,
    class: Id<Class>,
    /// The package of each group so far. That of [`Holder::Class`] has the key `None`.
    shared: FxHashMap<Option<&'t Oid>, Id<Package>>,
}

impl<'t> Translator<'t> {
    pub(super) fn add_packages(&mut self) {
        let groups = Groups::new(&self.definitions);
        for ClassMembers { class, mut objects, notifications } in std::mem::take(&mut self.members).into_values() {
            let mut packages = ClassPackages { translator: self, groups: &groups, class, shared: FxHashMap::default() };
            objects.sort_by_key(|(defined, ..)| &defined.definition.oid);
            for (defined, object, attribute) in objects {
                packages.add_object(defined, object, attribute);
            }
            for (defined, id) in notifications {
                for holder in groups.holders(defined, false) {
                    packages.package(holder).notifications.push(id);
                }
            }
        }
    }
}

impl<'t> ClassPackages<'_, 't> {
    fn add_object(&mut self, defined: Defined<'t>, object: &MibObject, attribute: Id<Attribute>) {
        if object.access == MibAccess::AccessibleForNotify {
            return;
        }
        let refinements = self.groups.refinements_of(&defined.definition.oid);
        let least = refinements.iter().filter_map(|own| own.least_access).min().unwrap_or(object.access);
        let mut field = self.field(defined, object, attribute);
        let model = &mut *self.translator.model;
        // An agent need comply with only one statement. So it must support only the values that all of them require.
        let required = refinements.iter().filter_map(|own| own.required);
        field.required.extend(required.reduce(|common, own| model.schema.narrowed(common, own)));
        if let Some(class) = model.mib.classes.get_mut(&self.class).filter(|class| class.status == Some(attribute)) {
            class.may_have_fixed_rows = least <= MibAccess::ReadOnly;
        }
        let writable = self.writable_values(&mut field);
        let mut writing = None;
        if field.access.replace && (least <= MibAccess::ReadOnly || writable.is_some()) {
            writing =
                Some(Field { permitted: field.permitted.iter().copied().chain(writable).collect(), ..field.clone() });
            field.access = Access { get: field.access.get, ..Access::default() };
        }
        for holder in self.groups.holders(defined, least < MibAccess::ReadOnly) {
            self.package(holder).fields.push(field.clone());
        }
        if let Some(writing) = writing {
            self.package(Holder::Own(defined, self.groups.if_writable.clone())).fields.push(writing);
        }
    }

    fn field(&mut self, defined: Defined<'_>, object: &MibObject, attribute: Id<Attribute>) -> Field {
        let default = self.default(object);
        let index = self.translator.model.mib_class(self.class).map_or(&[][..], |class| &class.index);
        // A column of the index is a part of the object's name, though SMIv1 often calls it writable.
        let is_index = index.iter().any(|part| part.object.as_ref() == Some(&defined.definition.oid));
        let replace = object.access >= MibAccess::WriteOnly && !is_index;
        let get = object.access != MibAccess::WriteOnly;
        Field {
            attribute,
            span: defined.definition.name.clone(),
            access: Access { get, replace, reset: replace && default.is_some(), ..Access::default() },
            syntax: object.syntax.clone(),
            widest_syntax: object.syntax.clone(),
            permitted: vec![],
            required: vec![],
            is_initialized: default.is_some() || !replace,
            default,
            initial: None,
            is_conditional: false,
        }
    }

    /// An object's `DEFVAL`. One that its syntax forbids is ignored, with a warning.
    fn default(&mut self, object: &MibObject) -> Option<Value> {
        let model = &mut *self.translator.model;
        let (&syntax, (span, written)) = object.syntax.as_ref().ok().zip(object.default.as_ref())?;
        let value = model.schema.canonical(syntax, written.clone());
        let Err(violation) = model.schema.conform(syntax, &value, Strictness::Known) else { return Some(value) };
        if !violation.is_inherited {
            model.problems.push(violation.at(span).with_severity(Severity::Warning).hint("the `DEFVAL` is ignored"));
        }
        None
    }

    /// The values that a manager may write, if a field's convention has others too. It also narrows a `RowStatus` to
    /// the states of a row.
    fn writable_values(&mut self, field: &mut Field) -> Option<TypeId> {
        let schema = &mut self.translator.model.schema;
        let syntax = *field.syntax.as_ref().ok()?;
        let convention = schema[syntax].convention?;
        let mut only = |numbers: &[u8]| schema.add_values(syntax, numbers.iter().copied().map(Value::integer));
        match convention {
            Convention::StorageType => Some(only(&CHANGEABLE_STORAGE)),
            Convention::RowStatus => {
                field.permitted.push(only(&[ACTIVE, NOT_IN_SERVICE, NOT_READY]));
                field.initial = Some(Value::integer(ACTIVE));
                field.is_initialized = true;
                field.default = None;
                field.access.reset = false;
                Some(only(&[ACTIVE, NOT_IN_SERVICE]))
            }
            _ => None,
        }
    }

    /// Finds or adds the class's package for a holder.
    fn package(&mut self, holder: Holder<'t>) -> &mut Package {
        let id = match holder {
            Holder::Own(member, condition) => {
                self.add_package(plain_head(&member.definition.name, member.document, None), Some(condition))
            }
            Holder::Class if let Some(&id) = self.shared.get(&None) => id,
            Holder::Class => {
                let Head { label, document, .. } = &self.translator.model[self.class].head;
                let id = self.add_package(plain_head(label, *document, None), None);
                *self.shared.entry(None).or_insert(id)
            }
            Holder::Group(group) if let Some(&id) = self.shared.get(&Some(&group.definition.oid)) => id,
            Holder::Group(group) => {
                let head = self.translator.head(group);
                let id = self.add_package(head, self.groups.condition(group));
                self.translator.enter(TemplateKind::Package, id.0);
                *self.shared.entry(Some(&group.definition.oid)).or_insert(id)
            }
        };
        &mut self.translator.model.packages[id.0]
    }

    fn add_package(&mut self, head: Head, condition: Option<Span>) -> Id<Package> {
        let model = &mut *self.translator.model;
        let package = Id::new(model.packages.len());
        model.packages.push(Package { head, fields: vec![], actions: vec![], notifications: vec![], gaps: vec![] });
        model.classes[self.class.0].packages.push(PackageUse { package, condition, from: self.class });
        package
    }
}
