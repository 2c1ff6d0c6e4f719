//! Checks behaviour against a plan's rules, with one monitor for each agent.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use specline_element::Event;
use specline_search::{Monitor, Prior, Stamp};

use crate::{AuditFinding, AuditFindingKind, BehaviourChecker, CapturePoint, CapturedExchange};

/// How many agents get a monitor. The behaviour of any further ones is not checked.
const MAX_AGENTS: usize = 10_000;

/// Finds the messages that the rules do not allow in any state that the agent could be in.
pub struct RulesChecker<'r> {
    prior: &'r Prior<'r>,
    monitors: BTreeMap<SocketAddr, Monitor<'r>>,
}

impl<'r> RulesChecker<'r> {
    /// Creates a checker that has seen no messages.
    pub fn new(prior: &'r Prior<'r>) -> Self {
        Self { prior, monitors: BTreeMap::new() }
    }

    fn ask(
        &mut self,
        agent: SocketAddr,
        work: impl FnOnce(&mut Monitor<'r>) -> Vec<(u64, String)>,
    ) -> Vec<AuditFinding> {
        if self.monitors.len() == MAX_AGENTS && !self.monitors.contains_key(&agent) {
            return vec![];
        }
        findings(work(self.monitors.entry(agent).or_insert_with(|| Monitor::new(self.prior))))
    }
}

fn stamp(moment: CapturePoint) -> Stamp {
    (moment.frame, moment.time)
}

fn findings(objections: Vec<(u64, String)>) -> Vec<AuditFinding> {
    objections
        .into_iter()
        .map(|(frame, message)| AuditFinding { frame, kind: AuditFindingKind::Behaviour, message })
        .collect()
}

impl BehaviourChecker for RulesChecker<'_> {
    fn exchange(
        &mut self,
        &CapturedExchange { agent, request, replies, asked, answered }: &CapturedExchange<'_>,
    ) -> Vec<AuditFinding> {
        self.ask(agent, |monitor| monitor.exchange(request, replies, stamp(asked), answered.map(stamp)))
    }

    fn event(&mut self, agent: SocketAddr, event: &Event, at: CapturePoint) -> Vec<AuditFinding> {
        self.ask(agent, |monitor| monitor.event(event, stamp(at)))
    }

    fn lose_track(&mut self, ends: [SocketAddr; 2], _: CapturePoint) {
        for end in ends {
            if let Some(monitor) = self.monitors.get_mut(&end) {
                monitor.lose_track();
            }
        }
    }

    fn finish(&mut self, _: CapturePoint) -> Vec<AuditFinding> {
        findings(self.monitors.values_mut().flat_map(Monitor::finish).collect())
    }
}
