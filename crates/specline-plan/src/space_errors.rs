//! Turns errors from counting and covering into diagnostics.

use specline_source::{Diagnostic, Topic, listing};
use specline_space::{NodeId, SpaceError};

use crate::TestPlan;
use crate::tree::Shape;

impl TestPlan<'_> {
    pub(crate) fn space_error(&self, refusal: &SpaceError) -> Diagnostic {
        let cover = self.instance.written.settings.cover.as_ref().map_or(self.span(), |(_, span)| span);
        let narrow = |nodes: &[NodeId]| {
            let named = self.named_nodes(|node| nodes.iter().take(4).any(|&id| id == node.id));
            format!(
                "give fewer values to {}, with a clause or with `VALUES EDGES`",
                listing(named.iter().map(|(name, _)| name), "or")
            )
        };
        match refusal {
            SpaceError::TooCostly { conditions, nodes } => {
                let (place, what) = conditions.first().map_or((self.span(), "the type's constraints read"), |&first| {
                    (&self.conditions[first], "this condition, with those linked to it, reads")
                });
                let message = format!("{what} too many combinations of values to work out exactly");
                let error = Diagnostic::error(Topic::Limit, place, message).hint(narrow(nodes));
                conditions
                    .iter()
                    .skip(1)
                    .take(4)
                    .fold(error, |error, &linked| error.related(&self.conditions[linked], "linked to this one"))
            }
            SpaceError::TooManyCombinations { widest, factors, strength } => Diagnostic::error(
                Topic::Limit,
                cover,
                format!("the {factors} factors have too many {strength}-way combinations to cover"),
            )
            .hint(narrow(widest))
            .hint("or cover at a lower strength"),
            SpaceError::TooManyCases { cases, limit } => Diagnostic::error(
                Topic::Limit,
                cover,
                format!("this needs at least {cases} cases, and the limit for a tree of this size is {limit}"),
            )
            .hint("narrow the widest leaves, with a clause or with `VALUES EDGES`; `count` names them"),
            SpaceError::Unmeetable { include } => Diagnostic::error(
                Topic::Meaning,
                &self.includes[*include].1,
                "no case of the test makes this true, so none can be included",
            ),
        }
    }

    /// The error for a test that has no case. It points at the conditions or the node that cause this.
    pub(crate) fn no_case_error(&self) -> Diagnostic {
        let blamed = match self.space.blame() {
            Ok(blamed) => blamed,
            Err(refusal) => return self.space_error(&refusal),
        };
        let opening = format!("the test `{}` has no case", self.test.name);
        let Some((&last, others)) = blamed.split_last() else {
            let is_empty = |id| num_traits::Zero::is_zero(&self.space.count_under(id));
            let innermost = self
                .named_nodes(|node| is_empty(node.id) && !node.shape.children().any(|(_, child)| is_empty(child.id)));
            let line = self
                .lines
                .iter()
                .find(|line| line.root.as_ref().is_some_and(|root| is_empty(root.id)))
                .map_or(self.span(), |line| &line.form.span);
            let why = match innermost.first() {
                Some((name, node)) if matches!(node.shape, Shape::List { is_set: true, .. }) => {
                    format!("the set `{name}` needs more different elements than there are")
                }
                Some((name, _)) => format!("no value that the clauses give `{name}` meets its type's constraints"),
                None => "the clauses leave no value".to_owned(),
            };
            return Diagnostic::error(Topic::Meaning, line, format!("{opening}: {why}"));
        };
        let company = if others.is_empty() { "" } else { " that the other conditions leave" };
        let message = format!("{opening}: this condition is false for every case{company}");
        let error = Diagnostic::error(Topic::Meaning, &self.conditions[last], message);
        let is_read = |decision: &&crate::Decision| {
            decision.what.contains("stand-in")
                && self.conditions[last].text().contains(decision.path.rsplit('.').next().unwrap_or_default())
        };
        let error = self
            .decisions
            .iter()
            .filter(is_read)
            .take(3)
            .fold(error, |error, decision| error.hint(format!("{decision}; a clause gives it other values")));
        others
            .iter()
            .take(6)
            .fold(error, |error, &other| error.related(&self.conditions[other], "together with this one"))
    }
}
