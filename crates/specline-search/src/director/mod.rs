//! The rules, as a plan sees them: they complete its cases, and find those of its tests with goals.

mod diagram;
mod lines;
mod reach;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use itertools::Itertools;
use specline_case::{Case, Form, Operation, Phase, Step, Test};
use specline_element::Operator;
use specline_plan::{Behaviour, Offer, Plan, TestPlan};
use specline_rules::code::Code;
use specline_rules::react::{Latitude, Reaction};
use specline_rules::rules::{Rules, SlotKind};
use specline_source::{Diagnostic, Outcome, Topic};

pub use self::diagram::Diagram;
pub(crate) use self::lines::steps;
pub use self::reach::Reach;
use crate::alphabet::Picker;
use crate::classes::Classes;
use crate::rehearsal::{Completion, Footprints, Forms, wait};
use crate::sequences::atlas::Atlas;
use crate::sequences::{self, Found};

/// Gives cases their expected results, their check of the start and their way home.
pub struct Director<'r> {
    rules: &'r Rules,
    footprints: &'r Footprints,
    forms: Forms,
    /// The lines that check the element before a case, and after its way home.
    checks: Option<[Arc<Form>; 2]>,
    /// For the ways home of cases that no search found. It is drawn when the first needs one.
    atlas: Mutex<Option<Atlas<'r>>>,
    /// The plan's lines, for the triggers on those ways whose values cannot be made up.
    offers: Mutex<Vec<Offer>>,
    searches: Mutex<Searches>,
}

#[derive(Default)]
struct Searches {
    diagram: Diagram,
    /// Whether a random walk is to be measured beside each.
    has_walks: bool,
    reaches: BTreeMap<String, Reach>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Director<'_> {
    /// Hands the director of some rules to `work`.
    pub fn with<T>(rules: &Rules, work: impl FnOnce(&Director<'_>) -> T) -> T {
        let checks = rules
            .rules
            .first()
            .map(|rule| [Phase::Setup, Phase::Teardown].map(|phase| wait(phase, None, 0, &rule.heading.span)));
        let (footprints, forms) = (&Footprints::new(rules), Forms::default());
        work(&Director {
            rules,
            footprints,
            forms,
            checks,
            atlas: Mutex::default(),
            offers: Mutex::default(),
            searches: Mutex::default(),
        })
    }

    /// The states and transitions that the searches so far have met, if there has been any.
    pub fn diagram(&self) -> Option<Diagram> {
        Some(locked(&self.searches).diagram.clone()).filter(|diagram| !diagram.states.is_empty())
    }

    /// Takes note of a plan's lines, before any of its cases is asked for.
    pub fn learn(&self, plan: &Plan<'_>) {
        *locked(&self.offers) = plan.offers();
    }

    /// From now on, a random walk is measured beside each search.
    pub fn measure_walks(&self) {
        locked(&self.searches).has_walks = true;
    }

    /// How the cases found for a test compare with that walk.
    pub fn reach(&self, test: &str) -> Option<Reach> {
        locked(&self.searches).reaches.get(test).cloned()
    }

    /// What the rules say of a case.
    pub fn rehearse(&self, case: &Case) -> crate::Rehearsed {
        Completion::new(self.rules, self.footprints, &self.forms, case).rehearse()
    }

    /// Completes a case. One that `is_homeward` has its way home among its lines already.
    fn completed(&self, case: &Case, is_homeward: bool) -> (Vec<Step>, Vec<usize>, Option<Diagnostic>) {
        let mut completion = Completion::new(self.rules, self.footprints, &self.forms, case);
        let mut passed: Vec<Vec<Vec<Code>>> = vec![];
        completion.play_draft(|own| {
            passed.resize(own.stage.worlds.all.len(), vec![]);
            let states = passed
                .iter_mut()
                .zip(&own.stage.worlds.all)
                .filter(|(states, world)| states.last() != Some(&world.state.now));
            states.for_each(|(states, world)| states.push(world.state.now.clone()));
        });
        let mut has_way_home = is_homeward;
        for (world, mut states) in passed.into_iter().enumerate() {
            if !self.is_put_back(&completion, world) {
                states.push(completion.stage.state(world).to_vec());
                let way = self.way_home(&completion, world, &states);
                way.iter().for_each(|step| completion.play(step, true, false));
                has_way_home |= !way.is_empty();
            }
        }
        let astray = (0..completion.stage.worlds.all.len()).find(|&world| !self.is_put_back(&completion, world));
        let stranded = astray.zip(case.steps.last()).map(|(world, last)| self.stranding(&completion, world, last));
        let [before, after] = self.checks.as_ref().map_or([None, None], |[before, after]| {
            [completion.check_of_start(before), has_way_home.then(|| completion.check_of_start(after)).flatten()]
        });
        (
            before.into_iter().chain(completion.steps).chain(after).collect(),
            completion.fired,
            completion.problem.or(stranded),
        )
    }

    /// The warning for a case that leaves a world changed.
    fn stranding(&self, completion: &Completion<'_>, world: usize, last: &Step) -> Diagnostic {
        let known = &completion.stage.worlds.all[world].state;
        let left =
            (0..known.now.len()).filter(|&slot| self.footprints.is_kept[slot] && known.now[slot] != known.start[slot]);
        let left = left.map(|slot| self.rules.names.fact(slot, known.now[slot])).join(", ");
        Diagnostic::warning(
            Topic::Meaning,
            &last.form.span,
            format!("no way leads home after this, so equipment needs a reset: a case ends with {left}"),
        )
        .hint("add a TEARDOWN line, or a rule for the trigger that undoes it")
    }

    /// Whether a world is as it was, once the runner has set back what the case set and deleted what it created.
    fn is_put_back(&self, completion: &Completion<'_>, world: usize) -> bool {
        let (rules, known) = (self.rules, &completion.stage.worlds.all[world].state);
        let mut reaction = Reaction::new(rules, Latitude::Keep, known.now.clone());
        let changed =
            completion.changed.iter().filter(|(own, _)| *own == world).map(|&(_, slot)| slot).unique().collect_vec();
        for slot in changed.into_iter().rev() {
            let (own, start) = (&rules.names.slots[slot], known.start[slot]);
            let (object, operation) = match own.kind {
                _ if reaction.state[slot] == start => continue,
                SlotKind::Attribute(object, attribute) => {
                    (object, Operation::Modify(rules.names.objects[object].class, attribute, Operator::Replace))
                }
                SlotKind::Presence(object) if start == 0 => {
                    (object, Operation::Delete(rules.names.objects[object].class))
                }
                _ => continue,
            };
            match rules.trigger(object, operation) {
                Some(trigger) => reaction
                    .submit(trigger, &rules.parameters(trigger, rules.names.codes.decode(own.ty, start).as_ref())),
                None => reaction.set(slot, start),
            }
        }
        self.footprints.is_back(rules, &reaction.state, &known.start)
    }

    /// TEARDOWN lines that lead a world home from the states that it has been in.
    fn way_home(&self, completion: &Completion<'_>, world: usize, states: &[Vec<Code>]) -> Vec<Step> {
        let (rules, mut atlas) = (self.rules, locked(&self.atlas));
        // Each case may bring new states, and memory must not grow with the plan.
        atlas.take_if(|atlas| {
            atlas.states.len() > sequences::atlas::MOST_STATES / 2 && atlas.ways.values().all(Option::is_some)
        });
        let atlas = atlas.get_or_insert_with(|| {
            let (alphabet, _) = Picker { rules, classes: &Classes::new(&[rules], &[]), both_ends: false }
                .everything(&locked(&self.offers));
            Atlas::new(rules, self.footprints, alphabet, &self.footprints.home)
        });
        let states = [0].into_iter().chain(states.iter().map(|state| atlas.states.insert(state).0)).collect_vec();
        // What it shares with a later world is for that one to put right.
        let shared = (0..rules.names.objects.len())
            .filter(|&object| completion.stage.worlds.sharing(world, object).last() != Some(&world));
        let (last, shared) = (states[states.len() - 1], shared.flat_map(|object| rules.slots_in(object)).collect_vec());
        let moves =
            if shared.is_empty() { atlas.way_home_from_all(&states) } else { atlas.way_home_but_for(last, &shared) };
        steps(atlas, last, &moves.unwrap_or_default(), 0, &|object| completion.at(world, object))
    }
}

impl Behaviour for Director<'_> {
    fn sequences(&self, test: &TestPlan<'_>) -> Outcome<(Vec<Case>, Vec<Diagnostic>)> {
        let (setup, teardown) = test.frame()?;
        let prelude = Case { test: Arc::clone(&test.test), steps: setup };
        let mut start = Completion::new(self.rules, self.footprints, &self.forms, &prelude);
        start.play_draft(|_| {});
        let Found { mut atlas, tours, warnings } =
            sequences::find(self.rules, self.footprints, test, start.stage.state(0))?;
        let mut cases = vec![];
        for tour in &tours {
            let own = steps(&mut atlas, 0, &tour.moves, tour.outward, &|_| None);
            let case = Case { test: Arc::clone(&test.test), steps: [&prelude.steps[..], &own, &teardown].concat() };
            let (steps, fired, problem) = self.completed(&case, tour.is_round && tour.moves.len() > tour.outward);
            problem.filter(Diagnostic::is_error).map_or(Ok(()), Err)?;
            let met = fired.iter().flat_map(|&rule| &self.rules.rules[rule].heading.requirements).sorted();
            let requirements = test.test.requirements.iter().chain(met).unique().cloned().collect();
            cases.push(Case { test: Arc::new(Test { requirements, ..Test::clone(&test.test) }), steps });
        }
        let mut searches = locked(&self.searches);
        searches.diagram.add(&atlas);
        if searches.has_walks {
            searches.reaches.insert(test.test.name.clone(), Reach::new(&mut atlas, &tours));
        }
        Ok((cases, warnings))
    }

    fn concerns(&self, operation: Operation) -> bool {
        self.rules.concerns(operation)
    }

    fn complete(&self, case: Case) -> (Case, Option<Diagnostic>) {
        let (steps, _, problem) = self.completed(&case, false);
        (Case { test: case.test, steps }, problem)
    }
}
