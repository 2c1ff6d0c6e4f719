//! What generated tests call.

use std::collections::BTreeMap;
use std::io::{self, Cursor};
use std::ops::Range;
use std::panic::Location;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use itertools::Itertools;
use specline_case::script::{Script, test_line};
use specline_case::{Case, Test};
use specline_command::{Console, Failure, Home, counted, on_large_stack};
use specline_load::Input;
use specline_report::{ChangeTracker, printable};
use specline_run::journal::{Durability, Writer};
use specline_run::record::{Header, PlannedTest};
use specline_run::{Conclusion, Halt, Journal, Verdict};
use specline_source::paths::{relative, spelled, tidy};
use specline_source::{Disk, Outcome};

use crate::target::{Choice, Rig};
use crate::{Station, explain, folder, leftovers, shows_nothing};

/// How many failures of a batch are given in full. The others are named.
const MOST_EXPLAINED: usize = 10;

/// The generated tests of one plan. Its methods panic, as a test must, with a message for whoever runs the lab.
pub struct Suite {
    file: &'static str,
    plan: &'static str,
    digest: &'static str,
    loaded: OnceLock<Result<Loaded, Failure>>,
    /// Whether its script is as it was generated.
    is_sealed: OnceLock<bool>,
    /// Opened by the first test that goes to equipment.
    session: Mutex<Option<Session>>,
    /// By the name of each of the plan's tests, how many of its cases this process has run and what they showed.
    seen: Mutex<BTreeMap<String, (u64, ChangeTracker)>>,
    /// How many cases each of those tests has. They are counted only for a journal, or if one has shown nothing so far.
    sizes: OnceLock<Result<BTreeMap<String, u64>, Failure>>,
}

struct Loaded {
    /// The folder that `file!()` starts from.
    root: PathBuf,
    /// The generated file.
    file: PathBuf,
    input: Input,
    choice: Choice,
    home: Home,
}

/// What the tests of one process share when they run on equipment.
struct Session {
    station: Station<'static>,
    journal: Writer,
    folder: PathBuf,
    /// Why no more cases may run. One failed clean-up must not become a failure of every case after it.
    stopped: Option<Failure>,
}

impl Suite {
    /// `file` is the generated file's `file!()`, `plan` the way from its folder to the plan, and `digest` that of the
    /// plan and its definitions when it was expanded.
    pub const fn new(file: &'static str, plan: &'static str, digest: &'static str) -> Self {
        Self {
            file,
            plan,
            digest,
            loaded: OnceLock::new(),
            is_sealed: OnceLock::new(),
            session: Mutex::new(None),
            seen: Mutex::new(BTreeMap::new()),
            sizes: OnceLock::new(),
        }
    }

    /// Runs the case of this test that has these lines of a script.
    #[track_caller]
    pub fn case(&'static self, test: &str, lines: &[&str]) {
        // The lines follow the call, so with this before them a message gives their place in the file.
        let above = "\n".repeat((Location::caller().line() as usize).saturating_sub(1));
        self.test(|loaded| {
            let heading = test_line(&Test::named(test));
            let text = Cursor::new(format!("{above}{heading} CASE\n{}", lines.join("\n")));
            let script = Script::new(&loaded.file, text)?;
            self.run(loaded, script.cases(&loaded.input.model), 1)
        });
    }

    /// Runs these cases, counted from 0, of the script beside the generated file.
    #[track_caller]
    pub fn batch(&'static self, script: &str, cases: Range<u64>) {
        self.test(|loaded| {
            let path = loaded.file.with_file_name(script);
            if !*self.is_sealed.get_or_init(|| specline_command::seal::is_sealed(&path)) {
                return Err(stale(&format!("{} is missing or was edited", path.display()), &loaded.input, " --force"));
            }
            let (mut all, count) =
                (Script::open(&Disk, &path)?.cases(&loaded.input.model), cases.end.saturating_sub(cases.start));
            all.pass(cases.start)?;
            self.run(loaded, all.take(count.try_into().unwrap_or(usize::MAX)), count)
        });
    }

    #[track_caller]
    fn test(&'static self, work: impl FnOnce(&'static Loaded) -> Result<(), Failure> + Send) {
        let outcome = on_large_stack(|| work(self.loaded.get_or_init(|| self.load()).as_ref().map_err(Clone::clone)?));
        if let Err(failure) = outcome {
            panic!("{failure}");
        }
    }

    fn load(&self) -> Result<Loaded, Failure> {
        let here = std::env::current_dir().map_err(|error| Failure::Rig(format!("no current folder: {error}")))?;
        let root = here.ancestors().find(|root| root.join(self.file).is_file()).ok_or_else(|| {
            Failure::BadInput(format!(
                "{} is not found from {}; run the tests in their workspace",
                self.file,
                here.display()
            ))
        })?;
        let file = PathBuf::from(relative(&root.join(self.file), &here));
        let input = specline_command::load(&tidy(&file.with_file_name(self.plan)))?;
        if format!("{:016x}", input.digest) != self.digest {
            let what = format!("{} or its definitions changed after these tests were generated", input.path.display());
            return Err(stale(&what, &input, ""));
        }
        let choice = Choice::from_environment(&input.name(), &here.join(&file))?;
        Ok(Loaded { root: root.into(), file, choice, input, home: home() })
    }

    fn sizes(&self, loaded: &Loaded) -> Result<&BTreeMap<String, u64>, Failure> {
        self.sizes.get_or_init(|| sizes(loaded)).as_ref().map_err(Clone::clone)
    }

    /// Runs cases, of which there must be `count`.
    fn run(
        &self,
        loaded: &'static Loaded,
        cases: impl Iterator<Item = Outcome<Case>>,
        count: u64,
    ) -> Result<(), Failure> {
        let Loaded { input, choice, .. } = loaded;
        let rig = Rig::choose(choice, input, &loaded.home)?;
        let mut results = Results::new(self, rig.to_string());
        if rig.is_simulator() {
            let mut station = Station::new(input, rig, None)?;
            for case in cases {
                let case = case?;
                results.involves_element |= case.involves_element();
                if results.add(station.run(&case, &mut io::sink())?).is_some() {
                    station.renew_simulator()?;
                }
            }
            station.leave(&mut io::sink())?;
            results.place = station.rig().place(results.involves_element);
            return results.verdict(loaded, count);
        }
        let cases: Vec<Case> = cases.try_collect()?;
        rig.check_cases(cases.iter().cloned().map(Ok))?;
        let mut shared = self.session.lock().unwrap_or_else(PoisonError::into_inner);
        let session = match &mut *shared {
            Some(session) => session,
            none => none.insert(Session::open(loaded, rig, self.sizes(loaded)?)?),
        };
        let outcome = cases.iter().try_for_each(|case| session.run(case, &mut results));
        let put_back = session.leave();
        let verdict = results.verdict(loaded, if outcome.is_ok() { count } else { 0 });
        let problems = [verdict, outcome, put_back].into_iter().filter_map(Result::err).join("\n\n");
        if problems.is_empty() {
            return Ok(());
        }
        Err(Failure::Failed(format!("{problems}\n\nthe journal is in {}", session.folder.display())))
    }
}

/// How many cases each test has. The script beside the generated file says that without a search, if it is there.
fn sizes(loaded: &Loaded) -> Result<BTreeMap<String, u64>, Failure> {
    let script = loaded.file.with_file_name(format!("{}.trig", loaded.input.name()));
    if script.is_file() {
        return Ok(Script::open(&Disk, &script)?.cases(&loaded.input.model).sizes()?);
    }
    loaded
        .input
        .with_cases(|cases| Ok(cases.sizes()?.into_iter().map(|(test, cases)| (test.name.clone(), cases)).collect()))
}

/// The home of the user who runs these tests.
fn home() -> Home {
    // Only in Specline's own checkout is this file's path relative, and to be found from where the tests run.
    let here = std::env::current_dir().unwrap_or_default();
    let checkout = here.ancestors().find(|root| Path::new(file!()).is_relative() && root.join(file!()).is_file());
    checkout.map_or_else(Home::default, |root| Home::in_checkout(root.into()))
}

fn stale(what: &str, input: &Input, option: &str) -> Failure {
    let command = home().command();
    let plan = spelled(&input.path);
    let plan = if plan.contains(' ') { format!("\"{plan}\"") } else { plan };
    Failure::Failed(format!("{what}; run `{command} expand {plan}{option}`"))
}

impl Session {
    /// The journal lists the `sizes` of all tests, so that a report on all processes can tell what none has run.
    fn open(loaded: &'static Loaded, rig: Rig, sizes: &BTreeMap<String, u64>) -> Result<Self, Failure> {
        let Loaded { root, input, choice, .. } = loaded;
        if let Some(target) = rig.equipment() {
            leftovers::check_before_run(target, &input.model)?;
        }
        let folder = folder::fresh(&root.join(folder::RUNS), &input.name())?;
        let path = folder.join(folder::JOURNAL);
        let planned = |(name, &cases): (&String, _)| PlannedTest {
            name: name.clone(),
            whole: Some(cases),
            ..PlannedTest::default()
        };
        let header = Header {
            tests: sizes.iter().map(planned).collect(),
            ..folder::header(spelled(&input.path), vec![folder::plan_entry(input, root)], choice, &rig, &loaded.home)
        };
        let journal = Writer::create(&path, header.clone(), Durability::Synced)
            .map_err(|error| Failure::cannot_write(&path, &error))?;
        let station = Station::new(input, rig, Some((&header, &folder)))?;
        Ok(Self { station: station.heeding_interrupts().hanging_up(), journal, folder, stopped: None })
    }

    fn run(&mut self, case: &Case, results: &mut Results<'_>) -> Result<(), Failure> {
        if let Some(why) = &self.stopped {
            return Err(Failure::Rig(format!("not run, because an earlier case stopped the run: {why}")));
        }
        let halt = results.add(self.station.run(case, &mut self.journal)?);
        let unwritten = self.journal.commit().err().map(|error| Failure::cannot_write(&self.folder, &error));
        self.stopped = halt.map(|halt| self.station.failure(&halt)).or(unwritten);
        self.stopped.clone().map_or(Ok(()), Err)
    }

    /// Puts the element back after the last case of a test function.
    fn leave(&mut self) -> Result<(), Failure> {
        self.station.leave(&mut self.journal).inspect_err(|failure| self.stopped = Some(failure.clone()))?;
        self.station.doubts().map_or(Ok(()), |doubts| Err(Failure::Failed(doubts)))
    }
}

/// What became of the cases of one test function.
struct Results<'s> {
    suite: &'s Suite,
    place: String,
    involves_element: bool,
    /// The plan's tests that its cases belong to, each with how many of their cases the process had run after its last.
    tests: BTreeMap<String, u64>,
    cases: u64,
    explained: Vec<String>,
    named: Vec<String>,
}

impl<'s> Results<'s> {
    fn new(suite: &'s Suite, place: String) -> Self {
        Self {
            suite,
            place,
            involves_element: false,
            tests: BTreeMap::new(),
            cases: 0,
            explained: vec![],
            named: vec![],
        }
    }

    fn add(&mut self, Conclusion { case, judgement, halt }: Conclusion) -> Option<Halt> {
        self.cases += 1;
        let mut seen = self.suite.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let (count, changes) = seen.entry(case.test.clone()).or_default();
        *count += 1;
        changes.add(&case, &judgement);
        self.tests.insert(case.test.clone(), *count);
        drop(seen);
        for effect in &judgement.aftereffects {
            // This goes past the test harness, which hides what a passing test prints.
            Console::say(printable(&format!("warning: after case {} of test {}, {effect}", case.id, case.test)));
        }
        let explanation = || explain(&case, &judgement, &self.place);
        match judgement.verdict {
            Verdict::Pass => {}
            // The test harness has no way to skip a test that has begun.
            Verdict::Skip => println!("{}", explanation()),
            _ if self.explained.len() < MOST_EXPLAINED => {
                let lines = case.script().lines().map(|line| format!("\n    {line}")).join("");
                self.explained.push(format!("{}\n  the whole case:{lines}", explanation()));
            }
            verdict => self.named.push(format!("\ncase {} of test {}: {verdict}", case.id, case.test)),
        }
        halt
    }

    /// Fails if it ran the last case of a test, and none of that test's changes showed anything.
    fn check_evidence(&self, loaded: &Loaded) -> Result<(), Failure> {
        let seen = self.suite.seen.lock().unwrap_or_else(PoisonError::into_inner);
        for (test, &count) in &self.tests {
            let Some((_, changes)) = seen.get(test).filter(|(_, changes)| changes.show_nothing()) else { continue };
            if self.suite.sizes(loaded)?.get(test) == Some(&count) {
                let failure = shows_nothing([test.as_str()].into_iter());
                return Err(Failure::Failed(format!("{failure}\n{}", changes.idle_lines().join("\n"))));
            }
        }
        Ok(())
    }

    fn verdict(self, loaded: &Loaded, due: u64) -> Result<(), Failure> {
        let input = &loaded.input;
        let failed = self.explained.len() + self.named.len();
        let cases = counted(self.cases, "case");
        if self.cases < due {
            return Err(stale(&format!("found {cases} where there should be {due}"), input, " --force"));
        } else if failed == 0 {
            println!("{cases} ran on {}", self.place);
            return self.check_evidence(loaded);
        }
        let total = if self.cases > 1 { format!("\n\n{failed} of {cases} did not pass") } else { String::new() };
        Err(Failure::Failed(format!("{}{}{total}", self.explained.join("\n\n"), self.named.concat())))
    }
}
