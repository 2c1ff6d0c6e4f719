//! `rasn-tap3 TYPE FILE print|discard` decodes each record of a file. `print` also writes it as a line of JSON.

use std::io::{BufWriter, Write};

include!(concat!(env!("OUT_DIR"), "/tap.rs"));

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let octets = std::fs::read(&arguments[2]).expect("the file is readable");
    let prints = arguments[3] == "print";
    match &*arguments[1] {
        "CallEventDetail" => decode::<tap_0312::CallEventDetail>(&octets, prints),
        _ => decode::<tap_0312::DataInterChange>(&octets, prints),
    }
}

fn decode<T: rasn::Decode + rasn::Encode>(mut octets: &[u8], prints: bool) {
    let mut out = BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
    while !octets.is_empty() {
        let (record, rest) = rasn::ber::decode_with_remainder::<T>(octets).expect("the record decodes");
        if prints {
            writeln!(out, "{}", rasn::jer::encode(&record).expect("the record has JSON")).expect("the output is open");
        }
        std::hint::black_box(record);
        octets = rest;
    }
}
