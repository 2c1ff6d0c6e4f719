//! What another run has left changed on an element: says it, drops what is no longer true, and puts it back.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use itertools::Itertools;
use specline_command::{Console, Failure};
use specline_element::Element;
use specline_gdmo::{Definitions, Model};
use specline_lab::{Connection, Route, Target};
use specline_report::printable;
use specline_run::{Debt, Halt, Journal, Runner};
use specline_source::Disk;
use specline_source::paths::{spelled, tidy};

use crate::interrupt;
use crate::owed::{Debtor, Owed, called};

/// How many tasks a message lists.
const MOST_LISTED: usize = 20;

/// What an element is owed, in the hands of a process that holds its lock.
pub struct Leftovers<'l> {
    target: &'l Target,
    owed: &'l mut Owed,
    debtor: Debtor,
    model: Arc<Model>,
    /// Whether that is the model of the run that owes.
    has_own_model: bool,
    runner: Runner,
    element: Connection,
}

impl<'l> Leftovers<'l> {
    /// The debts are in the words of the definitions that their run used. If those are gone, `spare` stands in.
    pub fn new(target: &'l Target, owed: &'l mut Owed, spare: &Arc<Model>) -> Result<Self, Failure> {
        let debtor = owed.debtor.clone().unwrap_or_default();
        let paths = |names: &[String]| names.iter().map(PathBuf::from).collect_vec();
        let (definitions, fixes) = (paths(&debtor.definitions), paths(&debtor.fixes));
        let has_own_model = definitions.iter().chain(&fixes).all(|path| path.exists());
        let obstacle = if owed.debts.is_empty() {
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
            let account = account(target, owed, tasks(owed));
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
        let mut runner = Runner::new(Arc::clone(&model)).with_objects(as_debtor.objects(&model).unwrap_or_default());
        runner.inherit(owed.to_pay());
        let element = Connection::new(as_debtor, Arc::clone(&model), None);
        Ok(Self { target, owed, debtor, model, has_own_model, runner, element })
    }

    /// Reads the element, and drops the debts that are no longer true. Gives their tasks.
    pub fn review(&mut self) -> Result<Vec<String>, Failure> {
        self.settling(Runner::review_debts)
    }

    /// Pays the debts, and gives the tasks that are done.
    pub fn put_back(&mut self) -> Result<Vec<String>, Failure> {
        self.settling(|runner, element, journal| runner.carry_out_debts(element, journal).map(drop))
    }

    fn settling(
        &mut self,
        work: impl FnOnce(&mut Runner, &mut dyn Element, &mut dyn Journal) -> Result<(), Halt>,
    ) -> Result<Vec<String>, Failure> {
        if self.owed.debts.is_empty() {
            return Ok(vec![]);
        }
        let before = self.owed.debts.clone();
        self.owed.overrule_journal(&self.debtor.id)?;
        let outcome = work(
            &mut self.runner,
            &mut self.element,
            &mut self.owed.beside(&mut io::sink(), &self.debtor, &self.model),
        );
        match outcome {
            Ok(()) | Err(Halt::NotRestored(_)) => {
                let done = before.into_iter().filter(|(number, (debt, _))| !self.is_still_owed(*number, debt));
                Ok(done.map(|(_, (_, task))| task).collect())
            }
            Err(halt) => Err(Failure::Rig(format!("{}\nit cannot be looked at now: {halt}", self.account()))),
        }
    }

    /// A line that has not done its work comes back under another number, or as a doubt.
    fn is_still_owed(&self, number: u64, debt: &Debt) -> bool {
        let mut left = self.owed.debts.values().map(|(_, task)| task).chain(&self.owed.doubts);
        match debt {
            _ if self.owed.debts.contains_key(&number) => true,
            Debt::Teardown(line) | Debt::Unanswered(line) => left.any(|task| task.contains(line)),
            Debt::Unnamed(_) | Debt::Forwarding(_) => self.owed.doubts.contains(&debt.to_string(&self.model)),
            Debt::Attribute { .. } | Debt::Object(_) | Debt::Check { .. } => false,
        }
    }

    /// What is still owed, in words. None if nothing is.
    pub fn end(mut self) -> Option<String> {
        // What was read and done stands, however the association ends.
        let _ = self.element.close();
        (!self.owed.is_empty()).then(|| self.account())
    }

    fn account(&self) -> String {
        account(self.target, self.owed, if self.has_own_model { self.runner.left_changed() } else { tasks(self.owed) })
    }
}

/// Refuses an element that is left changed, after dropping what is no longer true. The caller holds the lock.
pub(crate) fn require_none(target: &Target, owed: &mut Owed, spare: &Arc<Model>) -> Result<(), Failure> {
    if owed.is_empty() {
        return Ok(());
    }
    let run = owed.debtor.clone().unwrap_or_default().folder;
    let mut leftovers = Leftovers::new(target, owed, spare)?;
    let dropped = leftovers.review()?;
    if !dropped.is_empty() {
        Console::say(printable(&format!(
            "note: the run in {run} left this to do, and it is no longer needed:{}",
            listed(dropped)
        )));
    }
    leftovers.end().map_or(Ok(()), |account| Err(Failure::Rig(format!("{account}\n{}", advice(target)))))
}

/// The same before a run has a folder. It takes the lock only if something seems to be owed.
pub fn check_before_run(target: &Target, spare: &Arc<Model>) -> Result<(), Failure> {
    let mut owed = Owed::open(&target.route)?;
    if owed.read().is_ok() && owed.is_empty() {
        return Ok(());
    }
    let _turn = target.lock().take(&|| interrupt::flag().load(Ordering::Relaxed))?;
    owed.read()?;
    require_none(target, &mut owed, spare)
}

/// The tasks as their run put them.
pub fn tasks(owed: &Owed) -> Vec<String> {
    owed.debts.values().map(|(_, task)| task.clone()).collect()
}

/// Says who has left the element changed, and lists these tasks and the doubts.
pub fn account(target: &Target, owed: &Owed, tasks: Vec<String>) -> String {
    let Debtor { folder, time, user, plan, .. } = owed.debtor.clone().unwrap_or_default();
    let by = if user.is_empty() { String::new() } else { format!(" by {user}") };
    let doubts = owed.doubts.iter().map(|task| format!("by hand: {task}"));
    let list = listed(tasks.into_iter().chain(doubts).collect());
    printable(&format!(
        "{target} is left changed by the run in {folder}, of {plan}, begun{by} at {time}; still to do:{list}"
    ))
}

/// The two ways out.
pub fn advice(target: &Target) -> String {
    let restore = restore_command(target);
    format!("`{restore}` puts it back; if you have seen to it yourself, say so with `{restore} --settled`")
}

/// The verb and its arguments, as a shell takes them.
pub fn restore_command(target: &Target) -> String {
    let lab = target.lab_file.as_deref().map(|path| spelled(&tidy(path))).filter(|path| path != "plans/lab.toml");
    let words = ["restore", &target.name].into_iter().chain(lab.iter().flat_map(|path| ["--lab", path]));
    printable(&shlex::try_join(words).unwrap_or_default())
}

pub fn listed(tasks: Vec<String>) -> String {
    let more = tasks.len().checked_sub(MOST_LISTED).filter(|&more| more > 0).map(|more| format!("and {more} more"));
    tasks.into_iter().take(MOST_LISTED).chain(more).map(|task| format!("\n  {task}")).collect()
}
