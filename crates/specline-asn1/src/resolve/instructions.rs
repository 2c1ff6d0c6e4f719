//! Encoding instructions (X.680 clauses 31 and 54). Those for XER, JER and the like mean nothing to the encodings that
//! Specline has. Those for PER (X.695) would change the bits, so a type that has one cannot be used with PER.

use specline_source::{Diagnostic, Outcome, Span, Topic};

use super::{Env, Resolver};
use crate::ast::{self, Instruction};
use crate::{Encoding, Schema, TypeId};

impl Resolver {
    /// Gives `ty`, the type that `written` stands for, the instructions that apply to it.
    pub(super) fn instructed(&mut self, ty: TypeId, written: &ast::Type, env: &Env) -> Outcome<TypeId> {
        let module = &self.library[env.module].module;
        let mut for_per = module.per_section.clone();
        for Instruction { span, encoding } in &written.instructions {
            match encoding.as_ref().or(module.instructions.as_ref()).map(Span::text) {
                Some("PER") => for_per = Some(span.clone()),
                None | Some("TAG") => return Err(not_a_tag(span)),
                Some(_) => {}
            }
        }
        let Some(span) = for_per else { return Ok(ty) };
        let message = "Specline does not apply encoding instructions, so the types that this is for cannot use PER";
        self.problems.push(Diagnostic::warning(Topic::Meaning, &span, message));
        self.schema.has_per_instructions = true;
        Ok(self.derived(ty, |ty| ty.per_instruction = Some(span)))
    }
}

fn not_a_tag(span: &Span) -> Diagnostic {
    Diagnostic::error(Topic::Syntax, span, "this is not a tag")
        .hint("a tag is a number, with `APPLICATION`, `PRIVATE`, `UNIVERSAL` or nothing before it")
        .hint("an encoding instruction begins with its encoding, as in `[XER: ATTRIBUTE]`")
}

impl Schema {
    /// An instruction in `ty` or in its parts that would change its values in this encoding, and that Specline does
    /// not apply.
    #[inline]
    pub fn unapplied_instruction(&self, encoding: Encoding, ty: TypeId) -> Option<&Span> {
        let is_per = matches!(encoding, Encoding::AlignedPer | Encoding::UnalignedPer);
        if !is_per || !self.has_per_instructions {
            return None;
        }
        let direct = |ty| self.find_within(ty, |part| self[part].per_instruction.is_some());
        let in_table = |open| self.column_types(open).find_map(direct);
        let found = direct(ty).or_else(|| in_table(self.find_within(ty, |part| in_table(part).is_some())?))?;
        self[found].per_instruction.as_ref()
    }
}
