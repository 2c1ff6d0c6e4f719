//! Unfolds the type of a line's value into a tree.
//!
//! Clauses decide which values each node takes. For nodes that no clause names, the defaults are in docs/plans.md,
//! under "What a node takes when no clause gives it values".

mod clauses;
mod contents;
mod due_components;
mod exceptions;
mod information_elements;
mod leaf;
mod lists;
mod missing;
mod relations;
mod set;
mod sizes;
mod structure;
mod values;
mod variants;

use std::cell::Cell;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_asn1::{Component, ConstraintRule, Contained, Kind, Name, ShapeId, TypeId, Value, is_position, path_text};
use specline_case::notation::Clause;
use specline_case::{Form, LineScope, Operation, Verb};
use specline_gdmo::{Field, Model};
use specline_source::{Diagnostic, MAX_NESTING, Outcome, Topic};
use specline_space::Tree;

use self::clauses::Clauses;
pub(crate) use self::clauses::types_meant;
use self::missing::MissingLeaf;
pub(crate) use self::set::SetReader;
use self::variants::{FixedGovernors, Key};
use crate::domain::Domain;
use crate::narrow::{self, Part};
use crate::syntax::Settings;
use crate::test_plan::Decision;
use crate::tree::{Node, Shape};

/// The most nodes that the trees of one test may have.
pub(crate) const MAX_NODES: usize = 1_000_000;

/// How the error for a tree with more nodes begins.
pub(crate) const TOO_MANY_NODES: &str = "the tree has more nodes than the limit";

/// A line's tree, with the decisions and warnings from building it.
pub(crate) struct BuiltTree {
    pub root: Node,
    pub decisions: Vec<Decision>,
    pub warnings: Vec<Diagnostic>,
    /// The serial numbers of the stand-ins in the tree.
    stand_ins: Vec<usize>,
}

/// A line whose tree is to be built.
#[derive(Clone, Copy)]
pub(crate) struct BuildRequest<'r> {
    pub scope: LineScope<'r>,
    pub form: &'r Form,
    /// The type of the line's value.
    pub root: TypeId,
    pub clauses: &'r [Clause],
    pub type_clauses: &'r [Clause],
    pub settings: &'r Settings,
    /// Whether the line needs at least two values. A change to a single value proves nothing if the element holds that
    /// value already.
    pub needs_two_values: bool,
}

/// Builds a line's tree. If the line needs two values and has only one, one of its stand-ins gets a second value.
pub(crate) fn build(request: BuildRequest<'_>, tree: &mut Tree) -> Outcome<BuiltTree> {
    /// How many stand-ins of one line are asked for a second value.
    const MOST_ATTEMPTS: usize = 16;
    // Leaving out an addition is no second value: the element may keep what it holds there.
    let has_one_value = |built: &BuiltTree| {
        let additions = built.root.mandatory_additions(&request.scope.model.schema);
        let varies = |node: &Node| node.options() > 1u8.into() && additions.iter().all(|(_, id)| *id != node.id);
        !built.root.any(&|node| varies(node) || !node.references().is_empty())
    };
    let plain = unfold(request, None, tree)?;
    check_instructions(request, &plain.root)?;
    if !request.needs_two_values || !has_one_value(&plain) {
        return Ok(plain);
    }
    for &stand_in in plain.stand_ins.iter().take(MOST_ATTEMPTS) {
        let doubled = unfold(request, Some(stand_in), tree)?;
        if !has_one_value(&doubled) {
            return Ok(doubled);
        }
    }
    Ok(plain)
}

/// Fails if an encoding instruction would change how a part of the line's value is encoded.
fn check_instructions(request: BuildRequest<'_>, root: &Node) -> Outcome<()> {
    let schema = &request.scope.model.schema;
    let mut found = schema.unapplied_instruction(request.settings.encoding, root.ty);
    root.walk(false, &mut |_, node| {
        if let Some(Contained { ty, encoding: Some(encoding) }) = schema.contained(node.ty) {
            found = found.or(schema.unapplied_instruction(encoding, ty));
        }
    });
    let Some(instruction) = found else { return Ok(()) };
    let message = "this type has an encoding instruction for PER, which Specline does not apply";
    Err(Diagnostic::error(Topic::Meaning, &request.form.span, message).related(instruction, "it is here"))
}

/// Builds the tree once. `doubled` is the serial number of the stand-in that gets a second value.
fn unfold(request: BuildRequest<'_>, doubled: Option<usize>, tree: &mut Tree) -> Outcome<BuiltTree> {
    let BuildRequest { scope, form, root, clauses, type_clauses, settings, .. } = request;
    let model = scope.model;
    let clauses = Clauses::new(scope, root, form, clauses, type_clauses)?;
    let mut builder = Builder {
        scope,
        model,
        form,
        settings,
        tree,
        clauses,
        path: vec![],
        open: vec![],
        governors: FixedGovernors::default(),
        keys: FxHashMap::default(),
        log: vec![],
        broken_relations: vec![],
        made_up_row: None,
        stand_ins: FxHashMap::default(),
        plain: FxHashMap::default(),
        work: 0,
        stand_ins_made: 0,
        doubled,
        different_wanted: None,
        has_asked_for_clause: Cell::new(false),
        missing: None,
    };
    let field = form
        .operation
        .class()
        .zip(form.operation.attribute())
        .and_then(|(class, attribute)| model[class].field(attribute));
    let never_empty = matches!(form.operation.verb(), Verb::Action | Verb::Add | Verb::Remove);
    let context = Context { never_empty, ..field.map(Context::of_field).unwrap_or_default() };
    let built = builder.with_row_if_needed(|builder| builder.node(root, &context));
    let root = match built.and_then(|built| built.map_err(|lack| builder.explain(&lack))) {
        Ok(root) => root,
        Err(error) if builder.has_asked_for_clause.get() => {
            return Err(builder.with_missing_leaves(error, root, &context));
        }
        Err(error) => return Err(error),
    };
    let mut applied = vec![];
    let mut stand_ins = vec![];
    let mut decisions = vec![];
    for entry in std::mem::take(&mut builder.log) {
        match entry {
            LogEntry::Applied(clause) | LogEntry::AppliedByType(clause) => applied.push(clause),
            LogEntry::StandIn(number) => stand_ins.push(number),
            LogEntry::Decided(decision) => decisions.push(decision),
        }
    }
    // Leaving parts out avoids a broken relation. That must not hide a clause which keeps no relation anywhere.
    let is_never_kept =
        |lack: &&NoValue| matches!(lack.why, NoValueCause::BreaksRelation(clause, _) if !applied.contains(&clause));
    if let Some(lack) = builder.broken_relations.iter().find(is_never_kept) {
        return Err(builder.explain(lack));
    }
    let warnings = builder.clauses.unused(&applied)?;
    Ok(BuiltTree { root, decisions: decisions.into_iter().unique().collect(), warnings, stand_ins })
}

/// A node that has no value, and the reason. Its parent leaves it out if it can.
#[derive(Clone)]
struct NoValue {
    path: Vec<Name>,
    why: NoValueCause,
}

#[derive(Clone)]
enum NoValueCause {
    /// Specline never makes up values of this type. The fields are a description of the type and an example value.
    NeedsClause(&'static str, &'static str),
    TooDeep,
    /// The constraints of the type permit no value.
    Impossible,
    /// The clause with this index leaves no value.
    Emptied(usize),
    /// The object set has nothing for the node, given the values of its governors.
    NotInObjectSet,
    /// The node is a key of an extensible object set that lists no object yet.
    EmptyObjectSet,
    /// The clause with this index gives only values that the object set forbids. The text says what it permits.
    BreaksRelation(usize, String),
    /// The clause with this index leaves out the mandatory information element of this name.
    LacksElement(usize, String),
}

/// The result of building a node. The outer error stops the whole line. The parent can recover from the inner one.
type NodeOutcome = Outcome<Result<Node, NoValue>>;

/// What a node inherits from the nodes above it.
#[derive(Clone)]
struct Context {
    /// What the constraints of those nodes demand of this one.
    inherited: ConstraintRule,
    /// The node's `REQUIRED VALUES`.
    required: ConstraintRule,
    default: Option<Value>,
    /// Whether an enclosing list with the same path has already used the `SIZE` clause.
    is_sized: bool,
    never_empty: bool,
}

impl Default for Context {
    fn default() -> Self {
        Self {
            inherited: ConstraintRule::All,
            required: ConstraintRule::All,
            default: None,
            is_sized: false,
            never_empty: false,
        }
    }
}

impl Context {
    /// The values that the node may take, and that every element must support.
    fn inherited_and_required(&self) -> ConstraintRule {
        narrow::all_of([self.inherited.clone(), self.required.clone()])
    }

    fn of_field(field: &Field) -> Self {
        let required = if field.required.is_empty() {
            ConstraintRule::All
        } else {
            ConstraintRule::Union(field.required.iter().copied().map(ConstraintRule::Includes).collect())
        };
        Self { required, default: field.default.clone(), ..Self::default() }
    }
}

/// Something that happened while a subtree was built. If the subtree is then left out, its entries are removed.
enum LogEntry {
    /// The clause with this index had an effect.
    Applied(usize),
    /// The same for a clause by type. It names no node, so it makes no optional component present.
    AppliedByType(usize),
    Decided(Decision),
    /// A leaf took the stand-in with this serial number.
    StandIn(usize),
}

struct Builder<'b> {
    scope: LineScope<'b>,
    model: &'b Model,
    form: &'b Form,
    settings: &'b Settings,
    tree: &'b mut Tree,
    clauses: Clauses<'b>,
    path: Vec<Name>,
    /// The structures being unfolded, outermost first.
    open: Vec<ShapeId>,
    governors: FixedGovernors,
    /// A cache of the components of each record that hold governors.
    keys: FxHashMap<ShapeId, Vec<Key<'b>>>,
    log: Vec<LogEntry>,
    /// The nodes that have no value because a clause breaks a relation there.
    broken_relations: Vec<NoValue>,
    /// The path of a record that stands for a made-up row, because its object set has none.
    made_up_row: Option<Vec<Name>>,
    /// A cache of the stand-ins of the leaf types that nothing narrows.
    stand_ins: FxHashMap<TypeId, Arc<Domain>>,
    /// A cache of the values of the finite leaf types that nothing narrows.
    plain: FxHashMap<TypeId, Arc<Domain>>,
    /// How many nodes have been made, including those that were left out again.
    work: usize,
    /// How many leaves have taken a stand-in. This gives each its serial number.
    stand_ins_made: usize,
    /// The serial number of the stand-in that gets a second value.
    doubled: Option<usize>,
    /// Inside an element of a made-up list, how many different values a number or string is to take.
    different_wanted: Option<usize>,
    /// Whether an error has asked for a clause.
    has_asked_for_clause: Cell<bool>,
    /// The leaves that need a clause, while they are being listed for that error.
    missing: Option<Vec<MissingLeaf>>,
}

impl Builder<'_> {
    fn node(&mut self, ty: TypeId, context: &Context) -> NodeOutcome {
        let schema = &self.model.schema;
        let mark = self.log.len();
        self.charge(1)?;
        if let Some(cause) = schema.fault(ty) {
            let reached = format!(
                "the plan reaches it{}",
                if self.path.is_empty() { String::new() } else { format!(" at `{}`", path_text(&self.path)) }
            );
            return Err(cause.clone().related(&self.form.span, reached));
        }
        let narrowing = narrow::all_of([context.inherited.clone(), self.limits(ty)?]);
        let context = Context { inherited: narrowing, ..context.clone() };
        let mut built = match self.related(ty, &context)? {
            Some(related) => related,
            None => match self.given_values(ty, &context, None)? {
                Some(given) => given,
                None => self.own_values(ty, &context)?,
            },
        };
        if let (Err(NoValue { why: NoValueCause::NeedsClause(..) | NoValueCause::TooDeep, .. }), Some(default)) =
            (&built, &context.default)
            && !self.has_clause_since(mark)
            && self.permits(ty, &context, default)
            && self.governors_permit(ty, default)
        {
            self.log.truncate(mark);
            built = self.stand_in(ty, &context, Domain::of_values([default.clone()]).into());
        }
        match &mut built {
            Ok(node) => {
                node.narrowing =
                    (!matches!(context.inherited, ConstraintRule::All)).then(|| Arc::new(context.inherited))
            }
            Err(lack) => {
                if let NoValueCause::BreaksRelation(..) = lack.why {
                    self.broken_relations.push(lack.clone());
                }
                self.log.truncate(mark)
            }
        }
        Ok(built)
    }

    /// Builds a node to which no clause gives values.
    fn own_values(&mut self, ty: TypeId, context: &Context) -> NodeOutcome {
        let schema = &self.model.schema;
        // A VALUE line is sent to no element, so its clauses may build a value such as an object name from its parts.
        let is_spelled_out = schema[ty].role.is_some()
            && self.form.operation.verb() == Verb::Value
            && (self.clauses.may_name(&Name::default(), ty)
                || self.clauses.have_type_inside(ty)
                || self.lists_parts_of(ty));
        match schema.kind(ty) {
            _ if schema[ty].role.is_some() && !is_spelled_out => self.simple(ty, context),
            Kind::Record { .. } => self.unfolding(ty, |builder| builder.record(ty, context, None)),
            Kind::Choice(_) => self.unfolding(ty, |builder| builder.choice(ty, context)),
            &Kind::List { element, is_set } => self.unfolding(ty, |builder| builder.list(ty, element, is_set, context)),
            _ if let Some(contained) = schema.contained(ty) => self.contents(ty, contained.ty, context),
            _ => self.simple(ty, context),
        }
    }

    /// Calls `unfold` to build a structured type, unless that would exceed `DEPTH` or the limit on nesting.
    fn unfolding(&mut self, ty: TypeId, unfold: impl FnOnce(&mut Self) -> NodeOutcome) -> NodeOutcome {
        let shape = self.model.schema[ty].shape;
        if self.open.iter().filter(|&&open| open == shape).count() >= self.settings.depth.unwrap_or(2) {
            return Ok(Err(self.lack(NoValueCause::TooDeep)));
        }
        if self.open.len() >= MAX_NESTING {
            return Err(self.error(Topic::Limit, format!("the type nests deeper than the limit of {MAX_NESTING}")));
        }
        self.open.push(shape);
        let built = unfold(self);
        self.open.pop();
        built
    }

    /// Builds a component or an alternative of `parent`. If `member` is `None`, it builds a list's element.
    fn part(&mut self, parent: TypeId, context: &Context, member: Option<&Component>, ty: TypeId) -> NodeOutcome {
        let inner = self.context_of_part(parent, context, member);
        self.path.extend(member.map(|member| self.segment(parent, member)));
        let built = self.node(ty, &inner);
        self.path.truncate(self.path.len() - usize::from(member.is_some()));
        built
    }

    /// The name that a member of `parent` has in paths.
    fn segment(&self, parent: TypeId, member: &Component) -> Name {
        let schema = &self.model.schema;
        schema.row_name(schema.kind(parent), member, &self.governors).unwrap_or(&member.name).clone()
    }

    fn context_of_part(&self, parent: TypeId, context: &Context, member: Option<&Component>) -> Context {
        let schema = &self.model.schema;
        let name = member.map(|member| &member.name);
        let part = name.map_or(Part::Element, |name| Part::Member(name));
        let own_default = member.and_then(|member| schema.default_of(member));
        let mut inner = Context {
            inherited: narrow::project(schema, parent, &narrow::rule_of(schema, parent, &context.inherited), part),
            required: narrow::project(schema, parent, &context.required, part),
            default: own_default.or_else(|| context.default.as_ref()?.member(name?)).cloned(),
            is_sized: name.is_none(),
            never_empty: false,
        };
        if let Some(field) = name.and_then(|name| self.created_field(parent, name)) {
            inner = Context::of_field(field);
        }
        inner
    }

    /// The attribute that a component stands for, at the root of a CREATE.
    fn created_field(&self, record: TypeId, name: &Name) -> Option<&'_ Field> {
        let Operation::Create(class) = self.form.operation else { return None };
        let mut fields = self.model.record_fields(class);
        fields
            .find(|(member, _)| member.name == *name)
            .map(|(_, field)| field)
            .filter(|_| Some(record) == self.form.syntax)
    }

    fn leaf(&mut self, ty: TypeId, domain: impl Into<Arc<Domain>>) -> Result<Node, NoValue> {
        let domain = domain.into();
        if num_traits::Zero::is_zero(domain.size()) {
            Err(self.lack(NoValueCause::Impossible))
        } else {
            Ok(Node::new(self.tree, ty, Shape::Leaf(domain)))
        }
    }

    fn lack(&self, why: NoValueCause) -> NoValue {
        NoValue { path: self.path.clone(), why }
    }

    fn has_clause_since(&self, mark: usize) -> bool {
        self.clause_since(mark).is_some()
    }

    /// The first clause that had an effect since the log had this length.
    fn clause_since(&self, mark: usize) -> Option<usize> {
        self.log[mark..]
            .iter()
            .find_map(|entry| if let LogEntry::Applied(clause) = entry { Some(*clause) } else { None })
    }

    /// Records a [`Decision`] about the current node.
    fn decide(&mut self, what: impl FnOnce(&Self) -> String) {
        /// Nobody reads more than this, and a huge tree would spend its time on formatting them.
        const MOST_LOGGED: usize = 20_000;
        if self.log.len() < MOST_LOGGED {
            let path = if self.path.is_empty() { "the value".to_owned() } else { path_text(&self.path) };
            self.log.push(LogEntry::Decided(Decision {
                line: self.form.operation.name(self.model).to_owned(),
                path,
                what: what(self),
            }));
        }
    }

    /// Records that the member `name` is left out. If `name` is `None`, it records that the current list stays empty.
    fn left_out(&mut self, name: Option<&Name>, lack: &NoValue) {
        self.path.extend(name.cloned());
        self.decide(|builder| {
            let inner = lack.path.get(builder.path.len()..).filter(|inner| !path_text(*inner).is_empty());
            let subject = inner
                .map_or(if name.is_some() { "it".to_owned() } else { "an element".to_owned() }, |inner| {
                    format!("`{}`", path_text(inner))
                });
            let outcome = if name.is_some() { "is left out" } else { "stays empty" };
            match &lack.why {
                NoValueCause::NeedsClause(what, _) => {
                    format!("{outcome}: {subject} is {what}, which only a clause can give")
                }
                NoValueCause::TooDeep => {
                    format!("{outcome}: it would nest deeper than DEPTH {}", builder.settings.depth.unwrap_or(2))
                }
                NoValueCause::EmptyObjectSet => format!("{outcome}: the object set of {subject} is empty"),
                NoValueCause::Impossible | NoValueCause::NotInObjectSet => {
                    format!("{outcome}: the constraints leave {subject} no value")
                }
                NoValueCause::Emptied(clause)
                | NoValueCause::BreaksRelation(clause, _)
                | NoValueCause::LacksElement(clause, _) => {
                    format!("{outcome}: ({}) leaves {subject} no value", builder.clauses[*clause].inside)
                }
            }
        });
        self.path.truncate(self.path.len() - usize::from(name.is_some()));
    }

    /// The error for a node that has no value and cannot be left out.
    fn explain(&self, lack: &NoValue) -> Diagnostic {
        let subject = if path_text(&lack.path).is_empty() {
            format!("`{}`", self.form.operation.name(self.model))
        } else {
            format!("`{}`", path_text(&lack.path))
        };
        let selector = lack.path.iter().filter(|name| !is_position(name)).tail(2).map(|name| &**name).join(".");
        match &lack.why {
            NoValueCause::NeedsClause(what, example) => {
                self.has_asked_for_clause.set(true);
                let clause = [&selector, *example].iter().filter(|part| !part.is_empty()).join(" ");
                let message = format!("{subject} needs a clause: it is {what}, and Specline never invents one");
                let error = self.error(Topic::Meaning, message).hint(format!("give it, as in `({clause})`"));
                if self.form.is_message() && example.starts_with('/') {
                    error.hint(format!("or give its parts by their own names, as in `({selector}.type {{ 2 5 4 3 }})`"))
                } else {
                    error
                }
            }
            NoValueCause::TooDeep => self
                .error(Topic::Meaning, format!("the test has no case: {subject} must nest deeper than allowed"))
                .hint("raise the test's `DEPTH`"),
            NoValueCause::Impossible => {
                self.error(Topic::Meaning, format!("the test has no case: the constraints leave {subject} no value"))
            }
            NoValueCause::NotInObjectSet | NoValueCause::EmptyObjectSet => {
                self.error(Topic::Meaning, format!("the test has no case: the object set has no row for {subject}"))
            }
            NoValueCause::BreaksRelation(clause, demand) => {
                let message = format!("this clause breaks a relation: {demand}");
                let error = Diagnostic::error(Topic::Value, &self.clauses[*clause].inside.span(), message);
                if self.form.is_message() {
                    error
                } else {
                    error.hint("to test that it is refused, add `EXPECT ERROR ANY`")
                }
            }
            NoValueCause::LacksElement(clause, name) => {
                let message = format!("this clause leaves out `{name}`, which is a mandatory element of {subject}");
                Diagnostic::error(Topic::Value, &self.clauses[*clause].inside.span(), message)
                    .hint("`VALUES INVALID` makes a case without each mandatory element")
            }
            NoValueCause::Emptied(clause) => Diagnostic::error(
                Topic::Meaning,
                &self.clauses[*clause].inside.span(),
                format!("the test has no case: this clause leaves {subject} no value"),
            ),
        }
    }

    fn error(&self, topic: Topic, message: String) -> Diagnostic {
        Diagnostic::error(topic, &self.form.span, message)
    }

    /// Counts nodes that are about to be made, and fails if there are too many. Nodes that are left out again count
    /// too.
    fn charge(&mut self, nodes: usize) -> Outcome<()> {
        self.work = self.work.saturating_add(nodes);
        if self.tree.len().saturating_add(nodes) <= MAX_NODES && self.work <= 2 * MAX_NODES {
            return Ok(());
        }
        let place = if self.path.is_empty() {
            String::new()
        } else {
            format!(", at `{}`", self.path.iter().take(8).format("."))
        };
        let error = self.error(Topic::Limit, format!("{TOO_MANY_NODES} of {MAX_NODES}{place}"));
        let hint = "leave parts out with `OTHERS ABSENT` or `(name ABSENT)`, shorten lists with `(name SIZE 1)`, end \
                    recursion with `DEPTH 1`, or fix a part's value";
        Err(error.hint(hint))
    }
}
