//! The resolved model: its documents, and its templates by kind.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::Index;
use std::sync::OnceLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_asn1::{Component, Definition, Oid, Origin, Schema};
use specline_source::{Diagnostic, Span};

use crate::failures::FailureAlternatives;
use crate::lookup::Directory;
use crate::mib::MibFacts;
use crate::{
    Action, Attribute, AttributeGroup, Behaviour, Class, Field, Head, NameBinding, Notification, Package, Parameter,
    TemplateKind,
};

/// The resolved definitions of a folder. A broken definition is included, and carries the error that broke it.
#[derive(Debug, Default)]
pub struct Model {
    /// The ASN.1 types and values.
    pub schema: Schema,
    /// Every problem in the user's files, sorted by place. Each cause is reported once.
    pub problems: Vec<Diagnostic>,
    /// A digest of the text of the user's files. Line endings do not affect it.
    pub digest: u64,
    /// The files in the user's folders that were not read, because they hold no definitions or have another extension.
    pub passed_over: Vec<std::path::PathBuf>,
    pub(crate) directory: Directory,
    pub(crate) registers: Registers,
    pub(crate) failures: FailureAlternatives,
    pub(crate) mib: MibFacts,
    pub(crate) classes: Vec<Class>,
    pub(crate) packages: Vec<Package>,
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) groups: Vec<AttributeGroup>,
    pub(crate) actions: Vec<Action>,
    pub(crate) notifications: Vec<Notification>,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) bindings: Vec<NameBinding>,
    pub(crate) behaviours: Vec<Behaviour>,
}

/// Identifies a document in its [`Model`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DocumentId(pub(crate) usize);

/// A GDMO document.
#[derive(Debug)]
pub struct Document {
    /// Where the document starts, in each file that holds a copy of it.
    pub copies: Vec<Span>,
    /// The name that it gives itself, then its aliases.
    pub names: Vec<String>,
    /// Whether it is the user's or built in.
    pub origin: Origin,
    pub(crate) oids: Vec<Oid>,
    pub(crate) has_templates: bool,
}

impl Document {
    /// The names of the files that hold it.
    pub(crate) fn file_names(&self) -> impl Iterator<Item = &str> {
        self.copies.iter().filter_map(|copy| copy.file().path().file_name()?.to_str())
    }

    /// The name for the document in messages: its file's name, or its declared name if it is built in.
    pub fn title(&self) -> &str {
        let own = self.names.first().filter(|_| self.origin == Origin::BuiltIn);
        own.map(String::as_str).or(self.file_names().next()).unwrap_or_default()
    }
}

/// Identifies a template of kind `T` in its [`Model`].
pub struct Id<T>(pub(crate) usize, pub(crate) PhantomData<fn() -> T>);

/// What the nine kinds of template have in common.
pub trait Template: Sized {
    /// Which kind it is.
    const KIND: TemplateKind;

    /// Its label, document and registration.
    fn head(&self) -> &Head;

    /// All the model's templates of this kind.
    fn all(model: &Model) -> &[Self];

    /// The index of this kind's templates by registration. Use [`Model::registered_as`] instead.
    #[doc(hidden)]
    fn register(model: &Model) -> &Register<Self>;
}

/// An index of the templates of one kind by object identifier. It is built on first use, to keep loading fast.
type Register<T> = OnceLock<FxHashMap<Oid, Vec<Id<T>>>>;

macro_rules! templates {
    ($($kind:ident in $field:ident),*) => {$(
        impl Template for $kind {
            const KIND: TemplateKind = TemplateKind::$kind;

            fn head(&self) -> &Head {
                &self.head
            }

            fn all(model: &Model) -> &[Self] {
                &model.$field
            }

            fn register(model: &Model) -> &Register<Self> {
                &model.registers.$field
            }
        }
        )*

        #[derive(Debug, Default)]
        pub(crate) struct Registers {
            $($field: Register<$kind>,)*
        }

        impl Model {
            /// The head of the template at `index` among those of its kind.
            pub fn head_of(&self, kind: TemplateKind, index: usize) -> &Head {
                match kind {
                    $(TemplateKind::$kind => &self.$field[index].head,)*
                }
            }

            /// The head of every template, with its kind.
            pub fn heads(&self) -> impl Iterator<Item = (TemplateKind, &Head)> {
                std::iter::empty()$(.chain(self.$field.iter().map(|template| (TemplateKind::$kind, &template.head))))*
            }
        }
    };
}

templates!(
    Class in classes, Package in packages, Attribute in attributes, AttributeGroup in groups, Action in actions,
    Notification in notifications, Parameter in parameters, NameBinding in bindings, Behaviour in behaviours
);

/// How much the user's files define.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "each counts what it is named for")]
pub struct Counts {
    pub classes: usize,
    pub attributes: usize,
    pub actions: usize,
    pub notifications: usize,
    pub modules: usize,
    pub types: usize,
}

impl Model {
    /// Every template of a kind.
    pub fn all<'a, T: Template + 'a>(&'a self) -> impl Iterator<Item = (Id<T>, &'a T)> {
        T::all(self).iter().enumerate().map(|(index, template)| (Id::new(index), template))
    }

    /// The templates of a kind that are registered as `oid`, the user's first. A folder may hold several editions.
    pub fn registered_as<T: Template>(&self, oid: &Oid) -> &[Id<T>] {
        let register = T::register(self).get_or_init(|| {
            let mut register = FxHashMap::<Oid, Vec<Id<T>>>::default();
            for (id, template) in self.all::<T>().sorted_by_key(|(_, template)| !self.is_users(template.head())) {
                if let Some(oid) = template.head().known_oid() {
                    register.entry(oid.clone()).or_default().push(id);
                }
            }
            register
        });
        register.get(oid).map_or(&[], Vec::as_slice)
    }

    /// The template that `oid` means in a CMIP message: the first of [`Model::registered_as`].
    pub fn registered<T: Template>(&self, oid: &Oid) -> Option<&T> {
        self.registered_as(oid).first().map(|&id| &self[id])
    }

    /// The label of the template that is registered as `oid`, or the dotted identifier if there is none.
    pub fn label_of<T: Template>(&self, oid: &Oid) -> String {
        self.registered::<T>(oid).map_or_else(|| oid.to_string(), |template| template.head().name().to_owned())
    }

    /// Whether a template comes from the user's files, and is not built in.
    pub fn is_users(&self, head: &Head) -> bool {
        self[head.document].origin != Origin::BuiltIn
    }

    /// How much the user's files define.
    pub fn counts(&self) -> Counts {
        let templates = |kind| self.heads().filter(|&(own, head)| own == kind && self.is_users(head)).count();
        let modules =
            || self.schema.modules().map(|(_, module)| module).filter(|module| module.origin != Origin::BuiltIn);
        let is_type =
            |definition: &Definition| matches!(definition, Definition::Type(_) | Definition::ParameterisedType);
        Counts {
            classes: templates(TemplateKind::Class),
            attributes: templates(TemplateKind::Attribute) - self.mib.naming_attributes,
            actions: templates(TemplateKind::Action),
            notifications: templates(TemplateKind::Notification),
            modules: modules().count(),
            types: modules()
                .flat_map(|module| &module.definitions)
                .filter(|(_, definition)| is_type(definition))
                .count(),
        }
    }

    /// The name bindings under which an object of `class` can be named.
    pub fn bindings_of(&self, class: Id<Class>) -> impl Iterator<Item = &NameBinding> {
        self.bindings.iter().filter(move |binding| {
            binding.subordinate.as_ref().is_ok_and(|&bound| {
                bound == class || binding.subordinate_subclasses && self[class].ancestors.contains(&bound)
            })
        })
    }

    /// Each attribute of a class, with the component that stands for it in the class's `attribute_record`.
    pub fn record_fields(&self, class: Id<Class>) -> impl Iterator<Item = (&Component, &Field)> + Clone {
        let Class { attribute_record, fields, .. } = &self[class];
        attribute_record.iter().flat_map(|&record| self.schema.kind(record).members()).zip(fields)
    }

    /// Whether `class` is `ancestor` or is derived from it.
    pub fn is_a(&self, class: Id<Class>, ancestor: Id<Class>) -> bool {
        class == ancestor || self[class].ancestors.contains(&ancestor)
    }

    /// The identifiers of a class and its subclasses.
    pub fn family(&self, wanted: Id<Class>) -> Vec<Oid> {
        let classes = self.all::<Class>().filter(|&(id, _)| self.is_a(id, wanted));
        classes.filter_map(|(_, class)| class.head.known_oid().cloned()).collect()
    }
}

impl<T: Template> Index<Id<T>> for Model {
    type Output = T;

    fn index(&self, id: Id<T>) -> &T {
        &T::all(self)[id.0]
    }
}

impl Index<DocumentId> for Model {
    type Output = Document;

    fn index(&self, id: DocumentId) -> &Document {
        &self.directory.documents[id.0]
    }
}

impl<T> Id<T> {
    pub(crate) fn new(index: usize) -> Self {
        Self(index, PhantomData)
    }

    /// The template's index among those of its kind.
    pub fn index(self) -> usize {
        self.0
    }
}

// These traits are written by hand because deriving them would require `T` to implement them too.
impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Id<T> {}

impl<T> PartialOrd for Id<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for Id<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

impl<T> Hash for Id<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T> fmt::Debug for Id<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}
