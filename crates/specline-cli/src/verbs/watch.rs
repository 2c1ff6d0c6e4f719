//! `watch`: prints an element's events as they come.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use specline_case::event_filter;
use specline_case::notation::duration;
use specline_command::{Console, Failure, Home, counted};
use specline_element::Element;
use specline_element::filter::Filter;
use specline_gdmo::Model;
use specline_lab::{Connection, Lock};
use specline_report::printable;
use specline_run::{Subscription, show};
use specline_runtime::by_hand::after_cleaning_up;
use specline_runtime::watches::{self, WatchDiscriminator};
use specline_runtime::{interrupt, target};
use specline_sim::event_passes;
use specline_source::parse::whole;
use specline_source::{Dialect, Phrase};

use super::options::argument;
use crate::by_hand::ModelOptions;

/// How soon a signal or a closed output is noticed while no event comes.
const LONGEST_WAIT: Duration = Duration::from_millis(100);

/// Prints a target's events as they come, until Ctrl-C
#[derive(clap::Args)]
#[command(after_help = r#"Example: specline watch "eventType = stateChange" --target desk"#)]
pub(crate) struct Watch {
    /// Which events to show, in the notation of a plan's FILTER [default: all]
    filter: Vec<String>,
    /// A name in plans/lab.toml, or cmip://host:port
    #[arg(long, value_name = "TARGET")]
    target: String,
    /// End after this many events
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// End after this time, such as 30s or "5 min"
    #[arg(long = "for", value_name = "TIME")]
    time: Option<String>,
    /// The object that is to contain the discriminator [default: the top object]
    #[arg(long, value_name = "NAME")]
    under: Option<String>,
    /// Call with the AE title that runs use, for an element that accepts no other
    #[arg(long)]
    same_title: bool,
    /// The file of targets [default: lab.toml beside the plan, else plans/lab.toml]
    #[arg(long, value_name = "FILE")]
    lab: Option<PathBuf>,
    #[command(flatten)]
    model: ModelOptions,
}

impl Watch {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        if self.target == target::SIMULATOR {
            return Err(Failure::BadInput(format!(
                "nobody else can reach the built-in simulator, so it has no events; serve one with `{} simulate`",
                home.command()
            )));
        }
        let input = self.model.load(home)?;
        let model = &*input.model;
        let target = target::find(&self.target, self.lab.as_deref(), Some(&input.path), home)?;
        target.check(model)?;
        let written_out = |text: &str| {
            let source = input.write_out(argument(text).span().file())?;
            Ok::<_, Failure>(Phrase::lex(&source, Dialect::Plan))
        };
        let filter = (!self.filter.is_empty()).then(|| written_out(&self.filter.join(" "))).transpose()?;
        let filter = filter.map(|filter| event_filter(model, &filter));
        let superior = self.under.as_deref().map(written_out).transpose()?;
        let superior = superior.map(|name| whole(&name, |input| model.read_name(input)));
        let subscription = Subscription { filter: filter.transpose()?, superior: superior.transpose()? };
        let time = self.time.map(|time| whole(&argument(&time), duration)).transpose()?;

        let stop = interrupt::flag();
        let mut lock = target.lock();
        let turn = lock.take(&|| stop.load(Ordering::Relaxed))?;
        watches::tidy_or_warn(&target, &input.model);
        let mut discriminator = WatchDiscriminator::claim(&target, &input, self.same_title)?;
        let mut element = Connection::new(discriminator.target.clone(), Arc::clone(&input.model), None);
        let subscribed = subscribe(&mut discriminator, subscription, &mut element);
        drop(turn);

        let outcome = subscribed.and_then(|own_filter| {
            if discriminator.shares_title {
                Console::say(
                    "warning: runs call with the same AE title as this watch, so they may get its events; \
                     do not rely on their verdicts about events meanwhile",
                );
            }
            Console::say(format_args!("watching {target}; Ctrl-C ends"));
            let mut printer = EventPrinter { model, own_filter, shown: 0, unidentified: 0, dropped: 0 };
            let outcome = printer.print_until(&mut element, self.count, time);
            printer.conclude();
            outcome
        });
        let deleted = unsubscribe(&mut discriminator, &mut lock, &mut element);
        // The discriminator has been dealt with, whether or not the element agrees to release the association.
        let _ = element.close();
        after_cleaning_up(outcome, deleted)
    }
}

/// Creates the discriminator. Returns the filter, if the watch must apply it too.
fn subscribe(
    discriminator: &mut WatchDiscriminator,
    subscription: Subscription,
    element: &mut Connection,
) -> Result<Option<Filter>, Failure> {
    let takes_filters = element.takes_filters().map_err(|error| {
        let hint = if discriminator.shares_title || !error.message.contains("the calling A") {
            ""
        } else {
            "\na watch calls with an AE qualifier of its own; `--same-title` makes it use the target's"
        };
        Failure::Rig(format!("on {}: {error}{hint}", discriminator.target))
    })?;
    if takes_filters && subscription.filter.is_some() {
        match discriminator.create(&subscription, element)? {
            // With a shared title, the discriminators of runs forward to this watch too.
            Ok(()) => return Ok(subscription.filter.filter(|_| discriminator.shares_title)),
            Err(_) if discriminator.may_exist() => return Err(Failure::Failed("the discriminator has no name".into())),
            Err(why) => Console::say(printable(&format!(
                "note: the element answers {why} to a discriminator with that filter, so the watch applies it itself"
            ))),
        }
    }
    let unfiltered = Subscription { filter: None, ..subscription };
    discriminator.create(&unfiltered, element)?.map_err(|why| {
        let hint = "if it belongs under another object, name that with `--under`";
        Failure::Failed(printable(&format!("{} creates no discriminator: {why}\n{hint}", discriminator.target)))
    })?;
    Ok(subscription.filter)
}

fn unsubscribe(
    discriminator: &mut WatchDiscriminator,
    lock: &mut Lock,
    element: &mut Connection,
) -> Result<(), Failure> {
    if !discriminator.may_exist() {
        return Ok(());
    }
    // A case that is under way must not see the deletion. The signal that ended the watch does not end this wait.
    let _turn = lock.take(&|| false).map_err(|error| Failure::Rig(discriminator.left_behind(&error.message)))?;
    discriminator.delete(element)
}

/// Prints events, and keeps count of them.
struct EventPrinter<'p> {
    model: &'p Model,
    /// The filter, unless the element applies it.
    own_filter: Option<Filter>,
    shown: u64,
    /// How many of the events shown had a type in an unknown local form. The connection counts those as dropped.
    unidentified: u64,
    dropped: u64,
}

impl EventPrinter<'_> {
    fn print_until(
        &mut self,
        element: &mut Connection,
        count: Option<u64>,
        time: Option<Duration>,
    ) -> Result<(), Failure> {
        let start = Instant::now();
        let stop = interrupt::flag();
        while !stop.load(Ordering::Relaxed) && count != Some(self.shown) {
            let left = time.map_or(LONGEST_WAIT, |time| time.saturating_sub(start.elapsed()));
            if left.is_zero() {
                break;
            }
            let dropped_before = element.dropped_events();
            let next = element.next_event(left.min(LONGEST_WAIT));
            if let Ok(Some(event)) = &next {
                self.unidentified += u64::from(!event.event_type.is_absolute());
            }
            self.note_dropped(element.dropped_events());
            match next {
                Ok(Some(event)) => {
                    let verdict = self.own_filter.as_ref().and_then(|filter| event_passes(self.model, filter, &event));
                    if verdict != Some(false) {
                        let now = jiff::Zoned::now().strftime("%H:%M:%S%.3f").to_string();
                        Console::print(format_args!("{now} {}", printable(&show::event(self.model, &event))))?;
                        self.shown += 1;
                    }
                }
                Ok(None) if is_output_closed() => return Err(Failure::OutputClosed),
                Ok(None) => {}
                // One report could not be read, and the link still works.
                Err(error) if element.dropped_events() > dropped_before => {
                    Console::say(printable(&format!("warning: {error}")));
                }
                Err(error) => return Err(Failure::Rig(printable(&format!("the watch has ended: {error}")))),
            }
        }
        Ok(())
    }

    fn note_dropped(&mut self, by_connection: u64) {
        let dropped = by_connection.saturating_sub(self.unidentified);
        if dropped > self.dropped {
            let events = counted(dropped - self.dropped, "event");
            Console::say(format_args!("warning: {events} dropped here, as unreadable or for lack of room"));
            self.dropped = dropped;
        }
    }

    fn conclude(&self) {
        let dropped = if self.dropped > 0 { format!(", {} dropped", self.dropped) } else { String::new() };
        Console::say(format_args!("{} shown{dropped}", counted(self.shown, "event")));
    }
}

/// Whether the reader of standard output has gone, as `head` does. A write would tell, but no event may ever come.
#[cfg(unix)]
fn is_output_closed() -> bool {
    use std::os::fd::AsFd;

    use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

    let stdout = Console::stdout();
    let mut polled = [PollFd::new(stdout.as_fd(), PollFlags::empty())];
    let has_ended = |flags: PollFlags| flags.intersects(PollFlags::POLLERR | PollFlags::POLLHUP);
    poll(&mut polled, PollTimeout::ZERO).is_ok() && polled[0].revents().is_some_and(has_ended)
}

#[cfg(not(unix))]
fn is_output_closed() -> bool {
    false
}
