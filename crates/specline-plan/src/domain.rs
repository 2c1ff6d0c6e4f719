//! The domain of a leaf: the values that it takes, numbered from 0. A value's number is its pick.
//!
//! Ranges and sets of object names are not listed, so a domain may have far more values than fit in memory.

use std::ops::RangeInclusive;

use itertools::Itertools;
use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use num_traits::{One, ToPrimitive, Zero};
use specline_asn1::{Deferred, End, Integers, Name, Oid, TypeId, Value, ber};
use specline_gdmo::{Attribute, Model, ObjectName, Rdn};
use specline_space::{Numbers, Run};

use crate::long_list::LongList;
use crate::menu::AvailableValues;
use crate::syntax::ValueProfile;

/// The most values that are ever listed one by one.
pub(crate) const MAX_LISTED: usize = 1_000_000;

/// The values of a leaf, with no duplicates.
#[derive(Debug)]
pub(crate) struct Domain {
    pieces: Vec<Piece>,
    /// The first pick of each piece. One more entry at the end holds the size of the domain.
    starts: Vec<BigUint>,
}

/// Consecutive values of a [`Domain`].
#[derive(Clone, Debug)]
pub(crate) enum Piece {
    Value(Value),
    List(LongList),
    /// Ascending integers. If the leaf is a CHOICE, the names are the alternatives that lead to the integer.
    Run(Vec<Name>, Run),
    /// Object names: every combination of one value for each step of the name. The first field holds the alternatives
    /// that lead to the name's type.
    Names(Vec<Name>, TypeId, Vec<(Oid, TypeId, std::sync::Arc<Domain>)>),
}

impl Piece {
    fn size(&self) -> BigUint {
        match self {
            Self::Value(_) | Self::List(_) => BigUint::one(),
            Self::Run(_, run) => run.count.clone(),
            Self::Names(_, _, steps) => steps.iter().map(|(.., values)| values.size()).product(),
        }
    }

    fn value(&self, model: &Model, mut pick: BigUint) -> Value {
        match self {
            Self::Value(value) => value.clone(),
            Self::List(list) => list.value(),
            Self::Run(alternatives, run) => {
                Value::Integer(&run.first + &run.step * BigInt::from(pick)).within(alternatives)
            }
            Self::Names(alternatives, ty, steps) => {
                let mut name = vec![];
                for (attribute, syntax, values) in steps.iter().rev() {
                    let digit;
                    (pick, digit) = pick.div_rem(values.size());
                    name.insert(
                        0,
                        Rdn {
                            attribute: attribute.clone(),
                            value: ber::encode(&model.schema, *syntax, &values.value(model, &digit)),
                        },
                    );
                }
                model.name_as_value(*ty, &ObjectName(name)).unwrap_or(Value::List(vec![])).within(alternatives)
            }
        }
    }

    fn pick_of(&self, model: &Model, value: &Value) -> Option<BigUint> {
        match self {
            Self::List(list) => (value.size() == Some(list.length) && list.value() == *value).then(BigUint::zero),
            Self::Value(own) => (own == value).then(BigUint::zero),
            Self::Run(alternatives, run) => {
                let Value::Integer(number) = value.inside(alternatives)? else { return None };
                let (index, remainder) = (number - &run.first).div_rem(&run.step);
                index.to_biguint().filter(|index| remainder.is_zero() && *index < run.count)
            }
            Self::Names(alternatives, ty, steps) => {
                let name =
                    model.value_as_name(*ty, value.inside(alternatives)?).filter(|name| name.0.len() == steps.len())?;
                name.0.iter().zip(steps).try_fold(BigUint::zero(), |pick, (rdn, (attribute, syntax, values))| {
                    let value =
                        ber::decode(&model.schema, *syntax, &rdn.value).ok().filter(|_| rdn.attribute == *attribute)?;
                    Some(pick * values.size() + values.pick_of(model, &value)?)
                })
            }
        }
    }
}

/// The bounded ranges of `integers` as runs of step 1.
pub(crate) fn runs(integers: &Integers) -> impl Iterator<Item = Run> {
    integers.ranges().iter().filter_map(|(lower, upper)| Some(run(lower.finite()?, upper.finite()?, BigInt::one())))
}

/// The run from `first` to at most `last`. `last` must not be less than `first`.
pub(crate) fn run(first: &BigInt, last: &BigInt, step: BigInt) -> Run {
    Run { count: ((last - first) / &step).magnitude() + 1u8, first: first.clone(), step }
}

pub(crate) fn last(run: &Run) -> BigInt {
    &run.first + &run.step * BigInt::from(&run.count - 1u8)
}

/// The numbers of a run that `VALUES` keeps.
pub(crate) fn narrowed<'a>(run: &'a Run, profiles: &'a [ValueProfile]) -> impl Iterator<Item = BigInt> + 'a {
    let end = BigInt::from(run.count.clone()) - BigInt::one();
    let indices = move |profile: &ValueProfile| match profile {
        ValueProfile::Left => vec![BigInt::zero()],
        ValueProfile::Right => vec![end.clone()],
        ValueProfile::Middle => vec![&end / 2u8],
        ValueProfile::Edges => {
            vec![BigInt::zero(), BigInt::one().min(end.clone()), (&end - 1u8).max(BigInt::zero()), end.clone()]
        }
    };
    profiles.iter().flat_map(indices).map(|index| &run.first + &run.step * index)
}

impl Domain {
    /// The pieces must have no value in common.
    pub(crate) fn new(pieces: Vec<Piece>) -> Self {
        let mut starts = vec![BigUint::zero()];
        for piece in &pieces {
            starts.push(&starts[starts.len() - 1] + piece.size());
        }
        Self { pieces, starts }
    }

    /// The listed values, and both ends of each range. No other value has a longer encoding. `None` if there are
    /// object names, or values that are not known yet.
    pub(crate) fn extremes(&self, model: &Model) -> Option<Vec<Value>> {
        let ends = |piece: &Piece| match piece {
            Piece::Value(value) => (!value.is_deferred()).then(|| vec![value.clone()]),
            Piece::List(list) => (!list.elements().any(Value::is_deferred)).then(|| vec![list.value()]),
            Piece::Run(_, run) => Some(vec![piece.value(model, BigUint::ZERO), piece.value(model, &run.count - 1u8)]),
            Piece::Names(..) => None,
        };
        Some(self.pieces.iter().map(ends).collect::<Option<Vec<_>>>()?.concat())
    }

    pub(crate) fn of_values(values: impl IntoIterator<Item = Value>) -> Self {
        Self::new(values.into_iter().unique().map(Piece::Value).collect())
    }

    /// The integers that the profiles keep of each of these bounded sets.
    pub(crate) fn of_integers(sets: &[&Integers], profiles: &[ValueProfile]) -> Self {
        let kept = sets.iter().fold(Integers::of([]), |kept, integers| match profiles {
            [] => kept.union(integers),
            _ => kept.union(&Integers::of(runs(integers).flat_map(|run| narrowed(&run, profiles).collect_vec()))),
        });
        Self::new(runs(&kept).map(|run| Piece::Run(vec![], run)).collect())
    }

    pub(crate) fn size(&self) -> &BigUint {
        &self.starts[self.pieces.len()]
    }

    pub(crate) fn value(&self, model: &Model, pick: &BigUint) -> Value {
        let index = self.starts.partition_point(|start| start <= pick) - 1;
        self.pieces[index].value(model, pick - &self.starts[index])
    }

    pub(crate) fn pick_of(&self, model: &Model, value: &Value) -> Option<BigUint> {
        self.pieces.iter().zip(&self.starts).find_map(|(piece, start)| Some(start + piece.pick_of(model, value)?))
    }

    /// The first pick of each piece, with all its picks. The values of a piece have the same components and
    /// alternatives.
    pub(crate) fn pieces(&self) -> impl Iterator<Item = (&BigUint, Picks)> {
        self.starts.iter().tuple_windows().map(|(start, end)| {
            let last = BigInt::from(end.clone()) - 1u8;
            (start, Picks(Integers::range(End::At(start.clone().into()), End::At(last))))
        })
    }

    /// Every value in order, unless there are too many to list.
    pub(crate) fn values<'a>(&'a self, model: &'a Model) -> Option<impl Iterator<Item = Value> + 'a> {
        let size = self.size().to_usize().filter(|&size| size <= MAX_LISTED)?;
        Some((0..size).map(move |pick| self.value(model, &pick.into())))
    }

    /// Adds the domain's values to those that a search can choose from.
    pub(crate) fn stock(&self, model: &Model, stock: &mut AvailableValues) {
        const MOST_OF_A_PIECE: usize = 1000;
        for piece in &self.pieces {
            if let Piece::Run(alternatives, run) = piece
                && let Some(first) = run.first.to_i64().filter(|_| alternatives.is_empty())
            {
                stock.runs.push([first, last(run).to_i64().unwrap_or(i64::MAX), run.step.to_i64().unwrap_or(i64::MAX)]);
                continue;
            }
            let size = piece.size().to_usize().unwrap_or(usize::MAX);
            stock.values.extend((0..size.min(MOST_OF_A_PIECE)).map(|pick| piece.value(model, pick.into())));
            stock.has_more |= size > MOST_OF_A_PIECE;
        }
    }

    /// The parts of the values that are known only when the case runs, such as `c.REPLY.xCon` and `TESTER`.
    pub(crate) fn deferred(&self) -> Vec<Deferred> {
        fn within(value: &Value) -> Vec<Deferred> {
            if let Value::Deferred(deferred) = value {
                vec![deferred.clone()]
            } else {
                value.parts().flat_map(|(_, part)| within(part)).collect()
            }
        }
        self.pieces
            .iter()
            .flat_map(|piece| match piece {
                Piece::Value(value) => within(value),
                Piece::List(list) => list.elements().flat_map(within).collect(),
                Piece::Run(..) | Piece::Names(..) => vec![],
            })
            .collect()
    }

    /// Whether the domain has a range, which a `VALUES` setting could narrow.
    pub(crate) fn has_range(&self) -> bool {
        self.pieces.iter().any(|piece| !piece.size().is_one())
    }

    /// The first number and the step, if the domain is one run of plain integers that fit a machine word.
    pub(crate) fn as_progression(&self) -> Option<(i64, i64)> {
        let [Piece::Run(alternatives, run)] = &self.pieces[..] else { return None };
        (last(run) - &run.first).to_i64().and(last(run).to_i64()).filter(|_| alternatives.is_empty())?;
        run.first.to_i64().zip(run.step.to_i64())
    }

    /// For arithmetic in conditions: the number that each pick stands for, and the set of the picks that stand for a
    /// number at all. `number` converts a single value.
    pub(crate) fn numbers(&self, number: impl Fn(&Value) -> Option<BigInt>) -> (Numbers, Picks) {
        let worth = |piece: &Piece| match piece {
            Piece::Run(_, run) => Some(run.clone()),
            Piece::Value(value) => number(value).map(|first| Run { first, step: BigInt::one(), count: BigUint::one() }),
            Piece::Names(..) | Piece::List(_) => None,
        };
        let runs = self.pieces.iter().map(|piece| {
            worth(piece).unwrap_or_else(|| Run { first: BigInt::zero(), step: BigInt::zero(), count: piece.size() })
        });
        (
            Numbers::new(runs.collect()),
            self.picks(|piece| Some(if worth(piece).is_some() { Integers::all() } else { Integers::default() }))
                .unwrap_or_default(),
        )
    }

    /// The picks whose values pass a test. `None` if that would take listing too many values.
    ///
    /// `passes` tests one value. `among` is a shortcut for runs: given a run's alternatives, it returns the integers
    /// that pass, or `None` if the run must be tested value by value.
    pub(crate) fn select(
        &self,
        model: &Model,
        among: impl Fn(&[Name]) -> Option<Integers>,
        passes: impl Fn(&Value) -> bool,
    ) -> Option<Picks> {
        self.picks(|piece| {
            if let Piece::Run(alternatives, run) = piece
                && let Some(integers) = among(alternatives)
            {
                let index = |end: &End, round: fn(&BigInt, &BigInt) -> BigInt| {
                    end.finite().map_or(end.clone(), |end| End::At(round(&(end - &run.first), &run.step)))
                };
                return Some(
                    integers
                        .ranges()
                        .iter()
                        .map(|(lower, upper)| (index(lower, Integer::div_ceil), index(upper, Integer::div_floor)))
                        .collect(),
                );
            }
            let size = piece.size().to_usize().filter(|&size| size <= MAX_LISTED)?;
            Some(Integers::of((0..size).filter(|&pick| passes(&piece.value(model, pick.into()))).map(BigInt::from)))
        })
    }

    /// The values that pass a test. Plain runs of integers are not listed: `integers` says which of those pass. `None`
    /// if there are too many other values to list.
    pub(crate) fn restricted(
        &self,
        model: &Model,
        integers: &Integers,
        passes: impl Fn(&Value) -> bool,
    ) -> Option<Self> {
        let mut kept = vec![];
        for piece in &self.pieces {
            match piece {
                Piece::Run(alternatives, run) if alternatives.is_empty() && run.step.is_one() => {
                    let own = Integers::range(End::At(run.first.clone()), End::At(last(run)));
                    kept.extend(runs(&own.intersection(integers)).map(|run| Piece::Run(vec![], run)));
                }
                _ => kept.extend(Self::new(vec![piece.clone()]).values(model)?.filter(&passes).map(Piece::Value)),
            }
        }
        Some(Self::new(kept))
    }

    /// Collects picks from all pieces. `within` gives those of one piece, counted from the start of that piece.
    fn picks(&self, within: impl Fn(&Piece) -> Option<Integers>) -> Option<Picks> {
        let mut ranges = vec![];
        for (piece, bounds) in self.pieces.iter().zip(self.starts.windows(2)) {
            let start = BigInt::from(bounds[0].clone());
            let end = BigInt::from(bounds[1].clone()) - 1u8;
            let shift = |at: &End| at.finite().map_or(at.clone(), |at| End::At(at + &start));
            let own = within(piece)?;
            ranges.extend(own.ranges().iter().map(|(lower, upper)| {
                (shift(lower).max(End::At(start.clone())), shift(upper).min(End::At(end.clone())))
            }));
        }
        Some(Picks(ranges.into_iter().collect()))
    }

    /// The values as a clause would write them. A long list is cut short.
    pub(crate) fn describe(&self, model: &Model, ty: TypeId) -> String {
        const MOST_SHOWN: usize = 6;
        const LONGEST_SHOWN: usize = 200;
        let prefix = |alternatives: &[Name]| alternatives.iter().map(|name| format!("{name} : ")).join("");
        let shown = self.pieces.iter().take(MOST_SHOWN).map(|piece| match piece {
            Piece::Value(value) if let Some(size @ LONGEST_SHOWN..) = value.size() => format!("one of SIZE {size}"),
            Piece::Value(value) => model.value_to_string(ty, value),
            Piece::List(list) => format!("one of SIZE {}", list.length),
            Piece::Run(alternatives, run) if run.count.is_one() => format!("{}{}", prefix(alternatives), run.first),
            Piece::Run(alternatives, run) if run.step.is_one() => {
                format!("{}{}..{}", prefix(alternatives), run.first, last(run))
            }
            Piece::Run(alternatives, run) => {
                format!("{}{}..{} STEP {}", prefix(alternatives), run.first, last(run), run.step)
            }
            Piece::Names(_, _, steps) => steps
                .iter()
                .map(|(attribute, syntax, values)| {
                    let label = model
                        .registered_as::<Attribute>(attribute)
                        .first()
                        .map_or(attribute.to_string(), |&id| model.reference(id));
                    format!("/{label}={}", values.describe(model, *syntax).rsplit(" : ").next().unwrap_or_default())
                })
                .join(""),
        });
        shown.chain((self.pieces.len() > MOST_SHOWN).then(|| "...".to_owned())).join(" | ")
    }
}

/// Some of a domain's picks.
#[derive(Clone, Debug, Default)]
pub(crate) struct Picks(pub Integers);

impl Picks {
    /// The picks as ranges of `u64`, if they all fit.
    pub(crate) fn words(&self) -> Option<Vec<RangeInclusive<u64>>> {
        self.0
            .ranges()
            .iter()
            .map(|(lower, upper)| Some(lower.finite()?.to_u64()?..=upper.finite()?.to_u64()?))
            .collect()
    }
}
