//! `--until`: the time after which no case begins.

use std::str::FromStr;

use jiff::civil::{DateTime, Time};
use jiff::{Timestamp, ToSpan, Zoned};

/// A moment, as the user gave it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Deadline(Timestamp);

impl Deadline {
    pub(crate) fn has_come(self) -> bool {
        Timestamp::now() >= self.0
    }

    /// A date and time, or a time of day, which means the next such.
    fn read(text: &str, now: &Zoned) -> Result<Self, jiff::Error> {
        if let Ok(moment) = text.parse::<DateTime>() {
            return text.parse().or_else(|_| Ok(moment.to_zoned(now.time_zone().clone())?.timestamp())).map(Self);
        }
        let padded = if text.find(':') == Some(1) { format!("0{text}") } else { text.into() };
        let today = now.with().time(padded.parse::<Time>()?).build()?;
        Ok(Self(if today > *now { today } else { today.checked_add(1.day())? }.timestamp()))
    }
}

impl FromStr for Deadline {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::read(text, &Zoned::now()).map_err(|_| "write a time of day such as 07:00, or 2027-01-04T07:00")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_of_day_is_the_next_such() {
        let evening = "2027-01-02T18:00[UTC]".parse().unwrap();
        let read = |text| Deadline::read(text, &evening).ok().map(|deadline| deadline.0.to_string());
        assert_eq!(read("7:00").unwrap(), "2027-01-03T07:00:00Z");
        assert_eq!(read("19:30").unwrap(), "2027-01-02T19:30:00Z");
        assert_eq!(read("2027-01-04T07:00").unwrap(), "2027-01-04T07:00:00Z");
        assert_eq!(read("25:00"), None);
    }
}
