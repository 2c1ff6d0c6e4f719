//! Finds the cases that reach a test's goals. Each case is a **tour**: a short sequence of moves from home and back.
//! Many tours are generated, and the cheapest set that reaches all goals is chosen.

pub(crate) mod chain;
mod cheapest;
mod goals;
pub(crate) mod graph;
pub(crate) mod homing;
mod selection;
mod tours;

use itertools::Itertools;
use specline_plan::{Goal, KeyEvent, TestPlan};
use specline_rules::code::Code;
use specline_rules::logic::Guard;
use specline_rules::rules::Rules;
use specline_source::{Diagnostic, Outcome, Topic};

use self::goals::Goals;
use self::graph::StateGraph;
use self::homing::Tour;
use self::selection::{Candidate, cheapest_cover};
use crate::alphabet::{Alphabet, AlphabetBuilder};
use crate::classes::Classes;
use crate::mutation::{Mutant, mutants};
use crate::rehearsal::SlotUsage;

/// What a search has found for a test.
pub(crate) struct Found<'r> {
    pub graph: StateGraph<'r>,
    pub tours: Vec<Tour>,
    pub warnings: Vec<Diagnostic>,
}

/// Searches from `base`, the state that the test's SETUP lines leave.
pub(crate) fn find<'r>(
    rules: &'r Rules,
    slot_usage: &'r SlotUsage,
    test: &TestPlan<'_>,
    base: &[Code],
) -> Outcome<Found<'r>> {
    let asks = |is_it: fn(&Goal) -> bool| test.goals().iter().any(|(goal, _)| is_it(goal));
    let mutants = if asks(|goal| matches!(goal, Goal::Mutants)) { mutants(rules) } else { vec![] };
    let chains =
        test.goals().iter().filter_map(|(goal, _)| if let Goal::Chain(links) = goal { Some(links) } else { None });
    let conditions = chains
        .clone()
        .flatten()
        .filter_map(|(link, _)| if let KeyEvent::State(condition) = link { Some(condition) } else { None });
    let conditions: Vec<Guard> =
        conditions.map(|condition| specline_rules::state_condition(&rules.names, condition)).try_collect()?;
    let alphabet =
        alphabet(rules, test, &mutants, &conditions, asks(|goal| matches!(goal, Goal::Boundaries | Goal::Mutants)))?;
    let mut graph = StateGraph::new(rules, slot_usage, alphabet, base);
    graph.explore()?;
    let goals = Goals::new(&graph, test.goals());
    let mut warnings = goals.unreached(&graph, test.goals());
    let mut tours: Vec<Tour> = chains.map(|links| chain::tour(&mut graph, links)).try_collect()?;
    let covering = tours::covering(&mut graph, &goals, &tours);
    tours.extend(if mutants.is_empty() { covering } else { killing(&mut graph, &goals, &mutants, &tours, covering) });
    let span = &test.goals()[0].1;
    if tours.is_empty() {
        let error = Diagnostic::error(
            Topic::Meaning,
            span,
            format!("the test `{}` has no case: none of its goals can be reached", test.test.name),
        );
        return Err(warnings.iter().take(3).fold(error, |error, why| error.related(&why.span, why.message.clone())));
    }
    // Cases that cannot return home go last, so that they block the fewest others.
    tours.sort_by_key(|tour| (!tour.is_round, tour.cost));
    let stranded = tours.iter().filter(|tour| !tour.is_round).count();
    if stranded > 0 {
        let message = format!("no way leads home from {stranded} of its cases, so equipment needs a reset after each");
        warnings.push(
            Diagnostic::warning(Topic::Meaning, span, message)
                .hint("offer the triggers that undo them; `verify` shows any dead end"),
        );
    }
    Ok(Found { graph, tours, warnings })
}

/// The alphabet of the test's own spec-lines, or of every relevant trigger if it has none.
fn alphabet(
    rules: &Rules,
    test: &TestPlan<'_>,
    mutants: &[Mutant],
    conditions: &[Guard],
    both_ends: bool,
) -> Outcome<Alphabet> {
    let variants = [rules].into_iter().chain(mutants.iter().map(|mutant| &*mutant.rules)).collect_vec();
    let classes = Classes::new(&variants, &conditions.iter().collect_vec());
    let builder = AlphabetBuilder { rules, classes: &classes, both_ends };
    let mut alphabet = Alphabet::new(rules);
    for offer in test.offers() {
        builder.add_offer(&offer?, &mut alphabet)?;
    }
    if test.offers().next().is_none() {
        let is_meant = |&trigger: &usize| {
            let class = rules.names.objects[rules.names.triggers[trigger].object].class;
            test.class().is_none_or(|tested| rules.model().is_a(tested, class) || rules.model().is_a(class, tested))
        };
        for trigger in rules.relevant_triggers().into_iter().filter(is_meant) {
            builder.add_trigger(trigger, Some(test), &mut alphabet)?;
        }
    }
    builder.add_restoring(&mut alphabet);
    Ok(alphabet)
}

/// Chooses tours that reach the goals and also kill the mutants.
///
/// The candidates are `covering`, and a new tour for each mutant that survives those. The tours in `given` are run
/// anyway, so what they reach and kill needs no other tour.
fn killing(
    graph: &mut StateGraph<'_>,
    goals: &Goals,
    mutants: &[Mutant],
    given: &[Tour],
    mut covering: Vec<Tour>,
) -> Vec<Tour> {
    let [given_tracks, tracks] =
        [given, &covering].map(|tours| tours.iter().map(|tour| graph.track(&tour.moves)).collect_vec());
    let survives = |mutant: &Mutant, tracks: &[_]| !tracks.iter().any(|track| graph.kills(mutant, track));
    let (killed_already, alive): (Vec<_>, Vec<_>) =
        mutants.iter().filter(|mutant| survives(mutant, &given_tracks)).partition(|mutant| !survives(mutant, &tracks));
    let (found, ways): (Vec<_>, Vec<_>) =
        alive.into_iter().filter_map(|mutant| Some((mutant, graph.find_killing_moves(mutant).ok()??))).unzip();
    covering.extend(ways.into_iter().unique().map(|way| graph.close(way)));
    let killable = [killed_already, found].concat();
    let met = given.iter().flat_map(|tour| goals.along(graph, &tour.moves)).collect_vec();
    let candidate = |tour: Tour| {
        let track = graph.track(&tour.moves);
        let reached = goals.along(graph, &tour.moves).into_iter().filter(|goal| !met.contains(goal));
        let killed =
            killable.iter().positions(|mutant| graph.kills(mutant, &track)).map(|rank| (goals.len() + rank) as u32);
        Some(Candidate { goals: reached.chain(killed).collect(), tour }).filter(|candidate| !candidate.goals.is_empty())
    };
    cheapest_cover(covering.into_iter().filter_map(candidate).collect(), goals.len() + killable.len())
}
