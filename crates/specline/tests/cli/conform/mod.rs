//! `conform`. The inventories are written here octet by octet, so that the simulator has no part in them.

mod brute_force;
mod objects;
mod statement;
mod targets;

use itertools::Itertools;
use serde_json::Value;

use crate::harness::Lab;

const DEFINITIONS: &str = include_str!("shelf.gdmo");

const OBJECT_CLASS: &str = "2.9.3.2.7.65";
const NAME_BINDING: &str = "2.9.3.2.7.63";
const PACKAGES: &str = "2.9.3.2.7.66";
const ALLOMORPHS: &str = "2.9.3.2.7.50";
const ID: &str = "2.999.7.1";
const LEVEL: &str = "2.999.7.2";
const SECRET: &str = "2.999.7.3";
const LABEL: &str = "2.999.7.4";
const SITE: &str = "2.999.7.5";
const MODE: &str = "2.999.7.6";
const PAIR: &str = "2.999.7.7";

/// One object of an inventory. Its values are BER in hexadecimal.
#[derive(Clone)]
struct Object {
    class: u8,
    name: String,
    attributes: Vec<(String, String)>,
}

fn integer(number: u32) -> String {
    match number {
        ..0x80 => format!("0201{number:02X}"),
        0x80..0x8000 => format!("0202{number:04X}"),
        _ => format!("0203{number:06X}"),
    }
}

/// The encoding of `{ 2 999 arc number }` with this tag.
fn oid(tag: &str, arc: u8, number: u8) -> String {
    format!("{tag}048837{arc:02X}{number:02X}")
}

fn set_of(tag: &str, arc: u8, numbers: &[u8]) -> String {
    format!("31{:02X}{}", numbers.len() * 6, numbers.iter().map(|&number| oid(tag, arc, number)).join(""))
}

impl Object {
    /// An object with the attributes of `top`, and `id`. `path` has the `id` of each step of its name.
    fn new(class: u8, binding: u8, path: &[u32]) -> Self {
        let name = path.iter().map(|&step| format!("/{ID}='{}'H", integer(step))).join("");
        let object = Self { class, name, attributes: vec![] }.with(OBJECT_CLASS, &oid("80", 3, class));
        object.bound_by(binding).with(ID, &integer(path[path.len() - 1]))
    }

    fn with(self, attribute: &str, value: &str) -> Self {
        let mut object = self.without(attribute);
        object.attributes.push((attribute.into(), value.into()));
        object
    }

    fn without(mut self, attribute: &str) -> Self {
        self.attributes.retain(|(own, _)| own != attribute);
        self
    }

    fn of_class(self, class: u8) -> Self {
        Self { class, ..self.with(OBJECT_CLASS, &oid("80", 3, class)) }
    }

    fn bound_by(self, binding: u8) -> Self {
        self.with(NAME_BINDING, &oid("06", 6, binding))
    }

    fn listing(self, packages: &[u8]) -> Self {
        self.with(PACKAGES, &set_of("06", 4, packages))
    }

    fn acting_as(self, classes: &[u8]) -> Self {
        self.with(ALLOMORPHS, &set_of("80", 3, classes))
    }

    fn text(&self) -> String {
        let attributes = self.attributes.iter().map(|(attribute, value)| format!("    {attribute} '{value}'H\n"));
        format!("OBJECT 2.999.3.{} {}\n{}", self.class, self.name, attributes.format(""))
    }
}

fn shelf() -> Object {
    Object::new(1, 99, &[1])
}

fn card_at(path: &[u32]) -> Object {
    Object::new(2, 1, path).with(LEVEL, &integer(50))
}

fn card() -> Object {
    card_at(&[1, 1])
}

fn port() -> Object {
    Object::new(4, 2, &[1, 1, 1])
}

/// A lab with these definitions, and these objects in e.inventory.
fn lab_with(definitions: &str, objects: &[Object]) -> Lab {
    let inventory = format!("INVENTORY 1\n{}", objects.iter().map(Object::text).format(""));
    Lab::with_files(&[("gdmo/shelf.gdmo", definitions), ("e.inventory", &inventory)])
}

/// The statement of `conform --json` with these arguments. The exit status must agree with it.
#[track_caller]
fn statement_of(lab: &Lab, arguments: &str) -> Value {
    let outcome = lab.specline(&format!("conform {arguments} --json"));
    let statement: Value = serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{}", outcome.text));
    outcome.has_status(i32::from(statement["result"] != "conforms"));
    statement
}

/// Each finding, as its result and its message.
fn findings(statement: &Value) -> Vec<String> {
    let line = |own: &Value| format!("{}: {}", own["result"].as_str().unwrap(), own["message"].as_str().unwrap());
    statement["findings"].as_array().unwrap().iter().map(line).collect()
}

/// Asserts that there is a finding for each of `expected` that begins like it, and no other.
#[track_caller]
fn assert_findings(statement: &Value, expected: &[&str]) {
    let found = findings(statement);
    let is_right =
        found.len() == expected.len() && found.iter().zip(expected).all(|(own, start)| own.starts_with(start));
    assert!(is_right, "expected {expected:#?}, found {found:#?}");
    assert_eq!(statement["result"], expected.first().map_or("conforms", |first| first.split_once(':').unwrap().0));
}
