//! The five services, their errors, scope and filter, and where objects come from.

use specline_asn1::{Oid, ber};
use specline_element::{CmipError, Element, Inventory, Request, Scope, Service, actual_class, object_class};
use specline_gdmo::ObjectName;
use specline_source::Disk;

use crate::fixture::{Fixture, UNIT};

#[test]
fn attributes_start_conforming_and_keep_what_is_set() {
    let mut fixture = Fixture::new();
    assert_eq!(fixture.unit("GET route"), "{ slot 1, port 1 }");
    assert_eq!(fixture.unit("GET level"), "7");
    assert_eq!(fixture.unit("GET administrativeState"), "unlocked");
    for (change, read, value) in [
        ("SET level (3)", "GET level", "3"),
        ("RESET level", "GET level", "7"),
        ("ADD slots ({ 5, 2 })", "GET slots", "{ 2, 5 }"),
        ("ADD slots ({ 2, 9 })", "GET slots", "{ 2, 5, 9 }"),
        ("REMOVE slots ({ 5, 6 })", "GET slots", "{ 2, 9 }"),
    ] {
        assert_eq!(fixture.unit(change), "done");
        assert_eq!(fixture.unit(read), value);
    }
}

#[test]
fn what_the_model_forbids_is_refused_and_changes_nothing() {
    let mut fixture = Fixture::new();
    let before = fixture.simulator.inventory();
    for (line, refusal) in [
        ("SET level (11)", "setListError (invalidAttributeValue)"),
        ("ADD slots ({ 1, 2, 3, 4 })", "setListError (invalidAttributeValue)"),
        ("SET slots ({ 1 })", "setListError (invalidOperation)"),
        ("RESET route", "setListError (invalidOperation)"),
        ("SET shelfId (1)", "setListError (noSuchAttribute)"),
        ("GET secret", "getListError (accessDenied)"),
        ("GET shelfId", "getListError (noSuchAttribute)"),
    ] {
        assert_eq!(fixture.unit(line), refusal, "{line}");
    }
    for (line, refusal) in [
        ("GET route AT /shelfId=1/unitId=2", "noSuchObjectInstance"),
        ("GET route AT /shelfId=1", "classInstanceConflict"),
        ("ACTION disconnect ({ }) ON shelf AT /shelfId=1", "noSuchAction"),
        ("CREATE unit AT /shelfId=1/unitId=1 ({ })", "duplicateManagedObjectInstance"),
        ("CREATE unit AT /shelfId=2/unitId=1 ({ })", "noSuchObjectInstance"),
        ("CREATE unit AT /shelfId=1/shelfId=1 ({ })", "invalidObjectInstance"),
        ("CREATE unit AT /shelfId=1/unitId=2 ({ level 11 })", "invalidAttributeValue"),
        ("CREATE crossConnection AT /shelfId=1/unitId=1/crossConnectionId=1 ({ })", "accessDenied"),
        ("CREATE eventForwardingDiscriminator ({ })", "missingAttributeValue"),
        ("DELETE shelf AT /shelfId=1", "processingFailure"),
    ] {
        assert_eq!(fixture.ask(line), refusal, "{line}");
    }
    assert_eq!(fixture.simulator.inventory(), before);
}

#[test]
fn the_octets_are_decoded() {
    let mut fixture = Fixture::new();
    let mut set_route = |octets: &[u8]| {
        let mut request = fixture.request(&format!("SET route ({{ slot 1, port 1 }}) {UNIT}"));
        let Service::Set(changes) = &mut request.service else { unreachable!() };
        changes[0].value = Some(octets.to_vec());
        fixture.session.submit(&request).unwrap().remove(0).refusal
    };
    assert!(set_route(&[0x30, 3, 2, 1, 1]).unwrap().is(CmipError::InvalidAttributeValue));
    assert_eq!(set_route(&[0x30, 0x80, 2, 0x81, 1, 9, 2, 1, 2, 0, 0]), None);
    assert_eq!(fixture.unit("GET route"), "{ slot 9, port 2 }");
}

#[test]
fn a_request_may_name_a_superclass_or_the_actual_class() {
    let mut fixture = Fixture::new();
    let request = fixture.request(&format!("GET route {UNIT}"));
    let mut as_class = |class| fixture.session.submit(&Request { class, ..request.clone() }).unwrap().remove(0);
    for class in [Oid::new([2, 9, 3, 2, 3, 14]), actual_class()] {
        let reply = as_class(class);
        assert_eq!((reply.refusal, reply.class.as_ref()), (None, Some(&request.class)));
    }
    assert_eq!(as_class(Oid::new([2, 999, 1])).refusal, Some(CmipError::NoSuchObjectClass.into()));
}

#[test]
fn objects_are_created_and_deleted() {
    let mut fixture = Fixture::new();
    assert_eq!(fixture.ask("CREATE unit ({ level 2 })"), "done");
    assert_eq!(fixture.ask("GET level AT /shelfId=1/unitId=2"), "2");
    assert_eq!(fixture.ask(&format!("DELETE unit {UNIT}")), "done");
    assert_eq!(fixture.names(), ["/shelfId=1", "/shelfId=1/unitId=2"]);
}

#[test]
fn scope_and_filter_select_objects() {
    let mut fixture = Fixture::new();
    fixture.ask(r#"CREATE unit ({ label "west-12", slots { 1, 2 }, level 2 })"#);
    let mut count = |scope, filter: Option<&str>| {
        let filter = filter.map(|text| {
            let step = fixture.steps(&format!("SET discriminatorConstruct ({text}) ON discriminator")).remove(0);
            step.ber(&fixture.model).unwrap()
        });
        let service = Service::Get(Some(vec![object_class()]));
        let replies = fixture.session.submit(&Request {
            class: actual_class(),
            name: ObjectName::default(),
            scope,
            filter,
            service,
        });
        replies.unwrap().iter().inspect(|reply| assert_eq!(reply.refusal, None)).count()
    };
    let scopes = [Scope::Level(1), Scope::Level(2), Scope::Level(3), Scope::BaseToLevel(1), Scope::WholeSubtree];
    assert_eq!(scopes.map(|scope| count(scope, None)), [1, 2, 0, 1, 3]);
    let of_slots = |relation, set| {
        format!("item : {relation} : {{ attributeId globalForm : {{ 2 999 7 7 6 }}, attributeValue {set} }}")
    };
    let piece =
        |position, text| format!("{position} : {{ attributeId globalForm : {{ 2 999 7 7 5 }}, string \"{text}\" }}");
    let substrings = |first, last| {
        format!("item : substrings : {{ {}, {} }}", piece("initialString", first), piece("finalString", last))
    };
    for (filter, selected) in [
        ("FILTER level < 7".into(), 1),
        ("FILTER level >= 2".into(), 2),
        ("FILTER level ABSENT OR level = 7".into(), 2),
        ("FILTER administrativeState = unlocked".into(), 2),
        (of_slots("subsetOf", "{ 1 }"), 1),
        (of_slots("supersetOf", "{ 1 }"), 1),
        (of_slots("supersetOf", "{ 1, 2, 3 }"), 2),
        (of_slots("nonNullSetIntersection", "{ 2, 3 }"), 1),
        (substrings("we", "12"), 1),
        (substrings("west-1", "12"), 0),
    ] {
        assert_eq!(count(Scope::WholeSubtree, Some(&filter)), selected, "{filter}");
    }
    let request = Request { filter: Some(vec![5, 0]), ..fixture.request(&format!("GET route {UNIT}")) };
    assert_eq!(fixture.session.submit(&request).unwrap()[0].refusal, Some(CmipError::InvalidFilter.into()));
}

#[test]
fn a_connection_lasts_until_it_is_disconnected() {
    let mut fixture = Fixture::new();
    let before = fixture.simulator.inventory();
    let reply =
        fixture.unit("ACTION connect ({ { fromTp /unitId=5, toTp /unitId=6 }, { fromTp /unitId=3, toTp /unitId=4 } })");
    let connected = |from, number| {
        format!(
            "connected : {{ fromTp /unitId={from}, toTp /unitId={}, xCon /shelfId=1/unitId=1/crossConnectionId={number} }}",
            from + 1
        )
    };
    assert_eq!(reply, format!("{{ {}, {} }}", connected(5, 1), connected(3, 2)));
    assert_eq!(fixture.ask("GET crossConnectionId AT /shelfId=1/unitId=1/crossConnectionId=2"), "2");
    fixture.unit("ACTION disconnect ({ /unitId=6, /shelfId=1/unitId=1/crossConnectionId=2 })");
    assert_eq!(fixture.simulator.inventory(), before);
}

#[test]
fn a_case_is_provided_with_what_it_addresses() {
    for (lines, names) in [
        ("GET route", &["/shelfId=1", "/shelfId=1/unitId=1"][..]),
        ("GET route AT /shelfId=3/unitId=5\nGET level", &["/shelfId=3", "/shelfId=3/unitId=5"]),
        ("CREATE unit AT /shelfId=2/unitId=1 ({ })\nGET route AT /shelfId=2/unitId=1", &["/shelfId=2"]),
        ("CREATE unit ({ })", &["/shelfId=1"]),
        ("CREATE shelf AT /shelfId=2 ({ }) EXPECT ERROR duplicateManagedObjectInstance", &["/shelfId=2"]),
        ("GET route AT /shelfId=2/unitId=1 EXPECT ERROR noSuchObjectInstance", &[]),
    ] {
        let fixture = Fixture::empty();
        fixture.provide(lines);
        assert_eq!(fixture.names(), names, "{lines}");
    }
}

#[test]
fn a_desk_copy_has_only_what_its_inventory_lists() {
    let rack = Fixture::new();
    let mut inventory = rack.simulator.inventory();
    inventory.objects[1].attributes.retain(|held| held.attribute != Oid::new([2, 999, 7, 7, 5]));
    let file = tempfile::NamedTempFile::new().unwrap();
    inventory.write_version_1(&rack.model, &mut file.as_file()).unwrap();
    assert_eq!(Inventory::read_version_1(&Disk, file.path()).unwrap(), inventory);

    let mut desk = Fixture::empty();
    desk.simulator.load(&inventory);
    desk.provide("GET route AT /shelfId=9/unitId=9");
    assert_eq!(desk.simulator.inventory(), inventory);
    assert_eq!(desk.unit(r#"SET label ("x")"#), "setListError (noSuchAttribute)");
    let class = desk.submit(&format!("GET objectClass ON unit {UNIT}")).unwrap().attributes.remove(0).value;
    assert_eq!(ber::read_oid(&ber::Reader::new(&class).only().unwrap()).unwrap(), inventory.objects[1].class);
}

#[test]
fn a_damaged_inventory_is_an_error_at_its_line() {
    for (text, line, message) in [
        ("INVENTORY 3\n", 1, "only version"),
        ("INVENTORY 1\n2.9 '0500'H\n", 2, "before any"),
        ("INVENTORY 1\r\n\r\nOBJECT 2.9 /2.9='05'H\r\n", 3, "not BER"),
        ("INVENTORY 1\nOBJECT unit /\n", 2, "not an object identifier"),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), text).unwrap();
        let problem = Inventory::read_version_1(&Disk, file.path()).unwrap_err();
        assert!(problem.message.contains(message) && problem.span.line() == line, "{problem}");
    }
}
