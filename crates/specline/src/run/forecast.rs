//! What is said before a run: how much it will send, how long that will take, and what the last one left.

use std::path::PathBuf;
use std::time::Duration;

use indicatif::HumanDuration;
use specline_report::Log;
use specline_run::record::Header;

use super::folder;
use super::selection::Extent;
use crate::cli::Home;
use crate::console::{Console, counted};
use crate::input::Input;
use crate::target::Rig;

/// With no earlier run to go by: a trigger, with saving, checking and restoring, is five requests of 200 ms.
const USUAL_TRIGGER: Duration = Duration::from_secs(1);

pub(crate) fn announce(input: &Input, extent: &Extent, rig: &Rig, home: &Home, is_resuming: bool) {
    let (cases, triggers) = (counted(extent.cases, "case"), counted(extent.triggers, "trigger"));
    let amount = format!("{}: {cases}, {triggers}, on {}", input.path.display(), rig.place(extent.involves_element));
    if rig.is_simulator() {
        return Console::say(amount);
    }
    let known = home.join(folder::RUNS).into_iter().flat_map(|runs| folder::known(&runs));
    let on_rig: Vec<_> = known.filter(|(header, _)| header.target == rig.to_string()).collect();
    let last = on_rig.iter().find(|(header, _)| folder::is_of(header, input)).and_then(PastRun::read);
    let times = |time: Duration, count: u64| HumanDuration(time.saturating_mul(count.try_into().unwrap_or(u32::MAX)));
    match last.as_ref().and_then(|last| last.time_for_a_case) {
        Some(time) => {
            Console::say(format_args!("{amount}; about {}, going by the last run", times(time, extent.cases)))
        }
        None => Console::say(format_args!(
            "{amount}; about {}, if a reply takes 200 ms",
            HumanDuration(times(USUAL_TRIGGER, extent.triggers).0.saturating_add(extent.waiting))
        )),
    }
    // Another plan's run may have been at the element since.
    let newest = on_rig.first().filter(|(header, _)| !folder::is_of(header, input)).and_then(PastRun::read);
    for PastRun { folder, command, .. } in
        last.filter(|_| !is_resuming).iter().chain(&newest).filter(|run| run.has_debts)
    {
        Console::say(format_args!(
            "warning: the run in {folder} has not put everything back; if it is no longer going, this does: \
             {command} --resume --out {folder}",
            folder = folder.display()
        ));
    }
}

/// What an earlier run on the same target tells.
struct PastRun {
    folder: PathBuf,
    /// The verb, with the input and the options that chose the target.
    command: String,
    time_for_a_case: Option<Duration>,
    has_debts: bool,
}

impl PastRun {
    fn read((header, folder): &(Header, PathBuf)) -> Option<Self> {
        let mut log = Log::open(&folder.join(folder::JOURNAL)).ok()?;
        let times = log.by_ref().map_while(Result::ok).map(|case| case.judgement.micros);
        let (cases, micros) = times.fold((0, 0_u64), |(cases, sum), micros| (cases + 1, sum.saturating_add(micros)));
        let time_for_a_case = micros.checked_div(cases).map(Duration::from_micros);
        let command = format!("run {} {}", header.input, header.options.join(" "));
        Some(Self { folder: folder.clone(), command, time_for_a_case, has_debts: !log.remains.debts.is_empty() })
    }
}
