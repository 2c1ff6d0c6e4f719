//! Keeps a separate state for each object of a class.
//!
//! Rules about a class apply to each of its objects. A **world** picks one real object for each object of the rules,
//! and has its own state. For example, rules about a unit and its protection group have two worlds for a unit with two
//! groups. Both worlds share the unit.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_asn1::{TypeId, Value, ber};
use specline_gdmo::{Attribute, Class, Id, Model, ObjectName};

use crate::code::Code;
use crate::rules::{Rule, Rules, SlotKind};
use crate::syntax::Heading;

/// The greatest number of worlds. The rules are not applied to objects that would need more.
const MOST_WORLDS: usize = 10_000;
/// How many levels of containment are followed. A limit is needed because name bindings can form a cycle.
const MOST_LEVELS: usize = 10;

/// One choice of real objects for the objects of the rules, with its state `S`.
#[derive(Clone)]
pub struct World<S> {
    /// The real name of each object of the rules, where it is known.
    pub names: Vec<Option<ObjectName>>,
    /// For each object, whether anything has been sent to it.
    pub(crate) is_met: Vec<bool>,
    /// For each object, the first world that has it. Worlds with the same origin share the object.
    origins: Vec<usize>,
    /// What the caller tracks for this world.
    pub state: S,
}

/// All the worlds of one element.
#[derive(Clone)]
pub struct Worlds<S> {
    /// The worlds, in the order in which they were made. There is always at least one.
    pub all: Vec<World<S>>,
    by_name: FxHashMap<ObjectName, Vec<usize>>,
}

/// The result of [`Worlds::enter`].
pub struct Entry {
    /// The object of the rules.
    pub object: usize,
    /// The worlds that hold the real object.
    pub worlds: Vec<usize>,
    /// Whether this is the first time that the object is entered.
    pub is_first: bool,
}

/// The value that an object's name gives one of its attributes.
pub(crate) fn naming_value(model: &Model, attribute: Id<Attribute>, ty: TypeId, name: &ObjectName) -> Option<Value> {
    let last = name.0.last().filter(|last| model[attribute].head.known_oid() == Some(&last.attribute))?;
    ber::decode(&model.schema, ty, &last.value).ok()
}

/// Whether two objects can be in one world.
///
/// They cannot if their names pick different objects at the level where one of them ends. So `/unit=1` is compatible
/// with `/unit=1/group=2`, but not with `/unit=2/group=2`.
pub(crate) fn are_compatible(a: &ObjectName, b: &ObjectName) -> bool {
    let passes_by = |long: &ObjectName, short: &ObjectName| {
        let level = short.0.last().zip(long.0.get(short.0.len().wrapping_sub(1)));
        level.is_some_and(|(last, other)| last.attribute == other.attribute) && !short.contains(long)
    };
    !passes_by(a, b) && !passes_by(b, a)
}

/// Like [`are_compatible`], where a name that is not known is compatible with any.
fn may_be_compatible(a: Option<&ObjectName>, b: Option<&ObjectName>) -> bool {
    a.zip(b).is_none_or(|(a, b)| are_compatible(a, b))
}

impl Rules {
    /// The object of the rules that stands for a real object of this class. With no `name`, exactly one must fit.
    pub fn object(&self, class: Id<Class>, name: Option<&ObjectName>) -> Option<usize> {
        let model = self.model();
        let objects = &self.names.objects;
        let mut fitting = (0..objects.len()).filter(|&object| match (&objects[object].name, name) {
            (Some(declared), Some(name)) => declared == name,
            (Some(_), None) => model.is_a(objects[object].class, class),
            (None, _) => model.is_a(class, objects[object].class),
        });
        let first = fitting.next()?;
        (name.is_some() || fitting.next().is_none()).then_some(first)
    }

    /// The slot of an object's naming attribute, if the rules use that, with the value that `name` gives it.
    pub fn naming_slot(&self, object: usize, name: &ObjectName) -> Option<(usize, Code)> {
        self.names.objects[object].attributes.iter().find_map(|&slot| {
            let (SlotKind::Attribute(_, attribute), ty) = (self.names.slots[slot].kind, self.names.slots[slot].ty)
            else {
                return None;
            };
            Some((slot, self.names.codes.encode(ty, &naming_value(self.model(), attribute, ty, name)?)))
        })
    }

    /// The first rule by which each object of a class changes the object that contains them all. A search follows only
    /// one such object, so it cannot see them interfere.
    pub fn rule_writing_shared_object(&self) -> Option<&Heading> {
        let model = self.model();
        let names = &self.names;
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
            let receiver = rule
                .trigger
                .map(|trigger| &names.objects[names.triggers[trigger].object])
                .filter(|receiver| receiver.name.is_none());
            rule.assignments.iter().any(|assignment| match (names.slots[assignment.slot].kind, receiver) {
                (SlotKind::Attribute(other, _), Some(receiver)) if names.objects[other].class != receiver.class => {
                    contains(names.objects[other].class, receiver.class)
                }
                _ => false,
            })
        };
        self.rules.iter().find(writes_shared).map(|rule| &rule.heading)
    }

    /// The slots of an object's attributes and of its presence.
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
        for name in world.names.iter().flatten() {
            self.by_name.entry(name.clone()).or_default().push(self.all.len());
        }
        self.all.push(world);
    }

    /// Records an object's real name, in all the worlds that share the object.
    pub fn bind(&mut self, world: usize, object: usize, name: &ObjectName) {
        for world in self.sharing(world, object) {
            self.all[world].names[object] = Some(name.clone());
            self.by_name.entry(name.clone()).or_default().push(world);
        }
    }

    /// The worlds that share `object` with `world`, including `world` itself.
    pub fn sharing(&self, world: usize, object: usize) -> Vec<usize> {
        let origin = self.all[world].origins[object];
        (origin..self.all.len()).filter(|&other| self.all[other].origins[object] == origin).collect()
    }

    /// Whether the first world has no name for `object` yet, and `name` is compatible with the names that it has.
    pub fn awaits(&self, object: usize, name: &ObjectName) -> bool {
        let names = &self.all[0].names;
        names[object].is_none() && names.iter().flatten().all(|known| are_compatible(known, name))
    }

    /// The worlds that already hold the object called `name`. With no name, those that hold the latest such object.
    pub fn holding(&self, object: usize, name: Option<&ObjectName>) -> Vec<usize> {
        match name {
            Some(name) => self.by_name.get(name).cloned().unwrap_or_default(),
            None => {
                let last = self.all.iter().rposition(|world| world.is_met[object] || world.names[object].is_some());
                last.map(|world| self.sharing(world, object)).unwrap_or_default()
            }
        }
    }

    /// Finds the worlds that hold an object, and makes a new world if none has room for it.
    ///
    /// `is_new` says that the object is being created, so it is none that was met before. `fork` makes a new world's
    /// state from that of the most similar world, and is told which objects the two share. Returns `None` if there are
    /// too many worlds.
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
            let fits = |known: &Option<ObjectName>| may_be_compatible(known.as_ref(), name);
            let has_room = |world: &World<S>| {
                world.names[object].is_none() && !(is_new && world.is_met[object]) && world.names.iter().all(fits)
            };
            let world = match self.all.iter().position(has_room) {
                Some(world) => world,
                None if self.all.len() == MOST_WORLDS => return None,
                None => self.fork_world(rules, object, name, fork)?,
            };
            if let Some(name) = name {
                self.bind(world, object, name);
            }
            worlds = self.sharing(world, object);
        }
        let is_first = worlds.iter().all(|&world| !self.all[world].is_met[object]);
        for &world in worlds.iter() {
            self.all[world].is_met[object] = true;
        }
        Some(Entry { object, worlds, is_first })
    }

    /// Adds a world for a further `object`. It shares as many other objects as it can with one existing world.
    fn fork_world(
        &mut self,
        rules: &Rules,
        object: usize,
        name: Option<&ObjectName>,
        fork: impl FnOnce(&S, &[usize]) -> S,
    ) -> Option<usize> {
        let objects = 0..rules.names.objects.len();
        let can_share = |world: &World<S>, other: usize| {
            let is_declared = rules.names.objects[other].name.is_some();
            other != object && (is_declared || may_be_compatible(world.names[other].as_ref(), name))
        };
        let nearest =
            self.all.iter().max_by_key(|world| objects.clone().filter(|&other| can_share(world, other)).count())?;
        let shared = objects.clone().filter(|&other| can_share(nearest, other)).collect_vec();
        let index = self.all.len();
        let mut world = World {
            names: vec![None; objects.len()],
            is_met: vec![false; objects.len()],
            origins: vec![index; objects.len()],
            state: fork(&nearest.state, &shared),
        };
        for other in shared {
            world.names[other] = nearest.names[other].clone();
            world.is_met[other] = nearest.is_met[other];
            world.origins[other] = nearest.origins[other];
        }
        self.add(world);
        Some(index)
    }
}
