//! Finds the packets of one case in the captures of its run.
//!
//! The journal and the captures hold the same requests in the same order, so the two are read side by side. A journal
//! also has requests that never reached the wire, such as those that a lab command stands in for. A capture also has
//! the GETs that look for the top object.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;
use jiff::Timestamp;
use specline_asn1::Oid;
use specline_case::Verb;
use specline_cmip::{Capture, CapturedRequest};
use specline_command::Failure;
use specline_element::Service;
use specline_gdmo::{Action, Attribute, Model, Template};
use specline_run::Record;
use specline_run::record::Message;
use specline_runtime::folder::captures;

use super::journal::{CaseExcerpt, records, unreadable};

/// How many captured requests are searched for each request in the journal. Parallel branches may send theirs in any
/// order.
const LOOKAHEAD: usize = 128;

/// Writes the packets of a case to `out`. Returns a note for the user if some or all are missing.
pub(super) fn copy(
    journal: &Path,
    excerpt: &CaseExcerpt,
    model: &Model,
    out: &Path,
) -> Result<Option<String>, Failure> {
    // A process that was killed at once leaves an empty file.
    let files = captures(journal.parent().unwrap_or(journal)).map_while(|path| Some((path.metadata().ok()?, path)));
    let files = files.filter(|(file, _)| file.len() > 0).map(|(_, path)| path).collect_vec();
    if files.is_empty() {
        return Ok(Some("note: the run has no capture, so the bundle has none: only a CMIP target gives one".into()));
    }
    let Located { stretches, missing } = locate(journal, excerpt, model, &files)?;
    if stretches.is_empty() {
        return Ok(Some("note: no request of that case is in the run's capture, so the bundle has no capture".into()));
    }
    let cannot_write = |error| Failure::cannot_write(out, &error);
    let capture = Capture::create(out).map_err(cannot_write)?;
    for (&file, stretch) in &stretches {
        capture.copy(&files[file], stretch).map_err(cannot_write)?;
    }
    Ok((missing > 0).then(|| format!("note: the capture lacks {missing} of the requests that the page lists")))
}

/// Where a case's packets are.
#[derive(Default)]
struct Located {
    /// For each capture, by its index, the range that holds the case.
    stretches: BTreeMap<usize, Range<usize>>,
    /// How many of the case's requests no capture has.
    missing: usize,
}

fn locate(journal: &Path, excerpt: &CaseExcerpt, model: &Model, files: &[PathBuf]) -> Result<Located, Failure> {
    let open = |(index, path): (usize, &PathBuf)| {
        let requests = Capture::requests(path).map_err(|error| unreadable(path, &error))?;
        Ok::<_, Failure>(requests.map(move |request| (index, request)))
    };
    let requests: Vec<_> = files.iter().enumerate().map(open).try_collect()?;
    let mut wire = UnmatchedRequests { model, rest: requests.into_iter().flatten(), ahead: VecDeque::new() };
    let mut located = Located::default();
    let mut open_blocks = 0_usize;
    let mut records = records(journal)?.take(excerpt.places.end).enumerate().peekable();
    while let Some((place, record)) = records.next() {
        match record? {
            Record::Resume { time } => wire.skip_to(&time),
            Record::Case(_) => open_blocks = 0,
            Record::Fork(_) => open_blocks += 1,
            Record::Join(_) => open_blocks = open_blocks.saturating_sub(1),
            Record::Send { message, .. } => {
                let has_failed =
                    matches!(records.peek(), None | Some((_, Ok(Record::Note(_) | Record::Resume { .. }))));
                match wire.take(&message, has_failed, open_blocks > 0) {
                    _ if !excerpt.places.contains(&place) => {}
                    Some((file, CapturedRequest { stretch: own, .. })) => {
                        let stretch = located.stretches.entry(file).or_insert(own.clone());
                        *stretch = stretch.start.min(own.start)..stretch.end.max(own.end);
                    }
                    None => located.missing += 1,
                }
            }
            _ => {}
        }
    }
    Ok(located)
}

/// The captured requests that are not yet matched with the journal, each with the index of its file.
struct UnmatchedRequests<'m, I> {
    model: &'m Model,
    ahead: VecDeque<(usize, CapturedRequest)>,
    rest: I,
}

impl<I: Iterator<Item = (usize, CapturedRequest)>> UnmatchedRequests<'_, I> {
    /// Removes and returns the request that matches a journal's message. Outside parallel branches, the requests before
    /// it are dropped too.
    fn take(&mut self, message: &Message, has_failed: bool, is_in_branch: bool) -> Option<(usize, CapturedRequest)> {
        self.fill();
        let reach = if has_failed && !is_in_branch { 1 } else { LOOKAHEAD };
        let index = self.ahead.iter().take(reach).position(|(_, captured)| {
            // The message may have failed because connecting failed. An answered request that opens a connection is
            // then a later one.
            let is_later = has_failed && captured.is_first && captured.is_answered;
            !is_later && describes(self.model, message, &captured.request.service)
        })?;
        if is_in_branch { self.ahead.remove(index) } else { self.ahead.drain(..=index).next_back() }
    }

    /// Drops the requests that were sent before the run was resumed at `time`.
    fn skip_to(&mut self, time: &str) {
        let seconds = time.parse::<Timestamp>().ok().and_then(|time| time.as_second().try_into().ok());
        let start = Duration::from_secs(seconds.unwrap_or(0));
        self.fill();
        while self.ahead.pop_front_if(|(_, captured)| captured.time < start).is_some() {
            self.fill();
        }
    }

    fn fill(&mut self) {
        let room = LOOKAHEAD - self.ahead.len();
        self.ahead.extend(self.rest.by_ref().take(room));
    }
}

/// Whether a journal's message has the verb, the labels and the values of a request.
fn describes(model: &Model, message: &Message, service: &Service) -> bool {
    let text = message.text.rsplit_once(" AT ").map_or(&*message.text, |(text, _)| text);
    let (verb, has_labels, values) = match service {
        Service::Get(None) => (Verb::Get, text == "GET" || text.starts_with("GET of "), vec![]),
        Service::Get(Some(wanted)) => {
            (Verb::Get, wanted.iter().all(|oid| names::<Attribute>(model, text, oid)), vec![])
        }
        Service::Set(changes) => (
            changes.first().map_or(Verb::Set, |change| Verb::from(change.operator)),
            changes.iter().all(|change| names::<Attribute>(model, text, &change.attribute)),
            changes.iter().flat_map(|change| &change.value).collect(),
        ),
        Service::Action { action, information } => {
            (Verb::Action, names::<Action>(model, text, action), information.iter().collect())
        }
        Service::Create { attributes, .. } => (Verb::Create, true, attributes.iter().map(|held| &held.value).collect()),
        Service::Delete => (Verb::Delete, true, vec![]),
    };
    // An object's name in a value may have another form on the wire.
    let has_values = text.contains('/') || values.into_iter().map(hex::encode).join("") == message.ber;
    text.starts_with(verb.keyword()) && has_labels && has_values
}

/// Whether `text` may name the template with this identifier. A template that the model lacks belongs to another plan
/// and may have any label, so it always matches.
fn names<T: Template>(model: &Model, text: &str, oid: &Oid) -> bool {
    let is_named = |label: &str| text.split([' ', ',']).any(|word| word == label);
    model.registered::<T>(oid).is_none_or(|own| is_named(own.head().name()) || is_named(&oid.to_string()))
}
