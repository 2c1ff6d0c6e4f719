//! The attributes that actions with no TEARDOWN have left changed, over all cases.

use indexmap::IndexMap;
use indexmap::map::Entry;
use specline_run::record::Aftereffect;

/// Changes to further attributes are only counted.
const MOST_KEPT: usize = 1000;

/// For each attribute, what it held before its first change and after its last.
#[derive(Default)]
pub(crate) struct Aftereffects {
    /// By target, object and attribute.
    kept: IndexMap<[String; 3], Aftereffect>,
    /// How many changes there was no room for.
    pub left_out: u64,
}

impl Aftereffects {
    /// Takes the next change on a target. An attribute that is back where it began is forgotten.
    pub(crate) fn add(&mut self, target: &str, change: &Aftereffect) {
        let has_room = self.kept.len() < MOST_KEPT;
        match self.kept.entry([target.into(), change.object.clone(), change.attribute.clone()]) {
            // The two texts of a change are equal only where both say why the value is not known.
            Entry::Occupied(known) if known.get().before == change.after && change.before != change.after => {
                known.shift_remove();
            }
            Entry::Occupied(known) => known.into_mut().after.clone_from(&change.after),
            Entry::Vacant(new) if has_room => _ = new.insert(change.clone()),
            Entry::Vacant(_) => self.left_out += 1,
        }
    }

    /// Each with its target.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &Aftereffect)> {
        self.kept.iter().map(|([target, ..], change)| (&**target, change))
    }
}
