//! No verb replaces a symbolic link, or a file that it did not write, without `--force`.

use std::fs;
use std::os::unix::fs::symlink;

use specline_element::{CmipError, Refusal, Response};

use crate::harness::{Lab, Rack, closed_address, workspace};

/// Puts a foreign file, a link to the verb's own file and a dangling link where a command writes `file`.
fn check_guard(lab: &Lab, command: &str, file: &str, is_repeatable: bool) {
    lab.specline(command).has_status(0);
    lab.specline(command).has_status(if is_repeatable { 0 } else { 2 });
    let (own, forced) = (lab.read(file), format!("{command} --force"));

    lab.write(file, "my notes\n");
    lab.specline(command).ends(2, "--force");
    assert_eq!(lab.read(file), "my notes\n");
    lab.specline(&forced).has_status(0);
    assert_eq!(lab.read(file), own);

    lab.write("elsewhere", format!("{own}\n"));
    for target in ["elsewhere", "nowhere"] {
        fs::remove_file(lab.path(file)).unwrap();
        symlink(lab.path(target), lab.path(file)).unwrap();
        lab.specline(command).ends(2, "is a symbolic link");
        assert!(lab.path(file).is_symlink());
        lab.specline(&forced).has_status(0);
        assert!(!lab.path(file).is_symlink() && lab.read(file) == own, "{command}");
    }
    assert!(lab.read("elsewhere") == format!("{own}\n") && !lab.path("nowhere").exists());
}

fn small_lab() -> Lab {
    let lab = Lab::with_example();
    lab.write("plans/p.plan", "SET revertive");
    lab
}

#[test]
fn export_replaces_only_its_own_files() {
    let lab = small_lab();
    lab.write("t.txt", "#!/bin/sh\n# {{ suite.count }} cases for the night\n");
    for format in ["csv", "html", "tcl"] {
        check_guard(&lab, &format!("export plans/p.plan --to {format} --out x.{format}"), &format!("x.{format}"), true);
    }
    check_guard(&lab, "export plans/p.plan --to ttcn3 --out ttcn3", "ttcn3/Specline.ttcn", true);
    check_guard(&lab, "export plans/p.plan --to tcl --out each --each {{case.number}}.tcl", "each/2.tcl", true);
    check_guard(&lab, "export plans/p.plan --template t.txt --out t.sh", "t.sh", true);
    lab.specline("export plans/msi.plan --template t.txt --out t.sh").ends(0, "written");
    lab.write("t.sh", "#!/bin/sh\necho mine\n");
    lab.specline("export plans/p.plan --template t.txt --out t.sh").ends(2, "--force");
    lab.specline("export plans/p.plan --to csv --out plans/p.plan --force").ends(2, "is an input");
}

#[test]
fn draft_expand_and_import_replace_only_their_own_files() {
    let lab = small_lab();
    fs::copy(workspace("tests/data/call.xml"), lab.path("call.xml")).unwrap();
    check_guard(&lab, "draft errorCounter --out d.plan", "d.plan", false);
    for file in ["generated/p/p.trig", "generated/p/tests.rs", "generated/mod.rs"] {
        check_guard(&lab, "expand plans/p.plan", file, true);
    }
    check_guard(&lab, "import call.xml --out imported", "imported/call.gdmo", true);
}

#[test]
fn mutate_and_init_do_not_write_through_a_link() {
    let lab = small_lab();
    symlink("p.plan", lab.path("plans/link.plan")).unwrap();
    lab.specline("mutate plans/link.plan --add").ends(2, "is a symbolic link");

    let manifest = "[package]\nname = \"lab\"\nversion = \"0.0.0\"\nedition = \"2024\"\n";
    lab.write("shared.toml", manifest);
    symlink("shared.toml", lab.path("Cargo.toml")).unwrap();
    lab.specline("init --git https://example.org/specline").ends(2, "is a symbolic link");
    assert!(lab.read("shared.toml") == manifest && !lab.path("plans/lab.toml").exists());
    lab.specline("init --git https://example.org/specline --force").ends(0, "changed");
    assert!(lab.read("shared.toml").contains("example.org") && lab.path("Cargo.toml").is_symlink());
}

#[test]
fn a_report_replaces_only_reports() {
    let lab = small_lab();
    lab.specline("run plans/p.plan --out night").ends(0, "passed");
    lab.specline("report night").ends(0, "passed");
    for name in ["report.html", "junit.xml"] {
        let (command, file) = (format!("report night --out {name}.d"), format!("{name}.d/{name}"));
        lab.write(&file, "<!doctype html><testsuites/>");
        lab.specline(&command).ends(2, "left alone");
        assert_eq!(fs::read_dir(lab.path(&format!("{name}.d"))).unwrap().count(), 1);
        fs::remove_file(lab.path(&file)).unwrap();
        symlink(lab.path("night").join(name), lab.path(&file)).unwrap();
        lab.specline(&command).ends(2, "is a symbolic link");
    }
}

#[test]
fn a_stream_is_written_as_it_is() {
    let lab = small_lab();
    lab.specline("export plans/p.plan --to csv --out /dev/stdout").ends(0, "case,test,");
    lab.specline("draft errorCounter --out /dev/null").ends(0, "tests");
    lab.write("log", "earlier\n");
    let log = fs::File::options().append(true).open(lab.path("log")).unwrap();
    let served = lab.simulate("plans/p.plan", &[]);
    assert!(
        lab.specline_command(&["discover", &served.address, "--out", "/dev/stdout"])
            .stdout(log)
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(lab.read("log"), format!("earlier\n{}", lab.state_of(&served)));
}

#[test]
fn discover_replaces_only_an_inventory() {
    let lab = small_lab();
    let served = lab.simulate("plans/p.plan", &[]);
    check_guard(&lab, &format!("discover {} --out rack.inventory", served.address), "rack.inventory", true);
    // Nothing listens there, so status 2 shows that it did not try to connect.
    lab.specline(&format!("discover {} --out plans/p.plan", closed_address())).ends(2, "left alone");
}

#[test]
fn a_partial_walk_does_not_replace_a_full_inventory() {
    let lab = small_lab();
    let served = lab.simulate("plans/p.plan", &[]);
    lab.name_rack(&served.address, "");
    lab.specline("discover rack").ends(0, "3 objects");
    let full = lab.read("plans/rack.inventory");
    lab.specline("discover rack --at /multiplexerId=1").ends(0, "3 objects");

    lab.name_rack(&closed_address(), "");
    lab.specline("discover rack --at /multiplexerId=1/msiFpId=1").ends(2, "1 object that this walk would not read");
    lab.name_rack(&served.address, "units = []");
    lab.specline("discover rack --at /multiplexerId=1").ends(2, "2 objects that this walk would not read");
    assert_eq!(lab.read("plans/rack.inventory"), full);
    lab.specline("discover rack --at /multiplexerId=1 --force").ends(0, "1 objects");
}

#[test]
fn a_walk_with_refusals_is_saved_beside_the_full_inventory() {
    let lab = Lab::with_card("");
    let rack = Rack::serve(&lab, "");
    let discover =
        |more: &str| lab.specline(&format!("discover rack --lab lab.toml --use card.gdmo --out r.inventory {more}"));
    discover("").ends(0, "2 objects");
    let full = lab.read("r.inventory");
    for (number, error) in [(1, CmipError::AccessDenied), (2, CmipError::GetListError)] {
        rack.handle(move |_, carry_out| {
            let Response::Replies(mut replies, delay) = carry_out() else { unreachable!() };
            let unit = replies.last_mut().unwrap();
            let withheld = unit.attributes.pop().unwrap().attribute;
            let attributes =
                if error == CmipError::GetListError { vec![(withheld, CmipError::AccessDenied)] } else { vec![] };
            unit.refusal = Some(Refusal { attributes, ..error.into() });
            Response::Replies(replies, delay)
        });
        discover("").ends(2, "1 object that the element would not give in full");
        assert_eq!(lab.read("r.inventory"), full);
        assert!(lab.read(&format!("r.partial-{number}.inventory")).contains("OBJECT shelf "));
    }
    discover("--force").ends(0, "answered");
    assert_ne!(lab.read("r.inventory"), full);
    // The same refusal again loses nothing.
    discover("").ends(0, "answered");
}

#[test]
fn a_full_walk_drops_the_objects_that_are_gone() {
    let lab = small_lab();
    assert!(lab.state_of(&lab.simulate("plans/p.plan", &[])).contains("protectionGroup"));
    assert!(!lab.state_of(&lab.simulate("plans/msi.plan", &[])).contains("protectionGroup"));
}
