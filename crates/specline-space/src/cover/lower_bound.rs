//! Lower bounds on the size of a suite. Each bound counts a family of combinations of which no case can hold two.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::layer::Layer;
use super::suite::Suite;
use crate::int::Int;
use crate::logic::TRUE;
use crate::rules::Rules;
use crate::tree::Kind;

/// The bound from the tree's shape. A node that a rule reads counts as having only one value.
pub(super) fn from_shape(rules: &Rules, strength: usize) -> Int {
    let layout = &rules.logic.layout;
    let mut is_read = vec![false; layout.len()];
    for &rule in rules.conditions.iter().chain(&rules.guards) {
        for &pos in rules.logic.reads(rule) {
            is_read[pos] = true;
        }
    }
    // For each node, the bounds for combinations of up to 0, 1, ... `strength` values under it. They apply only if the
    // node has a value at all. `has_values` says whether that is certain.
    let mut bounds: Vec<Vec<Int>> = vec![Vec::new(); layout.len()];
    let mut has_values = vec![false; layout.len()];
    let each = |size: Int| [Int::ONE].into_iter().chain(vec![size.max(Int::ONE); strength]).collect_vec();
    for pos in (0..layout.len()).rev() {
        let below = layout.children(pos).map(|child| (std::mem::take(&mut bounds[child]), has_values[child]));
        let (bound, is_sure) = match layout.kind(pos) {
            Kind::Leaf => (each(layout.size(pos).clone()), true),
            Kind::Product => below.fold((each(Int::ONE), true), |(a, sure), (b, also_sure)| {
                let best = |all: usize| (0..=all).map(|own| &a[own] * &b[all - own]).fold(Int::ONE, Int::max);
                ((0..=strength).map(best).collect(), sure && also_sure)
            }),
            Kind::Choice => {
                let sure = below.filter(|(_, is_sure)| *is_sure).collect_vec();
                let sum =
                    |size: usize| sure.iter().fold(Int::ZERO, |sum, (bound, _)| &sum + &bound[size]).max(Int::ONE);
                ([Int::ONE].into_iter().chain((1..=strength).map(sum)).collect(), !sure.is_empty())
            }
            Kind::List { lengths, .. } => {
                let slot = below.take(1).find(|(_, is_sure)| *is_sure).map(|(bound, _)| bound);
                let values = slot.as_ref().map_or(0, |bound| bound[strength].index());
                let longest = if values > 0 && !layout.is_set(pos) { usize::MAX } else { values };
                let sure = &lengths[..lengths.partition_point(|&length| length <= longest)];
                let mut bound = each(sure.len().into());
                if let (Some(slot), Some(1..)) = (slot, sure.last()) {
                    // Each value of a combination may come from any slot, so one case can hold several combinations of
                    // a family.
                    let mut at_once = Int::ONE;
                    let empty = Int::from(usize::from(sure[0] == 0));
                    for size in 1..=strength {
                        at_once = &at_once * &layout.slots(pos).into();
                        bound[size] = (&slot[size].div_rem(&at_once).0 + &empty)
                            .max(bound[size].clone())
                            .max(bound[size - 1].clone());
                    }
                }
                (bound, !sure.is_empty())
            }
        };
        bounds[pos] = if is_read[pos] { each(Int::ONE) } else { bound };
        has_values[pos] = is_sure && rules.guards[pos] == TRUE;
    }
    bounds[0][strength].clone()
}

/// The bound from a complete suite. For a few sets of the widest factors, it counts the distinct combinations that the
/// suite holds. Each of those needs a row of its own.
pub(super) fn from_suite(suite: &Suite) -> usize {
    let factors = suite.ledger.factors;
    let of_layer = |layer: &Layer| {
        let single = factors.factors.iter().filter(|factor| !factor.repeats());
        let taking_part = single.filter(|factor| factor.symbols.first().is_some_and(|&symbol| layer.has(symbol)));
        let spare = if suite.rows.len() < 20_000 && layer.strength < 4 { 3 } else { 0 };
        let widest = taking_part.sorted_by_key(|factor| Reverse(factor.symbols.len())).take(layer.strength + spare);
        let distinct = |chosen: Vec<&super::factors::Factor>| {
            let key = |row: &Vec<u32>| {
                chosen.iter().try_fold(0u128, |key, factor| {
                    let from = row.partition_point(|&symbol| symbol < factor.symbols[0]);
                    let value = factor.symbols.binary_search(row.get(from)?).ok()?;
                    key.checked_mul(factor.symbols.len() as u128)?.checked_add(value as u128)
                })
            };
            suite.ledger.rows.iter().filter_map(key).collect::<FxHashSet<_>>().len()
        };
        widest.combinations(layer.strength).map(distinct).max().unwrap_or(0)
    };
    suite.ledger.layers.iter().map(of_layer).max().unwrap_or(0)
}
