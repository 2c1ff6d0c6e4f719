//! Checks and compares time values (X.680 clauses 46 and 47), and puts them in DER's form (X.690 11.7 and 11.8).

use std::cmp::Ordering;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use crate::StringKind;

const DAY: &str = "(?<month>0[1-9]|1[0-2])(?<day>0[1-9]|[12][0-9]|3[01])(?<hour>[01][0-9]|2[0-3])";
const MINUTE: &str = "(?<minute>[0-5][0-9])";
const SECOND: &str = "(?<second>[0-5][0-9]|60)";

fn parts(kind: StringKind, text: &str) -> Option<Captures<'_>> {
    fn compile(pattern: &str) -> Regex {
        Regex::new(pattern).expect("a fixed pattern")
    }
    static GENERALIZED: LazyLock<Regex> = LazyLock::new(|| {
        let zone = "(?<zone>Z|[+-](?:[01][0-9]|2[0-3])(?:[0-5][0-9])?)?";
        compile(&format!("^(?<year>[0-9]{{4}}){DAY}(?:{MINUTE}{SECOND}?)?(?:[.,](?<fraction>[0-9]+))?{zone}$"))
    });
    static UTC: LazyLock<Regex> = LazyLock::new(|| {
        compile(&format!("^(?<year>[0-9]{{2}}){DAY}{MINUTE}{SECOND}?(?<zone>Z|[+-](?:[01][0-9]|2[0-3])[0-5][0-9])$"))
    });
    let parts = if kind == StringKind::UtcTime { &UTC } else { &GENERALIZED }.captures(text)?;
    let number = |name: &str| parts[name].parse::<u32>().ok();
    let year = number("year")?;
    let last_day = match number("month")? {
        2 if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    };
    (number("day")? <= last_day).then_some(parts)
}

/// Whether `text` has the form that its type demands, if it demands one.
pub(crate) fn is_well_formed(kind: StringKind, text: &str) -> bool {
    match kind {
        StringKind::UtcTime | StringKind::GeneralizedTime => parts(kind, text).is_some(),
        StringKind::Date | StringKind::TimeOfDay | StringKind::DateTime => {
            let digits_as_zero = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "0");
            kind.stand_in().map(digits_as_zero) == Some(digits_as_zero(text))
        }
        StringKind::Duration => text.starts_with('P'),
        _ => true,
    }
}

/// A point in time, however it is spelled.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Moment {
    /// Whether it is a local time with no zone, so that its UTC time is unknown.
    is_local: bool,
    /// Whole seconds since the day that [`day_number`] counts from.
    seconds: i64,
    /// False for a leap second. A leap second has the same count as the second after it, and must sort before that.
    is_usual_second: bool,
    /// The decimal digits of the fraction of a second, with no zeros at their end.
    fraction: Vec<u8>,
}

impl Moment {
    fn read(kind: StringKind, text: &str) -> Option<Self> {
        let parts = parts(kind, text)?;
        let number = |name: &str| parts.name(name).and_then(|part| part.as_str().parse::<i64>().ok());
        let year = match (kind, number("year")?) {
            (StringKind::UtcTime, year @ ..50) => 2000 + year,
            (StringKind::UtcTime, year) => 1900 + year,
            (_, year) => year,
        };
        let midnight = day_number(year, number("month")?, number("day")?) * 86_400;
        let [hour, minute, second] = ["hour", "minute", "second"].map(number);
        let time_of_day = hour? * 3600 + minute.unwrap_or(0) * 60 + second.unwrap_or(0);

        // The fraction applies to the last unit that is given, so `12.5` is half past twelve.
        let unit = match (minute, second) {
            (None, _) => 3600,
            (Some(_), None) => 60,
            (Some(_), Some(_)) => 1,
        };
        let (more_seconds, fraction) = scale_fraction(parts.name("fraction").map_or("", |part| part.as_str()), unit);
        let zone = parts.name("zone").map(|zone| zone.as_str());
        Some(Self {
            is_local: zone.is_none(),
            seconds: midnight + time_of_day + more_seconds - zone.map_or(0, offset_in_seconds),
            is_usual_second: second != Some(60),
            fraction,
        })
    }
}

/// Counts the days of the Gregorian calendar, from 1 March of the year 0.
fn day_number(year: i64, month: i64, day: i64) -> i64 {
    // In a year that begins in March, the leap day comes last, and every five months have 153 days.
    let year = if month < 3 { year - 1 } else { year };
    let months_since_march = (month + 9) % 12;
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    365 * year + leap_days + (153 * months_since_march + 2) / 5 + day - 1
}

/// Multiplies `0.digits` by `factor`. Returns the whole part, and the digits of the fraction that remains.
fn scale_fraction(digits: &str, factor: i64) -> (i64, Vec<u8>) {
    let mut fraction: Vec<u8> = digits.bytes().map(|digit| digit - b'0').collect();
    let mut carry = 0;
    for digit in fraction.iter_mut().rev() {
        let product = i64::from(*digit) * factor + carry;
        *digit = (product % 10) as u8;
        carry = product / 10;
    }
    while fraction.last() == Some(&0) {
        fraction.pop();
    }
    (carry, fraction)
}

/// How far `Z`, `+01` or `-0530` is ahead of UTC.
fn offset_in_seconds(zone: &str) -> i64 {
    let number = |place| zone.get(place).and_then(|digits: &str| digits.parse::<i64>().ok()).unwrap_or(0);
    let seconds = number(1..3) * 3600 + number(3..5) * 60;
    if zone.starts_with('-') { -seconds } else { seconds }
}

/// Whether values of this kind are moments that can be spelled in several ways.
pub(crate) fn is_moment(kind: StringKind) -> bool {
    matches!(kind, StringKind::UtcTime | StringKind::GeneralizedTime)
}

/// Which of two times is earlier. None unless both are well formed, and both or neither have a zone.
pub(crate) fn order(kind: StringKind, one: &str, other: &str) -> Option<Ordering> {
    let (one, other) = (Moment::read(kind, one)?, Moment::read(kind, other)?);
    (one.is_local == other.is_local).then(|| one.cmp(&other))
}

/// The canonical spelling of a time in UTC: with seconds, and without trailing zeros in its fraction.
///
/// Returns `None` for a time in another zone. Converting that to UTC would lose the zone.
pub(crate) fn canonical(kind: StringKind, text: &str) -> Option<String> {
    if !is_moment(kind) {
        return None;
    }
    let parts = parts(kind, text).filter(|_| text.ends_with('Z'))?;
    let part = |name: &str, otherwise| parts.name(name).map_or(otherwise, |part| part.as_str());
    let fraction = part("fraction", "").trim_end_matches('0');
    if !fraction.is_empty() && parts.name("second").is_none() {
        return None;
    }
    let day = &text[..parts.name("hour")?.end()];
    let point = if fraction.is_empty() { "" } else { "." };
    Some(format!("{day}{}{}{point}{fraction}Z", part("minute", "00"), part("second", "00")))
}
