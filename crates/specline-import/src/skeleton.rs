//! Writes the GDMO for scenarios: a class for each component, with an action for each of its responsibilities.

use std::collections::BTreeSet;
use std::fmt;

use heck::ToUpperCamelCase;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_source::SourceFile;

use crate::names::{NameStyle, UniqueNames, comment};
use crate::scenario::Point;

/// The component for responsibilities that name none.
const ENVIRONMENT: &str = "Environment";
/// The class of the one object that contains the objects of all components.
const ROOT: &str = "useCaseMap";

pub(crate) struct Skeleton {
    /// The name of the GDMO document, and of its ASN.1 module.
    name: String,
    classes: Labels,
    actions: Labels,
    /// Which class has which action, as indexes into `classes` and `actions`.
    offers: BTreeSet<(usize, usize)>,
}

/// The labels for names in the scenarios, in the order of their first use.
struct Labels {
    names: UniqueNames,
    /// Each label, with the name in the scenarios that it was made from.
    all: Vec<(String, String)>,
    by_name: FxHashMap<String, usize>,
}

impl Labels {
    fn new(noun: &'static str) -> Self {
        Self { names: UniqueNames::new(NameStyle::Camel, noun), all: vec![], by_name: FxHashMap::default() }
    }

    fn index(&mut self, name: &str) -> usize {
        *self.by_name.entry(name.into()).or_insert_with(|| {
            self.all.push((self.names.fresh(name), name.into()));
            self.all.len() - 1
        })
    }
}

impl Skeleton {
    pub(crate) fn new(name: &str) -> Self {
        let name = format!("{}Scenarios", UniqueNames::new(NameStyle::Kebab, "map").fresh(name).to_upper_camel_case());
        let mut classes = Labels::new("component");
        classes.names.fresh(ROOT);
        Self { name, classes, actions: Labels::new("responsibility"), offers: BTreeSet::new() }
    }

    /// Adds a responsibility, and returns the labels of its class and its action.
    pub(crate) fn add(&mut self, Point { name, component, id, .. }: &Point) -> (&str, &str) {
        let class = self.classes.index(if component.is_empty() { ENVIRONMENT } else { component });
        let action = self.actions.index(if name.is_empty() { id } else { name });
        self.offers.insert((class, action));
        (&self.classes.all[class].0, &self.actions.all[action].0)
    }

    fn class(&self, f: &mut fmt::Formatter<'_>, label: &str, number: usize, actions: &str) -> fmt::Result {
        writeln!(
            f,
            "{label} MANAGED OBJECT CLASS
    DERIVED FROM \"X.721\":top;
    CHARACTERIZED BY {label}Package PACKAGE
        ATTRIBUTES componentId GET;{actions};;
REGISTERED AS {{ {}.arc 3 {number} }};\n",
            self.name
        )
    }
}

impl fmt::Display for Skeleton {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.name;
        // The registrations are under 2.999, the arc for examples. A digest of the name makes it unlikely that two
        // imports get the same ones.
        let number = SourceFile::new("", name).digest() % 1_000_000_000;
        writeln!(
            f,
            "--<GDMO.Document \"{name}\">--
-- A skeleton. For equipment, give the actions their syntaxes and all templates their registrations.

{name} DEFINITIONS IMPLICIT TAGS ::= BEGIN
arc OBJECT IDENTIFIER ::= {{ 2 999 3 {number} }}
ComponentId ::= INTEGER
END

componentId ATTRIBUTE
    WITH ATTRIBUTE SYNTAX {name}.ComponentId;
    MATCHES FOR EQUALITY;
REGISTERED AS {{ {name}.arc 7 1 }};\n"
        )?;
        self.class(f, ROOT, 0, "")?;
        for (index, (label, component)) in self.classes.all.iter().enumerate() {
            let actions = self.offers.range((index, 0)..(index + 1, 0)).map(|&(_, action)| &self.actions.all[action].0);
            let number = index + 1;
            writeln!(f, "{}", comment(&format!("Component {component}")))?;
            self.class(
                f,
                label,
                number,
                &format!("\n        ACTIONS\n            {};", actions.format(",\n            ")),
            )?;
            writeln!(
                f,
                "{label}-{ROOT} NAME BINDING
    SUBORDINATE OBJECT CLASS {label};
    NAMED BY SUPERIOR OBJECT CLASS {ROOT};
    WITH ATTRIBUTE componentId;
REGISTERED AS {{ {name}.arc 6 {number} }};\n"
            )?;
        }
        for (number, (label, responsibility)) in (1..).zip(&self.actions.all) {
            writeln!(f, "{}", comment(&format!("Responsibility {responsibility}")))?;
            writeln!(f, "{label} ACTION\n    MODE CONFIRMED;\nREGISTERED AS {{ {name}.arc 9 {number} }};\n")?;
        }
        Ok(())
    }
}
