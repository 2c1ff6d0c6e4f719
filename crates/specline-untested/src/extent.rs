//! The part of a model that is to be tested, and its items.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_asn1::{Oid, TypeId, ber};
use specline_case::Verb;
use specline_element::Inventory;
use specline_gdmo::{Access, Class, Id, Model, NameBinding, ObjectName, Package, PackageList, Template, x721};

use crate::alternatives::{Alternatives, MOST_PARTS, alternatives};
use crate::{ItemKind, ModelItem};

/// A model, narrowed to the classes and packages of some inventories.
pub struct ModelExtent<'m> {
    pub(crate) model: &'m Model,
    /// Each class, with the different lists of packages that its objects have.
    classes: BTreeMap<Id<Class>, Vec<PackageList>>,
    /// The class of each object of the inventories, and its name binding if it reports one.
    pub(crate) objects: FxHashMap<&'m ObjectName, (Id<Class>, Option<Oid>)>,
    /// For each class, the name bindings that can name its objects.
    pub(crate) bindings: FxHashMap<Id<Class>, Vec<Id<NameBinding>>>,
    /// What keeps the list of items from being complete, in sentences.
    pub(crate) notes: Vec<String>,
}

impl<'m> ModelExtent<'m> {
    /// With no inventory, the classes are the user's own, and the built-in ones that the user's name bindings name.
    pub fn new(model: &'m Model, inventories: &[&'m Inventory]) -> Self {
        let mut extent = Self {
            model,
            classes: BTreeMap::new(),
            objects: FxHashMap::default(),
            bindings: FxHashMap::default(),
            notes: vec![],
        };
        if inventories.is_empty() {
            let own = model.all::<Class>().filter(|(_, class)| model.is_users(&class.head)).map(|(id, _)| id);
            let bindings = model.all::<NameBinding>().filter(|(_, binding)| model.is_users(&binding.head));
            let bound = bindings.filter_map(|(_, binding)| binding.subordinate.clone().ok());
            extent.classes = own.chain(bound).map(|class| (class, vec![PackageList::default()])).collect();
        }
        extent.add_objects(inventories);
        for (id, binding) in model.all::<NameBinding>() {
            let needs_superior = !inventories.is_empty() || !model.is_users(&binding.head);
            if needs_superior && !extent.classes.keys().any(|&class| binding.admits_superior(extent.model, class)) {
                continue;
            }
            let Ok(bound) = binding.subordinate else { continue };
            let is_named =
                |class: &&Id<Class>| **class == bound || binding.subordinate_subclasses && model.is_a(**class, bound);
            for &class in extent.classes.keys().filter(is_named) {
                extent.bindings.entry(class).or_default().push(id);
            }
        }
        let broken = extent.classes.keys().filter(|&&class| !model[class].gaps.is_empty());
        let broken = broken.map(|&class| model[class].head.name()).join(", ");
        if !broken.is_empty() {
            extent.notes.push(format!(
                "these classes have broken definitions, so some of their items are not listed: {broken}"
            ));
        }
        extent
    }

    fn add_objects(&mut self, inventories: &[&'m Inventory]) {
        let mut unknown = vec![];
        for object in inventories.iter().flat_map(|inventory| &inventory.objects) {
            let Some(&class) = self.model.registered_as::<Class>(&object.class).first() else {
                unknown.push(&object.class);
                continue;
            };
            let packages = object.attributes.iter().find(|held| x721::PACKAGES.is(&held.attribute));
            let packages = PackageList::decode(packages.map(|held| &held.value[..]));
            let lists = self.classes.entry(class).or_default();
            if !lists.contains(&packages) {
                lists.push(packages);
            }
            let binding = object.attributes.iter().find(|held| x721::NAME_BINDING.is(&held.attribute));
            let binding = binding.and_then(|held| ber::read_oid(&ber::Reader::new(&held.value).only().ok()?).ok());
            self.objects.insert(&object.name, (class, binding));
        }
        if !unknown.is_empty() {
            self.notes.push(format!(
                "the definitions lack these classes of the inventory: {}",
                unknown.iter().unique().join(", ")
            ));
        }
    }

    /// Every item, class by class.
    pub fn items(&self) -> Vec<ModelItem> {
        self.items_and_notes().0
    }

    pub(crate) fn items_and_notes(&self) -> (Vec<ModelItem>, Vec<String>) {
        let mut list = ItemList { model: self.model, items: vec![], alternatives: FxHashMap::default(), cut: vec![] };
        for (&class, lists) in &self.classes {
            let may_have = |used: &&_| lists.iter().any(|list| list.has(self.model, used) != Some(false));
            let packages =
                self.model[class].packages.iter().filter(may_have).map(|used| &self.model[used.package]).collect_vec();
            list.add_class(class, &packages);
            for &binding in self.bindings.get(&class).into_iter().flatten() {
                list.add_binding(class, binding);
            }
        }
        let mut notes = self.notes.clone();
        if !list.cut.is_empty() {
            let names = list.cut.iter().unique().join(", ");
            notes.push(format!("these syntaxes have more than {MOST_PARTS} parts, so some of their alternatives are not listed: {names}"));
        }
        (list.items, notes)
    }
}

struct ItemList<'m> {
    model: &'m Model,
    items: Vec<ModelItem>,
    alternatives: FxHashMap<TypeId, Alternatives>,
    /// The labels of the attributes and actions whose alternatives are too many to list.
    cut: Vec<&'m str>,
}

impl<'m> ItemList<'m> {
    fn add_class(&mut self, class: Id<Class>, packages: &[&Package]) {
        let model = self.model;
        self.items.push(ModelItem::new(class, ItemKind::Class, class));
        let listings = packages
            .iter()
            .flat_map(|package| &package.fields)
            .map(|field| (field.attribute, field.access))
            .into_group_map();
        for field in &model[class].fields {
            let Some(listed) = listings.get(&field.attribute) else { continue };
            // The class's own access has `NO-MODIFY` applied.
            let has = |test: &dyn Fn(Access) -> bool| test(field.access) && listed.iter().copied().any(test);
            let mut verbs = [Verb::Get, Verb::Set, Verb::Add, Verb::Remove, Verb::Reset]
                .into_iter()
                .filter(|verb| has(&|access| verb.is_permitted(access)))
                .collect_vec();
            if has(&|access| access.set_by_create) && specline_case::Operation::Create(class).is_permitted(model) {
                verbs.push(Verb::Create);
            }
            let item = ModelItem::new(class, ItemKind::Attribute, field.attribute);
            self.items.extend(verbs.iter().map(|&verb| item.clone().with_verb(verb)));
            if verbs.iter().any(|verb| !matches!(verb, Verb::Get | Verb::Reset)) {
                self.add_alternatives(class, field.attribute, field.widest_syntax.clone().ok());
            }
        }
        for &action in packages.iter().flat_map(|package| &package.actions).unique() {
            self.items.push(ModelItem::new(class, ItemKind::Action, action));
            self.add_alternatives(class, action, model[action].information.clone().ok().flatten());
        }
        for &notification in packages.iter().flat_map(|package| &package.notifications).unique() {
            self.items.push(ModelItem::new(class, ItemKind::Notification, notification));
        }
    }

    fn add_alternatives<T: Template + 'm>(&mut self, class: Id<Class>, template: Id<T>, syntax: Option<TypeId>) {
        let Some(syntax) = syntax else { return };
        let found = self.alternatives.entry(syntax).or_insert_with(|| alternatives(&self.model.schema, syntax));
        self.items.extend(found.paths.iter().map(|path| ModelItem::alternative(class, template, path)));
        if found.is_cut {
            self.cut.push(self.model[template].head().name());
        }
    }

    fn add_binding(&mut self, class: Id<Class>, binding: Id<NameBinding>) {
        let item = ModelItem::new(class, ItemKind::NameBinding, binding);
        let verbs =
            [(Verb::Create, self.model[binding].allows_create), (Verb::Delete, self.model[binding].allows_delete)];
        self.items.extend(
            verbs.into_iter().filter(|&(_, is_permitted)| is_permitted).map(|(verb, _)| item.clone().with_verb(verb)),
        );
        self.items.push(item);
    }
}
