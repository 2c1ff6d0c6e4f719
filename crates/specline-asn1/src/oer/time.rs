//! `DATE`, `TIME-OF-DAY`, `DATE-TIME` and `DURATION`, which OER writes as numbers and not as text (X.696 29).

use itertools::Itertools;

use super::fields::{FieldReader, IntegerField};
use crate::per::BitWriter;
use crate::time_fields::{DurationFields, fields_of, text_of};
use crate::{StringKind, Undecodable};

/// Whether the values of this type are written as numbers.
pub(super) fn is_numeric(kind: StringKind) -> bool {
    matches!(kind, StringKind::Date | StringKind::TimeOfDay | StringKind::DateTime | StringKind::Duration)
}

/// The fields of a date, a time of day, or both. Only a year takes more than one octet.
fn layout(kind: StringKind) -> &'static [IntegerField] {
    const OCTET: IntegerField = IntegerField::OCTET;
    const ALL: [IntegerField; 6] = [IntegerField::SIGNED, OCTET, OCTET, OCTET, OCTET, OCTET];
    match kind {
        StringKind::Date => &ALL[..3],
        StringKind::TimeOfDay => &ALL[3..],
        _ => &ALL,
    }
}

/// Writes a value. `None` if the text does not have the form of its type.
pub(super) fn write(kind: StringKind, text: &str, out: &mut BitWriter) -> Option<()> {
    if kind != StringKind::Duration {
        let mut fields = layout(kind).iter().zip(fields_of(kind, text)?);
        return fields.try_for_each(|(field, number)| field.write(&number.into(), out)).ok();
    }
    let DurationFields { units, fraction } = DurationFields::of(text)?;
    for unit in &units {
        out.put_bit(unit.is_some());
    }
    out.put_bit(fraction.is_some());
    let mut numbers = units.iter().flatten().chain(fraction.iter().flatten());
    numbers.try_for_each(|number| IntegerField::UNSIGNED.write(number, out)).ok()
}

/// Reads a value, as the text of its notation.
pub(super) fn read(kind: StringKind, fields: &mut FieldReader<'_>) -> Result<String, Undecodable> {
    let start = fields.position;
    let text = if kind == StringKind::Duration {
        read_duration(fields)?.text()
    } else {
        let numbers: Vec<_> = layout(kind).iter().map(|&field| fields.integer(field)).try_collect()?;
        text_of(kind, &numbers)
    };
    text.ok_or_else(|| Undecodable::new(start, format!("the numbers are not a {}", kind.name())))
}

fn read_duration(fields: &mut FieldReader<'_>) -> Result<DurationFields, Undecodable> {
    let presence = fields.octet()?;
    let mut number = || fields.integer(IntegerField::UNSIGNED);
    let mut duration = DurationFields::default();
    for (index, unit) in duration.units.iter_mut().enumerate() {
        if presence & (0x80 >> index) != 0 {
            *unit = Some(number()?);
        }
    }
    if presence & 1 != 0 {
        duration.fraction = Some([number()?, number()?]);
    }
    Ok(duration)
}
