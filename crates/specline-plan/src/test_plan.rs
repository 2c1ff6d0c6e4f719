//! One test, checked against its model: a tree for each line, and the space of cases that the trees make together.

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use num_bigint::BigUint;
use specline_asn1::{Component, ConstraintRule, Encoding, Name, Value};
use specline_case::notation::Selector;
use specline_case::{Address, Defaults, Form, Phase, Step, Test};
use specline_gdmo::{Model, ObjectName};
use specline_source::{Diagnostic, Outcome, Span, Topic};
use specline_space::{Formula, NodeId, Point, Space, Tree};

use crate::condition::{ConditionReader, or_diagnose};
use crate::domain::Domain;
use crate::line_reader::LineTrees;
use crate::logic::{FormulaBuilder, SiteContent, count_within, lacks_addition};
use crate::narrow;
use crate::syntax::WrittenTest;
use crate::tree::{LineAddress, LineTree, Node, Shape};

/// A choice that Specline made because no clause did, such as a stand-in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Decision {
    /// The attribute, action, class or type of the line.
    pub line: String,
    /// The path of the node.
    pub path: String,
    /// What was decided, as in "takes the stand-in 1".
    pub what: String,
}

impl Decision {
    /// Whether it only says which values a node takes. Any other decision leaves something out.
    pub fn is_about_values(&self) -> bool {
        self.what.starts_with("takes ") || self.what.starts_with("also takes ")
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} {}", self.line, self.path, self.what)
    }
}

/// A written test, together with the class, attribute and objects that its `EVERY` stands for in this instance.
#[derive(Clone)]
pub(crate) struct TestInstance {
    pub written: WrittenTest,
    pub defaults: Defaults,
    pub objects: Option<Vec<ObjectName>>,
    pub purpose: Purpose,
}

/// What a test's trees are built for. That affects which values they have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// The test's conforming cases.
    Cases,
    /// A search, which chooses the values that it needs.
    Search,
    /// The invalid values of the line at this index. Every object must refuse them, whatever packages it has.
    InvalidValues(usize),
}

impl TestInstance {
    /// A test that has no `EVERY`.
    pub(crate) fn plain(written: WrittenTest, purpose: Purpose) -> Self {
        Self { written, defaults: Defaults::default(), objects: None, purpose }
    }
}

/// A test, checked against its model.
pub struct TestPlan<'m> {
    /// The test's name and requirements.
    pub test: Arc<Test>,
    /// The stand-ins that the test takes, and the parts that it leaves out.
    pub decisions: Vec<Decision>,
    /// Likely mistakes in the test.
    pub warnings: Vec<Diagnostic>,
    pub(crate) model: &'m Model,
    pub(crate) instance: TestInstance,
    /// The lines, in the order in which they are sent.
    pub(crate) lines: Vec<LineTree>,
    /// Each set of objects that an `AT` gives. The test is repeated for every choice of one from each.
    pub(crate) objects: Vec<Domain>,
    pub(crate) space: Space,
    /// The place of each `WHERE` condition, in the order in which `space` has them.
    pub(crate) conditions: Vec<Span>,
    pub(crate) includes: Vec<(Formula, Span)>,
    /// The nodes and the strength of each `COVER n-WISE (...)`.
    pub(crate) groups: Vec<(Vec<NodeId>, usize)>,
}

impl<'m> TestPlan<'m> {
    pub(crate) fn new(model: &'m Model, mut instance: TestInstance) -> Result<Self, Vec<Diagnostic>> {
        instance.written.lines.sort_by_key(|line| line.line.phase);
        let LineTrees { mut tree, lines, forms, objects, decisions, warnings, written, mut problems, .. } =
            LineTrees::read(model, &instance);
        let logic = FormulaBuilder::new(model, &lines);
        let mut conditions = vec![];
        let mut includes = vec![];
        for (index, written) in written.iter().enumerate() {
            let LineTree { form, root, .. } = &lines[index];
            problems
                .extend(add_guards(logic, form, root.as_ref(), instance.written.settings.encoding, &mut tree).err());
            let reader = ConditionReader { logic, forms: &forms[..=index] };
            for (condition, span) in &written.conditions {
                match reader.truth(condition) {
                    Ok(truth) => conditions.push((!truth.fails, span.clone())),
                    Err(problem) => problems.push(problem),
                }
            }
            for (condition, span) in &written.includes {
                match reader.truth(condition) {
                    Ok(truth) => includes.push((truth.holds, span.clone())),
                    Err(problem) => problems.push(problem),
                }
            }
        }
        let mut groups = vec![];
        // The selectors of a group may be about a line that has an error.
        let has_all_lines = lines.len() == instance.written.lines.len();
        for (strength, selectors) in instance.written.settings.groups.iter().filter(|_| has_all_lines) {
            let mut nodes = vec![];
            for selector in selectors {
                match group_nodes(logic, &lines, &forms, selector) {
                    Ok(found) => nodes.extend(found),
                    Err(problem) => problems.push(problem),
                }
            }
            groups.push((nodes, *strength));
        }
        let probe = crate::probe::probe(model, &instance.written).unwrap_or_else(|errors| {
            problems.extend(errors);
            None
        });
        if !problems.is_empty() {
            drop((tree, lines));
            return Self::shallower_if_too_large(model, instance, &problems).ok_or(problems);
        }
        let root = tree.product(lines.iter().filter_map(|line| Some(line.root.as_ref()?.id)).collect());
        for guard in copied_additions(model, &lines) {
            tree.guard(root, guard);
        }
        let (formulas, conditions) = conditions.into_iter().unzip();
        let test = Arc::new(Test {
            name: instance.written.name.clone(),
            requirements: instance.written.settings.requirements.clone(),
            restores_once: instance.written.settings.restores_once,
            probe,
            encoding: instance.written.settings.encoding,
        });

        let mut plan = Self {
            test,
            decisions,
            warnings,
            model,
            instance,
            lines,
            objects,
            space: Space::new(tree, root, formulas),
            conditions,
            includes,
            groups,
        };
        plan.check()?;
        Ok(plan.narrowed_if_too_wide())
    }

    pub(crate) fn span(&self) -> &Span {
        &self.instance.written.span
    }

    pub(crate) fn logic(&self) -> FormulaBuilder<'_> {
        FormulaBuilder::new(self.model, &self.lines)
    }

    /// A case of the test for which `formula` is true, if there is one.
    pub(crate) fn witness(&self, formula: &Formula) -> Outcome<Option<Point>> {
        self.space.witness(formula).map_err(|refusal| self.space_error(&refusal))
    }

    fn check(&mut self) -> Result<(), Vec<Diagnostic>> {
        let Some(some_case) = self.witness(&Formula::Const(true))? else { return Err(self.no_case_error().into()) };
        let mut problems = Vec::from_iter(self.check_lifecycle().err());
        for (index, span) in self.conditions.iter().enumerate() {
            if self.space.can_be_false(index) == Ok(false) {
                let message = "this condition is never false, so it drops no case";
                let hint = "a comparison with an absent node is unknown, not false; `name PRESENT` demands the node";
                self.warnings.push(Diagnostic::warning(Topic::Meaning, span, message).hint(hint));
            }
        }
        if let Some(index) =
            self.includes.iter().position(|(formula, _)| matches!(self.space.witness(formula), Ok(None)))
        {
            problems.push(self.space_error(&specline_space::SpaceError::Unmeetable { include: index }));
        }
        for line in &self.lines {
            problems.extend(self.check_copies(line).and_then(|()| self.check_one_trigger(line, &some_case)).err());
        }
        if problems.is_empty() { Ok(()) } else { Err(problems) }
    }

    /// Checks the line's references to earlier lines. In every case, the value must exist and be permitted in its new
    /// place.
    fn check_copies(&self, line: &LineTree) -> Outcome<()> {
        let schema = &self.model.schema;
        let logic = self.logic();
        let mut copies = vec![];
        let Some(root) = &line.root else { return Ok(()) };
        root.walk(false, &mut |_, node| {
            if let Shape::Copy(reference) = &node.shape {
                copies.push((node, reference));
            }
        });
        for (node, reference) in copies {
            let span = &reference.span;
            let name = &reference.part;
            let sites = or_diagnose(logic.sites(reference.line, &reference.part.selector), span)?;
            let is_missing =
                Formula::and([Formula::Held(node.id), !Formula::or(sites.iter().map(|site| site.held.clone()))]);
            if self.witness(&is_missing)?.is_some() {
                let error =
                    Diagnostic::error(Topic::Meaning, span, format!("in some cases the earlier line has no `{name}`"));
                return Err(error.hint(format!("make it PRESENT there, or add `WHERE {name} PRESENT`")));
            }
            if schema.contained(node.ty).is_some() && !line.form.expects_error() {
                let fits = or_diagnose(logic.has_permitted_size(node, self.test.encoding), span)?;
                if self.witness(&Formula::and([Formula::Held(node.id), !fits]))?.is_some() {
                    let message = format!("in some cases `{name}` has a size that is not permitted here");
                    return Err(Diagnostic::error(Topic::Value, span, message).hint("narrow the earlier line's values"));
                }
            }
            for site in sites.iter().filter(|_| !line.form.expects_error()) {
                let alternatives = specline_case::fit(schema, node.ty, site.ty).unwrap_or_default();
                let own = narrow::all_of([
                    ConstraintRule::Includes(node.ty),
                    node.narrowing.as_deref().cloned().unwrap_or(ConstraintRule::All),
                ]);
                let (_, rule) = narrow::through(schema, node.ty, own, &alternatives);
                let conforms = match &site.what {
                    SiteContent::Node(source) => or_diagnose(logic.meets(source, &rule), span)?,
                    SiteContent::Value(value) => {
                        Formula::Const(schema.permits(&rule, site.ty, value, specline_asn1::Strictness::Known))
                    }
                };
                if self.witness(&Formula::and([Formula::Held(node.id), site.held.clone(), !conforms]))?.is_some() {
                    let message = format!(
                        "in some cases `{name}` is not a value that {} permits here",
                        schema.type_name(node.ty)
                    );
                    let error = Diagnostic::error(Topic::Value, span, message);
                    return Err(error.hint("narrow the earlier line's values"));
                }
            }
        }
        Ok(())
    }

    /// Checks that a SETUP or TEARDOWN line has only one trigger. `some_case` is any case of the test.
    fn check_one_trigger(&self, line: &LineTree, some_case: &Point) -> Outcome<()> {
        let Some(keyword) = line.form.phase.keyword() else { return Ok(()) };
        let Some(subject) = self.varying_part(line, some_case)? else { return Ok(()) };
        let message = format!("a {keyword} line yields one trigger, but {subject} could be more than one thing");
        let hint = "give it one value with a clause, or take it from an earlier line; `OTHERS ABSENT` settles the \
                    optional parts";
        Err(Diagnostic::error(Topic::Meaning, &line.form.span, message).hint(hint))
    }

    /// Names the first part of a line's value that is not the same in all cases. `some_case` is any case of the test.
    pub(crate) fn varying_part(&self, line: &LineTree, some_case: &Point) -> Outcome<Option<String>> {
        let Some(root) = &line.root else { return Ok(None) };
        let mut choices: Vec<(Vec<Name>, NodeId)> = vec![];
        root.walk(true, &mut |path, node| {
            if node.options() > 1u8.into() && self.space.holds(some_case, node.id) {
                choices.push((path.to_vec(), node.id));
            }
        });
        for (path, id) in choices {
            let pick = some_case.pick(id);
            if self.witness(&Formula::and([Formula::Held(id), !Formula::Picks(id, vec![pick..=pick])]))?.is_some() {
                return Ok(Some(if path.is_empty() { "its value".into() } else { format!("`{}`", path.join(".")) }));
            }
        }
        Ok(None)
    }

    /// How many times the test is repeated, for the objects that it names.
    pub(crate) fn repetitions(&self) -> BigUint {
        self.objects.iter().map(Domain::size).product()
    }

    /// Each line's object in one of the repetitions.
    pub(crate) fn addresses(&self, repetition: &BigUint) -> Vec<Option<Address>> {
        let mut rest = repetition.clone();
        let mut names = self
            .objects
            .iter()
            .rev()
            .map(|objects| {
                let value = objects.value(self.model, &(&rest % objects.size()));
                rest /= objects.size();
                self.model.value_as_name(self.model.object_instance(), &value).map(Address::Name)
            })
            .collect_vec();
        names.reverse();
        self.lines
            .iter()
            .map(|line| match &line.at {
                LineAddress::Fixed(address) => address.clone(),
                LineAddress::Each(set) => {
                    names[*set].clone()?.in_class(self.model, line.form.operation.class(), &line.form.span).ok()
                }
            })
            .collect()
    }

    /// The canonical value of each of the first `count` lines at a point.
    pub(crate) fn values(&self, point: &Point, count: usize) -> Vec<Option<Value>> {
        let mut values = Vec::with_capacity(count);
        for line in &self.lines[..count] {
            let value = line
                .root
                .as_ref()
                .and_then(|root| Some(self.model.schema.canonical(root.ty, root.value(self.model, point, &values)?)));
            values.push((line.form.syntax, value));
        }
        values.into_iter().map(|(_, value)| value).collect()
    }

    /// The triggers at a point, without their addresses.
    pub(crate) fn steps(&self, point: &Point) -> Vec<Step> {
        let step =
            |(line, value): (&LineTree, _)| Step { form: Arc::clone(&line.form), at: None, value, invalid: None };
        self.lines.iter().zip(self.values(point, self.lines.len())).map(step).collect()
    }

    /// The point of a case that was written earlier. `None` if it is no longer a case of this test.
    pub(crate) fn locate(&self, steps: &[Step]) -> Option<Point> {
        let mut point = self.space.blank();
        for pair in self.lines.iter().zip_longest(self.own_steps(steps)) {
            let (line, step) = pair.both().filter(|(line, step)| {
                line.form.operation.name(self.model) == step.form.operation.name(self.model)
                    && line.form.operation.verb() == step.form.operation.verb()
                    && step.invalid.is_none()
            })?;
            if let Some(root) = &line.root {
                root.locate(self.model, step.value.as_ref(), &mut point)?;
            }
        }
        self.space.admit(point)
    }

    /// A node's name for messages: its path. The line's label or name comes first if several lines have values, or if
    /// the node is the root.
    pub(crate) fn name_of(&self, line: &LineTree, path: &[Name]) -> String {
        let own = line.form.label.as_deref().unwrap_or(line.form.operation.name(self.model));
        let is_alone = self.lines.iter().filter(|line| line.root.is_some()).count() == 1 && !path.is_empty();
        (!is_alone).then_some(own).into_iter().chain(path.iter().map(|name| &**name)).join(".")
    }

    /// The wanted nodes of all lines, each with its name. Of a list, only the first element is searched.
    pub(crate) fn named_nodes(&self, mut is_wanted: impl FnMut(&Node) -> bool) -> Vec<(String, &Node)> {
        let mut nodes = vec![];
        for line in &self.lines {
            let Some(root) = &line.root else { continue };
            root.walk(false, &mut |path, node| {
                if is_wanted(node) {
                    nodes.push((self.name_of(line, path), node));
                }
            });
        }
        nodes
    }
}

/// Adds guards that drop the values which break a constraint on a whole structure. Narrowing each leaf is not enough
/// for some constraints, such as a union of `WITH COMPONENTS`.
pub(crate) fn add_guards(
    logic: FormulaBuilder<'_>,
    form: &Form,
    root: Option<&Node>,
    encoding: Encoding,
    tree: &mut Tree,
) -> Outcome<()> {
    let schema = &logic.model.schema;
    let mut constrained = vec![];
    let is_structured = |node: &Node| {
        matches!(node.shape, Shape::Record(_) | Shape::Choice(_) | Shape::List { .. } | Shape::Elements { .. })
    };
    if let Some(root) = root {
        root.walk(true, &mut |_, node| {
            if let Shape::Elements { elements, sizes } = &node.shape {
                match count_within(elements, sizes) {
                    Formula::Const(true) => {}
                    guard => tree.guard(node.id, guard),
                }
            }
        });
    }
    if let Some(root) = root.filter(|_| !form.expects_error()) {
        root.walk(true, &mut |_, node| {
            let has_additions = schema.kind(node.ty).members().iter().any(Component::is_mandatory_addition);
            if is_structured(node) && (has_additions || schema.constraints(node.ty).next().is_some()) {
                constrained.push(node);
            }
        });
        for (node, guard) in logic.size_guards(root, encoding, &form.span)? {
            tree.guard(node, guard);
        }
    }
    for node in constrained {
        let meets = or_diagnose(logic.meets(node, &ConstraintRule::Includes(node.ty)), &form.span)?;
        match Formula::and([meets, or_diagnose(logic.has_due_additions(node), &form.span)?]) {
            Formula::Const(true) => {}
            guard => tree.guard(node.id, guard),
        }
    }
    Ok(())
}

/// The guards that keep a mandatory addition present in the cases in which a later line copies it, or a part of it.
fn copied_additions(model: &Model, lines: &[LineTree]) -> Vec<Formula> {
    let mut guards = vec![];
    for root in lines.iter().filter_map(|line| line.root.as_ref()) {
        root.walk(true, &mut |_, copy| {
            let Shape::Copy(reference) = &copy.shape else { return };
            let Some(source) = lines.get(reference.line).and_then(|line| line.root.as_ref()) else { return };
            let additions = source.mandatory_additions(&model.schema);
            source.walk(false, &mut |_, node| {
                let Some((outer, _)) = additions.iter().find(|(_, id)| *id == node.id) else { return };
                let mut holds_copied = false;
                node.walk(false, &mut |inner, _| {
                    holds_copied |= reference.part.selector.matches(&[outer, inner].concat());
                });
                if holds_copied {
                    guards.push(!Formula::and([Formula::Held(copy.id), lacks_addition(node.id)]));
                }
            });
        });
    }
    guards
}

/// The nodes that a selector of `COVER n-WISE (...)` means, in any line.
fn group_nodes(
    logic: FormulaBuilder<'_>,
    lines: &[LineTree],
    forms: &[Arc<Form>],
    selector: &Selector,
) -> Outcome<Vec<NodeId>> {
    let meanings = (0..lines.len()).map(|line| ConditionReader { logic, forms: &forms[..=line] }.resolve(selector));
    let (meanings, mut problems): (Vec<_>, Vec<_>) = meanings.partition_result();
    if meanings.is_empty() && !problems.is_empty() {
        return Err(problems.swap_remove(0));
    }
    let mut nodes = vec![];
    for (line, resolved, _) in meanings {
        let Some(root) = &lines[line].root else { continue };
        let resolved = resolved.without_positions();
        root.walk(false, &mut |path, node| {
            if resolved.matches(path) {
                nodes.push(node.id);
            }
        });
    }
    Ok(nodes)
}

impl LineTree {
    /// Whether this is neither a SETUP nor a TEARDOWN line.
    pub(crate) fn is_main(&self) -> bool {
        self.form.phase == Phase::Main
    }
}
