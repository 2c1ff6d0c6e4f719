//! Deals with what another run has left changed on an element. It describes that run's debts, drops those that no
//! longer apply, and pays the rest.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use itertools::Itertools;
use specline_cmip::Title;
use specline_command::{Console, Failure};
use specline_element::Element;
use specline_gdmo::{Definitions, Model};
use specline_lab::{Connection, Route, Target};
use specline_report::printable;
use specline_run::{Debt, Halt, Journal, Runner};
use specline_source::Disk;
use specline_source::paths::{spelled, tidy};

use crate::debt_file::{DebtFile, Debtor, called};
use crate::{interrupt, watches};

/// How many tasks a message lists.
const MOST_LISTED: usize = 20;

/// The debts that another run has left on an element. The caller must hold the element's lock.
pub struct Leftovers<'l> {
    target: &'l Target,
    debt_file: &'l mut DebtFile,
    debtor: Debtor,
    model: Arc<Model>,
    /// Whether `model` has the definitions of the run that left the debts.
    has_own_model: bool,
    runner: Runner,
    element: Connection,
}

impl<'l> Leftovers<'l> {
    /// Loads the definitions of the run that left the debts, because the debts refer to them. If those files are gone,
    /// the `spare` model is used.
    pub fn new(target: &'l Target, debt_file: &'l mut DebtFile, spare: &Arc<Model>) -> Result<Self, Failure> {
        let debtor = debt_file.debtor.clone().unwrap_or_default();
        let paths = |names: &[String]| names.iter().map(PathBuf::from).collect_vec();
        let definitions = paths(&debtor.definitions);
        let fixes = paths(&debtor.fixes);
        let has_own_model = definitions.iter().chain(&fixes).all(|path| path.exists());
        let obstacle = if debt_file.debts.is_empty() {
            None
        } else if debtor.called != called(target) {
            Some(format!("that run called other selectors at this address; use its target, `{}`", debtor.target))
        } else if !has_own_model && matches!(target.route, Route::Adapter(_)) {
            Some(format!("an adapter needs that run's definitions, {}", debtor.definitions.join(", ")))
        } else {
            None
        };
        if let Some(why) = obstacle {
            let settled =
                format!("if you have seen to it yourself, say so with `{} --settled`", restore_command(target));
            let account = describe(target, debt_file);
            return Err(Failure::Rig(format!("{account}\nit cannot be looked at: {}\n{settled}", printable(&why))));
        }
        let model = if has_own_model {
            Arc::new(Definitions::read(&Disk, &definitions, &fixes).resolve())
        } else {
            Arc::clone(spare)
        };
        let mut as_debtor = Target { local_names: debtor.local_names, ..target.clone() };
        if as_debtor.local_names != target.local_names {
            as_debtor.objects.clear();
        }
        if let (Some((process, qualifier)), Route::Cmip(_, profile)) = (debtor.calling.clone(), &mut as_debtor.route) {
            profile.calling.title = Some(Title { process, qualifier });
        }
        let mut runner = Runner::new(Arc::clone(&model)).with_objects(as_debtor.objects(&model).unwrap_or_default());
        runner.inherit(debt_file.to_pay());
        let element = Connection::new(as_debtor, Arc::clone(&model), None);
        Ok(Self { target, debt_file, debtor, model, has_own_model, runner, element })
    }

    /// Reads the element, and drops the debts that no longer apply. Returns their descriptions.
    pub fn review(&mut self) -> Result<Vec<String>, Failure> {
        self.settling(Runner::review_debts)
    }

    /// Pays the debts. Returns the descriptions of those that are now paid.
    pub fn put_back(&mut self) -> Result<Vec<String>, Failure> {
        if self.debtor.id == watches::DEBTOR_ID {
            return self.settling(Runner::unsubscribe);
        }
        self.settling(|runner, element, journal| runner.carry_out_debts(element, journal).map(drop))
    }

    /// Lets the runner `work` on the debts, and returns the descriptions of those that it settled.
    fn settling(
        &mut self,
        work: impl FnOnce(&mut Runner, &mut dyn Element, &mut dyn Journal) -> Result<(), Halt>,
    ) -> Result<Vec<String>, Failure> {
        if self.debt_file.debts.is_empty() {
            return Ok(vec![]);
        }
        let before = self.debt_file.debts.clone();
        self.debt_file.overrule_journal(&self.debtor.id)?;
        let outcome = work(
            &mut self.runner,
            &mut self.element,
            &mut self.debt_file.mirroring(&mut io::sink(), &self.debtor, &self.model),
        );
        match outcome {
            Ok(()) | Err(Halt::NotRestored(_)) => {
                let done = before.into_iter().filter(|(number, (debt, _))| !self.is_still_owed(*number, debt));
                Ok(done.map(|(_, (_, task))| task).collect())
            }
            Err(halt) => Err(Failure::Rig(format!("{}\nit cannot be looked at now: {halt}", self.account()))),
        }
    }

    /// Whether a debt is still unpaid. A TEARDOWN line that failed is recorded again under a new number or as a doubt,
    /// so its number alone does not tell.
    fn is_still_owed(&self, number: u64, debt: &Debt) -> bool {
        let mut left = self.debt_file.debts.values().map(|(_, task)| task).chain(&self.debt_file.doubts);
        match debt {
            _ if self.debt_file.debts.contains_key(&number) => true,
            Debt::Teardown(line) | Debt::Unanswered(line) => left.any(|task| task.contains(line)),
            Debt::Unnamed(_) | Debt::Forwarding(_) => self.debt_file.doubts.contains(&debt.to_string(&self.model)),
            Debt::Attribute { .. } | Debt::Object(_) | Debt::Check { .. } => false,
        }
    }

    /// Closes the connection, and describes what is still to do, if anything.
    pub fn end(mut self) -> Option<String> {
        // A failure to release the association does not affect what was read and restored.
        let _ = self.element.close();
        (!self.debt_file.is_empty()).then(|| self.account())
    }

    fn account(&self) -> String {
        let tasks = if self.has_own_model { self.runner.left_changed() } else { recorded_tasks(self.debt_file) };
        account(self.target, self.debt_file, tasks)
    }
}

/// Drops the debts that no longer apply, and fails if the element is still left changed. The caller holds the lock.
pub(crate) fn require_none(target: &Target, debt_file: &mut DebtFile, spare: &Arc<Model>) -> Result<(), Failure> {
    if debt_file.is_empty() {
        return Ok(());
    }
    let run = debt_file.debtor.clone().unwrap_or_default().folder;
    let mut leftovers = Leftovers::new(target, debt_file, spare)?;
    let dropped = leftovers.review()?;
    if !dropped.is_empty() {
        Console::say(printable(&format!(
            "note: the run in {run} left this to do, and it is no longer needed:{}",
            listed(dropped)
        )));
    }
    match leftovers.end() {
        Some(account) => Err(Failure::Rig(format!("{account}\n{}", advice(target)))),
        None => Ok(()),
    }
}

/// Fails if the element is left changed. It is called before a run has a folder, and takes the lock only if the debt
/// file is not empty.
pub fn check_before_run(target: &Target, spare: &Arc<Model>) -> Result<(), Failure> {
    if !watches::abandoned(&target.route)?.is_empty() {
        let _turn = target.lock().take(&|| interrupt::flag().load(Ordering::Relaxed))?;
        watches::tidy_or_warn(target, spare);
    }
    let mut debt_file = DebtFile::open(&target.route)?;
    if debt_file.read().is_ok() && debt_file.is_empty() {
        return Ok(());
    }
    let _turn = target.lock().take(&|| interrupt::flag().load(Ordering::Relaxed))?;
    debt_file.read()?;
    require_none(target, &mut debt_file, spare)
}

/// Says which run has left the element changed, and what is to do, in that run's own words.
pub fn describe(target: &Target, debt_file: &DebtFile) -> String {
    account(target, debt_file, recorded_tasks(debt_file))
}

fn recorded_tasks(debt_file: &DebtFile) -> Vec<String> {
    debt_file.debts.values().map(|(_, task)| task.clone()).collect()
}

/// Says who has left the element changed, and lists these tasks and the doubts.
fn account(target: &Target, debt_file: &DebtFile, tasks: Vec<String>) -> String {
    let Debtor { id, folder, time, user, plan, .. } = debt_file.debtor.clone().unwrap_or_default();
    let by = if user.is_empty() { String::new() } else { format!(" by {user}") };
    let doubts = debt_file.doubts.iter().map(|task| format!("by hand: {task}"));
    let list = listed(tasks.into_iter().chain(doubts).collect());
    let who = if id == watches::DEBTOR_ID { "a watch".into() } else { format!("the run in {folder}, of {plan}") };
    printable(&format!("{target} is left changed by {who}, begun{by} at {time}; still to do:{list}"))
}

/// Tells the user how to put the element back, or how to declare it settled.
pub fn advice(target: &Target) -> String {
    let restore = restore_command(target);
    format!("`{restore}` puts it back; if you have seen to it yourself, say so with `{restore} --settled`")
}

/// The `restore` verb with the arguments for this target, quoted for a shell.
pub fn restore_command(target: &Target) -> String {
    let lab = target.lab_file.as_deref().map(|path| spelled(&tidy(path))).filter(|path| path != "plans/lab.toml");
    let words = ["restore", &target.name].into_iter().chain(lab.iter().flat_map(|path| ["--lab", path]));
    printable(&shlex::try_join(words).unwrap_or_default())
}

/// Formats tasks as indented lines, each after a line break. A long list is cut short.
pub fn listed(tasks: Vec<String>) -> String {
    let more = tasks.len().checked_sub(MOST_LISTED).filter(|&more| more > 0).map(|more| format!("and {more} more"));
    tasks.into_iter().take(MOST_LISTED).chain(more).map(|task| format!("\n  {task}")).collect()
}
