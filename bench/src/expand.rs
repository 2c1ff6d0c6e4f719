//! Printing and counting cases, beside the BER encoder that Erlang generates.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{Bed, measure};

pub(crate) const MODULE: &str = "Bench DEFINITIONS IMPLICIT TAGS ::= BEGIN
Route ::= CHOICE { one [0] Legs, both [1] CHOICE { east [0] Legs, west [1] Legs } }
Legs ::= SEQUENCE { working Leg, spare Leg }
Leg ::= SEQUENCE { from End, to End }
End ::= SEQUENCE { slot INTEGER (1..20), port INTEGER (1..4) }
Mixed ::= SEQUENCE {
    id INTEGER (0..99999), name IA5String, ends SEQUENCE OF SEQUENCE { up BOOLEAN, port INTEGER (1..4) },
    mode [0] ENUMERATED { off, on, auto } DEFAULT auto, note [1] CHOICE { none NULL, level INTEGER (0..2) } OPTIONAL }
Wide ::= SEQUENCE { port INTEGER (1..4), level INTEGER (0..4999999) }
Digits ::= SEQUENCE (SIZE (30)) OF INTEGER (0..9)
END
";

/// Encodes the values of `Route` with eight slots as they are made. `main` prints how many it does to a CPU second, and
/// does not count its own start. `dump` writes them to the file `erlang.bin`.
const ERLANG: &str = "-module(rate). -export([main/0, dump/0]).
legs() ->
    Ends = [{'End', Slot, Port} || Slot <- lists:seq(1, 8), Port <- lists:seq(1, 4)],
    [{'Leg', From, To} || From <- Ends, To <- Ends].
wraps() -> [fun(L) -> {one, L} end, fun(L) -> {both, {east, L}} end, fun(L) -> {both, {west, L}} end].
main() ->
    Legs = legs(),
    {Before, _} = statistics(runtime),
    [lists:foreach(fun(Spare) -> {ok, _} = 'Bench':encode('Route', Wrap({'Legs', Working, Spare})) end, Legs)
        || Wrap <- wraps(), Working <- Legs],
    {After, _} = statistics(runtime),
    io:format(\"~f\", [3 * length(Legs) * length(Legs) * 1000 / (After - Before)]),
    halt().
dump() ->
    Legs = legs(),
    {ok, File} = file:open(\"erlang.bin\", [write, raw]),
    Encode = fun(Value) -> {ok, Octets} = 'Bench':encode('Route', Value), Octets end,
    [ok = file:write(File, [Encode(Wrap({'Legs', Working, Spare})) || Spare <- Legs])
        || Wrap <- wraps(), Working <- Legs],
    ok = file:close(File),
    halt().
";

/// Compiles `Bench.asn` with this option of Erlang's, and gives the best of three rates of its encoder.
pub(crate) fn erlang_rate(shell: &Shell, rules: &str) -> Result<f64> {
    shell.write_file("rate.erl", ERLANG)?;
    cmd!(shell, "erlc {rules} Bench.asn").quiet().run()?;
    cmd!(shell, "erlc rate.erl").quiet().run()?;
    let rate = || Ok(cmd!(shell, "erl +S 1 +sbwt none -noshell -s rate main").quiet().read()?.parse::<f64>()?);
    Ok((0..3).map(|_| rate()).collect::<Result<Vec<_>>>()?.into_iter().fold(0.0, f64::max))
}

pub(crate) fn run(bed: &Bed) -> Result<()> {
    let shell = &bed.shell;
    println!("expand --print, in millions of cases to a CPU second");
    shell.write_file("Bench.asn", MODULE)?;
    let mut peer = None;
    if bed.has("erlc") {
        peer = Some(erlang_rate(shell, "-bber")?);
        println!("  {:<36} {:7.2}", "Erlang's encoder, Route", peer.unwrap_or_default() / 1e6);
    }
    let plan = |line: &str| -> Result<f64> {
        shell.write_file("bench.plan", format!("USE \"Bench.asn\" VALUE {line}"))?;
        Ok(bed.specline().args(["count", "bench.plan"]).quiet().ignore_stderr().read()?.parse()?)
    };
    let print =
        |format: &str, runs| measure(bed.specline().args(["expand", "bench.plan", "--print", format]), runs, &[0]);
    for line in ["Route (slot 1..12)", "Route (slot 1..12) WHERE spare.from /= spare.to", "Mixed", "Wide"] {
        let cases = plan(line)?;
        for format in ["ber", "trig", "jsonl"] {
            let cost = print(format, 3)?;
            let rate = cases / cost.cpu_seconds;
            let beside = peer
                .filter(|_| line.starts_with("Route"))
                .map(|peer| format!(", {:.1} times Erlang's", rate / peer))
                .unwrap_or_default();
            let name = format!(
                "{}{}, {format}",
                line.split(' ').next().unwrap_or(line),
                if line.contains("WHERE") { " with WHERE" } else { "" }
            );
            println!("  {name:<36} {:7.2}{beside}", rate / 1e6);
        }
    }
    println!("memory and counting");
    for line in ["Route (one PRESENT) (slot 1..5) (port 1..2)", "Route"] {
        println!("  {:<36} {}", format!("--print ber, {} cases", plan(line)?), print("ber", 1)?);
    }
    println!(
        "  {:<36} {}",
        format!("count, {:e} cases", plan("Digits")?),
        measure(bed.specline().args(["count", "bench.plan"]), 30, &[0])?
    );
    println!(
        "  {:<36} {}",
        "check, which only loads the model",
        measure(bed.specline().args(["check", "Bench.asn"]), 30, &[0])?
    );
    Ok(())
}
