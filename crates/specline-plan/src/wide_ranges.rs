//! Narrows the wide integer ranges of a test whose `COVER EACH` cannot give each of their values a case.

use specline_source::{Diagnostic, Topic};

use crate::TestPlan;
use crate::syntax::CoverSetting;

/// A type is wide if it has more integers than this.
pub(crate) const WIDE: usize = 64;

/// Wide types are narrowed only if the suite would otherwise have more cases than this.
const MOST_CASES: usize = 100_000;

impl TestPlan<'_> {
    /// The test with only the edges of each wide type, if `COVER EACH` needs that. Values that a clause gives stay.
    pub(crate) fn narrowed_if_too_wide(self) -> Self {
        let settings = &self.instance.written.settings;
        let Some((CoverSetting::Strength(1), span)) = settings.cover.clone() else { return self };
        let is_narrowed = settings.narrows_wide_types || !settings.profiles.is_empty();
        if is_narrowed || !self.groups.is_empty() || !self.space.needs_more_cases_than(MOST_CASES) {
            return self;
        }
        let mut instance = self.instance.clone();
        instance.written.settings.narrows_wide_types = true;
        // A condition may need a value that is no edge. The test is then refused for its size.
        let Ok(mut narrowed) = Self::new(self.model, instance) else { return self };
        let message = format!(
            "a case for each value would take more than {MOST_CASES} cases, so every type of more than {WIDE} integers \
             takes only its edges"
        );
        let hint =
            "`VALUES EDGES` narrows every range, and gives no warning; a clause gives a node any values you want";
        narrowed.warnings.push(Diagnostic::warning(Topic::Limit, &span, message).hint(hint));
        narrowed
    }
}
