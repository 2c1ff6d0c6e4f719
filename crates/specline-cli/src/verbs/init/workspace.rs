//! Mounts a lab's generated tests in the Cargo package around it. A virtual workspace gets a package for them.

use std::fs;
use std::path::{Path, PathBuf};

use specline_command::{Failure, output};
use specline_source::paths::{real, relative};
use specline_source::{Diagnostic, SourceFile, Topic};
use toml_edit::{DocumentMut, Item, Table, array, table, value};

use super::source::Source;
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

/// The changes to make, none of which is made yet.
pub(super) struct Workspace {
    /// The file that mounts the tests, and its text.
    mount: (PathBuf, String),
    /// The package's, then that of a virtual workspace.
    manifests: Vec<Manifest>,
}

struct Manifest {
    path: PathBuf,
    /// None for a new one.
    original: Option<String>,
    document: DocumentMut,
    is_changed: bool,
}

impl Workspace {
    /// None if the lab is in no Cargo package or workspace. `source` is asked only if the dependency is not there yet.
    pub(super) fn around(
        lab: &Path,
        source: impl FnOnce() -> Result<Source, Failure>,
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
        nearest.enlist(member)?;
        manifests.push(nearest);

        let (package, tests) = (&mut manifests[0], root.join(member).join("tests"));
        package.depend(source)?;
        let line = format!("#[path = {:?}]", relative(&lab.join("generated/mod.rs"), &tests));
        let is_usable = |path: &Path| {
            !path.exists() && !path.with_extension("").exists()
                || fs::read_to_string(path).is_ok_and(|text| text.contains(&line))
        };
        let (mut name, mut number) = ("generated".to_owned(), 1);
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

    /// In an order that leaves the workspace building at each step.
    pub(super) fn save(&self) -> Result<(), Failure> {
        self.manifests[0].save()?;
        create(&self.mount.0, self.mount.1.as_bytes())?;
        self.manifests[1..].iter().try_for_each(Manifest::save)
    }
}

impl Manifest {
    fn read(path: &Path) -> Result<Self, Failure> {
        let path = PathBuf::from(relative(path, Path::new(".")));
        let text = fs::read_to_string(&path).map_err(|error| Diagnostic::in_file(&path, error.to_string()))?;
        Ok(Self { original: Some(text.clone()), ..Self::parse(path, &text)? })
    }

    fn parse(path: PathBuf, text: &str) -> Result<Self, Failure> {
        let document = text.parse().map_err(|error: toml_edit::TomlError| {
            let span = SourceFile::new(&path, text).span(error.span().unwrap_or(0..0));
            Diagnostic::error(Topic::Syntax, &span, error.message())
        })?;
        Ok(Self { path, original: None, document, is_changed: false })
    }

    /// That of the package for the tests in a virtual workspace.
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

    /// Makes a plain `cargo test` at the root reach a package.
    fn enlist(&mut self, member: &str) -> Result<(), Failure> {
        let wanted =
            [("members", member != "."), ("default-members", self.item("workspace", "default-members").is_some())];
        for (key, _) in wanted.into_iter().filter(|(_, is_wanted)| *is_wanted) {
            let fault = self.fault(&format!("`workspace.{key}` is not a list"));
            let workspace = self.document["workspace"].as_table_like_mut().ok_or(fault.clone())?;
            let list = workspace.entry(key).or_insert(value(toml_edit::Array::new())).as_array_mut().ok_or(fault)?;
            if list.iter().filter_map(|own| own.as_str()).all(|own| path_clean::clean(own) != Path::new(member)) {
                // In a list with a line to each member, it gets a line too.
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

    fn depend(&mut self, source: impl FnOnce() -> Result<Source, Failure>) -> Result<(), Failure> {
        // The older spelling is still allowed, but not beside the newer.
        let key = if self.document.contains_key("dev_dependencies") { "dev_dependencies" } else { "dev-dependencies" };
        if ["dependencies", key].iter().all(|table| self.item(table, "specline").is_none()) {
            let fault = self.fault(&format!("`{key}` is not a table"));
            let dependencies = self.document.entry(key).or_insert(table()).as_table_like_mut().ok_or(fault)?;
            dependencies.insert("specline", value(source()?.dependency()));
            self.is_changed = true;
        }
        Ok(())
    }

    /// Names a test, if cargo would not find it by itself.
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
                let text =
                    if original.contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text };
                output::amend(&self.path, text.as_bytes())
                    .map_err(|error| Failure::cannot_write(&self.path, &error))?;
            }
            Some(_) => {}
        }
        report(if self.is_changed { "changed" } else { "kept" }, &self.path);
        Ok(())
    }
}
