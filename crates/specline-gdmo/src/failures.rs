//! Which alternatives of an action's reply say that the action was not carried out.
//!
//! An alternative named `failed` does, as in M.3100. A directive names others:
//! `--<GDMO.Failure selfTest aborted, refused>--`.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use specline_asn1::{Kind, Name, Schema, ShapeId, TypeId};
use specline_source::{Diagnostic, Outcome, Span, Topic, listing};

use crate::{Action, Label, Model};

/// The name that means failure unless a directive says otherwise.
const FAILED: &str = "failed";

/// What the directives of a model say.
#[derive(Debug, Default)]
pub(crate) struct FailureAlternatives {
    /// For each CHOICE, the alternatives that a directive names, and whether each means failure.
    stated: FxHashMap<ShapeId, Vec<(Name, bool)>>,
    /// Each directive, with the place of an action or type that it is about.
    pub subjects: Vec<(Span, Span)>,
}

impl Model {
    /// Whether `ty` is a CHOICE whose alternative of this name says that an action was not carried out.
    pub fn means_failure(&self, ty: TypeId, alternative: &str) -> bool {
        let stated = self.failures.stated.get(&self.schema[ty].shape).into_iter().flatten();
        let is_failure = stated.rev().find(|(name, _)| &**name == alternative).map(|&(_, is_failure)| is_failure);
        matches!(self.schema.kind(ty), Kind::Choice(_)) && is_failure.unwrap_or(alternative == FAILED)
    }

    /// The names of the alternatives that mean failure, anywhere in a reply of this type.
    pub fn failure_names(&self, reply: TypeId) -> Vec<Name> {
        let all = alternatives_in(&self.schema, reply).into_iter();
        all.filter(|(ty, name)| self.means_failure(*ty, name)).map(|(_, name)| name).unique().collect()
    }
}

/// Applies the text inside each `GDMO.Failure` directive. A mistake in one breaks the replies that it is about, so that
/// no plan takes a failure for a success.
pub(crate) fn apply(model: &mut Model, directives: &[Span]) {
    for directive in directives {
        let words = words(directive);
        let [_, subject, alternatives @ ..] = &words[..] else {
            model.problems.push(incomplete(directive));
            continue;
        };
        let replies = match replies_named(model, subject) {
            Ok(replies) => replies,
            Err(problem) => {
                model.problems.push(problem);
                continue;
            }
        };
        let (places, types): (Vec<_>, Vec<_>) = replies.into_iter().unzip();
        model.failures.subjects.extend(places.into_iter().map(|place| (directive.clone(), place)));
        if let Err(problem) = mark(model, directive, &types, alternatives) {
            let schema = &model.schema;
            let shapes = types.iter().map(|&ty| schema[ty].shape).collect_vec();
            let holds = |reply| types_in(schema, reply).iter().any(|&ty| shapes.contains(&schema[ty].shape));
            for action in model.actions.iter_mut().filter(|own| matches!(own.reply, Ok(Some(reply)) if holds(reply))) {
                action.reply = Err(problem.clone());
            }
            model.problems.push(problem);
        }
    }
}

fn incomplete(directive: &Span) -> Diagnostic {
    Diagnostic::error(Topic::Syntax, directive, "expected an action or a type, and then its alternatives")
        .hint("write it as `--<GDMO.Failure selfTest aborted, refused>--`")
}

/// The words of a directive. If it runs over several lines, each line may be a comment of its own.
fn words(directive: &Span) -> Vec<Span> {
    let mut start = directive.range().start;
    let mut words = vec![];
    let is_separator = |c: char| c.is_ascii_whitespace() || c == ',' || c == ':';
    for piece in directive.text().split(is_separator) {
        if !piece.trim_matches('-').is_empty() {
            words.push(directive.file().span(start..start + piece.len()));
        }
        start += piece.len() + 1;
    }
    words
}

/// The types that `action`, `Type` or `Module.Type` means, each with the place of its definition.
fn replies_named(model: &Model, subject: &Span) -> Outcome<Vec<(Span, TypeId)>> {
    let label = Label { document: None, name: subject.clone() };
    let actions = model.candidates::<Action>(&label)?;
    let is_type = subject.text().starts_with(char::is_uppercase);
    if actions.is_empty() && is_type {
        let range = subject.range();
        let dot = subject.text().find('.').map(|at| range.start + at);
        let module = dot.map(|dot| subject.file().span(range.start..dot));
        let name = subject.file().span(dot.map_or(range.start, |dot| dot + 1)..range.end);
        let mut types = model.scope().types(module.as_ref(), &name)?;
        if types.is_empty() {
            types.push(model.scope().named_type(module.as_ref(), &name)?);
        }
        return Ok(types.into_iter().map(|ty| (model.schema[ty].span.clone(), ty)).collect());
    }
    if actions.is_empty() {
        model.find::<Action>(&label)?;
    }
    let mut replies = vec![];
    for action in actions {
        replies.extend(model[action].reply.clone()?.map(|reply| (model[action].head.label.clone(), reply)));
    }
    if replies.is_empty() {
        return Err(Diagnostic::error(Topic::Meaning, subject, "this action has no `WITH REPLY SYNTAX`"));
    }
    Ok(replies)
}

/// Records that the alternatives before `EXCEPT` mean failure, and that those after it do not.
fn mark(model: &mut Model, directive: &Span, types: &[TypeId], words: &[Span]) -> Outcome<()> {
    if words.last().is_none_or(|word| word.text() == "EXCEPT") {
        return Err(incomplete(directive));
    }
    let all = types.iter().flat_map(|&ty| alternatives_in(&model.schema, ty)).collect_vec();
    let mut is_failure = true;
    for word in words {
        if word.text() == "EXCEPT" {
            is_failure = false;
            continue;
        }
        let meant = all.iter().filter(|(_, name)| &**name == word.text()).collect_vec();
        if meant.is_empty() {
            let names = || all.iter().map(|(_, name)| &**name).unique();
            let message = format!("the reply has no alternative `{}`", word.text());
            let error = Diagnostic::error(Topic::Undefined, word, message).suggest(word.text(), names());
            let hint = if all.is_empty() {
                "it holds no CHOICE".into()
            } else {
                format!("it has {}", listing(names(), "and"))
            };
            return Err(error.hint(hint));
        }
        for (ty, name) in meant {
            model.failures.stated.entry(model.schema[*ty].shape).or_default().push((name.clone(), is_failure));
        }
    }
    Ok(())
}

/// Every alternative in a type, at any depth, with its CHOICE.
fn alternatives_in(schema: &Schema, root: TypeId) -> Vec<(TypeId, Name)> {
    let choices = types_in(schema, root).into_iter().filter(|&ty| matches!(schema.kind(ty), Kind::Choice(_)));
    choices.flat_map(|ty| schema.kind(ty).members().iter().map(move |member| (ty, member.name.clone()))).collect()
}

/// A type and the types inside it, one for each structure.
fn types_in(schema: &Schema, root: TypeId) -> Vec<TypeId> {
    let mut seen = FxHashSet::default();
    let mut found = vec![];
    let mut waiting = vec![root];
    while let Some(ty) = waiting.pop() {
        if seen.insert(schema[ty].shape) {
            let kind = schema.kind(ty);
            waiting.extend(kind.members().iter().map(|member| member.ty).chain(schema.inner_level(ty)));
            waiting.extend(schema.column_types(ty));
            found.push(ty);
        }
    }
    found
}
