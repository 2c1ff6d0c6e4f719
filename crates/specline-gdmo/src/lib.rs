//! Reads a folder of GDMO (X.722), ASN.1 and MIB files, as the vendor wrote them, into one resolved [`Model`].
//!
//! [`Definitions`] finds and parses the files, and [`Definitions::resolve`] looks up every name in them. An error does
//! not stop this: a broken definition stays in the model and carries the error that broke it.

mod ast;
mod bindings;
mod catalog;
mod distances;
mod document;
mod editions;
mod failures;
mod files;
pub mod grammar;
mod inherit;
mod lookup;
pub mod m3100;
mod mib;
mod model;
mod name;
mod packages;
mod parameters;
mod received;
mod references;
mod resolve;
mod scope;
mod subset;
mod templates;
pub mod x721;

pub use ast::{Label, Qualifier, TemplateKind};
pub use editions::DefinitionLookup;
pub use files::{CheckResult, Definitions, is_definition_file};
pub use mib::{IndexPart, MibClass};
pub use model::{Counts, Document, DocumentId, Id, Model, Template};
pub use name::{Names, ObjectName, Rdn};
pub use packages::{Capabilities, PackageList};
pub use parameters::MisplacedParameter;
pub use received::{Conformance, ValueRole};
pub use scope::ModelScope;
pub use subset::NeededFile;
pub use templates::{
    Access, Action, Attribute, AttributeGroup, Behaviour, Class, ClassMember, ContainedObjects, Field, Head,
    MatchingRule, Mention, NameBinding, Notification, Package, PackageUse, Parameter, ParameterContext, Wording,
};
