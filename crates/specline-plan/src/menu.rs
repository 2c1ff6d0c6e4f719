//! The triggers that a spec-line offers to a search, which picks among them by the parts that it cares about.

use std::sync::Arc;

use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use specline_asn1::{Resolved, Value};
use specline_case::notation::{self, Line};
use specline_case::{Address, Defaults, Form, LineScope, Phase, Step, bind};
use specline_gdmo::{Class, Id, Model};
use specline_source::parse::whole;
use specline_source::{Diagnostic, Dialect, Outcome, Phrase, SourceFile, Span, Topic};
use specline_space::{Formula, NodeId, Point, Run};

use crate::condition::said;
use crate::domain::narrowed;
use crate::logic::{Site, What};
use crate::syntax::{Settings, SpecLine, ValueProfile, WrittenTest};
use crate::test::{Instance, Purpose};
use crate::tree::Shape;
use crate::{Plan, TestPlan};

/// How many objects one line may offer.
const MOST_OBJECTS: usize = 1000;

/// A spec-line whose tree is yet to be built.
pub struct Offer {
    /// What it does.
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
    /// Plain integers, each run as its first, its last and its step.
    pub runs: Vec<[i64; 3]>,
    /// Other values.
    pub values: Vec<Value>,
    /// Whether there are more than are listed.
    pub has_more: bool,
}

impl Plan<'_> {
    /// The lines of all its tests that can stand alone.
    pub fn offers(&self) -> Vec<Offer> {
        self.tests.iter().flat_map(|test| test.offers().flatten()).collect()
    }
}

impl TestPlan<'_> {
    /// Its lines, each by itself, but for SETUP and TEARDOWN.
    pub fn offers(&self) -> impl Iterator<Item = Outcome<Offer>> {
        let WrittenTest { settings, lines, .. } = &self.instance.written;
        let main = settings.offered.iter().chain(lines).filter(|line| line.line.phase == Phase::Main);
        main.map(|line| Offer::new(self.model, line.clone(), settings.clone()))
    }

    /// The class that its `ON` names.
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

    /// All that a line with this text offers, under the `VALUES` and `AT` of `test`. `span` is what asks for it.
    pub fn of_text(model: &Model, text: &str, span: &Span, test: Option<&TestPlan<'_>>) -> Outcome<Self> {
        let line = whole(&lex(text), |input| notation::line(input, |_| Ok(None)))?;
        let settings = test.map(|test| test.instance.written.settings.clone()).unwrap_or_default();
        let mut offer = Self::new(model, SpecLine::plain(line), settings)?;
        Arc::make_mut(&mut offer.form).span = span.clone();
        Ok(offer)
    }

    /// Builds its tree. `fallbacks` are sets for nodes that would else take a stand-in, where it gives them none.
    pub fn menu<'m>(&self, model: &'m Model, fallbacks: &[(Resolved, String)]) -> Outcome<Menu<'m>> {
        let (mut line, mut settings) = (self.line.clone(), self.settings.clone());
        for (selector, set) in fallbacks.iter().filter(|(selector, _)| !speaks_of(&self.line.line, selector)) {
            let dot = if selector.anchored && !selector.segments.is_empty() { "." } else { "" };
            let clause = lex(&format!("({dot}{} {set})", selector.segments.join(".")));
            line.line.clauses.push(whole(&clause, notation::clause)?);
        }
        let profiles = std::mem::take(&mut settings.profiles);
        let written = WrittenTest::new(String::new(), self.form.span.clone(), settings, vec![line]);
        let plan = TestPlan::new(model, Instance::plain(written, Purpose::Search));
        let mut plan = plan.map_err(|mut problems| problems.swap_remove(0))?;
        plan.lines[0].form = Arc::clone(&self.form);
        Ok(Menu { plan, profiles })
    }
}

/// Whether a line has a clause for a node that a selector means, or for one above it.
fn speaks_of(line: &Line, selector: &Resolved) -> bool {
    let gives_values = |clause: &&notation::Clause| !matches!(clause.aspect, notation::Aspect::Presence(_));
    line.clauses.iter().filter(gives_values).any(|clause| {
        let last = clause.selector.segments.last();
        last.is_none_or(|last| selector.segments.iter().any(|own| own.eq_ignore_ascii_case(last.text())))
    })
}

impl Menu<'_> {
    /// The objects that its triggers go to.
    pub fn addresses(&self) -> Outcome<Vec<Option<Address>>> {
        let count = self.plan.repetitions().to_usize().filter(|&count| count <= MOST_OBJECTS).ok_or_else(|| {
            Diagnostic::error(Topic::Limit, self.plan.span(), format!("more objects than the limit of {MOST_OBJECTS}"))
        })?;
        Ok((0..count).map(|repetition| self.plan.addresses(&repetition.into()).swap_remove(0)).collect())
    }

    /// Which of so many numbers in a row the test's `VALUES` ask for, by rank. None, if it has no such setting.
    pub fn preferred(&self, count: u64) -> Vec<u64> {
        let run = Run { first: 0.into(), step: 1.into(), count: count.into() };
        narrowed(&run, &self.profiles).filter_map(|rank| rank.to_u64()).collect()
    }

    fn sites(&self, selector: &Resolved) -> Outcome<Vec<Site<'_>>> {
        said(self.plan.logic().sites(0, selector), self.plan.span())
    }

    /// What a selector can find: all its plain integers, and of other values up to `most`.
    pub fn stock(&self, selector: &Resolved, most: usize) -> Outcome<AvailableValues> {
        let mut stock = AvailableValues::default();
        for site in self.sites(selector)? {
            match site.what {
                What::Value(value) => stock.values.push(value),
                What::Node(crate::tree::Node { shape: Shape::Leaf(domain), .. }) => {
                    domain.stock(self.plan.model, &mut stock)
                }
                What::Node(node) => {
                    let mut unlike = vec![site.held];
                    while let Some(point) = self.plan.witness(&Formula::and(unlike.clone()))? {
                        let value = node.value(self.plan.model, &point, &[]).filter(|_| unlike.len() <= most);
                        let Some(value) = value.map(|value| self.plan.model.schema.canonical(node.ty, value)) else {
                            stock.has_more = true;
                            break;
                        };
                        unlike.push(!said(self.plan.logic().has(node, Some(&value)), self.plan.span())?);
                        stock.values.push(value);
                    }
                }
            }
        }
        stock.values = stock.values.into_iter().unique().collect();
        Ok(stock)
    }

    /// A trigger in which each selector finds its value, or with none finds nothing; with no address. Where `VALUES`
    /// gives the other integers several values, there is one for each. None, if no trigger is so.
    pub fn steps(&self, wanted: &[(&Resolved, Option<Value>)]) -> Outcome<Vec<Step>> {
        let (mut demands, mut pinned) = (vec![], vec![]);
        for (selector, value) in wanted {
            let sites = self.sites(selector)?;
            let has = |site: &Site<'_>| match (&site.what, value) {
                (_, None) => Ok(site.held.clone()),
                (What::Value(own), Some(value)) => Ok(Formula::and([site.held.clone(), Formula::Const(own == value)])),
                (What::Node(node), Some(value)) => {
                    node.walk(true, &mut |_, inner| pinned.push(inner.id));
                    Ok(Formula::and([
                        site.held.clone(),
                        said(self.plan.logic().has(node, Some(value)), self.plan.span())?,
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

    /// The point with each free integer at the value of this rank among those that `VALUES` keeps.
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
