//! Checks behaviour against a plan's rules, with one monitor for each agent.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use specline_element::Event;
use specline_search::{Monitor, Prior, Stamp};

use crate::{Exchange, Finding, Kind, Moment, Referee};

/// How many agents get a monitor. The behaviour of any further ones is not checked.
const MOST_AGENTS: usize = 10_000;

/// Finds the messages that the rules do not allow in any state that the agent could be in.
pub struct RulesReferee<'r> {
    prior: &'r Prior<'r>,
    monitors: BTreeMap<SocketAddr, Monitor<'r>>,
}

impl<'r> RulesReferee<'r> {
    /// Creates a checker that has seen no messages.
    pub fn new(prior: &'r Prior<'r>) -> Self {
        Self { prior, monitors: BTreeMap::new() }
    }

    fn ask(&mut self, agent: SocketAddr, work: impl FnOnce(&mut Monitor<'r>) -> Vec<(u64, String)>) -> Vec<Finding> {
        if self.monitors.len() == MOST_AGENTS && !self.monitors.contains_key(&agent) {
            return vec![];
        }
        findings(work(self.monitors.entry(agent).or_insert_with(|| Monitor::new(self.prior))))
    }
}

fn stamp(moment: Moment) -> Stamp {
    (moment.frame, moment.time)
}

fn findings(objections: Vec<(u64, String)>) -> Vec<Finding> {
    objections.into_iter().map(|(frame, message)| Finding { frame, kind: Kind::Behaviour, message }).collect()
}

impl Referee for RulesReferee<'_> {
    fn exchange(&mut self, &Exchange { agent, request, replies, asked, answered }: &Exchange<'_>) -> Vec<Finding> {
        self.ask(agent, |monitor| monitor.exchange(request, replies, stamp(asked), answered.map(stamp)))
    }

    fn event(&mut self, agent: SocketAddr, event: &Event, at: Moment) -> Vec<Finding> {
        self.ask(agent, |monitor| monitor.event(event, stamp(at)))
    }

    fn lose_track(&mut self, ends: [SocketAddr; 2], _: Moment) {
        for end in ends {
            if let Some(monitor) = self.monitors.get_mut(&end) {
                monitor.lose_track();
            }
        }
    }

    fn finish(&mut self, _: Moment) -> Vec<Finding> {
        findings(self.monitors.values_mut().flat_map(Monitor::finish).collect())
    }
}
