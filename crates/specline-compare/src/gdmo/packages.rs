//! Compares the packages of two classes, and the members of two packages.

use itertools::Itertools;
use specline_asn1::{TypeId, Value};
use specline_gdmo::{Access, Class, ClassMember, Field, Model, Package, PackageUse, Template, TemplateKind};

use super::{indices, members_of};
use crate::asn1::is_same_value;
use crate::change::Finding;
use crate::graph::Place;
use crate::pairing::Both;
use crate::{ChangeKind, Comparer, DefinitionKind, Subject, WireBreaks};

/// Whether `one` permits an operation that `other` does not.
fn exceeds(one: Access, other: Access) -> bool {
    let operations = |own: Access| [own.get, own.replace, own.add, own.remove, own.reset, own.at_creation()];
    operations(one).into_iter().zip(operations(other)).any(|(one, other)| one && !other)
}

fn subject(model: &Model, kind: TemplateKind, index: usize) -> Subject {
    Subject::new(DefinitionKind::Template(kind), model.head_of(kind, index).name())
}

/// What a class offers of an attribute, action or notification: its access, and whether it is conditional.
fn offer(class: &Class, kind: TemplateKind, index: usize) -> Option<(Access, bool)> {
    fn of_member<T>(members: &[ClassMember<T>], index: usize) -> Option<(Access, bool)> {
        members
            .iter()
            .find(|member| member.id.index() == index)
            .map(|member| (Access::default(), member.is_conditional))
    }
    match kind {
        TemplateKind::Action => of_member(&class.actions, index),
        TemplateKind::Notification => of_member(&class.notifications, index),
        _ => class
            .fields
            .iter()
            .find(|field| field.attribute.index() == index)
            .map(|field| (field.access, field.is_conditional)),
    }
}

impl<'m> Comparer<'m> {
    pub(super) fn class(&mut self, classes: Both<&'m Class>, place: &Place) {
        let superclasses = classes.map(|class| indices(&class.superclasses));
        let superclasses = self.list(TemplateKind::Class, superclasses, "the superclass", place);
        let listed = classes.map(|class| class.packages.iter().collect_vec());
        let packages = self.pair_entries(TemplateKind::Package, listed, |used| used.package.index());
        let all = (packages.pairs.into_iter().map(|pair| pair.map(Some)))
            .chain(packages.single.old.into_iter().map(|old| Both { old: Some(old), new: None }))
            .chain(packages.single.new.into_iter().map(|new| Both { old: None, new: Some(new) }));
        for uses in all {
            let conditions = uses.map(|used| used.map(PackageUse::condition_text));
            let is_inherited = |&pair: &Both<usize>| self.conditions(self.both::<Class>(pair), uses) == conditions;
            if conditions.differ() && !superclasses.iter().any(is_inherited) {
                self.package_use(classes, uses, place);
            }
        }
        self.creation(classes, place);
    }

    /// Reports each attribute that a CREATE must now give, and that an old manager could leave out.
    fn creation(&mut self, classes: Both<&'m Class>, place: &Place) {
        let models = self.models;
        let creatable = |(model, class): (&Model, &Class)| {
            let (id, _) = model.all::<Class>().find(|(_, other)| std::ptr::eq(*other, class))?;
            model.bindings_of(id).any(|binding| binding.allows_create).then_some(id)
        };
        let Some(ids) = models.zip(classes).map(creatable).complete() else { return };
        for field in classes.new.fields.iter().filter(|field| models.new.must_be_given(ids.new, field)) {
            let index = field.attribute.index();
            let predecessor = self.templates.predecessor(TemplateKind::Attribute, index);
            let old = classes.old.fields.iter().find(|old| Some(old.attribute.index()) == predecessor);
            if old.is_none_or(|old| !models.old.must_be_given(ids.old, old)) {
                let member = subject(models.new, TemplateKind::Attribute, index);
                let place = place.inside(&member.name, Both::default());
                let finding = Finding::new(ChangeKind::Narrowed, "a CREATE must now give this attribute");
                self.graph.report(&place, finding.breaking(WireBreaks::for_old_senders(true)));
            }
        }
    }

    /// How two other classes have the package of `uses`: not at all, always, or on some condition.
    fn conditions(&self, classes: Both<&Class>, uses: Both<Option<&PackageUse>>) -> Both<Option<Option<String>>> {
        let own = uses.map(|used| used.map(|used| used.package.index()));
        let packages = Both {
            old: own.old.or_else(|| self.templates.predecessor(TemplateKind::Package, own.new?)),
            new: own.new.or_else(|| self.templates.counterpart(TemplateKind::Package, own.old?)),
        };
        classes.zip(packages).map(|(class, package)| {
            class.packages.iter().find(|used| Some(used.package.index()) == package).map(PackageUse::condition_text)
        })
    }

    /// Reports that a class has a package in another way than before.
    fn package_use(&mut self, classes: Both<&Class>, uses: Both<Option<&PackageUse>>, place: &Place) {
        let packages = self.models.zip(uses).map(|(model, used)| used.map(|used| (model, &model[used.package])));
        let Some((_, named)) = packages.new.or(packages.old) else { return };
        let members = [packages.old, packages.new]
            .into_iter()
            .flatten()
            .flat_map(|(model, package)| members_of(package).map(|(kind, index)| subject(model, kind, index)));
        let place = self.graph.only_for(place.inside(named.head.name(), Both::default()), members.collect());
        let is_lost = packages
            .old
            .is_some_and(|(_, package)| members_of(package).any(|(kind, index)| self.loses(classes, kind, index)));
        let conditions = uses.map(|used| used.map(PackageUse::condition_text));
        let adjective = |condition: &Option<String>| if condition.is_some() { "conditional" } else { "mandatory" };
        let finding = match (conditions.old, conditions.new) {
            (Some(Some(old)), Some(Some(new))) => return self.prose("its PRESENT IF", Both { old, new }, &place),
            (Some(old), Some(new)) => {
                let kind = ChangeKind::of_set(new.is_some(), old.is_some());
                Finding::of_property(kind, "the package", Both { old: adjective(&old), new: adjective(&new) })
            }
            (Some(old), None) => Finding::new(ChangeKind::Removed, format!("a {} package", adjective(&old))),
            (None, new) => Finding::new(ChangeKind::Added, format!("a {} package", adjective(&new.flatten()))),
        };
        self.graph.report(&place, finding.breaking(WireBreaks::for_old_senders(is_lost)));
    }

    /// Whether the new class may refuse something that the old class had to accept of this member.
    fn loses(&self, classes: Both<&Class>, kind: TemplateKind, old: usize) -> bool {
        let Some((old_access, was_conditional)) = offer(classes.old, kind, old) else { return false };
        let new = self.templates.counterpart(kind, old).and_then(|new| offer(classes.new, kind, new));
        new.is_none_or(|(access, is_conditional)| exceeds(old_access, access) || is_conditional && !was_conditional)
    }

    /// Whether it matters that a package no longer gives a member. It does not if every class with the package still
    /// has the member from elsewhere.
    fn is_missed(&self, package: usize, kind: TemplateKind, member: usize) -> bool {
        let classes =
            self.templates.pairs.get(&TemplateKind::Class).into_iter().flatten().map(|&pair| self.both::<Class>(pair));
        let mut users = classes
            .filter(|classes| classes.old.packages.iter().any(|used| used.package.index() == package))
            .peekable();
        users.peek().is_none() || users.any(|classes| self.loses(classes, kind, member))
    }

    pub(super) fn package(&mut self, pair: Both<usize>, place: &Place) {
        let packages = self.both::<Package>(pair);
        for kind in [TemplateKind::Attribute, TemplateKind::Action, TemplateKind::Notification] {
            let listed = packages
                .map(|package| members_of(package).filter(|&(own, _)| own == kind).map(|(_, index)| index).collect());
            let members = self.pair_entries(kind, listed, |&index| index);
            for index in members.single.old {
                let place = self.member_place(place, subject(self.models.old, kind, index));
                let breaks = WireBreaks::for_old_senders(self.is_missed(pair.old, kind, index));
                self.graph.report(
                    &place,
                    Finding::new(ChangeKind::Removed, format!("the package no longer has this {kind}"))
                        .breaking(breaks),
                );
            }
            for index in members.single.new {
                let place = self.member_place(place, subject(self.models.new, kind, index));
                self.graph.report(&place, Finding::new(ChangeKind::Added, format!("the package now has this {kind}")));
            }
            for attributes in members.pairs.into_iter().filter(|_| kind == TemplateKind::Attribute) {
                let fields = packages
                    .zip(attributes)
                    .map(|(package, index)| package.fields.iter().find(|field| field.attribute.index() == index));
                if let Some(fields) = fields.complete() {
                    self.field(pair.old, fields, place);
                }
            }
        }
    }

    fn member_place(&mut self, package: &Place, member: Subject) -> Place {
        self.graph.only_for(package.inside(&member.name, Both::default()), vec![member])
    }

    fn field(&mut self, old_package: usize, fields: Both<&Field>, package: &Place) {
        let attributes = self.models.zip(fields).map(|(model, field)| &model[field.attribute]);
        let member =
            Subject::paired(DefinitionKind::Template(TemplateKind::Attribute), attributes.map(|own| own.head().name()));
        let place = Place { spans: fields.map(|field| Some(field.span.clone())), ..self.member_place(package, member) };
        let access = fields.map(|field| field.access);
        if access.differ() {
            let loses = exceeds(access.old, access.new);
            let is_missed = loses && self.is_missed(old_package, TemplateKind::Attribute, fields.old.attribute.index());
            let finding =
                Finding::of_property(ChangeKind::of_set(exceeds(access.new, access.old), loses), "its access", access);
            self.graph.report(&place, finding.breaking(WireBreaks::for_old_senders(is_missed)));
        }
        let Some(syntaxes) = attributes.map(|own| own.syntax.clone().ok()).complete() else { return };
        if fields.any(|field| field.syntax.is_err()) {
            return;
        }
        let permitted = fields.map(|field| field.permitted.first().copied());
        if permitted.any(Option::is_some) {
            let types = permitted.zip(syntaxes).map(|(permitted, syntax)| permitted.unwrap_or(syntax));
            self.values(types, &place, |finding| Finding {
                detail: format!("PERMITTED VALUES: {}", finding.detail),
                ..finding
            });
        }
        self.required_values(fields.map(|field| field.required.first().copied()), &place);
        self.given_value("its DEFAULT VALUE", syntaxes, fields.map(|field| field.default.as_ref()), &place);
        self.given_value("its INITIAL VALUE", syntaxes, fields.map(|field| field.initial.as_ref()), &place);
    }

    fn required_values(&mut self, required: Both<Option<TypeId>>, place: &Place) {
        if let Some(types) = required.complete() {
            // More required values are no burden on a peer of the old release.
            self.values(types, place, |Finding { kind, detail, breaks }| {
                Finding::new(kind, format!("REQUIRED VALUES: {detail}"))
                    .breaking(WireBreaks::for_old_senders(breaks.old_to_new))
            });
        } else if required.any(Option::is_some) {
            let names = self.models.zip(required).map(|(model, ty)| ty.map_or("none", |ty| model.schema.type_name(ty)));
            self.graph.report(place, Finding::of_property(ChangeKind::Changed, "its REQUIRED VALUES type", names));
        }
    }

    fn given_value(&mut self, property: &str, syntaxes: Both<TypeId>, values: Both<Option<&Value>>, place: &Place) {
        let is_same = match values.complete() {
            Some(values) => is_same_value(self.typed(syntaxes).zip(values)),
            None => !values.any(Option::is_some),
        };
        if !is_same {
            let sides = self.models.zip(syntaxes).zip(values);
            let words =
                sides.map(|((model, ty), value)| value.map_or("none".into(), |value| model.value_to_string(ty, value)));
            self.graph.report(place, Finding::of_property(ChangeKind::Changed, property, words));
        }
    }
}
