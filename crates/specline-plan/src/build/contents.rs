//! Builds the node of a string whose type says `CONTAINING`.

use specline_asn1::{Open, TypeId, Value};
use specline_case::notation::Aspect;
use specline_source::{Diagnostic, Topic};

use super::clauses::has_size;
use super::{Builder, Context, NodeOutcome};
use crate::narrow;
use crate::tree::{Node, Shape};

impl Builder<'_> {
    /// Builds a string of type `ty` that holds a value of `inner`. The value has the same path as the string.
    pub(super) fn contents(&mut self, ty: TypeId, inner: TypeId, context: &Context) -> NodeOutcome {
        let schema = &self.model.schema;
        let is_listed = narrow::listed(schema, &narrow::rule_of(schema, ty, &context.inherited)).is_some();
        if is_listed || schema.fault(inner).is_some() {
            return self.simple(ty, context);
        }
        let sizes = self.clauses.at(&self.path, |aspect| matches!(aspect, Aspect::Size(_)));
        if let Some(&clause) = sizes.first().filter(|_| !context.is_sized) {
            let is_for_contents = schema
                .levels(inner)
                .any(|level| has_size(schema.kind(level)) || matches!(schema.kind(level), specline_asn1::Kind::Open));
            if !is_for_contents && self.form.expects_error() {
                return self.simple(ty, context);
            }
            if !is_for_contents {
                let message = format!("the {} inside this string decides its size", schema.type_name(inner));
                let error = Diagnostic::error(Topic::Meaning, &self.clauses[clause].inside.span(), message);
                return Err(error.hint("to keep only the contents whose encoding has such a size, write `LIMITS SIZE`"));
            }
        }
        let default = match &context.default {
            Some(Value::Open(Open::Typed(_, default))) => Some(Value::clone(default)),
            _ => None,
        };
        let inside = Context { default, is_sized: context.is_sized, ..Context::default() };
        let built = self.unfolding(ty, |builder| builder.node(inner, &inside))?;
        Ok(built.map(|node| Node::new(self.tree, ty, Shape::Open(Box::new(node)))))
    }
}
