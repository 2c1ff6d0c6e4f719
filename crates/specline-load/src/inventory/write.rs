//! Writes an inventory of version 2. Each line is read back first, and is written in numbers unless it gives the same
//! octets. So nothing is lost.

use std::io::{self, Write};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_asn1::{Oid, ber};
use specline_element::inventory::{comment, explain};
use specline_element::{AttributeValue, Inventory};
use specline_gdmo::{Attribute, Class, Id, Model, NameBinding, ObjectName, Package, Rdn, Template, x721};
use specline_source::parse::whole;

use super::attribute::{self, Given, Owner, registration};
use super::entries::Entry;
use super::{EXACTLY, HEADER, name};

/// Writes what [`read_inventory`](super::read_inventory) reads as exactly this inventory, given the same model.
pub fn write_inventory(inventory: &Inventory, model: &Model, out: &mut impl Write) -> io::Result<()> {
    let mut classes = FxHashMap::default();
    let mut steps = FxHashMap::default();
    let mut lines = FxHashMap::default();
    writeln!(out, "{HEADER}")?;
    for object in &inventory.objects {
        let label = classes.entry(&object.class).or_insert_with(|| reference::<Class>(model, &object.class));
        write!(out, "\nOBJECT {label} {}", if object.name.0.is_empty() { "/" } else { "" })?;
        for rdn in &object.name.0 {
            write!(out, "/{}", steps.entry(rdn).or_insert_with(|| step(model, rdn)))?;
        }
        writeln!(out, " {EXACTLY}")?;
        let class = model.registered_as::<Class>(&object.class).first().copied();
        for held in &object.attributes {
            writeln!(out, "    {}", lines.entry((class, held)).or_insert_with(|| line(model, class, held)))?;
        }
    }
    Ok(())
}

/// The label of the template with this registration, or else the dotted identifier.
fn reference<T: Template>(model: &Model, oid: &Oid) -> String {
    let reads_back = |text: &String| {
        whole(&Entry::of(text).lex(), |input| registration::<T>(model, input)).is_ok_and(|read| read == *oid)
    };
    let first = model.registered_as::<T>(oid).first();
    let labels = first.into_iter().flat_map(|&id| [model[id].head().name().to_owned(), model.reference(id)]);
    labels.into_iter().find(reads_back).unwrap_or_else(|| oid.to_string())
}

fn step(model: &Model, rdn: &Rdn) -> String {
    let short = model.name_to_string(&ObjectName(vec![rdn.clone()])).split_off(1);
    if name::step(model, &Entry::of(&short).lex()).is_ok_and(|read| read == [rdn.clone()]) {
        return short;
    }
    format!("{}='{}'H", rdn.attribute, hex::encode_upper(&rdn.value))
}

fn line(model: &Model, class: Option<Id<Class>>, held: &AttributeValue) -> String {
    let editions = model.registered_as::<Attribute>(&held.attribute);
    let own = editions.iter().find(|&&id| class.is_some_and(|class| model[class].field(id).is_some()));
    let encoded = format!("ENCODED '{}'H", hex::encode_upper(&held.value));
    let in_numbers = format!("{} {encoded}", held.attribute);
    let Some(&id) = own.or(editions.first()) else { return in_numbers };
    let reads_back = |line: &String| {
        let read = attribute::read(model, Owner { class, is_exact: true }, &Entry::of(line).lex());
        let is_keyword = Entry::of(line).starts_with("OBJECT") || Entry::of(line).starts_with("PACKAGES");
        !is_keyword && matches!(read, Ok(Given::Value(read)) if read == *held)
    };
    let labelled = |value: String| {
        let bare = Some(format!("{} {value}", model[id].head.name())).filter(reads_back);
        bare.or_else(|| Some(format!("{} {value}", model.reference(id))).filter(reads_back))
    };
    let in_notation = || {
        let syntax = model[id].syntax.clone().ok()?;
        Some(model.value_to_string(syntax, &ber::decode(&model.schema, syntax, &held.value).ok()?))
    };
    in_labels(model, held).and_then(labelled).or_else(|| labelled(in_notation()?)).unwrap_or_else(|| {
        let meaning = explain(model, held).map(|text| comment(&text)).unwrap_or_default();
        format!("{}{meaning}", labelled(encoded).unwrap_or(in_numbers))
    })
}

/// The value of `objectClass`, `nameBinding` or `packages`, with the labels of the templates that it identifies.
fn in_labels(model: &Model, held: &AttributeValue) -> Option<String> {
    let value = ber::Reader::new(&held.value).only().ok()?;
    if x721::OBJECT_CLASS.is(&held.attribute) {
        Some(reference::<Class>(model, &ber::read_oid(&value).ok()?))
    } else if x721::NAME_BINDING.is(&held.attribute) {
        Some(reference::<NameBinding>(model, &ber::read_oid(&value).ok()?))
    } else if x721::PACKAGES.is(&held.attribute) {
        let label = |member: Result<_, _>| Some(reference::<Package>(model, &ber::read_oid(&member.ok()?).ok()?));
        let labels: Vec<String> = value.children().ok()?.map(label).collect::<Option<_>>()?;
        (!labels.is_empty()).then(|| format!("{{ {} }}", labels.iter().format(", ")))
    } else {
        None
    }
}
