//! Chooses the node to branch on next, and divides its picks into ranges that a rule treats alike.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::int::Int;
use crate::layout::Pos;
use crate::logic::{Expr, ExprId, Logic, ranges};

/// A summary of a rule, for deciding how to branch on it.
pub(super) struct RuleSummary {
    /// The node that is best decided first.
    pub(super) best: Pos,
    /// How many combinations of values the rule can tell apart, at most.
    pub(super) combinations: u64,
    /// The size of the rule: how many times its atoms read a node.
    pub(super) atoms: u64,
}

/// How a rule uses one node.
#[derive(Clone, Default)]
struct Usage {
    /// How many picks it may have.
    picks: u64,
    /// How many ends of ranges are tested.
    cuts: u64,
    compared: bool,
    /// The node is compared with one that has fewer picks. If that one is decided first, this one can be split into
    /// ranges and need not be tried pick by pick.
    waits: bool,
    weight: u64,
}

pub(super) fn survey(logic: &Logic, rule: ExprId) -> RuleSummary {
    let reads = logic.reads(rule);
    let place = |pos: Pos| reads.partition_point(|&other| other < pos);
    let mut usages =
        reads.iter().map(|&pos| Usage { picks: logic.layout.size(pos).clamped(), ..Usage::default() }).collect_vec();
    for &part in logic.conjuncts(&rule) {
        if let Expr::In { pos, picks, .. } = logic.get(part) {
            usages[place(*pos)].picks = ranges::count(picks).clamped();
        }
    }
    let mut atoms = 0;
    for &part in logic.conjuncts(&rule) {
        logic.atoms(part, 1 << 32, &mut |id, atom, share| {
            let operands = logic.reads(id);
            let narrowest = operands.iter().copied().min_by_key(|&pos| usages[place(pos)].picks);
            for &pos in operands {
                let usage = &mut usages[place(pos)];
                match atom {
                    Expr::In { picks, .. } => usage.cuts += 2 * picks.spans().len() as u64,
                    _ => usage.compared = true,
                }
                usage.waits |= Some(pos) != narrowest;
                usage.weight += share / operands.len() as u64;
                atoms += 1;
            }
        });
    }
    let urgency = |usage: &&Usage| (usage.waits, usage.compared && usage.picks > 1, Reverse(usage.weight));
    let classes = |usage: &Usage| if usage.compared { usage.picks } else { usage.picks.min(usage.cuts + 1) };
    RuleSummary {
        best: reads[usages.iter().position_min_by_key(urgency).unwrap_or(0)],
        combinations: usages.iter().map(classes).fold(1, u64::saturating_mul),
        atoms,
    }
}

/// The picks of the node at `at`, in ascending ranges that no `In` of the rule divides.
pub(super) fn segments(logic: &Logic, rule: ExprId, at: Pos) -> Vec<(Int, Int)> {
    let mut cuts = vec![Int::ZERO, logic.layout.size(at).clone()];
    for &part in logic.conjuncts(&rule).iter().filter(|&&part| logic.reads(part).binary_search(&at).is_ok()) {
        logic.atoms(part, 0, &mut |_, atom, _| match atom {
            Expr::In { pos, picks, .. } if *pos == at => {
                cuts.extend(picks.spans().iter().flat_map(|(low, high)| [low.clone(), high.next()]));
            }
            _ => {}
        });
    }
    cuts.sort_unstable();
    cuts.dedup();
    cuts.iter().tuple_windows().map(|(low, end)| (low.clone(), end.previous())).collect()
}
