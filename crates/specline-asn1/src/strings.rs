//! The character string and time types: their tags, their characters, and their octets.

use std::borrow::Cow;

/// A type whose values are text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is the ASN.1 type of that name")]
pub enum StringKind {
    ObjectDescriptor,
    Utf8,
    Time,
    Numeric,
    Printable,
    Teletex,
    Videotex,
    Ia5,
    UtcTime,
    GeneralizedTime,
    Graphic,
    Visible,
    General,
    Universal,
    Bmp,
    Date,
    TimeOfDay,
    DateTime,
    Duration,
    OidIri,
    RelativeOidIri,
}

use StringKind::*;

/// X.680 8.4: names and universal tags. A kind's first name is its usual one.
const KINDS: [(&str, StringKind, u32); 23] = [
    ("ObjectDescriptor", ObjectDescriptor, 7),
    ("UTF8String", Utf8, 12),
    ("TIME", Time, 14),
    ("NumericString", Numeric, 18),
    ("PrintableString", Printable, 19),
    ("TeletexString", Teletex, 20),
    ("VideotexString", Videotex, 21),
    ("IA5String", Ia5, 22),
    ("UTCTime", UtcTime, 23),
    ("GeneralizedTime", GeneralizedTime, 24),
    ("GraphicString", Graphic, 25),
    ("VisibleString", Visible, 26),
    ("GeneralString", General, 27),
    ("UniversalString", Universal, 28),
    ("BMPString", Bmp, 30),
    ("DATE", Date, 31),
    ("TIME-OF-DAY", TimeOfDay, 32),
    ("DATE-TIME", DateTime, 33),
    ("DURATION", Duration, 34),
    ("OID-IRI", OidIri, 35),
    ("RELATIVE-OID-IRI", RelativeOidIri, 36),
    ("T61String", Teletex, 20),
    ("ISO646String", Visible, 26),
];

impl StringKind {
    /// Every name that stands for one.
    pub(crate) fn names() -> impl Iterator<Item = (&'static str, Self)> {
        KINDS.iter().map(|&(name, kind, _)| (name, kind))
    }

    /// Its name in ASN.1.
    pub fn name(self) -> &'static str {
        KINDS[self as usize].0
    }

    pub(crate) fn tag_number(self) -> u32 {
        KINDS[self as usize].2
    }

    /// For the types whose text has a form of its own, one value of that form: midnight UTC on 1 January 2000.
    pub fn stand_in(self) -> Option<&'static str> {
        Some(match self {
            UtcTime => "000101000000Z",
            GeneralizedTime => "20000101000000Z",
            Time => "2000-01-01T00:00:00Z",
            Date => "2000-01-01",
            TimeOfDay => "00:00:00",
            DateTime => "2000-01-01T00:00:00",
            Duration => "PT1S",
            _ => return None,
        })
    }

    /// Whether the type has this character. The ISO 2022 types are taken as Latin-1, one octet to a character.
    pub fn has(self, c: char) -> bool {
        match self {
            Numeric => c.is_ascii_digit() || c == ' ',
            Printable => c.is_ascii_alphanumeric() || " '()+,-./:=?".contains(c),
            Ia5 => c.is_ascii(),
            // The escape and shift characters select other sets of graphic characters.
            Graphic | ObjectDescriptor => matches!(c, ' '..='~' | '\u{A0}'..='\u{FF}' | '\x1B' | '\x0E' | '\x0F'),
            Teletex | Videotex | General => c <= '\u{FF}',
            Bmp => c <= '\u{FFFF}',
            Utf8 | Universal | OidIri | RelativeOidIri => true,
            _ => matches!(c, ' '..='~'),
        }
    }

    /// X.690 8.26: what the value notation has and the encoding leaves out; `#` stands for what both have.
    fn frame(self) -> Option<&'static str> {
        match self {
            Date => Some("####-##-##"),
            TimeOfDay => Some("##:##:##"),
            DateTime => Some("####-##-##T##:##:##"),
            Duration => Some("P"),
            _ => None,
        }
    }

    /// The contents octets of a value.
    pub fn encode(self, text: &str) -> Cow<'_, [u8]> {
        match (self, self.frame()) {
            (_, Some(frame)) => {
                let frame = frame.bytes().chain(std::iter::repeat(b'#'));
                text.bytes().zip(frame).filter(|&(_, framed)| framed == b'#').map(|(byte, _)| byte).collect()
            }
            (Bmp, _) => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            (Universal, _) => text.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect(),
            (Utf8 | OidIri | RelativeOidIri, _) => text.as_bytes().into(),
            _ => text.chars().map(|c| c as u8).collect(),
        }
    }

    pub(crate) fn decode(self, octets: &[u8]) -> Option<String> {
        let wide = |width: usize| {
            let code = |unit: &[u8]| unit.iter().fold(0, |code, &octet| code << 8 | u32::from(octet));
            octets.chunks(width).map(|unit| char::from_u32(code(unit)).filter(|_| unit.len() == width)).collect()
        };
        match (self, self.frame()) {
            (_, Some(frame)) => {
                let mut own = octets.iter().map(|&octet| char::from(octet));
                let framed: String = frame.chars().map_while(|c| if c == '#' { own.next() } else { Some(c) }).collect();
                Some(framed.chars().chain(own).collect())
            }
            (Bmp, _) => wide(2),
            (Universal, _) => wide(4),
            (Utf8 | OidIri | RelativeOidIri, _) => String::from_utf8(octets.to_vec()).ok(),
            _ => wide(1),
        }
    }
}
