//! Measures how many of a test's combinations of factor values occur in a given set of cases.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_case::Case;
use specline_source::{Outcome, Span};
use specline_space::{Combination, NodeId};

use crate::TestPlan;
use crate::tree::{Node, Shape};

/// How well some cases cover the combinations of one strength.
#[derive(Clone, Debug)]
pub struct TestCoverage {
    /// The number of combinations that occur in the cases.
    pub held: u64,
    /// The number that could occur in a case of the test, but occur in none of these cases.
    pub missing: u64,
    /// The number that the test's conditions rule out.
    pub impossible: u64,
    /// The first few missing combinations.
    pub missing_examples: Vec<String>,
    /// The first few impossible combinations, each with the conditions that rule it out.
    pub impossible_examples: Vec<(String, Vec<Span>)>,
}

impl TestPlan<'_> {
    /// Whether a case is one of this test's conforming ones, whatever object it goes to.
    pub fn has(&self, case: &Case) -> bool {
        self.locate(&case.steps).is_some()
    }

    /// Measures how well `cases` cover the combinations of `strength` factor values. Cases that are not conforming
    /// cases of this test are ignored. Each list of examples has at most `examples` entries.
    pub fn coverage(
        &self,
        cases: &mut dyn Iterator<Item = Case>,
        strength: usize,
        examples: usize,
    ) -> Outcome<TestCoverage> {
        let found = self
            .space
            .coverage(&mut cases.filter_map(|case| self.locate(&case.steps)), strength, examples)
            .map_err(|refusal| self.space_error(&refusal))?;
        let nodes: FxHashMap<NodeId, (String, &Node)> =
            self.named_nodes(|_| true).into_iter().map(|named| (named.1.id, named)).collect();
        let word = |combination: &Combination| {
            combination
                .iter()
                .filter_map(|(id, pick)| nodes.get(id).map(|(name, node)| self.factor_value(name, node, *pick)))
                .join(", ")
        };
        let blame = |conditions: &[usize]| conditions.iter().map(|&index| self.conditions[index].clone()).collect();
        Ok(TestCoverage {
            held: found.held,
            missing: found.missing,
            impossible: found.impossible,
            missing_examples: found.missing_examples.iter().map(word).collect(),
            impossible_examples: found
                .impossible_examples
                .iter()
                .map(|(combination, conditions)| (word(combination), blame(conditions)))
                .collect(),
        })
    }

    /// Describes one pick of one node, as in `from.sN = 3`.
    fn factor_value(&self, name: &str, node: &Node, pick: u64) -> String {
        match &node.shape {
            Shape::Leaf(domain) => {
                format!("{name} = {}", self.model.value_to_string(node.ty, &domain.value(self.model, &pick.into())))
            }
            Shape::Optional(_) => format!("{name} {}", if pick == 0 { "ABSENT" } else { "PRESENT" }),
            Shape::Choice(alternatives) => format!("{name} takes {}", alternatives[pick as usize].0),
            Shape::List { lengths, .. } => format!("{name} SIZE {}", lengths[pick as usize]),
            _ if self.model.schema.kind(node.ty).element().is_some() => {
                format!("{name} with its group of lengths number {}", pick + 1)
            }
            _ => format!("{name} with its identifier number {}", pick + 1),
        }
    }
}
