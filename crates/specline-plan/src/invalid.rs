//! Makes the cases of `VALUES INVALID`. Each is a conforming case with exactly one thing made wrong.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use specline_asn1::{ConstraintRule, Deferred, Extent, Name, Open, Schema, Strictness, TypeId, Value, ber};
use specline_case::{Address, Case, Form, Operation, Phase, Step};
use specline_source::Outcome;
use specline_space::{Formula, Point};

use crate::TestPlan;
use crate::flaws::{Flaw, Flaws};
use crate::line_reader::conditional_narrowing;
use crate::logic::lacks_addition;
use crate::test_plan::{Purpose, TestInstance};
use crate::tree::{LineAddress, Node, Shape};

/// A case in which one thing is wrong.
pub(crate) struct InvalidCase {
    /// Its steps, each with the index of its line.
    pub steps: Vec<(usize, Step)>,
    /// What the test's encoding has no room for, if the case cannot be sent.
    pub unencodable: Option<String>,
}

impl TestPlan<'_> {
    /// Whether `VALUES INVALID` stands alone, with no setting beside it that chooses conforming cases.
    pub(crate) fn asks_only_for_invalid(&self) -> bool {
        self.instance.written.settings.asks_only_for_invalid()
    }

    /// All invalid cases of the test.
    pub(crate) fn invalid_cases(&self) -> Outcome<Vec<InvalidCase>> {
        // A flaw in a made-up list is the same flaw as in a short one.
        if self.instance.written.settings.edge_sizes {
            let mut instance = self.instance.clone();
            instance.written.settings.edge_sizes = false;
            if let Ok(plain) = Self::new(self.model, instance) {
                return plain.invalid_cases();
            }
        }
        let mut cases = vec![];
        let tested = self.lines.iter().enumerate().filter(|(_, line)| line.is_main() && !line.form.expects_error());
        for (index, line) in tested {
            if self.may_escape_narrowing(&line.form) {
                let instance = TestInstance { purpose: Purpose::InvalidValues(index), ..self.instance.clone() };
                let widened = Self::new(self.model, instance).map_err(|mut problems| problems.swap_remove(0))?;
                cases.extend(widened.invalid_cases_of(index)?);
            } else {
                cases.extend(self.invalid_cases_of(index)?);
            }
        }
        let id = |InvalidCase { steps, .. }: &InvalidCase| {
            Case { test: self.test.clone(), steps: steps.iter().map(|(_, step)| step.clone()).collect() }.id(self.model)
        };
        Ok(cases.into_iter().unique_by(id).collect())
    }

    /// Whether an object may permit a line's operation, and yet lack the conditional package that narrows its values.
    /// Invalid values must then lie outside the wider syntax.
    fn may_escape_narrowing(&self, form: &Form) -> bool {
        let model = self.model;
        let Operation::Modify(class, attribute, operator) = form.operation else { return false };
        let listings = || model.listings(&model[class].packages, attribute);
        let granting = || listings().filter(|(_, listed)| operator.is_permitted(listed.access));
        let mut narrowing =
            listings().filter(|(used, listed)| used.condition.is_some() && !listed.permitted.is_empty());
        conditional_narrowing(model, form).is_some()
            && narrowing.any(|(narrower, _)| granting().any(|(used, _)| used.package != narrower.package))
    }

    fn invalid_cases_of(&self, index: usize) -> Outcome<Vec<InvalidCase>> {
        let line = &self.lines[index];
        let Some(root) = &line.root else { return Ok(vec![]) };
        // The line's own expectations are about its conforming values, so those after `IF INVALID` replace them.
        let refused = Arc::new(Form { expectations: line.if_invalid.clone(), ..Form::clone(&line.form) });
        let mut nodes = vec![];
        root.walk(false, &mut |path, node| nodes.push((path.to_vec(), node)));
        // A value with all its additions has more that can be wrong.
        let roots = self.lines.iter().filter_map(|line| line.root.as_ref());
        let additions = roots.flat_map(|root| root.mandatory_additions(&self.model.schema));
        let is_latest_version = Formula::and(additions.map(|(_, addition)| !lacks_addition(addition)));
        let mut cases = vec![];
        for (path, node) in nodes {
            let mut seen = FxHashSet::default();
            let mut points = self.cases_to_spoil(node, &is_latest_version)?;
            if points.is_empty() && !matches!(is_latest_version, Formula::Const(true)) {
                points = self.cases_to_spoil(node, &Formula::Const(true))?;
            }
            for point in points {
                let steps = self.steps(&point);
                let mut flaws = self.spoiled(index, root, node, &point, &steps);
                flaws.retain(|(_, below, why)| seen.insert((below.clone(), why.clone())));
                for (whole, below, why) in flaws {
                    let path = [&path[..], &below].concat();
                    if path.first().is_some_and(|attribute| self.may_be_created_with(&line.form, attribute, &whole)) {
                        continue;
                    }
                    let why = format!("{} {why}", self.name_of(line, &path));
                    let valid = steps[index].value.as_ref();
                    let step = Step { form: Arc::clone(&refused), at: None, value: Some(whole), invalid: Some(why) };
                    let unencodable = self.why_unencodable(&step, valid);
                    cases.push(InvalidCase { steps: self.ending_at(index, &steps, step), unencodable });
                }
            }
        }
        Ok(cases)
    }

    /// Whether only a conditional package forbids the value that a CREATE gives this attribute.
    fn may_be_created_with(&self, form: &Form, attribute: &Name, record: &Value) -> bool {
        let Operation::Create(class) = form.operation else { return false };
        let found = self.model.record_fields(class).find(|(member, _)| member.name == *attribute);
        let (Some((_, field)), Some(value)) = (found, record.member(attribute)) else { return false };
        let conforms = |syntax: &Outcome<TypeId>| {
            syntax.as_ref().is_ok_and(|&ty| self.model.schema.conform(ty, value, Strictness::Received).is_ok())
        };
        conforms(&field.widest_syntax) && !conforms(&field.syntax)
    }

    /// The conforming cases in which `node` is made invalid. They all meet `condition`. A list of information elements
    /// needs one for each element that is optional.
    fn cases_to_spoil(&self, node: &Node, condition: &Formula) -> Outcome<Vec<Point>> {
        let Shape::Elements { elements, .. } = &node.shape else {
            return Ok(Vec::from_iter(self.case_to_spoil(node, condition)?));
        };
        let optional = elements.iter().filter_map(|element| match &element.shape {
            Shape::Optional(inner) => Some(inner.id),
            _ => None,
        });
        let held = std::iter::once(node.id).chain(optional);
        held.filter_map(|id| self.witness(&Formula::and([Formula::Held(id), condition.clone()])).transpose()).collect()
    }

    /// A conforming case that holds `node`. `None` if there is none, or if the node cannot itself be made invalid.
    fn case_to_spoil(&self, node: &Node, condition: &Formula) -> Outcome<Option<Point>> {
        let holding = |node: &Node| self.witness(&Formula::and([Formula::Held(node.id), condition.clone()]));
        match &node.shape {
            // To make a list too long, it needs an element that can be repeated.
            Shape::List { slots, .. }
                if let Some(first) = slots.first()
                    && let Some(point) = holding(first)? =>
            {
                Ok(Some(point))
            }
            Shape::Leaf(_) | Shape::Record(_) | Shape::List { .. } => holding(node),
            Shape::Open(_) if self.model.schema.contained(node.ty).is_some() => holding(node),
            _ => Ok(None),
        }
    }

    /// The invalid variants of the whole value of the line at `index`. In each of them, one thing is wrong at `node`.
    fn spoiled(&self, index: usize, root: &Node, node: &Node, point: &Point, steps: &[Step]) -> Vec<Flaw> {
        let schema = &self.model.schema;
        let earlier = steps.iter().map(|step| (step.form.syntax, step.value.clone())).collect_vec();
        let Some(value) = node.value(self.model, point, &earlier) else { return vec![] };
        let spare = self.spare_elements(node, &value);
        let limits = node.narrowing.as_deref().unwrap_or(&ConstraintRule::All);
        let flaws = Flaws { schema, spare: &spare, goes_inside: matches!(node.shape, Shape::Leaf(_)) };
        let in_whole = |(wrong, below, why): Flaw| {
            let mut whole = root.value_with(self.model, point, &earlier, Some((node.id, &wrong)))?;
            encode_unnamed(schema, root.ty, &mut whole);
            let whole = schema.canonical(root.ty, whole);
            self.is_noticeable(index, root.ty, &whole, limits).then_some((whole, below, why))
        };
        flaws
            .of(node.ty, limits, &value)
            .into_iter()
            .chain(flaws.of_other_rows(node.ty, &value))
            .filter_map(in_whole)
            .collect()
    }

    /// Whether the element can tell that a value is invalid. Leaving out a component may give octets that are a valid
    /// encoding of another value.
    fn is_noticeable(&self, line: usize, syntax: TypeId, value: &Value, limits: &ConstraintRule) -> bool {
        if !matches!(limits, ConstraintRule::All) || value.is_deferred() {
            return true;
        }
        let schema = &self.model.schema;
        let form = Form { syntax: Some(syntax), ..Form::clone(&self.lines[line].form) };
        let decoded = match form.operation.verb() {
            specline_case::Verb::Create => Ok(value.clone()),
            _ => ber::decode(schema, syntax, &ber::encode(schema, syntax, value)),
        };
        !decoded.is_ok_and(|decoded| form.conform(self.model, &decoded, Strictness::Received).is_ok())
    }

    /// Extra elements with which to make a SET OF too long. They differ from the elements that it has already.
    fn spare_elements(&self, node: &Node, value: &Value) -> Vec<Value> {
        let (Shape::List { slots, is_set: true, .. }, Value::List(held)) = (&node.shape, value) else { return vec![] };
        let is_bounded = node.narrowing.is_some() || self.model.schema.sizes(node.ty, Extent::Known).is_bounded();
        let others =
            slots.first().filter(|_| is_bounded).and_then(|slot| self.logic().cases(slot).ok()).unwrap_or_default();
        others.into_iter().map(|(_, value)| value).filter(|value| !held.contains(value)).collect()
    }

    /// Builds the case in which `refused` takes the place of the step at `line`.
    ///
    /// The main lines after it would test nothing, so they are dropped. TEARDOWN lines are kept, unless they refer to
    /// the refused line or to a dropped one.
    fn ending_at(&self, line: usize, steps: &[Step], refused: Step) -> Vec<(usize, Step)> {
        let mut kept = steps[..line].iter().cloned().chain([refused]).enumerate().collect_vec();
        let mut lost = self.lines[line..]
            .iter()
            .filter(|line| line.is_main())
            .filter_map(|line| line.form.label.clone())
            .collect_vec();
        for (index, later) in self.lines.iter().enumerate().filter(|(_, line)| line.form.phase == Phase::Teardown) {
            let is_lost = |label: &Name| lost.contains(label);
            let is_from_lost = |part: &Deferred| matches!(part, Deferred::Earlier(own) if is_lost(&own.label));
            let address_is_lost = match &later.at {
                LineAddress::Fixed(Some(Address::Deferred(reference))) => is_lost(&reference.label),
                _ => false,
            };
            let needs_lost = address_is_lost
                || later.form.expectations.iter().flat_map(|expectation| expectation.labels()).any(is_lost)
                || later.root.iter().any(|root| root.any(&|node| node.references().iter().any(is_from_lost)));
            if needs_lost {
                lost.extend(later.form.label.clone());
            } else {
                kept.push((index, steps[index].clone()));
            }
        }
        kept
    }
}

/// Replaces each open-type value whose type has no name by its encoding.
///
/// A script can write such a value only while the identifier beside it is valid, and that may just have been spoiled.
/// Making the value canonical afterwards decodes the ones whose identifiers are still valid.
fn encode_unnamed(schema: &Schema, ty: TypeId, value: &mut Value) -> bool {
    match value {
        Value::Open(Open::Typed(own, inner)) if schema[*own].name.is_none() && schema.contained(ty).is_none() => {
            let octets = ber::encode(schema, *own, &schema.canonical(*own, Value::clone(inner)));
            *value = Value::Open(Open::Encoded(octets));
            true
        }
        _ => schema.change_parts(ty, value, &mut |ty, part| encode_unnamed(schema, ty, part)),
    }
}
