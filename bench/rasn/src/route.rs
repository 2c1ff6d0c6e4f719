//! The benchmark's type `Route`, and its values in the order in which Specline gives them.

use std::io::{self, BufWriter, Write};

use rasn::error::EncodeError;
use rasn::prelude::*;

#[derive(AsnType, Encode)]
#[rasn(choice, automatic_tags)]
pub enum Route {
    One(Legs),
    Both(Both),
}

#[derive(AsnType, Encode)]
#[rasn(choice, automatic_tags)]
pub enum Both {
    East(Legs),
    West(Legs),
}

#[derive(AsnType, Encode)]
#[rasn(automatic_tags)]
pub struct Legs {
    working: Leg,
    spare: Leg,
}

#[derive(AsnType, Encode, Clone, Copy)]
#[rasn(automatic_tags)]
struct Leg {
    from: End,
    to: End,
}

#[derive(AsnType, Encode, Clone, Copy)]
#[rasn(automatic_tags)]
struct End {
    #[rasn(value("1..=20"))]
    slot: u8,
    #[rasn(value("1..=4"))]
    port: u8,
}

/// Encodes each value as it is made, into one buffer that is used again.
pub fn write_all(slots: u8, encode: impl Fn(&Route, &mut Vec<u8>) -> Result<(), EncodeError>) -> io::Result<()> {
    let ends: Vec<End> = (1..=slots).flat_map(|slot| (1..=4).map(move |port| End { slot, port })).collect();
    let legs: Vec<Leg> = ends.iter().flat_map(|&from| ends.iter().map(move |&to| Leg { from, to })).collect();
    let wraps: [fn(Legs) -> Route; 3] =
        [Route::One, |legs| Route::Both(Both::East(legs)), |legs| Route::Both(Both::West(legs))];
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let mut octets = vec![];
    for wrap in wraps {
        for &working in &legs {
            for &spare in &legs {
                octets.clear();
                let route = wrap(Legs { working, spare });
                encode(&route, &mut octets).map_err(|error| io::Error::other(error.to_string()))?;
                out.write_all(&octets)?;
            }
        }
    }
    out.flush()
}
