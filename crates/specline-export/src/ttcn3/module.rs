//! Builds the TTCN-3 module of testcases.
//!
//! Each section of the module is collected in a temporary file, so memory use does not grow with the number of cases. A
//! definition that is needed several times is written once.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_asn1::{Component, Oid, ShapeId, TypeId};
use specline_case::Form;
use specline_gdmo::{Attribute, Class, Field, Id, Model};
use xxhash_rust::xxh3::xxh3_128;

use super::asn1::{Asn1Module, may_hold_real};
use super::names::{NameTable, words};
use super::syntax::{ANY, block, braces, call, indented};

/// The parts of a module, in their order.
#[derive(Clone, Copy)]
pub(super) enum Section {
    Registrations,
    Codecs,
    Templates,
    Steps,
    Testcases,
    Control,
}

/// A temporary file for each section.
struct SectionFiles {
    registrations: BufWriter<File>,
    codecs: BufWriter<File>,
    templates: BufWriter<File>,
    steps: BufWriter<File>,
    testcases: BufWriter<File>,
    control: BufWriter<File>,
}

impl SectionFiles {
    fn new() -> io::Result<Self> {
        let file = || tempfile::tempfile().map(BufWriter::new);
        Ok(Self {
            registrations: file()?,
            codecs: file()?,
            templates: file()?,
            steps: file()?,
            testcases: file()?,
            control: file()?,
        })
    }

    fn of(&mut self, section: Section) -> &mut BufWriter<File> {
        match section {
            Section::Registrations => &mut self.registrations,
            Section::Codecs => &mut self.codecs,
            Section::Templates => &mut self.templates,
            Section::Steps => &mut self.steps,
            Section::Testcases => &mut self.testcases,
            Section::Control => &mut self.control,
        }
    }
}

/// How many definitions are remembered for reuse. At this limit all are forgotten, and one that is needed again is
/// written again under a new name.
const MOST_REMEMBERED: usize = 50_000;

pub(super) struct ModuleBuilder<'m> {
    pub model: &'m Model,
    pub types: Asn1Module<'m>,
    /// The lines of the case that is being translated.
    pub forms: Vec<Arc<Form>>,
    /// Statements that must run before the expressions that were just written, such as the search for a reference's
    /// value. The code that uses those expressions takes the statements from here.
    pub preparations: Vec<String>,
    /// How many local variables the function that is being written has.
    pub variables: usize,
    /// The names of the types that `decmatch` decodes. The testcases must select BER for each of them.
    pub decoded: Vec<String>,
    /// The attributes whose encoded values the testcases compare or check. `f_canonical` must handle each of them.
    pub compared: BTreeSet<Id<Attribute>>,
    pub names: NameTable,
    /// The label of the GDMO template with each registration.
    labels: FxHashMap<&'m Oid, &'m str>,
    /// For each record of a class's attributes, that class.
    classes: FxHashMap<ShapeId, &'m Class>,
    /// The name of each definition that has been written, by a hash of its text.
    known: FxHashMap<u128, String>,
    sections: SectionFiles,
    /// The error of the first write that failed, if any has.
    pub written: io::Result<()>,
}

impl<'m> ModuleBuilder<'m> {
    /// `reserved` are the names that the module imports.
    pub(super) fn new<'r>(model: &'m Model, reserved: impl IntoIterator<Item = &'r str>) -> io::Result<Self> {
        let classes = model.all::<Class>().map(|(_, class)| class);
        Ok(Self {
            model,
            types: Asn1Module::new(&model.schema),
            forms: vec![],
            preparations: vec![],
            variables: 0,
            decoded: vec![],
            compared: BTreeSet::new(),
            names: NameTable::new('_', reserved),
            labels: model.heads().filter_map(|(_, head)| Some((head.known_oid()?, head.name()))).collect(),
            classes: classes.filter_map(|class| Some((model.schema[class.attribute_record?].shape, class))).collect(),
            known: FxHashMap::default(),
            sections: SectionFiles::new()?,
            written: Ok(()),
        })
    }

    pub(super) fn write(&mut self, section: Section, text: &str) {
        let gap = if text.contains('\n') { "\n" } else { "" };
        if self.written.is_ok() {
            self.written = writeln!(self.sections.of(section), "{gap}{text}");
        }
    }

    pub(super) fn copy(&mut self, section: Section, out: &mut dyn Write) -> io::Result<()> {
        let file = self.sections.of(section);
        file.rewind()?;
        io::copy(file.get_mut(), out).map(drop)
    }

    /// Writes the definition `{before} {name}{after}` unless it has been written already, and returns its name. The
    /// name is `wanted`, made valid and unique.
    pub(super) fn define(&mut self, section: Section, before: &str, wanted: &str, after: &str) -> String {
        let key = xxh3_128([before, wanted, after].join("\0").as_bytes());
        if let Some(name) = self.known.get(&key) {
            return name.clone();
        }
        if self.known.len() >= MOST_REMEMBERED {
            self.known.clear();
        }
        let name = self.names.fresh(&words(wanted, "_"));
        self.write(section, &format!("{before} {name}{after}"));
        self.known.insert(key, name.clone());
        name
    }

    /// The name for a new local variable.
    pub(super) fn variable(&mut self) -> String {
        self.variables += 1;
        format!("v_{}", self.variables)
    }

    /// The label of the GDMO template that is registered as `oid`.
    pub(super) fn label(&self, oid: &Oid) -> Option<&'m str> {
        self.labels.get(oid).copied()
    }

    /// An expression for an object identifier. The registration of a GDMO template gets a named constant.
    pub(super) fn oid(&mut self, oid: &Oid) -> String {
        let literal = format!("objid {{ {} }}", oid.arcs().iter().format(" "));
        match self.label(oid) {
            Some(label) => {
                self.define(Section::Registrations, "const objid", &format!("c_{label}"), &format!(" := {literal};"))
            }
            None => literal,
        }
    }

    /// The name of the function that encodes a value of `ty` in BER.
    pub(super) fn encoder(&mut self, ty: TypeId, hint: &str) -> String {
        let name = self.types.name(ty, hint);
        self.codec(&format!("enc_{name}"), &name, "octetstring", "encode(BER:BER_ENCODE_DER)")
    }

    /// The name of the function that decodes a value of `ty` from BER.
    pub(super) fn decoder(&mut self, ty: TypeId, hint: &str) -> String {
        let name = self.types.name(ty, hint);
        self.codec(&format!("dec_{name}"), "octetstring", &name, "decode(BER:BER_ACCEPT_ALL)")
    }

    fn codec(&mut self, name: &str, from: &str, to: &str, way: &str) -> String {
        let attribute = indented(&format!("with {{ extension \"prototype(convert) {way}\" }}"));
        self.define(
            Section::Codecs,
            "external function",
            name,
            &format!("(in {from} p_value) return {to}\n{attribute}"),
        )
    }

    /// A template for the encodings of the values of `ty` that match `template`.
    pub(super) fn decoded_match(&mut self, ty: TypeId, hint: &str, template: String) -> String {
        let name = self.types.name(ty, hint);
        let rest = format!("(template {name} p_value) :=\n  decmatch {name} : p_value;");
        let matcher = self.define(Section::Codecs, "template octetstring", &format!("mw_ber_{name}"), &rest);
        if !self.decoded.contains(&name) {
            self.decoded.push(name);
        }
        call(&matcher, &[template])
    }

    /// A template that matches the encoding of any value of `ty`.
    pub(super) fn well_formed(&mut self, ty: TypeId, hint: &str) -> String {
        if may_hold_real(&self.model.schema, ty) { ANY.into() } else { self.decoded_match(ty, hint, ANY.into()) }
    }

    /// Writes `f_canonical`, which re-encodes an attribute's value in DER. Two BER encodings of the same value then
    /// compare equal.
    pub(super) fn write_canonical(&mut self) {
        let model = self.model;
        let mut body = vec![];
        for attribute in std::mem::take(&mut self.compared).into_iter().map(|id| &model[id]) {
            let (Some(oid), &Ok(ty)) = (attribute.head.known_oid(), &attribute.syntax) else { continue };
            if may_hold_real(&model.schema, ty) {
                continue;
            }
            let name = attribute.head.name();
            let statements = [
                block(&format!("if (not match(p_ber, {}))", self.well_formed(ty, name)), &["return ''O;".into()]),
                format!("return {}({}(p_ber));", self.encoder(ty, name), self.decoder(ty, name)),
            ];
            body.push(block(&format!("if (p_id == {})", self.oid(oid)), &statements));
        }
        body.push("return p_ber;".into());
        self.write(
            Section::Steps,
            &block("function f_canonical(objid p_id, octetstring p_ber) return octetstring", &body),
        );
    }

    /// Finds a component by name in the record of a class's attributes. Returns it with the attribute that it
    /// represents.
    pub(super) fn attribute_of(&self, record: TypeId, name: &str) -> Option<(&'m Component, &'m Field)> {
        let schema = &self.model.schema;
        let fields = &self.classes.get(&schema[record].shape)?.fields;
        schema.kind(record).members().iter().zip(fields).find(|(member, _)| &*member.name == name)
    }

    /// One element of a CMIP attribute list: the attribute's identifier and its encoded value.
    pub(super) fn attribute(&mut self, field: &Field, ber: &str) -> Option<String> {
        let id = self.oid(self.model[field.attribute].head.known_oid()?);
        Some(braces(&[format!("id := {id}"), format!("ber := {ber}")]))
    }
}
