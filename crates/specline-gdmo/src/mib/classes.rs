//! Sorts a MIB's objects and notifications into classes, and gives each class its name binding.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use specline_asn1::mib::{IndexItem, MibAccess, MibObject, MibReference, MibSubject, RowIndex};
use specline_asn1::{Convention, Kind, Name, Oid, TypeId, Value};
use specline_source::{Diagnostic, MAX_NESTING, Outcome, Span, Topic};

use super::{Defined, IndexPart, MibClass, Translator, made_up, parent, plain_head};
use crate::{
    Attribute, Class, ContainedObjects, DocumentId, Head, Id, MatchingRule, NameBinding, Notification, TemplateKind,
};

/// The members of each class, which is known by its identifier.
pub(super) type Members<'m> = IndexMap<&'m [u128], ClassMembers<'m>, FxBuildHasher>;

pub(super) struct ClassMembers<'m> {
    pub class: Id<Class>,
    pub objects: Vec<(Defined<'m>, &'m MibObject, Id<Attribute>)>,
    pub notifications: Vec<(Defined<'m>, Id<Notification>)>,
}

impl<'m> Defined<'m> {
    fn object(self) -> Option<&'m MibObject> {
        if let MibSubject::Object(object) = &self.definition.subject { Some(object) } else { None }
    }
}

impl<'t> Translator<'t> {
    pub(super) fn add_classes(&mut self) {
        for defined in self.definitions.clone() {
            let Some(object) = defined.object().filter(|_| self.holds_a_value(defined)) else { continue };
            let head = self.head(defined);
            let attribute = self.add_attribute(head, object.syntax.clone());
            self.model.mib.naming_attributes += usize::from(object.access == MibAccess::NotAccessible);
            self.attributes.insert(&defined.definition.oid, attribute);
            if object.access != MibAccess::NotAccessible {
                self.class_at(parent(&defined.definition.oid), defined).objects.push((defined, object, attribute));
            }
        }
        for defined in self.definitions.clone() {
            if let MibSubject::Notification(objects) = &defined.definition.subject {
                self.add_notification(defined, objects);
            }
        }
        let Some(document) = self.definitions.first().map(|first| first.document) else { return };
        let agent = self.add_agent(document);
        for index in 0..self.members.len() {
            self.add_binding(index, agent);
        }
        for (oid, members) in &self.members {
            if let Some(base) = self.augmented_class(oid).and_then(|base| self.model.mib.classes.get_mut(&base)) {
                base.augmentations.push(members.class);
            }
        }
    }

    /// The class that the entry with this identifier `AUGMENTS`.
    fn augmented_class(&self, entry: &[u128]) -> Option<Id<Class>> {
        let Some(RowIndex::Augments(base)) = &self.by_oid.get(entry)?.object()?.rows else { return None };
        Some(self.members.get(base.oid.as_ref().ok()?.arcs())?.class)
    }

    fn kind_of(&self, defined: Defined<'_>) -> Option<&Kind> {
        Some(self.model.schema.kind(*defined.object()?.syntax.as_ref().ok()?))
    }

    fn is_table(&self, defined: Defined<'_>) -> bool {
        matches!(self.kind_of(defined), Some(Kind::List { .. }))
    }

    fn is_entry(&self, defined: Defined<'_>) -> bool {
        let is_in_table = || self.by_oid.get(parent(&defined.definition.oid)).is_some_and(|&own| self.is_table(own));
        match self.kind_of(defined) {
            Some(Kind::Record { .. }) => true,
            // An entry whose syntax is broken is known by its other clauses, or by its place.
            None | Some(Kind::Broken(_)) => defined.object().is_some_and(|own| own.rows.is_some() || is_in_table()),
            Some(_) => false,
        }
    }

    /// Whether an object is a scalar or a column.
    fn holds_a_value(&self, defined: Defined<'_>) -> bool {
        !self.is_table(defined) && !self.is_entry(defined)
    }

    fn add_attribute(&mut self, head: Head, syntax: Outcome<TypeId>) -> Id<Attribute> {
        let index = self.model.attributes.len();
        let matches_for = vec![MatchingRule::Equality];
        self.model.attributes.push(Attribute { head, ancestors: vec![], syntax, matches_for });
        self.enter(TemplateKind::Attribute, index);
        Id::new(index)
    }

    /// The members of the class with this identifier. If `first` is its first member, the class is added.
    fn class_at(&mut self, oid: &'t [u128], first: Defined<'_>) -> &mut ClassMembers<'t> {
        if !self.members.contains_key(oid) {
            let head = match self.by_oid.get(oid).copied().filter(|&own| self.is_entry(own)) {
                Some(entry) => self.head(entry),
                None => plain_head(&self.descriptor(oid), first.document, Some(Oid::new(oid))),
            };
            let class = self.add_class(head);
            self.enter(TemplateKind::Class, class.0);
            self.members.insert(oid, ClassMembers { class, objects: vec![], notifications: vec![] });
        }
        &mut self.members[oid]
    }

    /// The descriptor of a node. One that has none is called after the nearest above it, as in `snmpTraps-0`.
    fn descriptor(&self, oid: &[u128]) -> Span {
        let mut named =
            (1..=oid.len()).rev().filter_map(|end| Some((self.descriptors.get(&Oid::new(&oid[..end]))?, end)));
        match named.next() {
            Some((name, end)) if end == oid.len() => name.clone(),
            Some((name, end)) => made_up(&format!("{}-{}", name.text(), oid[end..].iter().format("-"))),
            None => made_up(&format!("node-{}", oid.iter().format("-"))),
        }
    }

    fn add_class(&mut self, head: Head) -> Id<Class> {
        self.model.classes.push(Class {
            head,
            superclasses: vec![],
            ancestors: vec![],
            packages: vec![],
            fields: vec![],
            attribute_record: None,
            actions: vec![],
            notifications: vec![],
            gaps: vec![],
        });
        Id::new(self.model.classes.len() - 1)
    }

    /// The class that stands above all others in name bindings. It has no object, and no step in a name.
    fn add_agent(&mut self, document: DocumentId) -> Id<Class> {
        let mut documents = self.model.directory.documents.iter();
        let built_in = documents.position(|own| own.origin == specline_asn1::Origin::BuiltIn).map(DocumentId);
        self.add_class(plain_head(&made_up("the agent"), built_in.unwrap_or(document), None))
    }

    /// A notification is about the row of the first column that it carries. If it carries none, it is about the group
    /// of its first scalar, or else about the node above it.
    fn add_notification(&mut self, defined: Defined<'t>, objects: &[MibReference]) {
        let mut uses = FxHashMap::<&str, usize>::default();
        let components = objects.iter().map(|reference| {
            let name = match *uses.entry(reference.name.text()).and_modify(|count| *count += 1).or_insert(1) {
                1 => reference.name.text().into(),
                count => format!("{}-{count}", reference.name.text()).into(),
            };
            (name, reference.name.clone(), self.attribute_of(reference))
        });
        let components: Vec<(Name, Span, Outcome<Id<Attribute>>)> = components.collect();
        self.model.problems.extend(components.iter().filter_map(|(.., attribute)| attribute.clone().err()));
        let attributes = &self.model.attributes;
        let typed = components
            .iter()
            .cloned()
            .map(|(name, span, id)| (name, span, id.and_then(|id| attributes[id.0].syntax.clone())));
        let information =
            (!objects.is_empty()).then(|| self.model.schema.add_sequence(&defined.definition.name, typed));
        let attribute_ids = components.into_iter().filter_map(|(name, _, id)| Some((name, id.ok()?))).collect();
        let head = self.head(defined);
        let id = Id::new(self.model.notifications.len());
        self.model.notifications.push(Notification {
            head,
            information: Ok(information),
            reply: Ok(None),
            attribute_ids,
        });
        self.enter(TemplateKind::Notification, id.0);

        let carried = objects.iter().filter_map(|own| self.by_oid.get(own.oid.as_ref().ok()?.arcs()));
        let holders = carried.map(|own| parent(&own.definition.oid)).filter(|holder| self.members.contains_key(holder));
        let is_row = |holder: &&[u128]| self.by_oid.get(holder).is_some_and(|&own| self.is_entry(own));
        let above = parent(&defined.definition.oid);
        let source = holders.find_or_first(is_row).unwrap_or(above.strip_suffix(&[0]).unwrap_or(above));
        self.class_at(source, defined).notifications.push((defined, id));
    }

    fn attribute_of(&self, reference: &MibReference) -> Outcome<Id<Attribute>> {
        self.attributes.get(reference.oid.as_ref().map_err(Clone::clone)?).copied().ok_or_else(|| {
            let message = format!("`{}` is neither a scalar nor a column", reference.name.text());
            Diagnostic::error(Topic::Meaning, &reference.name, message)
        })
    }

    /// The index of the class with this identifier. It is empty for a group of scalars.
    fn index(&self, class: &[u128]) -> Outcome<Vec<IndexPart>> {
        let Some(&first) = self.by_oid.get(class).filter(|&&own| self.is_entry(own)) else { return Ok(vec![]) };
        let error = |entry: Defined<'_>, what: &str| {
            let name = &entry.definition.name;
            let own = || Diagnostic::error(Topic::Meaning, name, format!("the entry `{}` {what}", name.text()));
            entry.definition.errors.first().cloned().unwrap_or_else(own)
        };
        let mut entry = first;
        for _ in 0..MAX_NESTING {
            match entry.object().and_then(|object| object.rows.as_ref()) {
                Some(RowIndex::Own(items)) => return items.iter().map(|item| self.index_part(item)).collect(),
                Some(RowIndex::Augments(other)) => {
                    let other = self.by_oid.get(other.oid.clone()?.arcs()).filter(|&&own| self.is_entry(own));
                    entry = *other.ok_or_else(|| error(entry, "augments something that is no entry"))?;
                }
                None => return Err(error(entry, "has no `INDEX`").hint("give it one in a FIX file")),
            }
        }
        Err(error(first, "augments itself"))
    }

    fn index_part(&self, (item, is_implied): &(IndexItem, bool)) -> Outcome<IndexPart> {
        let (name, object, syntax) = match item {
            IndexItem::Object(reference) => {
                let attribute = &self.model[self.attribute_of(reference)?];
                (attribute.head.name().into(), attribute.head.known_oid().cloned(), &attribute.syntax)
            }
            IndexItem::Type(name, syntax) => (name.clone(), None, syntax),
        };
        Ok(IndexPart { name, object, syntax: syntax.clone()?, is_implied: *is_implied })
    }

    /// The type of the one value that names an object: the number 0 for scalars, or else the index.
    fn naming_syntax(&mut self, label: &Span, index: &[IndexPart]) -> TypeId {
        let schema = &mut self.model.schema;
        match index {
            [] => schema.add_values(schema.built_in("INTEGER").expect("every schema has it"), [Value::integer(0)]),
            [only] => only.syntax,
            parts => {
                schema.add_sequence(label, parts.iter().map(|part| (part.name.clone(), label.clone(), Ok(part.syntax))))
            }
        }
    }

    /// Gives the class at `position` among the members its naming attribute and its name binding.
    fn add_binding(&mut self, position: usize, agent: Id<Class>) {
        let Some((&oid, members)) = self.members.get_index(position) else { return };
        let class = members.class;
        let is_status = |object: &MibObject| {
            let convention = object.syntax.as_ref().ok().and_then(|&syntax| self.model.schema[syntax].convention);
            convention == Some(Convention::RowStatus) && object.access >= MibAccess::ReadWrite
        };
        let status = members.objects.iter().find(|(_, object, _)| is_status(object)).map(|&(.., attribute)| attribute);
        let index = self.index(oid).inspect_err(|problem| self.model.problems.push(problem.clone()));
        let status = status.filter(|_| index.as_ref().is_ok_and(|index| !index.is_empty()));
        let Head { label, document, .. } = self.model[class].head.clone();
        let syntax = index.as_ref().map(|index| self.naming_syntax(&label, index)).map_err(Clone::clone);
        let naming = self.add_attribute(plain_head(&label, document, Some(Oid::new(oid))), syntax);
        self.model.mib.naming_attributes += 1;
        let index = index.unwrap_or_default();
        let facts = MibClass { naming, index, status, may_have_fixed_rows: false, augmentations: vec![] };
        self.model.mib.classes.insert(class, facts);
        self.model.bindings.push(NameBinding {
            head: plain_head(&label, document, None),
            subordinate: Ok(class),
            subordinate_subclasses: false,
            superior: Ok(agent),
            superior_subclasses: false,
            attribute: Ok(naming),
            allows_create: status.is_some(),
            names_automatically: false,
            takes_reference: false,
            allows_delete: status.is_some(),
            contained: ContainedObjects::Unstated,
        });
    }
}
