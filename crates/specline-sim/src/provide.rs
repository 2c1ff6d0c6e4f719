//! Makes the objects exist that a case's triggers address.

use itertools::Itertools;
use specline_gdmo::{Class, Id, Model, NameBinding, ObjectName};

use crate::naming;
use crate::need::{Need, NeedKind};
use crate::tree::{Source, Tree};

/// The named objects come first, so that a line with no `AT` takes one of those and gets no second instance.
pub(crate) fn provide<'n>(model: &Model, tree: &mut Tree, needs: impl Iterator<Item = &'n Need> + Clone) {
    let mut provider = Provider { model, tree, vacancies: vec![] };
    for need in needs.clone() {
        match &need.kind {
            NeedKind::Object(name) => provider.object(need.class, name, Source::Provided),
            NeedKind::Vacancy(name) => provider.vacancy(need.class, name),
            NeedKind::Instance | NeedKind::Superior => {}
        }
    }
    let classes = |kind: NeedKind| needs.clone().filter(move |need| need.kind == kind).map(|need| need.class);
    // An instance of a subclass serves for its superclasses too.
    for class in classes(NeedKind::Instance).sorted_by_key(|&class| std::cmp::Reverse(model[class].ancestors.len())) {
        provider.instance(class);
    }
    for class in classes(NeedKind::Superior) {
        provider.superior_for(class, &naming::automatic_bindings(model, class));
    }
}

struct Provider<'p> {
    model: &'p Model,
    tree: &'p mut Tree,
    /// The names that a CREATE will give, which no made-up object may take.
    vacancies: Vec<ObjectName>,
}

impl Provider<'_> {
    /// Makes this object exist. One that was only made up for another trigger may change its class for this one.
    fn object(&mut self, class: Id<Class>, name: &ObjectName, source: Source) {
        let model = self.model;
        let Some(oid) = model[class].head.known_oid() else { return };
        match self.tree.get_mut(name) {
            None => self.superiors(class, name),
            Some(_) if source == Source::Presumed => return,
            Some(object) if object.is_a(model, oid) => {
                if object.source == Source::Presumed {
                    object.source = source;
                }
                return;
            }
            Some(object) if object.source == Source::Presumed => {}
            Some(object)
                if object.source == Source::Provided && object.class.is_some_and(|own| model.is_a(class, own)) => {}
            Some(_) => return,
        }
        if let Some(object) = self.tree.fresh(model, class, name, source) {
            self.tree.insert(model, name.clone(), object);
        }
    }

    fn superiors(&mut self, class: Id<Class>, name: &ObjectName) {
        if let ([.., above, own], Some(superior)) = (&name.0[..], name.superior())
            && self.tree.get(&superior).is_none()
            && let Some(class) = naming::superior_class(self.model, class, &own.attribute, &above.attribute)
        {
            self.object(class, &superior, Source::Presumed);
        }
    }

    /// Makes room for a CREATE: the superiors are there, and nothing made up for an earlier case has the name.
    fn vacancy(&mut self, class: Id<Class>, name: &ObjectName) {
        self.superiors(class, name);
        self.vacancies.push(name.clone());
        if self.tree.subtree(name).all(|(_, object)| matches!(object.source, Source::Provided | Source::Presumed)) {
            let names: Vec<_> = self.tree.subtree(name).map(|(name, _)| name.clone()).collect();
            names.iter().for_each(|name| self.tree.remove(name));
        }
    }

    /// Makes some object of this class exist.
    fn instance(&mut self, class: Id<Class>) {
        let model = self.model;
        if self.tree.instance_of(model, class).is_some() {
            return;
        }
        // A superior whose class was guessed may as well be of this subclass.
        let root = ObjectName::default();
        let guessed = self.tree.subtree(&root).find(|(_, object)| {
            object.source == Source::Presumed && object.class.is_some_and(|own| model.is_a(class, own))
        });
        let guessed = guessed.map(|(name, _)| name.clone());
        if let Some(name) = guessed.or_else(|| self.superior_for(class, &model.bindings_of(class).collect_vec())) {
            self.object(class, &name, Source::Provided);
        }
    }

    /// Makes a superior for an object of this class exist under one of these bindings, and gives a free name there.
    fn superior_for(&mut self, class: Id<Class>, bindings: &[&NameBinding]) -> Option<ObjectName> {
        let model = self.model;
        let mut name = ObjectName::default();
        let way = naming::way_up(model, class, bindings);
        let top = way.last().map_or(Some(class), |binding| binding.superior.clone().ok())?;
        let mut attribute = naming::own_attribute(model, top)?;
        for binding in way.into_iter().rev() {
            let superior = binding.superior.clone().ok()?;
            name = match self.tree.instance_of(model, superior) {
                Some(found) => found.clone(),
                None => {
                    let made = self.tree.free_name(model, &name, &attribute, &self.vacancies)?;
                    self.object(superior, &made, Source::Presumed);
                    made
                }
            };
            attribute = naming::attribute_of(model, binding)?;
        }
        self.tree.free_name(model, &name, &attribute, &self.vacancies)
    }
}
