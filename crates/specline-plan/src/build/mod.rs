//! Unfolds a line's type into its sequence-choice tree, as the clauses say and, where they are silent, as docs/plans.md
//! does.

mod clauses;
mod leaf;
mod set;
mod structure;
mod values;

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_asn1::{Cell, Component, Governor, Kind, Name, Rule, ShapeId, TypeId, Value};
use specline_case::notation::Clause;
use specline_case::{Form, LineScope, Operation, Verb};
use specline_gdmo::{Field, Model};
use specline_source::{Diagnostic, MAX_NESTING, Outcome, Topic};
use specline_space::Tree;

use self::clauses::Clauses;
pub(crate) use self::set::SetReader;
use crate::domain::Domain;
use crate::narrow::{self, Part};
use crate::syntax::Settings;
use crate::test::Decision;
use crate::tree::{Node, Shape};

/// The most nodes that the trees of one test may have.
pub(crate) const MAX_NODES: usize = 1_000_000;

/// A line's tree, with what was decided and what is doubtful in it.
pub(crate) struct Built {
    pub root: Node,
    pub decisions: Vec<Decision>,
    pub warnings: Vec<Diagnostic>,
    /// The numbers of the stand-ins in it.
    stand_ins: Vec<usize>,
}

/// A line whose tree is to be built.
#[derive(Clone, Copy)]
pub(crate) struct Request<'r> {
    pub scope: LineScope<'r>,
    pub form: &'r Form,
    /// The type of its value.
    pub root: TypeId,
    pub clauses: &'r [Clause],
    pub settings: &'r Settings,
    /// Whether one value is too few, because the element may hold it already and the line would then show nothing.
    pub needs_two_values: bool,
}

pub(crate) fn build(request: Request<'_>, tree: &mut Tree) -> Outcome<Built> {
    /// How many stand-ins of one line are asked for a second value.
    const MOST_ATTEMPTS: usize = 16;
    let has_one_value =
        |built: &Built| !built.root.any(&|node| node.options() > 1u8.into() || !node.references().is_empty());
    let plain = unfold(request, None, tree)?;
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

/// `doubled` is the number of the stand-in that takes a second value.
fn unfold(request: Request<'_>, doubled: Option<usize>, tree: &mut Tree) -> Outcome<Built> {
    let Request { scope, form, root, clauses, settings, .. } = request;
    let model = scope.model;
    let clauses = Clauses::new(scope, root, form, clauses)?;
    let (path, open, governors, log) = (vec![], vec![], vec![], vec![]);
    let mut builder = Builder {
        scope,
        model,
        form,
        settings,
        tree,
        clauses,
        path,
        open,
        governors,
        log,
        stand_ins: FxHashMap::default(),
        plain: FxHashMap::default(),
        work: 0,
        stand_ins_made: 0,
        doubled,
    };
    let field = form
        .operation
        .class()
        .zip(form.operation.attribute())
        .and_then(|(class, attribute)| model[class].field(attribute));
    let never_empty = matches!(form.operation.verb(), Verb::Action | Verb::Add | Verb::Remove);
    let context = Context { never_empty, ..field.map(Context::of_field).unwrap_or_default() };
    let root = match builder.node(root, &context)? {
        Ok(root) => root,
        Err(lack) => return Err(builder.explain(&lack)),
    };
    let applied = builder
        .log
        .iter()
        .filter_map(|entry| if let Entry::Applied(clause) = entry { Some(*clause) } else { None })
        .collect_vec();
    let warnings = builder.clauses.unused(&applied)?;
    let stand_ins = builder
        .log
        .iter()
        .filter_map(|entry| if let Entry::StandIn(number) = entry { Some(*number) } else { None })
        .collect();
    let decisions = builder
        .log
        .into_iter()
        .filter_map(|entry| if let Entry::Decided(decision) = entry { Some(decision) } else { None });
    Ok(Built { root, decisions: decisions.unique().collect(), warnings, stand_ins })
}

/// Why a node has no value. Whatever holds it leaves it out if it can.
#[derive(Clone)]
struct Lack {
    path: Vec<Name>,
    why: Why,
}

#[derive(Clone)]
enum Why {
    /// Its values are never invented; with a description, and an example of one.
    NeedsClause(&'static str, &'static str),
    TooDeep,
    /// Its type leaves no value.
    Impossible,
    /// This clause leaves none.
    Emptied(usize),
}

type Outcomes = Outcome<Result<Node, Lack>>;

/// What the nodes above tell a node.
#[derive(Clone)]
struct Context {
    /// What their constraints demand of it.
    inherited: Rule,
    /// Its `REQUIRED VALUES`.
    required: Rule,
    default: Option<Value>,
    /// Whether a list above it at the same path took the `SIZE` clause.
    is_sized: bool,
    never_empty: bool,
}

impl Default for Context {
    fn default() -> Self {
        Self { inherited: Rule::All, required: Rule::All, default: None, is_sized: false, never_empty: false }
    }
}

impl Context {
    /// The values that it may take and that every element must support.
    fn inherited_and_required(&self) -> Rule {
        narrow::all_of([self.inherited.clone(), self.required.clone()])
    }

    fn of_field(field: &Field) -> Self {
        let required = if field.required.is_empty() {
            Rule::All
        } else {
            Rule::Union(field.required.iter().copied().map(Rule::Includes).collect())
        };
        Self { required, default: field.default.clone(), ..Self::default() }
    }
}

/// What happened in the subtrees that are kept. Leaving one out cuts the log back.
enum Entry {
    Applied(usize),
    Decided(Decision),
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
    /// The components whose values decide the types of others, in the records being unfolded.
    governors: Vec<(Name, TypeId, Value)>,
    log: Vec<Entry>,
    /// The stand-ins of leaves that nothing narrows.
    stand_ins: FxHashMap<TypeId, Arc<Domain>>,
    /// The values of the other such leaves.
    plain: FxHashMap<TypeId, Arc<Domain>>,
    work: usize,
    /// How many leaves have taken a stand-in, which numbers them.
    stand_ins_made: usize,
    /// The one of them that takes a second value.
    doubled: Option<usize>,
}

impl Builder<'_> {
    fn node(&mut self, ty: TypeId, context: &Context) -> Outcomes {
        let (schema, mark) = (&self.model.schema, self.log.len());
        self.charge(1)?;
        if let Some(cause) = schema.fault(ty) {
            let reached = format!(
                "the plan reaches it{}",
                if self.path.is_empty() { String::new() } else { format!(" at `{}`", self.path.join(".")) }
            );
            return Err(cause.clone().related(&self.form.span, reached));
        }
        let settled = self.settled(ty);
        let narrowing = narrow::all_of([context.inherited.clone(), self.limits(ty)?]);
        let context = Context { inherited: narrowing, ..context.clone() };
        let mut built = match (self.given_values(ty, &context, settled.as_ref())?, settled) {
            (Some(given), _) => given,
            (None, Some(Cell::Value(only))) => self.leaf(ty, Domain::of_values([only])),
            (None, Some(Cell::Type(syntax))) => {
                let inner = self.unfolding(ty, |builder| builder.node(syntax, &Context::default()))?;
                inner.map(|inner| Node::new(self.tree, ty, Shape::Open(Box::new(inner))))
            }
            (None, None) => self.own_values(ty, &context)?,
        };
        if let (Err(Lack { why: Why::NeedsClause(..) | Why::TooDeep, .. }), Some(default)) = (&built, &context.default)
            && !self.has_clause_since(mark)
            && self.permits(ty, &context, default)
        {
            self.log.truncate(mark);
            built = self.stand_in(ty, &context, Domain::of_values([default.clone()]).into());
        }
        match &mut built {
            Ok(node) => node.narrowing = (!matches!(context.inherited, Rule::All)).then(|| Arc::new(context.inherited)),
            Err(_) => self.log.truncate(mark),
        }
        Ok(built)
    }

    fn own_values(&mut self, ty: TypeId, context: &Context) -> Outcomes {
        let schema = &self.model.schema;
        // No element gets a bare value, so there a plan may build a name from its parts.
        let is_spelled_out = schema[ty].role.is_some()
            && self.form.operation.verb() == Verb::Value
            && self.clauses.may_name(&Name::default(), ty);
        match schema.kind(ty) {
            _ if schema[ty].role.is_some() && !is_spelled_out => self.simple(ty, context),
            Kind::Record { .. } => self.unfolding(ty, |builder| builder.record(ty, context)),
            Kind::Choice(_) => self.unfolding(ty, |builder| builder.choice(ty, context)),
            &Kind::List { element, is_set } => self.unfolding(ty, |builder| builder.list(ty, element, is_set, context)),
            _ => self.simple(ty, context),
        }
    }

    fn unfolding(&mut self, ty: TypeId, unfold: impl FnOnce(&mut Self) -> Outcomes) -> Outcomes {
        let shape = self.model.schema[ty].shape;
        if self.open.iter().filter(|&&open| open == shape).count() >= self.settings.depth.unwrap_or(2) {
            return Ok(Err(self.lack(Why::TooDeep)));
        }
        if self.open.len() >= MAX_NESTING {
            return Err(self.error(Topic::Limit, format!("the type nests deeper than the limit of {MAX_NESTING}")));
        }
        self.open.push(shape);
        let built = unfold(self);
        self.open.pop();
        built
    }

    /// Builds a component or an alternative, or with none an element.
    fn part(&mut self, parent: TypeId, context: &Context, member: Option<&Component>, ty: TypeId) -> Outcomes {
        let (schema, name) = (&self.model.schema, member.map(|member| &member.name));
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
        self.path.extend(name.cloned());
        let built = self.node(ty, &inner);
        self.path.truncate(self.path.len() - usize::from(name.is_some()));
        built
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

    fn settled(&self, ty: TypeId) -> Option<Cell> {
        let schema = &self.model.schema;
        let (first, path) = schema.governor_path(ty).split_first()?;
        let (_, governor, value) = self.governors.iter().rfind(|(name, ..)| name == first)?;

        let mut governor = Governor { ty: *governor, value };
        for name in path {
            governor = Governor { ty: schema.kind(governor.ty).member(name)?.ty, value: governor.value.member(name)? };
        }
        schema.settled_by(ty, governor)
    }

    fn leaf(&mut self, ty: TypeId, domain: impl Into<Arc<Domain>>) -> Result<Node, Lack> {
        let domain = domain.into();
        if num_traits::Zero::is_zero(domain.size()) {
            Err(self.lack(Why::Impossible))
        } else {
            Ok(Node::new(self.tree, ty, Shape::Leaf(domain)))
        }
    }

    fn lack(&self, why: Why) -> Lack {
        Lack { path: self.path.clone(), why }
    }

    fn has_clause_since(&self, mark: usize) -> bool {
        self.log[mark..].iter().any(|entry| matches!(entry, Entry::Applied(_)))
    }

    fn decide(&mut self, what: impl FnOnce(&Self) -> String) {
        /// Nobody reads more, and a huge tree would spend its time wording them.
        const MOST_LOGGED: usize = 20_000;
        if self.log.len() < MOST_LOGGED {
            let path = if self.path.is_empty() { "the value".to_owned() } else { self.path.join(".") };
            self.log.push(Entry::Decided(Decision {
                line: self.form.operation.name(self.model).to_owned(),
                path,
                what: what(self),
            }));
        }
    }

    fn left_out(&mut self, name: Option<&Name>, lack: &Lack) {
        self.path.extend(name.cloned());
        self.decide(|builder| {
            let inner = lack.path.get(builder.path.len()..).filter(|inner| !inner.is_empty());
            let subject = inner
                .map_or(if name.is_some() { "it".to_owned() } else { "an element".to_owned() }, |inner| {
                    format!("`{}`", inner.join("."))
                });
            let outcome = if name.is_some() { "is left out" } else { "stays empty" };
            match &lack.why {
                Why::NeedsClause(what, _) => format!("{outcome}: {subject} is {what}, which only a clause can give"),
                Why::TooDeep => {
                    format!("{outcome}: it would nest deeper than DEPTH {}", builder.settings.depth.unwrap_or(2))
                }
                Why::Impossible => format!("{outcome}: the constraints leave {subject} no value"),
                Why::Emptied(clause) => {
                    format!("{outcome}: ({}) leaves {subject} no value", builder.clauses[*clause].inside)
                }
            }
        });
        self.path.truncate(self.path.len() - usize::from(name.is_some()));
    }

    fn explain(&self, lack: &Lack) -> Diagnostic {
        let subject = if lack.path.is_empty() {
            format!("`{}`", self.form.operation.name(self.model))
        } else {
            format!("`{}`", lack.path.join("."))
        };
        let selector = lack.path.iter().rev().take(2).rev().map(|name| &**name).join(".");
        match &lack.why {
            Why::NeedsClause(what, example) => {
                let clause = [&selector, *example].iter().filter(|part| !part.is_empty()).join(" ");
                self.error(
                    Topic::Meaning,
                    format!("{subject} needs a clause: it is {what}, and Specline never invents one"),
                )
                .hint(format!("give it, as in `({clause})`"))
            }
            Why::TooDeep => self
                .error(Topic::Meaning, format!("the test has no case: {subject} must nest deeper than allowed"))
                .hint("raise the test's `DEPTH`"),
            Why::Impossible => {
                self.error(Topic::Meaning, format!("the test has no case: the constraints leave {subject} no value"))
            }
            Why::Emptied(clause) => Diagnostic::error(
                Topic::Meaning,
                &self.clauses[*clause].inside.span(),
                format!("the test has no case: this clause leaves {subject} no value"),
            ),
        }
    }

    fn error(&self, topic: Topic, message: String) -> Diagnostic {
        Diagnostic::error(topic, &self.form.span, message)
    }

    /// Counts nodes that are about to be made, those too that will be left out again.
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
        let error = self.error(Topic::Limit, format!("the tree has more nodes than the limit of {MAX_NODES}{place}"));
        let hint = "leave parts out with `OTHERS ABSENT` or `(name ABSENT)`, shorten lists with `(name SIZE 1)`, or \
                    fix a part's value";
        Err(error.hint(hint))
    }
}
