//! Decides about the components whose presence depends on that of others.

use specline_asn1::{Component, ConstraintRule, Name, Presence, TypeId};
use specline_case::Phase;
use specline_source::Outcome;
use specline_space::Formula;

use super::{Builder, Context};
use crate::logic::{FormulaBuilder, demands};
use crate::tree::{Node, Shape};

type Parts = Vec<(Name, Node)>;

impl Builder<'_> {
    /// Whether the line sends mandatory additions unless it says otherwise. A SETUP or TEARDOWN line must have one
    /// value, and a line that is to be refused might be valid without the addition.
    pub(super) fn keeps_additions(&self) -> bool {
        self.form.phase != Phase::Main || self.form.expects_error()
    }

    /// Whether a clause makes an addition absent that `member` cannot be sent without.
    pub(super) fn lacks_due_addition(&mut self, record: TypeId, member: &Component) -> bool {
        let members = self.model.schema.kind(record).members();
        let Some(held) = members.iter().position(|own| own.is_addition && own.name == member.name) else {
            return false;
        };
        (0..members.len()).any(|due| demands(members, held, due) && self.is_stated_absent(&members[due]))
    }

    fn is_stated_absent(&mut self, member: &Component) -> bool {
        matches!(self.presence(&member.name), Some((false, _)))
    }

    /// Builds a record from its parts. Of those that `OTHERS ABSENT` left out, it first puts back the ones that the
    /// record cannot do without.
    pub(super) fn finish_record(&mut self, ty: TypeId, context: &Context, mut parts: Parts) -> Outcome<Node> {
        if !self.settings.others_absent {
            return Ok(Node::new(self.tree, ty, Shape::Record(parts)));
        }
        let members = self.model.schema.kind(ty).members();
        let is_in = |parts: &Parts, member: &Component| parts.iter().any(|(name, _)| *name == member.name);
        let mut wanted = vec![];
        for (index, member) in members.iter().enumerate().filter(|(_, member)| member.is_addition) {
            let is_unnamed_default =
                matches!(member.presence, Presence::Default(_)) && !self.clauses.may_name(&member.name, member.ty);
            if is_in(&parts, member) && !is_unnamed_default {
                wanted.push(index);
            }
        }
        for (due, member) in members.iter().enumerate() {
            if !is_in(&parts, member)
                && wanted.iter().any(|&held| demands(members, held, due))
                && let Some(mut node) = self.left_out_part(ty, context, member)?
            {
                if !self.keeps_additions() {
                    let row = node.row.take();
                    node = Node { row, ..Node::new(self.tree, member.ty, Shape::Optional(Box::new(node))) };
                }
                insert(members, &mut parts, member, node);
            }
        }
        let mut record = Node::new(self.tree, ty, Shape::Record(parts));
        // A constraint such as "this one or that one" demands a component, but none in particular. Take the first that
        // will do.
        for member in members.iter().filter(|member| member.presence == Presence::Optional) {
            if self.form.expects_error() || !self.is_impossible(&record, context) {
                break;
            }
            let Shape::Record(parts) = &record.shape else { break };
            let mark = self.log.len();
            if !is_in(parts, member)
                && let Some(node) = self.left_out_part(ty, context, member)?
                && let Shape::Record(mut parts) = record.duplicate(self.tree).shape
            {
                insert(members, &mut parts, member, node);
                let fuller = Node::new(self.tree, ty, Shape::Record(parts));
                if self.is_impossible(&fuller, context) {
                    self.log.truncate(mark);
                } else {
                    record = fuller;
                }
            }
        }
        Ok(record)
    }

    fn left_out_part(&mut self, record: TypeId, context: &Context, member: &Component) -> Outcome<Option<Node>> {
        if self.is_stated_absent(member) {
            return Ok(None);
        }
        let schema = &self.model.schema;
        let row = schema.row_name(schema.kind(record), member, &self.governors).cloned();
        Ok(self.part(record, context, Some(member), member.ty)?.ok().map(|node| Node { row, ..node }))
    }

    /// Whether it is plain that the constraints on a record forbid all its values.
    fn is_impossible(&self, record: &Node, context: &Context) -> bool {
        let logic = FormulaBuilder::new(self.model, &[]);
        let forbids = |rule: &ConstraintRule| matches!(logic.meets(record, rule), Ok(Formula::Const(false)));
        forbids(&ConstraintRule::Includes(record.ty)) || forbids(&context.inherited)
    }
}

/// Adds a part at its place in the type's order.
fn insert(members: &[Component], parts: &mut Parts, member: &Component, node: Node) {
    parts.push((member.name.clone(), node));
    parts.sort_by_cached_key(|(name, _)| members.iter().position(|own| own.name == *name));
}
