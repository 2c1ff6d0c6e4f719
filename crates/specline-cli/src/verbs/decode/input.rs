//! Finds the octets that the arguments of `decode` stand for, and tells hexadecimal text from binary.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use clap::Args;
use specline_command::Failure;
use specline_source::{MAX_FILE_BYTES, decode_bytes};

use crate::pasted;

/// The arguments that give the octets.
#[derive(Args)]
pub(super) struct InputOptions {
    /// Files, or `-` for standard input, or the octets themselves in hexadecimal
    #[arg(required = true, value_name = "INPUT")]
    words: Vec<String>,
    /// Reads the input as binary, even if it looks like hexadecimal text
    #[arg(long, conflicts_with = "hex")]
    binary: bool,
    /// Reads the input as hexadecimal text, plain or as a dump with offsets
    #[arg(long)]
    hex: bool,
}

/// Where octets come from.
pub(super) enum Origin<'a> {
    /// The arguments themselves, which give these octets.
    Words(Vec<u8>),
    StandardInput,
    File(&'a Path),
}

/// The octets of one input.
pub(super) enum Octets {
    /// They were written in hexadecimal.
    Pasted {
        octets: Vec<u8>,
        /// Whether the text could well be binary, since it was not typed as a line.
        is_doubtful: bool,
    },
    Binary(Box<dyn Read>),
}

impl InputOptions {
    /// The inputs, in order.
    pub(super) fn origins(&self) -> Result<Vec<Origin<'_>>, Failure> {
        let is_input = |word: &&String| *word == "-" || Path::new(word).metadata().is_ok_and(|file| !file.is_dir());
        let missing = self.words.iter().find(|word| !is_input(word));
        let is_hexadecimal = |word: &String| word != "-" && pasted::octets(word).is_ok();
        let are_octets = match missing {
            Some(_) => !self.binary,
            None => self.hex && self.words.iter().all(is_hexadecimal),
        };
        if !are_octets {
            let origins = self.words.iter().map(|word| match &**word {
                "-" => Origin::StandardInput,
                path => Origin::File(Path::new(path)),
            });
            return Ok(origins.collect());
        }
        match (pasted::octets(&self.words.join(" ")), missing) {
            (Ok(octets), _) => Ok(vec![Origin::Words(octets)]),
            (Err(_), Some(word)) if self.words.iter().any(|word| is_input(&word)) => {
                Err(Failure::BadInput(format!("no file is named `{}`", word.escape_debug())))
            }
            (Err(why), Some(word)) => {
                Err(Failure::BadInput(format!("{why}, and no file is named `{}`", word.escape_debug())))
            }
            (Err(why), None) => Err(Failure::BadInput(why)),
        }
    }

    /// Opens an input. Text is read whole, and binary only as far as is needed to tell that it is binary.
    pub(super) fn open(&self, origin: Origin<'_>) -> Result<Octets, String> {
        let mut stream: Box<dyn Read> = match origin {
            Origin::Words(octets) => return Ok(Octets::Pasted { octets, is_doubtful: false }),
            Origin::StandardInput => Box::new(io::stdin()),
            Origin::File(path) => Box::new(File::open(path).map_err(|error| unreadable(&error))?),
        };
        if self.binary {
            return Ok(Octets::Binary(stream));
        }
        let mut start = vec![];
        let is_text = self.read_text(&mut stream, &mut start).map_err(|error| unreadable(&error))?;
        if is_text {
            let text = decode_bytes(&start);
            let read = if start.len() as u64 > MAX_FILE_BYTES {
                Err(format!("the text is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20))
            } else {
                pasted::octets(&text)
            };
            match read {
                Ok(octets) => return Ok(Octets::Pasted { octets, is_doubtful: !self.hex && !text.contains('\n') }),
                Err(why) if self.hex || pasted::holds_dump(&text) => return Err(why),
                Err(why) if is_mostly_digits(&text) => {
                    return Err(format!("{why}; if the input is binary, add --binary"));
                }
                Err(_) => {}
            }
        }
        Ok(Octets::Binary(Box::new(io::Cursor::new(start).chain(stream))))
    }

    /// Reads into `start` to the end of the input, or until the limit on text is passed. Returns false as soon as it
    /// has read a control character that text does not have.
    fn read_text(&self, stream: &mut dyn Read, start: &mut Vec<u8>) -> io::Result<bool> {
        let mut piece = vec![0; 1 << 16];
        while start.len() as u64 <= MAX_FILE_BYTES {
            let count = match stream.read(&mut piece) {
                Ok(0) => break,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                other => other?,
            };
            start.extend(&piece[..count]);
            let is_utf_16 = start.starts_with(&[0xFF, 0xFE]) || start.starts_with(&[0xFE, 0xFF]);
            let is_control = |octet: &u8| *octet < b' ' && !octet.is_ascii_whitespace();
            if !self.hex && !is_utf_16 && piece[..count].iter().any(is_control) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Origin<'_> {
    /// What a message about this input begins with.
    pub(super) fn prefix(&self) -> String {
        match self {
            Self::File(path) => format!("{}: ", path.display()),
            _ => String::new(),
        }
    }
}

pub(super) fn unreadable(error: &io::Error) -> String {
    format!("cannot read the input: {error}")
}

/// Whether text that is not hexadecimal was meant to be.
fn is_mostly_digits(text: &str) -> bool {
    let digits = text.chars().filter(char::is_ascii_hexdigit).count();
    let visible = text.chars().filter(|c| !c.is_whitespace()).count();
    digits >= 2 && 2 * digits > visible && !text.contains(char::REPLACEMENT_CHARACTER)
}
