//! The judging of conditional packages, against trying every set of packages on seeded random classes.

use super::*;

const ATTRIBUTES: u8 = 4;
const PACKAGES_PER_CLASS: u8 = 3;

/// Attributes and packages are sets of bits.
struct Package {
    attributes: u8,
    readable: u8,
    is_registered: bool,
}

fn bits(set: u8) -> impl Iterator<Item = u8> {
    (0..8).filter(move |bit| set >> bit & 1 == 1)
}

/// Whether some set of packages agrees with the list, has every attribute that is given, and lacks none.
fn is_explained(packages: &[Package], given: u8, listed: Option<u8>, registered: u8) -> bool {
    (0..1 << PACKAGES_PER_CLASS).any(|present: u8| {
        let own = || bits(present).map(|index| &packages[usize::from(index)]);
        listed.is_none_or(|listed| present & registered == listed)
            && given & !own().fold(0, |all, package| all | package.attributes) == 0
            && own().all(|package| package.readable & !given == 0)
    })
}

fn template(class: u8, index: u8, package: &Package) -> String {
    let access = |bit: u8| if package.readable >> bit & 1 == 1 { "GET" } else { "REPLACE" };
    let attributes = bits(package.attributes).map(|bit| format!("a{bit} {}", access(bit))).join(", ");
    let number = class * PACKAGES_PER_CLASS + index;
    let registration = if package.is_registered { format!("REGISTERED AS {{ 2 999 4 {number} }}") } else { "".into() };
    format!("p{number} PACKAGE ATTRIBUTES {attributes}; {registration}; PRESENT IF \"\"")
}

#[test]
fn an_object_conforms_exactly_if_some_set_of_packages_explains_it() {
    let mut chance = fastrand::Rng::with_seed(724);
    let mut definitions = DEFINITIONS.to_owned();
    for bit in 0..ATTRIBUTES {
        definitions +=
            &format!("a{bit} ATTRIBUTE WITH ATTRIBUTE SYNTAX Shelf.Level; REGISTERED AS {{ 2 999 8 {bit} }};\n");
    }
    let mut sound = vec![];
    let mut faulty = vec![];
    for class in 10..40 {
        let packages = (0..PACKAGES_PER_CLASS).map(|_| {
            let attributes = chance.u8(1..1 << ATTRIBUTES);
            Package { attributes, readable: attributes & (chance.u8(..) | chance.u8(..)), is_registered: chance.bool() }
        });
        let packages = packages.collect_vec();
        definitions += &format!(
            "c{class} MANAGED OBJECT CLASS DERIVED FROM shelf; CONDITIONAL PACKAGES {};
            REGISTERED AS {{ 2 999 3 {class} }};\n",
            (0..).zip(&packages).map(|(index, package)| template(class, index, package)).join(", ")
        );
        let registered: u8 = packages.iter().positions(|package| package.is_registered).map(|index| 1 << index).sum();
        let lists = (0..1 << PACKAGES_PER_CLASS).filter(|listed| listed & !registered == 0).map(Some).chain([None]);
        for (listed, given) in lists.cartesian_product(0..1 << ATTRIBUTES) {
            let mut object = Object::new(class, 99, &[(sound.len() + faulty.len()) as u32]);
            for bit in bits(given) {
                object = object.with(&format!("2.999.8.{bit}"), &integer(1));
            }
            if let Some(listed) = listed {
                object = object.listing(&bits(listed).map(|index| class * PACKAGES_PER_CLASS + index).collect_vec());
            }
            if is_explained(&packages, given, listed, registered) { sound.push(object) } else { faulty.push(object) }
        }
    }
    assert!(sound.len() > 300 && faulty.len() > 300);
    assert_findings(&statement_of(&lab_with(&definitions, &sound), "e.inventory"), &[]);
    assert_eq!(statement_of(&lab_with(&definitions, &faulty), "e.inventory")["objects_with_gaps"], faulty.len());
}
