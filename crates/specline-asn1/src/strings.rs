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

impl StringKind {
    const ALL: [Self; 21] = [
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
    ];

    /// Every name of a string or time type, including the two synonyms.
    pub(crate) fn names() -> impl Iterator<Item = (&'static str, Self)> {
        let synonyms = [("T61String", Teletex), ("ISO646String", Visible)];
        Self::ALL.into_iter().map(|kind| (kind.name(), kind)).chain(synonyms)
    }

    /// Its usual name in ASN.1.
    pub fn name(self) -> &'static str {
        self.name_and_tag().0
    }

    pub(crate) fn tag_number(self) -> u32 {
        self.name_and_tag().1
    }

    /// The type's usual name and the number of its universal tag (X.680 8.4).
    fn name_and_tag(self) -> (&'static str, u32) {
        match self {
            ObjectDescriptor => ("ObjectDescriptor", 7),
            Utf8 => ("UTF8String", 12),
            Time => ("TIME", 14),
            Numeric => ("NumericString", 18),
            Printable => ("PrintableString", 19),
            Teletex => ("TeletexString", 20),
            Videotex => ("VideotexString", 21),
            Ia5 => ("IA5String", 22),
            UtcTime => ("UTCTime", 23),
            GeneralizedTime => ("GeneralizedTime", 24),
            Graphic => ("GraphicString", 25),
            Visible => ("VisibleString", 26),
            General => ("GeneralString", 27),
            Universal => ("UniversalString", 28),
            Bmp => ("BMPString", 30),
            Date => ("DATE", 31),
            TimeOfDay => ("TIME-OF-DAY", 32),
            DateTime => ("DATE-TIME", 33),
            Duration => ("DURATION", 34),
            OidIri => ("OID-IRI", 35),
            RelativeOidIri => ("RELATIVE-OID-IRI", 36),
        }
    }

    /// The stand-in for a time type: midnight UTC on 1 January 2000, or one second for a duration. `None` for the
    /// character string types.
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

    /// The punctuation that value notation has and the encoding leaves out (X.690 8.26). Each `#` stands for a
    /// character that both have.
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
