//! Turns timers into deadlines. A timer is set and reset anywhere, but a deadline is a block, so some must be widened.

use std::cmp::Reverse;
use std::ops::Range;
use std::time::Duration;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_case::notation::LONGEST_TIME;
use specline_source::{Diagnostic, MAX_NESTING, Outcome, Topic};

use crate::scenario::{Item, Kind, Point};

/// Half of the blocks that a plan can nest. The other half is for `par`.
const MOST_TIMERS: usize = MAX_NESTING / 2;

/// The place of an item: its index in its sequence, after those of each `par` and branch that it is in.
type Path = Vec<usize>;

/// Where something happens to a timer.
struct Mark {
    kind: Kind,
    point: Point,
    path: Path,
}

impl Mark {
    /// How sure it is that both are about one timer; none if they are not.
    fn likeness(&self, other: &Self) -> Option<(bool, bool)> {
        let (own, other) = (&self.point, &other.point);
        let is_same_point = !own.id.is_empty() && own.id == other.id;
        (is_same_point || own.name == other.name).then_some((is_same_point, own.component == other.component))
    }

    /// How many indices their paths share. An odd number means that they are in branches of one `par`.
    fn shared(&self, other: &Self) -> usize {
        self.path.iter().zip(&other.path).take_while(|(own, other)| own == other).count()
    }

    fn is_beside(&self, other: &Self) -> bool {
        self.shared(other) % 2 == 1
    }
}

/// Puts a deadline of `time` around what each timer of a scenario covers.
pub(crate) fn place_deadlines(items: &mut Vec<Item>, time: Duration, warnings: &mut Vec<Diagnostic>) -> Outcome<()> {
    let mut marks = vec![];
    gather(items, &mut vec![], &mut marks);
    let mut placer = Placer { time, spans: FxHashMap::default(), warnings };
    placer.pair(&marks)?;
    *items = placer.enclose(std::mem::take(items), &mut vec![], 0)?;
    Ok(())
}

fn gather(sequence: &[Item], path: &mut Path, marks: &mut Vec<Mark>) {
    for (index, item) in sequence.iter().enumerate() {
        match item {
            Item::Do(kind, point) if *kind != Kind::Responsibility => {
                marks.push(Mark { kind: *kind, point: point.clone(), path: [path, &[index][..]].concat() });
            }
            Item::Parallel(branches) => {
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

struct Placer<'p> {
    time: Duration,
    /// For the path of a sequence, the items that each timer covers.
    spans: FxHashMap<Path, Vec<(Range<usize>, &'p Point)>>,
    warnings: &'p mut Vec<Diagnostic>,
}

/// A deadline whose end is yet to come.
struct Open<'p> {
    timer: &'p Point,
    end: usize,
    within: Duration,
    /// Where its body begins among the items so far.
    start: usize,
}

impl<'p> Placer<'p> {
    fn warn(&mut self, timer: &Point, what: &str) {
        self.warnings.push(Diagnostic::warning(
            Topic::Meaning,
            &timer.span,
            format!("the timer `{}` {what}", timer.name),
        ));
    }

    /// Finds the end of each setting of a timer. In another branch, that may be written before it.
    fn pair(&mut self, marks: &'p [Mark]) -> Outcome<()> {
        let (mut running, mut unpaired) = (Vec::<&Mark>::new(), vec![]);
        let take = |running: &mut Vec<&'p Mark>, end: &Mark, fits: &dyn Fn(&Mark) -> bool| {
            let alike = running.iter().enumerate().filter(|(_, set)| fits(set));
            let best = alike.filter_map(|(index, set)| Some((set.likeness(end)?, !set.is_beside(end), index))).max();
            best.map(|(.., index)| running.remove(index))
        };
        for mark in marks {
            let is_set = mark.kind == Kind::TimerSet;
            let is_restarted = |set: &Mark| !set.is_beside(mark) && set.point.component == mark.point.component;
            match take(&mut running, mark, &|set| !is_set || is_restarted(set)) {
                Some(set) => self.cover(set, mark),
                None => unpaired.extend((!is_set).then_some(mark)),
            }
            running.extend(is_set.then_some(mark));
            if running.len() > MOST_TIMERS {
                return Err(too_deep(&mark.point));
            }
        }
        for end in unpaired {
            match take(&mut running, end, &|set| set.is_beside(end)) {
                Some(set) => self.cover(set, end),
                None if end.kind == Kind::TimerReset => self.warn(&end.point, "is reset, but was not set"),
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

    fn cover(&mut self, set: &'p Mark, end: &Mark) {
        // A timer that runs out is no deadline, but a wait.
        if end.kind == Kind::Timeout {
            return;
        }
        let depth = set.shared(end) / 2 * 2;
        if set.path.len().max(end.path.len()) > depth + 1 {
            self.warn(&set.point, "does not end in the branch where it is set, so its deadline covers the whole `par`");
        }
        let span = set.path[depth]..end.path[depth] + 1;
        self.spans.entry(set.path[..depth].into()).or_default().push((span, &set.point));
    }

    /// The sequence at `path`, with its deadlines. It stands in `depth` others.
    fn enclose(&mut self, sequence: Vec<Item>, path: &mut Path, depth: usize) -> Outcome<Vec<Item>> {
        // A span ends at its last line, so that timers which differ only in the order of their marks do not overlap.
        let lines = sequence.iter().positions(|item| item.width() > 0).collect_vec();
        let trim = |(span, timer): (Range<usize>, &'p Point)| {
            let [first, end] = [span.start, span.end].map(|edge| lines.partition_point(|&line| line < edge));
            (first < end).then(|| (lines[first], Reverse(lines[end - 1]), timer))
        };
        let spans = self.spans.remove(path).into_iter().flatten().filter_map(trim);
        let mut spans = spans.sorted_by_key(|&(first, last, timer)| (first, last, timer.span.range().start)).peekable();
        let (mut items, mut open) = (vec![], Vec::<Open<'_>>::new());
        for (index, mut item) in sequence.into_iter().enumerate() {
            while let Some((_, Reverse(end), timer)) = spans.next_if(|&(first, ..)| first == index) {
                for outer in open.iter_mut().filter(|outer| outer.end < end) {
                    (outer.end, outer.within) = (end, LONGEST_TIME.min(outer.within + self.time));
                    self.warn(
                        outer.timer,
                        "overlaps a later one, so its deadline covers both, in the sum of their times",
                    );
                }
                open.push(Open { timer, end, within: self.time, start: items.len() });
                if depth + open.len() > MOST_TIMERS {
                    return Err(too_deep(timer));
                }
            }
            if let Item::Parallel(branches) = &mut item {
                for (number, branch) in branches.iter_mut().enumerate() {
                    path.extend([index, number]);
                    *branch = self.enclose(std::mem::take(branch), path, depth + open.len())?;
                    path.truncate(path.len() - 2);
                }
            }
            items.push(item);
            while let Some(Open { timer, within, start, .. }) = open.pop_if(|inner| inner.end == index) {
                let body = items.split_off(start);
                items.push(Item::Deadline { timer: timer.name.clone(), within, body });
            }
        }
        Ok(items)
    }
}

fn too_deep(timer: &Point) -> Diagnostic {
    Diagnostic::error(Topic::Limit, &timer.span, format!("more timers at once than the limit of {MOST_TIMERS}"))
}
