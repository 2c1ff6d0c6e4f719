//! Counts what the observers see, and hands each thing to its judge.

use rustc_hash::FxHashMap;
use specline_asn1::Oid;
use specline_cmip::observe::{Seen, Sighting};
use specline_gdmo::{Model, TemplateKind};

use crate::catalog::Catalog;
use crate::conformance::{Inspection, Remark};
use crate::connections::Ends;
use crate::objects::Objects;
use crate::{Exchange, Finding, Kind, Moment, Referee, Summary, Unknown};

const MOST_UNKNOWN: usize = 1000;

pub(crate) struct Auditor<'a, 'r> {
    pub summary: Summary,
    catalog: Catalog<'a>,
    objects: Objects,
    referee: Option<&'a mut (dyn Referee + 'r)>,
    found: &'a mut dyn FnMut(Finding),
    /// Where each is in the summary's list.
    unknown: FxHashMap<(TemplateKind, Oid), usize>,
}

impl<'a, 'r> Auditor<'a, 'r> {
    pub(crate) fn new(
        model: &'a Model,
        referee: Option<&'a mut (dyn Referee + 'r)>,
        found: &'a mut dyn FnMut(Finding),
    ) -> Self {
        Self {
            summary: Summary::default(),
            catalog: Catalog { model },
            objects: Objects::default(),
            referee,
            found,
            unknown: FxHashMap::default(),
        }
    }

    pub(crate) fn see(&mut self, ends: Ends, Sighting { at, from, what }: Sighting<'_>) {
        if matches!(what, Seen::Unreadable(..) | Seen::Unpaired | Seen::Unsettled | Seen::Gap) {
            self.objects.lose_track(ends);
            if let Some(referee) = &mut self.referee {
                referee.lose_track(ends, at);
            }
        }
        match what {
            Seen::Cmip => self.summary.connections += 1,
            Seen::Unreadable(layer, why) => self.find(at, Kind::Encoding, format!("{layer} does not decode: {why}")),
            Seen::Forbidden(what) => self.find(at, Kind::Protocol, what),
            Seen::Request(request, is_confirmed) => {
                self.summary.requests += 1;
                self.inspect(at, |inspection| inspection.request(request, is_confirmed));
                self.objects.request(&self.catalog, ends[from.other() as usize], request);
            }
            Seen::Reply(request, reply) => {
                self.summary.replies += 1;
                self.inspect(at, |inspection| inspection.reply(request, reply));
            }
            Seen::Completed { request, asked, replies, is_confirmed } => {
                let agent = ends[if is_confirmed { from } else { from.other() } as usize];
                let exchange = Exchange { agent, request, replies, asked, answered: is_confirmed.then_some(at) };
                for (kind, message) in self.objects.exchange(&self.catalog, &exchange) {
                    self.find(at, kind, message);
                }
                self.consult(|referee| referee.exchange(&exchange));
            }
            Seen::Event(event) => {
                self.summary.events += 1;
                self.inspect(at, |inspection| inspection.event(event));
                if let Some((kind, message)) = self.objects.event(&self.catalog, ends[from as usize], event) {
                    self.find(at, kind, message);
                }
                self.consult(|referee| referee.event(ends[from as usize], event, at));
            }
            Seen::EventReply(event, reply) => self.inspect(at, |inspection| inspection.event_reply(event, reply)),
            Seen::Unpaired => self.summary.unpaired_replies += 1,
            Seen::Unsettled => self.summary.unsettled_requests += 1,
            Seen::Gap => self.summary.gaps += 1,
        }
    }

    pub(crate) fn finish(mut self, last: Moment) -> Summary {
        self.consult(|referee| referee.finish(last));
        self.summary
    }

    fn inspect(&mut self, at: Moment, work: impl FnOnce(&mut Inspection<'_>)) {
        let mut inspection = Inspection::new(&self.catalog);
        work(&mut inspection);
        self.summary.values += inspection.values;
        for remark in inspection.remarks {
            match remark {
                Remark::Fault(kind, message) => self.find(at, kind, message),
                Remark::Unknown(kind, oid) => self.count_unknown(at, kind, oid),
            }
        }
    }

    fn consult(&mut self, ask: impl FnOnce(&mut (dyn Referee + 'r)) -> Vec<Finding>) {
        for finding in self.referee.as_deref_mut().map(ask).unwrap_or_default() {
            self.summary.findings += 1;
            (self.found)(finding);
        }
    }

    fn find(&mut self, at: Moment, kind: Kind, message: String) {
        self.summary.findings += 1;
        (self.found)(Finding { frame: at.frame, kind, message });
    }

    fn count_unknown(&mut self, at: Moment, kind: TemplateKind, oid: Oid) {
        self.summary.unknown_uses += 1;
        let (list, key) = (&mut self.summary.unknown, (kind, oid));
        match self.unknown.get(&key) {
            Some(&index) => list[index].count += 1,
            None if list.len() < MOST_UNKNOWN => {
                list.push(Unknown { kind: kind.to_string(), id: key.1.to_string(), frame: at.frame, count: 1 });
                self.unknown.insert(key, list.len() - 1);
            }
            None => {}
        }
    }
}
