//! Resolves the structure of types: components, alternatives, enumeration items, named numbers and list elements.

use num_bigint::BigInt;
use rustc_hash::{FxHashMap, FxHashSet};
use specline_source::{Diagnostic, Outcome, Span, Topic};

use super::types::is_dummy;
use super::{Env, PendingDefault, Resolver};
use crate::ast::{self, Form, Item, Member, Numbered, Shape, Tagging};
use crate::{Component, DefaultId, Kind, Members, Name, NamedNumber, Presence, ShapeId, Tag, TypeId};

impl Resolver {
    /// Fills in a queued shape. It fails if the shape is already being filled in, which means that it depends on
    /// itself.
    pub(super) fn complete_shape(&mut self, id: ShapeId) -> Result<(), ()> {
        let Some(pending) = self.shapes.get_mut(&id) else { return Ok(()) };
        let (shape, env) = pending.take().ok_or(())?;
        let kind = self.kind(&shape, &env.inside(&shape)).unwrap_or_else(|cause| {
            self.problems.push(cause.clone());
            Kind::Broken(cause)
        });
        self.schema.shapes[id.0 as usize] = kind;
        self.shapes.remove(&id);
        Ok(())
    }

    /// The structure of `ty`, filled in now if it is still queued. An error is placed at `used_at`.
    pub(super) fn completed(&mut self, ty: TypeId, used_at: &Span) -> Outcome<Kind> {
        let shape = self.schema[ty].shape;
        self.deeper(used_at, |resolver| {
            resolver
                .complete_shape(shape)
                .map_err(|()| Diagnostic::error(Topic::Meaning, used_at, "this type is made of its own components"))
        })?;
        match self.schema.kind(ty) {
            Kind::Broken(cause) => Err(cause.clone()),
            kind => Ok(kind.clone()),
        }
    }

    pub(super) fn member_of(&mut self, ty: TypeId, name: &Span) -> Outcome<Component> {
        let kind = self.completed(ty, name)?;
        kind.member(name.text()).cloned().ok_or_else(|| {
            let message = format!("{} has no `{}`", self.schema.type_name(ty), name.text());
            Diagnostic::error(Topic::Undefined, name, message)
                .suggest(name.text(), kind.members().iter().map(|member| &*member.name))
        })
    }

    fn kind(&mut self, shape: &Shape, env: &Env) -> Outcome<Kind> {
        Ok(match shape {
            Shape::Integer(named) => Kind::Integer(self.named_numbers(named, env)?.into()),
            Shape::Bits(named) => Kind::Bits(self.named_numbers(named, env)?.into()),
            Shape::Enumerated(items) => Kind::Enumerated(self.enumeration(items, env)?),
            Shape::Record { is_set, members } => {
                Kind::Record { is_set: *is_set, components: self.members(members, env)? }
            }
            Shape::Choice(members) => Kind::Choice(self.members(members, env)?),
            Shape::List { is_set, element } => {
                Kind::List { is_set: *is_set, element: self.type_or_broken(element, env) }
            }
            _ => unreachable!("only shapes with parts are queued"),
        })
    }

    fn type_or_broken(&mut self, written: &ast::Type, env: &Env) -> TypeId {
        self.ty(written, env).unwrap_or_else(|cause| self.broken(&written.span, cause))
    }

    fn named_numbers(&mut self, named: &[Numbered], env: &Env) -> Outcome<Vec<NamedNumber>> {
        distinct(named.iter().map(|named| (named.name.text(), &named.name)), "name")?;
        let resolve = |Numbered { name, number }: &Numbered| {
            let missing =
                || Diagnostic::error(Topic::Syntax, name, format!("`{0}` needs a number, as in `{0}(1)`", name.text()));
            let number = self.read_integer(&env.close(number.as_ref().ok_or_else(missing)?))?;
            Ok(NamedNumber { name: name.text().into(), number, is_addition: false })
        };
        named.iter().map(resolve).collect()
    }

    /// Numbers an enumeration's items (X.680 20.3 to 20.5). An item without a number takes the least unused one. For an
    /// addition, that must also be above the number of the previous addition.
    fn enumeration(&mut self, items: &[Item<Numbered>], env: &Env) -> Outcome<Members<NamedNumber>> {
        let written = flatten(items);
        distinct(written.iter().map(|(item, _)| (item.name.text(), &item.name)), "name")?;
        let stated = written
            .iter()
            .map(|(item, _)| item.number.as_ref().map(|number| self.read_integer(&env.close(number))).transpose());
        let stated = stated.collect::<Outcome<Vec<Option<BigInt>>>>()?;
        let in_root = written.iter().zip(&stated).filter(|((_, place), _)| !place.is_addition);
        let mut taken: FxHashSet<BigInt> = in_root.filter_map(|(_, number)| number.clone()).collect();
        let mut free = BigInt::ZERO;
        let mut resolved = Vec::with_capacity(written.len());
        for (&(item, ExtensionPlace { is_addition, .. }), stated) in written.iter().zip(stated) {
            let number = stated.unwrap_or_else(|| {
                while taken.contains(&free) {
                    free += 1;
                }
                free.clone()
            });
            if is_addition && number > free {
                free = number.clone();
            }
            taken.insert(number.clone());
            resolved.push(NamedNumber { name: item.name.text().into(), number, is_addition });
        }
        distinct(resolved.iter().zip(&written).map(|(item, (written, _))| (&item.number, &written.name)), "number")?;
        Ok(Members { items: resolved.into(), extensible: self.is_extensible(items, env) })
    }

    fn is_extensible<T>(&self, items: &[Item<T>], env: &Env) -> bool {
        self.library[env.module].module.extensible || items.iter().any(|item| matches!(item, Item::Marker))
    }

    fn members(&mut self, items: &[Item<Member>], env: &Env) -> Outcome<Members<Component>> {
        let written = flatten(items);
        let mut members: Vec<Component> = Vec::with_capacity(written.len());
        let mut dummies = FxHashSet::default();
        let mut namesakes: FxHashMap<Name, usize> = FxHashMap::default();
        for &(member, ExtensionPlace { is_addition, group, follows_additions }) in &written {
            match member {
                Member::ComponentsOf(source) => {
                    let ty = self.ty(source, env)?;
                    let kind @ Kind::Record { .. } = self.completed(ty, &source.span)? else {
                        return Err(Diagnostic::error(
                            Topic::Meaning,
                            &source.span,
                            "`COMPONENTS OF` needs a SEQUENCE or SET",
                        ));
                    };
                    self.expand(kind.members().len(), &source.span)?;
                    let root = kind.members().iter().filter(|component| !component.is_addition);
                    for component in root.clone().filter(|component| !component.is_named) {
                        *namesakes.entry(component.name.clone()).or_default() += 1;
                    }
                    members.extend(root.map(|component| Component {
                        is_addition,
                        group,
                        follows_additions,
                        ..component.clone()
                    }));
                }
                Member::Component { name, ty: written, optional, default } => {
                    let ty = self.type_or_broken(written, env);
                    let presence = match default {
                        Some(value) => {
                            self.defaults.push(PendingDefault { ty, value: env.close(value) });
                            Presence::Default(DefaultId(self.defaults.len() as u32 - 1))
                        }
                        None if *optional => Presence::Optional,
                        None => Presence::Required,
                    };
                    if is_dummy(written, env) {
                        dummies.insert(members.len());
                    }
                    let span = name.as_ref().unwrap_or(&written.span).clone();
                    let label = match name {
                        Some(name) => name.text().into(),
                        None => numbered(type_label(written), &mut namesakes),
                    };
                    members.push(Component {
                        name: label,
                        is_named: name.is_some(),
                        span,
                        ty,
                        presence,
                        is_addition,
                        group,
                        follows_additions,
                    });
                }
            }
        }
        distinct(members.iter().map(|member| (&*member.name, &member.span)), "name")?;
        let has_tag = |member: &Member| {
            matches!(member, Member::Component { ty: ast::Type { form: Form::Tagged { .. }, .. }, .. })
        };
        if env.tagging == Tagging::Automatic && !written.iter().any(|(member, _)| has_tag(member)) {
            // X.680 25.7: the whole root is numbered first, so that additions never change its tags.
            let mut order: Vec<usize> = (0..members.len()).collect();
            order.sort_by_key(|&index| members[index].is_addition);
            for (number, index) in (0..).zip(order) {
                let Component { ty, span, .. } = &mut members[index];
                *ty = self.tagged(*ty, Tag::context(number), !dummies.contains(&index), span)?;
            }
        }
        Ok(Members { items: members.into(), extensible: self.is_extensible(items, env) })
    }
}

/// Where an item stands among the extension markers.
#[derive(Clone, Copy)]
pub(super) struct ExtensionPlace {
    is_addition: bool,
    group: Option<usize>,
    follows_additions: bool,
}

/// Each item, with its place.
pub(super) fn flatten<T>(items: &[Item<T>]) -> Vec<(&T, ExtensionPlace)> {
    let mut flat = Vec::with_capacity(items.len());
    let mut markers = 0;
    for (index, item) in items.iter().enumerate() {
        match item {
            Item::One(one) => {
                flat.push((
                    one,
                    ExtensionPlace { is_addition: markers == 1, group: None, follows_additions: markers > 1 },
                ));
            }
            Item::Group(group) => {
                let place = ExtensionPlace { is_addition: true, group: Some(index), follows_additions: false };
                flat.extend(group.iter().map(|one| (one, place)));
            }
            Item::Marker => markers += 1,
        }
    }
    flat
}

/// Fails if two items have the same key. `what` is the word for the key in the error.
fn distinct<'a, K: std::hash::Hash + Eq>(items: impl Iterator<Item = (K, &'a Span)>, what: &str) -> Outcome<()> {
    let mut seen = FxHashMap::with_capacity_and_hasher(items.size_hint().0, Default::default());
    for (key, span) in items {
        if let Some(first) = seen.insert(key, span) {
            let message = format!("`{}` has the same {what} as an earlier member of this type", span.text());
            return Err(Diagnostic::error(Topic::Ambiguous, span, message).related(first, "the earlier one"));
        }
    }
    Ok(())
}

/// The name for a component that has no identifier, as X.208 allows: the name of its type.
fn type_label(written: &ast::Type) -> &str {
    match &written.form {
        Form::Tagged { inner, .. } => type_label(inner),
        Form::Reference(reference) => reference.name.text(),
        Form::Selection { alternative, .. } => alternative.text(),
        Form::Associated(name) => name,
        Form::Shape(shape) => match **shape {
            Shape::Oid => "OBJECT-IDENTIFIER",
            Shape::Octets => "OCTET-STRING",
            Shape::Bits(_) => "BIT-STRING",
            Shape::RelativeOid => "RELATIVE-OID",
            _ => written.span.text().split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default(),
        },
    }
}

/// Makes a label unique: the first use is `label`, the second `label-2`, and so on.
fn numbered(label: &str, counts: &mut FxHashMap<Name, usize>) -> Name {
    match counts.entry(label.into()).and_modify(|count| *count += 1).or_insert(1) {
        1 => label.into(),
        count => format!("{label}-{count}").into(),
    }
}
