//! Lengths of time, as plans, scripts and rules write them.

use std::time::Duration;

use specline_source::Input;
use specline_source::parse::{Parsed, expected};

/// The longest time that a line can give: a day.
pub const LONGEST_TIME: Duration = Duration::from_secs(86_400);

/// `2 s`, `500 ms`, `1.5 min`; the space is optional.
pub fn duration(input: Input<'_>) -> Parsed<'_, Duration> {
    let (number, glued) = input.text().split_at(input.text().find(char::is_alphabetic).unwrap_or(input.text().len()));
    let (unit, rest) = if glued.is_empty() { (input.skip(1).text(), input.skip(2)) } else { (glued, input.skip(1)) };
    let scale = [("ms", 0.001), ("s", 1.0), ("min", 60.0), ("h", 3600.0)].into_iter().find(|(name, _)| *name == unit);
    match number.parse::<f64>().ok().zip(scale).map(|(number, (_, scale))| number * scale) {
        Some(seconds) if seconds <= LONGEST_TIME.as_secs_f64() => Ok((rest, Duration::from_secs_f64(seconds))),
        _ => expected(input, "a time of at most a day, such as `2 s` or `500 ms`"),
    }
}

/// A time as [`duration`] reads it: in seconds if they are whole, else in milliseconds.
pub fn time_text(time: Duration) -> String {
    match time.subsec_nanos() {
        0 => format!("{} s", time.as_secs()),
        _ => format!("{} ms", time.as_nanos() as f64 / 1e6),
    }
}
