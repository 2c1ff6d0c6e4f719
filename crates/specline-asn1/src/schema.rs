//! All the types and values of a set of modules, resolved.

use std::ops::Index;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_source::{Diagnostic, MAX_NESTING, Outcome, SourceFile, Span};

use crate::mib::Mib;
use crate::notation;

use crate::table::Table;
use crate::{
    Component, Constraint, ConstraintRule, DefaultId, Kind, Members, Name, Oid, Origin, Presence, ShapeId, Tag, Type,
    TypeId, Value,
};

/// Identifies a module in its [`Schema`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleId(pub(crate) u32);

/// A resolved module.
#[derive(Debug)]
pub struct ModuleInfo {
    /// Its name in each file that holds a copy of it.
    pub copies: Vec<Span>,
    /// Its object identifier.
    pub oid: Option<Oid>,
    /// Whether it is the user's or built in.
    pub origin: Origin,
    /// Its tag default, such as `IMPLICIT TAGS`.
    pub tag_default: &'static str,
    /// Whether it says `EXTENSIBILITY IMPLIED`.
    pub implies_extensibility: bool,
    /// What it defines, in the order written.
    pub definitions: Vec<(Span, Definition)>,
    /// The whole text of each of `definitions`.
    pub texts: Vec<Span>,
    /// Whether it is a MIB.
    pub is_mib: bool,
    /// What it says with SMI's macros, until that is [taken](Schema::take_mibs).
    pub(crate) mib: Option<Mib>,
    /// Where each name that it defines or imports is defined.
    pub(crate) visible: FxHashMap<Name, Outcome<(ModuleId, usize)>>,
}

impl ModuleInfo {
    /// Its name.
    pub fn name(&self) -> &str {
        self.copies[0].text()
    }
}

/// What a name stands for.
#[derive(Clone, Debug)]
pub enum Definition {
    /// A type. It may be [`Kind::Broken`].
    Type(TypeId),
    /// A value, with its type.
    Value(Outcome<(TypeId, Value)>),
    /// A type that has parameters.
    ParameterisedType,
    /// A class, object, object set, macro or parameterised definition, with words that say which. Only other
    /// definitions can use these.
    Other(&'static str),
}

/// All the types and values of a set of modules. A definition that could not be resolved is included, with its error.
#[derive(Debug, Default)]
pub struct Schema {
    pub(crate) modules: Vec<ModuleInfo>,
    pub(crate) types: Vec<Type>,
    pub(crate) shapes: Vec<Kind>,
    pub(crate) constraints: Vec<Constraint>,
    pub(crate) defaults: Vec<Outcome<Value>>,
    pub(crate) tables: Vec<Table>,
    pub(crate) built_in: FxHashMap<&'static str, TypeId>,
    /// Whether any type has an encoding instruction for PER.
    pub(crate) has_per_instructions: bool,
    syntaxes: FxHashMap<Oid, TypeId>,
    /// The constraints that [`Schema::narrowed`] added, ascending.
    narrowings: Vec<u32>,
    /// One for each of `types`.
    pub(crate) per_layouts: Vec<crate::per::LayoutCache>,
    pub(crate) oer_layouts: Vec<crate::oer::LayoutCache>,
}

impl Schema {
    /// Every module.
    pub fn modules(&self) -> impl Iterator<Item = (ModuleId, &ModuleInfo)> {
        (0..).map(ModuleId).zip(&self.modules)
    }

    /// The definition of `name`, if `module` defines or imports it.
    pub fn lookup(&self, module: ModuleId, name: &str) -> Option<Outcome<&(Span, Definition)>> {
        let place = self[module].visible.get(name)?.clone();
        Some(place.map(|(module, index)| &self[module].definitions[index]))
    }

    /// A built-in type, such as `INTEGER` or `OCTET STRING`.
    pub fn built_in(&self, keyword: &str) -> Option<TypeId> {
        self.built_in.get(keyword).copied()
    }

    /// The structure of a type.
    #[inline]
    pub fn kind(&self, ty: TypeId) -> &Kind {
        &self.shapes[self[ty].shape.0 as usize]
    }

    /// The type of a list's elements, or of the value inside a string.
    pub fn inner_level(&self, ty: TypeId) -> Option<TypeId> {
        self.kind(ty).element().or_else(|| Some(self.contained(ty)?.ty))
    }

    /// The type itself, then its [inner level](Self::inner_level) if it has one, and so on. Those add no name to a
    /// path, so all these types have the same path.
    pub fn levels(&self, ty: TypeId) -> impl Iterator<Item = TypeId> {
        std::iter::successors(Some(ty), |&ty| self.inner_level(ty)).take(MAX_NESTING)
    }

    /// The type's name, or its keyword if it has no name.
    pub fn type_name(&self, ty: TypeId) -> &str {
        self[ty].name.as_ref().map_or_else(|| self.kind(ty).keyword(), |name| &name.name)
    }

    /// The type's name as `Module.Type`, or its plain name if no module defines it.
    pub fn qualified_name(&self, ty: TypeId) -> String {
        match self[ty].name.as_ref().and_then(|name| name.module) {
            Some(module) => format!("{}.{}", self[module].name(), self.type_name(ty)),
            None => self.type_name(ty).to_owned(),
        }
    }

    /// The type's constraints. A value must meet all of them.
    pub fn constraints(&self, ty: TypeId) -> impl Iterator<Item = &Constraint> {
        self[ty].constraints.iter().map(|&index| &self.constraints[index as usize])
    }

    /// The constraints that a module gives the type. Only these can change its encoding.
    pub(crate) fn written_constraints(&self, ty: TypeId) -> impl Iterator<Item = &Constraint> {
        let written = self[ty].constraints.iter().filter(|index| self.narrowings.binary_search(index).is_err());
        written.map(|&index| &self.constraints[index as usize])
    }

    /// The structure of every type, each once.
    pub fn kinds(&self) -> &[Kind] {
        &self.shapes
    }

    /// The error that makes this type unusable, if any. Errors in its components and elements do not count.
    pub fn fault(&self, ty: TypeId) -> Option<&Diagnostic> {
        if let Kind::Broken(cause) = self.kind(ty) {
            return Some(cause);
        }
        self.constraints(ty).find_map(|constraint| match &constraint.rule {
            ConstraintRule::Broken(cause) => Some(cause),
            _ => None,
        })
    }

    /// The value that a component has when it is left out, if it has one that could be read.
    pub fn default_of(&self, component: &Component) -> Option<&Value> {
        if let Presence::Default(default) = component.presence { self[default].as_ref().ok() } else { None }
    }

    /// Records that an open type identified by `identifier` holds a value of `syntax`. The first registration wins.
    pub fn register(&mut self, identifier: Oid, syntax: TypeId) {
        self.syntaxes.entry(identifier).or_insert(syntax);
    }

    /// The syntax registered for an identifier.
    pub fn registered(&self, identifier: &Oid) -> Option<TypeId> {
        self.syntaxes.get(identifier).copied()
    }

    /// Whether a text is in the module that defines `EXTERNAL` and the like. That module is the first.
    pub(crate) fn is_in_prelude(&self, span: &Span) -> bool {
        self.modules.first().is_some_and(|prelude| std::sync::Arc::ptr_eq(prelude.copies[0].file(), span.file()))
    }

    pub(crate) fn add_type(&mut self, ty: Type) -> TypeId {
        self.types.push(ty);
        self.per_layouts.push(Default::default());
        self.oer_layouts.push(Default::default());
        TypeId(self.types.len() as u32 - 1)
    }

    /// Adds a record type with these components, all optional. It groups values that are sent separately, such as the
    /// attributes of a CREATE, and is never encoded itself.
    pub fn add_record(
        &mut self,
        span: &Span,
        components: impl Iterator<Item = (Name, Span, Outcome<TypeId>)>,
    ) -> TypeId {
        let kind = self.record_of(components, Presence::Optional);
        self.add_shape(span, kind, None)
    }

    /// Adds a SEQUENCE with these components, all mandatory.
    pub fn add_sequence(
        &mut self,
        span: &Span,
        components: impl Iterator<Item = (Name, Span, Outcome<TypeId>)>,
    ) -> TypeId {
        let kind = self.record_of(components, Presence::Required);
        self.add_shape(span, kind, Some(Tag::SEQUENCE))
    }

    fn record_of(
        &mut self,
        components: impl Iterator<Item = (Name, Span, Outcome<TypeId>)>,
        presence: Presence,
    ) -> Kind {
        let component = |(name, span, ty): (Name, Span, Outcome<TypeId>)| {
            let ty = ty.unwrap_or_else(|cause| self.add_shape(&span, Kind::Broken(cause), None));
            Component {
                name,
                is_named: true,
                span,
                ty,
                presence,
                is_addition: false,
                group: None,
                follows_additions: false,
            }
        };
        let components = Members { items: components.map(component).collect(), extensible: false };
        Kind::Record { is_set: false, components }
    }

    /// Adds a type like `base` that has only these of its values.
    pub fn add_values(&mut self, base: TypeId, values: impl IntoIterator<Item = Value>) -> TypeId {
        let values: Vec<Value> = values.into_iter().collect();
        let text = format!("({})", values.iter().map(|value| notation::to_string(self, base, value)).join(" | "));
        let span = SourceFile::new("(built in)", text.as_str()).span(0..text.len());
        let mut ty = Type { name: None, span: span.clone(), ..self[base].clone() };
        ty.constraints.push(self.constraints.len() as u32);
        let rule = ConstraintRule::Union(values.into_iter().map(ConstraintRule::Value).collect());
        self.constraints.push(Constraint { span, rule });
        self.add_type(ty)
    }

    /// Takes out what each MIB module says with its macros.
    pub fn take_mibs(&mut self) -> Vec<(ModuleId, Mib)> {
        (0..).map(ModuleId).zip(&mut self.modules).filter_map(|(id, module)| Some((id, module.mib.take()?))).collect()
    }

    /// Adds a type that no module defines.
    pub fn add_shape(&mut self, span: &Span, kind: Kind, tag: Option<Tag>) -> TypeId {
        let shape = ShapeId(self.shapes.len() as u32);
        self.shapes.push(kind);
        self.add_type(Type {
            name: None,
            span: span.clone(),
            shape,
            wrappers: vec![],
            tag,
            role: None,
            convention: None,
            constraints: vec![],
            per_instruction: None,
            relation: None,
        })
    }

    /// Adds a type that is encoded like `base`, and has only those of its values that are also values of `subset`.
    pub fn narrowed(&mut self, base: TypeId, subset: TypeId) -> TypeId {
        let mut ty = self[base].clone();
        ty.constraints.push(self.constraints.len() as u32);
        self.narrowings.push(self.constraints.len() as u32);
        let rule =
            self.fault(subset).map_or(ConstraintRule::Includes(subset), |cause| ConstraintRule::Broken(cause.clone()));
        self.constraints.push(Constraint { span: self[subset].span.clone(), rule });
        self.add_type(ty)
    }
}

impl Index<TypeId> for Schema {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.types[id.0 as usize]
    }
}

impl Index<ModuleId> for Schema {
    type Output = ModuleInfo;

    fn index(&self, id: ModuleId) -> &ModuleInfo {
        &self.modules[id.0 as usize]
    }
}

impl Index<DefaultId> for Schema {
    type Output = Outcome<Value>;

    fn index(&self, id: DefaultId) -> &Outcome<Value> {
        &self.defaults[id.0 as usize]
    }
}
