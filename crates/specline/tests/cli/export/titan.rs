//! Builds an export with Titan, and runs it.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::harness::{Lab, Outcome};

pub(crate) fn build(lab: &Lab, plan: &str) {
    lab.specline(&["export", plan, "--to", "ttcn3", "--out", "out"]).success();
    lab.write("out/CmisPort.hh", include_str!("CmisPort.hh"));
    lab.write("out/CmisPort.cc", include_str!("CmisPort.cc"));
    let script = "compiler -L -j -x *.ttcn *.asn && cat *.cc > all.cpp && g++ -DLINUX -I/usr/include/titan all.cpp -o suite \
                  -L/usr/lib/titan -lttcn3-parallel -lcrypto -lxml2";
    Outcome::of(lab.command("sh").current_dir(lab.path("out")).args(["-c", script])).success();
}

/// The verdicts of a control part or a testcase, from Titan's main controller and one host.
pub(crate) fn execute(lab: &Lab, what: &str) -> Vec<String> {
    let settings = "[LOGGING]\nConsoleMask := LOG_NOTHING\nLogFile := \"%r.log\"\n\
                    [MAIN_CONTROLLER]\nLocalAddress := 127.0.0.1\nNumHCs := 1\nUnixSocketsEnabled := No\n";
    lab.write("out/suite.cfg", format!("{settings}[EXECUTE]\n{what}\n"));
    let mut controller = lab.command("mctr_cli");
    controller.current_dir(lab.path("out"));
    let mut controller = controller.arg("suite.cfg").stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(controller.stdout.take().unwrap()).lines().map(Result::unwrap);
    let listening = lines.find(|line| line.contains("TCP port")).unwrap();
    let port = listening.trim_end_matches('.').rsplit(' ').next().unwrap();
    let mut host = lab
        .command("./suite")
        .current_dir(lab.path("out"))
        .args(["127.0.0.1", port])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    lines.for_each(drop);
    assert!(controller.wait().unwrap().success() && host.wait().unwrap().success());
    let log = std::fs::read(lab.path("out/mtc.log")).unwrap();
    let verdicts = String::from_utf8_lossy(&log);
    verdicts.lines().filter_map(|line| Some(line.split_once(" finished. Verdict: ")?.1.to_owned())).collect()
}
