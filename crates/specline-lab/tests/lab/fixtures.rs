//! The model, targets and simulator that the tests share.

use std::io::Cursor;
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::thread;

use specline_case::Step;
use specline_case::script::Script;
use specline_cmip::{Policy, Server};
use specline_gdmo::{Definitions, Model};
use specline_lab::{Connection, Lab, Target};
use specline_sim::Simulator;
use specline_source::{Disk, Outcome, SourceFile};

pub(crate) static MODEL: LazyLock<Arc<Model>> = LazyLock::new(|| {
    let card = Path::new(env!("CARGO_MANIFEST_DIR")).join("../specline-sim/tests/sim/card.gdmo");
    Arc::new(Definitions::read(&Disk, &[card], &[]).resolve())
});

pub(crate) fn steps(lines: &str) -> Vec<Step> {
    Script::new(Path::new("test.trig"), Cursor::new(lines.to_owned()))
        .unwrap()
        .cases(&MODEL)
        .next()
        .unwrap()
        .unwrap()
        .steps
}

pub(crate) fn target(settings: &str) -> Outcome<Target> {
    let environment = |name: &str| {
        [("WORD", "sesame"), ("BADGE", "020111")]
            .iter()
            .find(|(own, _)| *own == name)
            .map(|(_, value)| value.to_string())
    };
    Lab::parse(SourceFile::new("lab.toml", format!("[targets.rack]\n{settings}")))?.target_in("rack", &environment)
}

pub(crate) fn rack() -> Simulator {
    let simulator = Simulator::new(Arc::clone(&MODEL));
    simulator.provide(&steps("GET level AT /shelfId=1/unitId=1\nGET level AT /shelfId=2/unitId=1"));
    simulator
}

/// Serves the simulator on loopback while `work` talks to it through a target with these settings.
pub(crate) fn with_connection(simulator: &Simulator, settings: &str, work: impl FnOnce(&mut Connection) + Send) {
    let server = Server::bind("127.0.0.1:0", Policy::default()).unwrap();
    let target = target(&format!("address = 'cmip://{}'\n{settings}", server.address())).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| server.serve(|title| simulator.connect_as(title), |_, _| ()));
        let outcome = scope.spawn(|| work(&mut Connection::new(target, Arc::clone(&MODEL), None))).join();
        server.stopper().stop();
        outcome.unwrap();
    });
}
