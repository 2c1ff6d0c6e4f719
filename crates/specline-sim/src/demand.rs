//! All that the cases of one plan need of an element, so that one element can be set up for several plans at once.

use std::sync::Arc;

use indexmap::IndexSet;
use specline_case::Step;
use specline_gdmo::{Class, Id, Model, ObjectName};
use specline_rules::{RuleEngine, Rules};

use crate::limits::{self, Limits};
use crate::need::{self, Need, NeedKind};
use crate::{Simulator, naming, provide};

/// The objects and limits that the cases of one plan need.
pub struct Demand {
    /// The model in which the cases are written.
    model: Arc<Model>,
    rules: Option<Arc<Rules>>,
    /// The simulator's model, which may hold more. `needs` and `limits` name its classes.
    served: Arc<Model>,
    /// A plan with an inventory gets the objects of that, and no others.
    has_inventory: bool,
    needs: IndexSet<Need>,
    limits: Limits,
}

impl Demand {
    /// Adds what one case needs.
    pub fn add(&mut self, steps: &[Step]) {
        let in_served = |class| counterpart(&self.model, class, &self.served);
        let translate = |(class, service)| Some((in_served(class)?, service));
        let (refused, accepted) = (limits::refused(&self.model, steps), limits::accepted(&self.model, steps));
        self.limits.learn(&self.served, refused.filter_map(translate), accepted.filter_map(translate));
        if !self.has_inventory {
            let needs = need::of_case(&self.model, steps, self.rules.as_deref()).into_iter();
            self.needs.extend(needs.filter_map(|need| Some(Need { class: in_served(need.class)?, ..need })));
        }
    }

    /// Whether it has the element refuse values that the definitions permit.
    pub fn has_limits(&self) -> bool {
        !self.limits.is_empty()
    }

    /// Whether its limits refuse a line of another plan, which that plan expects to succeed.
    pub fn refuses(&self, model: &Model, step: &Step) -> bool {
        limits::accepted(model, std::slice::from_ref(step)).any(|(class, service)| {
            let class = model[class].head.known_oid();
            class.is_some_and(|class| self.limits.refusal(&self.served, class, &service).is_some())
        })
    }

    /// Whether it is the reason why the element lacks what another plan needs.
    pub fn causes(&self, lack: &Lack) -> bool {
        self.needs.iter().any(|need| match (&need.kind, lack) {
            (NeedKind::Object(own), Lack::Object(_, name)) => own == name,
            (NeedKind::Vacancy(own), Lack::Object(_, name)) => own.contains(name),
            (NeedKind::Object(own), Lack::Vacancy(name)) => name.contains(own),
            _ => false,
        })
    }
}

/// Something that a plan needs and the element does not give.
#[derive(Debug)]
pub enum Lack {
    /// An object of this class and name.
    Object(Id<Class>, ObjectName),
    /// That no object has this name, since the plan creates it.
    Vacancy(ObjectName),
    /// That there is only one object of this class, for lines with no `AT`.
    OnlyInstance(Id<Class>),
}

impl Simulator {
    /// An empty demand, for a plan with this model and these rules.
    pub fn demand(&self, model: Arc<Model>, rules: Option<Arc<Rules>>, has_inventory: bool) -> Demand {
        let served = Arc::clone(&self.0.model);
        Demand { model, rules, served, has_inventory, needs: IndexSet::new(), limits: Limits::default() }
    }

    /// Makes the objects exist that these plans need, and learns their limits.
    pub fn meet(&self, demands: &[Demand]) {
        demands.iter().for_each(|demand| self.state().limits.extend(&self.0.model, &demand.limits));
        let providing = || demands.iter().filter(|demand| !demand.has_inventory);
        if providing().next().is_none() {
            return;
        }
        let needs: IndexSet<&Need> = providing().flat_map(|demand| &demand.needs).collect();
        self.with_rack(|rack| {
            provide::provide(rack.model, rack.tree, needs.iter().copied());
            rack.limits.bring_all_within(rack.model, rack.tree);
            if let Some(rules) = rack.actor.as_ref().map(|actor| Arc::clone(actor.rules())) {
                rack.begin(RuleEngine::new(rules, true));
            }
        });
    }

    /// What a plan needs that is not so, even after [`Simulator::meet`].
    pub fn lacks(&self, demand: &Demand) -> Vec<Lack> {
        let (model, state) = (&*self.0.model, self.state());
        let lack = |&Need { class, ref kind }: &Need| {
            let oid = model[class].head.known_oid()?;
            match kind {
                NeedKind::Object(name) if !state.tree.get(name).is_some_and(|object| object.is_a(model, oid)) => {
                    Some(Lack::Object(class, name.clone()))
                }
                NeedKind::Vacancy(name) if state.tree.get(name).is_some() => Some(Lack::Vacancy(name.clone())),
                NeedKind::Instance => {
                    let root = ObjectName::default();
                    let second = state.tree.subtree(&root).filter(|(_, object)| object.is_a(model, oid)).nth(1);
                    second.map(|_| Lack::OnlyInstance(class))
                }
                _ => None,
            }
        };
        demand.needs.iter().filter_map(lack).collect()
    }
}

/// The class of `served` that has the registration of a class of `model`.
fn counterpart(model: &Arc<Model>, class: Id<Class>, served: &Arc<Model>) -> Option<Id<Class>> {
    if Arc::ptr_eq(model, served) {
        return Some(class);
    }
    naming::class_registered_as(served, model[class].head.known_oid()?)
}
