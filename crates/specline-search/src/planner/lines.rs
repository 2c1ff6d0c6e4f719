//! Moves as the lines of a case.

use std::sync::Arc;

use specline_asn1::Earlier;
use specline_case::{Address, Form, Operation, Phase, Step};
use specline_rules::time;

use crate::alphabet::Move;
use crate::rehearsal::wait;
use crate::sequences::graph::StateGraph;

/// The lines for moves from a state. Those after the first `outward` are TEARDOWN lines. `at` gives the objects that
/// the case has named already.
pub(crate) fn steps(
    graph: &mut StateGraph<'_>,
    mut state: u32,
    moves: &[Move],
    outward: usize,
    at: &dyn Fn(usize) -> Option<Address>,
) -> Vec<Step> {
    let (rules, mut steps) = (graph.rules, Vec::<Step>::new());
    for (index, &chosen) in moves.iter().enumerate() {
        let (phase, before) = (if index < outward { Phase::Main } else { Phase::Teardown }, graph.states.get(state));
        let address = |object: usize| {
            let offered =
                graph.alphabet.stimuli.iter().filter(|own| rules.names.triggers[own.trigger].object == object);
            let named = rules.names.objects[object].name.clone().map(Address::Name);
            named.or_else(|| at(object)).or_else(|| offered.filter_map(|own| own.step.at.clone()).next())
        };
        match chosen {
            Move::Send(rank) => {
                let stimulus = &graph.alphabet.stimuli[rank];
                // A label may stand once in a case, and a line may be sent many times.
                let form = Arc::new(Form { phase, label: None, ..Form::clone(&stimulus.step.form) });
                let mut step =
                    Step { form, at: address(rules.names.triggers[stimulus.trigger].object), ..stimulus.step.clone() };
                if let (Operation::Delete(class), None) = (step.form.operation, &step.at) {
                    let Some(maker) = steps.iter_mut().rfind(|own| own.form.operation == Operation::Create(class))
                    else {
                        continue;
                    };
                    let label = Arc::make_mut(&mut maker.form).label.insert(format!("made{index}").into());
                    step.at = Some(Address::Deferred(Earlier::line(label.clone()).into()));
                }
                steps.push(step);
            }
            Move::Wait(length) => {
                // It watches the object that the timer's rule is about.
                let timer = rules.next_due(&before).map_or(&rules.timers[0], |(timer, _)| timer);
                let owned =
                    rules.slots_of(timer.rule).filter_map(|slot| rules.names.readable(slot)).map(|(object, _)| object);
                let is_there =
                    |&object: &usize| rules.names.objects[object].presence.is_none_or(|slot| before[slot] == 1);
                let object = rules.rules[timer.rule].emissions.iter().map(|own| own.object).chain(owned).find(is_there);
                steps.extend(time::parts_of_wait(rules, &before, length).into_iter().map(|part| Step {
                    form: wait(phase, object.map(|object| rules.names.objects[object].class), part, &timer.span),
                    at: object.and_then(address),
                    value: None,
                    invalid: None,
                }));
            }
        }
        state = graph.follow(state, chosen).to;
    }
    steps
}
