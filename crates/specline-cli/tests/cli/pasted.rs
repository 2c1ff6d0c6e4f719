//! Hexadecimal octets in the forms that people paste.

use specline_cli::pasted::octets;

#[test]
fn every_usual_form_gives_the_same_octets() {
    for text in [
        "3003020161",
        "3003 0201 61",
        "30:03:02:01:61",
        "30 03\n02-01-61",
        "{ 0x30, 0x3, 0x02, 0x1, 0x61 };",
        "\\x30\\x03\\x02\\x01\\x61",
        "'3003020161'H",
        "0040   30 03 02 01 61                                    0...a",
        "00000000: 3003 0201 61                             0...a",
        "\t0x0000:  3003 0201\n\t0x0004:  61",
        "00000000  30 03 02 01 61                                    |0...a|\n00000005",
    ] {
        assert_eq!(octets(text).unwrap(), [0x30, 3, 2, 1, 0x61], "{text}");
    }
}

#[test]
fn the_text_of_a_dump_is_not_taken_for_octets() {
    let dump = format!("0000  {}  {}\n0010  61 62   ab", ["61 61 61 61 61 61 61 61"; 2].join("  "), "a".repeat(16));
    assert_eq!(octets(&dump).unwrap(), b"aaaaaaaaaaaaaaaaab");
}

#[test]
fn the_largest_offset_does_not_overflow() {
    let line = format!("{:x}: 61\n", usize::MAX);
    assert!(octets(&line.repeat(2)).is_ok());
}

#[test]
fn what_is_not_octets_is_named() {
    assert_eq!(octets("30 0G").unwrap_err(), "`0G` is not hexadecimal");
    assert_eq!(octets("30 0").unwrap_err(), "3 digits make no whole number of octets");
    assert_eq!(octets(" ").unwrap_err(), "there are no octets to decode");
}
