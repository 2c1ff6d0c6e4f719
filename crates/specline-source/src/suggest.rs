//! Matching names as people type them, and suggesting what they meant.

use std::fmt::Display;

use itertools::Itertools;

/// How many problems of one load get suggestions. More would help nobody, and each needs a search of all the names.
pub const MAX_SUGGESTIONS: usize = 1000;

/// The items whose name is exactly `wanted`. If there are none, the items whose name differs only in letter case.
pub fn matching<T>(wanted: &str, items: impl IntoIterator<Item = T>, name: impl Fn(&T) -> &str) -> Vec<T> {
    let mut found: Vec<T> = items.into_iter().filter(|item| name(item).eq_ignore_ascii_case(wanted)).collect();
    if found.iter().any(|item| name(item) == wanted) {
        found.retain(|item| name(item) == wanted);
    }
    found
}

/// Up to three of `names` that are a few typing mistakes away from `wanted`, the nearest first.
pub fn nearest<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    const LONGEST_COMPARED: usize = 100;
    /// Bounds the time, because generated definitions may have thousands of names that are nearly alike.
    const MOST_COMPARED: usize = 1000;
    if wanted.len() > LONGEST_COMPARED {
        return vec![];
    }
    let tolerance = (wanted.len() / 3).clamp(1, 4);
    let lower = wanted.to_ascii_lowercase();
    let could_be_near = |name: &&str| {
        name.len().abs_diff(wanted.len()) <= tolerance && letters_apart(&lower, name) <= tolerance && *name != wanted
    };
    let compared = names.into_iter().filter(could_be_near).take(MOST_COMPARED);
    let distances = compared.map(|name| (strsim::osa_distance(&lower, &name.to_ascii_lowercase()), name));
    let near = distances.filter(|(distance, _)| *distance <= tolerance).sorted().dedup().collect_vec();
    near.iter().take_while(|(distance, _)| *distance <= near[0].0 + 1).take(3).map(|(_, name)| *name).collect()
}

/// Whether two names differ only in letter case and in at most one typing mistake.
pub fn is_slip(one: &str, other: &str) -> bool {
    strsim::osa_distance(&one.to_ascii_lowercase(), &other.to_ascii_lowercase()) <= 1
}

/// A cheap lower bound on the edit distance: how many letters of the longer name the other lacks, in any order.
fn letters_apart(lower: &str, name: &str) -> usize {
    let mut supply = [0u8; 128];
    for byte in lower.bytes() {
        supply[usize::from(byte & 0x7F)] += 1;
    }
    let mut shared = 0;
    for byte in name.bytes() {
        let left = &mut supply[usize::from(byte.to_ascii_lowercase() & 0x7F)];
        if *left > 0 {
            *left -= 1;
            shared += 1;
        }
    }
    lower.len().max(name.len()) - shared
}

/// Quotes names and joins them as in "`a`, `b` or `c`". A long list is cut short.
pub fn listing(names: impl IntoIterator<Item = impl Display>, conjunction: &str) -> String {
    const MOST_SHOWN: usize = 12;
    let mut names = names.into_iter();
    let mut shown = names.by_ref().take(MOST_SHOWN).map(|name| format!("`{name}`")).collect_vec();
    match names.count() {
        0 => {}
        more => shown.push(format!("{more} more")),
    }
    match shown.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} {conjunction} {last}", rest.join(", ")),
        _ => shown.concat(),
    }
}
