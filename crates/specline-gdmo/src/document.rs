//! Finds a document by its name, an alias, its file's name, its recommendation number or its object identifier.

use std::sync::LazyLock;

use itertools::Itertools;
use regex_lite::Regex;
use rustc_hash::FxHashMap;
use specline_asn1::Oid;

use crate::{Document, DocumentId, Qualifier};

#[derive(Debug, Default)]
pub(crate) struct DocumentIndex {
    by_name: FxHashMap<String, Vec<DocumentId>>,
    by_number: FxHashMap<String, Vec<DocumentId>>,
    by_oid: FxHashMap<Oid, Vec<DocumentId>>,
}

impl DocumentIndex {
    pub(crate) fn add(&mut self, id: DocumentId, document: &Document) {
        let file_names =
            document.file_names().flat_map(|name| [name.rsplit_once('.').map_or(name, |(stem, _)| stem), name]);
        for name in document.names.iter().map(String::as_str).chain(file_names) {
            self.add_name(id, name);
        }
        for oid in &document.oids {
            self.by_oid.entry(oid.clone()).or_default().push(id);
        }
    }

    pub(crate) fn add_name(&mut self, id: DocumentId, name: &str) {
        self.by_name.entry(squeezed(name)).or_default().push(id);
        for number in numbers(name) {
            self.by_number.entry(number).or_default().push(id);
        }
    }

    /// The documents that `qualifier` may mean, in groups, with the closest match first. A match of the whole name is
    /// closer than a match of a recommendation number in it.
    pub(crate) fn matches(&self, qualifier: &Qualifier) -> Vec<Vec<DocumentId>> {
        let groups = match qualifier {
            Qualifier::Oid(oid) => vec![self.by_oid.get(oid)],
            Qualifier::Name(name) => std::iter::once(self.by_name.get(&squeezed(name)))
                .chain(numbers(name).map(|number| self.by_number.get(&number)))
                .collect(),
        };
        groups.into_iter().flatten().map(|ids| ids.iter().copied().unique().collect()).collect()
    }
}

/// The name in lower case and without white space.
fn squeezed(name: &str) -> String {
    name.chars().filter(|c| !c.is_whitespace()).flat_map(char::to_lowercase).collect()
}

/// The numbers of the recommendations and standards that a name mentions, each in a normal form. For example, `G.774-03
/// (1994)` gives `g774.3`.
pub(crate) fn numbers(name: &str) -> impl Iterator<Item = String> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        let recommendation = r"(?:^|[^a-z])([a-z])(?:\. ?)?([0-9]+(?:[.-][0-9]+)*)";
        let standard = r"(?:iso|iec|dis|en|es|ets) *((?:[0-9]{3} [0-9]{3}|[0-9]{4,})(?:[.-][0-9]+)*)";
        Regex::new(&format!("{standard}|{recommendation}")).expect("a fixed pattern")
    });
    let found = NUMBER
        .captures_iter(&name.to_lowercase())
        .map(|found| {
            let digits = found.get(1).or(found.get(3)).map_or("", |digits| digits.as_str()).replace(' ', "");
            let parts = digits.split(['.', '-']).map(|part| part.trim_start_matches('0')).enumerate();
            let is_year = |part: &str| part.len() == 4 && (part.starts_with("19") || part.starts_with("20"));
            let mut parts = parts.take_while(|&(index, part)| index == 0 || !is_year(part)).map(|(_, part)| part);
            format!("{}{}", found.get(2).map_or("", |series| series.as_str()), parts.join("."))
        })
        .collect_vec();
    found.into_iter()
}
