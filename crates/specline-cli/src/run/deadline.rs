//! `--until`: the time after which no case begins.

use std::str::FromStr;

use jiff::civil::{DateTime, Time};
use jiff::{Timestamp, ToSpan, Zoned};

/// The moment given with `--until`.
#[derive(Clone, Copy, Debug)]
pub struct Deadline(Timestamp);

impl Deadline {
    pub(crate) fn has_come(self) -> bool {
        Timestamp::now() >= self.0
    }

    /// The moment itself.
    pub fn timestamp(self) -> Timestamp {
        self.0
    }

    /// Reads a date and time, or a time of day. A time of day means its next occurrence after `now`. The time zone is
    /// that of `now`, unless a date and time has an offset.
    pub fn read(text: &str, now: &Zoned) -> Result<Self, jiff::Error> {
        if let Ok(moment) = text.parse::<DateTime>() {
            return text.parse().or_else(|_| Ok(moment.to_zoned(now.time_zone().clone())?.timestamp())).map(Self);
        }
        let padded = if text.find(':') == Some(1) { format!("0{text}") } else { text.into() };
        let today = now.with().time(padded.parse::<Time>()?).build()?;
        let next = if today > *now { today } else { today.checked_add(1.day())? };
        Ok(Self(next.timestamp()))
    }
}

impl FromStr for Deadline {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::read(text, &Zoned::now()).map_err(|_| "write a time of day such as 07:00, or 2027-01-04T07:00")
    }
}
