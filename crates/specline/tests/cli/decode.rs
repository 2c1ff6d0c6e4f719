//! `decode`: from octets to value notation and JSON.

use std::fs::File;

use itertools::Itertools;

use crate::harness::{Lab, Outcome};

const UNIDIRECTIONAL: &str = "a0 10 30 06 02 01 01 02 01 01 30 06 02 01 02 02 01 01";

#[test]
fn octets_are_decoded_for_a_type_or_an_attribute() {
    let lab = Lab::with_example();
    let value = "crossConnUni : { from { sN 1, inst 1 }, to { sN 2, inst 1 } }\n";
    assert_eq!(lab.specline(&["decode", "ConnectionChoice", UNIDIRECTIONAL]).has_status(0).text, value);
    let words = ["decode", "connectionChoice"].into_iter().chain(UNIDIRECTIONAL.split(' ')).collect_vec();
    assert_eq!(lab.specline(&words).has_status(0).text, value);
    lab.specline("decode ObjectInstance a20e310c300a06058837010701020101").ends(0, "/multiplexerId=1");
}

#[test]
fn decode_says_where_and_why() {
    let lab = Lab::with_example();
    let decode = |octets: &str, phrases: &[&str]| {
        lab.specline(&["decode", "ConnectionChoice", octets]).ends_with_all(2, phrases)
    };
    decode(
        &UNIDIRECTIONAL.replace("02 02 01", "02 04 01"),
        &["at octet 15: expected `inst`, found [UNIVERSAL 4]", "^^"],
    );
    decode(&UNIDIRECTIONAL.replace("01 02 02", "01 11 02"), &["sN 17", "to.sN: 17 is outside the constraint (1..16)"]);
    decode("a0 1g", &["`1g` is not hexadecimal"]);
    lab.specline("decode ConectionChoice 00").ends(2, "did you mean `ConnectionChoice`");
}

const CALLS: &str = "M DEFINITIONS AUTOMATIC TAGS ::= BEGIN
    Call ::= SEQUENCE { n INTEGER (0..99), kind ENUMERATED { voice, ... } OPTIONAL, ... }
    Record ::= CHOICE { call Call, wrapped OCTET STRING (CONTAINING Call), ... }
    Octet ::= INTEGER (0..255)
    END";

fn lab_with(files: &[(&str, &str)]) -> Lab {
    let lab = Lab::with_files(&[("gdmo/m.asn", CALLS)]);
    for (name, digits) in files {
        lab.write(name, specline_cli::pasted::octets(digits).unwrap());
    }
    lab
}

#[test]
fn files_and_standard_input_may_be_binary_or_hexadecimal() {
    let lab = lab_with(&[("calls.ber", "3003800101 ffffff 3080800102 0000 0000"), ("20270104", "3003800103")]);
    lab.write("dump.txt", "0000  30 03 80 01 04   0....\n");
    let all = lab.specline("decode Call calls.ber 20270104 dump.txt --json").has_status(0);
    assert_eq!(all.text, "{\"n\":1}\n{\"n\":2}\n{\"n\":3}\n{\"n\":4}\n");
    let piped = |file| Outcome::of(lab.specline_command("decode Call -").stdin(File::open(lab.path(file)).unwrap()));
    assert_eq!(piped("calls.ber").success(), "{ n 1 }\n{ n 2 }\n");
    assert_eq!(piped("dump.txt").success(), "{ n 4 }\n");
    lab.write("typo.txt", "30 03 80 01 0l\n");
    piped("typo.txt").ends_with_all(2, &["`0l` is not hexadecimal", "--binary"]);
    lab.specline("decode Call calls.ber missing.ber").ends(2, "no file is named `missing.ber`");
    lab.specline("decode Call 00 ff").ends(2, "only fillers");
}

#[test]
fn an_option_settles_whether_digits_are_binary() {
    let lab = lab_with(&[]);
    lab.write("digits", "12");
    let decode = |option: &str| lab.specline(&format!("decode Octet digits --encoding uper {option}")[..]);
    assert_eq!(decode("").ends(0, "is read as hexadecimal").stdout, "18\n");
    assert_eq!(decode("--hex").text, "18\n");
    assert_eq!(decode("--binary").text, "49\n50\n");
}

#[test]
fn what_expand_prints_is_decoded_in_every_encoding() {
    let lab = lab_with(&[]);
    lab.write("p.plan", "USE \"gdmo\" VALUE Call (n 0..99) (kind ABSENT)");
    let expected = (0..100).map(|n| format!("{{ n {n} }}\n")).join("");
    for encoding in ["ber", "aper", "uper", "oer"] {
        lab.write("out", lab.specline_command(&["expand", "p.plan", "--print", encoding]).output().unwrap().stdout);
        assert_eq!(lab.specline(&["decode", "Call", "out", "--encoding", encoding]).has_status(0).text, expected);
    }
}

#[test]
fn outside_ber_only_named_fillers_are_skipped() {
    let lab = lab_with(&[]);
    assert_eq!(lab.specline("decode Octet 01 ff 00 --encoding oer").text, "1\n255\n0\n");
    let skipping = lab.specline("decode Octet 01 ff ff 00 --encoding oer --filler ff").ends(0, "skipped 2 fillers");
    assert_eq!(skipping.stdout, "1\n0\n");
}

#[test]
fn a_wrong_record_is_named_and_only_damage_ends_its_file() {
    let lab = lab_with(&[
        ("bad.ber", "3003800101 3003800164 ff 3003800103 30038101 00 3003800105"),
        ("ok.ber", "3003800106"),
    ]);
    let phrases = [
        "bad.ber: record 2 (from octet 5) does not conform: at octet 7: n: 100 is outside the constraint (0..99)",
        "bad.ber: record 4 (from octet 16) does not decode: at octet 18: expected `n`, found [1]",
    ];
    let outcome = lab.specline("decode Call bad.ber ok.ber").ends_with_all(2, &phrases);
    assert_eq!(outcome.stdout, "{ n 1 }\n{ n 100 }\n{ n 3 }\n{ n 6 }\n");
    lab.specline("decode Call 3003800164 3003800101").has_status(2);
}

#[test]
fn each_unknown_extension_gets_one_note() {
    let records = ["a006 800101 870105", "8901 00", "a006 800101 810109", "8108 3006 800101 880105"].join(" ");
    let lab = lab_with(&[("later.ber", &records.repeat(500))]);
    let outcome = lab.specline("decode Record later.ber").has_status(0);
    let notes = [
        "note: later.ber: record 1 (from octet 0): passed over the unknown component [7] of Call",
        "note: later.ber: record 2 (from octet 8): passed over the unknown alternative [9] of Record",
        "note: later.ber: record 3 (from octet 11): passed over the unknown enumeration item 9 of ENUMERATED",
        "note: later.ber: record 4 (from octet 19): passed over the unknown component [8] of Call",
        "note: passed over 2000 unknown extensions in all",
    ];
    assert_eq!(outcome.stderr.lines().collect_vec(), notes);
    assert_eq!(outcome.stdout.lines().count(), 2000);
    lab.specline("decode Call 40 01 09 --encoding oer").ends(0, "passed over the unknown enumeration item 9");
}
