//! Finds the lengths of the strings that match a `PATTERN`, and makes a string of each such length.
//!
//! The pattern becomes a graph. Each edge adds one character or none, and each path from the start to the end spells a
//! string that matches.

use std::collections::hash_map::Entry;

use regex_lite::Regex;
use rustc_hash::FxHashMap;

/// The most states that a graph may have, and the most pairs of a state and a length that are visited.
const MOST_STATES: usize = 200_000;
const MOST_VISITS: usize = 2_000_000;

/// A state, and the length of the string that leads there.
type Visit = (usize, usize);

/// The strings of up to some length that match a pattern.
pub(crate) struct PatternStrings {
    /// For each visit, the visit before it and the character between them.
    came_from: FxHashMap<Visit, (Visit, Option<char>)>,
    end: usize,
    /// The ascending lengths at which a string matches.
    pub lengths: Vec<usize>,
    /// Whether the search left out longer strings.
    pub has_longer: bool,
}

impl PatternStrings {
    /// Searches up to the length `longest`. Without that, it finds every length if they are finitely many. `None` if
    /// the pattern is too large.
    pub(crate) fn new(pattern: &Regex, is_permitted: &dyn Fn(char) -> bool, longest: Option<usize>) -> Option<Self> {
        let mut graph = Graph { edges: vec![vec![]], characters: FxHashMap::default(), is_permitted };
        let end = graph.alternatives(pattern.as_str(), 0)?;
        let longest = longest.unwrap_or(graph.edges.len());
        let mut strings = Self { came_from: FxHashMap::default(), end, lengths: vec![], has_longer: false };
        let mut waiting = vec![(0, 0)];
        while let Some(visit @ (state, length)) = waiting.pop() {
            if state == end {
                strings.lengths.push(length);
            }
            for &(character, target) in &graph.edges[state] {
                let next = (target, length + usize::from(character.is_some()));
                if next.1 > longest {
                    strings.has_longer = true;
                } else if let Entry::Vacant(entry) = strings.came_from.entry(next) {
                    entry.insert((visit, character));
                    waiting.push(next);
                }
            }
            if strings.came_from.len() > MOST_VISITS {
                return None;
            }
        }
        strings.lengths.sort_unstable();
        Some(strings)
    }

    pub(crate) fn of_length(&self, length: usize) -> Option<String> {
        let last = self.came_from.get(&(self.end, length))?;
        let steps = std::iter::successors(Some(last), |(before, _)| self.came_from.get(before));
        let backwards: Vec<char> = steps.filter_map(|&(_, character)| character).collect();
        Some(backwards.into_iter().rev().collect())
    }
}

struct Graph<'p> {
    /// The edges that leave each state. State 0 is the start.
    edges: Vec<Vec<(Option<char>, usize)>>,
    /// A cache of the character that stands for each class or literal.
    characters: FxHashMap<&'p str, Option<char>>,
    is_permitted: &'p dyn Fn(char) -> bool,
}

/// Each method adds a part of the pattern after the state `from`, and returns the state in which that part ends.
impl<'p> Graph<'p> {
    fn alternatives(&mut self, mut text: &'p str, from: usize) -> Option<usize> {
        let end = self.state()?;
        let mut at = from;
        while !text.is_empty() {
            if let Some(rest) = text.strip_prefix('|') {
                self.edges[at].push((None, end));
                at = from;
                text = rest;
                continue;
            }
            let (atom, rest) = text.split_at(atom_length(text)?);
            let (least, most, rest) = repetition(rest)?;
            at = self.repeated(atom, least, most, at)?;
            text = rest;
        }
        self.edges[at].push((None, end));
        Some(end)
    }

    fn repeated(&mut self, atom: &'p str, least: usize, most: Option<usize>, from: usize) -> Option<usize> {
        let mut at = (0..least).try_fold(from, |at, _| self.atom(atom, at))?;
        let end = self.state()?;
        self.edges[at].push((None, end));
        let Some(most) = most else {
            let again = self.atom(atom, end)?;
            self.edges[again].push((None, end));
            return Some(end);
        };
        for _ in least..most {
            at = self.atom(atom, at)?;
            self.edges[at].push((None, end));
        }
        Some(end)
    }

    fn atom(&mut self, atom: &'p str, from: usize) -> Option<usize> {
        if let Some(inside) = atom.strip_prefix("(?:").or(atom.strip_prefix('(')) {
            return self.alternatives(inside.strip_suffix(')')?, from);
        }
        let end = self.state()?;
        if matches!(atom, "^" | "$" | "\\b") {
            self.edges[from].push((None, end));
        } else if let Some(character) = self.character(atom) {
            self.edges[from].push((Some(character), end));
        }
        Some(end)
    }

    fn character(&mut self, class: &'p str) -> Option<char> {
        *self.characters.entry(class).or_insert_with(|| {
            let class = Regex::new(class).ok()?;
            plainest_characters().find(|&c| class.is_match(c.encode_utf8(&mut [0; 4])) && (self.is_permitted)(c))
        })
    }

    fn state(&mut self) -> Option<usize> {
        self.edges.push(vec![]);
        (self.edges.len() <= MOST_STATES).then(|| self.edges.len() - 1)
    }
}

/// The characters from which strings are made up, in order of preference. A device may trim spaces, so they come last.
pub(crate) fn plainest_characters() -> impl Iterator<Item = char> {
    let others = ('!'..='\u{FFFF}').filter(|c| !c.is_ascii_lowercase() && !c.is_ascii_digit());
    ('a'..='z').chain('0'..='9').chain(others).chain(('\0'..=' ').rev())
}

/// The length of the group, class, escape or character with which `text` begins.
fn atom_length(text: &str) -> Option<usize> {
    let first = text.chars().next()?;
    let closer = match first {
        '(' => ')',
        '[' => ']',
        '\\' if text.starts_with("\\x{") => return Some(text.find('}')? + 1),
        '\\' => return Some(1 + text[1..].chars().next()?.len_utf8()),
        _ => return Some(first.len_utf8()),
    };
    let mut length = 1;
    loop {
        let rest = &text[length..];
        length += match rest.chars().next()? {
            next if next == closer => return Some(length + 1),
            '(' if first == '[' => 1,
            _ => atom_length(rest)?,
        };
    }
}

/// The least and the most times that the atom before `text` occurs, and the text after what says so.
fn repetition(text: &str) -> Option<(usize, Option<usize>, &str)> {
    Some(match text.chars().next() {
        Some('*') => (0, None, &text[1..]),
        Some('+') => (1, None, &text[1..]),
        Some('?') => (0, Some(1), &text[1..]),
        Some('{') => {
            let (times, rest) = text[1..].split_once('}')?;
            let (least, most) = times.split_once(',').unwrap_or((times, times));
            (least.trim().parse().ok()?, most.trim().parse().ok(), rest)
        }
        _ => (1, Some(1), text),
    })
}
