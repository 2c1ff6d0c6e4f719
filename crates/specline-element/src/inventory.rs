//! What an element held when it was walked: its objects and their attributes, and version 1 of the `.inventory`
//! file. Version 2 needs the model, and `specline-load` reads and writes it.
//!
//! ```text
//! INVENTORY 1
//! OBJECT 2.9.3.2.3.13 /2.9.3.2.7.4='020101'H  -- system /systemId=1
//!     2.9.3.2.7.31 '0A0101'H  -- administrativeState unlocked
//! ```
//!
//! Identifiers and BER are the data, so a file keeps what no definition explains. The comments are for people.

use std::io::{self, BufRead, Read, Write};
use std::path::Path;

use specline_asn1::{Oid, ber};
use specline_gdmo::{Attribute, Class, Model, ObjectName, Rdn};
use specline_source::{Diagnostic, MAX_FILE_BYTES, Outcome, SourceFile, Sources, Topic};

use crate::AttributeValue;

const HEADER: &str = "INVENTORY 1";
const LONGEST_COMMENT: usize = 200;

/// The objects of an element.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inventory {
    /// The objects. Each comes before the objects that it contains.
    pub objects: Vec<InventoryObject>,
}

/// One managed object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InventoryObject {
    /// Its class.
    pub class: Oid,
    /// Its distinguished name.
    pub name: ObjectName,
    /// The attributes that could be read.
    pub attributes: Vec<AttributeValue>,
}

impl Inventory {
    /// The extension of an inventory's file.
    pub const EXTENSION: &str = "inventory";

    /// Reads a file of version 1, of any size.
    pub fn read_version_1(sources: &dyn Sources, path: &Path) -> Outcome<Self> {
        let mut text = sources.stream(path)?;
        let mut inventory = None;
        let mut line = String::new();
        for number in 1.. {
            line.clear();
            let length = text.by_ref().take(MAX_FILE_BYTES).read_line(&mut line);
            if length.map_err(|error| Diagnostic::unreadable(path, &error))? == 0 {
                break;
            }
            let data = line.split("--").next().unwrap_or_default().trim();
            let verdict = match (&mut inventory, data) {
                (_, "") => Ok(()),
                (None, HEADER) => {
                    inventory = Some(Self::default());
                    Ok(())
                }
                (None, _) => {
                    Err(format!("expected `{HEADER}` or `INVENTORY 2`, the only versions that this release reads"))
                }
                (Some(inventory), _) => inventory.read_line(data),
            };
            verdict.map_err(|message| {
                let line = line.trim_end();
                Diagnostic::error(Topic::Syntax, &SourceFile::excerpt(path, line, number).span(0..line.len()), message)
            })?;
        }
        inventory.ok_or_else(|| Diagnostic::in_file(path, "an inventory begins with `INVENTORY 2`"))
    }

    fn read_line(&mut self, line: &str) -> Result<(), String> {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["OBJECT", class, name] => {
                self.objects.push(InventoryObject { class: class.parse()?, name: read_name(name)?, attributes: vec![] })
            }
            [attribute, value] => {
                let held = AttributeValue { attribute: attribute.parse()?, value: read_encoding(value)? };
                self.objects.last_mut().ok_or("an attribute stands before any `OBJECT`")?.attributes.push(held);
            }
            _ => return Err("expected `OBJECT class name`, or an attribute's identifier and its value".into()),
        }
        Ok(())
    }

    /// Writes what [`Inventory::read_version_1`] reads. `model` serves only for the comments.
    pub fn write_version_1(&self, model: &Model, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{HEADER}")?;
        for object in &self.objects {
            let class = model.registered::<Class>(&object.class);
            let label = class.map_or("(no such class in the model)", |class| class.head.name());
            write!(out, "\nOBJECT {} {}", object.class, if object.name.0.is_empty() { "/" } else { "" })?;
            for rdn in &object.name.0 {
                write!(out, "/{}='{}'H", rdn.attribute, hex::encode_upper(&rdn.value))?;
            }
            writeln!(out, "{}", comment(&format!("{label} {}", model.name_to_string(&object.name))))?;
            for held in &object.attributes {
                let meaning = explain(model, held).map(|text| comment(&text)).unwrap_or_default();
                writeln!(out, "    {} '{}'H{meaning}", held.attribute, hex::encode_upper(&held.value))?;
            }
        }
        Ok(())
    }
}

fn read_name(text: &str) -> Result<ObjectName, String> {
    let wrong = || "expected a name such as /2.9.3.2.7.4='020101'H".to_owned();
    let step = |step: &str| {
        let (attribute, value) = step.split_once('=').ok_or_else(wrong)?;
        Ok(Rdn { attribute: attribute.parse()?, value: read_encoding(value)? })
    };
    text.strip_prefix('/').ok_or_else(wrong)?.split_terminator('/').map(step).collect::<Result<_, _>>().map(ObjectName)
}

/// Reads one whole encoding, written as `'020101'H`.
pub fn read_encoding(text: &str) -> Result<Vec<u8>, String> {
    let digits = text.strip_prefix('\'').and_then(|text| text.strip_suffix("'H"));
    let octets = digits.and_then(|digits| hex::decode(digits).ok()).ok_or("expected a value such as '020101'H")?;
    ber::Reader::new(&octets).only().map_err(|error| format!("the value is not BER: {error}"))?;
    Ok(octets)
}

/// An attribute's label and value, for a comment. `None` if the model lacks the attribute.
pub fn explain(model: &Model, held: &AttributeValue) -> Option<String> {
    let attribute = model.registered::<Attribute>(&held.attribute)?;
    let value = attribute.syntax.as_ref().ok().and_then(|&syntax| {
        Some(model.value_to_string(syntax, &ber::decode(&model.schema, syntax, &held.value).ok()?))
    });
    Some(format!("{} {}", attribute.head.name(), value.as_deref().unwrap_or("(not a value of its syntax)")))
}

/// A text as a short comment, to go at the end of a line.
pub fn comment(text: &str) -> String {
    let shown: String = text.chars().filter(|c| !c.is_control()).take(LONGEST_COMMENT).collect();
    format!("  -- {shown}")
}
