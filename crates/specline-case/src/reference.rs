//! References to what an earlier line sent or got: `c`, `c.toTp`, `c.REPLY.xCon`.

use std::sync::Arc;

use itertools::Itertools;
use specline_asn1::{Deferred, Earlier, Kind, Name, ResolvedSelector, Role, Schema, TypeId, Value};
use specline_gdmo::Model;
use specline_source::parse::{Parsed, diagnose, fatal, unexpected};
use specline_source::{Diagnostic, Input, Outcome, Phrase, Span, Topic};

use crate::notation::{Selector, selector};
use crate::{Address, Form, LineScope, matches_in_type};

/// A reference to an earlier line.
#[derive(Clone, Debug)]
pub struct Reference {
    /// Its place.
    pub span: Span,
    /// The index of the earlier line in its case.
    pub line: usize,
    /// The part of that line's value or reply that is meant.
    pub part: Arc<Earlier>,
    /// The types that this part may have. Empty if the line sends no value, so that only its object can be meant.
    pub types: Vec<TypeId>,
}

impl Reference {
    /// Reads a reference, if the label of one of the `earlier` lines stands here.
    pub fn read<'a>(model: &Model, earlier: &[Arc<Form>], input: Input<'a>) -> Option<Parsed<'a, Self>> {
        let line = earlier
            .iter()
            .position(|form| form.label.as_deref() == Some(input.text()))
            .filter(|_| !input.skip(1).is(":"))?;
        Some(
            selector(input)
                .and_then(|(rest, path)| Ok((rest, Self::resolve(model, &earlier[line], line, &path).map_err(fatal)?))),
        )
    }

    /// Reads a phrase as a reference. `None` if it does not begin with one. It is an error if anything follows the
    /// reference.
    pub fn whole(scope: LineScope<'_>, phrase: &Phrase) -> Option<Outcome<Self>> {
        Some(match Self::read(scope.model, scope.earlier, phrase.input())? {
            Ok((rest, reference)) if rest.is_empty() => Ok(reference),
            Ok((rest, _)) => Err(unexpected(rest, "nothing more").hint("a reference to an earlier line stands alone")),
            Err(failure) => Err(diagnose(failure)),
        })
    }

    /// Resolves `path`, which begins with the label of `form`.
    pub fn resolve(model: &Model, form: &Form, line: usize, path: &Selector) -> Outcome<Self> {
        let is_reply = path.segments.get(1).is_some_and(|segment| segment.text() == "REPLY");
        let segments = path.segments[1 + usize::from(is_reply)..].to_vec();
        let span = path.span.clone();
        let anchored = segments.is_empty();
        let part = |selector| {
            let spelling = path.span.text().split_whitespace().join("").into();
            Arc::new(Earlier { label: path.segments[0].text().into(), is_reply, selector, spelling })
        };
        let Some(root) = (if is_reply { form.reply } else { form.syntax }) else {
            let message = format!(
                "the line `{}` {}",
                path.segments[0].text(),
                if is_reply { "gets no reply value" } else { "sends no value" }
            );
            let selector = ResolvedSelector::new(anchored, vec![]);
            return if anchored && !is_reply {
                Ok(Self { span, line, part: part(selector), types: vec![] })
            } else {
                Err(Diagnostic::error(Topic::Meaning, &span, message))
            };
        };
        let selection = matches_in_type(
            &model.schema,
            root,
            form.operation.name(model),
            &Selector { span: span.clone(), anchored, segments },
        )?;
        let types = selection.matches.iter().map(|found| found.ty).collect();
        Ok(Self { span, line, part: part(selection.resolved), types })
    }

    /// The placeholder that stands for the reference until the case runs.
    pub fn deferred(&self) -> Value {
        Value::Deferred(Deferred::Earlier(Arc::clone(&self.part)))
    }

    /// Whether the value referred to can fit a node of one of these types.
    pub fn fits_any(&self, schema: &Schema, targets: &[TypeId]) -> bool {
        targets.iter().cartesian_product(&self.types).any(|(&target, &source)| fit(schema, target, source).is_some())
    }

    /// Treats the reference as what follows `AT`. It must mean an object's name, or a whole line and so that line's
    /// object.
    pub fn address(&self, schema: &Schema) -> Outcome<Address> {
        fn may_be_name(schema: &Schema, ty: TypeId, levels: usize) -> bool {
            let is_choice = matches!(schema.kind(ty), Kind::Choice(_)) && levels > 0;
            matches!(schema[ty].role, Some(Role::ObjectInstance | Role::DistinguishedName))
                || is_choice
                    && schema
                        .kind(ty)
                        .members()
                        .iter()
                        .any(|alternative| may_be_name(schema, alternative.ty, levels - 1))
        }
        if self.part.is_whole_line() || self.types.iter().any(|&ty| may_be_name(schema, ty, 4)) {
            Ok(Address::Deferred(Arc::clone(&self.part)))
        } else {
            Err(Diagnostic::error(Topic::Meaning, &self.span, format!("`{}` is not an object's name", self.part))
                .hint("a line's label alone, as in `AT c`, means the object that the line created or went to"))
        }
    }
}

/// Finds where a value of `source` fits in `target`, and returns the CHOICE alternatives that lead there. The list is
/// empty if it fits `target` itself. `None` if there is no such place, or more than one.
pub fn fit(schema: &Schema, target: TypeId, source: TypeId) -> Option<Vec<Name>> {
    fn search(schema: &Schema, target: TypeId, source: TypeId, levels: usize) -> Option<Vec<Name>> {
        if is_alike(schema, target, source, &mut vec![]) {
            return Some(vec![]);
        }
        let Kind::Choice(alternatives) = schema.kind(target) else { return None };
        let takers = alternatives.items.iter().filter(|_| levels > 0).filter_map(|alternative| {
            let inner = search(schema, alternative.ty, source, levels - 1)?;
            Some(std::iter::once(alternative.name.clone()).chain(inner).collect())
        });
        takers.exactly_one().ok()
    }
    search(schema, target, source, 4)
}

/// Whether two types have the same structure, whatever their tags and constraints. `assumed` holds the pairs that are
/// already being compared, which ends the recursion.
fn is_alike(schema: &Schema, a: TypeId, b: TypeId, assumed: &mut Vec<(TypeId, TypeId)>) -> bool {
    /// No real model defines the same structure twice with more parts than this.
    const MOST_COMPARED: usize = 1000;
    // A string is copied with its octets, which only the same type is sure to read.
    if schema.contained(a).zip(schema.contained(b)).is_some_and(|(a, b)| a.ty != b.ty) {
        return false;
    }
    if schema[a].shape == schema[b].shape || assumed.contains(&(a, b)) {
        return true;
    }
    assumed.push((a, b));
    match (schema.kind(a), schema.kind(b)) {
        _ if assumed.len() > MOST_COMPARED => false,
        (Kind::List { element: a, .. }, Kind::List { element: b, .. }) => is_alike(schema, *a, *b, assumed),
        (Kind::Enumerated(a), Kind::Enumerated(b)) => {
            b.items.iter().any(|item| a.items.iter().any(|own| own.name == item.name))
        }
        (a, b) => {
            std::mem::discriminant(a) == std::mem::discriminant(b)
                && a.members().len() == b.members().len()
                && a.members()
                    .iter()
                    .zip(b.members())
                    .all(|(a, b)| a.name == b.name && is_alike(schema, a.ty, b.ty, assumed))
        }
    }
}
