//! Compares two releases of a model: what changed, whether it breaks the wire, and what depends on it.
//!
//! Definitions are first paired, each with its counterpart in the other release. Each pair is then compared by meaning,
//! so layout, comments, order and file names make no difference. A change is reported once, where it is written. A graph
//! records which definitions it reaches from there.

mod asn1;
mod broken;
mod change;
mod gdmo;
mod graph;
mod pairing;

use rustc_hash::FxHashSet;
use specline_asn1::Origin;
use specline_gdmo::{Model, TemplateKind};

pub use change::{ChangeKind, DefinitionKind, ModelChange, Subject, WireBreaks};
pub use graph::ModelUse;

use crate::asn1::TypeWalk;
use crate::broken::CitedErrors;
use crate::gdmo::TemplatePairs;
use crate::graph::Graph;
use crate::pairing::Both;

/// The differences between two releases.
pub struct ReleaseComparison {
    /// The changes, sorted by their subjects. Definitions that cannot be compared are among them.
    pub changes: Vec<ModelChange>,
    graph: Graph,
    templates: TemplatePairs,
}

impl ReleaseComparison {
    /// Compares two models.
    pub fn new(old: &Model, new: &Model) -> Self {
        let models = Both { old, new };
        let mut comparer = Comparer {
            models,
            templates: TemplatePairs::new(models),
            types: TypeWalk::default(),
            graph: Graph::default(),
            cited: Both::default(),
        };
        let tag_defaults = comparer.modules();
        comparer.all_templates();
        comparer.finish_types();
        comparer.tag_defaults(tag_defaults);
        comparer.uncited_errors();
        let Comparer { mut graph, templates, .. } = comparer;
        Self { changes: graph.take_changes(), graph, templates }
    }

    /// Whether the releases differ. A definition that is broken in the same way in both makes no difference.
    pub fn differs(&self) -> bool {
        self.changes.iter().any(|change| change.kind != ChangeKind::BrokenInBoth)
    }

    /// Whether the user's files of some model define anything under the name of a definition that differs.
    pub fn concerns(&self, model: &Model) -> bool {
        let differences = self.changes.iter().filter(|change| change.kind != ChangeKind::BrokenInBoth);
        let subjects = differences.flat_map(|change| change.used_by.iter().chain([&change.subject]));
        // An ASN.1 definition is known by its module here.
        let names: FxHashSet<_> = subjects.flat_map(Subject::names).filter_map(|name| name.split('.').next()).collect();
        let labels = model.heads().filter(|(_, head)| model.is_users(head)).map(|(_, head)| head.name());
        let modules = model.schema.modules().filter(|(_, module)| module.origin != Origin::BuiltIn);
        labels.chain(modules.map(|(_, module)| module.name())).any(|name| names.contains(name))
    }

    /// The indices of the changes that touch any of these uses, in ascending order.
    pub fn touching(&self, uses: &[ModelUse]) -> Vec<usize> {
        self.graph.touching(uses)
    }

    /// The index in the new release of the template that has this index in the old one.
    pub fn counterpart(&self, kind: TemplateKind, old: usize) -> Option<usize> {
        self.templates.counterpart(kind, old)
    }
}

/// The state of a comparison. Each module adds the methods for its part of the model.
struct Comparer<'m> {
    models: Both<&'m Model>,
    templates: TemplatePairs,
    types: TypeWalk,
    graph: Graph,
    cited: Both<CitedErrors>,
}
