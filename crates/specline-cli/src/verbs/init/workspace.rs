//! Adds a lab's generated tests to the Cargo package around it. A virtual workspace gets a new package for them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use specline_command::{Failure, output};
use specline_source::paths::{real, relative};
use specline_source::{Diagnostic, Disk, SourceFile, Sources, Topic, decode_bytes};
use toml_edit::{DocumentMut, Item, Table, array, table, value};

use super::source::CrateSource;
use super::{create, report};

const MANIFEST: &str = "Cargo.toml";
const MEMBER: &str = "specline-tests";
const MEMBER_MANIFEST: &str = r#"# Holds the tests that `specline expand` generates.
[package]
name = "specline-tests"
version = "0.0.0"
edition = "2024"
publish = false
"#;

/// The changes that `init` is to make to a workspace.
pub(super) struct Workspace {
    /// The path and text of the file in tests/ that includes the generated tests.
    mount: (PathBuf, String),
    /// The package's manifest, and then the workspace's if that is virtual.
    manifests: Vec<Manifest>,
}

struct Manifest {
    path: PathBuf,
    /// `None` for a new manifest.
    original: Option<Original>,
    document: DocumentMut,
    is_changed: bool,
}

/// A manifest as the user saved it.
struct Original {
    /// The byte order mark, or nothing.
    mark: Vec<u8>,
    text: String,
}

impl Workspace {
    /// Works out the changes, or returns `None` if the lab is in no Cargo package or workspace. `source` is called only
    /// if the dependency is not there yet.
    pub(super) fn around(
        lab: &Path,
        source: impl FnOnce() -> Result<CrateSource, Failure>,
    ) -> Result<Option<Self>, Failure> {
        let lab = path_clean::clean(real(lab));
        let Some(root) = lab.ancestors().find(|folder| folder.join(MANIFEST).is_file()) else { return Ok(None) };
        let mut nearest = Manifest::read(&root.join(MANIFEST))?;
        let (member, mut manifests) = if nearest.document.contains_key("package") {
            (".", vec![])
        } else {
            (MEMBER, vec![Manifest::member(root)?])
        };
        if !nearest.document.contains_key("package") && !nearest.document.contains_key("workspace") {
            return Err(nearest.fault("it has neither a [package] nor a [workspace]"));
        }
        nearest.add_member(member)?;
        manifests.push(nearest);

        let package = &mut manifests[0];
        let tests = root.join(member).join("tests");
        package.depend(source)?;
        let line = format!("#[path = {:?}]", relative(&lab.join("generated/mod.rs"), &tests));
        let is_usable = |path: &Path| {
            !path.exists() && !path.with_extension("").exists()
                || Disk.read(path).is_ok_and(|file| file.text().contains(&line))
        };
        let mut name = "generated".to_owned();
        let mut number = 1;
        while !is_usable(&tests.join(&name).with_extension("rs")) {
            number += 1;
            name = format!("generated_{number}");
        }
        package.declare_test(&name)?;
        let import = if package.is_edition_2015() { "extern crate specline;\n\n" } else { "" };
        let text = format!(
            "//! The tests that `specline expand` wrote for every plan.\n\n{import}#[rustfmt::skip]\n{line}\nmod generated;\n"
        );
        Ok(Some(Self { mount: (tests.join(name).with_extension("rs"), text), manifests }))
    }

    /// Refuses to change a manifest through a symbolic link, unless `force` is given.
    pub(super) fn check_links(&self, force: bool) -> Result<(), Failure> {
        let mut changed = self.manifests.iter().filter(|manifest| manifest.is_changed && manifest.original.is_some());
        changed.try_for_each(|manifest| output::check_kind(&manifest.path, force))
    }

    /// Makes the changes, in an order that leaves the workspace building at each step.
    pub(super) fn save(&self) -> Result<(), Failure> {
        self.manifests[0].save()?;
        create(&self.mount.0, self.mount.1.as_bytes())?;
        self.manifests[1..].iter().try_for_each(Manifest::save)
    }
}

impl Manifest {
    fn read(path: &Path) -> Result<Self, Failure> {
        let path = PathBuf::from(relative(path, Path::new(".")));
        let bytes = fs::read(&path).map_err(|error| Diagnostic::in_file(&path, error.to_string()))?;
        let text = decode_bytes(&bytes);
        // Cargo reads only UTF-8, which decoding leaves as it is, apart from a byte order mark.
        let Some(mark) = bytes.strip_suffix(text.as_bytes()) else {
            return Err(Diagnostic::in_file(&path, "stream did not contain valid UTF-8").into());
        };
        let manifest = Self::parse(path, &text)?;
        Ok(Self { original: Some(Original { mark: mark.to_vec(), text }), ..manifest })
    }

    fn parse(path: PathBuf, text: &str) -> Result<Self, Failure> {
        let document = text.parse().map_err(|error: toml_edit::TomlError| {
            let span = SourceFile::new(&path, text).span(error.span().unwrap_or(0..0));
            Diagnostic::error(Topic::Syntax, &span, error.message())
        })?;
        Ok(Self { path, original: None, document, is_changed: false })
    }

    /// The manifest of the package that holds the tests in a virtual workspace. It may be new.
    fn member(root: &Path) -> Result<Self, Failure> {
        let path = root.join(MEMBER).join(MANIFEST);
        if path.exists() {
            Self::read(&path)
        } else {
            Self::parse(relative(&path, Path::new(".")).into(), MEMBER_MANIFEST)
        }
    }

    fn fault(&self, why: &str) -> Failure {
        Diagnostic::in_file(&self.path, why).hint("mend it, or add --no-cargo").into()
    }

    fn item(&self, table: &str, key: &str) -> Option<&Item> {
        self.document.get(table)?.get(key)
    }

    fn is_edition_2015(&self) -> bool {
        self.item("package", "edition").is_none_or(|edition| edition.as_str() == Some("2015"))
    }

    /// Adds a package to the workspace's members, so that a plain `cargo test` at the root reaches it.
    fn add_member(&mut self, member: &str) -> Result<(), Failure> {
        let wanted =
            [("members", member != "."), ("default-members", self.item("workspace", "default-members").is_some())];
        for (key, _) in wanted.into_iter().filter(|(_, is_wanted)| *is_wanted) {
            let fault = self.fault(&format!("`workspace.{key}` is not a list"));
            let workspace = self.document["workspace"].as_table_like_mut().ok_or(fault.clone())?;
            let list = workspace.entry(key).or_insert(value(toml_edit::Array::new())).as_array_mut().ok_or(fault)?;
            if list.iter().filter_map(|own| own.as_str()).all(|own| path_clean::clean(own) != Path::new(member)) {
                // If each member has a line of its own, so does the new one.
                let indent = list.iter().last().and_then(|last| last.decor().prefix()?.as_str()?.rsplit_once('\n'));
                match indent.map(|(_, indent)| format!("\n{indent}")) {
                    Some(indent) => {
                        let ending = list.trailing().as_str().unwrap_or_default().trim_end().to_owned();
                        list.push_formatted(toml_edit::Value::from(member).decorated(ending + &indent, ""));
                        list.set_trailing("\n");
                    }
                    None => list.push(member),
                }
                self.is_changed = true;
            }
        }
        Ok(())
    }

    fn depend(&mut self, source: impl FnOnce() -> Result<CrateSource, Failure>) -> Result<(), Failure> {
        // Cargo still allows the older spelling, but not both in one manifest.
        let key = if self.document.contains_key("dev_dependencies") { "dev_dependencies" } else { "dev-dependencies" };
        if ["dependencies", key].iter().all(|table| self.item(table, "specline").is_none()) {
            let fault = self.fault(&format!("`{key}` is not a table"));
            let dependencies = self.document.entry(key).or_insert(table()).as_table_like_mut().ok_or(fault)?;
            dependencies.insert("specline", value(source()?.dependency()));
            self.is_changed = true;
        }
        Ok(())
    }

    /// Adds a `[[test]]` table, if Cargo would not find the test by itself.
    fn declare_test(&mut self, name: &str) -> Result<(), Failure> {
        let declared = self.document.get("test").cloned().and_then(|tests| tests.into_array_of_tables().ok());
        let by_default = !self.is_edition_2015() || declared.is_none();
        let is_found = self.item("package", "autotests").and_then(Item::as_bool).unwrap_or(by_default);
        if !is_found && !declared.iter().flatten().any(|test| test.get("name").and_then(Item::as_str) == Some(name)) {
            let fault = self.fault("its tests are not written as [[test]] tables");
            let tests = self.document.entry("test").or_insert(array()).as_array_of_tables_mut().ok_or(fault)?;
            tests.push(Table::from_iter([("name", name)]));
            self.is_changed = true;
        }
        Ok(())
    }

    fn save(&self) -> Result<(), Failure> {
        let text = self.document.to_string();
        match &self.original {
            None => return create(&self.path, text.as_bytes()),
            Some(original) if self.is_changed => {
                output::amend(&self.path, &original.encode_alike(&text))
                    .map_err(|error| Failure::cannot_write(&self.path, &error))?;
            }
            Some(_) => {}
        }
        report(if self.is_changed { "changed" } else { "kept" }, &self.path);
        Ok(())
    }
}
impl Original {
    /// Gives the edited text this file's byte order mark and line endings, which `toml_edit` does not keep. Each
    /// unchanged line keeps its own ending. A new line ends in CR LF if any line of the file does.
    fn encode_alike(&self, edited: &str) -> Vec<u8> {
        let new_ending = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let edited_lines: BTreeSet<&str> = edited.lines().collect();
        let content = |line| str::lines(line).next().unwrap_or_default();
        let old_lines = self.text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let mut unchanged = old_lines.filter(|line| edited_lines.contains(content(line))).peekable();
        let mut bytes = self.mark.clone();
        for line in edited.lines() {
            match unchanged.next_if(|old| content(old) == line) {
                Some(old) => bytes.extend(old.bytes()),
                None => bytes.extend(line.bytes().chain(new_ending.bytes())),
            }
        }
        bytes
    }
}
