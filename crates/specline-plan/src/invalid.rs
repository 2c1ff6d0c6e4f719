//! `VALUES INVALID`: a conforming case with exactly one thing wrong, for each thing that can be.

use std::sync::Arc;

use itertools::Itertools;
use specline_asn1::{Deferred, Extent, Name, Open, Rule, Schema, Strictness, TypeId, Value, ber};
use specline_case::{Address, Case, Form, Operation, Phase, Step};
use specline_source::Outcome;
use specline_space::{Formula, Point};

use crate::TestPlan;
use crate::flaws::{Flaw, Flaws};
use crate::lines::conditional_narrowing;
use crate::test::{Instance, Purpose};
use crate::tree::{At, Node, Shape};

impl TestPlan<'_> {
    /// Whether `VALUES INVALID` stands alone, with no setting beside it that chooses conforming cases.
    pub(crate) fn asks_only_for_invalid(&self) -> bool {
        let settings = &self.instance.written.settings;
        settings.invalid.is_some() && settings.profiles.is_empty() && settings.cover.is_none() && self.groups.is_empty()
    }

    pub(crate) fn invalid_cases(&self) -> Outcome<Vec<Vec<(usize, Step)>>> {
        let mut cases = vec![];
        let tested = self.lines.iter().enumerate().filter(|(_, line)| line.is_main() && !line.form.expects_error());
        for (index, line) in tested {
            if self.may_escape_narrowing(&line.form) {
                let instance = Instance { purpose: Purpose::InvalidValues(index), ..self.instance.clone() };
                let widened = Self::new(self.model, instance).map_err(|mut problems| problems.swap_remove(0))?;
                cases.extend(widened.invalid_cases_of(index)?);
            } else {
                cases.extend(self.invalid_cases_of(index)?);
            }
        }
        let id = |steps: &Vec<(usize, Step)>| {
            Case { test: self.test.clone(), steps: steps.iter().map(|(_, step)| step.clone()).collect() }.id(self.model)
        };
        Ok(cases.into_iter().unique_by(id).collect())
    }

    /// Whether an object can have the operation of a line and lack a package that narrows its values.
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

    fn invalid_cases_of(&self, index: usize) -> Outcome<Vec<Vec<(usize, Step)>>> {
        let line = &self.lines[index];
        let Some(root) = &line.root else { return Ok(vec![]) };
        // What the line expects is about its conforming values.
        let refused = Arc::new(Form { expectations: vec![], ..Form::clone(&line.form) });
        let mut nodes = vec![];
        root.walk(false, &mut |path, node| nodes.push((path.to_vec(), node)));
        let mut cases = vec![];
        for (path, node) in nodes {
            let Some(point) = self.case_to_spoil(node)? else { continue };
            let steps = self.steps(&point);
            for (whole, below, why) in self.spoiled(index, root, node, &point, &steps) {
                let path = [&path[..], &below].concat();
                if path.first().is_some_and(|attribute| self.may_be_created_with(&line.form, attribute, &whole)) {
                    continue;
                }
                let invalid = Some(format!("{} {why}", self.name_of(line, &path)));
                let step = Step { form: Arc::clone(&refused), at: None, value: Some(whole), invalid };
                cases.push(self.ending_at(index, &steps, step));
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

    /// A conforming case that holds a node, if the node is of a kind that can be wrong in itself.
    fn case_to_spoil(&self, node: &Node) -> Outcome<Option<Point>> {
        match &node.shape {
            // A list that is to grow needs an element to repeat.
            Shape::List { slots, .. }
                if let Some(first) = slots.first()
                    && let Some(point) = self.witness(&Formula::Held(first.id))? =>
            {
                Ok(Some(point))
            }
            Shape::Leaf(_) | Shape::Record(_) | Shape::List { .. } => self.witness(&Formula::Held(node.id)),
            _ => Ok(None),
        }
    }

    /// The value of the line at `index` in a case, once with each thing wrong that can be at one node under its `root`.
    fn spoiled(&self, index: usize, root: &Node, node: &Node, point: &Point, steps: &[Step]) -> Vec<Flaw> {
        let schema = &self.model.schema;
        let earlier = steps.iter().map(|step| (step.form.syntax, step.value.clone())).collect_vec();
        let Some(value) = node.value(self.model, point, &earlier) else { return vec![] };
        let (spare, limits) = (self.spare_elements(node, &value), node.narrowing.as_deref().unwrap_or(&Rule::All));
        let flaws = Flaws { schema, spare: &spare, goes_inside: matches!(node.shape, Shape::Leaf(_)) };
        let in_whole = |(wrong, below, why): Flaw| {
            let whole = root.value_with(self.model, point, &earlier, Some((node.id, &wrong)))?;
            let whole = schema.canonical(root.ty, encode_unnamed(schema, whole));
            self.is_noticeable(index, root.ty, &whole, limits).then_some((whole, below, why))
        };
        flaws.of(node.ty, limits, &value).into_iter().filter_map(in_whole).collect()
    }

    /// A missing component can leave bytes that are a good encoding of another value.
    fn is_noticeable(&self, line: usize, syntax: TypeId, value: &Value, limits: &Rule) -> bool {
        if !matches!(limits, Rule::All) || value.is_deferred() {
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

    /// Further elements for a list, which differ from those that it has as far as there are such.
    fn spare_elements(&self, node: &Node, value: &Value) -> Vec<Value> {
        let (Shape::List { slots, is_set: true, .. }, Value::List(held)) = (&node.shape, value) else { return vec![] };
        let is_bounded = node.narrowing.is_some() || self.model.schema.sizes(node.ty, Extent::Known).is_bounded();
        let others =
            slots.first().filter(|_| is_bounded).and_then(|slot| self.logic().cases(slot).ok()).unwrap_or_default();
        others.into_iter().map(|(_, value)| value).filter(|value| !held.contains(value)).collect()
    }

    /// What follows a refused trigger would test nothing, so the case ends there, but for cleaning up after the others.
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
            let needs_lost = matches!(&later.at, At::Fixed(Some(Address::Deferred(reference))) if is_lost(&reference.label))
                || later.form.expectations.iter().flat_map(|expectation| expectation.labels()).any(is_lost)
                || later.root.iter().any(|root| root.any(&|node| node.references().iter().any(is_from_lost)));
            if needs_lost { lost.extend(later.form.label.clone()) } else { kept.push((index, steps[index].clone())) }
        }
        kept
    }
}

/// An open type's value of a type with no name can be written only while its identifier is whole, so it is encoded,
/// and making the value canonical decodes those that still can be.
fn encode_unnamed(schema: &Schema, value: Value) -> Value {
    let inner = |value| encode_unnamed(schema, value);
    match value {
        Value::Open(Open::Typed(ty, value)) if schema[ty].name.is_none() => {
            Value::Open(Open::Encoded(ber::encode(schema, ty, &schema.canonical(ty, *value))))
        }
        Value::Open(Open::Typed(ty, value)) => Value::typed(ty, inner(*value)),
        Value::Record(parts) => Value::Record(parts.into_iter().map(|(name, part)| (name, inner(part))).collect()),
        Value::List(elements) => Value::List(elements.into_iter().map(inner).collect()),
        Value::Choice(name, value) => Value::choice(name, inner(*value)),
        simple => simple,
    }
}
