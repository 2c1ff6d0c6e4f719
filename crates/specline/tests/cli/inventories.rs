//! Inventories of version 2: those that people write, and those that `discover` writes.

use itertools::Itertools;
use specline_asn1::Oid;
use specline_element::{AttributeValue, Inventory, InventoryObject};
use specline_gdmo::{Definitions, Model, ObjectName, Rdn};
use specline_load::{Problems, read_inventory, write_inventory};
use specline_source::Disk;

use crate::harness::{Lab, card, workspace};

fn model() -> Model {
    Definitions::read(&Disk, &[card()], &[]).resolve()
}

fn read(model: &Model, text: &str) -> Result<Inventory, Problems> {
    let lab = Lab::with_files(&[("a.inventory", text)]);
    read_inventory(&Disk, &lab.path("a.inventory"), model)
}

fn written(model: &Model, inventory: &Inventory) -> String {
    let mut text = vec![];
    write_inventory(inventory, model, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

#[test]
fn what_is_left_out_is_filled_in_and_a_later_line_amends() {
    let model = model();
    let text = "-- a desk\r\nINVENTORY 2\r\nOBJECT unit /shelfId=1/unitId=1..5 STEP 2 | 8 EXCEPT 5
    route { slot 3,
        -- the second port
        port 2
    }
OBJECT shelf /shelfId=1
OBJECT unit /shelfId=1/unitId=3
    PACKAGES NONE
    slots ABSENT
OBJECT unit /shelfId=1/unitId=8
    PACKAGES NONE
    label \"a -- b\"  -- this brings its package back
";
    let inventory = read(&model, text).unwrap();
    let names = inventory.objects.iter().map(|object| model.name_to_string(&object.name)).join(" ");
    assert_eq!(names, "/shelfId=1 /shelfId=1/unitId=1 /shelfId=1/unitId=3 /shelfId=1/unitId=8");
    let text = written(&model, &inventory);
    let units = text.split("OBJECT unit").skip(1).collect_vec();
    for line in ["objectClass unit", "nameBinding unit-shelf", "route { slot 3, port 2 }", "level 7", "State unlocked"]
    {
        assert!(units.iter().all(|unit| unit.contains(line)), "{line} in {text}");
    }
    let having = |words: &str| units.iter().map(|unit| unit.contains(words)).collect_vec();
    assert_eq!(having("labelPackage"), [true, false, true]);
    assert_eq!(having("label \""), [true, false, true]);
    assert_eq!(having("slots"), [true, false, true]);
    assert_eq!(having("    unitId 3"), [false, true, false]);
    assert_eq!(having("\"a -- b\""), [false, false, true]);
}

#[test]
fn nothing_is_lost_or_added_in_what_an_element_said() {
    let model = model();
    let held = |arcs: &[u128], value: &[u8]| AttributeValue { attribute: Oid::new(arcs), value: value.into() };
    let step = |arcs: &[u128], value: &[u8]| Rdn { attribute: Oid::new(arcs), value: value.into() };
    let attributes = vec![
        held(&[2, 999, 7, 7, 7], &[2, 1, 50]),
        // Outside its type, of another type, not canonical, and not defined.
        held(&[2, 999, 7, 7, 99], &[2, 1, 0]),
        held(&[2, 999, 7, 7, 4], &[5, 0]),
        held(&[2, 999, 7, 7, 6], &[0x31, 6, 2, 1, 9, 2, 1, 2]),
        held(&[2, 999, 55], &[0x30, 0x80, 0, 0]),
        held(&[2, 999, 7, 7, 5], b"\x19\x04\"--{"),
        held(&[2, 9, 3, 2, 7, 66], &[0x31, 11, 6, 5, 0x88, 0x37, 7, 4, 1, 6, 2, 0x88, 0x37]),
    ];
    let odd_name = ObjectName(vec![step(&[2, 999, 7, 7, 1], &[2, 0x81, 1, 1]), step(&[2, 999, 56], &[5, 0])]);
    let objects = vec![
        InventoryObject {
            class: Oid::new([2, 999, 7, 3, 2]),
            name: ObjectName::default(),
            attributes: attributes.clone(),
        },
        InventoryObject { class: Oid::new([2, 999, 57]), name: odd_name, attributes },
        InventoryObject {
            class: Oid::new([2, 999, 7, 3, 2]),
            name: ObjectName(vec![step(&[2, 999, 7, 7, 2], &[2, 1, 4])]),
            attributes: vec![],
        },
    ];
    let inventory = Inventory { objects };
    let text = written(&model, &inventory);
    assert_eq!(read(&model, &text).unwrap(), inventory, "{text}");
    for line in
        ["level 50", "weight ENCODED '020100'H  -- weight 0", "packages { labelPackage, 2.999 }", "/unitId=4 EXACTLY"]
    {
        assert!(text.contains(line), "{line} in {text}");
    }
}

#[test]
fn each_mistake_is_reported_at_its_line() {
    let lines = [
        ("INVENTORY 2", ""),
        ("level 1", "expected `OBJECT`"),
        ("OBJECT shelve /shelfId=1", "did you mean `shelf`"),
        ("    anything 1", ""),
        ("OBJECT unit /shelfId=1/unitId=1..100", "100"),
        ("    levle 1", "did you mean `level`"),
        ("    level 11", "ENCODED"),
        ("    route { slot 1,", "expected"),
        ("    PACKAGES lablePackage", "did you mean `labelPackage`"),
        ("    PACKAGES ALL EXCEPT topPackage", "mandatory"),
        ("    level ENCODED '02'H", "not BER"),
        ("OBJECT unit /shelfId=1/unitId=1", ""),
        ("    level 1", ""),
        ("    level 2", "twice"),
        ("OBJECT shelf /shelfId=1/unitId=2", "cannot be named by `unitId`"),
        ("OBJECT 2.999.5 /shelfId=1/unitId=1", "another class"),
        ("OBJECT unit /shelfId=1..99/shelfId=1..99/shelfId=1..99/unitId=1..99", "limit of 1000000"),
        ("OBJECT unit /unitId=1..MAX", "each end"),
        ("OBJECT unit /unitId=1/", "expected"),
        ("OBJECT unit", "an object's name"),
        ("OBJECT", "expected"),
    ];
    let model = model();
    let problems = read(&model, &lines.iter().map(|(line, _)| line).join("\n")).unwrap_err();
    let due = lines.iter().enumerate().filter(|(_, (_, words))| !words.is_empty()).collect_vec();
    assert_eq!(problems.len(), due.len(), "{}", problems.iter().join("\n"));
    for (problem, (index, (_, words))) in problems.iter().zip(due) {
        assert!(problem.span.line() == index + 1 && problem.to_string().contains(words), "{words}: {problem}");
    }
    let orphan =
        read(&model, "INVENTORY 2\nOBJECT shelf /shelfId=1\nOBJECT unit /shelfId=1..2/unitId=1..9").unwrap_err();
    assert!(matches!(&orphan[..], [only] if only.message.contains("superior /shelfId=2")));
}

#[test]
fn discover_reads_back_a_written_element_and_leaves_its_file_alone() {
    let lab = Lab::with_card("USE \"desk.inventory\" ON unit AT EVERY INSTANCE GET level EXPECT VALUE (3)");
    let text = "INVENTORY 2\nOBJECT shelf /shelfId=1..2\nOBJECT unit /shelfId=1..2/unitId=1..3\n    level 3\n";
    lab.write("desk.inventory", text);
    lab.specline("run p.plan").ends(0, "6 passed");
    let served = lab.simulate("p.plan", &[]);
    let discover = format!("discover {} --use card.gdmo --out", served.address);
    lab.specline(&format!("{discover} desk.inventory")).ends(2, "left alone");
    lab.specline(&format!("{discover} two.inventory")).ends(0, "8 objects");
    lab.specline(&format!("{discover} one.inventory --numeric")).ends(0, "8 objects");
    assert!(lab.read("one.inventory").starts_with("INVENTORY 1") && lab.read("two.inventory").contains("level 3"));
    let model = model();
    let sorted = |name| {
        let objects = read_inventory(&Disk, &lab.path(name), &model).unwrap().objects;
        objects.into_iter().sorted_by(|one, other| one.name.cmp(&other.name)).collect_vec()
    };
    assert_eq!(sorted("two.inventory"), sorted("one.inventory"));
    assert_eq!(sorted("two.inventory"), sorted("desk.inventory"));
}

#[test]
#[ignore = "needs ../shared"]
fn an_inventory_of_the_standard_models_is_written_wholly_in_labels() {
    let fix = workspace("tests/data/tmn.fix.gdmo");
    let model = Definitions::read(&Disk, &[workspace("../shared/corpus/tmn")], &[fix]).resolve();
    let path = workspace("../shared/faults/lib/adm.inventory");
    let inventory = read_inventory(&Disk, &path, &model).unwrap();
    let text = written(&model, &inventory);
    assert!(!text.contains("ENCODED"), "{text}");
    assert_eq!(read(&model, &text).unwrap(), inventory);
}
