//! What all tapes share: the steps that follow a tree's picks, and the values of its leaves.

use std::ops::Range;

use num_traits::{ToPrimitive, Zero};
use specline_asn1::Value;
use specline_gdmo::Model;
use specline_space::{NodeId, Point};

use crate::domain::Domain;
use crate::tree::{Node, Shape};

/// A step that says which step comes next.
pub(super) enum Turn {
    /// Goes to the step for the node's pick.
    Branch(NodeId, Box<[usize]>),
    /// Goes to a step if the node's pick lies in a range.
    SkipIf(NodeId, Range<u64>, usize),
    Jump(usize),
}

impl Turn {
    /// The step to go to. `following` is the one after this.
    #[inline]
    pub(super) fn target(&self, point: &Point, following: usize) -> usize {
        match self {
            Self::Branch(node, targets) => targets[point.pick(*node) as usize],
            Self::SkipIf(node, picks, _) if !picks.contains(&point.pick(*node)) => following,
            Self::SkipIf(.., target) | Self::Jump(target) => *target,
        }
    }
}

/// The steps of a tape that is being compiled.
pub(super) struct Program<S> {
    pub steps: Vec<S>,
    /// The latest step index that something refers to. Constants must not be merged across it.
    pub sealed: usize,
    /// Nodes, each with the step from which to play when it changes. If a node is here twice, the later entry counts.
    pub resume: Vec<(NodeId, usize)>,
}

impl<S: From<Turn>> Program<S> {
    pub(super) fn new() -> Self {
        Self { steps: vec![], sealed: 0, resume: vec![] }
    }

    /// The index of the next step, which the caller may then refer to.
    pub(super) fn here(&mut self) -> usize {
        self.sealed = self.steps.len();
        self.sealed
    }

    pub(super) fn push(&mut self, step: S) -> usize {
        let at = self.here();
        self.steps.push(step);
        at
    }

    /// Keeps the place of a step whose target is not known yet.
    pub(super) fn reserve(&mut self) -> usize {
        self.push(Turn::Jump(0).into())
    }

    /// Any change at or under `node` starts again at step `at`.
    pub(super) fn resume_all(&mut self, node: &Node, at: usize) {
        node.walk(true, &mut |_, inner| self.resume.push((inner.id, at)));
    }

    /// Notes that the step about to be added is the first to read `node`.
    pub(super) fn reads(&mut self, node: &Node) {
        let at = self.here();
        self.resume.push((node.id, at));
    }
}

/// Compiles a tree into a [`Program`].
pub(super) trait Compile: Sized {
    type Step: From<Turn>;

    fn program(&mut self) -> &mut Program<Self::Step>;

    /// Adds a branch for each pick of a node. `branch` adds the steps of one.
    fn branches(&mut self, node: &Node, count: usize, mut branch: impl FnMut(&mut Self, usize)) {
        if count == 1 {
            return branch(self, 0);
        }
        self.program().reads(node);
        let at = self.program().reserve();
        let mut starts = vec![];
        let mut jumps = vec![];
        for index in 0..count {
            starts.push(self.program().here());
            branch(self, index);
            jumps.push(self.program().reserve());
        }
        let program = self.program();
        let end = program.here();
        for jump in jumps {
            program.steps[jump] = Turn::Jump(end).into();
        }
        program.steps[at] = Turn::Branch(node.id, starts.into()).into();
    }

    /// Adds the slots of a list, and skips those that are past its length. `slot` adds the steps of one.
    fn slots(&mut self, node: &Node, lengths: &[usize], count: usize, mut slot: impl FnMut(&mut Self, usize)) {
        let mut skips = vec![];
        for index in 0..count {
            let shorter = lengths.partition_point(|&length| length <= index) as u64;
            if shorter > 0 {
                skips.push((self.program().reserve(), shorter));
            }
            slot(self, index);
        }
        let program = self.program();
        let end = program.here();
        for (at, shorter) in skips {
            program.steps[at] = Turn::SkipIf(node.id, 0..shorter, end).into();
        }
    }
}

/// The node that a component's value comes from, and the pick at which the component is left out, if there is one.
pub(super) fn component<'t>(model: &Model, record: &Node, name: &str, part: &'t Node) -> (&'t Node, Option<u64>) {
    let schema = &model.schema;
    let default = schema.kind(record.ty).member(name).and_then(|member| schema.default_of(member));
    match &part.shape {
        Shape::Optional(inner) => (inner, Some(0)),
        Shape::Leaf(domain) => (part, default.and_then(|default| domain.pick_of(model, default)?.to_u64())),
        _ => (part, None),
    }
}

/// Whether a component has a default, and no single pick says whether its value is that default.
pub(super) fn may_hide_default(model: &Model, record: &Node, name: &str, part: &Node) -> bool {
    let schema = &model.schema;
    let has_default = schema.kind(record.ty).member(name).is_some_and(|member| schema.default_of(member).is_some());
    let is_small_leaf = matches!(&part.shape, Shape::Leaf(domain) if domain.size().bits() < 64);
    has_default && !is_small_leaf
}

/// The values of a leaf.
pub(super) struct LeafValues<'t> {
    pub node: &'t Node,
    domain: &'t Domain,
    /// For a domain that is one range, its first number and its step.
    progression: Option<(i64, i64)>,
    /// The latest value. A number is changed in place, to avoid allocating.
    value: Value,
}

impl<'t> LeafValues<'t> {
    /// Remembering the encodings of more values would make memory grow with the number of cases.
    const MOST_REMEMBERED: u64 = 4096;

    pub(super) fn new(node: &'t Node, domain: &'t Domain) -> Self {
        Self { node, domain, progression: domain.as_progression(), value: Value::integer(0) }
    }

    /// The leaf's value at a point.
    #[inline]
    pub(super) fn at(&mut self, model: &Model, point: &Point) -> &Value {
        match (self.progression, &mut self.value) {
            (Some((first, step)), Value::Integer(number)) => {
                number.set_zero();
                *number += first + step * point.pick(self.node.id) as i64;
            }
            (_, value) => *value = self.domain.value(model, &point.wide_pick(self.node.id)),
        }
        &self.value
    }

    /// Whether the encoding of the value with this pick is worth keeping.
    #[inline]
    pub(super) fn is_remembered(&self, pick: u64) -> bool {
        pick < Self::MOST_REMEMBERED && self.domain.size().bits() <= 64
    }
}
