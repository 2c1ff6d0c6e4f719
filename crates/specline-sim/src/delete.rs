//! M-DELETE.

use itertools::Itertools;
use specline_case::Operation;
use specline_element::{CmipError, Reply};
use specline_gdmo::{ContainedObjects, NameBinding, ObjectName};

use crate::fault::Effect;
use crate::serve::{Rack, Served};
use crate::tree::Source;
use crate::x721;

impl Rack<'_> {
    pub(crate) fn delete(&mut self, name: &ObjectName, effect: Option<Effect>) -> Served {
        let object = self.tree.get(name).ok_or(CmipError::NoSuchObjectInstance)?;
        let bindings = self.bindings_for(object, name).unwrap_or_default();
        let is_deletable = bindings.is_empty() || bindings.iter().any(|binding| binding.allows_delete);
        if !is_deletable && !matches!(object.source, Source::Connection(_)) {
            return Err(CmipError::AccessDenied.into());
        }
        let has_contents = self.tree.subtree(name).nth(1).is_some();
        let deletes_contents = bindings.iter().any(|binding| binding.contained == ContainedObjects::AreDeleted);
        if has_contents && (!deletes_contents || self.holds_object_that_must_be_emptied(name)) {
            return Err(CmipError::ProcessingFailure.into());
        }
        if effect != Some(Effect::Ignore) {
            let acted =
                object.class.map(|class| self.consult(name, Operation::Delete(class), None)).unwrap_or_default();
            self.carry_out(&acted.effects, vec![]);
            self.denial(&acted).map_or(Ok(()), Err)?;
            self.remove(name);
        }
        Ok(Reply::default())
    }

    /// Whether an object at any level under `top` is ONLY-IF-NO-CONTAINED-OBJECTS and contains another.
    fn holds_object_that_must_be_emptied(&self, top: &ObjectName) -> bool {
        // An object is followed at once by what it contains.
        self.tree.subtree(top).tuple_windows().any(|((name, object), (next, _))| {
            name.contains(next)
                && NameBinding::all_demand_emptiness(&self.bindings_for(object, name).unwrap_or_default())
        })
    }

    /// Takes an object away with all that it contains, and reports each.
    pub(crate) fn remove(&mut self, name: &ObjectName) {
        let doomed = self.tree.subtree(name).map(|(name, object)| (name.clone(), object.clone())).collect_vec();
        for (name, object) in doomed.iter().rev() {
            self.tree.remove(name);
            self.report_life(name, object, x721::OBJECT_DELETION);
        }
    }
}
