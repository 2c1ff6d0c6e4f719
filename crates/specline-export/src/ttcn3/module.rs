//! The TTCN-3 module while it grows. Each definition is written once, to the file of its section.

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

use super::asn1::{Types, may_hold_real};
use super::names::{Names, words};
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

const SECTIONS: usize = Section::Control as usize + 1;

/// Past so many definitions the earlier ones are forgotten, and one that is needed again is written again.
const MOST_REMEMBERED: usize = 50_000;

pub(super) struct Module<'m> {
    pub model: &'m Model,
    pub types: Types<'m>,
    /// The lines of the case at hand.
    pub forms: Vec<Arc<Form>>,
    /// The statements that must come before the expressions written since they were last taken.
    pub preparations: Vec<String>,
    /// How many variables the function at hand has.
    pub variables: usize,
    /// The types that are matched inside their encodings.
    pub decoded: Vec<String>,
    /// The attributes whose values are compared or checked as encodings.
    pub compared: BTreeSet<Id<Attribute>>,
    pub names: Names,
    labels: FxHashMap<&'m Oid, &'m str>,
    classes: FxHashMap<ShapeId, &'m Class>,
    known: FxHashMap<u128, String>,
    sections: Vec<BufWriter<File>>,
    /// The first write that failed.
    pub written: io::Result<()>,
}

impl<'m> Module<'m> {
    /// `reserved` are the names that the module imports.
    pub(super) fn new<'r>(model: &'m Model, reserved: impl IntoIterator<Item = &'r str>) -> io::Result<Self> {
        let classes = model.all::<Class>().map(|(_, class)| class);
        Ok(Self {
            model,
            types: Types::new(&model.schema),
            forms: vec![],
            preparations: vec![],
            variables: 0,
            decoded: vec![],
            compared: BTreeSet::new(),
            names: Names::new('_', reserved),
            labels: model.heads().filter_map(|(_, head)| Some((head.known_oid()?, head.name()))).collect(),
            classes: classes.filter_map(|class| Some((model.schema[class.attribute_record?].shape, class))).collect(),
            known: FxHashMap::default(),
            sections: (0..SECTIONS).map(|_| tempfile::tempfile().map(BufWriter::new)).try_collect()?,
            written: Ok(()),
        })
    }

    pub(super) fn write(&mut self, section: Section, text: &str) {
        let gap = if text.contains('\n') { "\n" } else { "" };
        if self.written.is_ok() {
            self.written = writeln!(self.sections[section as usize], "{gap}{text}");
        }
    }

    pub(super) fn copy(&mut self, section: Section, out: &mut dyn Write) -> io::Result<()> {
        let file = &mut self.sections[section as usize];
        file.rewind()?;
        io::copy(file.get_mut(), out).map(drop)
    }

    /// The name of the definition that has this text before and after its name, which is like `wanted` if it is new.
    pub(super) fn define(&mut self, section: Section, before: &str, wanted: &str, after: &str) -> String {
        let key = xxh3_128([before, wanted, after].join("\0").as_bytes());
        if let Some(name) = self.known.get(&key) {
            return name.clone();
        } else if self.known.len() >= MOST_REMEMBERED {
            self.known.clear();
        }
        let name = self.names.fresh(&words(wanted, "_"));
        self.write(section, &format!("{before} {name}{after}"));
        self.known.insert(key, name.clone());
        name
    }

    pub(super) fn variable(&mut self) -> String {
        self.variables += 1;
        format!("v_{}", self.variables)
    }

    /// The label of the template that is registered as `oid`.
    pub(super) fn label(&self, oid: &Oid) -> Option<&'m str> {
        self.labels.get(oid).copied()
    }

    /// An identifier: a constant, if it is a template's.
    pub(super) fn oid(&mut self, oid: &Oid) -> String {
        let literal = format!("objid {{ {} }}", oid.arcs().iter().format(" "));
        match self.label(oid) {
            Some(label) => {
                self.define(Section::Registrations, "const objid", &format!("c_{label}"), &format!(" := {literal};"))
            }
            None => literal,
        }
    }

    /// The function that gives the BER of a value of `ty`.
    pub(super) fn encoder(&mut self, ty: TypeId, hint: &str) -> String {
        let name = self.types.name(ty, hint);
        self.codec(&format!("enc_{name}"), &name, "octetstring", "encode(BER:BER_ENCODE_DER)")
    }

    /// Its inverse.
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

    /// A template for the encodings of all its values.
    pub(super) fn well_formed(&mut self, ty: TypeId, hint: &str) -> String {
        if may_hold_real(&self.model.schema, ty) { ANY.into() } else { self.decoded_match(ty, hint, ANY.into()) }
    }

    /// Writes the function that gives one encoding for each value of the attributes that are compared.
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

    /// A component of the record of a class's attributes, and the attribute that it is.
    pub(super) fn attribute_of(&self, record: TypeId, name: &str) -> Option<(&'m Component, &'m Field)> {
        let schema = &self.model.schema;
        let fields = &self.classes.get(&schema[record].shape)?.fields;
        schema.kind(record).members().iter().zip(fields).find(|(member, _)| &*member.name == name)
    }

    /// An element of a list of attributes.
    pub(super) fn attribute(&mut self, field: &Field, ber: &str) -> Option<String> {
        let id = self.oid(self.model[field.attribute].head.known_oid()?);
        Some(braces(&[format!("id := {id}"), format!("ber := {ber}")]))
    }
}
