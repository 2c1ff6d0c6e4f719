//! What a spec-line adds to value notation: filters, `TESTER`, and the replies to earlier lines.

use std::sync::Arc;

use specline_asn1::notation::NameScope;
use specline_asn1::{Deferred, Role, Schema, TypeId, Value};
use specline_gdmo::Model;
use specline_source::Input;
use specline_source::parse::{Parsed, expected};

use crate::{Form, Reference, filter, fit};

/// The names that a value in a spec-line can use.
#[derive(Clone, Copy)]
pub struct LineScope<'s> {
    /// The definitions.
    pub model: &'s Model,
    /// The lines before this one.
    pub earlier: &'s [Arc<Form>],
}

impl NameScope for LineScope<'_> {
    fn schema(&self) -> &Schema {
        &self.model.schema
    }

    fn starts_reference(&self, input: Input<'_>) -> bool {
        self.model.scope().starts_reference(input)
    }

    fn reference<'a>(&mut self, input: Input<'a>, wanted: Option<TypeId>) -> Parsed<'a, (TypeId, Value)> {
        self.model.scope().reference(input, wanted)
    }

    fn ty<'a>(&mut self, input: Input<'a>) -> Parsed<'a, TypeId> {
        self.model.scope().ty(input)
    }

    fn own_notation<'a>(&mut self, ty: TypeId, input: Input<'a>) -> Option<Parsed<'a, Value>> {
        let schema = &self.model.schema;
        match schema[ty].role {
            Some(Role::Filter) if input.is("FILTER") => return Some(filter::read(*self, ty, input.skip(1))),
            Some(Role::Title) if input.is(Deferred::TESTER) => {
                return Some(Ok((input.skip(1), Value::Deferred(Deferred::Tester))));
            }
            _ => {}
        }
        if input.skip(1).is(".") && input.skip(2).is("REPLY") {
            return Some(Reference::read(self.model, self.earlier, input)?.and_then(|(rest, reference)| {
                match reference.types.iter().find_map(|&source| fit(schema, ty, source)) {
                    Some(alternatives) => Ok((rest, reference.deferred().within(&alternatives))),
                    None => expected(input, "a reply whose type fits here"),
                }
            }));
        }
        self.model.scope().own_notation(ty, input)
    }

    fn ignores_case(&self) -> bool {
        true
    }
}
