//! A simulated network element: a tree of managed objects, built from any model, that answers as X.710 says.
//!
//! It knows what GDMO states formally (syntax, access, permitted values, containment) and keeps state; rules can tell
//! it the rest. A [`Fault`] makes it misbehave on purpose, which is what shows that a suite can fail.

mod action;
mod attributes;
mod behaviour;
mod create;
mod delete;
mod demand;
mod events;
mod fault;
mod filter;
mod invent;
mod limits;
mod naming;
mod need;
mod outbox;
mod packages;
mod provide;
mod serve;
mod session;
mod tree;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use specline_case::Step;
use specline_element::Inventory;
use specline_gdmo::{Model, x721};
use specline_rules::{RuleEngine, Rules};

use crate::behaviour::Clock;
use crate::limits::Limits;
use crate::outbox::Outboxes;
use crate::serve::Rack;
use crate::tree::Tree;
pub use demand::{Demand, Lack};
pub use fault::Fault;
pub use session::Session;

/// A simulated element. Its clones are the same element.
#[derive(Clone)]
pub struct Simulator(Arc<Shared>);

struct Shared {
    model: Arc<Model>,
    state: Mutex<State>,
    /// Over a socket, its time is what has passed since then.
    switched_on: Instant,
}

#[derive(Default)]
struct State {
    tree: Tree,
    outboxes: Outboxes,
    faults: Vec<Fault>,
    limits: Limits,
    is_desk_copy: bool,
    actor: Option<RuleEngine>,
    clock: Clock,
}

impl Simulator {
    /// An element with no objects yet.
    pub fn new(model: Arc<Model>) -> Self {
        Self(Arc::new(Shared { model, state: Mutex::default(), switched_on: Instant::now() }))
    }

    /// Makes the objects exist that a case's triggers address. A desk copy stays as it is, so that a case that would
    /// miss its object in the rack misses it here too. What rules speak of is then as they begin.
    ///
    /// From then on any simulator refuses the values that the case marks invalid, though only a plan's `LIMITS` say so.
    pub fn provide(&self, steps: &[Step]) {
        let model = &self.0.model;
        self.state().limits.learn(model, limits::refused(model, steps), limits::accepted(model, steps));
        if !self.state().is_desk_copy {
            self.with_rack(|rack| {
                let rules = rack.actor.as_ref().map(|actor| Arc::clone(actor.rules()));
                provide::provide(model, rack.tree, need::of_case(model, steps, rules.as_deref()).iter());
                rack.limits.bring_within(model, rack.tree, limits::refused(model, steps));
                rules.into_iter().for_each(|rules| rack.begin(RuleEngine::new(rules, true)));
            });
        }
    }

    /// Makes it behave as rules of its model say. A desk copy keeps the values that it has been loaded with.
    pub fn follow(&self, rules: Arc<Rules>) {
        let is_setting_up = !self.state().is_desk_copy;
        self.with_rack(|rack| rack.begin(RuleEngine::new(rules, is_setting_up)));
    }

    /// Puts a fault in. Where several apply to a request, the first does.
    pub fn add_fault(&self, fault: Fault) {
        let mut state = self.state();
        if fault.denies_existence() {
            state.tree.imitate_absence(&self.0.model, fault.clone());
        }
        state.faults.push(fault);
    }

    /// Makes it a desk copy of the element that `inventory` was taken from.
    pub fn load(&self, inventory: &Inventory) {
        let mut state = self.state();
        state.is_desk_copy = true;
        inventory.objects.iter().for_each(|object| state.tree.copy(&self.0.model, object));
    }

    /// Every object, with every attribute.
    pub fn inventory(&self) -> Inventory {
        self.state().tree.inventory()
    }

    /// Begins a conversation with a manager that has a title of its own.
    pub fn connect(&self) -> Session {
        self.connect_as(None)
    }

    /// Begins a conversation with the manager of this encoded AE title. One that gives none gets a new title.
    pub fn connect_as(&self, title: Option<Vec<u8>>) -> Session {
        let (number, title) = self.with_rack(|rack| rack.outboxes.open(title, rack.clock.now));
        Session::new(self.clone(), number, title)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with_rack<T>(&self, work: impl FnOnce(&mut Rack<'_>) -> T) -> T {
        let State { tree, outboxes, faults, limits, actor, clock, .. } = &mut *self.state();
        work(&mut Rack { model: &self.0.model, tree, outboxes, faults, limits, actor, clock })
    }
}
