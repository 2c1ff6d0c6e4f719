//! Looks up an object identifier among the registrations of a model.

use itertools::Itertools;
use specline_asn1::Oid;
use specline_asn1::notation::read_oid;
use specline_command::{Failure, counted};
use specline_gdmo::{Head, Model, TemplateKind};
use specline_source::Outcome;
use specline_source::parse::whole;

use crate::verbs::options::argument;

/// How many near misses are named.
const MOST_NEAR: usize = 3;

/// A template that has a registration.
pub(super) struct Registered<'m> {
    pub oid: &'m Oid,
    pub kind: TemplateKind,
    pub head: &'m Head,
}

/// Reads `2.9.3.2.7.31`, `2 9 3 2 7 31`, or any value notation in braces. Returns `None` for any other text.
pub(super) fn read(model: &Model, text: &str) -> Outcome<Option<Oid>> {
    if text.trim_start().starts_with('{') {
        return whole(&argument(text), |input| read_oid(&mut model.scope(), input)).map(Some);
    }
    let arcs: Option<Vec<u128>> =
        text.split(['.', ' ']).filter(|arc| !arc.is_empty()).map(|arc| arc.parse().ok()).collect();
    // One number alone is a part of a name, as in `show 774`.
    Ok(arcs.filter(|arcs| arcs.len() > 1).map(Oid::new))
}

/// Every registered template, in the order of the identifiers. Several editions of one count once.
fn registered(model: &Model) -> impl Iterator<Item = Registered<'_>> {
    let all = model.heads().filter_map(|(kind, head)| Some(Registered { oid: head.known_oid()?, kind, head }));
    let sorted = all.sorted_by_key(|own| (own.oid, !model.is_users(own.head)));
    sorted.dedup_by(|one, other| one.oid == other.oid && one.head.name() == other.head.name())
}

/// The templates whose identifiers begin with these arcs.
pub(super) fn under<'m>(model: &'m Model, prefix: &[u128]) -> Vec<Registered<'m>> {
    registered(model).filter(|own| own.oid.arcs().starts_with(prefix)).collect()
}

/// The failure for an identifier under which nothing is registered. It names the nearest registrations.
pub(super) fn not_found(model: &Model, oid: &Oid) -> Failure {
    let wanted = oid.arcs();
    let all = registered(model).collect_vec();
    let near = all.iter().filter_map(|own| Some((distance(wanted, own.oid.arcs())?, own)));
    let near = near.sorted_by_key(|(distance, _)| *distance).take(MOST_NEAR);
    let mut message = format!("nothing is registered as {oid}");
    for (index, (_, own)) in near.enumerate() {
        message += if index == 0 { "\nthe nearest registrations are:" } else { "" };
        message += &format!("\n  {}  {} {}", own.oid, own.kind, own.head.name());
    }
    if let Some(shared @ 2..) = all.iter().map(|own| common_arcs(wanted, own.oid.arcs())).max() {
        let prefix = Oid::new(&wanted[..shared]);
        let count = all.iter().filter(|own| own.oid.arcs().starts_with(prefix.arcs())).count();
        message += &format!("\n`show {prefix}` gives {} with that beginning", counted(count, "template"));
    }
    if model.heads().any(|(_, head)| head.registration.is_err()) {
        message += "\nsome registrations could not be read; `check` lists them";
    }
    Failure::BadInput(message)
}

fn common_arcs(one: &[u128], other: &[u128]) -> usize {
    one.iter().zip(other).take_while(|(one, other)| one == other).count()
}

/// How far two identifiers are apart, if they differ in one arc, or one of them lacks an arc of the other, or two
/// neighbouring arcs are exchanged.
fn distance(wanted: &[u128], other: &[u128]) -> Option<(usize, u128)> {
    let shared = common_arcs(wanted, other);
    let rest = wanted.len() - shared;
    match (&wanted[shared..], &other[shared..]) {
        ([a, b, after @ ..], [c, d, other_after @ ..]) if (a, b) == (d, c) && after == other_after => Some((0, 0)),
        ([_, after @ ..], other_rest) if after == other_rest => Some((0, 0)),
        (wanted_rest, [_, after @ ..]) if after == wanted_rest => Some((0, 0)),
        ([arc, after @ ..], [other_arc, other_after @ ..]) if after == other_after => {
            Some((rest, arc.abs_diff(*other_arc)))
        }
        _ => None,
    }
}
