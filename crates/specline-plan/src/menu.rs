//! The triggers that a spec-line offers to a search.
//!
//! A search does not go through all of them. It asks which values the parts that the rules read can have, and then asks
//! for a trigger with particular values in those parts.

use std::sync::Arc;

use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use specline_asn1::{ResolvedSelector, Value};
use specline_case::notation::{self, Line};
use specline_case::{Address, Defaults, Form, LineScope, Phase, Step, bind};
use specline_gdmo::{Class, Id, Model};
use specline_source::parse::whole;
use specline_source::{Diagnostic, Dialect, Outcome, Phrase, SourceFile, Span, Topic};
use specline_space::{Formula, NodeId, Point, Run};

use crate::condition::or_diagnose;
use crate::domain::narrowed;
use crate::logic::{Site, SiteContent};
use crate::syntax::{Settings, SpecLine, ValueProfile, WrittenTest};
use crate::test_plan::{Purpose, TestInstance};
use crate::tree::Shape;
use crate::{Plan, TestPlan};

/// How many objects one line may offer.
const MOST_OBJECTS: usize = 1000;

/// A spec-line that a search may use. Its tree has not been built yet.
pub struct Offer {
    /// The line's operation and expectations.
    pub form: Arc<Form>,
    line: SpecLine,
    settings: Settings,
}

/// The triggers of an [`Offer`].
pub struct Menu<'m> {
    plan: TestPlan<'m>,
    profiles: Vec<ValueProfile>,
}

/// The values that a selector can find in the triggers of a [`Menu`].
#[derive(Default)]
pub struct AvailableValues {
    /// Ranges of plain integers, each as `[first, last, step]`.
    pub runs: Vec<[i64; 3]>,
    /// Other values.
    pub values: Vec<Value>,
    /// Whether there are more than are listed.
    pub has_more: bool,
}

impl Plan<'_> {
    /// The main lines of all the plan's tests, except those that cannot stand alone.
    pub fn offers(&self) -> Vec<Offer> {
        self.tests.iter().flat_map(|test| test.offers().flatten()).collect()
    }
}

impl TestPlan<'_> {
    /// Each of the test's main lines, taken on its own. That fails for a line which refers to another.
    pub fn offers(&self) -> impl Iterator<Item = Outcome<Offer>> {
        let WrittenTest { settings, lines, .. } = &self.instance.written;
        let main = settings.offered.iter().chain(lines).filter(|line| line.line.phase == Phase::Main);
        main.map(|line| Offer::new(self.model, line.clone(), settings.clone()))
    }

    /// The class that the test's `ON` setting names.
    pub fn class(&self) -> Option<Id<Class>> {
        self.model.find(self.instance.written.settings.on.as_ref()?).ok()
    }
}

fn lex(text: &str) -> Phrase {
    Phrase::lex(&SourceFile::new("(from the rules)", text), Dialect::Plan)
}

impl Offer {
    pub(crate) fn new(model: &Model, line: SpecLine, settings: Settings) -> Outcome<Self> {
        let class = settings.on.as_ref().map(|label| model.find::<Class>(label)).transpose()?;
        let form = bind(LineScope { model, earlier: &[] }, &line.line, Defaults { class, attribute: None })?;
        Ok(Self { form: Arc::new(form), line, settings: Settings { goals: vec![], offered: vec![], ..settings } })
    }

    /// The offer of a spec-line with this text, under the settings of `test`. Errors about it point at `span`.
    pub fn of_text(model: &Model, text: &str, span: &Span, test: Option<&TestPlan<'_>>) -> Outcome<Self> {
        let line = whole(&lex(text), |input| notation::line(input, |_| Ok(None)))?;
        let settings = test.map(|test| test.instance.written.settings.clone()).unwrap_or_default();
        let mut offer = Self::new(model, SpecLine::plain(line), settings)?;
        Arc::make_mut(&mut offer.form).span = span.clone();
        Ok(offer)
    }

    /// Builds the line's tree. `fallbacks` gives sets of values for nodes that would otherwise take a stand-in. A
    /// fallback is ignored if the line has its own clause for that node.
    pub fn menu<'m>(&self, model: &'m Model, fallbacks: &[(ResolvedSelector, String)]) -> Outcome<Menu<'m>> {
        let mut line = self.line.clone();
        let mut settings = self.settings.clone();
        for (selector, set) in fallbacks.iter().filter(|(selector, _)| !speaks_of(&self.line.line, selector)) {
            let dot = if selector.anchored && !selector.segments.is_empty() { "." } else { "" };
            let clause = lex(&format!("({dot}{} {set})", selector.segments.join(".")));
            line.line.clauses.push(whole(&clause, notation::clause)?);
        }
        let profiles = std::mem::take(&mut settings.profiles);
        let written = WrittenTest::new(String::new(), self.form.span.clone(), settings, vec![line]);
        let plan = TestPlan::new(model, TestInstance::plain(written, Purpose::Search));
        let mut plan = plan.map_err(|mut problems| problems.swap_remove(0))?;
        plan.lines[0].form = Arc::clone(&self.form);
        Ok(Menu { plan, profiles })
    }
}

/// Whether a line has a clause for a node that a selector means, or for one above it.
fn speaks_of(line: &Line, selector: &ResolvedSelector) -> bool {
    let gives_values = |clause: &&notation::Clause| !matches!(clause.aspect, notation::Aspect::Presence(_));
    line.clauses.iter().filter(gives_values).any(|clause| {
        let last = clause.selector.segments.last();
        last.is_none_or(|last| selector.segments.iter().any(|own| own.eq_ignore_ascii_case(last.text())))
    })
}

impl Menu<'_> {
    /// The objects that the triggers can go to.
    pub fn addresses(&self) -> Outcome<Vec<Option<Address>>> {
        let count = self.plan.repetitions().to_usize().filter(|&count| count <= MOST_OBJECTS).ok_or_else(|| {
            Diagnostic::error(Topic::Limit, self.plan.span(), format!("more objects than the limit of {MOST_OBJECTS}"))
        })?;
        Ok((0..count).map(|repetition| self.plan.addresses(&repetition.into()).swap_remove(0)).collect())
    }

    /// The indices that the test's `VALUES` settings keep of `count` consecutive numbers. Empty if it has no such
    /// setting.
    pub fn preferred(&self, count: u64) -> Vec<u64> {
        let run = Run { first: 0.into(), step: 1.into(), count: count.into() };
        narrowed(&run, &self.profiles).filter_map(|rank| rank.to_u64()).collect()
    }

    fn sites(&self, selector: &ResolvedSelector) -> Outcome<Vec<Site<'_>>> {
        or_diagnose(self.plan.logic().sites(0, selector), self.plan.span())
    }

    /// The values that the selected node can have. All plain integers are included. If the node has parts, at most
    /// `most` values are listed.
    pub fn stock(&self, selector: &ResolvedSelector, most: usize) -> Outcome<AvailableValues> {
        let mut stock = AvailableValues::default();
        for site in self.sites(selector)? {
            match site.what {
                SiteContent::Value(value) => stock.values.push(value),
                SiteContent::Node(crate::tree::Node { shape: Shape::Leaf(domain), .. }) => {
                    domain.stock(self.plan.model, &mut stock)
                }
                SiteContent::Node(node) => {
                    let mut unlike = vec![site.held];
                    while let Some(point) = self.plan.witness(&Formula::and(unlike.clone()))? {
                        let value = node.value(self.plan.model, &point, &[]).filter(|_| unlike.len() <= most);
                        let Some(value) = value.map(|value| self.plan.model.schema.canonical(node.ty, value)) else {
                            stock.has_more = true;
                            break;
                        };
                        unlike.push(!or_diagnose(self.plan.logic().has(node, Some(&value)), self.plan.span())?);
                        stock.values.push(value);
                    }
                }
            }
        }
        stock.values = stock.values.into_iter().unique().collect();
        Ok(stock)
    }

    /// Finds triggers in which each selected node has the wanted value, or is absent if that value is `None`. The
    /// result is empty if there is no such trigger. The steps have no address.
    ///
    /// Usually there is one step. If `VALUES` keeps several values of the other integers, there is a step for each.
    pub fn steps(&self, wanted: &[(&ResolvedSelector, Option<Value>)]) -> Outcome<Vec<Step>> {
        let mut demands = vec![];
        let mut pinned = vec![];
        for (selector, value) in wanted {
            let sites = self.sites(selector)?;
            let has = |site: &Site<'_>| match (&site.what, value) {
                (_, None) => Ok(site.held.clone()),
                (SiteContent::Value(own), Some(value)) => {
                    Ok(Formula::and([site.held.clone(), Formula::Const(own == value)]))
                }
                (SiteContent::Node(node), Some(value)) => {
                    node.walk(true, &mut |_, inner| pinned.push(inner.id));
                    Ok(Formula::and([
                        site.held.clone(),
                        or_diagnose(self.plan.logic().has(node, Some(value)), self.plan.span())?,
                    ]))
                }
            };
            let somewhere = Formula::or(sites.iter().map(has).collect::<Outcome<Vec<_>>>()?);
            demands.push(if value.is_some() { somewhere } else { !somewhere });
        }
        let Some(point) = self.plan.witness(&Formula::and(demands))? else { return Ok(vec![]) };
        let variants = (0..self.preferred(u64::MAX).len().max(1)).map(|variant| self.varied(&point, &pinned, variant));
        let steps = variants.map(|point| self.plan.steps(&point).swap_remove(0));
        Ok(steps.unique_by(|step| step.value.clone()).collect())
    }

    /// A copy of `point` in which each integer that is not `pinned` takes one of the values that `VALUES` keeps.
    /// `variant` is the index of that value.
    fn varied(&self, point: &Point, pinned: &[NodeId], variant: usize) -> Point {
        let mut point = point.clone();
        for (_, node) in self.plan.named_nodes(|node| !pinned.contains(&node.id)) {
            let Shape::Leaf(domain) = &node.shape else { continue };
            let run = Run { first: 0.into(), step: 1.into(), count: domain.size().clone() };
            let pick = narrowed(&run, &self.profiles).nth(variant).as_ref().and_then(BigInt::to_biguint);
            if let Some(pick) = pick.filter(|_| domain.has_range() && self.plan.space.holds(&point, node.id)) {
                let mut moved = point.clone();
                moved.set(node.id, pick);
                point = self.plan.space.admit(moved).unwrap_or(point);
            }
        }
        point
    }
}
