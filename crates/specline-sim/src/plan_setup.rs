//! Collects what all the cases of a plan need of the element, so that one element can be set up for several plans.

use std::sync::Arc;

use indexmap::IndexSet;
use specline_case::Step;
use specline_gdmo::{Class, Id, Model, ObjectName};
use specline_rules::{RuleEngine, Rules};

use crate::limits::{self, Limits};
use crate::precondition::{self, Precondition, PreconditionKind};
use crate::{Simulator, naming, provide};

/// The objects and limits that the cases of one plan need.
pub struct PlanSetup {
    /// The model in which the cases are written.
    model: Arc<Model>,
    rules: Option<Arc<Rules>>,
    /// The simulator's model, which may define more. The classes in `preconditions` and `limits` belong to this model.
    served: Arc<Model>,
    /// A plan with an inventory gets only the objects that the inventory lists.
    has_inventory: bool,
    preconditions: IndexSet<Precondition>,
    limits: Limits,
}

impl PlanSetup {
    /// Adds what one case needs.
    pub fn add(&mut self, steps: &[Step]) {
        let in_served = |class| counterpart(&self.model, class, &self.served);
        let translate = |(class, service)| Some((in_served(class)?, service));
        let refused = limits::refused(&self.model, steps);
        let accepted = limits::accepted(&self.model, steps);
        self.limits.learn(&self.served, refused.filter_map(translate), accepted.filter_map(translate));
        if !self.has_inventory {
            let preconditions = precondition::of_case(&self.model, steps, self.rules.as_deref()).into_iter();
            self.preconditions.extend(preconditions.filter_map(|precondition| {
                Some(Precondition { class: in_served(precondition.class)?, ..precondition })
            }));
        }
    }

    /// Whether the plan makes the element refuse values that the definitions permit.
    pub fn has_limits(&self) -> bool {
        !self.limits.is_empty()
    }

    /// Whether this plan's limits refuse a line of another plan, which that plan expects to succeed.
    pub fn refuses(&self, model: &Model, step: &Step) -> bool {
        limits::accepted(model, std::slice::from_ref(step)).any(|(class, service)| {
            let class = model[class].head.known_oid();
            class.is_some_and(|class| self.limits.refusal(&self.served, class, &service).is_some())
        })
    }

    /// Whether this plan is the reason why another plan's precondition is not met.
    pub fn causes(&self, unmet: &UnmetPrecondition) -> bool {
        self.preconditions.iter().any(|precondition| match (&precondition.kind, unmet) {
            (PreconditionKind::Object(own), UnmetPrecondition::Object(_, name)) => own == name,
            (PreconditionKind::Vacancy(own), UnmetPrecondition::Object(_, name)) => own.contains(name),
            (PreconditionKind::Object(own), UnmetPrecondition::Vacancy(name)) => name.contains(own),
            _ => false,
        })
    }
}

/// Something that a plan needs, and that is not true of the element.
#[derive(Debug)]
pub enum UnmetPrecondition {
    /// An object of this class and name must exist.
    Object(Id<Class>, ObjectName),
    /// No object may have this name, because the plan creates it.
    Vacancy(ObjectName),
    /// There must be only one object of this class, for the lines with no `AT`.
    OnlyInstance(Id<Class>),
}

impl Simulator {
    /// An empty setup for a plan with this model and these rules. Add its cases with [`PlanSetup::add`].
    pub fn plan_setup(&self, model: Arc<Model>, rules: Option<Arc<Rules>>, has_inventory: bool) -> PlanSetup {
        let served = Arc::clone(&self.0.model);
        PlanSetup { model, rules, served, has_inventory, preconditions: IndexSet::new(), limits: Limits::default() }
    }

    /// Creates the objects that these plans need, and learns their limits.
    pub fn set_up(&self, setups: &[PlanSetup]) {
        for setup in setups {
            self.state().limits.extend(&self.0.model, &setup.limits);
        }
        let providing = || setups.iter().filter(|setup| !setup.has_inventory);
        if providing().next().is_none() {
            return;
        }
        let preconditions: IndexSet<&Precondition> = providing().flat_map(|setup| &setup.preconditions).collect();
        self.with_element(|element| {
            provide::provide(element, preconditions.iter().copied());
            element.limits.bring_all_within(element.model, element.tree);
            if let Some(rules) = element.actor.as_ref().map(|actor| Arc::clone(actor.rules())) {
                element.start_rules(RuleEngine::new(rules, true));
            }
        });
    }

    /// The preconditions of a plan that are not met, even after [`Simulator::set_up`].
    pub fn unmet_preconditions(&self, setup: &PlanSetup) -> Vec<UnmetPrecondition> {
        let model = &*self.0.model;
        let state = self.state();
        let unmet = |&Precondition { class, ref kind }: &Precondition| {
            let oid = model[class].head.known_oid()?;
            match kind {
                PreconditionKind::Object(name)
                    if !state.tree.get(name).is_some_and(|object| object.is_a(model, oid)) =>
                {
                    Some(UnmetPrecondition::Object(class, name.clone()))
                }
                PreconditionKind::Vacancy(name) if state.tree.get(name).is_some() => {
                    Some(UnmetPrecondition::Vacancy(name.clone()))
                }
                PreconditionKind::Instance => {
                    let root = ObjectName::default();
                    let second = state.tree.subtree(&root).filter(|(_, object)| object.is_a(model, oid)).nth(1);
                    second.map(|_| UnmetPrecondition::OnlyInstance(class))
                }
                _ => None,
            }
        };
        setup.preconditions.iter().filter_map(unmet).collect()
    }
}

/// The class in `served` that has the same registration as this class of `model`.
fn counterpart(model: &Arc<Model>, class: Id<Class>, served: &Arc<Model>) -> Option<Id<Class>> {
    if Arc::ptr_eq(model, served) {
        return Some(class);
    }
    naming::class_registered_as(served, model[class].head.known_oid()?)
}
