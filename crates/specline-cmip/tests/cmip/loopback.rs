//! The manager and the server against each other, over a socket.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use specline_cmip::{Capture, Credentials, Endpoint, External, Manager, ManagerProfile, Policy, Units};
use specline_element::{
    CmipError, Element, Modification, ModifyOperator, Naming, Refusal, Reply, Request, Scope, Service,
};
use specline_gdmo::ObjectName;

use crate::peer::*;

/// Each service, with a reply that suits it.
fn services() -> Vec<(Request, Reply)> {
    let change = |operator, value| Modification { operator, attribute: oid("2.999.7.1"), value };
    let set_of = Some(vec![0x31, 3, 2, 1, 1]);
    let changes = [ModifyOperator::Replace, ModifyOperator::AddValues, ModifyOperator::RemoveValues]
        .map(|operator| change(operator, set_of.clone()));
    let create = |naming| request(Service::Create { naming, attributes: vec![locked()], reference: None });
    let action = |information| request(Service::Action { action: oid("2.999.9.1"), information });
    let bare = Reply { attributes: vec![], ..reply(1) };
    vec![
        (request(Service::Get(None)), reply(1)),
        (request(Service::Get(Some(vec![locked().attribute]))), reply(1)),
        (
            request(Service::Set(changes.into_iter().chain([change(ModifyOperator::SetToDefault, None)]).collect())),
            reply(1),
        ),
        (set(text(&[b'x'; 70_000])), Reply { attributes: vec![text(&[b'y'; 70_000])], ..reply(1) }),
        (action(None), bare.clone()),
        (action(Some(vec![2, 1, 5])), Reply { action_reply: Some(vec![1, 1, 0xFF]), ..bare.clone() }),
        (create(Naming::Instance), reply(1)),
        (create(Naming::Superior), reply(2)),
        (Request { name: ObjectName::default(), ..create(Naming::Automatic) }, reply(3)),
        (request(Service::Delete), bare),
    ]
}

/// The errors that X.711 gives a service's operation, by number.
fn errors_of(service: &Service) -> &'static [u8] {
    match service {
        Service::Get(_) => &[0, 1, 2, 3, 4, 7, 10, 16, 19, 20, 23],
        Service::Set(_) => &[0, 1, 2, 3, 4, 8, 10, 16, 19, 20],
        Service::Action { .. } => &[0, 1, 2, 3, 4, 9, 10, 14, 15, 16, 19, 20],
        Service::Create { .. } => &[0, 1, 2, 5, 6, 10, 11, 12, 17, 18, 19],
        Service::Delete => &[0, 1, 2, 3, 4, 10, 16, 19, 20],
    }
}

fn refusal(error: CmipError) -> Refusal {
    use CmipError::*;
    let attributes = match error {
        GetListError => vec![(oid("2.999.7.1"), NoSuchAttribute), (oid("2.999.7.2"), AccessDenied)],
        SetListError => vec![(oid("2.999.7.1"), InvalidAttributeValue), (oid("2.999.7.1"), InvalidOperation)],
        NoSuchAttribute | InvalidAttributeValue | MissingAttributeValue => vec![(locked().attribute, error)],
        _ => vec![],
    };
    Refusal { error, attributes, specific: (error == ProcessingFailure).then(|| (oid("2.999.5.1"), vec![0x0A, 1, 1])) }
}

/// Sends every service, error, scope and kind of linked reply through, and checks that each arrives as it left.
fn exercise(served: &Served, manager: &mut Manager) {
    let mut cross = |request: &Request, replies: Vec<Reply>| {
        served.puppet.will_reply(replies);
        let replies = manager.submit(request).unwrap();
        assert_eq!(served.puppet.requests(), std::slice::from_ref(request));
        replies
    };
    for (request, reply) in services() {
        assert_eq!(cross(&request, vec![reply.clone()]), std::slice::from_ref(&reply));
        if request == set(text(&[b'x'; 70_000])) {
            continue;
        }
        let refused = |error| Reply { refusal: Some(refusal(error)), action_reply: None, ..reply.clone() };
        for &error in CmipError::ALL {
            let is_allowed = errors_of(&request.service).contains(&(error as u8));
            let due = if is_allowed { refusal(error) } else { CmipError::ProcessingFailure.into() };
            assert_eq!(cross(&request, vec![refused(error)])[0].refusal, Some(due), "{error} for {request:?}");
        }
        let linked_errors = match request.service {
            Service::Get(_) => vec![CmipError::GetListError],
            Service::Set(_) => vec![CmipError::SetListError],
            Service::Action { .. } => vec![
                CmipError::AccessDenied,
                CmipError::NoSuchAction,
                CmipError::NoSuchArgument,
                CmipError::InvalidArgumentValue,
            ],
            Service::Delete => vec![CmipError::AccessDenied],
            Service::Create { .. } => continue,
        };
        let failure = Reply { attributes: vec![], ..refused(CmipError::ProcessingFailure) };
        let series: Vec<_> = linked_errors.into_iter().map(refused).chain([reply.clone(), failure]).collect();
        let filter = Some(bytes(&["ab0b a809 a407 80055903020723"]));
        for scope in [Scope::Level(1), Scope::Level(3), Scope::BaseToLevel(2), Scope::WholeSubtree] {
            assert_eq!(cross(&Request { scope, filter: filter.clone(), ..request.clone() }, series.clone()), series);
        }
        assert_eq!(cross(&Request { filter, ..request.clone() }, vec![]), []);
    }
    served.puppet.emit(state_change());
    assert_eq!(manager.next_event(Duration::from_secs(60)), Ok(Some(state_change())));
    assert_eq!(manager.close(), Ok(()));
}

#[test]
fn every_operation_and_error_arrives_as_it_left() {
    let served = Served::new(policy());
    exercise(&served, &mut served.connect(&profile()).unwrap());
    assert!(served.failures.try_recv().is_err());
}

#[test]
#[ignore = "needs ../shared"]
fn wireshark_and_erlang_accept_every_operation_and_error() {
    let (served, file) =
        (Served::new(Policy { confirmed_events: true, ..policy() }), tempfile::NamedTempFile::new().unwrap());
    let capture = Capture::create(file.path()).unwrap();
    let profile = ManagerProfile {
        credentials: Credentials { password: Some(b"sesame".into()), ..Credentials::default() },
        ..profile()
    };
    exercise(&served, &mut Manager::connect(&served.address.to_string(), &profile, Some(&capture)).unwrap());
    let judge = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/judges/wire.py");
    let verdict =
        Command::new("python3").arg(judge).arg(file.path()).arg(served.address.port().to_string()).output().unwrap();
    // Wireshark 4.0 misreads two parts of linked errors that Erlang's X.711 codec gives back unchanged: the explicit
    // tag of `specificErrorInfo`, and the value in an `AttributeError`.
    let is_misreading = |line: &&str| {
        line.ends_with("tag:6(OBJECT IDENTIFIER) but found class:UNIVERSAL(0) tag:16")
            || line.ends_with("No OID supplied to call_ber_oid_callback")
    };
    let report = String::from_utf8_lossy(&verdict.stdout);
    let others: Vec<_> = report.lines().filter(|line| !is_misreading(line)).collect();
    assert_eq!(others, ["646 ROSE messages, 28 complaints"], "{}", String::from_utf8_lossy(&verdict.stderr));
}

#[test]
fn an_event_that_beats_its_reply_is_kept() {
    let served = Served::new(Policy { confirmed_events: true, ..policy() });
    let mut manager = served.connect(&profile()).unwrap();
    served.puppet.emit(state_change());
    assert_eq!(manager.submit(&set(locked())), Ok(vec![reply(1)]));
    assert_eq!([(); 2].map(|()| manager.next_event(Duration::ZERO)), [Ok(Some(state_change())), Ok(None)]);
}

fn credentials(password: &str, access: &str) -> Credentials {
    let access_control =
        Some(External { syntax: oid("2.999.1.1"), value: bytes(&[&nest("30", &nest("16", &hex::encode(access)))]) });
    Credentials { password: Some(password.into()), access_control, user_info: None }
}

#[test]
fn each_layer_says_why_it_refuses() {
    let served = Served::new(Policy { credentials: credentials("sesame", "badge-17"), ..policy() });
    let welcome = ManagerProfile { credentials: credentials("sesame", "badge-17"), ..profile() };
    let calling = |called| ManagerProfile { called, ..welcome.clone() };
    let showing = |credentials| ManagerProfile { credentials, ..welcome.clone() };
    for (profile, message) in [
        (
            calling(Endpoint { transport: vec![9], ..endpoint(1) }),
            "transport: the peer refused the connection: nothing is attached to that transport selector",
        ),
        (
            calling(Endpoint { session: vec![], ..endpoint(1) }),
            "session: the peer refused the connection: it does not know that session selector",
        ),
        (
            calling(Endpoint { presentation: vec![9], ..endpoint(1) }),
            "presentation: the peer refused the connection: it does not know that presentation selector",
        ),
        (
            calling(Endpoint { title: endpoint(9).title, ..endpoint(1) }),
            "association: the peer rejected the association: it does not know the called AP title",
        ),
        (showing(Credentials::default()), "association: the peer rejected the association: it requires authentication"),
        (
            showing(credentials("simsim", "badge-17")),
            "association: the peer rejected the association: authentication failed",
        ),
        (showing(credentials("sesame", "badge-18")), "association: the peer rejected the association: no reason given"),
    ] {
        assert_eq!(served.connect(&profile).err().unwrap().to_string(), message);
    }
    let mut kernel = served.connect(&ManagerProfile { units: Units::default(), ..welcome }).unwrap();
    let scoped = Request { scope: Scope::WholeSubtree, ..request(Service::Delete) };
    assert!(kernel.submit(&scoped).unwrap_err().message.contains("not agreed: multipleObjectSelection"));
    assert_eq!(served.puppet.requests(), []);
}

#[test]
fn a_capture_holds_no_secret_even_where_one_straddles_packets() {
    let long = "0123456789".repeat(300);
    let (served, file) = (
        Served::new(Policy { credentials: credentials("pw", &long), ..policy() }),
        tempfile::NamedTempFile::new().unwrap(),
    );
    let profile =
        ManagerProfile { credentials: credentials("pw", &long), access_control_on_requests: true, ..profile() };
    let capture = Capture::create(file.path()).unwrap();
    let mut manager = Manager::connect(&served.address.to_string(), &profile, Some(&capture)).unwrap();
    served.puppet.will_reply(vec![Reply { attributes: vec![text(long.as_bytes())], ..reply(1) }]);
    manager.submit(&set(text(b"in the clear"))).unwrap();
    capture.flush().unwrap();
    let recorded = std::fs::read(file.path()).unwrap();
    let holds = |wanted: &[u8]| recorded.windows(wanted.len()).any(|window| window == wanted);
    assert!(holds(b"in the clear") && holds(b"\x80\x02**") && !holds(b"\x80\x02pw") && !holds(b"3456789"));
    assert!(!format!("{profile:?}").contains("112, 119"));
}
