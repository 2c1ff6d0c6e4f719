//! Decoding TAP3 files to JSON, beside asn1c, Erlang and rasn. The peers' programs are in `bench/tap3`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::cmd;

use crate::{Bed, measure, skipped, tap_files};

/// The number of calls in the files that everybody decodes. Specline also decodes ten times as many.
const CALLS: usize = 100_000;

/// A program that takes a type, a file, and `print` or `discard`.
struct Peer {
    name: &'static str,
    /// What `print` makes it write. `None` if it cannot print here.
    format: Option<&'static str>,
    program: PathBuf,
    arguments: &'static [&'static str],
}

pub(crate) fn run(bed: &Bed, target: &Path) -> Result<()> {
    println!("decode");
    let shell = &bed.shell;
    let Some(module) = bed.shared("corpus/asn1/tap3/TAP-0312.asn") else { return Ok(()) };
    let sources = bed.workspace.join("bench/tap3");
    let peers =
        [asn1c(bed, &module, &sources)?, erlang(bed, &module, &sources)?, rasn(bed, &module, &sources, target)?];
    shell.write_file("empty", "")?;
    for calls in [CALLS, 10 * CALLS] {
        tap_files::write(&module, calls, &shell.current_dir())?;
        for (file, ty) in tap_files::FILES {
            let megabytes = shell.current_dir().join(file).metadata()?.len() / 1_000_000;
            println!("  {calls} calls in {file} ({megabytes} MB)");
            let ours = measure(bed.specline().args(["decode", ty, file, "--json", "--use"]).arg(&module), 3, &[0])?;
            println!("    {:<28} {ours}", "Specline, to JSON");
            for peer in peers.iter().flatten().filter(|_| calls == CALLS) {
                let printing = peer.format.map(|format| ("print", format));
                for (mode, words) in [("discard", "printing nothing")].into_iter().chain(printing) {
                    let command = |file| shell.cmd(&peer.program).args(peer.arguments).args([ty, file, mode]);
                    let name = format!("{}, {words}", peer.name);
                    let Ok(mut cost) = measure(command(file), 3, &[0]) else {
                        println!("    {name:<28} fails");
                        continue;
                    };
                    // A peer's start is not counted, though Specline's is.
                    cost.cpu_seconds -= measure(command("empty"), 3, &[0])?.cpu_seconds;
                    println!("    {name:<28} {cost}, {:.1} times Specline's", cost.cpu_seconds / ours.cpu_seconds);
                }
            }
        }
    }
    Ok(())
}

fn asn1c(bed: &Bed, module: &Path, sources: &Path) -> Result<Option<Peer>> {
    let shell = &bed.shell;
    if !bed.has("asn1c") || !bed.has("cc") {
        return Ok(None);
    }
    let _inside = shell.push_dir(shell.create_dir("asn1c")?);
    cmd!(shell, "asn1c -fcompound-names {module}").quiet().ignore_stderr().run()?;
    shell.remove_path("converter-sample.c")?;
    let files = shell.read_dir(".")?.into_iter().filter(|file| file.extension().is_some_and(|ending| ending == "c"));
    cmd!(shell, "cc -O2 -w -I. -o decode {sources}/decode.c {files...} -lm").quiet().run()?;
    Ok(Some(Peer {
        name: "asn1c",
        format: Some("to XML"),
        program: shell.current_dir().join("decode"),
        arguments: &[],
    }))
}

fn erlang(bed: &Bed, module: &Path, sources: &Path) -> Result<Option<Peer>> {
    let shell = &bed.shell;
    if !bed.has("erlc") {
        return Ok(None);
    }
    cmd!(shell, "erlc +ber +jer {module}").quiet().run()?;
    cmd!(shell, "erlc {sources}/decode.erl {sources}/jsx.erl").quiet().run()?;
    let probe = "halt(case code:which(jiffy) of non_existing -> 1; _ -> 0 end).";
    let has_jiffy = cmd!(shell, "erl -noshell -eval {probe}").quiet().run().is_ok();
    let format = if has_jiffy { Some("to JSON") } else { skipped("erlang-jiffy is not installed") };
    let arguments = &["+S", "1", "+sbwt", "none", "-noshell", "-run", "decode", "main"];
    Ok(Some(Peer { name: "Erlang", format, program: "erl".into(), arguments }))
}

fn rasn(bed: &Bed, module: &Path, sources: &Path, target: &Path) -> Result<Option<Peer>> {
    let shell = &bed.shell;
    let folder = target.join("rasn");
    let build =
        cmd!(shell, "cargo build --release --locked --manifest-path {sources}/Cargo.toml --target-dir {folder}");
    if build.env("TAP_MODULE", module).quiet().run().is_err() {
        return Ok(skipped("rasn's program does not build"));
    }
    Ok(Some(Peer { name: "rasn", format: Some("to JSON"), program: folder.join("release/rasn-tap3"), arguments: &[] }))
}
