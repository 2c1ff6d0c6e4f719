//! Printing PER and OER, beside rasn and the encoders that Erlang generates. All three must write the same octets.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::cmd;

use crate::expand::{MODULE, erlang_rate};
use crate::{Bed, measure};

/// Each encoding, with the option that has Erlang compile for it. Erlang has no OER.
const ENCODINGS: [(&str, Option<&str>); 3] = [("aper", Some("-bper")), ("uper", Some("-buper")), ("oer", None)];

/// The slots of `Route` that are used. Erlang's program has the same number.
const SLOTS: &str = "8";

pub(crate) fn run(bed: &Bed, target: &Path) -> Result<()> {
    let shell = &bed.shell;
    let manifest = bed.workspace.join("bench/rasn/Cargo.toml");
    let peer_target = target.join("rasn");
    cmd!(shell, "cargo build --quiet --release --locked --manifest-path {manifest} --target-dir {peer_target}")
        .quiet()
        .run()?;
    let has_erlang = bed.has("erlc");
    shell.write_file("Bench.asn", MODULE)?;
    shell.write_file("bench.plan", format!("USE \"Bench.asn\" VALUE Route (slot 1..{SLOTS})"))?;
    let cases: f64 = bed.specline().args(["count", "bench.plan"]).quiet().ignore_stderr().read()?.parse()?;
    println!("expand --print, on {cases} values of Route, in millions to a CPU second");
    for (encoding, erlang_rules) in ENCODINGS {
        let specline = || bed.specline().args(["expand", "bench.plan", "--print", encoding]).quiet();
        let rasn = || shell.cmd(peer_target.join("release/rasn-peer")).args([encoding, SLOTS]).quiet();
        let octets = specline().output()?.stdout;
        ensure!(rasn().output()?.stdout == octets, "rasn writes other octets in {encoding}");
        let mut peers = vec![("rasn", cases / measure(rasn(), 3, &[0])?.cpu_seconds)];
        if let Some(rules) = erlang_rules.filter(|_| has_erlang) {
            peers.push(("Erlang", erlang_rate(shell, rules)?));
            cmd!(shell, "erl -noshell -s rate dump").quiet().run()?;
            ensure!(shell.read_binary_file("erlang.bin")? == octets, "Erlang writes other octets in {encoding}");
        }
        let rate = cases / measure(specline(), 3, &[0])?.cpu_seconds;
        print!("  {encoding:<5} {:7.2}", rate / 1e6);
        for (name, peer) in peers {
            print!("   {name} {:5.2} ({:.1} times)", peer / 1e6, rate / peer);
        }
        println!();
    }
    Ok(())
}
