//! The times that `--until` takes.

use specline_cli::Deadline;

#[test]
fn a_time_of_day_is_the_next_such() {
    let evening = "2027-01-02T18:00[UTC]".parse().unwrap();
    let read = |text| Deadline::read(text, &evening).ok().map(|deadline| deadline.timestamp().to_string());
    assert_eq!(read("7:00").unwrap(), "2027-01-03T07:00:00Z");
    assert_eq!(read("19:30").unwrap(), "2027-01-02T19:30:00Z");
    assert_eq!(read("2027-01-04T07:00").unwrap(), "2027-01-04T07:00:00Z");
    assert_eq!(read("25:00"), None);
}
