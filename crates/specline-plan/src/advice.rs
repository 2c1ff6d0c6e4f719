//! Explains why a test is large, and estimates its size under each `COVER` and `VALUES` setting.

use itertools::Itertools;
use num_bigint::BigUint;
use specline_space::{Cover, Effort};

use crate::TestPlan;
use crate::syntax::ValueProfile;
use crate::tree::Shape;

/// Why a test has as many cases as it has, and how it could have fewer.
#[derive(Clone, Debug)]
pub struct Advice {
    /// The leaves and lists that have the most values, each with that number, the largest first.
    pub widest: Vec<(String, BigUint)>,
    /// Each setting, with the number of cases that it would give.
    pub settings: Vec<(String, Estimate)>,
}

/// How many cases a setting would give.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Estimate {
    /// Exactly this number.
    Exactly(BigUint),
    /// A lower bound. Only a covering search gives the exact number.
    AtLeast(BigUint),
    /// The test has conditions, so there is no estimate without a covering search.
    Unknown,
    /// Too many to work out.
    Refused,
}

impl TestPlan<'_> {
    /// Works out the advice. With an `effort`, it searches for the covering suites up to strength 3. Otherwise it only
    /// computes lower bounds, which is cheap.
    pub fn advice(&self, effort: Option<Effort>) -> Advice {
        const MOST_NAMED: usize = 5;
        let multiplies = |node: &crate::tree::Node| {
            matches!(&node.shape, Shape::Leaf(_)) || matches!(&node.shape, Shape::List { slots, .. } if slots.len() > 1)
        };
        let nodes = self.named_nodes(|node| multiplies(node) && self.space.count_under(node.id) > 1u8.into());
        let objects = (self.repetitions() > 1u8.into()).then(|| ("the objects of AT".to_owned(), self.repetitions()));
        let factors = nodes
            .into_iter()
            .map(|(name, node)| {
                (
                    if matches!(node.shape, Shape::List { .. }) { format!("the list {name}") } else { name },
                    self.space.count_under(node.id),
                )
            })
            .chain(objects);
        let widest = factors.k_smallest_by(MOST_NAMED, |a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0))).collect();
        let strengths = [("EACH", 1), ("PAIRS", 2), ("3-WISE", 3), ("4-WISE", 4), ("5-WISE", 5), ("6-WISE", 6)];
        let covers = strengths.into_iter().map(|(word, strength)| {
            (format!("COVER {word}"), self.covered(strength, effort.filter(|_| strength <= 3)))
        });
        let is_range = |node: &crate::tree::Node| matches!(&node.shape, Shape::Leaf(domain) if domain.has_range());
        let has_ranges = !self.instance.written.settings.profiles.is_empty()
            || self.lines.iter().flat_map(|line| &line.root).any(|root| root.any(&is_range));
        let profiles = ValueProfile::ALL.into_iter().map(|(word, profile)| {
            if !has_ranges {
                return (format!("VALUES {word}"), self.all());
            }
            let mut instance = self.instance.clone();
            instance.written.settings.profiles = vec![profile];
            (
                format!("VALUES {word}"),
                Self::new(self.model, instance).map_or(Estimate::Exactly(0u8.into()), |narrowed| narrowed.all()),
            )
        });
        Advice {
            widest,
            settings: std::iter::once(("COVER ALL".to_owned(), self.all())).chain(covers).chain(profiles).collect(),
        }
    }

    /// Whether the test is so small, even without its conditions, that a covering search ends at once.
    pub fn is_small(&self) -> bool {
        let roots = self.lines.iter().flat_map(|line| &line.root);
        roots.map(|root| self.space.count_under(root.id)).product::<BigUint>() <= 5000u32.into()
            && self.named_nodes(|node| node.options() > 32u8.into()).is_empty()
    }

    /// The number of conforming cases, whatever the test's `COVER`. `None` if counting them is too costly.
    pub(crate) fn all_cases(&self) -> Option<BigUint> {
        self.space.count().ok().map(|count| count * self.repetitions())
    }

    fn all(&self) -> Estimate {
        self.all_cases().map_or(Estimate::Refused, Estimate::Exactly)
    }

    fn covered(&self, strength: usize, effort: Option<Effort>) -> Estimate {
        let searched = effort.map(|effort| self.space.cover(&Cover { effort, ..Cover::new(strength) }, &mut |_| {}));
        match (searched, self.space.cover_floor(strength)) {
            (Some(Ok(points)), _) => Estimate::Exactly(self.repetitions() * points.len()),
            (None, _) if !self.conditions.is_empty() => Estimate::Unknown,
            (_, Some(floor)) => Estimate::AtLeast(floor * self.repetitions()),
            _ => Estimate::Refused,
        }
    }
}
