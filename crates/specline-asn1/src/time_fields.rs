//! Converts `DATE`, `TIME-OF-DAY`, `DATE-TIME` and `DURATION` to and from the numbers that PER and OER send.

use std::sync::LazyLock;

use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};
use regex_lite::Regex;

use crate::StringKind;
use crate::integers::MAX_DIGITS;

/// The numbers of a `DATE`, `TIME-OF-DAY` or `DATE-TIME`, in the order written. `None` if the text has another form.
pub(crate) fn fields_of(kind: StringKind, text: &str) -> Option<Vec<i32>> {
    let fields: Vec<i32> = text.split(['-', 'T', ':']).map(|field| field.parse().ok()).collect::<Option<_>>()?;
    (text_of(kind, &fields)? == text).then_some(fields)
}

/// The reverse of [`fields_of`]. `None` if a number does not fit its digits.
pub(crate) fn text_of(kind: StringKind, fields: &[impl ToPrimitive]) -> Option<String> {
    let fields: Vec<u16> = fields.iter().map(ToPrimitive::to_u16).collect::<Option<_>>()?;
    let text = match (kind, &fields[..]) {
        (StringKind::Date, [year, month, day]) => format!("{year:04}-{month:02}-{day:02}"),
        (StringKind::TimeOfDay, [hour, minute, second]) => format!("{hour:02}:{minute:02}:{second:02}"),
        (StringKind::DateTime, [year, month, day, hour, minute, second]) => {
            format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")
        }
        _ => return None,
    };
    (text.len() == kind.stand_in()?.len()).then_some(text)
}

/// The numbers of a `DURATION`.
#[derive(Default)]
pub(crate) struct DurationFields {
    /// Its years, months, weeks, days, hours, minutes and seconds.
    pub units: [Option<BigInt>; 7],
    /// The fraction of its last unit: the number of digits, and their value.
    pub fraction: Option<[BigInt; 2]>,
}

impl DurationFields {
    const LETTERS: [char; 7] = ['Y', 'M', 'W', 'D', 'H', 'M', 'S'];
    /// The index of the first unit that stands after the `T`.
    const HOURS: usize = 4;

    /// Reads a text such as `P1DT2.5H`.
    pub(crate) fn of(text: &str) -> Option<Self> {
        static FORM: LazyLock<Regex> = LazyLock::new(|| {
            let units = DurationFields::LETTERS.map(|letter| format!("(?:([0-9]+)(?:[.,]([0-9]+))?{letter})?"));
            let (days, hours) = units.split_at(DurationFields::HOURS);
            Regex::new(&format!("^P{}(?:T{})?$", days.concat(), hours.concat())).expect("a fixed pattern")
        });
        let parts = FORM.captures(text).filter(|_| text.len() <= MAX_DIGITS)?;
        let mut duration = Self::default();
        for index in 0..Self::LETTERS.len() {
            let Some(whole) = parts.get(2 * index + 1) else { continue };
            if duration.fraction.is_some() {
                return None;
            }
            duration.units[index] = whole.as_str().parse().ok();
            if let Some(digits) = parts.get(2 * index + 2) {
                duration.fraction = Some([digits.len().into(), digits.as_str().parse().ok()?]);
            }
        }
        duration.units.iter().any(Option::is_some).then_some(duration)
    }

    /// The reverse of [`DurationFields::of`]. `None` if the numbers are no duration.
    pub(crate) fn text(&self) -> Option<String> {
        /// A fraction with more digits is refused, because a few octets could otherwise ask for any number of zeros.
        const MOST_DIGITS: usize = 100;
        if self.units.iter().flatten().chain(self.fraction.iter().flatten()).any(Signed::is_negative) {
            return None;
        }
        let last = self.units.iter().positions(Option::is_some).next_back()?;
        let mut text = String::from("P");
        for (index, unit) in self.units[..=last].iter().enumerate() {
            if index == Self::HOURS {
                text.push('T');
            }
            let Some(unit) = unit else { continue };
            text += &unit.to_string();
            if let Some([count, value]) = self.fraction.as_ref().filter(|_| index == last) {
                let digits = value.to_string();
                let count = count.to_usize().filter(|count| (digits.len()..=MOST_DIGITS).contains(count))?;
                text += &format!(".{digits:0>count$}");
            }
            text.push(Self::LETTERS[index]);
        }
        Some(text)
    }
}
