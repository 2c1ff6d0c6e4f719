//! lab.toml, consent, the lock, the connection and the walk.

use std::io::Cursor;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

use specline_case::Step;
use specline_case::script::Script;
use specline_cmip::{Policy, Server, Units};
use specline_element::{
    CmipError, Element, Event, Modification, Operator, Reply, Request, RigError, Scope, Service, actual_class,
};
use specline_gdmo::{Definitions, Model, ObjectName};
use specline_lab::{Connection, Lab, Risks, Route, Target, discover};
use specline_sim::{Fault, Session, Simulator};
use specline_source::{Disk, Outcome, SourceFile};

static MODEL: LazyLock<Arc<Model>> = LazyLock::new(|| {
    let card = Path::new(env!("CARGO_MANIFEST_DIR")).join("../specline-sim/tests/sim/card.gdmo");
    Arc::new(Definitions::read(&Disk, &[card], &[]).resolve())
});

fn steps(lines: &str) -> Vec<Step> {
    Script::new(Path::new("test.trig"), Cursor::new(lines.to_owned()))
        .unwrap()
        .cases(&MODEL)
        .next()
        .unwrap()
        .unwrap()
        .steps
}

fn target(settings: &str) -> Outcome<Target> {
    let environment = |name: &str| {
        [("WORD", "sesame"), ("BADGE", "020111")]
            .iter()
            .find(|(own, _)| *own == name)
            .map(|(_, value)| value.to_string())
    };
    Lab::parse(SourceFile::new("lab.toml", format!("[targets.rack]\n{settings}")))?.target_in("rack", &environment)
}

#[test]
fn a_target_has_what_its_entry_says() {
    let target = target(
        r#"address = "cmip://[::1]"
        timeout = "2 s"
        pace = "50 ms"
        allow = ["delete", "action"]
        called = { tsel = "0001", psel = '"Q3"', title = "2.999.1", qualifier = 7 }
        units = ["filter"]
        password-env = "WORD"
        access-control = { syntax = "2.999.9", env = "BADGE" }
        objects = { unit = "/shelfId=1/unitId=4", ofAnotherModel = "/x=1" }"#,
    )
    .unwrap();
    assert_eq!(target.to_string(), "rack (cmip://[::1]:102)");
    assert_eq!(
        (target.timeout.as_secs(), target.pace.as_millis(), target.allowed.to_string()),
        (2, 50, "action,delete".into())
    );
    let names: Vec<_> = target.objects(&MODEL).unwrap().iter().map(|(_, name)| MODEL.name_to_string(name)).collect();
    assert_eq!(names, ["/shelfId=1/unitId=4"]);
    assert!(!format!("{target:?}").contains("115, 101, 115"));
    let Route::Cmip(_, profile) = target.route else { panic!("not CMIP") };
    assert_eq!(
        (&profile.called.transport[..], &profile.called.presentation[..], profile.units),
        (&[0, 1][..], &b"Q3"[..], Units::FILTER)
    );
    assert_eq!(profile.called.title.unwrap().entity(), [6, 4, 0x88, 0x37, 1, 7]);
    assert_eq!(
        (profile.credentials.password.unwrap(), profile.credentials.access_control.unwrap().value),
        (b"sesame".into(), vec![2, 1, 17])
    );
}

#[test]
fn a_mistake_is_explained_and_no_secret_shown() {
    for (setting, words) in [
        ("timout = '2 s'", "unknown field `timout`"),
        ("timeout = '2'", "a time"),
        ("timeout = '0 s'", "cannot be 0"),
        ("allow = ['all']", "`action`"),
        ("called.tsel = 'Q3'", "hexadecimal"),
        ("called.qualifier = 1", "needs a `title`"),
        ("command = ['adapter']", "either"),
        ("password = 'sesame'", "line 3 holds a password"),
        ("password-env = 'sesame'", "line 3 names is not set"),
        ("user-info = { syntax = '2.999.1', env = 'WORD' }", "one BER value"),
    ] {
        let shown = target(&format!("address = 'cmip://localhost:1'\n{setting}")).unwrap_err().to_string();
        assert!(shown.contains(words) && !shown.contains("sesame"), "{shown}");
    }
    let lab = Lab::parse(SourceFile::new("lab.toml", "")).unwrap();
    for (name, words) in [
        ("rack", "no target is named"),
        ("http://localhost", "an address is"),
        ("cmip://localhost:0", "a port"),
        ("cmip://me:sesame@localhost", "no user"),
    ] {
        let shown = lab.target(name).unwrap_err().to_string();
        assert!(shown.contains(words) && !shown.contains("sesame"), "{shown}");
    }
}

#[test]
fn what_cannot_be_undone_is_known() {
    for (line, risks) in [
        ("GET secret EXPECT ERROR ANY", ""),
        ("SET level (1)", ""),
        ("ADD slots ({ 1 })", ""),
        ("SET secret (\"a\")", "unreadable"),
        ("SET level (11) INVALID \"too high\"", "invalid"),
        ("SET level (11) EXPECT ERROR ANY", "invalid"),
        ("SET unitId (2) EXPECT ERROR ANY", "invalid"),
        ("ACTION disconnect ({ })", "action"),
        ("CREATE unit ({ level 11 }) INVALID \"too high\"", "create,invalid"),
        ("DELETE unit AT /unitId=1", "delete"),
    ] {
        assert_eq!(Risks::of(&MODEL, &steps(line)[0]), risks.parse().unwrap(), "{line}");
    }
}

#[test]
fn the_lock_admits_one_at_a_time_and_names_a_holder_that_stays() {
    let folder = tempfile::tempdir().unwrap();
    let target = Target {
        lock_file: Some(folder.path().join("rack.lock")),
        ..target("address = 'cmip://localhost:1'").unwrap()
    };
    let inside = AtomicUsize::new(0);
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let mut lock = target.lock();
                for _ in 0..50 {
                    let _turn = lock.take(&|| false).unwrap();
                    assert_eq!(inside.fetch_add(1, Ordering::SeqCst), 0);
                    thread::yield_now();
                    inside.fetch_sub(1, Ordering::SeqCst);
                }
            });
        }
    });
    let (turn, hasty) =
        (target.lock().take(&|| false).unwrap(), Target { lock_timeout: Duration::ZERO, ..target.clone() });
    let refusal = hasty.lock().take(&|| false).err().unwrap().message;
    assert!(refusal.starts_with(&format!("the target is locked: process {}", std::process::id())), "{refusal}");
    assert!(target.lock().take(&|| true).is_err());
    drop(turn);
    assert!(hasty.lock().take(&|| false).is_ok());
}

fn rack() -> Simulator {
    let simulator = Simulator::new(Arc::clone(&MODEL));
    simulator.provide(&steps("GET level AT /shelfId=1/unitId=1\nGET level AT /shelfId=2/unitId=1"));
    simulator
}

/// Serves the simulator on loopback while `work` talks to it through a target with these settings.
fn with_connection(simulator: &Simulator, settings: &str, work: impl FnOnce(&mut Connection) + Send) {
    let server = Server::bind("127.0.0.1:0", Policy::default()).unwrap();
    let target = target(&format!("address = 'cmip://{}'\n{settings}", server.address())).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| server.serve(|title| simulator.connect_as(title), |_, _| ()));
        let outcome = scope.spawn(|| work(&mut Connection::new(target, Arc::clone(&MODEL), None))).join();
        server.stopper().stop();
        outcome.unwrap();
    });
}

fn to_unit(simulator: &Simulator, service: Service) -> Request {
    Request::to(actual_class(), simulator.inventory().objects.remove(1).name, service)
}

#[test]
fn after_a_crash_the_next_request_connects_anew() {
    let simulator = rack();
    simulator.add_fault(Fault::parse(&MODEL, "crash SET level (3)").unwrap());
    let level = |number| Modification {
        operator: Operator::Replace,
        attribute: "2.999.7.7.7".parse().unwrap(),
        value: Some(vec![2, 1, number]),
    };
    with_connection(&simulator, "pace = '1 ms'", |connection| {
        assert!(connection.submit(&to_unit(&simulator, Service::Set(vec![level(3)]))).is_err());
        assert!(connection.next_event(Duration::ZERO).is_err());
        assert_eq!(connection.submit(&to_unit(&simulator, Service::Set(vec![level(4)]))).unwrap()[0].refusal, None);
    });
}

#[test]
fn local_names_go_out_and_come_back_distinguished() {
    let simulator = rack();
    simulator.add_fault(Fault::parse(&MODEL, "refuse ACTION connect (distinguishedName PRESENT)").unwrap());
    let information = steps("ACTION connect ({ { fromTp /unitId=1, toTp /unitId=2 } })")[0].ber(&MODEL);
    let connect = to_unit(&simulator, Service::Action { action: "2.999.7.9.1".parse().unwrap(), information });
    with_connection(&simulator, "", |connection| assert!(connection.submit(&connect).unwrap()[0].refusal.is_some()));
    with_connection(&simulator, "local-names = true", |connection| {
        let reply = connection.submit(&connect).unwrap().remove(0).action_reply.unwrap();
        assert_eq!(reply[4], 0xA2, "{reply:02x?}");
    });
}

/// An element that finds a whole subtree too much.
struct Modest(Session);

impl Element for Modest {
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
    readable
        .objects
        .iter_mut()
        .for_each(|object| object.attributes.retain(|held| held.attribute.to_string() != "2.999.7.7.8"));
    assert_eq!(discover(&mut Modest(simulator.connect()), &actual_class(), &root).unwrap().inventory, readable);
    with_connection(&simulator, "", |connection| {
        assert_eq!(discover(connection, &actual_class(), &root).unwrap().inventory, readable);
        let shelf = &readable.objects[2];
        assert_eq!(discover(connection, &shelf.class, &shelf.name).unwrap().inventory.objects, readable.objects[2..]);
    });
}
