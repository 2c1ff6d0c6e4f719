//! Turns the moves of a search into the lines of a case.

use std::sync::Arc;

use specline_asn1::Earlier;
use specline_case::{Address, Form, Operation, Phase, Step};
use specline_rules::time;

use crate::alphabet::Move;
use crate::rehearsal::wait;
use crate::sequences::graph::StateGraph;

/// The lines for making `moves` from `state`. The first `outward` moves become main lines, and the rest TEARDOWN lines.
/// `at` gives the address that the case has already used for an object.
pub(crate) fn steps(
    graph: &mut StateGraph<'_>,
    mut state: u32,
    moves: &[Move],
    outward: usize,
    at: &dyn Fn(usize) -> Option<Address>,
) -> Vec<Step> {
    let rules = graph.rules;
    let mut steps = Vec::<Step>::new();
    for (index, &chosen) in moves.iter().enumerate() {
        let phase = if index < outward { Phase::Main } else { Phase::Teardown };
        let before = graph.states.get(state);
        let address = |object: usize| {
            let named = rules.names.objects[object].name.clone().map(Address::Name);
            named.or_else(|| at(object)).or_else(|| graph.alphabet.address_of(rules, object))
        };
        match chosen {
            Move::Send(rank) => {
                let stimulus = &graph.alphabet.stimuli[rank];
                // The label is dropped, because a line may be sent many times and a label may occur only once in a
                // case.
                let form = Arc::new(Form { phase, label: None, ..Form::clone(&stimulus.step.form) });
                let mut step =
                    Step { form, at: address(rules.names.triggers[stimulus.trigger].object), ..stimulus.step.clone() };
                // An object without a name is deleted through a reference to the line that created it.
                if let (Operation::Delete(class), None) = (step.form.operation, &step.at) {
                    let Some(maker) =
                        steps.iter_mut().rfind(|earlier| earlier.form.operation == Operation::Create(class))
                    else {
                        continue;
                    };
                    let label = Arc::make_mut(&mut maker.form).label.insert(format!("made{index}").into());
                    step.at = Some(Address::Deferred(Earlier::line(label.clone()).into()));
                }
                steps.push(step);
            }
            Move::Wait(length) => {
                // The WAIT line watches the object that the timer's rule concerns.
                let timer = rules.next_due(&before).map_or(&rules.timers[0], |(timer, _)| timer);
                let owned =
                    rules.slots_of(timer.rule).filter_map(|slot| rules.names.readable(slot)).map(|(object, _)| object);
                let is_there =
                    |&object: &usize| rules.names.objects[object].presence.is_none_or(|slot| before[slot] == 1);
                let object = rules.rules[timer.rule]
                    .emissions
                    .iter()
                    .map(|emission| emission.object)
                    .chain(owned)
                    .find(is_there);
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
