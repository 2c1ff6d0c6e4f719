//! Targets in lab.toml.

use specline_cmip::Units;
use specline_lab::{Lab, Route};
use specline_source::SourceFile;

use crate::fixtures::*;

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
