//! What is said before a run: how much it will send, how long that will take, and what the last one left.

use std::path::PathBuf;
use std::time::Duration;

use indicatif::HumanDuration;
use specline_report::Log;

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
    let amount = format!("{}: {cases}, {triggers}, on {rig}", input.path.display());
    if rig.is_simulator() {
        return Console::say(amount);
    }
    let last = LastRun::find(input, rig, home);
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
    if let Some(LastRun { folder, .. }) = last.filter(|last| last.has_debts && !is_resuming) {
        Console::say(format_args!(
            "warning: the run in {} has not put everything back; if it is no longer going, --resume does",
            folder.display()
        ));
    }
}

/// The input's latest run, if that was on the same target.
struct LastRun {
    folder: PathBuf,
    time_for_a_case: Option<Duration>,
    has_debts: bool,
}

impl LastRun {
    fn find(input: &Input, rig: &Rig, home: &Home) -> Option<Self> {
        let folder = folder::latest(&home.join(folder::RUNS).ok()?, input, None).ok()?;
        let mut log =
            Log::open(&folder.join(folder::JOURNAL)).ok().filter(|log| log.header.target == rig.to_string())?;
        let times = log.by_ref().map_while(Result::ok).map(|case| case.judgement.micros);
        let (cases, micros) = times.fold((0, 0_u64), |(cases, sum), micros| (cases + 1, sum.saturating_add(micros)));
        let time_for_a_case = micros.checked_div(cases).map(Duration::from_micros);
        Some(Self { folder, time_for_a_case, has_debts: !log.remains.debts.is_empty() })
    }
}
