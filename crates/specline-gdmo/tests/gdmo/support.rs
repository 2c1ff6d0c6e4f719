//! Loads folders that a test writes, and asks about them by name.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use specline_asn1::notation::NameScope;
use specline_asn1::{Origin, TypeId, ber};
use specline_gdmo::{Attribute, Class, Definitions, Model, Template, grammar};
use specline_source::parse::whole;
use specline_source::{Dialect, Disk, Phrase, SourceFile};

/// Files by their paths. Those whose names begin with `fix` are fixes.
pub(crate) fn files(files: &[(&str, &str)]) -> Model {
    let mut definitions = Definitions::default();
    for (path, text) in files {
        definitions
            .add(SourceFile::new(path, *text), if path.starts_with("fix") { Origin::Fix } else { Origin::Folder });
    }
    definitions.resolve()
}

/// One file, beside a module `S` with a few types and values.
pub(crate) fn rough(text: &str) -> Model {
    let module = "S DEFINITIONS ::= BEGIN Level ::= INTEGER (0..9)  Low ::= Level (0..3)  one Level ::= 1
                  lab OBJECT IDENTIFIER ::= { 2 999 } END";
    files(&[("lab.gdmo", text), ("lab.asn", module)])
}

#[track_caller]
pub(crate) fn sound(text: &str) -> Model {
    rough(text).clean()
}

/// Writes files to disk, and reads `used` there.
pub(crate) fn on_disk(files: &[(&str, &[u8])], used: &str) -> Model {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    Definitions::read(&Disk, &[folder.path().join(used)], &[]).resolve()
}

pub(crate) fn in_workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub(crate) fn in_corpus(path: &str) -> PathBuf {
    in_workspace("../shared/corpus").join(path)
}

pub(crate) fn corpus(path: &str) -> Model {
    Definitions::read(&Disk, &[in_corpus(path)], &[]).resolve()
}

pub(crate) fn mended_tmn() -> Model {
    Definitions::read(&Disk, &[in_corpus("tmn")], &[in_workspace("tests/data/tmn.fix.gdmo")]).resolve()
}

pub(crate) fn phrase(text: &str) -> Phrase {
    Phrase::lex(&SourceFile::new("test", text), Dialect::Plan)
}

pub(crate) trait Questions: Sized {
    fn model(&self) -> &Model;

    #[track_caller]
    fn clean(self) -> Self {
        assert!(self.model().problems.is_empty(), "{}", self.model().problems.iter().take(9).format("\n"));
        self
    }

    /// Asserts that there is one problem, and that it is shown with each of these words.
    #[track_caller]
    fn one_problem(&self, words: &[&str]) {
        let shown = self.model().problems.iter().take(5).join("\n");
        assert!(self.model().problems.len() == 1 && words.iter().all(|word| shown.contains(word)), "{shown}");
    }

    fn template<T: Template>(&self, label: &str) -> &T {
        let model = self.model();
        &model[model.find::<T>(&whole(&phrase(label), grammar::label).unwrap()).unwrap()]
    }

    fn oid<T: Template>(&self, label: &str) -> String {
        self.template::<T>(label).head().oid().unwrap().to_string()
    }

    fn ty(&self, name: &str) -> TypeId {
        whole(&phrase(name), |input| self.model().scope().ty(input)).unwrap()
    }

    /// The keyword of an attribute's syntax.
    fn syntax(&self, attribute: &str) -> &'static str {
        self.model().schema.kind(self.template::<Attribute>(attribute).syntax.clone().unwrap()).keyword()
    }

    /// A class's attributes as a package writes them, without those of `top`.
    fn fields(&self, class: &str) -> Vec<String> {
        let model = self.model();
        let fields =
            self.template::<Class>(class).fields.iter().map(|field| (&model[field.attribute].head, field.access));
        fields
            .filter(|(head, _)| model.is_users(head))
            .map(|(head, access)| format!("{} {access}", head.name()))
            .collect()
    }

    fn encoding(&self, ty: &str, value: &str) -> String {
        let (model, ty) = (self.model(), self.ty(ty));
        hex::encode(ber::encode(&model.schema, ty, &model.scope().value(ty, &phrase(value)).unwrap()))
    }
}

impl Questions for Model {
    fn model(&self) -> &Model {
        self
    }
}
