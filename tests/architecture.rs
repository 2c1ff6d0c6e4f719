//! Holds the crates to the table in docs/architecture.md: the order of its rows, and what each knows nothing of.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use walkdir::WalkDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// What the table calls each part of the outside world, and the code by which a crate would reach it. An address is
/// only a number, so `std::net` as such is allowed.
const WORLD: [(&str, &[&str]); 4] = [
    ("the disk", &["fs::", "std::fs", "tempfile", "walkdir", "Disk", ".exists()", ".is_dir()", ".is_file()"]),
    ("the network", &["TcpStream", "TcpListener", "UdpSocket", "UnixStream", "ToSocketAddrs", "Command::"]),
    ("the clock", &["Instant", "SystemTime", "thread::sleep"]),
    ("the console", &["println!", "print!", "io::stdout", "io::stderr", "Console"]),
];

/// For each crate, those of the workspace that it depends on. Its tests may use any.
type Arrows = BTreeMap<String, Vec<String>>;

struct Row {
    name: String,
    /// Crates, and parts of [`WORLD`].
    unknown: Vec<String>,
}

fn table() -> Vec<Row> {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let row = |line: &str| {
        let cells: Vec<_> = line.split('|').map(str::trim).collect();
        let in_full = |word: &str| {
            word.strip_prefix('`').map_or(word.into(), |short| format!("specline-{}", short.trim_end_matches('`')))
        };
        let unknown = cells[3].split(", ").filter(|word| !word.is_empty()).map(in_full).collect();
        Row { name: cells[1].trim_matches('`').into(), unknown }
    };
    page.lines().filter(|line| line.starts_with("| `specline")).map(row).collect()
}

fn arrows() -> Arrows {
    let mut arrows = Arrows::new();
    for folder in fs::read_dir(Path::new(ROOT).join("crates")).unwrap() {
        let manifest = fs::read_to_string(folder.unwrap().path().join("Cargo.toml")).unwrap();
        let manifest: toml::Table = manifest.parse().unwrap();
        let dependencies = manifest["dependencies"].as_table().unwrap().keys();
        let own = dependencies.filter(|name| name.starts_with("specline")).cloned().collect();
        arrows.insert(manifest["package"]["name"].as_str().unwrap().into(), own);
    }
    arrows
}

/// All that a crate depends on, directly or not.
fn reach<'a>(arrows: &'a Arrows, name: &str) -> BTreeSet<&'a str> {
    arrows[name].iter().flat_map(|next| reach(arrows, next).into_iter().chain([&**next])).collect()
}

/// Each line of a crate's code that holds one of these words, with its place.
fn mentions(name: &str, words: &[&str]) -> Vec<String> {
    let mut found = vec![];
    for entry in WalkDir::new(Path::new(ROOT).join("crates").join(name).join("src")).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            for (number, line) in (1..).zip(fs::read_to_string(&path).unwrap().lines().map(str::trim)) {
                if !line.starts_with("//") && words.iter().any(|word| line.contains(word)) {
                    found.push(format!("{}:{number}: {line}", path.display()));
                }
            }
        }
    }
    found
}

/// All that the crates do and the table forbids.
fn breaches(table: &[Row], arrows: &Arrows) -> Vec<String> {
    let mut breaches = vec![];
    for (index, Row { name, unknown }) in table.iter().enumerate() {
        let below = arrows[name].iter().filter(|&on| table[..index].iter().all(|row| row.name != *on));
        breaches.extend(below.map(|on| format!("{name} depends on {on}, which is not above it")));
        for thing in unknown {
            if let Some((_, words)) = WORLD.iter().find(|(part, _)| part == thing) {
                breaches.extend(mentions(name, words).iter().map(|line| format!("{name} knows of {thing}: {line}")));
            } else if reach(arrows, name).contains(&**thing) {
                breaches.push(format!("{name} knows of {thing}"));
            } else if !arrows.contains_key(thing) {
                breaches.push(format!("the row of {name} says \"{thing}\", which cannot be checked"));
            }
        }
    }
    breaches
}

#[test]
fn every_crate_has_its_row_and_keeps_to_it() {
    let (table, arrows) = (table(), arrows());
    assert_eq!(table.iter().map(|row| &row.name).collect::<BTreeSet<_>>(), arrows.keys().collect());
    let breaches = breaches(&table, &arrows);
    assert!(breaches.is_empty(), "{}", breaches.join("\n"));
}

#[test]
fn no_two_public_types_have_one_name() {
    let mut places = BTreeMap::<String, Vec<String>>::new();
    for name in arrows().keys() {
        for place in mentions(name, &["pub struct ", "pub enum ", "pub trait ", "pub type "]) {
            let (_, declaration) = place.split_once("pub ").unwrap();
            let type_name = declaration.split(|c: char| !c.is_alphanumeric()).nth(1).unwrap();
            places.entry(type_name.into()).or_default().push(place);
        }
    }
    assert!(places.contains_key("Diagnostic"));
    places.retain(|_, places| places.len() > 1);
    assert!(places.is_empty(), "{places:#?}");
}

#[test]
fn each_kind_of_breach_is_found() {
    let mut arrows = arrows();
    for (from, to) in
        [("specline-space", "specline-source"), ("specline-cmip", "specline-search"), ("specline-link", "specline-run")]
    {
        arrows.get_mut(from).unwrap().push(to.into());
    }
    let mut table = table();
    let lab = table.iter_mut().find(|row| row.name == "specline-lab").unwrap();
    lab.unknown.extend(["the disk".into(), "grammars".into()]);
    let breaches = breaches(&table, &arrows);
    for expected in [
        "specline-space knows of specline-source",
        "specline-cmip knows of specline-case",
        "specline-link depends on specline-run, which is not above it",
        "specline-lab knows of the disk",
        "the row of specline-lab says \"grammars\"",
    ] {
        assert!(breaches.iter().any(|breach| breach.starts_with(expected)), "{expected}");
    }
}
