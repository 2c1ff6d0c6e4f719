//! `DATE`, `TIME-OF-DAY`, `DATE-TIME` and `DURATION`, which are written as records of numbers (X.691 32).

use std::sync::LazyLock;

use num_bigint::BigInt;

use super::reader::{BitReader, Reading};
use super::{BitWriter, PerInteger};
use crate::time_fields::{DurationFields, fields_of, text_of};
use crate::{StringKind, Unencodable};

/// Whether the type is one of X.691 32.
pub(super) fn is_for(kind: StringKind) -> bool {
    use StringKind::{Date, DateTime, Duration, Time, TimeOfDay};
    matches!(kind, Date | TimeOfDay | DateTime | Duration | Time)
}

const NO_TIME: &str = "Specline has no PER for TIME, but only for DATE, TIME-OF-DAY, DATE-TIME and DURATION";

fn range(lower: i32, upper: i32, is_extensible: bool) -> PerInteger {
    PerInteger::between(Some(lower.into()), Some(upper.into()), is_extensible)
}

/// The first three alternatives for a year. The fourth is any other integer.
const NEAR_YEARS: [(i32, i32); 3] = [(2005, 2020), (2021, 2276), (1749, 2004)];

fn year_layout(alternative: usize) -> PerInteger {
    let near = NEAR_YEARS.get(alternative);
    near.map_or_else(|| PerInteger::new(None), |&(lower, upper)| range(lower, upper, false))
}

/// The layouts of the fields after the year: month and day, or hours, minutes and seconds, or all five.
fn layouts_after_year(kind: StringKind) -> &'static [PerInteger] {
    static ALL: LazyLock<[PerInteger; 5]> = LazyLock::new(|| {
        [(1, 12), (1, 31), (0, 24), (0, 59), (0, 60)].map(|(lower, upper)| range(lower, upper, false))
    });
    match kind {
        StringKind::Date => &ALL[..2],
        StringKind::TimeOfDay => &ALL[2..],
        _ => &ALL[..],
    }
}

/// The layouts of a duration's years, months, weeks, days, hours, minutes and seconds.
static UNITS: LazyLock<[PerInteger; 7]> =
    LazyLock::new(|| [31, 15, 63, 31, 31, 63, 63].map(|upper| range(0, upper, true)));

/// The layouts of a fraction's number of digits and of its value.
static FRACTION: LazyLock<[PerInteger; 2]> = LazyLock::new(|| [range(1, 3, true), range(0, 999, true)]);

pub(super) fn write(kind: StringKind, text: &str, out: &mut BitWriter) -> Result<(), Unencodable> {
    let malformed = || Unencodable(format!("PER sends a {} as numbers, and {text:?} is not one", kind.name()));
    match kind {
        StringKind::Time => return Err(Unencodable(NO_TIME.into())),
        StringKind::Duration => return write_duration(&DurationFields::of(text).ok_or_else(malformed)?, out),
        _ => {}
    }
    let mut fields = fields_of(kind, text).ok_or_else(malformed)?.into_iter();
    if kind != StringKind::TimeOfDay
        && let Some(year) = fields.next()
    {
        let alternative = NEAR_YEARS.iter().position(|&(lower, upper)| (lower..=upper).contains(&year)).unwrap_or(3);
        out.put(alternative as u64, 2);
        year_layout(alternative).write_small(year.into(), out)?;
    }
    layouts_after_year(kind).iter().zip(fields).try_for_each(|(layout, field)| layout.write_small(field.into(), out))
}

fn write_duration(duration: &DurationFields, out: &mut BitWriter) -> Result<(), Unencodable> {
    duration.units.iter().for_each(|unit| out.put_bit(unit.is_some()));
    out.put_bit(duration.fraction.is_some());
    let units = UNITS.iter().zip(&duration.units).filter_map(|(layout, unit)| Some((layout, unit.as_ref()?)));
    let fraction = FRACTION.iter().zip(duration.fraction.iter().flatten());
    units.chain(fraction).try_for_each(|(layout, number)| layout.write(number, out))
}

pub(super) fn read(kind: StringKind, input: &mut BitReader<'_>) -> Reading<String> {
    match kind {
        StringKind::Time => return Err(input.fault(NO_TIME)),
        StringKind::Duration => return read_duration(input),
        _ => {}
    }
    let mut fields: Vec<BigInt> = vec![];
    if kind != StringKind::TimeOfDay {
        fields.push(year_layout(input.take(2)? as usize).read(input)?);
    }
    for layout in layouts_after_year(kind) {
        fields.push(layout.read(input)?);
    }
    text_of(kind, &fields).ok_or_else(|| input.fault(format!("the numbers are not a {}", kind.name())))
}

fn read_duration(input: &mut BitReader<'_>) -> Reading<String> {
    let map = input.take(8)?;
    let mut duration = DurationFields::default();
    for (index, layout) in UNITS.iter().enumerate().filter(|(index, _)| map & (0x80 >> index) != 0) {
        duration.units[index] = Some(layout.read(input)?);
    }
    if map & 1 != 0 {
        duration.fraction = Some([FRACTION[0].read(input)?, FRACTION[1].read(input)?]);
    }
    duration.text().ok_or_else(|| input.fault("the numbers are not a DURATION"))
}
