//! Makes a complete suite smaller. It drops the row whose loss matters least, changes other rows until nothing is
//! missing, and repeats.

use rustc_hash::FxHashMap;

use super::effort::Budget;
use super::ledger::Ledger;
use super::moves::LocalSearch;
use super::suite::Suite;

/// The most bits that the index from symbols to rows may have.
const MOST_INDEX_BITS: u64 = 1 << 31;
/// The moves allowed for the first attempt to drop a row of a given shape. Each failure doubles the number.
const FIRST_MOVES: u64 = 200;
/// How many rows are looked at to choose the one to drop.
const MOST_CANDIDATES: usize = 2048;
/// A row that alone holds more combinations than this is never dropped.
const MOST_GAPS: i64 = 100_000;

/// Shrinks a complete suite, but not below `floor` rows. It is still complete afterwards. `spent` steps of the budget
/// are already used.
pub(super) fn shrink(suite: &mut Suite, floor: usize, spent: u64, budget: &mut Budget) {
    let start = suite.steps() - spent;
    let factors = suite.ledger.factors;
    let mut free: Vec<usize> = suite.free_rows().collect();
    if suite.fixed + free.len() <= floor || suite.rows.len() as u64 * factors.values.len() as u64 > MOST_INDEX_BITS {
        return;
    }
    let mut failures = DropFailures::default();
    let has_shapes = factors.has_shapes();
    let mut search = LocalSearch::new(suite);
    let end = start.saturating_add(budget.total);
    let patience = budget.patience;
    let deadline_from = |now: u64| now.saturating_add(patience).min(end);
    let mut deadline = deadline_from(search.suite.steps());
    while search.suite.fixed + free.len() > floor && search.suite.steps() < deadline && !free.is_empty() {
        let first = search.rng.u32(..free.len() as u32) as usize;
        let Some(index) = failures.next_to_drop(&mut search.suite.ledger, &free, first) else { break };
        let dropped = shape(&search.suite.ledger, free[index]);
        let mut moves = if has_shapes { FIRST_MOVES << failures.of(dropped).min(32) } else { u64::MAX };
        search.drop_row(free[index]);
        while !search.suite.ledger.gaps.is_empty() && moves > 0 && search.suite.steps() < deadline {
            search.step(&free);
            moves -= 1;
            budget.report(search.suite.steps(), search.suite.steps() - start, search.suite.fixed + free.len());
        }
        if search.suite.ledger.gaps.is_empty() {
            search.commit();
            free.swap_remove(index);
            deadline = deadline_from(search.suite.steps());
        } else {
            search.roll_back();
            *failures.0.entry(dropped).or_default() += 1;
        }
    }
}

/// How often dropping a row has failed, for each shape of row. Rows with different alternatives can seldom replace each
/// other. So one shape may have no row to spare while another still has.
#[derive(Default)]
struct DropFailures(FxHashMap<u64, u32>);

impl DropFailures {
    fn of(&self, shape: u64) -> u32 {
        self.0.get(&shape).copied().unwrap_or(0)
    }

    /// The index into `free` of the row that is most likely to be unnecessary. The search starts at index `first`.
    fn next_to_drop(&self, ledger: &mut Ledger, free: &[usize], first: usize) -> Option<usize> {
        let mut best = None;
        for index in (first..free.len()).chain(0..first).take(MOST_CANDIDATES) {
            let row = free[index];
            let sole = ledger.sole(row);
            if sole == 0 {
                return Some(index);
            }
            ledger.steps += if self.0.is_empty() { 1 } else { 8 + ledger.rows[row].len() as u64 };
            let cost = (if self.0.is_empty() { 0 } else { self.of(shape(ledger, row)) }, sole);
            if sole <= MOST_GAPS && best.is_none_or(|(least, _)| cost < least) {
                best = Some((cost, index));
            }
        }
        best.map(|(_, index)| index)
    }
}

/// A row's shape: a digest of the alternatives that it takes.
fn shape(ledger: &Ledger, row: usize) -> u64 {
    let alternatives = ledger.rows[row].iter().filter(|&&symbol| ledger.factors.leads_somewhere(symbol));
    alternatives.fold(0, |digest, &symbol| (digest ^ u64::from(symbol + 1)).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}
