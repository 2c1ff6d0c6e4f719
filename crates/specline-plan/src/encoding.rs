//! What a test's `ENCODING` demands of its lines, and which of its invalid cases it has room for.

use itertools::Itertools;
use specline_asn1::{Decoded, Encoding, Open, Strictness, Value};
use specline_case::Step;
use specline_source::{Diagnostic, Outcome, Span, Topic};

use crate::TestPlan;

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
    pub(crate) fn keep_encodable(&self, cases: &mut Vec<Vec<(usize, Step)>>, place: &Span) -> Option<Diagnostic> {
        const MOST_EXPLAINED: usize = 5;
        let encoding = self.test.encoding;
        if encoding == Encoding::Ber {
            return None;
        }
        let total = cases.len();
        let mut reasons = vec![];
        cases.retain(|steps| {
            let reason = steps.iter().find_map(|(_, step)| self.why_unencodable(step));
            let is_kept = reason.is_none();
            reasons.extend(reason);
            is_kept
        });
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

    /// Why the invalid value of a step cannot be sent. `None` if it can, or if the step is valid.
    fn why_unencodable(&self, step: &Step) -> Option<String> {
        let schema = &self.model.schema;
        let encoding = self.test.encoding;
        let flaw = step.invalid.as_ref()?;
        let syntax = step.form.syntax?;
        let value = step.value.as_ref().filter(|value| !value.is_deferred())?;
        let Ok(octets) = encoding.encode(schema, syntax, value) else { return Some(flaw.clone()) };
        let Ok(Decoded { value: read, .. }) = encoding.decode(schema, syntax, &octets) else {
            // A wrong value that stays BER inside an open type would be sent as mere noise.
            return holds_octets(value).then(|| flaw.clone());
        };
        let is_taken_for_another = read != *value && schema.conform(syntax, &read, Strictness::Received).is_ok();
        let is_forbidden = schema.conform(syntax, value, Strictness::Received).is_err();
        (is_taken_for_another && is_forbidden).then(|| format!("{flaw}, and would be read as a valid value"))
    }
}

/// Whether a value has an open type whose contents are not decoded.
fn holds_octets(value: &Value) -> bool {
    matches!(value, Value::Open(Open::Encoded(_))) || value.parts().any(|(_, part)| holds_octets(part))
}
