//! Rules about a class hold for each of its objects. A world is one choice of objects, with a state of its own.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_asn1::{TypeId, Value, ber};
use specline_gdmo::{Attribute, Class, Id, Model, ObjectName};

use crate::code::Code;
use crate::rules::{Rule, Rules, SlotKind};
use crate::syntax::Heading;

/// How many worlds there may be. Further objects are outside the rules.
const MOST_WORLDS: usize = 10_000;
/// How deep objects are taken to nest. Name bindings may go in circles.
const MOST_LEVELS: usize = 10;

#[derive(Clone)]
pub struct World<S> {
    /// For each object of the rules, which one it is here, if that is known.
    pub names: Vec<Option<ObjectName>>,
    /// For each, whether anything has been sent to it.
    pub is_met: Vec<bool>,
    /// For each, the first world that has it.
    origins: Vec<usize>,
    pub state: S,
}

#[derive(Clone)]
pub struct Worlds<S> {
    pub all: Vec<World<S>>,
    by_name: FxHashMap<ObjectName, Vec<usize>>,
}

/// The worlds in which an object is.
pub struct Entry {
    pub object: usize,
    pub worlds: Vec<usize>,
    /// Whether it is met for the first time.
    pub is_first: bool,
}

/// The value that an object's name gives one of its attributes.
pub(crate) fn naming_value(model: &Model, attribute: Id<Attribute>, ty: TypeId, name: &ObjectName) -> Option<Value> {
    let own = name.0.last().filter(|own| model[attribute].head.known_oid() == Some(&own.attribute))?;
    ber::decode(&model.schema, ty, &own.value).ok()
}

/// Whether two objects can be in one world: where one's name passes the other's level, it passes through the other.
pub(crate) fn are_compatible(a: &ObjectName, b: &ObjectName) -> bool {
    let passes_by = |long: &ObjectName, short: &ObjectName| {
        let level = short.0.last().zip(long.0.get(short.0.len().wrapping_sub(1)));
        level.is_some_and(|(own, other)| own.attribute == other.attribute) && !short.contains(long)
    };
    !passes_by(a, b) && !passes_by(b, a)
}

impl Rules {
    /// Which of the objects of the rules one of this class is. With no name, it is the only one that there is.
    pub fn object(&self, class: Id<Class>, name: Option<&ObjectName>) -> Option<usize> {
        let (model, objects) = (self.model(), &self.names.objects);
        let mut fitting = (0..objects.len()).filter(|&object| match (&objects[object].name, name) {
            (Some(own), Some(name)) => own == name,
            (Some(_), None) => model.is_a(objects[object].class, class),
            (None, _) => model.is_a(class, objects[object].class),
        });
        let first = fitting.next()?;
        (name.is_some() || fitting.next().is_none()).then_some(first)
    }

    /// The slot of an object's naming attribute, if the rules read that, with the value that this name gives it.
    pub fn naming_slot(&self, object: usize, name: &ObjectName) -> Option<(usize, Code)> {
        self.names.objects[object].attributes.iter().find_map(|&slot| {
            let (SlotKind::Attribute(_, attribute), ty) = (self.names.slots[slot].kind, self.names.slots[slot].ty)
            else {
                return None;
            };
            Some((slot, self.names.codes.encode(ty, &naming_value(self.model(), attribute, ty, name)?)))
        })
    }

    /// A rule by which each object of a class changes one that they all share. A search follows only one of them.
    pub fn rule_writing_shared_object(&self) -> Option<&Heading> {
        let (model, names) = (self.model(), &self.names);
        let contains = |outer: Id<Class>, inner: Id<Class>| {
            let above = |classes: &Vec<Id<Class>>| {
                let superiors = classes
                    .iter()
                    .flat_map(|&class| model.bindings_of(class))
                    .filter_map(|binding| binding.superior.clone().ok());
                Some(superiors.unique().collect_vec()).filter(|superiors| !superiors.is_empty())
            };
            std::iter::successors(above(&vec![inner]), above)
                .take(MOST_LEVELS)
                .flatten()
                .any(|superior| model.is_a(outer, superior))
        };
        let writes_shared = |rule: &&Arc<Rule>| {
            let own = rule
                .trigger
                .map(|trigger| &names.objects[names.triggers[trigger].object])
                .filter(|own| own.name.is_none());
            rule.assignments.iter().any(|assignment| match (names.slots[assignment.slot].kind, own) {
                (SlotKind::Attribute(other, _), Some(own)) if names.objects[other].class != own.class => {
                    contains(names.objects[other].class, own.class)
                }
                _ => false,
            })
        };
        self.rules.iter().find(writes_shared).map(|rule| &rule.heading)
    }

    /// The slots that are an object's own.
    pub fn slots_in(&self, object: usize) -> impl Iterator<Item = usize> {
        self.names.objects[object].attributes.iter().copied().chain(self.names.objects[object].presence)
    }
}

impl<S> Worlds<S> {
    /// One world, in which only the objects that the rules name are known.
    pub fn new(rules: &Rules, state: S) -> Self {
        let mut worlds = Self { all: vec![], by_name: FxHashMap::default() };
        let names: Vec<_> = rules.names.objects.iter().map(|object| object.name.clone()).collect();
        worlds.add(World { is_met: vec![false; names.len()], origins: vec![0; names.len()], names, state });
        worlds
    }

    fn add(&mut self, world: World<S>) {
        world
            .names
            .iter()
            .flatten()
            .for_each(|name| self.by_name.entry(name.clone()).or_default().push(self.all.len()));
        self.all.push(world);
    }

    /// Names an object, in all the worlds that share it.
    pub fn bind(&mut self, world: usize, object: usize, name: &ObjectName) {
        for world in self.sharing(world, object) {
            self.all[world].names[object] = Some(name.clone());
            self.by_name.entry(name.clone()).or_default().push(world);
        }
    }

    /// The worlds that have the same object as this one, itself included.
    pub fn sharing(&self, world: usize, object: usize) -> Vec<usize> {
        let origin = self.all[world].origins[object];
        (origin..self.all.len()).filter(|&other| self.all[other].origins[object] == origin).collect()
    }

    /// Whether an object of this name would belong to the first world, which does not know its name yet.
    pub fn awaits(&self, object: usize, name: &ObjectName) -> bool {
        let names = &self.all[0].names;
        names[object].is_none() && names.iter().flatten().all(|own| are_compatible(own, name))
    }

    /// The worlds in which an object already is.
    pub fn holding(&self, object: usize, name: Option<&ObjectName>) -> Vec<usize> {
        match name {
            Some(name) => self.by_name.get(name).cloned().unwrap_or_default(),
            None => {
                let last = self.all.iter().rposition(|world| world.is_met[object] || world.names[object].is_some());
                last.map(|world| self.sharing(world, object)).unwrap_or_default()
            }
        }
    }

    /// Finds an object's worlds. A further one of its class, as any that `is_new`, gets a world of its own: `fork`
    /// makes its state from that of the nearest world, given the objects that the two share.
    pub fn enter(
        &mut self,
        rules: &Rules,
        (object, name): (usize, Option<&ObjectName>),
        is_new: bool,
        fork: impl FnOnce(&S, &[usize]) -> S,
    ) -> Option<Entry> {
        let name = name.or(rules.names.objects[object].name.as_ref());
        let mut worlds = if is_new && name.is_none() { vec![] } else { self.holding(object, name) };
        if worlds.is_empty() {
            let fits =
                |own: &Option<ObjectName>| own.as_ref().zip(name).is_none_or(|(own, name)| are_compatible(own, name));
            let has_room = |world: &World<S>| {
                world.names[object].is_none() && !(is_new && world.is_met[object]) && world.names.iter().all(fits)
            };
            let world = match self.all.iter().position(has_room) {
                Some(world) => world,
                None if self.all.len() == MOST_WORLDS => return None,
                None => {
                    let stays = |world: &World<S>, other: usize| {
                        other != object && (rules.names.objects[other].name.is_some() || fits(&world.names[other]))
                    };
                    let shared = |world: &World<S>| {
                        (0..world.names.len()).filter(|&other| stays(world, other)).collect::<Vec<_>>()
                    };
                    let nearest = self
                        .all
                        .iter()
                        .max_by_key(|world| (0..world.names.len()).filter(|&own| stays(world, own)).count())?;
                    let shared = shared(nearest);
                    let names = (0..nearest.names.len())
                        .map(|own| nearest.names[own].clone().filter(|_| shared.contains(&own)))
                        .collect();
                    let is_met =
                        (0..nearest.names.len()).map(|own| nearest.is_met[own] && shared.contains(&own)).collect();
                    let origin = |own| if shared.contains(&own) { nearest.origins[own] } else { self.all.len() };
                    let origins = (0..nearest.names.len()).map(origin).collect();
                    self.add(World { names, is_met, origins, state: fork(&nearest.state, &shared) });
                    self.all.len() - 1
                }
            };
            name.into_iter().for_each(|name| self.bind(world, object, name));
            worlds = self.sharing(world, object);
        }
        let is_first = worlds.iter().all(|&world| !self.all[world].is_met[object]);
        worlds.iter().for_each(|&world| self.all[world].is_met[object] = true);
        Some(Entry { object, worlds, is_first })
    }
}
