//! The secrets of an association, and how to blank them in a capture.

use std::fmt;

use specline_asn1::Oid;

use crate::tlv::{self, EXTERNAL, OID, Reader, Tlv, constructed, context, encode_oid};

/// An `EXTERNAL`: a value of some syntax that two peers have agreed on.
#[derive(Clone, PartialEq, Eq)]
pub struct External {
    /// The identifier of the syntax.
    pub syntax: Oid,
    /// The encoded value.
    pub value: Vec<u8>,
}

impl External {
    pub(crate) fn encode(&self) -> Vec<u8> {
        constructed(EXTERNAL, &[&encode_oid(OID, &self.syntax), &constructed(context(0), &[&self.value])])
    }
}

/// The secrets of an association. They are never shown, and are blanked in a capture.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Credentials {
    /// ACSE's authentication value.
    pub password: Option<Vec<u8>>,
    /// CMIP's access control.
    pub access_control: Option<External>,
    /// CMIP's user information.
    pub user_info: Option<External>,
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}

impl Credentials {
    /// Encodes ACSE's `calling-authentication-value`.
    pub(crate) fn authentication_value(password: &[u8]) -> Vec<u8> {
        constructed(context(12), &[&tlv::primitive(context(0), password)])
    }

    /// Whether a text gives away one of the secrets, as it is or in hexadecimal.
    pub fn appear_in(&self, text: &str) -> bool {
        let digits: String = text.split_whitespace().flat_map(str::chars).map(|c| c.to_ascii_lowercase()).collect();
        let externals = self.access_control.iter().chain(&self.user_info).map(|external| external.value.clone());
        let parts = self.redactions().into_iter().map(|redaction| redaction.secret);
        self.password.clone().into_iter().chain(externals).chain(parts).any(|secret| {
            let in_digits: String = secret.iter().map(|octet| format!("{octet:02x}")).collect();
            !secret.is_empty() && (text.contains(&*String::from_utf8_lossy(&secret)) || digits.contains(&in_digits))
        })
    }

    /// The replacements that keep the secrets out of a capture.
    ///
    /// Each secret is blanked inside the encoding in which it is sent, and that encoding stays well-formed. Its bare
    /// contents are also blanked anywhere else, in case the peer repeats them.
    pub(crate) fn redactions(&self) -> Vec<Redaction> {
        /// Shorter contents could occur by chance, so they are blanked only inside their encoding.
        const SHORTEST_BARE_SECRET: usize = 4;
        let mut redactions = vec![];
        let mut bare_secrets = vec![];
        if let Some(password) = &self.password {
            let blank = Self::authentication_value(&vec![BLANK; password.len()]);
            redactions.push(Redaction { secret: Self::authentication_value(password), blank });
            bare_secrets.push(password.clone());
        }
        for external in self.access_control.iter().chain(&self.user_info) {
            let mut value = external.value.clone();
            match Reader::new(&external.value).only() {
                Ok(element) => blank_primitives(&element, 0, &mut value, &mut bare_secrets),
                Err(_) => value.fill(BLANK),
            }
            let blank = External { value, ..external.clone() }.encode();
            redactions.push(Redaction { secret: external.encode(), blank });
        }
        for secret in bare_secrets {
            if secret.len() >= SHORTEST_BARE_SECRET {
                redactions.push(Redaction { blank: vec![BLANK; secret.len()], secret });
            }
        }
        redactions
    }
}

/// Octets that must not be recorded, and the octets of the same length that replace them.
pub(crate) struct Redaction {
    pub secret: Vec<u8>,
    pub blank: Vec<u8>,
}

const BLANK: u8 = b'*';

/// Blanks the contents of each primitive in `element`, which starts at `out[start]`. Adds the old ones to `contents`.
fn blank_primitives(element: &Tlv<'_>, start: usize, out: &mut [u8], contents: &mut Vec<Vec<u8>>) {
    let header_length = element.contents.as_ptr().addr() - element.whole.as_ptr().addr();
    let mut at = start + header_length;
    match element.children().and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(children) => {
            for child in children {
                blank_primitives(&child, at, out, contents);
                at += child.whole.len();
            }
        }
        Err(_) => {
            out[at..at + element.contents.len()].fill(BLANK);
            contents.push(element.contents.to_vec());
        }
    }
}
