//! The variables of the environment by which generated tests are sent to a target.

use std::path::Path;

use crate::Failure;
use crate::target::Choice;

impl Choice {
    /// What the environment asks of the generated tests of this plan: nothing, unless `SPECLINE_PLAN` names it.
    pub(crate) fn from_environment(plan: &str) -> Result<Self, Failure> {
        Self::from_variables(plan, |name| std::env::var(name).ok().filter(|value| !value.is_empty()))
    }

    fn from_variables(plan: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Self, Failure> {
        let is_this = |name: &str| {
            name.trim() == plan || Path::new(name.trim()).file_name() == Some(format!("{plan}.plan").as_ref())
        };
        if !variable("SPECLINE_PLAN").is_some_and(|names| names.split(',').any(is_this)) {
            return Ok(Self::default());
        }
        let allow = variable("SPECLINE_ALLOW").map(|words| words.parse()).transpose();
        Ok(Self {
            target: variable("SPECLINE_TARGET"),
            allow: allow
                .map_err(|message| Failure::BadInput(format!("in SPECLINE_ALLOW, {message}")))?
                .into_iter()
                .collect(),
            faults: variable("SPECLINE_FAULT").iter().flat_map(|faults| faults.lines()).map(Into::into).collect(),
            lab: variable("SPECLINE_LAB").map(Into::into),
            mutant: None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_environment_reaches_only_the_plans_that_it_names() {
        let target = |plans: Option<&str>| {
            let variable = |name: &str| match name {
                "SPECLINE_PLAN" => plans.map(Into::into),
                "SPECLINE_TARGET" => Some("rack".into()),
                _ => None,
            };
            Choice::from_variables("msi", variable).unwrap().target.is_some()
        };
        assert_eq!(
            [None, Some("msi2"), Some("other, msi"), Some("plans/msi.plan")].map(target),
            [false, false, true, true]
        );
    }
}
