//! A folder of GDMO (X.722) and ASN.1, read as it is into one resolved [`Model`].

mod ast;
mod bindings;
mod catalog;
mod document;
mod files;
pub mod grammar;
mod inherit;
mod lookup;
mod model;
mod name;
mod neighbourhood;
mod packages;
mod parameters;
mod references;
mod resolve;
mod scope;
mod subset;
mod templates;
pub mod x721;

pub use ast::{Label, Qualifier, TemplateKind};
pub use files::{Checked, Definitions, is_definition_file};
pub use model::{Counts, Document, DocumentId, Id, Model, Template};
pub use name::{Names, ObjectName, Rdn};
pub use packages::{Capabilities, PackageList};
pub use parameters::MisplacedParameter;
pub use scope::ModelScope;
pub use subset::NeededFile;
pub use templates::{
    Access, Action, Attribute, AttributeGroup, Behaviour, Class, ContainedObjects, Field, Head, MatchingRule,
    NameBinding, Notification, Offer, Package, PackageUse, Parameter, ParameterContext,
};
