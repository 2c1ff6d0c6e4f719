//! M-DELETE.

use itertools::Itertools;
use specline_case::Operation;
use specline_element::{CmipError, Reply};
use specline_gdmo::{ContainedObjects, NameBinding, ObjectName};

use crate::fault::FaultEffect;
use crate::serve::{ServiceResult, SimulatedElement};
use crate::x721;

impl SimulatedElement<'_> {
    pub(crate) fn delete(&mut self, name: &ObjectName, effect: Option<FaultEffect>) -> ServiceResult {
        let object = self.tree.get(name).ok_or(CmipError::NoSuchObjectInstance)?;
        let bindings = self.bindings_for(object, name).unwrap_or_default();
        let is_deletable = bindings.is_empty() || bindings.iter().any(|binding| binding.allows_delete);
        if !is_deletable {
            return Err(CmipError::AccessDenied.into());
        }
        let has_contents = self.tree.subtree(name).nth(1).is_some();
        let deletes_contents = bindings.iter().any(|binding| binding.contained == ContainedObjects::AreDeleted);
        if has_contents && (!deletes_contents || self.holds_object_that_must_be_emptied(name)) {
            return Err(CmipError::ProcessingFailure.into());
        }
        if effect != Some(FaultEffect::Ignore) {
            let acted =
                object.class.map(|class| self.ask_rules(name, Operation::Delete(class), None)).unwrap_or_default();
            self.apply_rule_effects(&acted.effects, vec![]);
            if let Some(refusal) = self.refusal_by_rules(&acted) {
                return Err(refusal);
            }
            self.remove_augmenting_rows(name);
            self.remove(name);
        }
        Ok(Reply::default())
    }

    /// Whether an object at any level under `top` is ONLY-IF-NO-CONTAINED-OBJECTS and contains another.
    fn holds_object_that_must_be_emptied(&self, top: &ObjectName) -> bool {
        // The tree lists an object's contents right after it, so only the next object needs a look.
        self.tree.subtree(top).tuple_windows().any(|((name, object), (next, _))| {
            name.contains(next)
                && NameBinding::all_demand_emptiness(&self.bindings_for(object, name).unwrap_or_default())
        })
    }

    /// Deletes an object and all that it contains, innermost first, and reports each deletion.
    pub(crate) fn remove(&mut self, name: &ObjectName) {
        let contents = self.tree.subtree(name).map(|(name, object)| (name.clone(), object.clone())).collect_vec();
        self.with_removal(name, |element| {
            // They all go before the first report, so that a log among them records nothing more.
            element.tree.remove_subtree(name);
            for (name, object) in contents.iter().rev() {
                element.report_creation_or_deletion(name, object, x721::OBJECT_DELETION);
            }
        });
    }
}
