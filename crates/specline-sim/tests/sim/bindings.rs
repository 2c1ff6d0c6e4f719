//! CREATE and DELETE follow the modifiers of their name bindings.

use specline_element::{CmipError, Element, Naming, Request, Service};

use crate::fixture::Fixture;

const SHELF: &str = "/rackId=1/shelfId=1";

/// The error with which a request is refused.
fn error(fixture: &mut Fixture, request: &Request) -> Option<CmipError> {
    fixture.session.submit(request).unwrap().remove(0).refusal.map(|refusal| refusal.error)
}

#[test]
fn the_element_names_an_object_only_where_a_binding_lets_it() {
    let mut fixture = Fixture::rack(&format!("GET shelfId AT {SHELF}"));
    assert_eq!(fixture.ask("CREATE card ({ })"), "invalidObjectInstance");
    for (attributes, refusal) in [("", Some(CmipError::InvalidObjectInstance)), ("cardId 4", None)] {
        let mut request = fixture.request(&format!("CREATE card AT {SHELF} ({{ {attributes} }})"));
        let Service::Create { naming, .. } = &mut request.service else { unreachable!() };
        *naming = Naming::Superior;
        assert_eq!(error(&mut fixture, &request), refusal, "{attributes}");
    }
    assert_eq!(fixture.ask("CREATE port ({ })"), "done");
    assert_eq!(fixture.names().last().unwrap(), &format!("{SHELF}/cardId=4/portId=1"));
}

#[test]
fn a_create_with_no_name_is_provided_with_a_superior_that_can_name_it() {
    let mut fixture = Fixture::rack("CREATE port ({ })");
    assert_eq!(fixture.ask("CREATE port ({ })"), "done");
    assert_eq!(fixture.names().last().unwrap(), &format!("{SHELF}/cardId=1/portId=1"));
}

#[test]
fn a_new_object_takes_the_values_of_its_reference_object() {
    let mut fixture = Fixture::rack(&format!("GET cardId AT {SHELF}/cardId=1"));
    let original = "/rackId=1/shelfId=2";
    assert_eq!(fixture.ask(&format!("CREATE shelf AT {original} ({{ name \"west\", rate 7, level 3 }})")), "done");
    let mut create_like = |line: &str, like: &str| {
        let mut request = fixture.request(line);
        let Service::Create { reference, .. } = &mut request.service else { unreachable!() };
        *reference = Some(fixture.request(&format!("GET rackId AT {like}")).name);
        error(&mut fixture, &request)
    };
    let line = "CREATE shelf AT /rackId=1/shelfId=3 ({ name \"east\" })";
    assert_eq!(create_like(line, "/rackId=1/shelfId=9"), Some(CmipError::NoSuchReferenceObject));
    assert_eq!(create_like(line, "/rackId=1"), Some(CmipError::ClassInstanceConflict));
    assert_eq!(create_like(line, original), None);
    let card = format!("CREATE card AT {SHELF}/cardId=2 ({{ }})");
    assert_eq!(create_like(&card, &format!("{SHELF}/cardId=1")), Some(CmipError::AccessDenied));
    let values = ["shelfId", "name", "rate", "level"]
        .map(|attribute| fixture.ask(&format!("GET {attribute} ON shelf AT /rackId=1/shelfId=3")));
    assert_eq!(values, ["3", "\"east\"", "7", "1"]);
}

#[test]
fn an_object_that_must_be_empty_stops_a_deletion_above_it() {
    let port = format!("{SHELF}/cardId=1/portId=1");
    let mut fixture = Fixture::rack(&format!("GET cardId AT {SHELF}/cardId=1\nGET portId AT {port}"));
    let before = fixture.names();
    assert_eq!(fixture.ask(&format!("DELETE shelf AT {SHELF}")), "processingFailure");
    assert_eq!(fixture.names(), before);
    assert_eq!(fixture.ask(&format!("DELETE port AT {port}")), "done");
    assert_eq!(fixture.ask(&format!("DELETE shelf AT {SHELF}")), "done");
    assert_eq!(fixture.names(), ["/rackId=1"]);
}
