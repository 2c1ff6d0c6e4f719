//! Checks that a decoder can tell a type's members apart by their tags (X.680 25.6, 27.3 and 29.3).
//!
//! Only the offending member is marked as broken. A plan that leaves that member out can still use the type.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_source::{Diagnostic, MAX_NESTING, Topic};

use crate::{Component, Kind, Schema, ShapeId, Tag, TypeId};

pub(super) fn check(schema: &mut Schema, problems: &mut Vec<Diagnostic>) {
    let count = schema.shapes.len() as u32;
    let mut tags = TagChecker { schema, choices: FxHashMap::default(), problems };
    for shape in 0..count {
        tags.check(ShapeId(shape), 0);
    }
}

/// What a member's encoding may begin with.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Lead {
    Tag(Tag),
    /// A type without any tag, such as `ANY`. No CHOICE may reach the same one twice, because the search through nested
    /// alternatives could then double at each level.
    Untagged(ShapeId),
}

/// What an untagged CHOICE may begin with, and how many levels of untagged CHOICE nest inside it.
#[derive(Clone)]
struct Leads {
    leads: Rc<[Lead]>,
    height: usize,
}

struct TagChecker<'a> {
    schema: &'a mut Schema,
    /// The result for each CHOICE. It is `None` while that CHOICE is being checked.
    choices: FxHashMap<ShapeId, Option<Leads>>,
    problems: &'a mut Vec<Diagnostic>,
}

impl TagChecker<'_> {
    fn check(&mut self, shape: ShapeId, depth: usize) {
        let kind = self.schema.shapes[shape.0 as usize].clone();
        let members = kind.members();
        let is_choice = matches!(kind, Kind::Choice(_));
        if members.is_empty() || is_choice && self.choices.contains_key(&shape) {
            return;
        }
        if is_choice {
            self.choices.insert(shape, None);
        }
        let in_order = matches!(kind, Kind::Record { is_set: false, .. });
        // The leads that the next member must not have, each with the index of the member that has it.
        let mut rivals = FxHashMap::<Lead, usize>::default();
        let mut height = 0;
        let mut broken = vec![];
        for (index, member) in members.iter().enumerate() {
            let Some(own) = self.leads(member.ty, depth) else {
                let message = format!(
                    "`{}` has no tag, and leads back to its own CHOICE or through more than {MAX_NESTING} others",
                    member.name
                );
                broken.push((index, Diagnostic::error(Topic::Meaning, &member.span, message)));
                continue;
            };
            let leads = own.leads.iter().copied().filter(|lead| is_choice || matches!(lead, Lead::Tag(_)));
            if let Some((lead, rival)) = leads.clone().find_map(|lead| Some((lead, *rivals.get(&lead)?))) {
                let loser = if is_choice || member.may_be_missing() { index } else { rival };
                broken.push((loser, self.clash(&members[rival], member, lead)));
            } else {
                rivals.extend(leads.map(|lead| (lead, index)));
                height = height.max(own.height + 1);
            }
            // In a SEQUENCE, a required component separates those before it from those after it.
            if in_order && !member.may_be_missing() && !rivals.is_empty() {
                rivals = FxHashMap::default();
            }
        }
        if is_choice {
            self.choices.insert(shape, Some(Leads { leads: rivals.into_keys().sorted_unstable().collect(), height }));
        }
        if !broken.is_empty() {
            self.mark_broken(shape, broken);
        }
    }

    /// The leads of a member's type. `None` if untagged CHOICE types form a cycle or nest too deep.
    fn leads(&mut self, ty: TypeId, depth: usize) -> Option<Leads> {
        let shape = self.schema[ty].shape;
        match (self.schema[ty].outer_tag(), self.schema.kind(ty)) {
            (None, Kind::Choice(alternatives)) if !alternatives.items.is_empty() => {
                if depth >= MAX_NESTING {
                    return None;
                }
                self.check(shape, depth + 1);
                self.choices[&shape].clone().filter(|inner| inner.height < MAX_NESTING)
            }
            (tag, _) => Some(Leads { leads: [tag.map_or(Lead::Untagged(shape), Lead::Tag)].into(), height: 0 }),
        }
    }

    fn clash(&self, earlier: &Component, later: &Component, lead: Lead) -> Diagnostic {
        let shared = match lead {
            Lead::Tag(tag) => format!("have the tag {tag}"),
            Lead::Untagged(shape) => match &self.schema.shapes[shape.0 as usize] {
                Kind::Broken(cause) => return cause.clone(),
                _ => "take any tag".to_owned(),
            },
        };
        let message =
            format!("`{}` and `{}` both {shared}, so their encodings cannot be told apart", earlier.name, later.name);
        Diagnostic::error(Topic::Ambiguous, &later.span, message).hint("give one of them a tag of its own")
    }

    /// Gives each of these members a broken type, and reports the cause.
    fn mark_broken(&mut self, shape: ShapeId, broken: Vec<(usize, Diagnostic)>) {
        let schema = &mut *self.schema;
        let mut members = schema.shapes[shape.0 as usize].members().to_vec();
        for (index, cause) in broken {
            let mut ty = schema[members[index].ty].clone();
            if !matches!(schema.kind(members[index].ty), Kind::Broken(_)) {
                self.problems.push(cause.clone());
            }
            ty.shape = ShapeId(schema.shapes.len() as u32);
            ty.tag = None;
            ty.wrappers = vec![];
            schema.shapes.push(Kind::Broken(cause));
            members[index].ty = schema.add_type(ty);
        }
        if let Kind::Record { components: own, .. } | Kind::Choice(own) = &mut schema.shapes[shape.0 as usize] {
            own.items = members.into();
        }
    }
}
