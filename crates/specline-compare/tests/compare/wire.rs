//! Checks "breaks the wire" by brute force. A seeded random type gets one random edit. Then every value of each
//! release is encoded, and decoded by the other.

use fastrand::Rng;
use itertools::Itertools;
use specline_asn1::{Definition, Kind, Schema, Strictness, TypeId, Value, ber, typed_parts};
use specline_compare::{ReleaseComparison, WireBreaks};
use specline_gdmo::Model;

use crate::support::{line, model};

const PRESENCES: [&str; 3] = ["", " OPTIONAL", " DEFAULT"];
const TAG_MODES: [&str; 2] = ["", "EXPLICIT "];
const ALPHABETS: [&str; 3] = ["a", "ab", "bc"];

/// A type as the test writes it. Numbers lie in `0..=3`, and sizes in `0..=2`.
#[derive(Clone)]
enum Shape {
    Boolean,
    Integer { low: u8, high: u8, is_extensible: bool },
    Enumerated { items: Vec<(String, u8)>, is_extensible: bool },
    Text { alphabet: &'static str, longest: u8 },
    List { longest: u8, element: Box<Shape> },
    Members { keyword: &'static str, members: Vec<Member>, marker: Option<usize> },
}

#[derive(Clone)]
struct Member {
    name: String,
    tag: Option<(u8, &'static str)>,
    presence: &'static str,
    shape: Shape,
}

/// Each new name has a number of its own. Renaming only adds `x`, so the test knows which names mean the same.
struct Maker {
    rng: Rng,
    names: u8,
}

impl Maker {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    fn shape(&mut self, depth: u8) -> Shape {
        match self.rng.u8(if depth == 0 { 0..4 } else { 1..9 }) {
            0 => Shape::Boolean,
            1 => Shape::Integer { low: self.rng.u8(0..2), high: self.rng.u8(2..4), is_extensible: self.rng.bool() },
            2 => Shape::Enumerated { items: vec![(self.name(), 0), (self.name(), 1)], is_extensible: self.rng.bool() },
            3 => Shape::Text { alphabet: self.pick(&ALPHABETS), longest: self.rng.u8(1..3) },
            4 => Shape::List { longest: self.rng.u8(1..3), element: Box::new(self.shape(0)) },
            _ => {
                let count = self.rng.usize(1..4);
                let members = (0..count).map(|_| self.member(depth - 1)).collect();
                let marker = self.rng.bool().then(|| self.rng.usize(1..=count));
                Shape::Members { keyword: self.pick(&["SEQUENCE", "SEQUENCE", "SET", "CHOICE"]), members, marker }
            }
        }
    }

    fn member(&mut self, depth: u8) -> Member {
        let shape = self.shape(depth);
        let name = self.name();
        let is_tagged = matches!(shape, Shape::Members { keyword: "CHOICE", .. }) || self.rng.u8(..4) > 0;
        let tag = is_tagged.then(|| (self.names, self.pick(&TAG_MODES)));
        Member { name, tag, presence: self.pick(&PRESENCES), shape }
    }

    fn edit(&mut self, shape: &mut Shape) {
        match shape {
            Shape::Boolean => {}
            Shape::Integer { is_extensible, .. } | Shape::Enumerated { is_extensible, .. } if self.rng.u8(..4) == 0 => {
                *is_extensible = !*is_extensible;
            }
            Shape::Integer { low, high, .. } => (*low, *high) = (self.rng.u8(0..2), self.rng.u8(2..4)),
            Shape::Enumerated { items, .. } => match self.rng.u8(..4) {
                0 => items.push((self.name(), self.names + 10)),
                1 if items.len() > 1 => drop(items.pop()),
                2 => items[0].0.push('x'),
                _ => items[0].1 += 5,
            },
            Shape::Text { alphabet, .. } if self.rng.bool() => *alphabet = self.pick(&ALPHABETS),
            Shape::List { element, .. } if self.rng.bool() => self.edit(element),
            Shape::Text { longest, .. } | Shape::List { longest, .. } => *longest = 3 - *longest,
            Shape::Members { members, marker, .. } => self.edit_members(members, marker),
        }
    }

    fn edit_members(&mut self, members: &mut Vec<Member>, marker: &mut Option<usize>) {
        let index = self.rng.usize(..members.len());
        match self.rng.u8(..12) {
            0 | 1 => members.insert(self.rng.usize(..=members.len()), self.member(0)),
            2 if members.len() > 1 => drop(members.remove(index)),
            3 => members[index].presence = self.pick(&PRESENCES),
            4 => members[index].tag = Some((self.rng.u8(100..104), self.pick(&TAG_MODES))),
            5 => members[index].name.push('x'),
            6 => members.swap(0, index),
            7 => *marker = self.rng.bool().then(|| self.rng.usize(1..=members.len())),
            _ => self.edit(&mut members[index].shape),
        }
    }
}

impl Shape {
    fn text(&self) -> String {
        let dots = |is_extensible: &bool| if *is_extensible { ", ..." } else { "" };
        match self {
            Self::Boolean => "BOOLEAN".into(),
            Self::Integer { low, high, is_extensible } => format!("INTEGER ({low}..{high}{})", dots(is_extensible)),
            Self::Enumerated { items, is_extensible } => {
                let items = items.iter().map(|(name, number)| format!("{name}({number})")).join(", ");
                format!("ENUMERATED {{ {items}{} }}", dots(is_extensible))
            }
            Self::Text { alphabet, longest } => format!("IA5String (FROM (\"{alphabet}\")) (SIZE (0..{longest}))"),
            Self::List { longest, element } => format!("SEQUENCE SIZE (0..{longest}) OF {}", element.text()),
            Self::Members { keyword, members, marker } => {
                let mut parts = members.iter().map(|member| member.text(*keyword == "CHOICE")).collect_vec();
                if let Some(marker) = marker {
                    parts.insert(members.len().min(*marker), "...".into());
                }
                format!("{keyword} {{ {} }}", parts.join(", "))
            }
        }
    }
}

impl Member {
    fn text(&self, is_alternative: bool) -> String {
        let tag = self.tag.map(|(number, mode)| format!("[{number}] {mode}")).unwrap_or_default();
        let presence = match (self.presence, &self.shape) {
            _ if is_alternative => String::new(),
            (" DEFAULT", Shape::Integer { low, .. }) => format!(" DEFAULT {low}"),
            (" DEFAULT", Shape::Boolean) => " DEFAULT TRUE".into(),
            (" DEFAULT", _) => String::new(),
            (presence, _) => presence.into(),
        };
        format!("{} {tag}{}{presence}", self.name, self.shape.text())
    }
}

/// Every value of a type, in canonical form.
fn values(schema: &Schema, ty: TypeId) -> Vec<Value> {
    let lists = |elements: Vec<Value>| {
        (0..3).flat_map(move |length| vec![elements.clone(); length].into_iter().multi_cartesian_product())
    };
    let candidates: Vec<Value> = match schema.kind(ty) {
        Kind::Boolean => vec![Value::Boolean(false), Value::Boolean(true)],
        Kind::Integer(_) => (0..4).map(Value::integer).collect(),
        Kind::Enumerated(items) => items.items.iter().map(|item| Value::Enumerated(item.name.clone())).collect(),
        Kind::Text(_) => ["", "a", "b", "c", "aa", "bb", "cc"].map(|text| Value::Text(text.into())).into(),
        Kind::List { element, .. } => lists(values(schema, *element)).map(Value::List).collect(),
        Kind::Choice(alternatives) => (alternatives.items.iter())
            .flat_map(|own| values(schema, own.ty).into_iter().map(|value| Value::choice(own.name.clone(), value)))
            .collect(),
        kind => {
            let options = kind.members().iter().map(|member| {
                let present = values(schema, member.ty).into_iter().map(|value| Some((member.name.clone(), value)));
                present.chain([None]).collect_vec()
            });
            let records = options.multi_cartesian_product().take(MOST_VALUES);
            records.map(|parts| Value::Record(parts.into_iter().flatten().collect())).collect()
        }
    };
    let canonical = candidates.into_iter().map(|value| schema.canonical(ty, value));
    canonical.filter(|value| schema.conform(ty, value, Strictness::Known).is_ok()).collect()
}

const MOST_VALUES: usize = 3000;

/// An upper bound for the number of candidates that [`values`] tries.
fn size(schema: &Schema, ty: TypeId) -> usize {
    let members = schema.kind(ty).members().iter().map(|member| size(schema, member.ty));
    match schema.kind(ty) {
        Kind::Choice(_) => members.sum(),
        Kind::Record { .. } => members.map(|size| size + 1).product(),
        _ => values(schema, ty).len(),
    }
}

#[derive(Clone, Copy)]
struct Peer<'m>(&'m Schema, TypeId);

fn stem(name: &str) -> &str {
    name.trim_end_matches('x')
}

/// Whether a received value means what was sent. The receiver may drop only the parts for which it has no name.
fn is_understood(sender: Peer<'_>, sent: &Value, receiver: Peer<'_>, received: &Value) -> bool {
    let kind = receiver.0.kind(receiver.1);
    let knows =
        |peer: Peer<'_>, name: &str| peer.0.kind(peer.1).members().iter().any(|own| stem(&own.name) == stem(name));
    match (sent, received) {
        (Value::Enumerated(sent), Value::Enumerated(received)) => stem(sent) == stem(received),
        (Value::Enumerated(sent), _) => !kind.named_numbers().iter().any(|item| stem(&item.name) == stem(sent)),
        (Value::Choice(name, _), Value::Open(_)) => !knows(receiver, name),
        (Value::Record(_) | Value::Choice(..) | Value::List(_), _) => {
            let sent_parts = typed_parts(sender.0, sender.1, sent)
                .filter(|(name, ..)| name.is_none_or(|name| knows(receiver, name)));
            // A default of a component that the sender does not know was not received.
            let is_told = |name: &str| knows(sender, name) || received.member(name).is_some();
            let received_parts = typed_parts(receiver.0, receiver.1, received)
                .filter(|(name, ..)| name.is_none_or(|name| is_told(name)));
            let [sent_parts, received_parts] = [sent_parts.collect_vec(), received_parts.collect_vec()]
                .map(|parts| parts.into_iter().sorted_by_key(|(name, ..)| name.map(|name| stem(name))).collect_vec());
            sent_parts.len() == received_parts.len()
                && sent_parts.into_iter().zip(received_parts).all(
                    |((name, ty, part), (other_name, other_type, other))| {
                        name.map(|name| stem(name)) == other_name.map(|name| stem(name))
                            && is_understood(Peer(sender.0, ty), part, Peer(receiver.0, other_type), other)
                    },
                )
        }
        _ => sent == received,
    }
}

fn is_broken(sender: Peer<'_>, receiver: Peer<'_>) -> bool {
    values(sender.0, sender.1).iter().any(|sent| {
        let Ok(received) = ber::decode(receiver.0, receiver.1, &ber::encode(sender.0, sender.1, sent)) else {
            return true;
        };
        receiver.0.conform(receiver.1, &received, Strictness::Received).is_err()
            || !is_understood(sender, sent, receiver, &received)
    })
}

fn peer(model: &Model) -> Peer<'_> {
    let (module, _) = model.schema.modules().find(|(_, module)| module.name() == "M").unwrap();
    let Some(Ok((_, Definition::Type(ty)))) = model.schema.lookup(module, "T") else { panic!("there is no type") };
    Peer(&model.schema, *ty)
}

/// Tries these seeds, and returns how often each of the four verdicts was right.
fn try_seeds(seeds: std::ops::Range<u64>) -> [usize; 4] {
    let mut verdicts = [0; 4];
    let mut mistakes = vec![];
    for seed in seeds {
        let mut maker = Maker { rng: Rng::with_seed(seed), names: 0 };
        let old = maker.shape(2);
        let mut new = old.clone();
        maker.edit(&mut new);
        let tagging = maker.pick(&["IMPLICIT", "IMPLICIT", "EXPLICIT", "AUTOMATIC"]);
        let texts =
            [old, new].map(|shape| format!("M DEFINITIONS {tagging} TAGS ::= BEGIN T ::= {} END", shape.text()));
        let models = texts.each_ref().map(|text| model(text));
        let [old, new] = models.each_ref().map(peer);
        if models.iter().any(|model| !model.problems.is_empty())
            || size(old.0, old.1).max(size(new.0, new.1)) > MOST_VALUES
        {
            continue;
        }
        let changes = ReleaseComparison::new(&models[0], &models[1]).changes;
        let claimed = changes.iter().fold(WireBreaks::default(), |all, change| all | change.breaks);
        let found = WireBreaks { old_to_new: is_broken(old, new), new_to_old: is_broken(new, old) };
        if claimed == found {
            verdicts[usize::from(found.old_to_new) * 2 + usize::from(found.new_to_old)] += 1;
        } else {
            mistakes.push(format!(
                "seed {seed}: {found:?}\n{}\n{}",
                texts.join("\n"),
                changes.iter().map(line).join("\n")
            ));
        }
    }
    assert!(mistakes.is_empty(), "{} mistakes:\n\n{}", mistakes.len(), mistakes.iter().take(8).join("\n\n"));
    verdicts
}

#[test]
fn the_verdicts_are_those_of_brute_force() {
    let verdicts = try_seeds(0..60);
    assert!(verdicts.iter().all(|&count| count > 0), "{verdicts:?}");
}

#[test]
#[ignore = "slow"]
fn so_are_those_for_many_more_types() {
    let verdicts = try_seeds(60..1000);
    assert!(verdicts.iter().all(|&count| count > 30), "{verdicts:?}");
}
