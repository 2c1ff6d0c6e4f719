//! Compares the constraints that are not sets of numbers or sizes: alphabets, listed values, ranges of reals, patterns
//! and `WITH COMPONENTS`. Where it cannot prove that a change is harmless, it says that the change breaks the wire.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use itertools::Itertools;
use specline_asn1::{ConstraintRule, Extent, Integers, Kind, Strictness, Value, notation};

use super::Typed;
use crate::change::Finding;
use crate::pairing::Both;
use crate::{ChangeKind, WireBreaks};

impl<'m> Typed<'m> {
    fn rules(self) -> impl Iterator<Item = &'m ConstraintRule> {
        self.schema.constraints(self.ty).map(|constraint| &constraint.rule)
    }

    /// The rules directly inside a rule that are about the same value.
    fn operands(self, rule: &'m ConstraintRule) -> Vec<&'m ConstraintRule> {
        match rule {
            ConstraintRule::Union(rules) | ConstraintRule::Intersection(rules) => rules.iter().collect(),
            ConstraintRule::Except(one, other) | ConstraintRule::Extensible(one, other) => vec![one, other],
            ConstraintRule::From(characters) => vec![characters],
            &ConstraintRule::Includes(ty) => Self { ty, ..self }.rules().collect(),
            _ => vec![],
        }
    }

    /// Its rules, with all their operands at any depth.
    fn all_rules(self) -> Vec<&'m ConstraintRule> {
        let mut rules = self.rules().collect_vec();
        let mut done = 0;
        while let Some(rule) = rules.get(done) {
            rules.extend(self.operands(rule));
            done += 1;
        }
        rules
    }

    /// The values that its rules name, alone or as the ends of ranges.
    fn named_values(self) -> Vec<&'m Value> {
        let end = |bound: &'m Bound<Value>| match bound {
            Bound::Included(value) | Bound::Excluded(value) => Some(value),
            Bound::Unbounded => None,
        };
        let of_rule = |rule: &'m ConstraintRule| match rule {
            ConstraintRule::Value(value) => [Some(value), None],
            ConstraintRule::Range(lower, upper) => [end(lower), end(upper)],
            _ => [None, None],
        };
        self.all_rules().into_iter().flat_map(of_rule).flatten().collect()
    }

    fn lists_values(self, rule: &'m ConstraintRule) -> bool {
        let mut operands = self.operands(rule).into_iter();
        match rule {
            ConstraintRule::Value(_) => true,
            ConstraintRule::Union(_) | ConstraintRule::Extensible(..) => operands.all(|own| self.lists_values(own)),
            ConstraintRule::Intersection(_) | ConstraintRule::Includes(_) => operands.any(|own| self.lists_values(own)),
            ConstraintRule::Except(kept, _) => self.lists_values(kept),
            _ => false,
        }
    }

    /// Whether a rule says nothing but which sizes are permitted.
    fn is_about_size(self, rule: &'m ConstraintRule) -> bool {
        match rule {
            ConstraintRule::Size(_) => true,
            ConstraintRule::Union(_) | ConstraintRule::Except(..) | ConstraintRule::Extensible(..) => {
                self.operands(rule).into_iter().all(|own| self.is_about_size(own))
            }
            _ => false,
        }
    }
}

/// Whether a type has only values that its constraints list.
pub(super) fn is_list_of_values(own: Typed<'_>) -> bool {
    own.rules().any(|rule| own.lists_values(rule))
}

/// Compares the characters that two string types permit.
pub(super) fn alphabet(types: Both<Typed<'_>>) -> Option<Finding> {
    let (&Kind::Text(old), &Kind::Text(new)) = (types.old.kind(), types.new.kind()) else { return None };
    if old == new && !types.any(|own| own.all_rules().iter().any(|rule| matches!(rule, ConstraintRule::From(_)))) {
        return None;
    }
    // An alphabet can begin or end only at a character that is named, or at the end of a string type's own alphabet.
    let values = [types.old.named_values(), types.new.named_values()].concat();
    let named =
        values.into_iter().flat_map(|value| if let Value::Text(text) = value { text.chars() } else { "".chars() });
    let around = named.map(u32::from).flat_map(|code| [code.saturating_sub(1), code, code + 1]);
    let codes = (0..=0x100).chain([0xFFFF, 0x10000, 0x10FFFF]).chain(around);
    let characters: BTreeSet<char> = codes.filter_map(char::from_u32).collect();
    let has = |own: &Typed<'_>, c, strictness| own.schema.has_character(own.ty, c, strictness);
    let only_in = |one: &Typed<'_>, other: &Typed<'_>| {
        let runs =
            characters.iter().chunk_by(|&&c| has(one, c, Strictness::Known) && !has(other, c, Strictness::Known));
        let runs = runs.into_iter().filter(|(is_only, _)| *is_only).filter_map(|(_, run)| run.minmax().into_option());
        let quoted = |c: &char| format!("\"{}\"", c.escape_debug());
        runs.map(|(first, last)| [first, last].into_iter().dedup().map(quoted).join("..")).join(" | ")
    };
    let gained = only_in(&types.new, &types.old);
    let lost = only_in(&types.old, &types.new);
    let is_encoded_alike = |c: char| old == new || old.encode(&c.to_string()) == new.encode(&c.to_string());
    let breaks = WireBreaks::each_way(&types, |sender, receiver| {
        let mut sent = characters.iter().filter(|&&c| has(sender, c, Strictness::Known));
        sent.any(|&c| !has(receiver, c, Strictness::Received) || !is_encoded_alike(c))
    });
    let parts = [("gains", &gained), ("loses", &lost)].into_iter().filter(|(_, runs)| !runs.is_empty());
    let words = parts.map(|(verb, runs)| format!("{verb} {runs}")).join(", and ");
    let is_open = types
        .map(|own| characters.iter().any(|&c| has(&own, c, Strictness::Received) != has(&own, c, Strictness::Known)));
    let words = match words {
        words if !words.is_empty() => words,
        _ if breaks.any() => "is encoded in another way".into(),
        _ if is_open.differ() => format!("is {} extensible", if is_open.new { "now" } else { "no longer" }),
        _ => return None,
    };
    let kind = ChangeKind::of_set(!gained.is_empty(), !lost.is_empty());
    Some(Finding::new(kind, format!("its alphabet {words}")).breaking(breaks))
}

/// Compares the constraints that neither sizes nor alphabets account for.
pub(super) fn others(types: Both<Typed<'_>>) -> Option<Finding> {
    // The types that two strings contain are compared part by part, whatever their names.
    let encoded_by = types.map(|own| own.schema.contents_rule(own.ty).map(|rule| &rule.encoded_by));
    let compares_contents = types.map(Typed::contained).complete().is_some() && !encoded_by.differ();
    let demands = types.map(|own| {
        let mut demands = Demands::default();
        for rule in own.rules().filter(|rule| !(compares_contents && matches!(rule, ConstraintRule::Containing(_)))) {
            demands.add(own, rule, "");
        }
        demands
    });
    if !demands.differ() {
        return None;
    }
    let sides = types.zip(demands.as_ref());
    let exceeding = |strictness| {
        WireBreaks::each_way(&sides, |&(sender, own), &(receiver, other)| {
            !own.imply(other) && !is_within(sender, receiver, strictness)
        })
    };
    let exceeds = exceeding(Strictness::Known);
    let kind = ChangeKind::of_set(exceeds.new_to_old, exceeds.old_to_new);
    let words = demands.as_ref().map(Demands::in_words);
    Some(Finding::of_property(kind, "its constraint", words).breaking(exceeding(Strictness::Received)))
}

/// Whether trying some values proves that `receiver` takes every value of `sender`.
fn is_within(sender: Typed<'_>, receiver: Typed<'_>, strictness: Strictness) -> bool {
    let is_open = |rule: &ConstraintRule| matches!(rule, ConstraintRule::Extensible(..));
    if strictness == Strictness::Received && receiver.rules().all(is_open) {
        return true;
    }
    let has_gaps = |rule: &&ConstraintRule| {
        matches!(rule, ConstraintRule::Union(_) | ConstraintRule::Except(..) | ConstraintRule::Components(_))
    };
    let values = match sender.kind() {
        _ if is_list_of_values(sender) => sender.named_values().into_iter().cloned().collect(),
        Kind::Boolean => vec![Value::Boolean(false), Value::Boolean(true)],
        Kind::Real if ![sender, receiver].iter().any(|own| own.all_rules().iter().any(has_gaps)) => {
            [sender, receiver].iter().flat_map(|own| own.schema.reals_around(own.ty)).collect()
        }
        _ => return false,
    };
    // A value of an open type names a type of its own release, which the other release does not know.
    fn is_portable(value: &Value) -> bool {
        !matches!(value, Value::Open(_)) && value.parts().all(|(_, part)| is_portable(part))
    }
    let mut sent = values.iter().filter(|value| sender.conforms(value, Strictness::Known));
    sent.all(|value| is_portable(value) && receiver.conforms(value, strictness))
}

/// What a type's constraints demand, as statements that must all hold. A statement may come with a set of numbers.
#[derive(Default, PartialEq)]
struct Demands(BTreeMap<String, Option<Integers>>);

impl Demands {
    /// Adds a rule for the part at `path`, which is empty or ends with a space. `own` is the type of that part.
    fn add<'m>(&mut self, own: Typed<'m>, rule: &'m ConstraintRule, path: &str) {
        match rule {
            ConstraintRule::All => {}
            ConstraintRule::From(_) if path.is_empty() => {}
            _ if own.is_about_size(rule) && path.is_empty() => {}
            _ if own.is_about_size(rule) => {
                self.add_numbers(format!("{path}SIZE "), own.schema.sizes_of(rule, Extent::Known))
            }
            _ if matches!(own.kind(), Kind::Integer(_)) => {
                self.add_numbers(path.into(), own.schema.integers_of(rule, Extent::Known))
            }
            ConstraintRule::Intersection(rules) => rules.iter().for_each(|rule| self.add(own, rule, path)),
            &ConstraintRule::Includes(ty) => {
                let included = Typed { ty, ..own };
                included.rules().for_each(|rule| self.add(included, rule, path));
                if !own.is_simple() && own.schema[ty].shape != own.schema[own.ty].shape {
                    self.0.insert(
                        format!("{path}INCLUDES {}", crate::broken::tokens(own.schema[ty].span.text()).join(" ")),
                        None,
                    );
                }
            }
            ConstraintRule::Elements(each) if let Some(ty) = own.kind().element() => {
                self.add(Typed { ty, ..own }, each, &format!("{path}each element "));
            }
            ConstraintRule::Components(rules) if !own.is_simple() => {
                for rule in rules {
                    let path = format!("{path}{} ", rule.name);
                    if let Some(is_present) = rule.present {
                        self.0.insert(format!("{path}{}", if is_present { "PRESENT" } else { "ABSENT" }), None);
                    }
                    if let Some(member) = own.kind().member(&rule.name) {
                        self.add(Typed { ty: member.ty, ..own }, &rule.rule, &path);
                    }
                }
            }
            _ => drop(self.0.insert(format!("{path}{}", in_words(own, rule)), None)),
        }
    }

    fn add_numbers(&mut self, statement: String, numbers: Integers) {
        let earlier = self.0.remove(&statement).flatten().unwrap_or_else(Integers::all);
        self.0.insert(statement, Some(earlier.intersection(&numbers)));
    }

    /// Whether a value that meets these demands is sure to meet the others.
    fn imply(&self, others: &Self) -> bool {
        others.0.iter().all(|(statement, wanted)| match (self.0.get(statement), wanted) {
            (Some(Some(own)), Some(wanted)) => own.without(wanted).is_empty(),
            (own, _) => own.is_some(),
        })
    }

    fn in_words(&self) -> String {
        let mut statements = self.0.iter().map(|(statement, numbers)| match numbers {
            Some(numbers) => format!("{statement}{numbers}"),
            None => statement.clone(),
        });
        if self.0.is_empty() { "none".into() } else { format!("({})", statements.join(", ")) }
    }
}

/// A rule with its references resolved and its operands sorted, so that two spellings of it read the same.
fn in_words<'m>(own: Typed<'m>, rule: &'m ConstraintRule) -> String {
    let value = |value| notation::to_string(own.schema, own.ty, value);
    let sorted = |sign| own.operands(rule).into_iter().map(|operand| in_words(own, operand)).sorted().join(sign);
    let end = |bound, unbounded: &str| match bound {
        &Bound::Included(ref end) | &Bound::Excluded(ref end) => value(end),
        Bound::Unbounded => unbounded.into(),
    };
    let sign = |bound: &Bound<Value>| if matches!(bound, Bound::Excluded(_)) { "<" } else { "" };
    match rule {
        ConstraintRule::All | ConstraintRule::Broken(_) => "ALL".into(),
        ConstraintRule::Union(_) => sorted(" | "),
        ConstraintRule::Intersection(_) | ConstraintRule::Includes(_) => format!("({})", sorted(" ^ ")),
        ConstraintRule::Except(kept, excluded) => {
            format!("({}) EXCEPT ({})", in_words(own, kept), in_words(own, excluded))
        }
        ConstraintRule::Extensible(root, additions) => {
            format!("{}, ..., {}", in_words(own, root), in_words(own, additions)).trim_end_matches(", ").into()
        }
        ConstraintRule::Value(only) => value(only),
        ConstraintRule::Range(lower, upper) => {
            format!("{}{}..{}{}", end(lower, "MIN"), sign(lower), sign(upper), end(upper, "MAX"))
        }
        ConstraintRule::Size(sizes) => format!("SIZE ({})", own.schema.integers_of(sizes, Extent::Known)),
        ConstraintRule::From(characters) => format!("FROM ({})", in_words(own, characters)),
        ConstraintRule::Containing(rule) => {
            let contained = rule.ty.map(|ty| format!("CONTAINING {}", own.schema.type_name(ty)));
            let rules = rule.encoded_by.as_ref().map(|rules| format!("ENCODED BY {rules}"));
            contained.into_iter().chain(rules).collect::<Vec<_>>().join(" ")
        }
        ConstraintRule::Pattern(pattern) => format!("PATTERN \"{pattern}\""),
        ConstraintRule::Elements(each) => {
            format!("WITH COMPONENT ({})", in_words(Typed { ty: own.kind().element().unwrap_or(own.ty), ..own }, each))
        }
        ConstraintRule::Components(rules) => {
            let parts = rules.iter().map(|rule| {
                let ty = own.kind().member(&rule.name).map_or(own.ty, |member| member.ty);
                let presence = rule.present.map_or("", |is_present| if is_present { " PRESENT" } else { " ABSENT" });
                format!("{} ({}){presence}", rule.name, in_words(Typed { ty, ..own }, &rule.rule))
            });
            format!("WITH COMPONENTS {{ {} }}", parts.sorted().join(", "))
        }
    }
}
