//! Passes each observed message to the checks that apply to it, and keeps the counts for the summary.

use rustc_hash::FxHashMap;
use specline_asn1::Oid;
use specline_cmip::observe::{Observation, Observed};
use specline_gdmo::{DefinitionLookup, Model, TemplateKind};

use crate::conformance::{MessageCheck, Remark};
use crate::connections::Ends;
use crate::forms::FormTranslator;
use crate::objects::KnownObjects;
use crate::{
    AuditFinding, AuditFindingKind, AuditSummary, BehaviourChecker, CapturePoint, CapturedExchange, UnknownIdentifier,
};

/// How many different unknown identifiers the summary lists.
const MAX_UNKNOWN: usize = 1000;

pub(crate) struct Auditor<'a, 'r> {
    pub summary: AuditSummary,
    catalog: DefinitionLookup<'a>,
    objects: KnownObjects,
    forms: FormTranslator<'a>,
    checker: Option<&'a mut (dyn BehaviourChecker + 'r)>,
    found: &'a mut dyn FnMut(AuditFinding),
    /// The index of each unknown identifier in `summary.unknown`.
    unknown: FxHashMap<(TemplateKind, Oid), usize>,
}

impl<'a, 'r> Auditor<'a, 'r> {
    pub(crate) fn new(
        model: &'a Model,
        checker: Option<&'a mut (dyn BehaviourChecker + 'r)>,
        found: &'a mut dyn FnMut(AuditFinding),
    ) -> Self {
        Self {
            summary: AuditSummary::default(),
            catalog: DefinitionLookup { model },
            objects: KnownObjects::default(),
            forms: FormTranslator::new(model),
            checker,
            found,
            unknown: FxHashMap::default(),
        }
    }

    pub(crate) fn see(&mut self, ends: Ends, Observation { at, from, what }: Observation<'_>) {
        if matches!(what, Observed::Unreadable(..) | Observed::Unpaired | Observed::Unsettled | Observed::Gap) {
            let both = [ends.first, ends.second];
            self.objects.lose_track(both);
            if let Some(checker) = &mut self.checker {
                checker.lose_track(both, at);
            }
        }
        let sender = ends[from];
        let receiver = ends[from.other()];
        match what {
            Observed::Cmip => self.summary.connections += 1,
            Observed::Unreadable(layer, why) => {
                self.report_finding(at, AuditFindingKind::Encoding, format!("{layer} does not decode: {why}"))
            }
            Observed::Forbidden(what) => self.report_finding(at, AuditFindingKind::Protocol, what),
            Observed::Refused(failure) => {
                self.report_finding(at, AuditFindingKind::Association, format!("the association failed: {failure}"))
            }
            Observed::Request(request, is_confirmed) => {
                let request = &self.forms.request(receiver, request);
                self.summary.requests += 1;
                self.check_message(at, |check| check.request(request, is_confirmed));
                self.objects.request(&self.catalog, receiver, request);
            }
            Observed::Reply(request, reply) => {
                self.forms.learn_from_reply(sender, request, reply);
                let request = &self.forms.request(sender, request);
                let reply = &self.forms.replies(sender, request, std::slice::from_ref(reply))[0];
                self.summary.replies += 1;
                self.check_message(at, |check| check.reply(request, reply));
            }
            Observed::Completed { request, asked, replies, is_confirmed } => {
                let agent = if is_confirmed { sender } else { receiver };
                let request = &self.forms.request(agent, request);
                let replies = &self.forms.replies(agent, request, replies);
                let exchange =
                    CapturedExchange { agent, request, replies, asked, answered: is_confirmed.then_some(at) };
                for (kind, message) in self.objects.exchange(&self.catalog, &exchange) {
                    self.report_finding(at, kind, message);
                }
                self.check_behaviour(|checker| checker.exchange(&exchange));
            }
            Observed::Event(event) => {
                let event = &self.forms.event(sender, event);
                self.summary.events += 1;
                self.check_message(at, |check| check.event(event));
                if let Some((kind, message)) = self.objects.event(&self.catalog, sender, event) {
                    self.report_finding(at, kind, message);
                }
                self.check_behaviour(|checker| checker.event(sender, event, at));
            }
            Observed::EventReply(event, reply) => {
                let event = &self.forms.event(receiver, event);
                self.check_message(at, |check| check.event_reply(event, reply));
            }
            Observed::Unpaired => self.summary.unpaired_replies += 1,
            Observed::Unsettled => self.summary.unsettled_requests += 1,
            Observed::Gap => self.summary.gaps += 1,
        }
    }

    pub(crate) fn finish(mut self, last: CapturePoint) -> AuditSummary {
        self.check_behaviour(|checker| checker.finish(last));
        self.summary
    }

    /// Runs one check of a message against the definitions, and reports what it finds.
    fn check_message(&mut self, at: CapturePoint, work: impl FnOnce(&mut MessageCheck<'_>)) {
        let mut check = MessageCheck::new(&self.catalog);
        work(&mut check);
        self.summary.values += check.values;
        for remark in check.remarks {
            match remark {
                Remark::Fault(kind, message) => self.report_finding(at, kind, message),
                Remark::Unknown(kind, oid) => self.count_unknown(at, kind, oid),
            }
        }
    }

    /// Runs one check of behaviour, if there is a checker, and reports what it finds.
    fn check_behaviour(&mut self, ask: impl FnOnce(&mut (dyn BehaviourChecker + 'r)) -> Vec<AuditFinding>) {
        for finding in self.checker.as_deref_mut().map(ask).unwrap_or_default() {
            self.summary.findings += 1;
            (self.found)(finding);
        }
    }

    fn report_finding(&mut self, at: CapturePoint, kind: AuditFindingKind, message: String) {
        self.summary.findings += 1;
        (self.found)(AuditFinding { frame: at.frame, kind, message });
    }

    fn count_unknown(&mut self, at: CapturePoint, kind: TemplateKind, oid: Oid) {
        self.summary.unknown_uses += 1;
        let list = &mut self.summary.unknown;
        let key = (kind, oid);
        match self.unknown.get(&key) {
            Some(&index) => list[index].count += 1,
            None if list.len() < MAX_UNKNOWN => {
                list.push(UnknownIdentifier {
                    kind: kind.to_string(),
                    id: key.1.to_string(),
                    frame: at.frame,
                    count: 1,
                });
                self.unknown.insert(key, list.len() - 1);
            }
            None => {}
        }
    }
}
