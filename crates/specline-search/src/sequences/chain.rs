//! Finds the cheapest case for `COVER CHAIN`, which meets some key events in order.

use itertools::Itertools;
use specline_gdmo::{Id, Notification};
use specline_plan::KeyEvent;
use specline_rules::logic::{Guard, Truth};
use specline_rules::rules::Rules;
use specline_source::{Diagnostic, Outcome, Span, Topic};

use super::cheapest::CheapestPaths;
use super::graph::{Edge, StateGraph};
use super::homing::Tour;
use crate::alphabet::Move;
use crate::obstacle::obstacle;

/// One key event of a chain, resolved.
pub(crate) enum Link {
    Rule(usize),
    Line(String),
    Event(Vec<Id<Notification>>),
    State(Guard),
}

/// A state, and how many links have been met. `None` is the goal: home, after the last link.
type Node = Option<(u32, usize)>;

pub(super) fn tour(graph: &mut StateGraph<'_>, written: &[(KeyEvent, Span)]) -> Outcome<Tour> {
    let labels = graph.alphabet.stimuli.iter().filter_map(|stimulus| stimulus.step.form.label.as_deref()).collect_vec();
    let links: Vec<Link> = written.iter().map(|(event, span)| link(graph.rules, &labels, event, span)).try_collect()?;
    let holds = |link: &Link, state: u32| match link {
        Link::State(guard) => graph.rules.evaluator(&graph.states.get(state), &[]).truth(guard) == Truth::True,
        _ => false,
    };
    // Conditions that already hold in a state are met without a move.
    let settled =
        |state: u32, met: usize| Some((state, met + links[met..].iter().take_while(|link| holds(link, state)).count()));
    let after = |met: usize, edge: &Edge| settled(edge.to, met + usize::from(is_met(graph, &links[met], edge)));
    let mut furthest = 0;
    let next = |node: &Node| match *node {
        Some((state, met)) if met == links.len() => vec![(None, graph.distance_home(state))],
        Some((state, met)) => {
            furthest = furthest.max(met);
            graph.edges(state).iter().map(|edge| (after(met, edge), edge.cost)).collect()
        }
        None => vec![],
    };
    let Some(way) = CheapestPaths::to_goal(settled(0, 0), next, Option::is_none) else {
        return Err(unreachable_link(graph, &links[furthest], &written[furthest].1, furthest > 0));
    };
    let moves = way.into_iter().flatten().tuple_windows().filter_map(|((state, met), next)| {
        graph
            .edges(state)
            .iter()
            .filter(|edge| after(met, edge) == Some(next))
            .min_by_key(|edge| edge.cost)
            .map(|edge| edge.chosen)
    });
    match moves.collect_vec() {
        moves if moves.is_empty() => {
            Err(Diagnostic::error(Topic::Meaning, &written[0].1, "all of this chain holds before any trigger is sent"))
        }
        moves => Ok(graph.close(moves)),
    }
}

/// Resolves a key event. `labels` are those of the lines that the test offers.
pub(crate) fn link(rules: &Rules, labels: &[&str], event: &KeyEvent, span: &Span) -> Outcome<Link> {
    Ok(match event {
        KeyEvent::Named(name) if labels.contains(&name.as_str()) => Link::Line(name.clone()),
        KeyEvent::Named(name) => {
            Link::Rule(rules.headings().position(|heading| heading.name == *name).ok_or_else(|| {
                Diagnostic::error(
                    Topic::Undefined,
                    span,
                    format!("`{name}` is neither a rule nor the label of a line in this test"),
                )
                .suggest(name, rules.headings().map(|heading| &*heading.name).chain(labels.iter().copied()))
            })?)
        }
        KeyEvent::Event(label) => match rules.model().candidates(label)? {
            none if none.is_empty() => Link::Event(vec![rules.model().find(label)?]),
            events => Link::Event(events),
        },
        KeyEvent::State(condition) => Link::State(specline_rules::state_condition(&rules.names, condition)?),
    })
}

fn is_met(graph: &StateGraph<'_>, link: &Link, edge: &Edge) -> bool {
    let fired = &graph.firings[edge.fired as usize];
    match (link, edge.chosen) {
        (Link::Rule(rule), _) => fired.contains(rule),
        (Link::Line(label), Move::Send(rank)) => graph.alphabet.stimuli[rank].step.form.label.as_deref() == Some(label),
        (Link::Event(events), _) => fired
            .iter()
            .flat_map(|&rule| &graph.rules.rules[rule].emissions)
            .any(|emission| !emission.is_optional && events.contains(&emission.notification)),
        _ => false,
    }
}

fn unreachable_link(graph: &StateGraph<'_>, link: &Link, span: &Span, has_earlier: bool) -> Diagnostic {
    let place = if has_earlier { "after the earlier parts of the chain" } else { "with this test's triggers" };
    let error = Diagnostic::error(Topic::Meaning, span, format!("no case reaches `{}` {place}", span.text()));
    let never_fires = |rule: usize| {
        (0..graph.explored_count())
            .flat_map(|from| graph.edges(from))
            .all(|edge| !graph.firings[edge.fired as usize].contains(&rule))
    };
    match *link {
        Link::Rule(rule) if graph.rules.rules[rule].trigger.is_some_and(|trigger| !graph.alphabet.has(trigger)) => {
            error.hint("the test has no line for its trigger")
        }
        Link::Rule(rule) if never_fires(rule) => {
            let found = obstacle(graph.rules, rule, &graph.states, &graph.alphabet);
            error.related(&found.span, found.why)
        }
        Link::Rule(rule) if let Some(guard) = graph.rules.rules[rule].guard.span() => {
            error.related(&guard, "this condition does not become true again")
        }
        _ => error,
    }
}
