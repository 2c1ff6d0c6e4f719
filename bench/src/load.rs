//! Reading definitions, beside the front ends of asn1c, Erlang, libsmi and net-snmp.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::cmd;

use crate::{Bed, measure};

pub(crate) fn run(bed: &Bed) -> Result<()> {
    let shell = &bed.shell;
    println!("check");
    let Some(corpus) = bed.shared("corpus") else { return Ok(()) };
    let check = |name: &str, paths: &[PathBuf], runs| -> Result<f64> {
        let cost = measure(bed.specline().arg("check").args(paths), runs, &[0, 2])?;
        let bytes = paths
            .iter()
            .flat_map(|path| shell.read_dir(path).unwrap_or_else(|_| vec![path.clone()]))
            .filter_map(|file| Some(file.metadata().ok()?.len()));
        println!("  {:<36} {cost}", format!("{name} ({} kB)", bytes.sum::<u64>() / 1000));
        Ok(cost.cpu_seconds)
    };
    let tap = [corpus.join("asn1/tap3/TAP-0312.asn")];
    let ours = check("TAP3", &tap, 50)?;
    if bed.has("asn1c") {
        let cost = measure(shell.cmd("asn1c").args(["-E", "-F"]).args(&tap), 50, &[0])?;
        println!("  {:<36} {cost}, {:.1} times Specline's", "asn1c -E -F", cost.cpu_seconds / ours);
    }
    let rrc = [corpus.join("asn1/lte-rrc/EUTRA-RRC-Definitions.asn")];
    let ours = check("LTE RRC", &rrc, 20)?;
    if bed.has("erl") {
        let seconds = erlang_front_end(bed, &rrc[0])?;
        println!(
            "  {:<36} {:9.1} ms, {:.0} times Specline's",
            "Erlang, parse and check only",
            seconds * 1000.0,
            seconds / ours
        );
    }
    for folder in ["tmn", "itu-t", "openss7"] {
        check(folder, &[corpus.join(folder)], 5)?;
    }
    let mibs = corpus.join("mibs/optical");
    let ours = check("optical MIBs", std::slice::from_ref(&mibs), 10)?;
    let smilint = shell.cmd("smilint").env("SMIPATH", &mibs).args(shell.read_dir(&mibs)?);
    let snmptranslate = shell.cmd("snmptranslate").args(["-m", "ALL", "-M"]).arg(&mibs).arg(".1.3");
    for (peer, command) in [("smilint", smilint), ("snmptranslate", snmptranslate)] {
        if bed.has(peer) {
            let cost = measure(command, 5, &[0, 1])?;
            println!("  {peer:<36} {cost}, {:.1} times Specline's", cost.cpu_seconds / ours);
        }
    }
    Ok(())
}

/// CPU seconds for `asn1ct` to parse and check a module, without generating code and without the start of Erlang.
fn erlang_front_end(bed: &Bed, module: &Path) -> Result<f64> {
    let shell = &bed.shell;
    shell.copy_file(module, "EUTRA-RRC-Definitions.asn")?;
    let timed = "{Before, _} = statistics(runtime), {ok, _} = case asn1ct:compile(\"EUTRA-RRC-Definitions.asn\", [abs]) of ok -> {ok, none}; Other -> Other end,
        {After, _} = statistics(runtime), io:format(\"~b\", [After - Before]), halt().";
    Ok(cmd!(shell, "erl +S 1 +sbwt none -noshell -eval {timed}").quiet().read()?.parse::<f64>()? / 1000.0)
}
