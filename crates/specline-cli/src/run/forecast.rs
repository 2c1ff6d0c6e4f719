//! The forecast before a run: how much it will send, and how long that will take.

use std::path::PathBuf;
use std::time::Duration;

use indicatif::HumanDuration;
use specline_command::{Console, Home, counted};
use specline_report::Log;
use specline_run::record::Header;
use specline_runtime::folder;
use specline_runtime::target::Destination;

use super::selection::Workload;

/// The time for a trigger if there is no earlier run to go by. With saving, checking and restoring, a trigger is at
/// most five requests of 200 ms.
const USUAL_TRIGGER: Duration = Duration::from_secs(1);
/// How many journals of release 0.1 are read for debts.
const MOST_OLD_RUNS: usize = 3;

/// Prints the forecast. `run` is the header that the run's journal will have.
pub(crate) fn announce(run: &Header, workload: &Workload, destination: &Destination, home: &Home) {
    let plans = if run.plans.len() > 1 { format!("{} plans, ", run.plans.len()) } else { String::new() };
    let cases = counted(workload.cases, "case");
    let triggers = counted(workload.triggers, "trigger");
    let amount = format!("{}: {plans}{cases}, {triggers}, on {}", run.input, run.target);
    if destination.is_simulator() {
        return Console::say(amount);
    }
    let known = folder::known(&home.join(folder::RUNS));
    let on_target: Vec<_> = known.filter(|(header, _)| header.target == destination.to_string()).collect();
    let last = on_target.iter().find(|(header, _)| folder::is_same_run(header, run));
    let times = |time: Duration, count: u64| time.saturating_mul(count.try_into().unwrap_or(u32::MAX));
    if let Some(time) = last.and_then(PastRun::read).and_then(|last| last.time_for_a_case) {
        let total = HumanDuration(times(time, workload.cases));
        Console::say(format_args!("{amount}; about {total}, going by the last run"));
    } else {
        let total = HumanDuration(times(USUAL_TRIGGER, workload.triggers).saturating_add(workload.waiting));
        Console::say(format_args!("{amount}; about {total}, if a reply takes 200 ms"));
    }
    // A run with no id is of release 0.1, which kept its debts only in its journal.
    for past @ (header, folder) in on_target.iter().filter(|(header, _)| header.id.is_empty()).take(MOST_OLD_RUNS) {
        if PastRun::read(past).is_some_and(|past| past.has_debts) {
            Console::say(format_args!(
                "warning: the run in {folder} has not put everything back; if it is no longer going, this does: \
                 run {} {} --resume --out {folder}",
                header.input,
                header.options.join(" "),
                folder = folder.display()
            ));
        }
    }
}

/// What the journal of an earlier run on the same target shows.
struct PastRun {
    time_for_a_case: Option<Duration>,
    has_debts: bool,
}

impl PastRun {
    fn read((_, folder): &(Header, PathBuf)) -> Option<Self> {
        let mut log = Log::open(&folder.join(folder::JOURNAL)).ok()?;
        let times = log.by_ref().map_while(Result::ok).map(|case| case.judgement.micros);
        let (cases, micros) = times.fold((0, 0_u64), |(cases, sum), micros| (cases + 1, sum.saturating_add(micros)));
        let time_for_a_case = micros.checked_div(cases).map(Duration::from_micros);
        Some(Self { time_for_a_case, has_debts: !log.remains.debts.is_empty() })
    }
}
