//! rasn as a peer.
//!
//! `rasn-peer aper|uper|oer SLOTS` writes every value of the benchmark's `Route` with so many slots, end to end.
//! `rasn-peer edges` prints a type, a value and its canonical OER on each line, with tabs between them.

mod edges;
mod route;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["aper", slots] => route::write_all(slots.parse()?, rasn::aper::encode_buf)?,
        ["uper", slots] => route::write_all(slots.parse()?, rasn::uper::encode_buf)?,
        ["oer", slots] => route::write_all(slots.parse()?, rasn::coer::encode_buf)?,
        ["edges"] => edges::print(),
        _ => return Err("write `aper|uper|oer SLOTS`, or `edges`".into()),
    }
    Ok(())
}
