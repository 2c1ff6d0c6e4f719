//! The definitions, rules and inventories of several plans, taken together.

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;
use specline_command::Failure;
use specline_element::{Inventory, InventoryObject};
use specline_load::{Files, LoadedInput, Loader};
use specline_source::paths::real;
use specline_source::{Disk, Sources};

use super::conflict;

/// Combines all the plans. If that fails, the failure names two plans that cannot be combined.
pub(super) fn of_all(plans: &[LoadedInput], loader: &mut Loader) -> Result<LoadedInput, Failure> {
    of(&plans.iter().collect_vec(), loader).map_err(|failure| {
        let distinct = plans
            .iter()
            .enumerate()
            .filter(|(index, plan)| plans[..*index].iter().all(|earlier| earlier.files != plan.files));
        let mut pairs = distinct.map(|(_, plan)| plan).collect_vec().into_iter().tuple_combinations();
        let named = pairs.find_map(|(first, second)| {
            of(&[first, second], loader).err().map(|why| conflict(first, second, why.to_string().trim_end()))
        });
        named.unwrap_or(failure)
    })
}

/// Combines the definitions, rules and inventories of these plans into an input that has no cases.
pub(super) fn of(plans: &[&LoadedInput], loader: &mut Loader) -> Result<LoadedInput, Failure> {
    let all = |paths: fn(&Files) -> &Vec<PathBuf>| {
        plans.iter().flat_map(move |plan| paths(&plan.files)).unique_by(|path| real(path)).cloned()
    };
    // Two copies of one file of rules would define every rule twice.
    let text = |path: &PathBuf| Disk.read(path).map(|file| file.digest()).map_err(|_| path.clone());
    let files = Files {
        definitions: all(|files| &files.definitions).collect(),
        fixes: all(|files| &files.fixes).collect(),
        rules: all(|files| &files.rules).unique_by(text).collect(),
        inventory: None,
    };
    let path = plans.first().map(|plan| plan.path.clone()).unwrap_or_default();
    Ok(loader.without_cases(&path, files, inventory(plans)?)?)
}

fn inventory(plans: &[&LoadedInput]) -> Result<Option<Inventory>, Failure> {
    let mut objects = BTreeMap::new();
    for plan in plans {
        for object in plan.inventory.iter().flat_map(|inventory| &inventory.objects) {
            let earlier = objects.insert(&object.name, (object, &plan.files.inventory));
            if earlier.is_some_and(|(earlier, file)| *file != plan.files.inventory && !is_same(earlier, object)) {
                let name = plan.model.name_to_string(&object.name);
                return Err(Failure::BadInput(format!("their inventories differ about {name}")));
            }
        }
    }
    let objects = objects.into_values().map(|(object, _)| object.clone()).collect();
    Ok(plans.iter().any(|plan| plan.inventory.is_some()).then_some(Inventory { objects }))
}

fn is_same(one: &InventoryObject, other: &InventoryObject) -> bool {
    one.class == other.class
        && one.attributes.len() == other.attributes.len()
        && one.attributes.iter().all(|held| other.attributes.contains(held))
}
