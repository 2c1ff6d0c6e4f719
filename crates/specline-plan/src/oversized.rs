//! Makes a test smaller if its `COVER EACH` would otherwise be refused: by narrowing wide integer types, or by
//! following recursive types less far.

use specline_gdmo::Model;
use specline_source::{Diagnostic, Topic};

use crate::TestPlan;
use crate::build::{MAX_NODES, TOO_MANY_NODES};
use crate::syntax::CoverSetting;
use crate::test_plan::TestInstance;

/// A type is wide if it has more integers than this.
pub(crate) const WIDE: usize = 64;

/// Wide types are narrowed only if the suite would otherwise have more cases than this.
const MOST_CASES: usize = 100_000;

impl<'m> TestPlan<'m> {
    /// The test at `DEPTH 1`, if `problems` say that its tree is too large for a `COVER EACH` with no `DEPTH`.
    pub(crate) fn shallower_if_too_large(
        model: &'m Model,
        mut instance: TestInstance,
        problems: &[Diagnostic],
    ) -> Option<Self> {
        let settings = &mut instance.written.settings;
        let Some((CoverSetting::Strength(1), span)) = settings.cover.clone() else { return None };
        if settings.depth.is_some() || !problems.iter().all(|problem| problem.message.starts_with(TOO_MANY_NODES)) {
            return None;
        }
        settings.depth = Some(1);
        let mut shallower = Self::new(model, instance).ok()?;
        let message = format!("the tree would have more than {MAX_NODES} nodes, so no type appears inside itself");
        let hint = "`DEPTH 1` says the same, and gives no warning";
        shallower.warnings.push(Diagnostic::warning(Topic::Limit, &span, message).hint(hint));
        Some(shallower)
    }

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
