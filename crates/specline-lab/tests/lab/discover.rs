//! Reading an element's objects into an inventory.

use std::time::Duration;

use specline_element::{CmipError, Element, Event, Reply, Request, RigError, Scope, actual_class};
use specline_gdmo::ObjectName;
use specline_lab::discover;
use specline_sim::Session;

use crate::fixtures::*;

/// An element that refuses to read a whole subtree in one request.
struct WithoutSubtreeScope(Session);

impl Element for WithoutSubtreeScope {
    fn submit(&mut self, request: &Request) -> Result<Vec<Reply>, RigError> {
        match request.scope {
            Scope::WholeSubtree => {
                Ok(vec![Reply { refusal: Some(CmipError::ComplexityLimitation.into()), ..Reply::default() }])
            }
            _ => self.0.submit(request),
        }
    }

    fn next_event(&mut self, wait: Duration) -> Result<Option<Event>, RigError> {
        self.0.next_event(wait)
    }

    fn manager_title(&self) -> Vec<u8> {
        self.0.manager_title()
    }
}

#[test]
fn a_walk_finds_all_that_can_be_read_even_level_by_level() {
    let (simulator, root) = (rack(), ObjectName::default());
    let mut readable = simulator.inventory();
    for object in &mut readable.objects {
        object.attributes.retain(|held| held.attribute.to_string() != "2.999.7.7.8");
    }
    assert_eq!(
        discover(&mut WithoutSubtreeScope(simulator.connect()), &actual_class(), &root).unwrap().inventory,
        readable
    );
    with_connection(&simulator, "", |connection| {
        assert_eq!(discover(connection, &actual_class(), &root).unwrap().inventory, readable);
        let shelf = &readable.objects[2];
        assert_eq!(discover(connection, &shelf.class, &shelf.name).unwrap().inventory.objects, readable.objects[2..]);
    });
}
