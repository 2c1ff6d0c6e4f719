//! A simulated network element: a tree of managed objects, built from any model, that answers as X.710 says.
//!
//! It enforces what GDMO states formally: syntax, access, permitted values and containment. A plan's rules can add
//! further behaviour. A [`Fault`] makes it misbehave on purpose, to show that a plan can catch that defect.

mod action;
mod attributes;
mod augmentation;
mod behaviour;
mod create;
mod delete;
mod events;
mod fault;
mod invent;
mod limits;
mod naming;
mod outbox;
mod packages;
mod plan_setup;
mod precondition;
mod profile;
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
use crate::serve::SimulatedElement;
use crate::tree::Tree;
pub use events::event_passes;
pub use fault::Fault;
pub use plan_setup::{PlanSetup, UnmetPrecondition};
pub use session::Session;

/// A simulated element. Clones refer to the same element.
#[derive(Clone)]
pub struct Simulator(Arc<Shared>);

struct Shared {
    model: Arc<Model>,
    state: Mutex<SimulatorState>,
    /// When the simulator was created. Over a socket, its clock is the real time since then.
    switched_on: Instant,
}

#[derive(Default)]
struct SimulatorState {
    tree: Tree,
    outboxes: Outboxes,
    faults: Vec<Fault>,
    limits: Limits,
    /// Whether its objects come from an inventory.
    is_from_inventory: bool,
    /// Runs the rules, if there are any.
    actor: Option<RuleEngine>,
    clock: Clock,
}

impl Simulator {
    /// An element with no objects yet.
    pub fn new(model: Arc<Model>) -> Self {
        Self(Arc::new(Shared { model, state: Mutex::default(), switched_on: Instant::now() }))
    }

    /// Creates the objects that a case's triggers address, and puts what the rules describe into its starting state. A
    /// simulator that was loaded from an inventory stays as it is, so that a case which would miss its object in the
    /// rack misses it here too.
    ///
    /// In both cases, the simulator from now on refuses the values that the case marks `INVALID`, even if only the
    /// plan's `LIMITS` forbid them.
    pub fn provide(&self, steps: &[Step]) {
        let model = &self.0.model;
        self.state().limits.learn(model, limits::refused(model, steps), limits::accepted(model, steps));
        if !self.state().is_from_inventory {
            self.with_element(|element| {
                let rules = element.actor.as_ref().map(|actor| Arc::clone(actor.rules()));
                provide::provide(element, precondition::of_case(model, steps, rules.as_deref()).iter());
                element.limits.bring_within(model, element.tree, limits::refused(model, steps));
                if let Some(rules) = rules {
                    element.start_rules(RuleEngine::new(rules, true));
                }
            });
        }
    }

    /// Creates the objects that further lines need. Unlike [`Simulator::provide`], it does not restart the rules.
    pub fn provide_more(&self, steps: &[Step]) {
        let model = &self.0.model;
        if !self.state().is_from_inventory {
            let needed = precondition::of_case(model, steps, None);
            self.with_element(|element| provide::provide(element, needed.iter()));
        }
    }

    /// Makes the simulator follow these rules. If it was loaded from an inventory, it keeps the inventory's values.
    pub fn follow(&self, rules: Arc<Rules>) {
        let is_setting_up = !self.state().is_from_inventory;
        self.with_element(|element| element.start_rules(RuleEngine::new(rules, is_setting_up)));
    }

    /// Adds a fault. If several faults match a request, the first one applies.
    pub fn add_fault(&self, fault: Fault) {
        let mut state = self.state();
        if fault.denies_existence() {
            state.tree.imitate_absence(&self.0.model, fault.clone());
        }
        state.faults.push(fault);
    }

    /// Makes the simulator a copy of the element that `inventory` was taken from.
    pub fn load(&self, inventory: &Inventory) {
        let mut state = self.state();
        state.is_from_inventory = true;
        for object in &inventory.objects {
            state.tree.copy(&self.0.model, object);
        }
    }

    /// Every object, with every attribute.
    pub fn inventory(&self) -> Inventory {
        self.state().tree.inventory()
    }

    /// Opens a session for a new manager, which gets its own AE title.
    pub fn connect(&self) -> Session {
        self.connect_as(None)
    }

    /// Opens a session for the manager with this encoded AE title, or with a new title for `None`.
    pub fn connect_as(&self, title: Option<Vec<u8>>) -> Session {
        let (number, title) = self.with_element(|element| element.outboxes.open(title, element.clock.now));
        Session::new(self.clone(), number, title)
    }

    fn state(&self) -> MutexGuard<'_, SimulatorState> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with_element<T>(&self, work: impl FnOnce(&mut SimulatedElement<'_>) -> T) -> T {
        let SimulatorState { tree, outboxes, faults, limits, actor, clock, .. } = &mut *self.state();
        work(&mut SimulatedElement { model: &self.0.model, tree, outboxes, faults, limits, actor, clock })
    }
}
