//! The inventory that `discover` is about to replace. A partial walk must not lose what that one holds.

use std::collections::BTreeMap;
use std::path::Path;

use specline_asn1::Oid;
use specline_command::{Failure, counted, output};
use specline_element::{CmipError, InventoryObject};
use specline_gdmo::{Model, ObjectName};
use specline_lab::Discovery;
use specline_load::{is_discovered_inventory, read_inventory};
use specline_source::Disk;

/// The file at the path to which `discover` is to write.
pub(super) struct EarlierInventory<'e> {
    path: &'e Path,
    model: &'e Model,
    /// Whether there is a file whose contents must not be lost.
    is_protected: bool,
}

impl<'e> EarlierInventory<'e> {
    /// Refuses a file that is no inventory, or that was written by hand, unless `force` is given.
    pub(super) fn at(path: &'e Path, model: &'e Model, force: bool) -> Result<Self, Failure> {
        output::check(path, force, |_| is_discovered_inventory(&Disk, path))?;
        let has_contents = !output::is_stream(path) && path.metadata().is_ok_and(|file| file.len() > 0);
        Ok(Self { path, model, is_protected: has_contents && !force })
    }

    /// Fails if the earlier inventory has an object that the walk will not reach.
    pub(super) fn check_reach(&self, is_reached: impl Fn(&ObjectName) -> bool) -> Result<(), Failure> {
        self.check("that this walk would not read", |object| !is_reached(&object.name))
    }

    /// Fails if the earlier inventory has an object or attribute that the element has now refused to give.
    pub(super) fn check_refusals(&self, discovery: &Discovery) -> Result<(), Failure> {
        // An object that the element says is gone is no loss.
        let refused: Vec<_> = discovery.refused.iter().filter(|(_, refusal)| !refusal.is_no_such_object()).collect();
        if refused.is_empty() {
            return Ok(());
        }
        let found: BTreeMap<_, _> = discovery.inventory.objects.iter().map(|object| (&object.name, object)).collect();
        self.check("that the element would not give in full", |old| match found.get(&old.name) {
            Some(new) => {
                let is_kept = |attribute: &Oid| new.attributes.iter().any(|held| held.attribute == *attribute);
                !old.attributes.iter().all(|held| is_kept(&held.attribute))
                    && refused.iter().any(|(name, _)| *name == old.name)
            }
            // A list error is about one object's attributes, and hides no object under it.
            None => refused.iter().any(|(name, refusal)| {
                *name == old.name || name.contains(&old.name) && refusal.error != CmipError::GetListError
            }),
        })
    }

    /// Fails if any object of the earlier inventory `is_lost`. `which` describes such objects in the message.
    fn check(&self, which: &str, is_lost: impl Fn(&InventoryObject) -> bool) -> Result<(), Failure> {
        const WAY_OUT: &str = "choose another file with --out, or add --force to replace it";
        if !self.is_protected {
            return Ok(());
        }
        let inventory = read_inventory(&Disk, self.path, self.model)
            .map_err(|problems| problems.into_iter().take(1).map(|first| first.hint(WAY_OUT)).collect::<Vec<_>>())?;
        let mut lost = inventory.objects.iter().filter(|object| is_lost(object));
        let Some(first) = lost.next() else { return Ok(()) };
        Err(Failure::BadInput(format!(
            "{} holds {} {which}, such as {}, so it is left alone; {WAY_OUT}",
            self.path.display(),
            counted(1 + lost.count(), "object"),
            self.model.name_to_string(&first.name)
        )))
    }
}
