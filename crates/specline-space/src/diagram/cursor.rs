//! Iterates over the cases of a diagram, from any rank and in constant memory. It works like an odometer, with one
//! wheel for each decision.

use super::{Diagram, Edge, Part, PartId, Slots, UNIT, subsets};
use crate::int::Int;
use crate::layout::{Layout, Pos};
use crate::{NodeId, Point};

/// A place in the fixed order of a space's cases.
#[derive(Debug)]
pub struct Cursor<'a> {
    output: Output<'a>,
    odometer: Odometer<'a>,
    /// The node of the fastest wheel, and how many turns it has left. They are kept outside the odometer, so that most
    /// steps touch nothing else.
    fast_node: NodeId,
    fast_turns: u64,
}

/// The point that odometers write to, and the diagram and layout that they read.
#[derive(Debug)]
struct Output<'a> {
    diagram: &'a Diagram,
    layout: &'a Layout,
    point: Point,
    /// The first position written in this step.
    first: Pos,
}

/// The decisions that make up one case of a part, slowest wheel first. Positions are relative to a `base` that is
/// passed to each call, so that the odometer of one slot can be copied to the next.
#[derive(Clone, Debug, Default)]
struct Odometer<'a> {
    wheels: Vec<Wheel<'a>>,
    /// Linked lists of the parts that are still to be decided after each wheel.
    agenda: Vec<Task>,
}

/// A part that is still to be decided. `then` is the index of the next task in the agenda.
#[derive(Clone, Copy, Debug)]
struct Task {
    part: PartId,
    shift: usize,
    /// How many members of the part are already decided.
    done: usize,
    then: Option<u32>,
}

#[derive(Clone, Debug)]
struct Wheel<'a> {
    shift: usize,
    /// The task that follows this wheel's part, as an index into the agenda.
    then: Option<u32>,
    /// The agenda's length when this wheel was added.
    agenda_len: usize,
    kind: WheelKind<'a>,
}

#[derive(Clone, Debug)]
enum WheelKind<'a> {
    Pick(Dial<'a>),
    /// The slots of a set. Each has an odometer, and the number of turns that it has left before the later slots would
    /// run out of values. Sets nest only a few deep, since each level at least doubles the tree.
    Set {
        stride: usize,
        slots: Vec<(Odometer<'a>, u64)>,
    },
}

/// The pick of one node.
#[derive(Clone, Debug)]
struct Dial<'a> {
    pos: Pos,
    edges: &'a [Edge],
    /// The index of the current edge.
    at: usize,
    /// How many more picks the current edge has. It is capped at `u64::MAX`, since no walk takes that many steps.
    turns: u64,
    next: PartId,
}

impl<'a> Cursor<'a> {
    /// A cursor on the case of `part` at `rank`, if there is one.
    pub(crate) fn new(diagram: &'a Diagram, layout: &'a Layout, part: PartId, rank: &Int) -> Option<Cursor<'a>> {
        (rank < diagram.count(part)).then(|| {
            let mut output = Output { diagram, layout, point: layout.blank(), first: 0 };
            let odometer = Odometer::at(&mut output, part, 0, rank.clone());
            Cursor { output, odometer, fast_node: layout.id(0), fast_turns: 0 }
        })
    }

    /// The current case.
    #[inline]
    pub fn point(&self) -> &Point {
        &self.output.point
    }

    pub(crate) fn into_point(self) -> Point {
        self.output.point
    }

    /// Moves to the next case. Returns a held node such that nothing before it in preorder has changed. Without
    /// conditions and guards, that is the first node that did change.
    ///
    /// At the last case it returns `None` and does not move.
    #[inline]
    pub fn advance(&mut self) -> Option<NodeId> {
        if self.fast_turns == 0 {
            return self.carry();
        }
        self.fast_turns -= 1;
        self.output.point.increment(self.fast_node);
        Some(self.fast_node)
    }

    fn carry(&mut self) -> Option<NodeId> {
        self.output.first = Pos::MAX;
        if !self.odometer.advance(&mut self.output, 0) {
            return None;
        }
        if let Some((pos, turns)) = self.odometer.lend(0, u64::MAX) {
            self.fast_node = self.output.layout.id(pos);
            self.fast_turns = turns;
        }
        Some(self.output.layout.id(self.output.first))
    }
}

impl Output<'_> {
    #[inline]
    fn write(&mut self, pos: Pos, pick: &Int) {
        self.first = self.first.min(pos);
        self.point.put(self.layout.id(pos), pick);
    }
}

impl<'a> Odometer<'a> {
    fn at(output: &mut Output<'a>, part: PartId, base: usize, rank: Int) -> Odometer<'a> {
        let mut odometer = Odometer::default();
        odometer.descend::<true>(output, base, Task { part, shift: 0, done: 0, then: None }, &mut vec![rank]);
        odometer
    }

    #[inline]
    fn advance(&mut self, output: &mut Output<'a>, base: usize) -> bool {
        let Some(moving) = self.wheels.iter().rposition(Wheel::can_turn) else { return false };
        let (wheel, later) = self.wheels[moving..].split_first_mut().expect("the moving wheel is there");
        let (before, next) = wheel.turn(output, base);
        // Usually the same wheels follow as before, and they only need resetting to their first picks.
        if next == before && later.iter().all(Wheel::ends_as_it_starts) {
            for wheel in later {
                if let WheelKind::Pick(dial) = &mut wheel.kind {
                    dial.start_edge(output, base + wheel.shift, 0);
                }
            }
            return true;
        }
        for wheel in later.iter() {
            wheel.erase(output, base);
        }
        let task = Task { part: next, shift: wheel.shift, done: 0, then: wheel.then };
        self.agenda.truncate(wheel.agenda_len);
        self.wheels.truncate(moving + 1);
        if next != UNIT || task.then.is_some() {
            self.descend::<false>(output, base, task, &mut Vec::new());
        }
        true
    }

    /// Takes up to `most` turns from the last wheel, of those that only add 1 to its pick. Returns the wheel's position
    /// and the number of turns, which the caller then makes itself.
    #[inline]
    fn lend(&mut self, base: usize, most: u64) -> Option<(Pos, u64)> {
        let Wheel { shift, kind, .. } = self.wheels.last_mut()?;
        match kind {
            WheelKind::Pick(dial) => {
                let lent = dial.turns.min(most);
                dial.turns -= lent;
                Some((base + *shift + dial.pos, lent))
            }
            WheelKind::Set { stride, slots } => lend_from_set(base + *shift, *stride, slots, most),
        }
    }

    /// Adds the wheels for a task and for all that follows it. With `SEEK`, each part is set to the rank on top of
    /// `ranks`. Otherwise it is set to its first case.
    #[inline]
    fn descend<const SEEK: bool>(
        &mut self,
        output: &mut Output<'a>,
        base: usize,
        mut task: Task,
        ranks: &mut Vec<Int>,
    ) {
        let diagram = output.diagram;
        loop {
            let Task { part, shift, done, then } = task;
            let rank = if SEEK && done == 0 { ranks.pop().unwrap_or(Int::ZERO) } else { Int::ZERO };
            match diagram.part(part) {
                Part::Decide { pos, edges } => {
                    let mut dial = Dial { pos: *pos, edges, at: 0, turns: 0, next: UNIT };
                    if SEEK {
                        ranks.push(dial.seek(output, base + shift, &rank));
                    } else {
                        dial.start_edge(output, base + shift, 0);
                    }
                    task.part = dial.next;
                    self.add(shift, then, WheelKind::Pick(dial));
                    if SEEK || task.part != UNIT {
                        continue;
                    }
                }
                Part::All(members) if members.is_empty() => {}
                Part::All(members) => {
                    if SEEK && done == 0 {
                        push_digits(rank, members.iter().map(|&member| diagram.count(member)), ranks);
                    }
                    task = Task { part: members[done], shift, done: 0, then: self.defer(task, members.len()) };
                    continue;
                }
                Part::Slots(Slots { first, stride, from, to, ascending: false }) => {
                    if SEEK && done == 0 {
                        push_digits(rank, (*from..*to).map(|_| diagram.count(*first)), ranks);
                    }
                    let then = self.defer(task, to - from);
                    task = Task { part: *first, shift: shift + (from + done) * stride, done: 0, then };
                    continue;
                }
                Part::Slots(slots) => {
                    let set = set_at(output, slots, base + shift, diagram.count(part), &rank);
                    self.add(shift, then, set);
                }
            }
            let Some(next) = then else { return };
            task = self.agenda[next as usize];
        }
    }

    #[inline]
    fn add(&mut self, shift: usize, then: Option<u32>, kind: WheelKind<'a>) {
        self.wheels.push(Wheel { shift, then, agenda_len: self.agenda.len(), kind });
    }

    /// Queues the rest of a task that has `members` members. Returns the task that follows its current member.
    #[inline]
    fn defer(&mut self, task: Task, members: usize) -> Option<u32> {
        if task.done + 1 == members {
            return task.then;
        }
        self.agenda.push(Task { done: task.done + 1, ..task });
        Some(self.agenda.len() as u32 - 1)
    }
}

impl<'a> Wheel<'a> {
    #[inline]
    fn can_turn(&self) -> bool {
        match &self.kind {
            WheelKind::Pick(dial) => dial.turns > 0 || dial.at + 1 < dial.edges.len(),
            WheelKind::Set { slots, .. } => slots[0].1 > 0,
        }
    }

    /// Whether the same part follows the wheel's current pick as follows its first.
    #[inline]
    fn ends_as_it_starts(&self) -> bool {
        matches!(&self.kind, WheelKind::Pick(dial) if dial.next == dial.edges[0].next)
    }

    /// Turns the wheel by one. Returns the part that followed the old pick, and the part that follows the new one.
    #[inline]
    fn turn(&mut self, output: &mut Output<'a>, base: usize) -> (PartId, PartId) {
        let base = base + self.shift;
        match &mut self.kind {
            WheelKind::Pick(dial) => (dial.next, dial.turn(output, base)),
            WheelKind::Set { stride, slots } => {
                turn_set(output, base, *stride, slots);
                (UNIT, UNIT)
            }
        }
    }

    #[inline]
    fn erase(&self, output: &mut Output<'a>, base: usize) {
        self.each_position(base, &mut |pos| output.point.put(output.layout.id(pos), &Int::ZERO));
    }

    #[inline]
    fn each_position(&self, base: usize, visit: &mut impl FnMut(Pos)) {
        match &self.kind {
            WheelKind::Pick(dial) => visit(base + self.shift + dial.pos),
            WheelKind::Set { stride, slots } => {
                for (index, (slot, _)) in slots.iter().enumerate() {
                    for wheel in &slot.wheels {
                        wheel.each_position(base + self.shift + index * stride, visit);
                    }
                }
            }
        }
    }
}

impl Dial<'_> {
    #[inline(always)]
    fn start_edge(&mut self, output: &mut Output, base: usize, at: usize) {
        let edge = &self.edges[at];
        self.at = at;
        self.turns = edge.turns;
        self.next = edge.next;
        output.write(base + self.pos, &edge.low);
    }

    #[inline(always)]
    fn turn(&mut self, output: &mut Output, base: usize) -> PartId {
        if self.turns == 0 {
            self.start_edge(output, base, self.at + 1);
        } else {
            self.turns -= 1;
            output.first = output.first.min(base + self.pos);
            output.point.increment(output.layout.id(base + self.pos));
        }
        self.next
    }

    /// Goes to the pick of the case at `rank`, and returns that case's rank in the part that follows.
    fn seek(&mut self, output: &mut Output, base: usize, rank: &Int) -> Int {
        self.at = self.edges.partition_point(|edge| edge.before <= *rank) - 1;
        let Edge { low, high, next, before, .. } = &self.edges[self.at];
        let (offset, rest) = (rank - before).div_rem(output.diagram.count(*next));
        let pick = low + &offset;
        self.turns = (high - &pick).clamped();
        self.next = *next;
        output.write(base + self.pos, &pick);
        rest
    }
}

/// Pushes the digits of `rank` in a mixed radix, so that the most significant ends on top.
fn push_digits<'a>(mut rank: Int, radices: impl DoubleEndedIterator<Item = &'a Int>, ranks: &mut Vec<Int>) {
    for radix in radices.rev() {
        let (quotient, digit) = rank.div_rem(radix);
        rank = quotient;
        ranks.push(digit);
    }
}

#[inline(never)]
fn set_at<'a>(output: &mut Output<'a>, set: &Slots, base: usize, total: &Int, rank: &Int) -> WheelKind<'a> {
    let values = output.diagram.count(set.first);
    let spare = values - &set.to.into();
    let rooms = if rank.is_zero() { vec![spare.clone(); set.to] } else { subsets::rooms(values, set.to, total, rank) };
    let slots = rooms.iter().enumerate().map(|(index, room)| {
        let rank = &(&spare - room) + &index.into();
        (Odometer::at(output, set.first, base + index * set.stride, rank), room.clamped())
    });
    WheelKind::Set { stride: set.stride, slots: slots.collect() }
}

#[inline(never)]
fn lend_from_set(base: usize, stride: usize, slots: &mut [(Odometer, u64)], most: u64) -> Option<(Pos, u64)> {
    let base = base + (slots.len() - 1) * stride;
    let (slot, room) = slots.last_mut()?;
    slot.lend(base, most.min(*room)).inspect(|(_, lent)| *room -= lent)
}

/// Advances the last slot that can still turn. Each later slot is then set to the value just after its predecessor's.
#[inline(never)]
fn turn_set<'a>(output: &mut Output<'a>, base: usize, stride: usize, slots: &mut [(Odometer<'a>, u64)]) {
    let moving = slots.iter().rposition(|(_, turns)| *turns > 0).unwrap_or(0);
    slots[moving].0.advance(output, base + moving * stride);
    slots[moving].1 -= 1;
    for index in moving + 1..slots.len() {
        let (earlier, later) = slots.split_at_mut(index);
        let (model, room) = &earlier[index - 1];
        let (slot, turns) = &mut later[0];
        let base = base + index * stride;
        for wheel in &slot.wheels {
            wheel.erase(output, base);
        }
        slot.wheels.clone_from(&model.wheels);
        slot.agenda.clone_from(&model.agenda);
        for wheel in &slot.wheels {
            wheel.each_position(base, &mut |pos| output.write(pos, &output.point.get(output.layout.id(pos - stride))));
        }
        slot.advance(output, base);
        *turns = *room;
    }
}
