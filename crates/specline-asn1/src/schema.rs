//! All the types and values of a set of modules, resolved.

use std::ops::Index;

use rustc_hash::FxHashMap;
use specline_source::{Diagnostic, MAX_NESTING, Outcome, Span};

use crate::types::Table;
use crate::{
    Component, Constraint, DefaultId, Kind, Members, Name, Oid, Origin, Presence, Rule, ShapeId, Tag, Type, TypeId,
    Value,
};

/// A module in its [`Schema`].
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
    /// What it defines, in the order written.
    pub definitions: Vec<(Span, Definition)>,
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
    /// A class, object, object set, macro or parameterised definition, which only other definitions use.
    Other(&'static str),
}

/// All the types and values of a set of modules. What could not be resolved is there too, with its cause.
#[derive(Debug, Default)]
pub struct Schema {
    pub(crate) modules: Vec<ModuleInfo>,
    pub(crate) types: Vec<Type>,
    pub(crate) shapes: Vec<Kind>,
    pub(crate) constraints: Vec<Constraint>,
    pub(crate) defaults: Vec<Outcome<Value>>,
    pub(crate) tables: Vec<Table>,
    pub(crate) built_in: FxHashMap<&'static str, TypeId>,
    syntaxes: FxHashMap<Oid, TypeId>,
}

impl Schema {
    /// Every module.
    pub fn modules(&self) -> impl Iterator<Item = (ModuleId, &ModuleInfo)> {
        (0..).map(ModuleId).zip(&self.modules)
    }

    /// What `name` means in a module that defines or imports it, and where it is defined.
    pub fn lookup(&self, module: ModuleId, name: &str) -> Option<Outcome<&(Span, Definition)>> {
        let place = self[module].visible.get(name)?.clone();
        Some(place.map(|(module, index)| &self[module].definitions[index]))
    }

    /// A type of ASN.1's own, such as `INTEGER` or `OCTET STRING`.
    pub fn built_in(&self, keyword: &str) -> Option<TypeId> {
        self.built_in.get(keyword).copied()
    }

    /// The structure of a type.
    #[inline]
    pub fn kind(&self, ty: TypeId) -> &Kind {
        &self.shapes[self[ty].shape.0 as usize]
    }

    /// A type, and if it is a list its elements' type, and so on: all that stands at one path.
    pub fn levels(&self, ty: TypeId) -> impl Iterator<Item = TypeId> {
        std::iter::successors(Some(ty), |&ty| self.kind(ty).element()).take(MAX_NESTING)
    }

    /// Its name, or else its keyword.
    pub fn type_name(&self, ty: TypeId) -> &str {
        self[ty].name.as_ref().map_or_else(|| self.kind(ty).keyword(), |name| &name.name)
    }

    /// Its name with its module's before it.
    pub fn qualified_name(&self, ty: TypeId) -> String {
        match self[ty].name.as_ref().and_then(|name| name.module) {
            Some(module) => format!("{}.{}", self[module].name(), self.type_name(ty)),
            None => self.type_name(ty).to_owned(),
        }
    }

    /// Its constraints, all of which a value must meet.
    pub fn constraints(&self, ty: TypeId) -> impl Iterator<Item = &Constraint> {
        self[ty].constraints.iter().map(|&index| &self.constraints[index as usize])
    }

    /// Why the type itself cannot be used, if it cannot. Its parts have their own answers.
    pub fn fault(&self, ty: TypeId) -> Option<&Diagnostic> {
        if let Kind::Broken(cause) = self.kind(ty) {
            return Some(cause);
        }
        self.constraints(ty).find_map(|constraint| match &constraint.rule {
            Rule::Broken(cause) => Some(cause),
            _ => None,
        })
    }

    /// The value that a component has when it is left out, if it has one that could be read.
    pub fn default_of(&self, component: &Component) -> Option<&Value> {
        if let Presence::Default(default) = component.presence { self[default].as_ref().ok() } else { None }
    }

    /// Says that an open type identified by `identifier` holds a `syntax`. The first to say so is kept.
    pub fn register(&mut self, identifier: Oid, syntax: TypeId) {
        self.syntaxes.entry(identifier).or_insert(syntax);
    }

    /// The syntax registered for an identifier.
    pub fn registered(&self, identifier: &Oid) -> Option<TypeId> {
        self.syntaxes.get(identifier).copied()
    }

    pub(crate) fn add_type(&mut self, ty: Type) -> TypeId {
        self.types.push(ty);
        TypeId(self.types.len() as u32 - 1)
    }

    /// A record of these components, all optional, for naming values that travel apart. It is never encoded.
    pub fn add_record(
        &mut self,
        span: &Span,
        components: impl Iterator<Item = (Name, Span, Outcome<TypeId>)>,
    ) -> TypeId {
        let component = |(name, span, ty): (Name, Span, Outcome<TypeId>)| {
            let ty = ty.unwrap_or_else(|cause| self.add_shape(&span, Kind::Broken(cause), None));
            Component {
                name,
                is_named: true,
                span,
                ty,
                presence: Presence::Optional,
                is_addition: false,
                group: None,
                follows_additions: false,
            }
        };
        let components = Members { items: components.map(component).collect(), extensible: false };
        self.add_shape(span, Kind::Record { is_set: false, components }, None)
    }

    /// A type that no module defines.
    pub fn add_shape(&mut self, span: &Span, kind: Kind, tag: Option<Tag>) -> TypeId {
        let (name, span, shape) = (None, span.clone(), ShapeId(self.shapes.len() as u32));
        self.shapes.push(kind);
        self.add_type(Type {
            name,
            span,
            shape,
            wrappers: vec![],
            tag,
            role: None,
            constraints: vec![],
            relation: None,
        })
    }

    /// A type encoded as `base`, with only those of its values that `subset` has too.
    pub fn narrowed(&mut self, base: TypeId, subset: TypeId) -> TypeId {
        let mut ty = self[base].clone();
        ty.constraints.push(self.constraints.len() as u32);
        let rule = self.fault(subset).map_or(Rule::Includes(subset), |cause| Rule::Broken(cause.clone()));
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
