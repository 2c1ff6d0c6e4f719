//! A connection gives each object one name and each identifier one form, whichever forms the agent uses.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, LazyLock, Mutex};
use std::thread;
use std::time::Duration;

use specline_asn1::{Oid, Origin, Tag, ber};
use specline_cmip::{Policy, Server, forms};
use specline_element::{
    Agent, AttributeValue, CmipError, Element, Event, Modification, ModifyOperator, Refusal, Reply, Request, Response,
    RigError, Scope, Service, global_form,
};
use specline_gdmo::{Definitions, Model, ObjectName, Rdn};
use specline_lab::{Connection, Lab, Target};
use specline_source::{Outcome, SourceFile};

const DEFINITIONS: &str = r#"
Rack DEFINITIONS IMPLICIT TAGS ::= BEGIN
IMPORTS ObjectInstance, EventTypeId, Attribute FROM CMIP-1;
Number ::= INTEGER
Gain ::= REAL
DecimalGain ::= Gain (WITH COMPONENTS { ..., base (10) })
Pointer ::= ObjectInstance
Change ::= Attribute
moved EventTypeId ::= localForm : 40
END
rack MANAGED OBJECT CLASS DERIVED FROM "X.721":top;
    CHARACTERIZED BY rackPackage PACKAGE
        ATTRIBUTES rackId GET, peer GET-REPLACE, gain GET-REPLACE, trim PERMITTED VALUES Rack.DecimalGain GET-REPLACE;;;
REGISTERED AS { 2 999 3 1 };
siteId ATTRIBUTE WITH ATTRIBUTE SYNTAX Rack.Number; REGISTERED AS { 2 999 7 0 };
rackId ATTRIBUTE WITH ATTRIBUTE SYNTAX Rack.Number; REGISTERED AS { 2 999 7 1 };
slotId ATTRIBUTE WITH ATTRIBUTE SYNTAX Rack.Number; REGISTERED AS { 2 999 7 2 };
peer ATTRIBUTE WITH ATTRIBUTE SYNTAX Rack.Pointer; REGISTERED AS { 2 999 7 3 };
gain ATTRIBUTE WITH ATTRIBUTE SYNTAX Rack.Gain; REGISTERED AS { 2 999 7 4 };
trim ATTRIBUTE WITH ATTRIBUTE SYNTAX Rack.Gain; REGISTERED AS { 2 999 7 5 };
follow ACTION WITH REPLY SYNTAX Rack.Pointer; REGISTERED AS { 2 999 9 1 };
moved NOTIFICATION WITH INFORMATION SYNTAX Rack.Change; REGISTERED AS { 2 999 10 1 };
busy PARAMETER CONTEXT SPECIFIC-ERROR; WITH SYNTAX Rack.Pointer; REGISTERED AS { 2 999 5 1 };"#;

static MODEL: LazyLock<Arc<Model>> = LazyLock::new(|| {
    let mut definitions = Definitions::default();
    definitions.add(SourceFile::new("rack.gdmo", DEFINITIONS), Origin::Folder);
    Arc::new(definitions.resolve())
});

const SITE: u128 = 0;
const RACK: u128 = 1;
const SLOT: u128 = 2;
const PEER: u128 = 3;
const GAIN: u128 = 4;
const TRIM: u128 = 5;
const GLOBAL: u32 = 2;
const LOCAL: u32 = 4;
const PATIENT: Duration = Duration::from_secs(60);

fn attribute(number: u128) -> Oid {
    Oid::new([2, 999, 7, number])
}

fn rack_class() -> Oid {
    Oid::new([2, 999, 3, 1])
}

fn name(steps: &[(u128, u8)]) -> ObjectName {
    ObjectName(steps.iter().map(|&(id, number)| Rdn { attribute: attribute(id), value: vec![2, 1, number] }).collect())
}

fn local(steps: &[(u128, u8)]) -> ObjectName {
    forms::local(&name(steps).0)
}

fn nested(tag: Tag, contents: &[u8]) -> Vec<u8> {
    let mut out = vec![];
    ber::write_nested(tag, &mut out, |out| out.extend(contents));
    out
}

/// An `ObjectInstance` in this form.
fn pointer(form: u32, steps: &[(u128, u8)]) -> Vec<u8> {
    let step = |rdn: Rdn| {
        nested(Tag::SET, &nested(Tag::SEQUENCE, &[ber::encode_oid(Tag::OID, &rdn.attribute), rdn.value].concat()))
    };
    nested(Tag::context(form), &name(steps).0.into_iter().flat_map(step).collect::<Vec<_>>())
}

fn holding(id: u128, value: Vec<u8>) -> Reply {
    Reply { attributes: vec![AttributeValue { attribute: attribute(id), value }], ..Reply::default() }
}

fn named(name: ObjectName) -> Reply {
    Reply { name: Some(name), ..Reply::default() }
}

fn refused() -> Reply {
    Reply { refusal: Some(CmipError::NoSuchObjectInstance.into()), ..Reply::default() }
}

fn moved(name: ObjectName) -> Event {
    Event { class: rack_class(), name, event_type: Oid::new([2, 999, 10, 1]), information: None }
}

fn get(name: ObjectName, id: u128) -> Request {
    Request::to(rack_class(), name, Service::Get(Some(vec![attribute(id)])))
}

fn set(name: ObjectName, id: u128, value: Vec<u8>) -> Request {
    let change = Modification { operator: ModifyOperator::Replace, attribute: attribute(id), value: Some(value) };
    Request::to(rack_class(), name, Service::Set(vec![change]))
}

/// An agent under `/rackId=1` that gives the responses that it is handed, in order.
#[derive(Clone, Default)]
struct Scripted(Arc<Mutex<Script>>);

#[derive(Default)]
struct Script {
    responses: Vec<Response>,
    events: Vec<Event>,
    requests: Vec<Request>,
}

impl Scripted {
    fn will(&self, response: Response) {
        self.0.lock().unwrap().responses.insert(0, response);
    }

    fn answers(&self, reply: Reply) {
        self.will(Response::Replies(vec![reply], Duration::ZERO));
    }

    fn emits(&self, event: Event) {
        self.0.lock().unwrap().events.insert(0, event);
    }

    fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.0.lock().unwrap().requests)
    }

    fn last_value(&self) -> Vec<u8> {
        let Service::Set(mut changes) = self.requests().pop().unwrap().service else { panic!("no SET came") };
        changes.remove(0).value.unwrap()
    }
}

impl Agent for Scripted {
    fn respond(&mut self, request: &Request) -> Response {
        // The server itself sends this request, to find the top object for a local name.
        if request.scope == Scope::BaseToLevel(1) {
            return Response::Replies(vec![named(name(&[(RACK, 1)]))], Duration::ZERO);
        }
        let mut script = self.0.lock().unwrap();
        script.requests.push(request.clone());
        script.responses.pop().unwrap_or_else(|| Response::Replies(vec![Reply::default()], Duration::ZERO))
    }

    fn due_event(&mut self) -> Result<Option<Event>, RigError> {
        Ok(self.0.lock().unwrap().events.pop())
    }
}

fn target(address: &str, settings: &str) -> Outcome<Target> {
    let text = format!("[targets.rack]\naddress = 'cmip://{address}'\n{settings}");
    Lab::parse(SourceFile::new("lab.toml", text))?.target("rack")
}

fn talk_with(policy: Policy, settings: &str, work: impl FnOnce(&mut Connection, &Scripted) + Send) {
    let server = Server::bind("127.0.0.1:0", policy).unwrap();
    let target = target(&server.address().to_string(), settings).unwrap();
    let agent = Scripted::default();
    thread::scope(|scope| {
        scope.spawn(|| server.serve(|_| agent.clone(), |_, _| ()));
        let outcome = scope.spawn(|| work(&mut Connection::new(target, Arc::clone(&MODEL), None), &agent)).join();
        server.stopper().stop();
        outcome.unwrap();
    });
}

fn talk(settings: &str, work: impl FnOnce(&mut Connection, &Scripted) + Send) {
    talk_with(Policy::default(), settings, work);
}

fn ask(connection: &mut Connection, request: &Request) -> Reply {
    connection.submit(request).unwrap().remove(0)
}

fn event(connection: &mut Connection) -> Event {
    connection.next_event(PATIENT).unwrap().unwrap()
}

#[test]
fn a_reply_in_the_local_form_shows_the_top_object_at_no_cost() {
    talk("", |connection, agent| {
        let slot = |number| [(SITE, 9), (RACK, 1), (SLOT, number)];
        agent.answers(Reply { name: Some(local(&[(SLOT, 1)])), ..holding(PEER, pointer(LOCAL, &[(SLOT, 2)])) });
        let expected = Reply { name: Some(name(&slot(1))), ..holding(PEER, pointer(GLOBAL, &slot(2))) };
        assert_eq!(ask(connection, &get(name(&slot(1)), PEER)), expected);

        agent.emits(moved(local(&[])));
        assert_eq!(event(connection).name, name(&slot(1)[..2]));
        assert_eq!(connection.top_object(&name(&slot(5))), name(&slot(1)[..2]));
        assert_eq!(agent.requests().len(), 1);
    });
}

#[test]
fn the_element_is_asked_once_where_only_events_are_local() {
    talk("", |connection, agent| {
        // The last step is the event's too, yet this is another object.
        ask(connection, &get(name(&[(RACK, 1), (SLOT, 7), (SLOT, 1)]), PEER));
        agent.answers(named(name(&[(RACK, 1)])));
        for _ in 0..2 {
            agent.emits(moved(local(&[(SLOT, 1)])));
            assert_eq!(event(connection).name, name(&[(RACK, 1), (SLOT, 1)]));
        }
        assert_eq!(agent.requests().len(), 2);
    });
}

#[test]
fn an_element_that_never_gives_a_global_name_is_placed_by_its_naming_attribute() {
    let top = Reply { class: Some(rack_class()), name: Some(local(&[])), ..holding(RACK, vec![2, 1, 4]) };
    for (answer, expected) in [(Reply::default(), Some(name(&[(RACK, 4), (SLOT, 1)]))), (refused(), None)] {
        talk("", |connection, agent| {
            agent.answers(top.clone());
            agent.answers(answer);
            agent.emits(moved(local(&[(SLOT, 1)])));
            let outcome = connection.next_event(PATIENT);
            assert_eq!(agent.requests()[1].name, name(&[(RACK, 4)]));
            match expected {
                Some(name) => assert_eq!(outcome, Ok(Some(moved(name)))),
                None => {
                    assert!(
                        outcome.unwrap_err().message.contains("`top` in lab.toml") && connection.dropped_events() == 1
                    )
                }
            }
        });
    }
}

#[test]
fn names_are_translated_in_action_replies_and_specific_errors() {
    talk("top = '/siteId=9/rackId=1'", |connection, agent| {
        let failure = |octets| Refusal {
            specific: Some((Oid::new([2, 999, 5, 1]), octets)),
            ..CmipError::ProcessingFailure.into()
        };
        let follow = Service::Action { action: Oid::new([2, 999, 9, 1]), information: None };
        let follow = Request::to(rack_class(), name(&[(SITE, 9)]), follow);
        let global = pointer(GLOBAL, &[(SITE, 9), (RACK, 1), (SLOT, 2)]);

        agent.answers(Reply { action_reply: Some(pointer(LOCAL, &[(SLOT, 2)])), ..Reply::default() });
        assert_eq!(ask(connection, &follow).action_reply, Some(global.clone()));
        agent.answers(Reply { refusal: Some(failure(pointer(LOCAL, &[(SLOT, 2)]))), ..Reply::default() });
        assert_eq!(ask(connection, &follow).refusal, Some(failure(global)));
        assert_eq!(agent.requests().len(), 2);
    });
}

#[test]
fn with_local_names_all_is_relative_to_the_top_object() {
    talk("local-names = true", |connection, agent| {
        assert_eq!(connection.top_object(&name(&[(SLOT, 1)])), name(&[]));
        let global = pointer(GLOBAL, &[(RACK, 1), (SLOT, 2)]);
        agent.answers(Reply { name: Some(name(&[(RACK, 1)])), ..holding(PEER, global) });
        let expected = Reply { name: Some(name(&[])), ..holding(PEER, pointer(GLOBAL, &[(SLOT, 2)])) };
        assert_eq!(ask(connection, &get(name(&[]), PEER)), expected);
        assert_eq!(agent.requests()[0].name, name(&[(RACK, 1)]));

        ask(connection, &set(name(&[(SLOT, 1)]), PEER, pointer(GLOBAL, &[(SLOT, 3)])));
        assert_eq!(agent.last_value(), pointer(LOCAL, &[(SLOT, 3)]));
    });
}

#[test]
fn a_global_name_outside_the_top_object_equals_no_local_one_and_goes_back_as_it_came() {
    talk("local-names = true\ntop = '/rackId=1'", |connection, agent| {
        for steps in [&[][..], &[(SLOT, 2)]] {
            agent.answers(holding(PEER, pointer(GLOBAL, steps)));
            let value = ask(connection, &get(name(&[]), PEER)).attributes.remove(0).value;
            assert_ne!(value, pointer(GLOBAL, steps));
            ask(connection, &set(name(&[(SLOT, 1)]), PEER, value));
            assert_eq!(agent.last_value(), pointer(GLOBAL, steps));
        }
    });
}

#[test]
fn local_names_may_begin_with_the_top_objects_own_step() {
    talk("local-names = true", |connection, agent| {
        let slot = name(&[(RACK, 1), (SLOT, 1)]);
        agent.answers(named(slot.clone()));
        assert_eq!(ask(connection, &get(slot.clone(), PEER)).name, Some(slot.clone()));
        assert_eq!(agent.requests()[0].name, slot);
        assert_eq!(connection.top_object(&slot), name(&[(RACK, 1)]));
    });
}

#[test]
fn a_server_with_a_model_makes_the_names_in_values_global() {
    let policy = Policy { model: Some(Arc::clone(&MODEL)), ..Policy::default() };
    talk_with(policy, "local-names = true", |connection, agent| {
        ask(connection, &set(name(&[(SLOT, 1)]), PEER, pointer(GLOBAL, &[(SLOT, 3)])));
        assert_eq!(agent.last_value(), pointer(GLOBAL, &[(RACK, 1), (SLOT, 3)]));
    });
}

#[test]
fn a_restore_writes_back_the_octets_that_were_read() {
    let decimal_half = [&[9, 6, 3][..], b"5.E-1"].concat();
    for (id, held, other) in
        [(PEER, pointer(LOCAL, &[(SLOT, 2)]), pointer(GLOBAL, &[])), (GAIN, decimal_half, vec![9, 0])]
    {
        talk("top = '/rackId=1'", |connection, agent| {
            let rack = || name(&[(RACK, 1)]);
            agent.answers(holding(id, held.clone()));
            let saved = ask(connection, &get(rack(), id)).attributes.remove(0);
            let original = connection.original(&rack(), &saved).unwrap_or(saved.value.clone());
            ask(connection, &set(rack(), id, other.clone()));
            agent.answers(holding(id, other));
            ask(connection, &get(rack(), id));
            connection.expect_restore(&rack(), &saved, &original);
            ask(connection, &set(rack(), id, saved.value));
            assert_eq!(agent.last_value(), held);
        });
    }
}

#[test]
fn a_local_name_that_a_plan_spells_out_is_read_back_as_the_plan_has_it() {
    talk("top = '/rackId=1'", |connection, agent| {
        let written = pointer(LOCAL, &[(SLOT, 2)]);
        ask(connection, &set(name(&[(RACK, 1)]), PEER, written.clone()));
        for held in [written.clone(), pointer(GLOBAL, &[(RACK, 1), (SLOT, 2)])] {
            agent.answers(holding(PEER, held));
            assert_eq!(ask(connection, &get(name(&[(RACK, 1)]), PEER)), holding(PEER, written.clone()));
        }
    });
}

#[test]
fn a_real_goes_out_in_binary_unless_its_class_forbids_that() {
    talk("", |connection, agent| {
        let decimal_half = [&[9, 6, 3][..], b"5.E-1"].concat();
        ask(connection, &set(name(&[(RACK, 1)]), GAIN, decimal_half.clone()));
        assert_eq!(agent.last_value(), [9, 3, 0x80, 0xFF, 1]);
        ask(connection, &set(name(&[(RACK, 1)]), TRIM, decimal_half.clone()));
        assert_eq!(agent.last_value(), decimal_half);
    });
}

#[test]
fn numbers_are_matched_where_the_lab_or_the_model_maps_them() {
    let settings = "top = '/rackId=1'
        local-forms = { classes = { rack = 3 }, attributes = { peer = 3, '2.9.3.2.7.65' = 65, ofAnotherModel = 1 } }";
    talk(settings, |connection, agent| {
        let number = |number| Oid::new([number]);
        let class = AttributeValue { attribute: number(65), value: vec![0x81, 1, 3] };
        agent.answers(Reply { class: Some(number(3)), attributes: vec![class], ..Reply::default() });
        let reply = ask(connection, &get(name(&[(RACK, 1)]), PEER));
        assert_eq!(reply.class, Some(rack_class()));
        assert_eq!(reply.attribute(&"2.9.3.2.7.65".parse().unwrap()), Some(&global_form(&rack_class())[..]));

        let change = |id: Vec<u8>, value: Vec<u8>| Some(nested(Tag::SEQUENCE, &[id, value].concat()));
        let information = change(vec![0x81, 1, 3], pointer(LOCAL, &[]));
        agent.emits(Event { class: number(3), name: local(&[]), event_type: number(40), information });
        let information = change(global_form(&attribute(PEER)), pointer(GLOBAL, &[(RACK, 1)]));
        assert_eq!(event(connection), Event { information, ..moved(name(&[(RACK, 1)])) });
        assert_eq!(connection.dropped_events(), 0);

        agent.emits(Event { event_type: number(41), ..moved(local(&[])) });
        assert_eq!(event(connection).event_type, number(41));
        assert_eq!(connection.dropped_events(), 1);
    });
}

#[test]
fn a_mistake_in_the_entry_is_shown_at_its_place() {
    for (settings, words) in [
        ("local-forms.attributes = { gain = 1, peer = 1 }", "1 already stands for `gain`"),
        ("local-forms.events = { moved = 1 }", "unknown field `events`"),
        ("local-forms.classes = { '2.x' = 1 }", "2.x"),
        ("top = '/shelfId=1'", "shelfId"),
    ] {
        let problem = target("127.0.0.1:1", settings).and_then(|target| target.objects(&MODEL)).unwrap_err();
        assert!(problem.span.line() == 3 && problem.to_string().contains(words), "{problem}");
    }
    let top_object = target("127.0.0.1:1", "objects.rack = '/'").unwrap().objects(&MODEL).unwrap();
    assert_eq!(top_object[0].1, name(&[]));
}

#[test]
fn events_that_are_lost_with_a_link_stay_counted_after_it_is_back() {
    talk("", |connection, agent| {
        let request = get(name(&[(RACK, 1)]), PEER);
        for lost in 1..=2 {
            agent.emits(moved(request.name.clone()));
            ask(connection, &request);
            agent.will(Response::Crash);
            assert!(connection.submit(&request).is_err());
            ask(connection, &request);
            assert_eq!(connection.dropped_events(), lost);
        }
        connection.close().unwrap();
        assert_eq!(connection.dropped_events(), 2);
    });
}

#[test]
fn scopes_need_two_functional_units() {
    for (units, expected) in
        [("", false), ("'multipleReply'", false), ("'multipleReply', 'multipleObjectSelection'", true)]
    {
        talk(&format!("units = [{units}]"), |connection, _| assert_eq!(connection.takes_scopes(), Ok(expected)));
    }
}

#[test]
fn an_adapter_may_give_local_names_in_values() {
    let answer = format!(r#"{{"id":1,"ber":"{}"}}"#, hex::encode(pointer(LOCAL, &[(SLOT, 2)])));
    for (settings, top, at) in [("", &[(RACK, 1)][..], "/rackId=1"), ("local-names = true", &[], "/")] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let text = format!("[targets.rack]\naddress = 'tcp://{}'\n{settings}", listener.local_addr().unwrap());
        let target = Lab::parse(SourceFile::new("lab.toml", text)).unwrap().target("rack").unwrap();
        let answer = answer.clone();
        let adapter = thread::spawn(move || {
            let mut stream = BufReader::new(listener.accept().unwrap().0);
            let mut request = String::new();
            stream.read_line(&mut request).unwrap();
            writeln!(stream.get_mut(), "{answer}").unwrap();
            request
        });
        let mut connection = Connection::new(target, Arc::clone(&MODEL), None);
        let slot = [top, &[(SLOT, 2)]].concat();
        assert_eq!(ask(&mut connection, &get(name(top), PEER)), holding(PEER, pointer(GLOBAL, &slot)));
        assert_eq!(connection.top_object(&name(&slot)), name(top));
        assert!(adapter.join().unwrap().contains(&format!(r#""at":"{at}""#)));
    }
}
