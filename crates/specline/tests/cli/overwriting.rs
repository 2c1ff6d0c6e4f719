//! No verb replaces a symbolic link, or a file that it did not write, without `--force`.

use std::fs;
use std::os::unix::fs::symlink;

use specline_element::{CmipError, Refusal, Response};

use crate::harness::{Lab, Rack, closed_address, workspace};

/// Puts a foreign file, a link to the verb's own file and a dangling link where a command writes `file`.
fn check_guard(bench: &Lab, command: &str, file: &str, is_repeatable: bool) {
    bench.specline(command).has_status(0);
    bench.specline(command).has_status(if is_repeatable { 0 } else { 2 });
    let (own, forced) = (bench.read(file), format!("{command} --force"));

    bench.write(file, "my notes\n");
    bench.specline(command).ends(2, "--force");
    assert_eq!(bench.read(file), "my notes\n");
    bench.specline(&forced).has_status(0);
    assert_eq!(bench.read(file), own);

    bench.write("elsewhere", format!("{own}\n"));
    for target in ["elsewhere", "nowhere"] {
        fs::remove_file(bench.path(file)).unwrap();
        symlink(bench.path(target), bench.path(file)).unwrap();
        bench.specline(command).ends(2, "is a symbolic link");
        assert!(bench.path(file).is_symlink());
        bench.specline(&forced).has_status(0);
        assert!(!bench.path(file).is_symlink() && bench.read(file) == own, "{command}");
    }
    assert!(bench.read("elsewhere") == format!("{own}\n") && !bench.path("nowhere").exists());
}

fn small_lab() -> Lab {
    let bench = Lab::with_example();
    bench.write("plans/p.plan", "SET revertive");
    bench
}

#[test]
fn export_replaces_only_its_own_files() {
    let bench = small_lab();
    bench.write("t.txt", "#!/bin/sh\n# {{ suite.count }} cases for the night\n");
    for format in ["csv", "html", "tcl"] {
        check_guard(
            &bench,
            &format!("export plans/p.plan --to {format} --out x.{format}"),
            &format!("x.{format}"),
            true,
        );
    }
    check_guard(&bench, "export plans/p.plan --to ttcn3 --out ttcn3", "ttcn3/Specline.ttcn", true);
    check_guard(&bench, "export plans/p.plan --to tcl --out each --each {{case.number}}.tcl", "each/2.tcl", true);
    check_guard(&bench, "export plans/p.plan --template t.txt --out t.sh", "t.sh", true);
    bench.specline("export plans/msi.plan --template t.txt --out t.sh").ends(0, "written");
    bench.write("t.sh", "#!/bin/sh\necho mine\n");
    bench.specline("export plans/p.plan --template t.txt --out t.sh").ends(2, "--force");
    bench.specline("export plans/p.plan --to csv --out plans/p.plan --force").ends(2, "is an input");
}

#[test]
fn draft_expand_and_import_replace_only_their_own_files() {
    let bench = small_lab();
    fs::copy(workspace("tests/data/call.xml"), bench.path("call.xml")).unwrap();
    check_guard(&bench, "draft errorCounter --out d.plan", "d.plan", false);
    for file in ["generated/p/p.trig", "generated/p/tests.rs", "generated/mod.rs"] {
        check_guard(&bench, "expand plans/p.plan", file, true);
    }
    check_guard(&bench, "import call.xml --out imported", "imported/call.gdmo", true);
}

#[test]
fn mutate_and_init_do_not_write_through_a_link() {
    let bench = small_lab();
    symlink("p.plan", bench.path("plans/link.plan")).unwrap();
    bench.specline("mutate plans/link.plan --add").ends(2, "is a symbolic link");

    let manifest = "[package]\nname = \"lab\"\nversion = \"0.0.0\"\nedition = \"2024\"\n";
    bench.write("shared.toml", manifest);
    symlink("shared.toml", bench.path("Cargo.toml")).unwrap();
    bench.specline("init --git https://example.org/specline").ends(2, "is a symbolic link");
    assert!(bench.read("shared.toml") == manifest && !bench.path("plans/lab.toml").exists());
    bench.specline("init --git https://example.org/specline --force").ends(0, "changed");
    assert!(bench.read("shared.toml").contains("example.org") && bench.path("Cargo.toml").is_symlink());
}

#[test]
fn a_report_replaces_only_reports() {
    let bench = small_lab();
    bench.specline("run plans/p.plan --out night").ends(0, "passed");
    bench.specline("report night").ends(0, "passed");
    for name in ["report.html", "junit.xml"] {
        let (command, file) = (format!("report night --out {name}.d"), format!("{name}.d/{name}"));
        bench.write(&file, "<!doctype html><testsuites/>");
        bench.specline(&command).ends(2, "left alone");
        assert_eq!(fs::read_dir(bench.path(&format!("{name}.d"))).unwrap().count(), 1);
        fs::remove_file(bench.path(&file)).unwrap();
        symlink(bench.path("night").join(name), bench.path(&file)).unwrap();
        bench.specline(&command).ends(2, "is a symbolic link");
    }
}

#[test]
fn a_stream_is_written_as_it_is() {
    let bench = small_lab();
    bench.specline("export plans/p.plan --to csv --out /dev/stdout").ends(0, "case,test,");
    bench.specline("draft errorCounter --out /dev/null").ends(0, "tests");
    bench.write("log", "earlier\n");
    let log = fs::File::options().append(true).open(bench.path("log")).unwrap();
    let served = bench.simulate("plans/p.plan", &[]);
    assert!(
        bench
            .specline_command(&["discover", &served.address, "--out", "/dev/stdout"])
            .stdout(log)
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(bench.read("log"), format!("earlier\n{}", bench.state_of(&served)));
}

#[test]
fn discover_replaces_only_an_inventory() {
    let bench = small_lab();
    let served = bench.simulate("plans/p.plan", &[]);
    check_guard(&bench, &format!("discover {} --out rack.inventory", served.address), "rack.inventory", true);
    // Nothing listens there, so status 2 shows that it did not try to connect.
    bench.specline(&format!("discover {} --out plans/p.plan", closed_address())).ends(2, "left alone");
}

#[test]
fn a_partial_walk_does_not_replace_a_full_inventory() {
    let bench = small_lab();
    let served = bench.simulate("plans/p.plan", &[]);
    bench.name_rack(&served.address, "");
    bench.specline("discover rack").ends(0, "3 objects");
    let full = bench.read("plans/rack.inventory");
    bench.specline("discover rack --at /multiplexerId=1").ends(0, "3 objects");

    bench.name_rack(&closed_address(), "");
    bench.specline("discover rack --at /multiplexerId=1/msiFpId=1").ends(2, "1 object that this walk would not read");
    bench.name_rack(&served.address, "units = []");
    bench.specline("discover rack --at /multiplexerId=1").ends(2, "2 objects that this walk would not read");
    assert_eq!(bench.read("plans/rack.inventory"), full);
    bench.specline("discover rack --at /multiplexerId=1 --force").ends(0, "1 objects");
}

#[test]
fn a_walk_with_refusals_is_saved_beside_the_full_inventory() {
    let desk = Lab::with_card("");
    let rack = Rack::serve(&desk, "");
    let discover =
        |more: &str| desk.specline(&format!("discover rack --lab lab.toml --use card.gdmo --out r.inventory {more}"));
    discover("").ends(0, "2 objects");
    let full = desk.read("r.inventory");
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
        assert_eq!(desk.read("r.inventory"), full);
        assert!(desk.read(&format!("r.partial-{number}.inventory")).contains("-- shelf "));
    }
    discover("--force").ends(0, "answered");
    assert_ne!(desk.read("r.inventory"), full);
    // The same refusal again loses nothing.
    discover("").ends(0, "answered");
}

#[test]
fn a_full_walk_drops_the_objects_that_are_gone() {
    let bench = small_lab();
    assert!(bench.state_of(&bench.simulate("plans/p.plan", &[])).contains("protectionGroup"));
    assert!(!bench.state_of(&bench.simulate("plans/msi.plan", &[])).contains("protectionGroup"));
}
