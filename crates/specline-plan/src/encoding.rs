//! What a test's `ENCODING` demands of its lines, and which of its invalid cases it has room for.

use itertools::Itertools;
use specline_asn1::{Decoded, Encoding, Open, Schema, Strictness, TypeId, Value, typed_parts};
use specline_case::Step;
use specline_source::{Diagnostic, Outcome, Span, Topic};

use crate::TestPlan;
use crate::invalid::InvalidCase;

impl TestPlan<'_> {
    /// Checks that every line can be sent in the test's encoding.
    pub(crate) fn check_encoding(&self) -> Outcome<()> {
        let encoding = self.test.encoding;
        let settings = &self.instance.written.settings;
        let explain = |error: Diagnostic| match &settings.encoding_place {
            Some(place) => error.related(place, "this asks for it").hint("put the line in a test with `ENCODING ber`"),
            None => error.hint("ask for that encoding only with a plan of VALUE lines"),
        };
        if let Some((_, goal)) = settings.goals.first().filter(|_| encoding != Encoding::Ber) {
            let message = format!("a search finds requests, which are always sent in BER and not in {encoding}");
            return Err(explain(Diagnostic::error(Topic::Meaning, goal, message)));
        }
        self.lines.iter().try_for_each(|line| line.form.check_encoding(encoding)).map_err(explain)
    }

    /// Drops the invalid cases that cannot be written in the test's encoding. The warning says how many, and why.
    /// `place` is that of the setting which asks for them.
    pub(crate) fn keep_encodable(&self, cases: &mut Vec<InvalidCase>, place: &Span) -> Option<Diagnostic> {
        const MOST_EXPLAINED: usize = 5;
        let encoding = self.test.encoding;
        let total = cases.len();
        let dropped = cases.extract_if(.., |case| case.unencodable.is_some());
        let reasons = dropped.filter_map(|case| case.unencodable).collect_vec();
        if reasons.is_empty() {
            return None;
        }
        let message = format!(
            "the test `{}` leaves out {} of its {total} invalid cases, because {encoding} has no room for them",
            self.test.name,
            reasons.len()
        );
        let more = (reasons.len() > MOST_EXPLAINED).then(|| format!("and {} more", reasons.len() - MOST_EXPLAINED));
        let hints = reasons.into_iter().take(MOST_EXPLAINED).chain(more).collect_vec();
        Some(hints.into_iter().fold(Diagnostic::warning(Topic::Meaning, place, message), Diagnostic::hint))
    }

    /// Why the invalid value of a step cannot be sent, or `None` if it can. It was made from the value `valid`.
    pub(crate) fn why_unencodable(&self, step: &Step, valid: Option<&Value>) -> Option<String> {
        let schema = &self.model.schema;
        let encoding = self.test.encoding;
        let flaw = step.invalid.as_ref().filter(|_| encoding != Encoding::Ber)?;
        let syntax = step.form.syntax?;
        let value = step.value.as_ref().filter(|value| !value.is_deferred())?;
        // Contents that the flaw has made unreadable are kept as BER, which would be mere noise in this encoding.
        let given = valid.map(|valid| undecoded(schema, syntax, valid)).unwrap_or_default();
        if undecoded(schema, syntax, value).iter().any(|part| !given.contains(part)) {
            return Some(flaw.clone());
        }
        let Ok(octets) = encoding.encode(schema, syntax, value) else { return Some(flaw.clone()) };
        let Decoded { value: read, .. } = encoding.decode(schema, syntax, &octets).ok()?;
        let is_taken_for_another = read != *value && schema.conform(syntax, &read, Strictness::Received).is_ok();
        let is_forbidden = schema.conform(syntax, value, Strictness::Received).is_err();
        (is_taken_for_another && is_forbidden).then(|| format!("{flaw}, and would be read as a valid value"))
    }
}

/// The open types in a value, and the strings with `CONTAINING`, whose contents are not decoded.
fn undecoded<'v>(schema: &'v Schema, ty: TypeId, value: &'v Value) -> Vec<&'v Value> {
    match value {
        Value::Open(Open::Encoded(_)) => vec![value],
        // A string that is only of the wrong size is filled with zeros, and holds no BER.
        Value::Octets(_) | Value::Bits(_) if schema.contained(ty).is_some() => {
            let filler = value.size().and_then(|size| schema.filler(ty, size));
            if filler.as_ref() == Some(value) { vec![] } else { vec![value] }
        }
        _ => typed_parts(schema, ty, value).flat_map(|(_, ty, part)| undecoded(schema, ty, part)).collect(),
    }
}
