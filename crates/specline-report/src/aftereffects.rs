//! Collects the attributes that were changed by actions with no TEARDOWN, and so were never put back.

use indexmap::IndexMap;
use indexmap::map::Entry;
use specline_run::record::Aftereffect;

/// How many attributes are listed. Changes to any others are only counted.
const MOST_KEPT: usize = 1000;

/// For each attribute, what it held before its first change and after its last.
#[derive(Default)]
pub(crate) struct Aftereffects {
    /// The key is the target, the object and the attribute.
    kept: IndexMap<[String; 3], Aftereffect>,
    /// How many changes there was no room for.
    pub left_out: u64,
}

impl Aftereffects {
    /// Records the next change on a target. If an attribute is back at its first value, it is no longer listed.
    pub(crate) fn add(&mut self, target: &str, change: &Aftereffect) {
        let has_room = self.kept.len() < MOST_KEPT;
        match self.kept.entry([target.into(), change.object.clone(), change.attribute.clone()]) {
            // `before` equals `after` only if both are notes that the value is unknown. Such a change does not show
            // that the attribute is back at its first value.
            Entry::Occupied(known) if known.get().before == change.after && change.before != change.after => {
                known.shift_remove();
            }
            Entry::Occupied(known) => known.into_mut().after.clone_from(&change.after),
            Entry::Vacant(new) if has_room => {
                new.insert(change.clone());
            }
            Entry::Vacant(_) => self.left_out += 1,
        }
    }

    /// Each change, with the target that it was made on.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &Aftereffect)> {
        self.kept.iter().map(|([target, ..], change)| (&**target, change))
    }
}
