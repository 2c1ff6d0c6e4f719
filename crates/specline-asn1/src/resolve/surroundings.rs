//! Finds the component that `@name` means (X.682 10.7), among the types that are written around it.

use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;
use specline_source::Span;

use super::Env;
use super::shapes::flatten;
use crate::GovernorPath;
use crate::ast::{AtNotation, Member, Shape};

/// A record, choice or list that is written around a type, and the types around that one.
pub(super) struct Surroundings {
    shape: Arc<Shape>,
    outer: Option<Rc<Surroundings>>,
}

impl Surroundings {
    /// The named components or alternatives, each with the place of its type.
    fn members(&self) -> Vec<(&Span, &Span)> {
        let (Shape::Record { members, .. } | Shape::Choice(members)) = &*self.shape else { return vec![] };
        let named = flatten(members).into_iter().filter_map(|(member, _)| match member {
            Member::Component { name, ty, .. } => Some((name.as_ref()?, &ty.span)),
            Member::ComponentsOf(_) => None,
        });
        named.collect()
    }

    fn member(&self, name: &Span) -> Option<(&Span, &Span)> {
        self.members().into_iter().find(|(own, _)| own.text() == name.text())
    }
}

impl Env {
    /// The environment of the types that are written inside `shape`.
    pub(super) fn inside(&self, shape: &Arc<Shape>) -> Self {
        let surroundings = Surroundings { shape: Arc::clone(shape), outer: self.surroundings.clone() };
        Self { surroundings: Some(Rc::new(surroundings)), ..self.clone() }
    }

    /// The path to the governor that `at` names.
    pub(super) fn governor(&self, at: &AtNotation) -> GovernorPath {
        let levels = std::iter::successors(self.surroundings.as_deref(), |level| level.outer.as_deref()).collect_vec();
        let mut names = &at.names[..];
        // `@name` starts at the outermost type. `@.name` starts at the innermost record, and each further dot one type
        // further out.
        let stated = match at.dots {
            0 => levels.len().checked_sub(1),
            dots => {
                levels.iter().position(|level| matches!(*level.shape, Shape::Record { .. })).map(|at| at + dots - 1)
            }
        };
        let is_start = |&level: &usize| {
            let found = levels.get(level).and_then(|level| level.member(&names[0]));
            found.is_some_and(|(_, ty)| names.len() > 1 || !ty.contains(&names[0]))
        };
        // Many modules get the level wrong. They mean the nearest component of that name.
        let mut start = stated.filter(is_start).or_else(|| (0..levels.len()).find(is_start));
        // A path may lead back in toward the governed type. It then begins in the innermost record that holds both.
        while let Some(level) = start
            && let [first, rest @ ..] = names
            && !rest.is_empty()
            && levels[level].member(first).is_some_and(|(_, ty)| ty.contains(first))
            && let Some(inner) = (0..level).rev().find(|&inner| !matches!(*levels[inner].shape, Shape::List { .. }))
        {
            start = Some(inner);
            names = rest;
        }
        let declared_at = start.and_then(|level| levels[level].member(&names[0])).map(|(name, _)| name.clone());
        GovernorPath { names: names.iter().map(|name| name.text().into()).collect(), declared_at }
    }
}
