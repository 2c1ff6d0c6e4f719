//! What generated tests call.

mod equipment;
mod results;

use std::collections::BTreeMap;
use std::io::{self, Cursor};
use std::ops::Range;
use std::panic::Location;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use itertools::Itertools;
use specline_case::script::{Script, test_line};
use specline_case::{Case, Test};
use specline_command::{Failure, Home, on_large_stack};
use specline_load::LoadedInput;
use specline_report::ChangeTracker;
use specline_source::paths::{relative, spelled, tidy};
use specline_source::{Disk, Outcome};

use self::equipment::EquipmentRun;
use self::results::CaseResults;
use crate::Supervisor;
use crate::target::{Destination, TargetChoice};

/// The generated tests of one plan. When a test fails, its method panics with a message for the lab engineer.
pub struct Suite {
    file: &'static str,
    plan: &'static str,
    digest: &'static str,
    loaded: OnceLock<Result<Loaded, Failure>>,
    /// Whether its script is as it was generated.
    is_sealed: OnceLock<bool>,
    /// Opened by the first test that goes to equipment.
    equipment_run: Mutex<Option<EquipmentRun>>,
    /// For each of the plan's tests, by name: how many of its cases this process has run, and what they changed.
    seen: Mutex<BTreeMap<String, (u64, ChangeTracker)>>,
    /// How many cases each test has. They are counted only for a journal, or if a test has had no visible effect so
    /// far.
    sizes: OnceLock<Result<BTreeMap<String, u64>, Failure>>,
}

/// The plan and the target, which are loaded once for all the tests of a suite.
struct Loaded {
    /// The workspace's folder, to which `file!()` is relative.
    root: PathBuf,
    /// The generated file.
    file: PathBuf,
    input: LoadedInput,
    choice: TargetChoice,
    home: Home,
}

impl Suite {
    /// `file` is the generated file's `file!()`. `plan` is the plan's path from that file's folder. `digest` is the
    /// digest that the plan and its definitions had when the plan was expanded.
    pub const fn new(file: &'static str, plan: &'static str, digest: &'static str) -> Self {
        Self {
            file,
            plan,
            digest,
            loaded: OnceLock::new(),
            is_sealed: OnceLock::new(),
            equipment_run: Mutex::new(None),
            seen: Mutex::new(BTreeMap::new()),
            sizes: OnceLock::new(),
        }
    }

    /// Runs one case of `test`. Its `lines` are written as in a script.
    #[track_caller]
    pub fn case(&'static self, test: &str, lines: &[&str]) {
        // The lines follow the call in the generated file. Padding them gives diagnostics that file's line numbers.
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
            let mut all = Script::open(&Disk, &path)?.cases(&loaded.input.model);
            let count = cases.end.saturating_sub(cases.start);
            all.pass(cases.start)?;
            self.run(loaded, all.take(count.try_into().unwrap_or(usize::MAX)), count)
        });
    }

    /// Runs `work` on the loaded plan, and panics if it fails.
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
        let choice = TargetChoice::from_environment(&input.name(), &here.join(&file))?;
        Ok(Loaded { root: root.into(), file, choice, input, home: home() })
    }

    fn sizes(&self, loaded: &Loaded) -> Result<&BTreeMap<String, u64>, Failure> {
        self.sizes.get_or_init(|| sizes(loaded)).as_ref().map_err(Clone::clone)
    }

    /// Runs `cases`. It fails if there are fewer than `count`, because the script is then stale.
    fn run(
        &self,
        loaded: &'static Loaded,
        cases: impl Iterator<Item = Outcome<Case>>,
        count: u64,
    ) -> Result<(), Failure> {
        let Loaded { input, choice, .. } = loaded;
        let destination = Destination::choose(choice, input, &loaded.home)?;
        let mut results = CaseResults::new(self, destination.to_string());
        if destination.is_simulator() {
            let mut supervisor = Supervisor::new(input, destination, None)?;
            for case in cases {
                let case = case?;
                results.involves_element |= case.involves_element();
                if results.add(supervisor.run(&case, &mut io::sink())?).is_some() {
                    supervisor.renew_simulator()?;
                }
            }
            supervisor.leave(&mut io::sink())?;
            results.place = supervisor.destination().place(results.involves_element);
            return results.verdict(loaded, count);
        }
        let cases: Vec<Case> = cases.try_collect()?;
        destination.check_cases(cases.iter().cloned().map(Ok))?;
        let mut shared = self.equipment_run.lock().unwrap_or_else(PoisonError::into_inner);
        let equipment_run = match &mut *shared {
            Some(equipment_run) => equipment_run,
            none => none.insert(EquipmentRun::open(loaded, destination, self.sizes(loaded)?)?),
        };
        let outcome = cases.iter().try_for_each(|case| equipment_run.run(case, &mut results));
        let put_back = equipment_run.leave();
        let verdict = results.verdict(loaded, if outcome.is_ok() { count } else { 0 });
        let problems = [verdict, outcome, put_back].into_iter().filter_map(Result::err).join("\n\n");
        if problems.is_empty() {
            return Ok(());
        }
        Err(Failure::Failed(format!("{problems}\n\nthe journal is in {}", equipment_run.folder.display())))
    }
}

/// Counts the cases of each test. It reads the generated script if there is one, which avoids a search.
fn sizes(loaded: &Loaded) -> Result<BTreeMap<String, u64>, Failure> {
    let script = loaded.file.with_file_name(format!("{}.trig", loaded.input.name()));
    if script.is_file() {
        return Ok(Script::open(&Disk, &script)?.cases(&loaded.input.model).sizes()?);
    }
    loaded
        .input
        .with_cases(|cases| Ok(cases.sizes()?.into_iter().map(|(test, cases)| (test.name.clone(), cases)).collect()))
}

/// Finds out whether the user who runs these tests works through `cargo xtask`.
fn home() -> Home {
    // Only in Specline's own checkout is this file's path relative to a folder at or above the current one.
    let here = std::env::current_dir().unwrap_or_default();
    let checkout = here.ancestors().find(|root| Path::new(file!()).is_relative() && root.join(file!()).is_file());
    checkout.map_or_else(Home::default, |root| Home::in_checkout(root.into()))
}

/// The failure for generated files that are out of date. It gives the command that renews them, ending in `option`.
fn stale(what: &str, input: &LoadedInput, option: &str) -> Failure {
    let command = home().command();
    let plan = spelled(&input.path);
    let plan = if plan.contains(' ') { format!("\"{plan}\"") } else { plan };
    Failure::Failed(format!("{what}; run `{command} expand {plan}{option}`"))
}
