//! Keeps the debt to delete the discriminator of each watch.
//!
//! A watch lasts for hours and must stop no run, so its debt is not in the element's own debt file. It is in one of a
//! few numbered files beside that, which the watch keeps locked. A file that has debts and is not locked is
//! *abandoned*: its watch was killed, or lost its link. Whoever uses the element next pays those debts.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use specline_command::{Console, Failure};
use specline_element::Element;
use specline_gdmo::Model;
use specline_lab::{Route, Target};
use specline_load::LoadedInput;
use specline_report::printable;
use specline_run::{Halt, Journal, Runner, Subscription};

use crate::debt_file::{DebtFile, Debtor, user_name};
use crate::folder;
use crate::leftovers::{Leftovers, advice, describe, listed};

/// What stands for a run's id in the debt file of a watch.
pub(crate) const DEBTOR_ID: &str = "watch";
/// How many watches one machine may have on one element.
const MOST_WATCHES: u32 = 32;
/// How far the AE qualifier of each watch is from that of the one before. Testers usually have small numbers.
const QUALIFIER_STEP: u32 = 1000;

/// The discriminator of one watch, with the file that holds the debt to delete it.
pub struct WatchDiscriminator {
    /// The target, with the title by which the watch must call.
    pub target: Target,
    /// Whether runs call with that title too, so that the element cannot tell whose events are whose.
    pub shares_title: bool,
    ordinal: u32,
    debt_file: DebtFile,
    debtor: Debtor,
    model: Arc<Model>,
    runner: Runner,
}

impl WatchDiscriminator {
    /// Takes a free file, and sends nothing yet. Unless it `keeps_title`, the watch gets an AE title of its own.
    pub fn claim(target: &Target, input: &LoadedInput, keeps_title: bool) -> Result<Self, Failure> {
        let (ordinal, debt_file) = free_file(target)?;
        let mut target = target.clone();
        let mut shares_title = false;
        let mut calling = None;
        if let Route::Cmip(_, profile) = &mut target.route {
            let own_title = profile.neighbouring_title(ordinal * QUALIFIER_STEP).filter(|_| !keeps_title);
            shares_title = own_title.is_none();
            profile.calling.title = own_title.or(profile.calling.title.take());
            calling = profile.calling.title.clone().map(|title| (title.process, title.qualifier));
        }
        let watch =
            Debtor { id: DEBTOR_ID.into(), time: folder::now(), user: user_name(), calling, ..Debtor::default() };
        let model = Arc::clone(&input.model);
        let runner = Runner::new(Arc::clone(&model)).with_objects(target.objects(&model)?);
        Ok(Self { debtor: watch.at(input, &target), target, shares_title, ordinal, debt_file, model, runner })
    }

    /// Creates the discriminator. The caller holds the element's lock. The inner error is the element's refusal.
    pub fn create(
        &mut self,
        subscription: &Subscription,
        element: &mut dyn Element,
    ) -> Result<Result<(), String>, Failure> {
        let ordinal = self.ordinal;
        let outcome = self.keeping_debts(|runner, journal| runner.subscribe(subscription, ordinal, element, journal));
        outcome.map_err(|halt| match halt {
            Halt::Stopped => Failure::Rig("interrupted before the discriminator was created".into()),
            _ => Failure::Rig(printable(&format!("on {}: {halt}", self.target))),
        })
    }

    /// Whether the discriminator may exist.
    pub fn may_exist(&self) -> bool {
        !self.debt_file.is_empty()
    }

    /// Deletes the discriminator, if there is one. The caller holds the element's lock.
    pub fn delete(&mut self, element: &mut dyn Element) -> Result<(), Failure> {
        match self.keeping_debts(|runner, journal| runner.unsubscribe(element, journal)) {
            _ if !self.may_exist() => Ok(()),
            Ok(()) => Err(Failure::Failed(self.left_behind("the element did not give its name"))),
            Err(Halt::NotRestored(reasons)) => {
                let why = reasons.first().map(|reason| reason.actual.as_str());
                Err(Failure::Failed(self.left_behind(why.unwrap_or_default())))
            }
            Err(halt) => Err(Failure::Rig(self.left_behind(&halt.to_string()))),
        }
    }

    /// Says that the discriminator could not be deleted for this reason, and what to do.
    pub fn left_behind(&self, why: &str) -> String {
        let account = describe(&self.target, &self.debt_file);
        format!("the discriminator cannot be deleted: {}\n{account}\n{}", printable(why), advice(&self.target))
    }

    fn keeping_debts<T>(&mut self, work: impl FnOnce(&mut Runner, &mut dyn Journal) -> T) -> T {
        work(&mut self.runner, &mut self.debt_file.mirroring(&mut io::sink(), &self.debtor, &self.model))
    }
}

/// The path of each watch's file, with its number.
fn files(route: &Route) -> impl Iterator<Item = (u32, PathBuf)> {
    let stem = route.shared_file("watch");
    (1..=MOST_WATCHES).map(move |ordinal| (ordinal, stem.with_extension(format!("watch-{ordinal}"))))
}

fn free_file(target: &Target) -> Result<(u32, DebtFile), Failure> {
    for (ordinal, path) in files(&target.route) {
        if let Some(mut debt_file) = DebtFile::claim(path)?
            && debt_file.read().is_ok()
            && debt_file.is_empty()
        {
            return Ok((ordinal, debt_file));
        }
    }
    Err(Failure::Rig(format!("{target} has {MOST_WATCHES} watches already, which is the limit")))
}

/// The files of the watches that ended without deleting their discriminators. A damaged file is among them.
pub fn abandoned(route: &Route) -> Result<Vec<DebtFile>, Failure> {
    let mut found = vec![];
    for (_, path) in files(route).filter(|(_, path)| path.metadata().is_ok_and(|file| file.len() > 0)) {
        if let Some(mut debt_file) = DebtFile::claim(path)?
            && (debt_file.read().is_err() || !debt_file.is_empty())
        {
            found.push(debt_file);
        }
    }
    Ok(found)
}

/// Deletes the discriminators of abandoned watches. The caller holds the element's lock, and has no association. A
/// failure is only a warning, because such a discriminator changes nothing that a case tests.
pub fn tidy_or_warn(target: &Target, spare: &Arc<Model>) {
    let failures = match abandoned(&target.route) {
        Ok(mut all) => all.iter_mut().filter_map(|debt_file| tidy(target, debt_file, spare).err()).collect(),
        Err(failure) => vec![failure],
    };
    for failure in failures {
        Console::say(format_args!("warning: {failure}"));
    }
}

fn tidy(target: &Target, debt_file: &mut DebtFile, spare: &Arc<Model>) -> Result<(), Failure> {
    debt_file.read()?;
    let mut leftovers = Leftovers::new(target, debt_file, spare)?;
    let done = leftovers.put_back()?;
    if !done.is_empty() {
        Console::say(printable(&format!("note: an earlier watch left this to do, and it is settled:{}", listed(done))));
    }
    leftovers.end().map_or(Ok(()), |account| Err(Failure::Rig(format!("{account}\n{}", advice(target)))))
}
