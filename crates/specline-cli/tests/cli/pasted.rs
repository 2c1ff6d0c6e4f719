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
fn a_dump_may_have_any_width_line_ends_and_repeats() {
    let row = "3006 8001 0181 0141 3006 8001 0181 0141";
    let wide = format!("00000000: {row} {row}  {}\n00000020: {row}", "0......A".repeat(4));
    let pairs = "30 06 80 01 01 81 01 41  30 06 80 01 01 81 01 41";
    for text in [
        wide,
        format!("00000000: {row}\r00000010: {row}\r00000020: {row}\r"),
        format!("00000000  {pairs}  |0......A0......A|\n*\n00000030\n"),
        format!("0000000 {pairs}\n0000020 {pairs}\n0000040 {pairs}\n0000060\n"),
        format!("0000 {row} 0......A0......A\n0010 {row} 0......A0......A\n0020 {row} 0......A0......A"),
        format!("0040   {pairs}   0······A 0······A\n0050   {pairs}\n\n0000   {pairs}\n"),
    ] {
        assert_eq!(octets(&text), Ok([0x30, 6, 0x80, 1, 1, 0x81, 1, 0x41].repeat(6)), "{text}");
    }
}

#[test]
fn a_first_group_of_octets_is_no_offset() {
    assert_eq!(octets("0000 0102 0304").unwrap(), [0, 0, 1, 2, 3, 4]);
    assert_eq!(octets("3003  0201 61").unwrap(), [0x30, 3, 2, 1, 0x61]);
}

#[test]
fn a_dump_that_is_damaged_or_ambiguous_is_refused() {
    for (text, why) in [
        ("0000: 0102\n0004: 0506", "line 2 of the dump: its offset `0004:` does not fit the 2 octets before it"),
        ("0000: 0102\n0304", "does not fit"),
        ("0000: 0102\n03 04", "does not begin with an offset"),
        ("0000: 0102 03G4 0506", "`03G4` is not hexadecimal"),
        ("0000: 6162 6364 abcd", "`abcd` could be octets"),
        ("0000000 0201 0403\n0000004", "swapped"),
        ("00000000: 04030201                             ....", "xxd -e"),
        ("00000000: 00000001 00000010                                      ..", "xxd -b"),
        ("0000: 0102\n*", "no offset follows"),
        ("0000: 0102\n*\nffffffffff", "beyond the limit"),
    ] {
        assert!(octets(text).is_err_and(|error| error.contains(why)), "{text}: {:?}", octets(text));
    }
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
