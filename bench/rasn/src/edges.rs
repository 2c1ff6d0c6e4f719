//! Values at the edges of OER's rules. Each type is given in ASN.1 too, for a module with automatic tags.

use rasn::prelude::*;

fn line(ty: &str, notation: impl std::fmt::Display, value: &impl Encode) {
    let octets = rasn::coer::encode(value).expect("rasn encodes each of these values");
    let digits: String = octets.iter().map(|octet| format!("{octet:02x}")).collect();
    println!("{ty}\t{notation}\t{digits}");
}

/// Prints these numbers as values of an integer type, whose constraint is given in ASN.1 and as rasn writes it.
macro_rules! integers {
    ($constraint:literal, $($rasn:meta),+; $($number:expr),+) => {{
        #[derive(AsnType, Encode)]
        #[rasn(delegate, $($rasn),+)]
        struct Number(Integer);
        $(line(concat!("INTEGER ", $constraint), $number as i128, &Number(Integer::from($number as i128)));)+
    }};
}

#[derive(AsnType, Encode, Clone, Copy, PartialEq, Debug)]
#[rasn(enumerated)]
enum Item {
    Below = -1,
    Short = 127,
    Long = 128,
}

/// No tag is above 63, because rasn writes larger ones wrongly.
#[derive(AsnType, Encode)]
#[rasn(choice)]
#[non_exhaustive]
enum Tagged {
    #[rasn(tag(62))]
    Short(bool),
    #[rasn(tag(application, 63))]
    Long(bool),
    #[rasn(tag(private, 5), extension_addition)]
    Added(u8),
    #[rasn(tag(0), extension_addition)]
    Empty(()),
}

#[derive(AsnType, Encode)]
#[rasn(automatic_tags)]
#[non_exhaustive]
struct Extended {
    a: Option<bool>,
    #[rasn(extension_addition)]
    b: Option<bool>,
    #[rasn(extension_addition_group)]
    group: Option<Group>,
}

#[derive(AsnType, Encode)]
#[rasn(automatic_tags)]
struct Group {
    c: u8,
    d: Option<bool>,
}

#[derive(AsnType, Encode)]
#[rasn(set)]
struct Unordered {
    #[rasn(tag(1))]
    a: u8,
    #[rasn(tag(application, 7))]
    b: bool,
}

pub fn print() {
    integers!("(0..255)", value("0..=255"); 0, 255);
    integers!("(1..256)", value("1..=256"); 1, 256);
    integers!("(0..65536)", value("0..=65536"); 0, 65536);
    integers!("(0..18446744073709551615)", value("0..=18446744073709551615"); 1, u64::MAX);
    integers!("(-128..127)", value("-128..=127"); -128, 127);
    integers!("(-1..128)", value("-1..=128"); -1, 128);
    integers!("(-32769..0)", value("-32769..=0"); -32769, 0);
    integers!("(0..MAX)", value("0.."); 0, 127, 128, 255, 256, u64::MAX);
    integers!("(-1..MAX)", value("-1.."); -1, 127, 128);
    integers!("(0..255, ...)", value("0..=255", extensible); 0, 127, 128, 255);
    for (name, item) in [("below", Item::Below), ("short", Item::Short), ("long", Item::Long)] {
        line("ENUMERATED { below(-1), short(127), long(128) }", name, &item);
    }

    let tagged = "CHOICE { short [62] BOOLEAN, long [APPLICATION 63] BOOLEAN, ..., \
                  added [PRIVATE 5] INTEGER (0..255), empty [0] NULL }";
    line(tagged, "short : TRUE", &Tagged::Short(true));
    line(tagged, "long : FALSE", &Tagged::Long(false));
    line(tagged, "added : 9", &Tagged::Added(9));
    line(tagged, "empty : NULL", &Tagged::Empty(()));
    line("NULL", "NULL", &());

    let extended = "SEQUENCE { a BOOLEAN OPTIONAL, ..., b BOOLEAN OPTIONAL, \
                    [[ c INTEGER (0..255), d BOOLEAN OPTIONAL ]] }";
    line(extended, "{ }", &Extended { a: None, b: None, group: None });
    line(extended, "{ a TRUE, b FALSE }", &Extended { a: Some(true), b: Some(false), group: None });
    line(extended, "{ c 7 }", &Extended { a: None, b: None, group: Some(Group { c: 7, d: None }) });
    line(
        extended,
        "{ b TRUE, c 7, d TRUE }",
        &Extended { a: None, b: Some(true), group: Some(Group { c: 7, d: Some(true) }) },
    );
    line("SET { a [1] INTEGER (0..255), b [APPLICATION 7] BOOLEAN }", "{ a 3, b TRUE }", &Unordered { a: 3, b: true });

    for length in [0, 127, 128, 255, 256, 70_000] {
        line("OCTET STRING", format!("'{}'H", "5A".repeat(length)), &OctetString::from(vec![0x5A; length]));
        line("SEQUENCE OF BOOLEAN", format!("{{ {} }}", vec!["TRUE"; length].join(", ")), &vec![true; length]);
    }
    for length in [0, 1, 8, 9] {
        line("BIT STRING", format!("'{}'B", "1".repeat(length)), &BitString::repeat(true, length));
    }
    line("UTF8String", "\"né\"", &String::from("né"));
    line("OBJECT IDENTIFIER", "{ 2 999 3 }", &ObjectIdentifier::new_unchecked(vec![2, 999, 3].into()));
}
