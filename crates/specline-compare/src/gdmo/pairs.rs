//! Pairs the templates of two releases. A label decides before a registration does.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_gdmo::{Behaviour, DocumentId, Head, Model, Package, Template, TemplateKind};

use crate::pairing::{Both, Pairing};

/// A template of one release.
#[derive(Clone, Copy)]
pub(super) struct Candidate<'m> {
    pub model: &'m Model,
    pub kind: TemplateKind,
    pub index: usize,
    /// A digest of all the templates of its document, in any order.
    document_digest: u64,
}

impl<'m> Candidate<'m> {
    pub(super) fn head(&self) -> &'m Head {
        self.model.head_of(self.kind, self.index)
    }

    fn label(&self) -> &'m str {
        self.head().name()
    }

    fn oid(&self) -> Option<String> {
        self.head().known_oid().map(ToString::to_string)
    }

    fn document_name(&self) -> Option<&'m String> {
        self.model[self.head().document].names.first()
    }

    fn file_name(&self) -> Option<&'m std::ffi::OsStr> {
        self.head().label.file().path().file_name()
    }

    /// What tells a template apart if it has no registration: a behaviour's text, or a package's members.
    fn contents(&self) -> Option<String> {
        let contents = match self.kind {
            TemplateKind::Behaviour => Behaviour::all(self.model)[self.index].text().split_whitespace().join(" "),
            TemplateKind::Package => {
                let members = super::members_of(&Package::all(self.model)[self.index]);
                members.map(|(kind, index)| self.model.head_of(kind, index).name()).sorted().join(" ")
            }
            _ => return None,
        };
        Some(contents).filter(|contents| !contents.is_empty())
    }
}

pub(crate) struct TemplatePairs {
    /// For each kind, the indices of the templates that both releases have.
    pub(super) pairs: BTreeMap<TemplateKind, Vec<Both<usize>>>,
    /// For each release, the index of each template's counterpart.
    counterparts: Both<FxHashMap<(TemplateKind, usize), usize>>,
}

pub(super) fn candidates(model: &Model) -> BTreeMap<TemplateKind, Vec<Candidate<'_>>> {
    let mut digests = FxHashMap::<DocumentId, u64>::default();
    for (_, head) in model.heads().filter(|(_, head)| head.registration.is_ok()) {
        let digest = digests.entry(head.document).or_default();
        *digest = digest.wrapping_add(head.wording.fingerprint);
    }
    let mut by_kind = BTreeMap::<_, Vec<_>>::new();
    for (kind, head) in model.heads() {
        let of_kind = by_kind.entry(kind).or_default();
        let document_digest = digests.get(&head.document).copied().unwrap_or_default();
        of_kind.push(Candidate { model, kind, index: of_kind.len(), document_digest });
    }
    by_kind
}

impl TemplatePairs {
    pub(crate) fn new(models: Both<&Model>) -> Self {
        let mut all = models.map(candidates);
        let mut found = Self { pairs: BTreeMap::new(), counterparts: Both::default() };
        for (kind, old) in all.old {
            // A folder may hold several editions of one document, so a label alone is not always enough.
            let pairing = Pairing::new(Both { old, new: all.new.remove(&kind).unwrap_or_default() })
                .by_unique(|own| Some(own.label()))
                .by_unique(|own| Some((own.label(), own.document_digest)))
                .by_unique(|own| {
                    Some((own.label(), own.document_digest, own.head().wording.fingerprint, own.contents()))
                })
                .by_unique(|own| Some((own.label(), own.document_name(), own.file_name())))
                .by_unique(|own| Some((own.label(), own.oid(), own.document_name())))
                .by_unique(|own| Some((own.label(), own.oid()?)))
                .by_unique(|own| Some((own.label(), own.document_name())))
                .by(|own| (own.label(), own.document_digest, own.contents()))
                .by(|own| (own.label(), own.file_name()))
                .by_unique(Candidate::oid)
                .by(Candidate::label)
                .by_unique(|own| own.contents().filter(|_| own.oid().is_none()));
            let pairs = pairing.pairs.iter().map(|pair| pair.map(|own| own.index)).collect_vec();
            found.counterparts.old.extend(pairs.iter().map(|pair| ((kind, pair.old), pair.new)));
            found.counterparts.new.extend(pairs.iter().map(|pair| ((kind, pair.new), pair.old)));
            found.pairs.insert(kind, pairs);
        }
        found
    }

    pub(crate) fn counterpart(&self, kind: TemplateKind, old: usize) -> Option<usize> {
        self.counterparts.old.get(&(kind, old)).copied()
    }

    pub(super) fn predecessor(&self, kind: TemplateKind, new: usize) -> Option<usize> {
        self.counterparts.new.get(&(kind, new)).copied()
    }
}
