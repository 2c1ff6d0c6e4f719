//! Collects the GDMO documents of all files. Identical copies are merged, FIX files are applied, and the built-in X.721
//! is added unless the user has a copy.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_asn1::Origin;
use specline_source::{Diagnostic, Topic};

use crate::document::DocumentIndex;
use crate::{Document, DocumentId, ast};

#[derive(Default)]
pub(crate) struct Catalog {
    pub documents: Vec<Document>,
    /// The templates of each document, in the order of `documents`.
    pub templates: Vec<Vec<ast::Template>>,
    pub index: DocumentIndex,
}

impl Catalog {
    pub(crate) fn new(documents: Vec<ast::Document>, problems: &mut Vec<Diagnostic>) -> Self {
        let mut by_origin = documents.into_iter().into_group_map_by(|document| document.origin);
        let mut take = |origin| by_origin.remove(&origin).unwrap_or_default();
        let mut catalog = Self::default();
        for document in merge_copies(take(Origin::Folder)) {
            catalog.add(document);
        }
        for built_in in take(Origin::BuiltIn) {
            if !built_in.templates.is_empty() && catalog.namesakes(&built_in).is_empty() {
                catalog.add(built_in);
            }
        }
        for fix in take(Origin::Fix) {
            let targets = catalog.namesakes(&fix);
            for &target in &targets {
                apply(&fix.templates, &mut catalog.templates[target.0]);
                // The first name identifies the document to fix. The other names are new aliases for it.
                for alias in fix.names.iter().skip(1) {
                    catalog.index.add_name(target, alias);
                }
            }
            if targets.is_empty() && !fix.templates.is_empty() {
                let warning = Diagnostic::warning(
                    Topic::Missing,
                    &fix.templates[0].label,
                    "this fix is for no document that was read, so it is taken as a new one",
                );
                problems.push(
                    warning.hint("begin it with `--<GDMO.Document \"name\">--`, naming the document that it mends"),
                );
                catalog.add(ast::Document { origin: Origin::Folder, ..fix });
            }
        }
        catalog
    }

    fn add(&mut self, ast::Document { copies, names, oids, origin, templates }: ast::Document) {
        let document = Document { copies, names, oids, origin, has_templates: !templates.is_empty() };
        self.index.add(DocumentId(self.documents.len()), &document);
        self.documents.push(document);
        self.templates.push(templates);
    }

    /// The documents with templates that best match one of the names of `document`.
    fn namesakes(&self, document: &ast::Document) -> Vec<DocumentId> {
        let mut groups = document
            .qualifiers()
            .flat_map(|qualifier| self.index.matches(&qualifier))
            .update(|group| group.retain(|id| self.documents[id.0].has_templates));
        groups.find(|group| !group.is_empty()).unwrap_or_default()
    }
}

/// Merges documents that have the same templates. The merged document has the names of all its copies.
fn merge_copies(documents: Vec<ast::Document>) -> Vec<ast::Document> {
    let mut merged: Vec<ast::Document> = vec![];
    let mut by_content: FxHashMap<Vec<u64>, usize> = FxHashMap::default();
    for document in documents {
        let content = document.templates.iter().map(|template| template.fingerprint).collect_vec();
        let index = if content.is_empty() { merged.len() } else { *by_content.entry(content).or_insert(merged.len()) };
        match merged.get_mut(index) {
            Some(original) => {
                original.copies.extend(document.copies);
                original.names.extend(document.names);
                original.oids.extend(document.oids);
            }
            None => merged.push(document),
        }
    }
    merged
}

/// Adds each template of a FIX file, in place of any template of the same kind and label.
fn apply(fixes: &[ast::Template], templates: &mut Vec<ast::Template>) {
    for fix in fixes {
        let is_namesake =
            |template: &ast::Template| fix.kind == template.kind && fix.label.text() == template.label.text();
        let original =
            templates.iter_mut().find(|template| is_namesake(template)).map(|template| &mut template.clauses);
        match (fix.clauses.as_deref(), original) {
            // A fix that says nothing but `REGISTERED AS` keeps the rest of the template.
            (Ok([registration @ ast::Clause::Registered(_)]), Some(Ok(clauses))) => {
                clauses.retain(|clause| !matches!(clause, ast::Clause::Registered(_)));
                clauses.push(registration.clone());
            }
            _ => {
                templates.retain(|template| !is_namesake(template));
                templates.push(fix.clone());
            }
        }
    }
}
