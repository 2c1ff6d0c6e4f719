//! Turns timers into deadlines.
//!
//! A scenario can set and reset a timer anywhere, but a deadline in a plan must be a properly nested block. So some
//! deadlines have to cover more than their timers do.

use std::cmp::Reverse;
use std::ops::Range;
use std::time::Duration;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_case::notation::LONGEST_TIME;
use specline_source::{Diagnostic, MAX_NESTING, Outcome, Topic};

use crate::scenario::{Point, PointKind, ScenarioItem};

/// Half of the nesting that a plan allows. The other half is for `par`.
const MOST_TIMERS: usize = MAX_NESTING / 2;

/// The place of an item in a scenario. For each `par` around the item, it has the index of the `par` and that of the
/// branch. The item's own index comes last. So `[3, 1, 0]` is the first item in the second branch of item 3.
type ItemPath = Vec<usize>;

/// A point at which a timer is set, is reset or runs out.
struct TimerMark {
    kind: PointKind,
    point: Point,
    path: ItemPath,
}

impl TimerMark {
    /// Whether two marks may be about the same timer, which needs the same id or the same name. If so, the result ranks
    /// the match: an equal id counts most, and then an equal component.
    fn likeness(&self, other: &Self) -> Option<(bool, bool)> {
        let own = &self.point;
        let other = &other.point;
        let is_same_point = !own.id.is_empty() && own.id == other.id;
        (is_same_point || own.name == other.name).then_some((is_same_point, own.component == other.component))
    }

    /// The length of the common prefix of two paths. It is odd if the marks are in different branches of one `par`.
    fn shared(&self, other: &Self) -> usize {
        self.path.iter().zip(&other.path).take_while(|(own, other)| own == other).count()
    }

    /// Whether the two marks are in different branches of one `par`.
    fn is_beside(&self, other: &Self) -> bool {
        self.shared(other) % 2 == 1
    }
}

/// Puts a deadline of `time` around what each timer of a scenario covers.
pub(crate) fn place_deadlines(
    items: &mut Vec<ScenarioItem>,
    time: Duration,
    warnings: &mut Vec<Diagnostic>,
) -> Outcome<()> {
    let mut marks = vec![];
    gather(items, &mut vec![], &mut marks);
    let mut placer = DeadlinePlacer { time, spans: FxHashMap::default(), warnings };
    placer.pair(&marks)?;
    *items = placer.enclose(std::mem::take(items), &mut vec![], 0)?;
    Ok(())
}

/// Collects the marks of a sequence in the order in which they are written.
fn gather(sequence: &[ScenarioItem], path: &mut ItemPath, marks: &mut Vec<TimerMark>) {
    for (index, item) in sequence.iter().enumerate() {
        match item {
            ScenarioItem::Do(kind, point) if *kind != PointKind::Responsibility => {
                marks.push(TimerMark { kind: *kind, point: point.clone(), path: [path, &[index][..]].concat() });
            }
            ScenarioItem::Parallel(branches) => {
                for (number, branch) in branches.iter().enumerate() {
                    path.extend([index, number]);
                    gather(branch, path, marks);
                    path.truncate(path.len() - 2);
                }
            }
            _ => {}
        }
    }
}

struct DeadlinePlacer<'p> {
    time: Duration,
    /// For the path of a sequence, the items that each timer covers.
    spans: FxHashMap<ItemPath, Vec<(Range<usize>, &'p Point)>>,
    warnings: &'p mut Vec<Diagnostic>,
}

/// A deadline that has begun and not yet ended.
struct OpenDeadline<'p> {
    timer: &'p Point,
    end: usize,
    within: Duration,
    /// Where its body begins among the items so far.
    start: usize,
}

impl<'p> DeadlinePlacer<'p> {
    fn warn(&mut self, timer: &Point, what: &str) {
        self.warnings.push(Diagnostic::warning(
            Topic::Meaning,
            &timer.span,
            format!("the timer `{}` {what}", timer.name),
        ));
    }

    /// Pairs each `Timer_Set` with the mark that ends it: a reset, a timeout or the next set. If the end is in another
    /// branch, it may be written before the set.
    fn pair(&mut self, marks: &'p [TimerMark]) -> Outcome<()> {
        let mut running = Vec::<&TimerMark>::new();
        let mut unpaired = vec![];
        // Removes the running timer that `end` most likely ends. It prefers the same branch, and then the latest.
        let take = |running: &mut Vec<&'p TimerMark>, end: &TimerMark, fits: &dyn Fn(&TimerMark) -> bool| {
            let alike = running.iter().enumerate().filter(|(_, set)| fits(set));
            let best = alike.filter_map(|(index, set)| Some((set.likeness(end)?, !set.is_beside(end), index))).max();
            best.map(|(.., index)| running.remove(index))
        };
        for mark in marks {
            let is_set = mark.kind == PointKind::TimerSet;
            let is_restarted = |set: &TimerMark| !set.is_beside(mark) && set.point.component == mark.point.component;
            match take(&mut running, mark, &|set| !is_set || is_restarted(set)) {
                Some(set) => self.cover(set, mark),
                None if is_set => {}
                None => unpaired.push(mark),
            }
            if is_set {
                running.push(mark);
            }
            if running.len() > MOST_TIMERS {
                return Err(too_deep(&mark.point));
            }
        }
        for end in unpaired {
            match take(&mut running, end, &|set| set.is_beside(end)) {
                Some(set) => self.cover(set, end),
                None if end.kind == PointKind::TimerReset => self.warn(&end.point, "is reset, but was not set"),
                None => {}
            }
        }
        for set in running {
            self.warn(&set.point, "is never reset, so its deadline covers the rest of its sequence");
            let (sequence, index) = set.path.split_at(set.path.len() - 1);
            self.spans.entry(sequence.into()).or_default().push((index[0]..usize::MAX, &set.point));
        }
        Ok(())
    }

    /// Records the items between two marks as the span of a deadline, in the innermost sequence that contains both.
    fn cover(&mut self, set: &'p TimerMark, end: &TimerMark) {
        // A timer that runs out becomes a WAIT, and gives no deadline.
        if end.kind == PointKind::Timeout {
            return;
        }
        let depth = set.shared(end) / 2 * 2;
        if set.path.len().max(end.path.len()) > depth + 1 {
            self.warn(&set.point, "does not end in the branch where it is set, so its deadline covers the whole `par`");
        }
        let span = set.path[depth]..end.path[depth] + 1;
        self.spans.entry(set.path[..depth].into()).or_default().push((span, &set.point));
    }

    /// Wraps the items of the sequence at `path` in their deadlines. `depth` is the number of deadlines around the
    /// sequence.
    fn enclose(
        &mut self,
        sequence: Vec<ScenarioItem>,
        path: &mut ItemPath,
        depth: usize,
    ) -> Outcome<Vec<ScenarioItem>> {
        // Each span is trimmed to its first and last spec-line. Otherwise two timers around the same lines would
        // overlap if they were reset in the order in which they were set.
        let lines = sequence.iter().positions(|item| item.width() > 0).collect_vec();
        let trim = |(span, timer): (Range<usize>, &'p Point)| {
            let [first, end] = [span.start, span.end].map(|edge| lines.partition_point(|&line| line < edge));
            (first < end).then(|| (lines[first], Reverse(lines[end - 1]), timer))
        };
        let spans = self.spans.remove(path).into_iter().flatten().filter_map(trim);
        let mut spans = spans.sorted_by_key(|&(first, last, timer)| (first, last, timer.span.range().start)).peekable();
        let mut items = vec![];
        let mut open = Vec::<OpenDeadline<'_>>::new();
        for (index, mut item) in sequence.into_iter().enumerate() {
            while let Some((_, Reverse(end), timer)) = spans.next_if(|&(first, ..)| first == index) {
                for outer in open.iter_mut().filter(|outer| outer.end < end) {
                    outer.end = end;
                    outer.within = LONGEST_TIME.min(outer.within + self.time);
                    self.warn(
                        outer.timer,
                        "overlaps a later one, so its deadline covers both, in the sum of their times",
                    );
                }
                open.push(OpenDeadline { timer, end, within: self.time, start: items.len() });
                if depth + open.len() > MOST_TIMERS {
                    return Err(too_deep(timer));
                }
            }
            if let ScenarioItem::Parallel(branches) = &mut item {
                for (number, branch) in branches.iter_mut().enumerate() {
                    path.extend([index, number]);
                    *branch = self.enclose(std::mem::take(branch), path, depth + open.len())?;
                    path.truncate(path.len() - 2);
                }
            }
            items.push(item);
            while let Some(OpenDeadline { timer, within, start, .. }) = open.pop_if(|inner| inner.end == index) {
                let body = items.split_off(start);
                items.push(ScenarioItem::Deadline { timer: timer.name.clone(), within, body });
            }
        }
        Ok(items)
    }
}

fn too_deep(timer: &Point) -> Diagnostic {
    Diagnostic::error(Topic::Limit, &timer.span, format!("more timers at once than the limit of {MOST_TIMERS}"))
}
