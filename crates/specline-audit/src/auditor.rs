//! Passes each observed message to the checks that apply to it, and keeps the counts for the summary.

use rustc_hash::FxHashMap;
use specline_asn1::Oid;
use specline_cmip::observe::{Seen, Sighting};
use specline_gdmo::{Model, TemplateKind};

use crate::catalog::Catalog;
use crate::conformance::{Inspection, Remark};
use crate::connections::Ends;
use crate::forms::Forms;
use crate::objects::Objects;
use crate::{Exchange, Finding, Kind, Moment, Referee, Summary, Unknown};

/// How many different unknown identifiers the summary lists.
const MOST_UNKNOWN: usize = 1000;

pub(crate) struct Auditor<'a, 'r> {
    pub summary: Summary,
    catalog: Catalog<'a>,
    objects: Objects,
    forms: Forms<'a>,
    referee: Option<&'a mut (dyn Referee + 'r)>,
    found: &'a mut dyn FnMut(Finding),
    /// The index of each unknown identifier in `summary.unknown`.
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
            forms: Forms::new(model),
            referee,
            found,
            unknown: FxHashMap::default(),
        }
    }

    pub(crate) fn see(&mut self, ends: Ends, Sighting { at, from, what }: Sighting<'_>) {
        if matches!(what, Seen::Unreadable(..) | Seen::Unpaired | Seen::Unsettled | Seen::Gap) {
            let both = [ends.first, ends.second];
            self.objects.lose_track(both);
            if let Some(referee) = &mut self.referee {
                referee.lose_track(both, at);
            }
        }
        let sender = ends[from];
        let receiver = ends[from.other()];
        match what {
            Seen::Cmip => self.summary.connections += 1,
            Seen::Unreadable(layer, why) => self.find(at, Kind::Encoding, format!("{layer} does not decode: {why}")),
            Seen::Forbidden(what) => self.find(at, Kind::Protocol, what),
            Seen::Refused(failure) => self.find(at, Kind::Association, format!("the association failed: {failure}")),
            Seen::Request(request, is_confirmed) => {
                let request = &self.forms.request(receiver, request);
                self.summary.requests += 1;
                self.inspect(at, |inspection| inspection.request(request, is_confirmed));
                self.objects.request(&self.catalog, receiver, request);
            }
            Seen::Reply(request, reply) => {
                self.forms.hear_reply(sender, request, reply);
                let request = &self.forms.request(sender, request);
                let reply = &self.forms.replies(sender, request, std::slice::from_ref(reply))[0];
                self.summary.replies += 1;
                self.inspect(at, |inspection| inspection.reply(request, reply));
            }
            Seen::Completed { request, asked, replies, is_confirmed } => {
                let agent = if is_confirmed { sender } else { receiver };
                let request = &self.forms.request(agent, request);
                let replies = &self.forms.replies(agent, request, replies);
                let exchange = Exchange { agent, request, replies, asked, answered: is_confirmed.then_some(at) };
                for (kind, message) in self.objects.exchange(&self.catalog, &exchange) {
                    self.find(at, kind, message);
                }
                self.consult(|referee| referee.exchange(&exchange));
            }
            Seen::Event(event) => {
                let event = &self.forms.event(sender, event);
                self.summary.events += 1;
                self.inspect(at, |inspection| inspection.event(event));
                if let Some((kind, message)) = self.objects.event(&self.catalog, sender, event) {
                    self.find(at, kind, message);
                }
                self.consult(|referee| referee.event(sender, event, at));
            }
            Seen::EventReply(event, reply) => {
                let event = &self.forms.event(receiver, event);
                self.inspect(at, |inspection| inspection.event_reply(event, reply));
            }
            Seen::Unpaired => self.summary.unpaired_replies += 1,
            Seen::Unsettled => self.summary.unsettled_requests += 1,
            Seen::Gap => self.summary.gaps += 1,
        }
    }

    pub(crate) fn finish(mut self, last: Moment) -> Summary {
        self.consult(|referee| referee.finish(last));
        self.summary
    }

    /// Runs one check of a message against the definitions, and reports what it finds.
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

    /// Runs one check of behaviour, if there is a checker, and reports what it finds.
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
        let list = &mut self.summary.unknown;
        let key = (kind, oid);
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
