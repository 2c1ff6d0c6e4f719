//! Rewrites the types that the cases use as one module, in plain ASN.1 that every tool accepts.
//!
//! The module has no macros, information object classes or parameters. Every tag is marked IMPLICIT or EXPLICIT, every
//! member and every structure has a name, and an open type is `ANY`. Each type encodes exactly as it does in the model.

use std::collections::VecDeque;
use std::rc::Rc;

use itertools::Itertools;
use num_traits::ToPrimitive;
use rustc_hash::{FxHashMap, FxHashSet};
use specline_asn1::{Component, Definition, Extent, Integers, Kind, Schema, ShapeId, StringKind, Tag, TypeId, Value};

use super::names::{NameTable, identifier, in_ttcn3, type_reference};
use super::value::is_plain_oid;

/// A definition that has been given a name, and is yet to be written.
enum Pending {
    /// A type with its tags and constraint.
    Type(TypeId),
    /// Only the structure of a type, without its tags and constraint.
    Structure(TypeId),
}

/// The ASN.1 module. A type is added to it when its name is first asked for.
pub(super) struct Asn1Module<'m> {
    schema: &'m Schema,
    /// For each structure that the model defines by name, the definition with the fewest tags and constraints. Other
    /// types with that structure are written in terms of it.
    origins: FxHashMap<ShapeId, TypeId>,
    names: NameTable,
    /// The names given to the model's own type definitions.
    defined: FxHashMap<TypeId, String>,
    /// The names given to structures that had to get a definition of their own.
    hoisted: FxHashMap<ShapeId, String>,
    /// The results of [`Self::name`].
    exact: FxHashMap<TypeId, String>,
    /// The names given to type expressions such as `[1] IMPLICIT Level`, by their text.
    aliases: FxHashMap<String, String>,
    /// The results of [`Self::member_names`].
    members: FxHashMap<ShapeId, Rc<[Option<String>]>>,
    pending: VecDeque<(String, Pending)>,
    text: String,
}

impl<'m> Asn1Module<'m> {
    pub(super) fn new(schema: &'m Schema) -> Self {
        let definitions = schema.modules().flat_map(|(_, module)| &module.definitions);
        let types = definitions.filter_map(|(_, own)| if let Definition::Type(ty) = own { Some(*ty) } else { None });
        let origins = types
            .filter(|&ty| is_structured(schema.kind(ty)))
            .into_grouping_map_by(|&ty| schema[ty].shape)
            .min_by_key(|_, &ty| (tags(schema, ty).len(), schema.constraints(ty).count(), ty));
        Self {
            schema,
            origins: FxHashMap::from_iter(origins),
            names: NameTable::new('-', super::shared::words().filter(|word| word.starts_with(char::is_uppercase))),
            defined: FxHashMap::default(),
            hoisted: FxHashMap::default(),
            exact: FxHashMap::default(),
            aliases: FxHashMap::default(),
            members: FxHashMap::default(),
            pending: VecDeque::new(),
            text: String::new(),
        }
    }

    /// The TTCN-3 name of a type that encodes exactly as `ty` does. If the model has no name for it, one is made from
    /// `hint`.
    pub(super) fn name(&mut self, ty: TypeId, hint: &str) -> String {
        if !self.exact.contains_key(&ty) {
            let reference = self.reference(ty, hint);
            let is_name = !reference.contains(' ') && self.schema.built_in(&reference).is_none() && reference != "ANY";
            if !is_name && !self.aliases.contains_key(&reference) {
                let alias = self.fresh(hint);
                self.text += &format!("\n{alias} ::= {reference}\n");
                self.aliases.insert(reference.clone(), alias);
            }
            self.exact.insert(ty, in_ttcn3(self.aliases.get(&reference).unwrap_or(&reference)));
        }
        self.exact[&ty].clone()
    }

    /// An unused type name that resembles `wanted`. A name in capitals gets a suffix, because it could be a keyword or
    /// a C++ macro.
    fn fresh(&mut self, wanted: &str) -> String {
        let wanted = type_reference(wanted);
        let is_keyword = self.schema.built_in(&wanted).is_some() || !wanted.contains(char::is_lowercase);
        self.names.fresh(&if is_keyword { format!("{wanted}-Type") } else { wanted })
    }

    /// The TTCN-3 name of a member or enumeration item, or `None` if the module leaves it out.
    pub(super) fn member(&mut self, ty: TypeId, name: &str) -> Option<String> {
        self.own_member(ty, name).map(|name| in_ttcn3(&name))
    }

    /// The default of a component, if the module can state it. TTCN-3 treats such a component as always present.
    pub(super) fn stated_default(&mut self, component: &Component) -> Option<&'m Value> {
        self.schema.default_of(component).filter(|value| self.plain_value(component.ty, value).is_some())
    }

    /// Whether the component is an optional field in TTCN-3.
    pub(super) fn is_optional(&mut self, component: &Component) -> bool {
        component.may_be_missing() && self.stated_default(component).is_none()
    }

    /// The numbers or sizes that the module permits for a type, or `None` if it states no constraint.
    pub(super) fn limits(&self, ty: TypeId) -> Option<Integers> {
        let schema = self.schema;
        schema.constraints(ty).next()?;
        let (limits, all) = match schema.kind(ty) {
            Kind::Integer(_) => (schema.integers(ty, Extent::Known), Integers::all()),
            Kind::Bits(named) if !named.is_empty() => return None,
            Kind::Text(kind) if kind.stand_in().is_some() => return None,
            Kind::Bits(_) | Kind::Octets | Kind::Text(_) | Kind::List { .. } => {
                let sizes = schema.sizes(ty, Extent::Known);
                let ends = sizes.ranges().iter().flat_map(|(lower, upper)| [lower.finite(), upper.finite()]);
                if ends.flatten().any(|end| end.to_i32().is_none()) {
                    return None;
                }
                (sizes, Integers::at_least(0))
            }
            _ => return None,
        };
        Some(limits).filter(|limits| *limits != all && !limits.is_empty())
    }

    /// Whether the number or the size of a value is within [`Self::limits`].
    pub(super) fn is_within_limits(&self, ty: TypeId, value: &Value) -> bool {
        let measure =
            if let Value::Integer(number) = value { Some(number.clone()) } else { value.size().map(Into::into) };
        self.limits(ty).zip(measure).is_none_or(|(limits, measure)| limits.contains(&measure))
    }

    /// The body of the module: every type that was asked for, and the types that those use.
    pub(super) fn definitions(&mut self) -> &str {
        while let Some((name, pending)) = self.pending.pop_front() {
            let (source, text) = match pending {
                Pending::Structure(ty) => (String::new(), self.structure(ty, &name, "")),
                Pending::Type(ty) => {
                    let origin = self.origin(ty).filter(|&origin| origin != ty);
                    let text = match origin {
                        Some(origin) => self.derived(ty, origin),
                        None => self.spelled(ty, &name),
                    };
                    (format!("-- {}\n", self.schema.qualified_name(ty)), text)
                }
            };
            self.text += &format!("\n{source}{name} ::= {text}\n");
        }
        &self.text
    }

    /// The text that refers to `ty` from another type, such as `[1] IMPLICIT Level (1..3)`.
    fn reference(&mut self, ty: TypeId, hint: &str) -> String {
        let schema = self.schema;
        let definition = schema[ty].name.as_ref().and_then(|name| match schema.lookup(name.module?, &name.name)? {
            Ok((_, Definition::Type(definition))) => Some(*definition),
            _ => None,
        });
        if let Some(base) = definition.filter(|&base| self.derives(ty, base)).or(self.origin(ty)) {
            return self.derived(ty, base);
        }
        if !is_structured(schema.kind(ty)) {
            return self.spelled(ty, hint);
        }
        if !self.hoisted.contains_key(&schema[ty].shape) {
            let name = self.fresh(schema[ty].name.as_ref().map_or(hint, |name| &name.name));
            self.pending.push_back((name.clone(), Pending::Structure(ty)));
            self.hoisted.insert(schema[ty].shape, name);
        }
        format!("{}{}{}", self.retagged(ty, None), self.hoisted[&schema[ty].shape], self.constraint(ty))
    }

    fn origin(&self, ty: TypeId) -> Option<TypeId> {
        self.origins.get(&self.schema[ty].shape).copied().filter(|&origin| self.derives(ty, origin))
    }

    /// Whether `ty` can be written as `base` with more tags and constraints.
    fn derives(&self, ty: TypeId, base: TypeId) -> bool {
        let schema = self.schema;
        let own = tags(schema, ty);
        let others = tags(schema, base);
        schema[ty].shape == schema[base].shape
            && own.len() >= others.len()
            && own.ends_with(others.get(1..).unwrap_or_default())
            && schema.constraints(base).all(|one| schema.constraints(ty).any(|other| std::ptr::eq(one, other)))
    }

    /// Writes `ty` in terms of the named type `base`, and makes sure that `base` gets defined.
    fn derived(&mut self, ty: TypeId, base: TypeId) -> String {
        if !self.defined.contains_key(&base) {
            let name = self.fresh(self.schema.type_name(base));
            self.pending.push_back((name.clone(), Pending::Type(base)));
            self.defined.insert(base, name);
        }
        let constraint = if self.limits(ty) == self.limits(base) { String::new() } else { self.constraint(ty) };
        format!("{}{}{constraint}", self.retagged(ty, Some(base)), self.defined[&base])
    }

    /// Writes `ty` in full, with its tags, structure and constraint.
    fn spelled(&mut self, ty: TypeId, name: &str) -> String {
        self.retagged(ty, None) + &self.structure(ty, name, &self.constraint(ty))
    }

    /// The tags to put before `base` to get `ty`. With no `base`, the tags to put before the bare structure of `ty`.
    fn retagged(&self, ty: TypeId, base: Option<TypeId>) -> String {
        let own = tags(self.schema, ty);
        let others =
            base.map_or_else(|| keyword(self.schema, ty).1.into_iter().collect(), |base| tags(self.schema, base));
        let (added, kept) = own.split_at(own.len().saturating_sub(others.len()));
        let replaced = kept.first().filter(|&tag| Some(tag) != others.first()).map(|tag| format!("{tag} IMPLICIT "));
        added.iter().map(|tag| format!("{tag} EXPLICIT ")).chain(replaced).collect()
    }

    fn constraint(&self, ty: TypeId) -> String {
        match (self.limits(ty), self.schema.kind(ty)) {
            (None, _) => String::new(),
            (Some(numbers), Kind::Integer(_)) => format!(" ({numbers})"),
            (Some(sizes), _) => format!(" (SIZE ({sizes}))"),
        }
    }

    fn structure(&mut self, ty: TypeId, name: &str, constraint: &str) -> String {
        let kind = self.schema.kind(ty);
        let keyword = keyword(self.schema, ty).0;
        let mut items = match kind {
            _ if is_attribute_list(self.schema, ty) => {
                return "SET OF SEQUENCE { id [0] IMPLICIT OBJECT IDENTIFIER, ber ANY }".into();
            }
            Kind::List { element, .. } => {
                return format!("{keyword}{constraint} OF {}", self.reference(*element, &format!("{name}-element")));
            }
            Kind::Record { .. } | Kind::Choice(_) => {
                kind.members().iter().filter_map(|member| self.component(ty, member, name)).collect_vec()
            }
            _ => {
                let names = self.member_names(ty);
                let named = names.iter().zip(kind.named_numbers());
                named.filter_map(|(name, named)| Some(format!("{}({})", name.as_ref()?, named.number))).collect()
            }
        };
        match kind {
            Kind::Record { components, .. } if components.extensible => items.push("...".into()),
            Kind::Choice(_) if items.is_empty() => items.push("unusable NULL".into()),
            Kind::Enumerated(_) if items.is_empty() => items.push("unusable(0)".into()),
            Kind::Record { .. } => {}
            _ if items.is_empty() => return format!("{keyword}{constraint}"),
            _ => {}
        }
        let missing = kind.members().iter().filter(|member| self.own_member(ty, &member.name).is_none());
        let note: String = missing.map(|member| format!("    -- left out: {}\n", identifier(&member.name))).collect();
        let fits_one_line = note.is_empty() && items.iter().map(|item| item.len() + 2).sum::<usize>() < 70;
        if fits_one_line {
            format!("{keyword} {{ {} }}{constraint}", items.join(", "))
        } else {
            format!("{keyword} {{\n{note}    {} }}{constraint}", items.join(",\n    "))
        }
    }

    fn component(&mut self, ty: TypeId, member: &Component, owner: &str) -> Option<String> {
        let name = self.own_member(ty, &member.name)?;
        let presence = match self.stated_default(member) {
            Some(default) => format!(" DEFAULT {}", self.plain_value(member.ty, default)?),
            None if member.may_be_missing() && matches!(self.schema.kind(ty), Kind::Record { .. }) => {
                " OPTIONAL".into()
            }
            None => String::new(),
        };
        Some(format!("{name} {}{presence}", self.reference(member.ty, &format!("{owner}-{name}"))))
    }

    /// The ASN.1 notation of a default value, or `None` if tools do not agree on how to write it.
    fn plain_value(&mut self, ty: TypeId, value: &Value) -> Option<String> {
        let kind = self.schema.kind(ty);
        if !self.is_within_limits(ty, value) {
            return None;
        }
        Some(match (value, kind) {
            (Value::Integer(number), Kind::Integer(_)) => number.to_string(),
            (Value::Enumerated(item), _) => self.own_member(ty, item)?,
            (Value::List(elements), _) if elements.is_empty() => "{ }".into(),
            (Value::Choice(name, inner), _) => {
                format!("{} : {}", self.own_member(ty, name)?, self.plain_value(kind.member(name)?.ty, inner)?)
            }
            (Value::Oid(oid), Kind::Oid) if is_plain_oid(oid) => format!("{{ {} }}", oid.arcs().iter().format(" ")),
            (Value::Boolean(_) | Value::Null | Value::Octets(_), _) => {
                specline_asn1::notation::to_string(self.schema, ty, value)
            }
            _ => return None,
        })
    }

    /// The name in this ASN.1 module of a member or named number, or `None` if it is left out.
    fn own_member(&mut self, ty: TypeId, name: &str) -> Option<String> {
        let kind = self.schema.kind(ty);
        let mut all =
            kind.members().iter().map(|own| &own.name).chain(kind.named_numbers().iter().map(|own| &own.name));
        self.member_names(ty)[all.position(|own| &**own == name)?].clone()
    }

    /// The name in this module of each member or named number. It is `None` for those that are left out: a broken
    /// member, an untagged open type that a decoder could not tell from its neighbours, and a number beyond 32 bits.
    fn member_names(&mut self, ty: TypeId) -> Rc<[Option<String>]> {
        let schema = self.schema;
        let kind = self.schema.kind(ty);
        let name_all = || {
            let members = kind.members().iter().enumerate().map(|(index, member)| {
                let is_broken = matches!(schema.kind(member.ty), Kind::Broken(_));
                let is_ambiguous = || takes_any_tag(schema, member.ty) && needs_distinct_tag(kind, index);
                (&member.name, !is_broken && !is_ambiguous())
            });
            let numbers = kind.named_numbers().iter().map(|named| (&named.name, named.number.to_i32().is_some()));
            let mut names = NameTable::of_members();
            members.chain(numbers).map(|(name, is_kept)| is_kept.then(|| names.fresh(&identifier(name)))).collect()
        };
        Rc::clone(self.members.entry(schema[ty].shape).or_insert_with(name_all))
    }
}

/// Whether the type is the record of a class's attributes. That is sent as CMIP's `SET OF Attribute`.
pub(super) fn is_attribute_list(schema: &Schema, ty: TypeId) -> bool {
    matches!(schema.kind(ty), Kind::Record { .. }) && schema[ty].tag.is_none()
}

/// Whether TTCN-3 distinguishes types of this kind by their names, so that each needs a definition.
pub(super) fn is_structured(kind: &Kind) -> bool {
    matches!(kind, Kind::Record { .. } | Kind::List { .. } | Kind::Choice(_) | Kind::Enumerated(_))
}

/// Whether a value of this type may contain a REAL. The export avoids decoding such values, because Titan 8.2 cannot
/// decode a REAL in base 2, and drops the sign of one in base 10.
pub(super) fn may_hold_real(schema: &Schema, ty: TypeId) -> bool {
    let mut seen = FxHashSet::default();
    let mut pending = vec![ty];
    while let Some(ty) = pending.pop() {
        match schema.kind(ty) {
            Kind::Real => return true,
            _ if !seen.insert(schema[ty].shape) || is_attribute_list(schema, ty) => {}
            Kind::List { element, .. } => pending.push(*element),
            kind => pending.extend(kind.members().iter().map(|member| member.ty)),
        }
    }
    false
}

/// Whether a string type is newer than the ASN.1 of 2002. The module writes such a type as a `UTF8String` with the
/// type's own tag.
pub(super) fn is_newer_than_2002(kind: StringKind) -> bool {
    use StringKind::{Date, DateTime, Duration, OidIri, RelativeOidIri, Time, TimeOfDay};
    matches!(kind, Time | Date | TimeOfDay | DateTime | Duration | OidIri | RelativeOidIri)
}

fn tags(schema: &Schema, ty: TypeId) -> Vec<Tag> {
    schema[ty].wrappers.iter().copied().chain(schema[ty].tag).collect()
}

/// The keyword with which the module writes a type's structure, and the universal tag of that keyword.
fn keyword(schema: &Schema, ty: TypeId) -> (&'static str, Option<Tag>) {
    let built_in = |keyword| (keyword, schema.built_in(keyword).and_then(|ty| schema[ty].tag));
    match *schema.kind(ty) {
        Kind::Record { is_set: true, .. } | Kind::List { is_set: true, .. } => ("SET", Some(Tag::SET)),
        Kind::Record { .. } | Kind::List { .. } => ("SEQUENCE", Some(Tag::SEQUENCE)),
        Kind::Enumerated(_) => ("ENUMERATED", Some(Tag::ENUMERATED)),
        Kind::Choice(_) => ("CHOICE", None),
        Kind::Open | Kind::Broken(_) => ("ANY", None),
        // TTCN-3 has no notation for a RELATIVE-OID value.
        Kind::RelativeOid => built_in("OCTET STRING"),
        Kind::Text(kind) if is_newer_than_2002(kind) => built_in("UTF8String"),
        ref plain => built_in(plain.keyword()),
    }
}

/// Whether a value of this type may begin with any tag, as that of an untagged open type does.
fn takes_any_tag(schema: &Schema, ty: TypeId) -> bool {
    schema[ty].outer_tag().is_none()
        && match schema.kind(ty) {
            Kind::Choice(alternatives) => matches!(&*alternatives.items, [only] if takes_any_tag(schema, only.ty)),
            kind => matches!(kind, Kind::Open),
        }
}

/// Whether a decoder must tell this member from another by its tag.
fn needs_distinct_tag(kind: &Kind, index: usize) -> bool {
    let (before, after) = kind.members().split_at(index);
    match kind {
        Kind::Record { is_set: false, .. } => {
            before.last().is_some_and(Component::may_be_missing) || after.len() > 1 && after[0].may_be_missing()
        }
        _ => kind.members().len() > 1,
    }
}
