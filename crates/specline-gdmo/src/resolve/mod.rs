//! Builds a [`Model`] from parsed definitions. ASN.1 modules are resolved first. Then each kind of template is resolved
//! after the kinds that it refers to.

mod problems;
mod template;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_source::{Diagnostic, MAX_NESTING, Topic};

use self::problems::shared_registrations;
use self::template::{TemplateResolver, WrittenAttribute};
use crate::ast::{self, Clause, Relation, SyntaxRole};
use crate::catalog::Catalog;
use crate::distances::FileDistances;
use crate::lookup::{Directory, Entry};
use crate::references::References;
use crate::{
    Action, Attribute, AttributeGroup, Behaviour, Class, Definitions, DocumentId, Head, Model, ModelScope, NameBinding,
    Notification, Package, Parameter, Template, TemplateKind, inherit,
};

/// A template and the document that it is in.
type Written = (DocumentId, ast::Template);

pub(crate) fn resolve(definitions: Definitions) -> Model {
    let digest = definitions.digest();
    let distances = FileDistances::new(&definitions);
    let Definitions { files, mut problems, passed_over, .. } = definitions;
    let mut modules = vec![];
    let mut documents = vec![];
    let mut failures = vec![];
    for (_, _, mut file) in files {
        // FIX files are read first and must have the last word, so each file's directives go before the earlier ones.
        failures.splice(0..0, file.failures);
        modules.append(&mut file.modules);
        documents.append(&mut file.documents);
        problems.append(&mut file.problems);
    }
    let (schema, mut module_problems) = specline_asn1::resolve(modules, &distances);
    problems.append(&mut module_problems);
    let Catalog { documents, templates, index } = Catalog::new(documents, &mut problems);
    let mut directory = Directory { documents, index, distances, ..Directory::default() };
    for (id, module) in schema.modules().skip(1) {
        directory.modules.entry(module.name().to_owned()).or_default().push(id);
        for (name, _) in &module.definitions {
            let definers = directory.definers.entry(name.text().to_ascii_lowercase()).or_default();
            if definers.last() != Some(&id) {
                definers.push(id);
            }
        }
    }
    let written = list_templates(templates, &mut directory, &mut problems);
    let mut resolver = Resolver {
        model: Model { schema, digest, passed_over, directory, ..Model::default() },
        references: References::new(problems),
    };
    resolver.templates(&written);
    let Resolver { mut model, references } = resolver;
    model.problems = references.problems;
    crate::failures::apply(&mut model, &failures);
    crate::mib::translate(&mut model);
    inherit::inherit(&mut model);
    model.problems.extend(shared_registrations(&model));
    model.problems.retain(|problem| !problem.span.file().path().starts_with("(built in)"));
    model.problems = Diagnostic::merge_repeats(&model.problems);
    model
}

/// Enters every template in the directory, and groups the templates by kind.
fn list_templates(
    templates: Vec<Vec<ast::Template>>,
    directory: &mut Directory,
    problems: &mut Vec<Diagnostic>,
) -> FxHashMap<TemplateKind, Vec<Written>> {
    let mut written: FxHashMap<TemplateKind, Vec<Written>> = FxHashMap::default();
    for (document, templates) in templates.into_iter().enumerate() {
        directory.by_document.push(templates.iter().map(|template| (template.kind, template.label.clone())).collect());
        for template in templates {
            let document = DocumentId(document);
            let label = template.label.clone();
            let kind = template.kind;
            let of_kind = written.entry(kind).or_default();
            let entries = directory.labels.entry(label.text().to_ascii_lowercase()).or_default();
            let mut in_document = entries.iter().rev().take_while(|entry| entry.document == document);
            if let Some(first) = in_document.find(|entry| entry.kind == kind && entry.label.text() == label.text()) {
                let message = format!("the {kind} `{}` is defined twice in this document", label.text());
                problems.push(
                    Diagnostic::warning(Topic::Ambiguous, &label, message).related(&first.label, "also defined here"),
                );
                if kind != TemplateKind::Behaviour && of_kind[first.index].1.fingerprint == template.fingerprint {
                    continue;
                }
            }
            entries.push(Entry { label, kind, document, index: of_kind.len() });
            of_kind.push((document, template));
        }
    }
    written
}

/// What resolving a template gives.
trait Resolved {
    fn head_mut(&mut self) -> &mut Head;
}

macro_rules! resolved {
    ($($kind:ident),*) => {$(
        impl Resolved for $kind {
            fn head_mut(&mut self) -> &mut Head {
                &mut self.head
            }
        }
    )*};
}

resolved!(Class, Package, WrittenAttribute, AttributeGroup, Action, Notification, Parameter, NameBinding, Behaviour);

struct Resolver {
    model: Model,
    references: References,
}

impl Resolver {
    /// Resolves every template of kind `T`.
    fn each<T: Template, R: Resolved>(
        &mut self,
        written: &FxHashMap<TemplateKind, Vec<Written>>,
        resolve: impl Fn(&mut TemplateResolver<'_>, Head) -> R,
    ) -> Vec<R> {
        let one = |(document, template): &Written| {
            let scope = ModelScope { model: &self.model, document: Some(*document) };
            let gaps = template.clauses.as_ref().err().cloned().into_iter().collect();
            let mut resolver = TemplateResolver {
                scope,
                references: &mut self.references,
                document: *document,
                template,
                gaps,
                errors: vec![],
            };
            let head = resolver.head();
            let mut resolved = resolve(&mut resolver, head);
            resolved.head_mut().wording.errors = resolver.errors;
            resolved
        };
        written.get(&T::KIND).into_iter().flatten().map(one).collect()
    }

    fn templates(&mut self, written: &FxHashMap<TemplateKind, Vec<Written>>) {
        self.model.behaviours = self.each::<Behaviour, _>(written, |resolver, head| Behaviour {
            head,
            text: resolver
                .clauses()
                .iter()
                .find_map(|clause| if let Clause::DefinedAs(text) = clause { Some(text.clone()) } else { None }),
        });
        let attributes = self.each::<Attribute, _>(written, |resolver, head| resolver.attribute(head));
        self.model.attributes = derive_attributes(&attributes, &mut self.references.problems);
        self.model.parameters = self.each::<Parameter, _>(written, |resolver, head| resolver.parameter(head));
        self.model.groups = self.each::<AttributeGroup, _>(written, |resolver, head| AttributeGroup {
            head,
            elements: resolver.related(Relation::GroupElements),
        });
        self.model.actions = self.each::<Action, _>(written, |resolver, head| Action {
            head,
            is_confirmed: resolver.clauses().iter().any(|clause| matches!(clause, Clause::Confirmed)),
            information: resolver.syntax(SyntaxRole::Main),
            reply: resolver.syntax(SyntaxRole::Reply),
        });
        self.model.notifications = self.each::<Notification, _>(written, |resolver, head| resolver.notification(head));
        self.register_syntaxes();
        self.model.packages = self.each::<Package, _>(written, |resolver, head| resolver.package(head));
        self.model.classes = self.each::<Class, _>(written, |resolver, head| resolver.class(head));
        self.model.bindings = self.each::<NameBinding, _>(written, |resolver, head| resolver.binding(head));
    }

    /// Tells the schema which syntax each registration stands for, so that it can decode open types.
    fn register_syntaxes(&mut self) {
        let Model { schema, attributes, parameters, actions, notifications, .. } = &mut self.model;
        let syntaxes = (attributes.iter().map(|attribute| (&attribute.head, attribute.syntax.clone().map(Some))))
            .chain(parameters.iter().map(|parameter| (&parameter.head, parameter.syntax.clone().map(Some))))
            .chain(notifications.iter().map(|notification| (&notification.head, notification.information.clone())))
            .chain(actions.iter().map(|action| (&action.head, action.information.clone())));
        for (head, syntax) in syntaxes {
            if let (Some(oid), Ok(Some(syntax))) = (head.known_oid(), syntax) {
                schema.register(oid.clone(), syntax);
            }
        }
    }
}

/// Gives each attribute the syntax and the matching rules of those that it is derived from.
fn derive_attributes(attributes: &[WrittenAttribute], problems: &mut Vec<Diagnostic>) -> Vec<Attribute> {
    let derive = |start: usize| {
        let chain = std::iter::successors(Some(start), |&index| {
            attributes[index].syntax.as_ref().ok()?.err().map(|source| source.0)
        });
        let chain = chain.take(MAX_NESTING).collect_vec();
        let last = chain[chain.len() - 1];
        let endless = |_| {
            // All attributes in or below one cycle report the same member of it, so that the cycle gives one error.
            let label = &attributes[chain[MAX_NESTING / 2..].iter().copied().min().unwrap_or(last)].head.label;
            let message = format!(
                "`{}` is derived from itself, or through more attributes than the limit of {MAX_NESTING}",
                label.text()
            );
            Diagnostic::error(Topic::Meaning, label, message)
        };
        let rules = chain.iter().flat_map(|&index| &attributes[index].matches_for);
        Attribute {
            head: attributes[start].head.clone(),
            ancestors: chain[1..].iter().copied().map(crate::Id::new).collect(),
            syntax: attributes[last].syntax.clone().and_then(|source| source.map_err(endless)),
            matches_for: rules.copied().sorted().dedup().collect(),
        }
    };
    let resolved = (0..attributes.len()).map(derive).collect_vec();
    problems.extend(resolved.iter().filter_map(|attribute| attribute.syntax.as_ref().err().cloned()));
    resolved
}
