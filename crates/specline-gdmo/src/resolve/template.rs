//! Resolves one template's references, types and values.

use std::mem::discriminant;

use specline_asn1::notation::NameScope;
use specline_asn1::{Kind, Strictness, TypeId, Value};
use specline_source::parse::whole;
use specline_source::{Diagnostic, Outcome, Phrase, Span, Topic};

use crate::ast::{self, AttributeUse, Clause, Initializer, Relation, SyntaxRole};
use crate::references::References;
use crate::{
    Attribute, Class, ContainedObjects, DocumentId, Field, Head, Id, MatchingRule, Mention, ModelScope, NameBinding,
    Notification, Package, PackageUse, Parameter, ParameterContext, Template, TemplateKind, Wording,
};

/// A template's own syntax (`Ok`), or the attribute from which it takes its syntax (`Err`).
type SyntaxSource = Outcome<Result<TypeId, Id<Attribute>>>;

/// An attribute as its template writes it, before anything is inherited through `DERIVED FROM`.
pub(super) struct WrittenAttribute {
    pub head: Head,
    pub syntax: SyntaxSource,
    pub matches_for: Vec<MatchingRule>,
}

/// One template that is being resolved.
pub(super) struct TemplateResolver<'r> {
    pub scope: ModelScope<'r>,
    pub references: &'r mut References,
    pub document: DocumentId,
    pub template: &'r ast::Template,
    /// The errors of failed references to members, such as a class's packages or a package's attributes.
    pub gaps: Vec<Diagnostic>,
    /// Every error that the template has given so far.
    pub errors: Vec<Diagnostic>,
}

impl<'r> TemplateResolver<'r> {
    pub(super) fn clauses(&self) -> &'r [Clause] {
        self.template.clauses.as_deref().unwrap_or_default()
    }

    /// Reports the error in `outcome`, if there is one.
    fn reported<T>(&mut self, outcome: Outcome<T>) -> Outcome<T> {
        let outcome = outcome.map_err(|problem| self.references.report(self.document, problem));
        outcome.inspect_err(|problem| self.errors.push(problem.clone()))
    }

    /// The error for a missing clause. If the template has a syntax error, that error is returned instead.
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
        self.find_index(T::KIND, label).map(Id::new)
    }

    fn find_index(&mut self, kind: TemplateKind, label: &crate::Label) -> Outcome<usize> {
        let found = self.references.find(&self.scope.model.directory, self.document, kind, label);
        found.inspect_err(|problem| self.errors.push(problem.clone()))
    }

    fn mentions(&mut self, owner: &str, kind: TemplateKind, labels: &[crate::Label]) -> Vec<Mention> {
        let found = labels.iter().filter_map(|label| self.find_index(kind, label).ok());
        found.map(|index| Mention { owner: owner.into(), kind, index }).collect()
    }

    fn labels(&self, relation: Relation) -> impl Iterator<Item = &'r crate::Label> + use<'r> {
        self.clauses().iter().flat_map(move |clause| match clause {
            Clause::Refers(own, labels) if *own == relation => &labels[..],
            _ => &[],
        })
    }

    /// Resolves a reference to a member. A failure is recorded in `gaps`.
    fn member<T: Template>(&mut self, label: &crate::Label) -> Option<Id<T>> {
        self.find(label).map_err(|gap| self.gaps.push(gap)).ok()
    }

    pub(super) fn related<T: Template>(&mut self, relation: Relation) -> Vec<Id<T>> {
        self.labels(relation).filter_map(|label| self.member(label)).collect()
    }

    pub(super) fn head(&mut self) -> Head {
        let mut registration = self.template.clauses.as_ref().map(|_| None).map_err(Clone::clone);
        let mut wording = Wording { fingerprint: self.template.fingerprint, ..Wording::default() };
        for clause in self.clauses() {
            match clause {
                Clause::Registered(phrase) => {
                    let ty = self.scope.model.schema.built_in("OBJECT IDENTIFIER");
                    let value = ty.map(|ty| self.scope.value(ty, phrase)).transpose();
                    registration = value.map(|value| if let Some(Value::Oid(oid)) = value { Some(oid) } else { None });
                }
                Clause::Refers(Relation::Mentions(kind), labels) => {
                    wording.mentions.extend(self.mentions("", *kind, labels));
                }
                Clause::Attached { owner, kind, labels } => {
                    wording.mentions.extend(self.mentions(owner, *kind, labels))
                }
                Clause::Other(words) => wording.remarks.push(words.clone()),
                _ => {}
            }
        }
        let behaviours = self.labels(Relation::Behaviours).filter_map(|label| self.find(label).ok()).collect();
        Head {
            label: self.template.label.clone(),
            document: self.document,
            registration: self.reported(registration),
            behaviours,
            wording,
        }
    }

    fn ty(&mut self, phrase: &Phrase) -> Outcome<TypeId> {
        let mut scope = self.scope;
        self.reported(whole(phrase, |input| scope.ty(input)))
    }

    pub(super) fn syntax(&mut self, role: SyntaxRole) -> Outcome<Option<TypeId>> {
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

    pub(super) fn attribute(&mut self, head: Head) -> WrittenAttribute {
        let words = self.clauses().iter().flat_map(|clause| match clause {
            Clause::MatchesFor(words) => &words[..],
            _ => &[],
        });
        let matches_for = words.filter_map(|word| self.matching_rule(word)).collect();
        WrittenAttribute { head, syntax: self.syntax_or_source(Relation::DerivedFrom), matches_for }
    }

    fn matching_rule(&mut self, word: &Span) -> Option<MatchingRule> {
        let rule = MatchingRule::ALL.into_iter().find(|rule| word.text().eq_ignore_ascii_case(rule.keyword()));
        if rule.is_none() {
            let warning = Diagnostic::warning(Topic::Meaning, word, format!("`{}` is no matching rule", word.text()));
            self.references.problems.push(warning.suggest(word.text(), MatchingRule::ALL.map(MatchingRule::keyword)));
        }
        rule
    }

    pub(super) fn parameter(&mut self, mut head: Head) -> Parameter {
        let model = self.scope.model;
        let syntax = match self.syntax_or_source(Relation::Attribute) {
            Ok(Ok(own)) => Ok(own),
            Ok(Err(attribute)) => {
                if matches!(head.registration, Ok(None)) {
                    head.registration = model[attribute].head.registration.clone();
                }
                model[attribute].syntax.clone()
            }
            Err(problem) => Err(problem),
        };
        let context = self.clauses().iter().find_map(|clause| match clause {
            Clause::Context(context) => Some(*context),
            _ => None,
        });
        Parameter { head, syntax, context: context.unwrap_or(ParameterContext::SpecificError) }
    }

    pub(super) fn notification(&mut self, head: Head) -> Notification {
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

    pub(super) fn package(&mut self, head: Head) -> Package {
        let uses = self
            .clauses()
            .iter()
            .flat_map(|clause| if let Clause::Attributes(uses) = clause { &uses[..] } else { &[] });
        let fields = uses.filter_map(|written| self.field(written)).collect();
        let actions = self.related(Relation::Actions);
        let notifications = self.related(Relation::Notifications);
        Package { head, fields, actions, notifications, gaps: std::mem::take(&mut self.gaps) }
    }

    /// Warns if a `PERMITTED VALUES` type is of another kind than the attribute's syntax.
    fn check_subset(&mut self, written: &Phrase, subset: TypeId, syntax: TypeId) {
        let kinds = [subset, syntax].map(|ty| self.scope.model.schema.kind(ty));
        let is_known = |kind: &&Kind| !matches!(kind, Kind::Broken(_) | Kind::Open);
        if kinds.iter().all(is_known) && discriminant(kinds[0]) != discriminant(kinds[1]) {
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
        let default = value(&written.default);
        let initial = value(&written.initial);
        // If `PERMITTED VALUES` is broken, no value is known to be safe to send. So the syntax counts as broken too.
        let syntax = permitted.clone().and(own);
        Some(Field {
            attribute,
            span: written.attribute.span(),
            access: written.access,
            widest_syntax: syntax.clone(),
            syntax,
            permitted: permitted.into_iter().flatten().collect(),
            required: required.into_iter().collect(),
            default,
            initial,
            is_initialized: written.default.is_some() || written.initial.is_some(),
            is_conditional: false,
        })
    }

    /// Resolves a class with only its own superclasses and packages. [`crate::inherit`] adds what it inherits.
    pub(super) fn class(&mut self, head: Head) -> Class {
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

    pub(super) fn binding(&mut self, head: Head) -> NameBinding {
        let mut subordinate = None;
        let mut superior = None;
        let mut create = None;
        let mut delete = None;
        for clause in self.clauses() {
            match clause {
                Clause::Subordinate { class, and_subclasses } => {
                    subordinate = Some((self.find(class), *and_subclasses))
                }
                Clause::Superior { class, and_subclasses } => superior = Some((self.find(class), *and_subclasses)),
                &Clause::Create { names_automatically, takes_reference } => {
                    create = Some((names_automatically, takes_reference));
                }
                Clause::Delete(contained) => delete = Some(*contained),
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
        let (names_automatically, takes_reference) = create.unwrap_or_default();
        NameBinding {
            head,
            subordinate,
            subordinate_subclasses,
            superior,
            superior_subclasses,
            attribute,
            allows_create: create.is_some(),
            names_automatically,
            takes_reference,
            allows_delete: delete.is_some(),
            contained: delete.unwrap_or(ContainedObjects::Unstated),
        }
    }
}
