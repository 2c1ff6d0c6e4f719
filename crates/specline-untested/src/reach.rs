//! Finds the items that a line of a case reaches.

use itertools::Itertools;
use specline_asn1::{Name, visit_paths};
use specline_case::{Address, Expected, Form, Operation, Phase, Quantity, Step, Verb};
use specline_gdmo::{Class, Id, NameBinding, ObjectName};

use crate::{ItemKind, ModelExtent, ModelItem};

/// Why a line reaches an item. Only a test shows that the item works.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum LinePurpose {
    /// It is a SETUP or TEARDOWN line.
    SetupOrTeardown,
    /// The element must refuse the line.
    Refusal,
    /// The line has `EXPECT ANY`, so it passes whatever the answer is.
    ExpectAny,
    /// The line is scoped, and can pass although no object carries it out.
    MaySelectNothing,
    /// The element must carry the line out, or send the event.
    Test,
}

/// Whether a line's counts allow that no object is selected, or that all of them refuse.
fn may_pass_with_no_object(form: &Form) -> bool {
    let counts = form.expectations.iter().filter_map(|own| Some((own.what, own.quantity?))).collect_vec();
    let counts_refusals = counts.iter().any(|(what, quantity)| {
        matches!(what, Expected::Error(_) | Expected::SpecificError(_)) && *quantity != Quantity::Between(0, 0)
    });
    counts_refusals || !counts.is_empty() && counts.iter().all(|(_, quantity)| quantity.is_met(0, 0))
}

impl ModelExtent<'_> {
    /// Calls `visit` with each item that a line reaches. It may also be called with things that are not items, such as
    /// a component that is no alternative.
    pub(crate) fn reach(&self, step: &Step, visit: &mut dyn FnMut(ModelItem, LinePurpose)) {
        let form = &step.form;
        let is_main = form.phase == Phase::Main;
        for expectation in &form.expectations {
            if let (Expected::Event(event), Some(class)) =
                (expectation.what, expectation.source.or(form.operation.class()))
            {
                let purpose = if is_main { LinePurpose::Test } else { LinePurpose::SetupOrTeardown };
                visit(ModelItem::new(class, ItemKind::Notification, event), purpose);
                visit(ModelItem::new(class, ItemKind::Class, class), purpose);
            }
        }
        let purpose = if !is_main {
            LinePurpose::SetupOrTeardown
        } else if step.must_be_refused() {
            LinePurpose::Refusal
        } else if form.expects_any() {
            LinePurpose::ExpectAny
        } else if may_pass_with_no_object(form) {
            LinePurpose::MaySelectNothing
        } else {
            LinePurpose::Test
        };
        let is_sent = form.operation.is_request() && (purpose != LinePurpose::Test || !self.is_misaddressed(step));
        if let Some(class) = form.operation.class().filter(|_| is_sent) {
            self.reach_by_request(class, step, &mut |item| visit(item, purpose));
        }
    }

    /// Whether the inventory shows that a line cannot succeed: its object is of another class, or no name binding puts
    /// its new object under that superior.
    fn is_misaddressed(&self, step: &Step) -> bool {
        let model = self.model;
        let (Some(Address::Name(name)), Some(class)) = (&step.at, step.form.addressed_class()) else { return false };
        let class_of = |name: &ObjectName| self.objects.get(name).map(|&(class, _)| class);
        if let Operation::Create(_) = step.form.operation {
            let bindings = model.bindings_of(class).collect_vec();
            let superior = name.superior().and_then(|superior| class_of(&superior)).filter(|_| !bindings.is_empty());
            return superior.is_some_and(|superior| !bindings.iter().any(|own| own.admits_superior(model, superior)));
        }
        let wanted = model[class].head.known_oid();
        let is_wanted = |&own: &Id<Class>| own == class || wanted.is_some() && model[own].head.known_oid() == wanted;
        class_of(name).is_some_and(|actual| !is_wanted(&actual) && !model[actual].ancestors.iter().any(is_wanted))
    }

    fn reach_by_request(&self, class: Id<Class>, step: &Step, visit: &mut dyn FnMut(ModelItem)) {
        let operation = step.form.operation;
        let verb = operation.verb();
        let each_path = |visit: &mut dyn FnMut(&[Name])| {
            if let (Some(syntax), Some(value)) = (step.form.syntax, &step.value) {
                visit_paths(&self.model.schema, syntax, value, &mut vec![], visit);
            }
        };
        visit(ModelItem::new(class, ItemKind::Class, class));
        if let Some(attribute) = operation.attribute() {
            visit(ModelItem::new(class, ItemKind::Attribute, attribute).with_verb(verb));
            each_path(&mut |path| visit(ModelItem::alternative(class, attribute, path)));
        }
        if let Operation::Action(_, action) = operation {
            visit(ModelItem::new(class, ItemKind::Action, action));
            each_path(&mut |path| visit(ModelItem::alternative(class, action, path)));
        }
        if verb == Verb::Create {
            each_path(&mut |path| {
                let Some((first, rest)) = path.split_first() else { return };
                let Some((_, field)) = self.model.record_fields(class).find(|(member, _)| member.name == *first) else {
                    return;
                };
                visit(match rest {
                    [] => ModelItem::new(class, ItemKind::Attribute, field.attribute).with_verb(verb),
                    _ => ModelItem::alternative(class, field.attribute, rest),
                });
            });
        }
        let name = if let Some(Address::Name(name)) = &step.at { Some(name) } else { None };
        // The `AT` of a scoped line names the base object, and not those that the line is about.
        let name = name.filter(|_| step.form.scoping.is_none());
        if let Some(binding) = self.binding(class, verb, name) {
            let item = ModelItem::new(class, ItemKind::NameBinding, binding);
            if operation.creates_or_deletes() {
                visit(item.clone().with_verb(verb));
            }
            visit(item);
        }
    }

    /// The name binding of a line's object, if only one is possible.
    fn binding(&self, class: Id<Class>, verb: Verb, name: Option<&ObjectName>) -> Option<Id<NameBinding>> {
        let model = self.model;
        let mut candidates = self.bindings.get(&class)?.clone();
        candidates.retain(|&id| match verb {
            Verb::Create => model[id].allows_create && (name.is_some() || model[id].names_automatically),
            Verb::Delete => model[id].allows_delete,
            _ => true,
        });
        if let Some(name) = name.filter(|name| !name.0.is_empty()) {
            let naming = model.bindings_of_name(class, name);
            candidates.retain(|&id| naming.iter().any(|&binding| std::ptr::eq(binding, &model[id])));
            // A CREATE makes another object than the one that the inventory lists under this name.
            if let Some((_, Some(reported))) = self.objects.get(name).filter(|_| verb != Verb::Create) {
                candidates.retain(|&id| model[id].head.known_oid() == Some(reported));
            }
            if let Some(superior) = name.superior().filter(|_| candidates.len() > 1) {
                candidates.retain(|&id| self.may_be_superior(&model[id], &superior));
            }
        }
        candidates.into_iter().exactly_one().ok()
    }

    /// Whether the object of this name can be the superior of a name binding. Without an inventory, all that is known of
    /// it is that it has its naming attribute.
    fn may_be_superior(&self, binding: &NameBinding, name: &ObjectName) -> bool {
        if let Some(&(class, _)) = self.objects.get(name) {
            return binding.admits_superior(self.model, class);
        }
        let Some(rdn) = name.0.last() else { return true };
        let mut superiors = self.model.all::<Class>().filter(|&(id, _)| binding.admits_superior(self.model, id));
        superiors.any(|(_, class)| {
            class.fields.iter().any(|field| self.model[field.attribute].head.known_oid() == Some(&rdn.attribute))
        })
    }
}
