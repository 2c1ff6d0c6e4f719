//! Lists the CHOICE alternatives in a type, each by its path.

use specline_asn1::{ConstraintRule, Kind, Name, Schema, ShapeId, TypeId, Value};
use specline_source::MAX_NESTING;

/// How many parts of one type are searched. A type of a few lines can have more paths than fit in memory.
pub(crate) const MOST_PARTS: usize = 10_000;

#[derive(Default)]
pub(crate) struct Alternatives {
    pub paths: Vec<Vec<Name>>,
    /// Whether the search stopped at [`MOST_PARTS`].
    pub is_cut: bool,
}

struct Search<'s> {
    schema: &'s Schema,
    found: Alternatives,
    parts: usize,
    path: Vec<Name>,
    /// The structures around the present part. A recursive type is not entered again.
    enclosing: Vec<ShapeId>,
}

pub(crate) fn alternatives(schema: &Schema, ty: TypeId) -> Alternatives {
    let mut search = Search { schema, found: Alternatives::default(), parts: 0, path: vec![], enclosing: vec![] };
    search.visit(ty);
    search.found
}

impl Search<'_> {
    fn visit(&mut self, ty: TypeId) {
        let schema = self.schema;
        // The forms of an object's name or of a filter belong to CMIP, and not to the model.
        if schema[ty].role.is_some() || self.enclosing.contains(&schema[ty].shape) {
            return;
        }
        self.parts += 1;
        if self.parts > MOST_PARTS || self.enclosing.len() > MAX_NESTING {
            self.found.is_cut = true;
            return;
        }
        self.enclosing.push(schema[ty].shape);
        let kind = schema.kind(ty);
        let is_choice = matches!(kind, Kind::Choice(_));
        if let Some(element) = schema.inner_level(ty) {
            self.visit(element);
        }
        for member in kind.members().iter().filter(|member| may_hold(schema, ty, is_choice, &member.name)) {
            self.path.push(member.name.clone());
            if is_choice {
                self.found.paths.push(self.path.clone());
            }
            self.visit(member.ty);
            self.path.pop();
        }
        self.enclosing.pop();
    }
}

/// Whether the constraints of a type let a value hold the member of this name.
fn may_hold(schema: &Schema, ty: TypeId, is_choice: bool, name: &Name) -> bool {
    schema.kind(ty).member(name).is_some()
        && schema.constraints(ty).all(|constraint| permits(schema, &constraint.rule, is_choice, name))
}

fn permits(schema: &Schema, rule: &ConstraintRule, is_choice: bool, name: &Name) -> bool {
    let of = |rule| permits(schema, rule, is_choice, name);
    match rule {
        ConstraintRule::Union(rules) => rules.iter().any(of),
        ConstraintRule::Intersection(rules) => rules.iter().all(of),
        ConstraintRule::Except(kept, _) => of(kept),
        ConstraintRule::Extensible(root, additions) => of(root) || of(additions),
        ConstraintRule::Includes(other) => may_hold(schema, *other, is_choice, name),
        ConstraintRule::Value(Value::Choice(own, _)) => own == name,
        ConstraintRule::Components(rules) => rules.iter().all(|rule| match rule.present {
            Some(false) => rule.name != *name,
            Some(true) => !is_choice || rule.name == *name,
            None => true,
        }),
        _ => true,
    }
}
