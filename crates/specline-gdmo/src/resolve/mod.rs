//! Resolves each template's references, types and values.

use std::mem::discriminant;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_asn1::notation::Scope;
use specline_asn1::{Kind, Strictness, TypeId, Value};
use specline_source::parse::whole;
use specline_source::{Diagnostic, MAX_NESTING, Outcome, Phrase, Span, Topic, listing};

use crate::ast::{self, AttributeUse, Clause, Initializer, Relation, SyntaxRole};
use crate::catalog::Catalog;
use crate::files::Neighbourhood;
use crate::lookup::{Directory, Entry};
use crate::references::References;
use crate::{
    Action, Attribute, AttributeGroup, Behaviour, Class, Definitions, DocumentId, Field, Head, Id, Model, ModelScope,
    NameBinding, Notification, Package, PackageUse, Parameter, Template, TemplateKind, inherit,
};

/// A template and the document that it is in.
type Written = (DocumentId, ast::Template);

pub(crate) fn resolve(definitions: Definitions) -> Model {
    let digest = definitions.digest();
    let neighbourhood = Neighbourhood::new(&definitions);
    let Definitions { files, mut problems, .. } = definitions;
    let (mut modules, mut documents) = (vec![], vec![]);
    for (_, _, mut file) in files {
        modules.append(&mut file.modules);
        documents.append(&mut file.documents);
        problems.append(&mut file.problems);
    }
    let (schema, mut module_problems) = specline_asn1::resolve(modules, &neighbourhood);
    problems.append(&mut module_problems);
    let Catalog { documents, templates, index } = Catalog::new(documents, &mut problems);
    let mut directory = Directory { documents, index, neighbourhood, ..Directory::default() };
    for (id, module) in schema.modules().skip(1) {
        directory.modules.entry(module.name().to_owned()).or_default().push(id);
        for (name, _) in &module.definitions {
            let definers = directory.definers.entry(name.text().to_ascii_lowercase()).or_default();
            definers.extend((definers.last() != Some(&id)).then_some(id));
        }
    }
    let written = list_templates(templates, &mut directory, &mut problems);
    let mut resolver = Resolver {
        model: Model { schema, digest, directory, ..Model::default() },
        references: References::new(problems),
    };
    resolver.templates(&written);
    let Resolver { mut model, references } = resolver;
    model.problems = references.problems;
    inherit::inherit(&mut model);
    model.problems.extend(shared_registrations(&model));
    model.problems.retain(|problem| !problem.span.file().path().starts_with("(built in)"));
    Diagnostic::sort_and_dedup(&mut model.problems);
    model.problems = each_lack_once(std::mem::take(&mut model.problems));
    model
}

/// A module or document that is not there is one mistake, however many others need it.
fn each_lack_once(problems: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let is_lack = |problem: &Diagnostic| problem.topic == Topic::Missing && problem.is_error();
    let lacks = problems.iter().filter(|problem| is_lack(problem));
    let mut places = lacks.map(|problem| (problem.message.clone(), problem.span.clone())).into_group_map();
    let once = |problem: Diagnostic| {
        if !is_lack(&problem) {
            return Some(problem);
        }
        Some(match &places.remove(&problem.message)?[1..] {
            [] => problem,
            others => problem.hint(format!("it is also needed at {}", listing(others, "and"))),
        })
    };
    problems.into_iter().filter_map(once).collect()
}

/// An element could not tell two such templates apart. Other documents are left alone: they may be other editions.
fn shared_registrations(model: &Model) -> Vec<Diagnostic> {
    let mut owners: FxHashMap<_, &Head> = FxHashMap::default();
    let mut warnings = vec![];
    for (kind, head) in model.heads() {
        let Some(oid) = head.known_oid() else { continue };
        let first = *owners.entry((head.document, kind, oid)).or_insert(head);
        if first.name() != head.name() {
            let message = format!("the {kind} `{}` is registered as {oid}, and so is `{}`", head.name(), first.name());
            let warning =
                Diagnostic::warning(Topic::Ambiguous, &head.label, message).related(&first.label, "the earlier one");
            warnings.push(warning.hint("give one of them its right `REGISTERED AS` in a FIX file"));
        }
    }
    warnings
}

fn list_templates(
    templates: Vec<Vec<ast::Template>>,
    directory: &mut Directory,
    problems: &mut Vec<Diagnostic>,
) -> FxHashMap<TemplateKind, Vec<Written>> {
    let mut written: FxHashMap<TemplateKind, Vec<Written>> = FxHashMap::default();
    for (document, templates) in templates.into_iter().enumerate() {
        directory.by_document.push(templates.iter().map(|template| (template.kind, template.label.clone())).collect());
        for template in templates {
            let (document, label, kind) = (DocumentId(document), template.label.clone(), template.kind);
            let (of_kind, entries) = (
                written.entry(kind).or_default(),
                directory.labels.entry(label.text().to_ascii_lowercase()).or_default(),
            );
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

struct Resolver {
    model: Model,
    references: References,
}

/// One template that is being resolved.
struct Reading<'r> {
    scope: ModelScope<'r>,
    references: &'r mut References,
    document: DocumentId,
    template: &'r ast::Template,
    /// The references that failed, of those that give a class its members.
    gaps: Vec<Diagnostic>,
}

impl Resolver {
    fn each<T: Template, R>(
        &mut self,
        written: &FxHashMap<TemplateKind, Vec<Written>>,
        resolve: impl Fn(&mut Reading<'_>, Head) -> R,
    ) -> Vec<R> {
        let one = |(document, template): &Written| {
            let scope = ModelScope { model: &self.model, document: Some(*document) };
            let gaps = template.clauses.as_ref().err().cloned().into_iter().collect();
            let mut reading = Reading { scope, references: &mut self.references, document: *document, template, gaps };
            let head = reading.head();
            resolve(&mut reading, head)
        };
        written.get(&T::KIND).into_iter().flatten().map(one).collect()
    }

    fn templates(&mut self, written: &FxHashMap<TemplateKind, Vec<Written>>) {
        self.model.behaviours = self.each::<Behaviour, _>(written, |reading, head| Behaviour {
            head,
            text: reading
                .clauses()
                .iter()
                .find_map(|clause| if let Clause::DefinedAs(text) = clause { Some(text.clone()) } else { None }),
        });
        let attributes =
            self.each::<Attribute, _>(written, |reading, head| (head, reading.syntax_or_source(Relation::DerivedFrom)));
        self.model.attributes = derive_syntaxes(attributes, &mut self.references.problems);
        self.model.parameters = self.each::<Parameter, _>(written, |reading, head| {
            let syntax = reading
                .syntax_or_source(Relation::Attribute)
                .and_then(|source| source.or_else(|attribute| reading.scope.model[attribute].syntax.clone()));
            Parameter { head, syntax }
        });
        self.model.groups = self.each::<AttributeGroup, _>(written, |reading, head| AttributeGroup {
            head,
            elements: reading.related(Relation::GroupElements),
        });
        self.model.actions = self.each::<Action, _>(written, |reading, head| Action {
            head,
            is_confirmed: reading.clauses().iter().any(|clause| matches!(clause, Clause::Confirmed)),
            information: reading.syntax(SyntaxRole::Main),
            reply: reading.syntax(SyntaxRole::Reply),
        });
        self.model.notifications = self.each::<Notification, _>(written, |reading, head| reading.notification(head));
        self.register_syntaxes();
        self.model.packages = self.each::<Package, _>(written, |reading, head| reading.package(head));
        self.model.classes = self.each::<Class, _>(written, |reading, head| reading.class(head));
        self.model.bindings = self.each::<NameBinding, _>(written, |reading, head| reading.binding(head));
    }

    /// Tells the schema what an open type holds when one of these templates identifies it.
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

/// A syntax, or the attribute to take it from.
type SyntaxSource = Outcome<Result<TypeId, Id<Attribute>>>;

fn derive_syntaxes(attributes: Vec<(Head, SyntaxSource)>, problems: &mut Vec<Diagnostic>) -> Vec<Attribute> {
    let syntax = |start: usize| {
        let chain = std::iter::successors(Some(start), |&index| {
            attributes[index].1.as_ref().ok()?.err().map(|source| source.0)
        });
        let chain = chain.take(MAX_NESTING).collect_vec();
        let last = chain[chain.len() - 1];
        attributes[last].1.clone()?.map_err(|_| {
            // Every attribute in or under one circle blames the same one.
            let label = &attributes[chain[MAX_NESTING / 2..].iter().copied().min().unwrap_or(last)].0.label;
            let message = format!(
                "`{}` is derived from itself, or through more attributes than the limit of {MAX_NESTING}",
                label.text()
            );
            Diagnostic::error(Topic::Meaning, label, message)
        })
    };
    let resolved = attributes
        .iter()
        .enumerate()
        .map(|(index, (head, _))| Attribute { head: head.clone(), syntax: syntax(index) })
        .collect_vec();
    problems.extend(resolved.iter().filter_map(|attribute| attribute.syntax.as_ref().err().cloned()));
    resolved
}

impl<'r> Reading<'r> {
    fn clauses(&self) -> &'r [Clause] {
        self.template.clauses.as_deref().unwrap_or_default()
    }

    fn reported<T>(&mut self, outcome: Outcome<T>) -> Outcome<T> {
        outcome.map_err(|problem| self.references.report(self.document, problem))
    }

    fn lacks<T>(&mut self, what: &str) -> Outcome<T> {
        let ast::Template { label, kind, clauses, .. } = self.template;
        clauses.as_ref().map_err(Clone::clone)?;
        self.reported(Err(Diagnostic::error(
            Topic::Meaning,
            label,
            format!("the {kind} `{}` has no {what}", label.text()),
        )))
    }

    fn find<T: Template>(&mut self, label: &crate::Label) -> Outcome<Id<T>> {
        self.references.find(&self.scope.model.directory, self.document, T::KIND, label).map(Id::new)
    }

    fn labels(&self, relation: Relation) -> impl Iterator<Item = &'r crate::Label> + use<'r> {
        self.clauses().iter().flat_map(move |clause| match clause {
            Clause::Refers(own, labels) if *own == relation => &labels[..],
            _ => &[],
        })
    }

    fn member<T: Template>(&mut self, label: &crate::Label) -> Option<Id<T>> {
        self.find(label).map_err(|gap| self.gaps.push(gap)).ok()
    }

    fn related<T: Template>(&mut self, relation: Relation) -> Vec<Id<T>> {
        self.labels(relation).filter_map(|label| self.member(label)).collect()
    }

    fn head(&mut self) -> Head {
        let mut registration = self.template.clauses.as_ref().map(|_| None).map_err(Clone::clone);
        for clause in self.clauses() {
            match clause {
                Clause::Registered(phrase) => {
                    let ty = self.scope.model.schema.built_in("OBJECT IDENTIFIER");
                    let value = ty.map(|ty| self.scope.value(ty, phrase)).transpose();
                    registration = value.map(|value| if let Some(Value::Oid(oid)) = value { Some(oid) } else { None });
                }
                Clause::Refers(Relation::Mentions(kind), labels) => labels.iter().for_each(|label| {
                    // The error is reported, and nothing that is sent depends on these.
                    let _ = self.references.find(&self.scope.model.directory, self.document, *kind, label);
                }),
                _ => {}
            }
        }
        let behaviours = self.labels(Relation::Behaviours).filter_map(|label| self.find(label).ok()).collect();
        Head {
            label: self.template.label.clone(),
            document: self.document,
            registration: self.reported(registration),
            behaviours,
        }
    }

    fn ty(&mut self, phrase: &Phrase) -> Outcome<TypeId> {
        let mut scope = self.scope;
        self.reported(whole(phrase, |input| scope.ty(input)))
    }

    fn syntax(&mut self, role: SyntaxRole) -> Outcome<Option<TypeId>> {
        self.template.clauses.as_ref().map_err(Clone::clone)?;
        let phrase = self.clauses().iter().find_map(|clause| match clause {
            Clause::Syntax(own, phrase) if *own == role => Some(phrase),
            _ => None,
        });
        phrase.map(|phrase| self.ty(phrase)).transpose()
    }

    fn syntax_or_source(&mut self, relation: Relation) -> SyntaxSource {
        match (self.syntax(SyntaxRole::Main)?, self.labels(relation).next()) {
            (Some(syntax), _) => Ok(Ok(syntax)),
            (None, Some(source)) => self.find(source).map(Err),
            (None, None) => self.lacks("syntax"),
        }
    }

    fn notification(&mut self, head: Head) -> Notification {
        let pairs = self
            .clauses()
            .iter()
            .flat_map(|clause| if let Clause::AttributeIds(pairs) = clause { &pairs[..] } else { &[] });
        let attribute_ids =
            pairs.filter_map(|(field, label)| Some((field.text().into(), self.find(label).ok()?))).collect();
        Notification {
            head,
            information: self.syntax(SyntaxRole::Main),
            reply: self.syntax(SyntaxRole::Reply),
            attribute_ids,
        }
    }

    fn package(&mut self, head: Head) -> Package {
        let uses = self
            .clauses()
            .iter()
            .flat_map(|clause| if let Clause::Attributes(uses) = clause { &uses[..] } else { &[] });
        let fields = uses.filter_map(|written| self.field(written)).collect();
        let (actions, notifications) = (self.related(Relation::Actions), self.related(Relation::Notifications));
        Package { head, fields, actions, notifications, gaps: std::mem::take(&mut self.gaps) }
    }

    fn check_subset(&mut self, written: &Phrase, subset: TypeId, syntax: TypeId) {
        let kinds = [subset, syntax].map(|ty| self.scope.model.schema.kind(ty));
        let is_telling = |kind: &&Kind| !matches!(kind, Kind::Broken(_) | Kind::Open);
        if kinds.iter().all(is_telling) && discriminant(kinds[0]) != discriminant(kinds[1]) {
            let [own, due] = kinds.map(Kind::keyword);
            let message =
                format!("`{written}` is {own}, but the attribute's syntax is {due}, so no value is permitted");
            self.references.problems.push(Diagnostic::warning(Topic::Meaning, &written.span(), message));
        }
    }

    fn value(&mut self, ty: TypeId, phrase: &Phrase) -> Option<Value> {
        let value = self.reported(self.scope.unchecked_value(ty, phrase)).ok()?;
        match self.scope.model.schema.conform(ty, &value, Strictness::Known) {
            Ok(()) => Some(value),
            Err(violation) if violation.is_inherited => None,
            Err(violation) => self.reported(Err(violation.at(&phrase.span()))).ok(),
        }
    }

    fn field(&mut self, written: &AttributeUse) -> Option<Field> {
        let attribute: Id<Attribute> = self.member(&written.attribute)?;
        let own = self.scope.model[attribute].syntax.clone();
        let permitted = written.permitted.as_ref().map(|subset| self.ty(subset)).transpose();
        if let (Some(phrase), Ok(Some(subset)), Ok(syntax)) = (&written.permitted, &permitted, &own) {
            self.check_subset(phrase, *subset, *syntax);
        }
        let required = written.required.as_ref().and_then(|subset| self.ty(subset).ok());
        let mut value = |initializer: &Option<Initializer>| match (initializer, &own) {
            (Some(Initializer::Value(phrase)), &Ok(syntax)) if self.scope.model.schema.fault(syntax).is_none() => {
                self.value(syntax, phrase)
            }
            _ => None,
        };
        let (default, initial) = (value(&written.default), value(&written.initial));
        Some(Field {
            attribute,
            span: written.attribute.span(),
            access: written.access,
            // Without its permitted values, nothing is known to be safe to send.
            syntax: permitted.clone().and(own),
            permitted: permitted.into_iter().flatten().collect(),
            required: required.into_iter().collect(),
            default,
            initial,
            is_initialized: written.default.is_some() || written.initial.is_some(),
            is_conditional: false,
        })
    }

    /// With its own superclasses and packages only; [`inherit`] adds the rest.
    fn class(&mut self, head: Head) -> Class {
        let from = Id::new(
            self.scope
                .model
                .directory
                .entries(head.name())
                .iter()
                .find(|entry| entry.label == head.label && entry.document == head.document)
                .map_or(0, |entry| entry.index),
        );
        let superclasses = self.related(Relation::DerivedFrom);
        let conditional = self
            .clauses()
            .iter()
            .flat_map(|clause| if let Clause::ConditionalPackages(listed) = clause { &listed[..] } else { &[] });
        let listed: Vec<(&crate::Label, Option<&Span>)> = self
            .labels(Relation::CharacterizedBy)
            .map(|label| (label, None))
            .chain(conditional.map(|(label, condition)| (label, Some(condition))))
            .collect();
        let packages = listed
            .into_iter()
            .filter_map(|(label, condition)| {
                Some(PackageUse { package: self.member(label)?, condition: condition.cloned(), from })
            })
            .collect();
        Class {
            head,
            superclasses,
            ancestors: vec![],
            packages,
            fields: vec![],
            attribute_record: None,
            actions: vec![],
            notifications: vec![],
            gaps: std::mem::take(&mut self.gaps),
        }
    }

    fn binding(&mut self, head: Head) -> NameBinding {
        let (mut subordinate, mut superior, mut allows_create, mut deletes) = (None, None, false, None);
        for clause in self.clauses() {
            match clause {
                Clause::Subordinate { class, and_subclasses } => {
                    subordinate = Some((self.find(class), *and_subclasses))
                }
                Clause::Superior { class, and_subclasses } => superior = Some((self.find(class), *and_subclasses)),
                Clause::Create => allows_create = true,
                Clause::Delete { contained_too } => deletes = Some(*contained_too),
                _ => {}
            }
        }
        let (subordinate, subordinate_subclasses) =
            subordinate.unwrap_or_else(|| (self.lacks("`SUBORDINATE OBJECT CLASS`"), false));
        let (superior, superior_subclasses) =
            superior.unwrap_or_else(|| (self.lacks("`NAMED BY SUPERIOR OBJECT CLASS`"), false));
        let attribute = match self.labels(Relation::Attribute).next() {
            Some(label) => self.find(label),
            None => self.lacks("`WITH ATTRIBUTE`"),
        };
        let (allows_delete, deletes_contained) = (deletes.is_some(), deletes == Some(true));
        NameBinding {
            head,
            subordinate,
            subordinate_subclasses,
            superior,
            superior_subclasses,
            attribute,
            allows_create,
            allows_delete,
            deletes_contained,
        }
    }
}
