//! Makes templates of SNMP's MIB modules, so that nothing above this crate need know which notation a model had.
//!
//! A table's entry or a group of scalars becomes a class, and its objects become attributes. A folder often defines one
//! object twice, as RFC1213-MIB and IF-MIB both define `ifDescr`. An agent has it once, so only the newest counts.

mod classes;
mod names;
mod packages;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_asn1::mib::{MibDefinition, MibSubject};
use specline_asn1::{Definition, ModuleId, Name, Oid, Origin, TypeId, Value};
use specline_source::{Diagnostic, SourceFile, Span, Topic};

use crate::lookup::Entry;
use crate::{Attribute, Behaviour, Class, Document, DocumentId, Head, Id, Model, TemplateKind, Wording};

/// What a MIB says of a class, beyond what a GDMO template could.
#[derive(Debug)]
pub struct MibClass {
    /// The attribute that stands for the whole index in a name, as `ifEntry` does in `/ifEntry=1`.
    pub naming: Id<Attribute>,
    /// The parts of its `INDEX`. A group of scalars has none.
    pub index: Vec<IndexPart>,
    /// Its column of the type `RowStatus`.
    pub status: Option<Id<Attribute>>,
    /// Whether an agent may keep that column read-only, so that no manager can create or delete a row.
    pub may_have_fixed_rows: bool,
    /// The classes whose entries `AUGMENTS` this one. They have a row for each of its rows.
    pub augmentations: Vec<Id<Class>>,
}

/// One part of a table's index.
#[derive(Clone, Debug)]
pub struct IndexPart {
    /// Its descriptor.
    pub name: Name,
    /// The object that it is, unless the `INDEX` has only a type.
    pub object: Option<Oid>,
    /// Its syntax.
    pub syntax: TypeId,
    /// Whether it is sent without its length.
    pub is_implied: bool,
}

/// What a model keeps of its MIBs.
#[derive(Debug, Default)]
pub(crate) struct MibFacts {
    pub classes: BTreeMap<Id<Class>, MibClass>,
    /// How many attributes only name objects. They are not counted among the user's.
    pub naming_attributes: usize,
}

impl Model {
    /// What its MIB says of a class. `None` for a class of GDMO.
    pub fn mib_class(&self, class: Id<Class>) -> Option<&MibClass> {
        self.mib.classes.get(&class)
    }
}

/// A definition that counts, with its module's document.
#[derive(Clone, Copy)]
struct Defined<'m> {
    document: DocumentId,
    definition: &'m MibDefinition,
}

struct Translator<'t> {
    model: &'t mut Model,
    /// The definitions that count, in the order written.
    definitions: Vec<Defined<'t>>,
    by_oid: FxHashMap<&'t [u128], Defined<'t>>,
    /// The descriptor of each node of the tree.
    descriptors: FxHashMap<Oid, Span>,
    attributes: FxHashMap<&'t Oid, Id<Attribute>>,
    members: classes::Members<'t>,
}

/// Adds the templates of all the model's MIB modules. The classes still lack what [`crate::inherit`] adds.
pub(crate) fn translate(model: &mut Model) {
    let mibs = model.schema.take_mibs().into_iter();
    let mibs = mibs.filter(|(module, _)| model.schema[*module].origin != Origin::BuiltIn).collect_vec();
    let documents = mibs.iter().map(|(module, _)| add_document(model, *module)).collect_vec();
    let newest_first = mibs.iter().zip(&documents).sorted_by_key(|((_, mib), _)| Reverse(&mib.updated));
    let mut by_oid = FxHashMap::<&[u128], Defined<'_>>::default();
    let mut descriptors = FxHashMap::default();
    for ((module, mib), &document) in newest_first {
        for definition in &mib.definitions {
            let first = by_oid.entry(definition.oid.arcs()).or_insert(Defined { document, definition }).definition;
            model.problems.extend(clash(first, definition));
        }
        for (name, definition) in &model.schema[*module].definitions {
            if let Definition::Value(Ok((_, Value::Oid(oid)))) = definition {
                descriptors.entry(oid.clone()).or_insert_with(|| name.clone());
            }
        }
    }
    let written = mibs.iter().flat_map(|(_, mib)| &mib.definitions);
    let counting =
        written.filter_map(|own| Some(by_oid[own.oid.arcs()]).filter(|first| std::ptr::eq(first.definition, own)));
    let definitions = counting.collect();
    let mut translator = Translator {
        model,
        definitions,
        by_oid,
        descriptors,
        attributes: FxHashMap::default(),
        members: Default::default(),
    };
    translator.add_classes();
    translator.add_packages();
}

fn add_document(model: &mut Model, module: ModuleId) -> DocumentId {
    let module = &model.schema[module];
    let names = vec![module.name().to_owned()];
    let document =
        Document { copies: module.copies.clone(), names, origin: module.origin, oids: vec![], has_templates: true };
    let directory = &mut model.directory;
    let id = DocumentId(directory.documents.len());
    directory.index.add(id, &document);
    directory.documents.push(document);
    directory.by_document.push(vec![]);
    id
}

/// The warning for an object or notification that is left out, because one of another name has its identifier.
fn clash(first: &MibDefinition, other: &MibDefinition) -> Option<Diagnostic> {
    let is_tested = matches!(other.subject, MibSubject::Object(_) | MibSubject::Notification(_));
    (is_tested && first.name.text() != other.name.text()).then(|| {
        let message =
            format!("`{}` is left out, since `{}` is {} too", other.name.text(), first.name.text(), other.oid);
        Diagnostic::warning(Topic::Ambiguous, &other.name, message)
            .related(&first.name, "this one counts")
            .hint("`USE` only the modules that the agent has")
    })
}

/// A label or a piece of prose that no module spells out.
fn made_up(text: &str) -> Span {
    SourceFile::new("(built in)/mib", text).span(0..text.len())
}

/// The identifier of the node above.
fn parent(oid: &Oid) -> &[u128] {
    oid.arcs().split_last().map_or(&[], |(_, above)| above)
}

impl Translator<'_> {
    /// The head of the template for a definition. Its `DESCRIPTION` becomes a behaviour.
    fn head(&mut self, Defined { document, definition }: Defined<'_>) -> Head {
        let mut head = plain_head(&definition.name, document, Some(definition.oid.clone()));
        if let Some(text) = &definition.description {
            head.behaviours.push(Id::new(self.model.behaviours.len()));
            let own = plain_head(&definition.name, document, None);
            self.model.behaviours.push(Behaviour { head: own, text: Some(text.clone()) });
        }
        let remarks = definition.remarks.clone();
        let errors = definition.errors.clone();
        Head { wording: Wording { fingerprint: definition.fingerprint, remarks, errors, mentions: vec![] }, ..head }
    }

    /// Lets plans refer to the template at `index` by its label.
    fn enter(&mut self, kind: TemplateKind, index: usize) {
        let Head { label, document, .. } = self.model.head_of(kind, index);
        let (label, document) = (label.clone(), *document);
        let directory = &mut self.model.directory;
        directory.by_document[document.0].push((kind, label.clone()));
        let namesakes = directory.labels.entry(label.text().to_ascii_lowercase()).or_default();
        namesakes.push(Entry { label, kind, document, index });
    }
}

fn plain_head(label: &Span, document: DocumentId, oid: Option<Oid>) -> Head {
    Head { label: label.clone(), document, registration: Ok(oid), behaviours: vec![], wording: Wording::default() }
}
