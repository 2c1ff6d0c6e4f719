//! Reads rules from text.

use std::path::Path;
use std::sync::Arc;

use specline_gdmo::{Definitions, Model};
use specline_rules::Rules;
use specline_source::{Diagnostic, Disk, SourceFile};

pub(crate) const PROTECTION: &str = include_str!("../../../specline-cli/example/plans/protection.rules");

/// Reads many texts with one model, because loading the model takes far longer than reading rules.
pub(crate) struct Reader(Option<Model>);

/// The result of [`Rules::read_partial`].
pub(crate) struct Read {
    /// The names of the rules that were understood.
    pub rules: Vec<String>,
    pub problems: Vec<Diagnostic>,
}

impl Reader {
    pub(crate) fn new() -> Self {
        Self(Some(example_model()))
    }

    pub(crate) fn read(&mut self, name: impl AsRef<Path>, text: &str) -> Read {
        let (rules, problems) = Rules::read_partial(&[SourceFile::new(name.as_ref(), text)], self.0.take().unwrap());
        let names = rules.headings().map(|heading| heading.name.clone()).collect();
        let model = Arc::clone(rules.model());
        drop(rules);
        self.0 = Arc::into_inner(model);
        Read { rules: names, problems }
    }
}

pub(crate) fn example_model() -> Model {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../specline-cli/example/gdmo");
    Definitions::read(&Disk, &[folder], &[]).resolve()
}
