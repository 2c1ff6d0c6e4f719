//! Random types, clauses and conditions, and what the plan language says of them, worked out the plainest way.

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Value as Json, json};

#[derive(Clone, Debug)]
pub(crate) enum Type {
    /// Always includes 1 and 2.
    Integer(i64, i64),
    Boolean,
    Null,
    Enumerated,
    Record {
        is_set: bool,
        members: Vec<(&'static str, Type, Presence)>,
    },
    Choice(Vec<(&'static str, Type)>),
    List {
        is_set: bool,
        least: usize,
        element: Box<Type>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Presence {
    Required,
    Optional,
    DefaultOne,
}

type Path = Vec<&'static str>;

const NAMES: [&str; 4] = ["a", "b", "c", "d"];
const POSITIONS: [&str; 2] = ["[1]", "[2]"];

fn without_positions(path: &Path) -> Path {
    path.iter().copied().filter(|segment| !segment.starts_with('[')).collect()
}

/// A selector for exactly this path.
fn anchored(path: &Path) -> String {
    format!(".{}", path.join(".").replace(".[", "["))
}

impl Type {
    pub(crate) fn random(rng: &mut Rng, depth: usize) -> Self {
        let names = |rng: &mut Rng| {
            let mut names = NAMES.to_vec();
            rng.shuffle(&mut names);
            names.truncate(rng.usize(1..=3));
            names
        };
        match if depth == 0 { rng.u8(0..6) } else { rng.u8(4..14) } {
            0..3 => Self::Integer(rng.i64(0..=1), rng.i64(2..=3)),
            3 => Self::Boolean,
            4 => Self::Null,
            5 => Self::Enumerated,
            6..10 => {
                let member = |name, rng: &mut Rng| match (Self::random(rng, depth - 1), rng.u8(0..4)) {
                    (ty @ Self::Integer(..), 0) => (name, ty, Presence::DefaultOne),
                    (ty, roll) => (name, ty, if roll == 1 { Presence::Optional } else { Presence::Required }),
                };
                Self::Record {
                    is_set: rng.u8(0..4) == 0,
                    members: names(rng).into_iter().map(|name| member(name, rng)).collect(),
                }
            }
            10..12 => Self::Choice(names(rng).into_iter().map(|name| (name, Self::random(rng, depth - 1))).collect()),
            _ => Self::List {
                is_set: rng.bool(),
                least: rng.usize(0..=1),
                element: Box::new(Self::random(rng, depth - 1)),
            },
        }
    }

    pub(crate) fn sort_sets(&mut self) {
        match self {
            Self::Record { is_set, members } => {
                members.sort_by_key(|(name, ..)| is_set.then_some(*name));
                members.iter_mut().for_each(|(_, ty, _)| ty.sort_sets());
            }
            Self::Choice(members) => members.iter_mut().for_each(|(_, ty)| ty.sort_sets()),
            Self::List { element, .. } => element.sort_sets(),
            _ => {}
        }
    }

    /// With `tags`, each member is tagged by its name, so that a SET's tags are out of order.
    pub(crate) fn notation(&self, tags: bool) -> String {
        let tag = |name: &str| if tags { format!("[{}] ", 20 * (name.as_bytes()[0] - b'a')) } else { String::new() };
        let keyword = |is_set: &bool| if *is_set { "SET" } else { "SEQUENCE" };
        match self {
            Self::Integer(least, most) => format!("INTEGER ({least}..{most})"),
            Self::Boolean => "BOOLEAN".into(),
            Self::Null => "NULL".into(),
            Self::Enumerated => "ENUMERATED { low(-200), high(200) }".into(),
            Self::Record { is_set, members } => {
                let member = |(name, ty, presence): &(&str, Self, Presence)| {
                    format!(
                        "{name} {}{}{}",
                        tag(name),
                        ty.notation(tags),
                        ["", " OPTIONAL", " DEFAULT 1"][*presence as usize]
                    )
                };
                format!("{} {{ {} }}", keyword(is_set), members.iter().map(member).join(", "))
            }
            Self::Choice(members) => format!(
                "CHOICE {{ {} }}",
                members.iter().map(|(name, ty)| format!("{name} {}{}", tag(name), ty.notation(tags))).join(", ")
            ),
            Self::List { is_set, least, element } => {
                format!("{} (SIZE ({least}..2)) OF {}", keyword(is_set), element.notation(tags))
            }
        }
    }

    /// The path of every integer outside a SET OF, with a position for each list on the way.
    fn placed_numbers(&self, path: &Path) -> Vec<Path> {
        let below = |ty: &Self, segment| ty.placed_numbers(&[&path[..], &[segment]].concat());
        match self {
            Self::Integer(..) => vec![path.clone()],
            Self::Record { members, .. } => members.iter().flat_map(|(name, ty, _)| below(ty, name)).collect(),
            Self::Choice(members) => members.iter().flat_map(|(name, ty)| below(ty, name)).collect(),
            Self::List { is_set: false, element, .. } => POSITIONS.iter().flat_map(|at| below(element, at)).collect(),
            _ => vec![],
        }
    }

    /// The number of values with no clause. With `greatest`, each list also has one value of two elements.
    pub(crate) fn count(&self, greatest: bool) -> usize {
        match self {
            Self::Integer(least, most) => (most - least + 1) as usize,
            Self::Boolean | Self::Enumerated => 2,
            Self::Null => 1,
            Self::Record { members, .. } => members
                .iter()
                .map(|(_, ty, presence)| ty.count(greatest) + usize::from(*presence == Presence::Optional))
                .product(),
            Self::Choice(members) => members.iter().map(|(_, ty)| ty.count(greatest)).sum(),
            Self::List { least, element, .. } => 1 - least + element.count(greatest) + usize::from(greatest),
        }
    }

    /// Every node with its path, whether it can be absent, and whether it is in a list.
    fn nodes<'t>(&'t self, path: &Path, optional: bool, listed: bool, out: &mut Vec<(Path, &'t Self, bool, bool)>) {
        out.push((path.clone(), self, optional, listed));
        let below = |name| [&path[..], &[name]].concat();
        match self {
            Self::Record { members, .. } => members
                .iter()
                .for_each(|(name, ty, presence)| ty.nodes(&below(*name), *presence == Presence::Optional, listed, out)),
            Self::Choice(members) => members.iter().for_each(|(name, ty)| ty.nodes(&below(*name), true, listed, out)),
            Self::List { element, .. } => element.nodes(path, false, true, out),
            _ => {}
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
enum Says {
    Values(Vec<i64>),
    Sizes(Vec<usize>),
    Present(bool),
}

#[derive(Clone, Debug)]
struct Clause {
    anchored: bool,
    selector: Path,
    says: Says,
}

#[derive(Clone, Debug)]
enum Condition {
    Compare(Path, &'static str, Result<Path, i64>),
    SumIs(Path, Path, i64),
    Present(Path),
    Not(Box<Condition>),
    Joined(&'static str, Box<Condition>, Box<Condition>),
}

/// A value, with what each of its factors holds.
#[derive(Clone, Debug)]
pub(crate) struct Held {
    pub json: Json,
    pub factors: BTreeSet<(String, String)>,
    numbers: Vec<(Path, i64)>,
    present: Vec<Path>,
}

pub(crate) struct Example {
    pub ty: Type,
    clauses: Vec<Clause>,
    /// The integers to which a clause with positions gives one value.
    placed: Vec<(Path, i64)>,
    conditions: Vec<Condition>,
}

impl Example {
    /// An example whose clauses and conditions name positions in lists, if its type has any.
    pub(crate) fn with_positions(seed: u64) -> Option<Self> {
        let rng = &mut Rng::with_seed(!seed);
        let mut example = Self::random(seed, 0);
        let numbers = example.ty.placed_numbers(&vec![]);
        let listed = numbers.iter().filter(|path| without_positions(path) != **path).collect_vec();
        let chosen = (0..rng.usize(1..4)).map(|_| rng.choice(&listed).map(|&path| path.clone()));
        let chosen: Vec<Path> = chosen.collect::<Option<_>>()?;
        example.placed = chosen.into_iter().unique().map(|path| (path, rng.i64(1..=2))).collect();
        example.conditions = (0..rng.usize(0..2)).map(|_| Condition::random(rng, &numbers, &numbers, 1)).collect();
        Some(example)
    }

    pub(crate) fn without_clauses(seed: u64) -> Self {
        Self { clauses: vec![], ..Self::random(seed, 0) }
    }

    pub(crate) fn random(seed: u64, conditions: usize) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let (ty, mut nodes) = (Type::random(rng, 3), vec![]);
        ty.nodes(&vec![], false, false, &mut nodes);
        let mut clauses: Vec<Clause> = vec![];
        for _ in 0..rng.usize(0..6) {
            let (path, node, optional, _) = &nodes[rng.usize(..nodes.len())];
            let says = match node {
                _ if *optional && rng.bool() => Says::Present(rng.bool()),
                Type::Integer(..) => Says::Values([vec![1], vec![2], vec![1, 2]][rng.usize(..3)].clone()),
                Type::List { .. } => Says::Sizes([vec![1], vec![2], vec![1, 2]][rng.usize(..3)].clone()),
                _ => continue,
            };
            let anchored = path.is_empty() || rng.u8(0..4) == 0;
            let selector = path[if anchored { 0 } else { rng.usize(..path.len()) }..].to_vec();
            // A bare number for a CHOICE has a rule of its own, which the examples in `language` check.
            let is_bare = |(path, node, ..): &(Path, &Type, bool, bool)| {
                matches!((&says, node), (Says::Values(_), Type::Choice(_) | Type::Enumerated))
                    && path.ends_with(&selector)
            };
            let is_twin = |other: &Clause| {
                (other.anchored, &other.selector, std::mem::discriminant(&other.says))
                    == (anchored, &selector, std::mem::discriminant(&says))
            };
            if !clauses.iter().any(is_twin) && !nodes.iter().any(is_bare) {
                clauses.push(Clause { anchored, selector, says });
            }
        }
        let unlisted = || nodes.iter().filter(|(path, _, _, listed)| !listed && !path.is_empty());
        let numbers = unlisted()
            .filter(|(_, node, ..)| matches!(node, Type::Integer(..)))
            .map(|(path, ..)| path.clone())
            .collect_vec();
        let any = unlisted().map(|(path, ..)| path.clone()).collect_vec();
        let conditions = (0..conditions)
            .filter(|_| !numbers.is_empty())
            .map(|_| Condition::random(rng, &numbers, &any, 2))
            .collect();
        Self { ty: ty.clone(), clauses, placed: vec![], conditions }
    }

    pub(crate) fn spec_line(&self, name: &str) -> String {
        let clause = |Clause { anchored, selector, says }: &Clause| {
            let set = match says {
                Says::Values(values) => values.iter().join(" | "),
                Says::Sizes(sizes) => format!("SIZE {}..{}", sizes[0], sizes[sizes.len() - 1]),
                Says::Present(present) => if *present { "PRESENT" } else { "ABSENT" }.into(),
            };
            format!(" ({}{} {set})", if *anchored && !selector.is_empty() { "." } else { "" }, selector.join("."))
        };
        format!(
            "VALUE {name}{}{}{}",
            self.placed.iter().map(|(path, number)| format!(" ({} {number})", anchored(path))).join(""),
            self.clauses.iter().map(clause).join(""),
            self.conditions.iter().map(|condition| format!("\nWHERE {}", condition.notation())).join("")
        )
    }

    /// Every case, unless there are too many to list.
    pub(crate) fn cases(&self) -> Option<Vec<Held>> {
        let all = self.values(&self.ty, &vec![], true)?;
        Some(
            all.into_iter()
                .filter(|held| self.conditions.iter().all(|condition| condition.truth(held) != Some(false)))
                .collect(),
        )
    }

    fn winner(&self, path: &Path, like: &Says) -> Option<&Says> {
        let path = &without_positions(path);
        let speaks = |clause: &&Clause| {
            std::mem::discriminant(&clause.says) == std::mem::discriminant(like)
                && if clause.anchored { *path == clause.selector } else { path.ends_with(&clause.selector) }
        };
        self.clauses
            .iter()
            .filter(speaks)
            .max_by_key(|clause| clause.selector.len() + usize::from(clause.anchored))
            .map(|clause| &clause.says)
    }

    fn values(&self, ty: &Type, path: &Path, is_outermost: bool) -> Option<Vec<Held>> {
        let held = |json: Json, aspect: &str, value: String, parts: &[&Held]| Held {
            json,
            factors: parts
                .iter()
                .flat_map(|part| part.factors.clone())
                .chain((!aspect.is_empty()).then(|| (format!("{} {aspect}", without_positions(path).join(".")), value)))
                .collect(),
            numbers: parts.iter().flat_map(|part| part.numbers.clone()).collect(),
            present: parts.iter().flat_map(|part| part.present.clone()).chain([path.clone()]).collect(),
        };
        let leaf = |json: Json| Held {
            numbers: json.as_i64().map(|number| (path.clone(), number)).into_iter().collect(),
            ..held(json.clone(), "value", json.to_string(), &[])
        };
        let below = |name| [&path[..], &[name]].concat();
        let mark = |name| self.winner(&below(name), &Says::Present(true)).map(|says| *says == Says::Present(true));
        let values: Vec<Held> = match ty {
            Type::Integer(..) if let Some((_, number)) = self.placed.iter().find(|(own, _)| own == path) => {
                vec![leaf(json!(number))]
            }
            Type::Integer(least, most) => match self.winner(path, &Says::Values(vec![])) {
                Some(Says::Values(values)) => values.iter().map(|number| leaf(json!(number))).collect(),
                _ => (*least..=*most).map(|number| leaf(json!(number))).collect(),
            },
            Type::Boolean => vec![leaf(json!(false)), leaf(json!(true))],
            Type::Null => vec![leaf(json!(null))],
            Type::Enumerated => vec![leaf(json!("low")), leaf(json!("high"))],
            Type::Choice(members) => {
                let any_marked = members.iter().any(|(name, _)| mark(name) == Some(true));
                let taken = members.iter().filter(|(name, _)| mark(name).unwrap_or(!any_marked));
                let each = taken.map(|(name, ty)| {
                    Some(
                        self.values(ty, &below(name), true)?
                            .iter()
                            .map(|inner| held(json!({ *name: inner.json }), "alternative", (*name).into(), &[inner]))
                            .collect_vec(),
                    )
                });
                each.collect::<Option<Vec<_>>>()?.concat()
            }
            Type::Record { members, .. } => {
                let mut records = vec![held(json!({}), "", String::new(), &[])];
                for (name, ty, presence) in members {
                    let (is_optional, inner) = (*presence == Presence::Optional, self.values(ty, &below(name), true)?);
                    let present = inner.iter().map(Some).filter(|_| !is_optional || mark(name) != Some(false));
                    let options =
                        present.chain((is_optional && mark(name) != Some(true)).then_some(None)).collect_vec();
                    (records.len() * options.len() <= 3000).then_some(())?;
                    let extend = |(record, option): (&Held, &Option<&Held>)| {
                        let mut json = record.json.clone();
                        option
                            .iter()
                            .filter(|inner| *presence != Presence::DefaultOne || inner.json != 1)
                            .for_each(|inner| json[*name] = inner.json.clone());
                        held(
                            json,
                            &if is_optional { format!("has {name}") } else { String::new() },
                            option.is_some().to_string(),
                            &std::iter::once(record).chain(*option).collect_vec(),
                        )
                    };
                    records = records.iter().cartesian_product(&options).map(extend).collect();
                }
                records
            }
            Type::List { is_set, least, element } => {
                let at = |position| self.values(element, &below(position), false).filter(|all| all.len() <= 40);
                let elements = [at(POSITIONS[0])?, at(POSITIONS[1])?];
                let is_named = |position| self.placed.iter().any(|(own, _)| own.starts_with(&below(position)));
                let sizes = match self.winner(path, &Says::Sizes(vec![])) {
                    Some(Says::Sizes(sizes)) if is_outermost => sizes.clone(),
                    _ if let Some(last) = POSITIONS.into_iter().rposition(is_named) => vec![last + 1],
                    _ => (*least..=1).collect(),
                };
                let lists = sizes.into_iter().flat_map(|size| match (size, is_set) {
                    (0, _) => vec![vec![]],
                    (_, true) => elements[0].iter().combinations(size).collect(),
                    (_, false) => elements[..size].iter().multi_cartesian_product().collect(),
                });
                let aspect = format!("length {}", element.notation(false).len());
                lists
                    .map(|list| {
                        held(
                            list.iter().map(|inner| inner.json.clone()).collect(),
                            &aspect,
                            list.len().to_string(),
                            &list,
                        )
                    })
                    .collect()
            }
        };
        (values.len() <= 3000).then_some(values)
    }

    /// A value as text in which the order of a SET OF does not show.
    pub(crate) fn key(ty: &Type, json: &Json) -> String {
        match ty {
            Type::List { is_set, element, .. } => {
                let elements = json.as_array().unwrap().iter().map(|inner| Self::key(element, inner));
                format!("[{}]", if *is_set { elements.sorted().join(",") } else { elements.collect_vec().join(",") })
            }
            Type::Record { members, .. } => format!(
                "{{{}}}",
                members
                    .iter()
                    .filter_map(|(name, ty, _)| Some(format!("{name}:{}", Self::key(ty, json.get(name)?))))
                    .join(",")
            ),
            Type::Choice(members) => members
                .iter()
                .filter_map(|(name, ty)| Some(format!("{name}:{}", Self::key(ty, json.get(name)?))))
                .join(""),
            _ => json.to_string(),
        }
    }
}

impl Condition {
    fn random(rng: &mut Rng, numbers: &[Path], any: &[Path], depth: usize) -> Self {
        let number = |rng: &mut Rng| numbers[rng.usize(..numbers.len())].clone();
        let inner = |rng: &mut Rng| Box::new(Self::random(rng, numbers, any, depth - 1));
        match rng.u8(0..if depth == 0 { 5 } else { 9 }) {
            0..3 => Self::Compare(
                number(rng),
                ["=", "/=", "<", "<=", ">", ">="][rng.usize(..6)],
                if rng.bool() { Ok(number(rng)) } else { Err(rng.i64(0..=3)) },
            ),
            3 => Self::SumIs(number(rng), number(rng), rng.i64(2..=7)),
            4 => Self::Present(any[rng.usize(..any.len())].clone()),
            5 => Self::Not(inner(rng)),
            _ => Self::Joined(["AND", "OR", "THEN"][rng.usize(..3)], inner(rng), inner(rng)),
        }
    }

    fn notation(&self) -> String {
        let path = anchored;
        match self {
            Self::Compare(left, relation, right) => {
                format!("{} {relation} {}", path(left), right.as_ref().map_or_else(ToString::to_string, path))
            }
            Self::SumIs(a, b, most) => format!("({} + 2 * {}) IN (MIN..{most})", path(a), path(b)),
            Self::Present(node) => format!("{} PRESENT", path(node)),
            Self::Not(inner) => format!("NOT ({})", inner.notation()),
            Self::Joined(word, a, b) => {
                format!("{}({}) {word} ({})", if *word == "THEN" { "IF " } else { "" }, a.notation(), b.notation())
            }
        }
    }

    /// None for unknown.
    fn truth(&self, held: &Held) -> Option<bool> {
        let number = |path: &Path| held.numbers.iter().find(|(own, _)| own == path).map(|(_, number)| *number);
        match self {
            Self::Compare(left, relation, right) => {
                let (a, b) = (number(left)?, right.as_ref().map_or_else(|constant| Some(*constant), number)?);
                Some(if *relation == "/=" {
                    a != b
                } else {
                    relation.contains(if a < b {
                        '<'
                    } else if a == b {
                        '='
                    } else {
                        '>'
                    })
                })
            }
            Self::SumIs(a, b, most) => Some(number(a)? + 2 * number(b)? <= *most),
            Self::Present(path) => Some(held.present.contains(path)),
            Self::Not(inner) => inner.truth(held).map(|truth| !truth),
            Self::Joined(word, a, b) => {
                let (a, b, decisive) = (a.truth(held).map(|a| a != (*word == "THEN")), b.truth(held), *word != "AND");
                if a == Some(decisive) || b == Some(decisive) { Some(decisive) } else { a.and(b) }
            }
        }
    }
}
