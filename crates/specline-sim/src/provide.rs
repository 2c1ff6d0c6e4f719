//! Creates the objects that a case's triggers address.

use itertools::Itertools;
use specline_gdmo::{Class, Id, Model, NameBinding, ObjectName};

use crate::naming;
use crate::precondition::{Precondition, PreconditionKind};
use crate::serve::SimulatedElement;
use crate::tree::{ObjectOrigin, Tree};

/// Meets these preconditions. Named objects are created first, so that a line with no `AT` uses one of those and gets
/// no second instance.
pub(crate) fn provide<'n>(
    element: &mut SimulatedElement<'_>,
    preconditions: impl Iterator<Item = &'n Precondition> + Clone,
) {
    let model = element.model;
    let mut provider = Provider { model, tree: element.tree, vacancies: vec![] };
    for precondition in preconditions.clone() {
        match &precondition.kind {
            PreconditionKind::Object(name) => provider.object(precondition.class, name, ObjectOrigin::Provided),
            PreconditionKind::Vacancy(name) => provider.vacancy(precondition.class, name),
            PreconditionKind::Instance | PreconditionKind::Superior | PreconditionKind::Ends(_) => {}
        }
    }
    let classes = |kind: PreconditionKind| {
        preconditions
            .clone()
            .filter(move |precondition| precondition.kind == kind)
            .map(|precondition| precondition.class)
    };
    // Subclasses come first, because an instance of a subclass also serves for its superclasses.
    for class in
        classes(PreconditionKind::Instance).sorted_by_key(|&class| std::cmp::Reverse(model[class].ancestors.len()))
    {
        provider.instance(class);
    }
    for class in classes(PreconditionKind::Superior) {
        provider.superior_for(class, &naming::automatic_bindings(model, class));
    }
    for precondition in preconditions {
        if let PreconditionKind::Ends(ends) = &precondition.kind {
            element.provide_ends(precondition.class, ends);
        }
    }
}

/// Makes up an object whose class is only a guess, unless there is one of that name.
pub(crate) fn guess(model: &Model, tree: &mut Tree, class: Id<Class>, name: &ObjectName) {
    Provider { model, tree, vacancies: vec![] }.object(class, name, ObjectOrigin::Guessed);
}

struct Provider<'p> {
    model: &'p Model,
    tree: &'p mut Tree,
    /// The names that a CREATE will use, which no made-up object may take.
    vacancies: Vec<ObjectName>,
}

impl Provider<'_> {
    /// Makes sure that this object exists. An object that was made up earlier is replaced, if its class was only a
    /// guess or is a superclass of this one.
    fn object(&mut self, class: Id<Class>, name: &ObjectName, origin: ObjectOrigin) {
        let model = self.model;
        let Some(oid) = model[class].head.known_oid() else { return };
        match self.tree.get_mut(name) {
            None => self.superiors(class, name),
            Some(_) if origin == ObjectOrigin::Guessed => return,
            Some(object) if object.is_a(model, oid) => {
                if object.origin == ObjectOrigin::Guessed {
                    object.origin = origin;
                }
                return;
            }
            Some(object) if object.origin == ObjectOrigin::Guessed => {}
            Some(object)
                if object.origin == ObjectOrigin::Provided
                    && object.class.is_some_and(|own| model.is_a(class, own)) => {}
            Some(_) => return,
        }
        if let Some(object) = self.tree.new_object(model, class, name, origin) {
            self.tree.insert(model, name.clone(), object);
        }
    }

    /// Creates the missing superiors of a name, and guesses their classes.
    fn superiors(&mut self, class: Id<Class>, name: &ObjectName) {
        if let ([.., above, own], Some(superior)) = (&name.0[..], name.superior())
            && self.tree.get(&superior).is_none()
            && let Some(class) = naming::superior_class(self.model, class, &own.attribute, &above.attribute)
        {
            self.object(class, &superior, ObjectOrigin::Guessed);
        }
    }

    /// Prepares for a CREATE: creates the superiors, and removes any object of that name that was made up for an
    /// earlier case.
    fn vacancy(&mut self, class: Id<Class>, name: &ObjectName) {
        self.superiors(class, name);
        self.vacancies.push(name.clone());
        if self
            .tree
            .subtree(name)
            .all(|(_, object)| matches!(object.origin, ObjectOrigin::Provided | ObjectOrigin::Guessed))
        {
            self.tree.remove_subtree(name);
        }
    }

    /// Makes sure that some object of this class exists.
    fn instance(&mut self, class: Id<Class>) {
        let model = self.model;
        if self.tree.instance_of(model, class).is_some() {
            return;
        }
        // If a superior's class was guessed, and this is a subclass of the guess, that object can become the instance.
        let root = ObjectName::default();
        let guessed = self.tree.subtree(&root).find(|(_, object)| {
            object.origin == ObjectOrigin::Guessed && object.class.is_some_and(|own| model.is_a(class, own))
        });
        let guessed = guessed.map(|(name, _)| name.clone());
        if let Some(name) = guessed.or_else(|| self.superior_for(class, &model.bindings_of(class).collect_vec())) {
            self.object(class, &name, ObjectOrigin::Provided);
        }
    }

    /// Makes sure that this class has a superior under one of these bindings, and returns a free name under it.
    fn superior_for(&mut self, class: Id<Class>, bindings: &[&NameBinding]) -> Option<ObjectName> {
        let model = self.model;
        let mut name = ObjectName::default();
        let way = naming::bindings_up_to_top(model, class, bindings);
        let top = way.last().map_or(Some(class), |binding| binding.superior.clone().ok())?;
        let mut attribute = naming::own_attribute(model, top)?;
        for binding in way.into_iter().rev() {
            let superior = binding.superior.clone().ok()?;
            name = match self.tree.instance_of(model, superior) {
                Some(found) => found.clone(),
                None => {
                    let made = self.tree.free_name(model, &name, &attribute, &self.vacancies)?;
                    self.object(superior, &made, ObjectOrigin::Guessed);
                    made
                }
            };
            attribute = naming::attribute_of(model, binding)?;
        }
        self.tree.free_name(model, &name, &attribute, &self.vacancies)
    }
}
