//! `conform` on a large inventory, beside loading that inventory and its definitions.

use std::fmt::Write;

use anyhow::Result;
use fastrand::Rng;

use crate::{Bed, measure};

const DEFINITIONS: &str = r#"
Rack DEFINITIONS IMPLICIT TAGS ::= BEGIN
Number ::= INTEGER (0..10000000)
Level ::= INTEGER (0..127)
LowLevel ::= Level (0..99)
Label ::= GraphicString (SIZE (1..32))
Route ::= SEQUENCE { slot INTEGER (1..100), port INTEGER (1..100) }
END
shelf MANAGED OBJECT CLASS DERIVED FROM "X.721":top;
    CHARACTERIZED BY shelfPackage PACKAGE ATTRIBUTES id GET;;; REGISTERED AS { 2 999 3 1 };
port MANAGED OBJECT CLASS DERIVED FROM "X.721":top;
    CHARACTERIZED BY portPackage PACKAGE ATTRIBUTES id GET, level PERMITTED VALUES Rack.LowLevel GET, route GET,
        "X.721":administrativeState GET-REPLACE, "X.721":operationalState GET;;;
    CONDITIONAL PACKAGES labelPackage PACKAGE ATTRIBUTES label GET; REGISTERED AS { 2 999 4 1 };
        PRESENT IF "it has one";
REGISTERED AS { 2 999 3 2 };
port-shelf NAME BINDING SUBORDINATE OBJECT CLASS port; NAMED BY SUPERIOR OBJECT CLASS shelf; WITH ATTRIBUTE id;
REGISTERED AS { 2 999 6 1 };
id ATTRIBUTE WITH ATTRIBUTE SYNTAX Rack.Number; REGISTERED AS { 2 999 7 1 };
level ATTRIBUTE WITH ATTRIBUTE SYNTAX Rack.Level; REGISTERED AS { 2 999 7 2 };
route ATTRIBUTE WITH ATTRIBUTE SYNTAX Rack.Route; REGISTERED AS { 2 999 7 3 };
label ATTRIBUTE WITH ATTRIBUTE SYNTAX Rack.Label; REGISTERED AS { 2 999 7 4 };
"#;

const SHELF: &str = "INVENTORY 1
OBJECT 2.999.3.1 /2.999.7.1='020101'H
    2.9.3.2.7.65 '800488370301'H
    2.9.3.2.7.63 '060488370600'H
    2.999.7.1 '020101'H
";

pub(crate) fn run(bed: &Bed) -> Result<()> {
    println!("conform");
    bed.shell.write_file("gdmo/rack.gdmo", DEFINITIONS)?;
    // Counting this plan's one case loads the definitions and the inventory, and does little else.
    bed.shell.write_file("load.plan", "USE \"gdmo\", \"rack.inventory\" GET id ON shelf")?;
    for (ports, is_faulty) in [(50_000, false), (50_000, true), (500_000, false)] {
        bed.shell.write_file("rack.inventory", inventory(ports, is_faulty)?)?;
        let loading = measure(bed.specline().args(["count", "load.plan"]), 3, &[0])?;
        let checking = measure(bed.specline().args(["conform", "rack.inventory"]), 3, &[i32::from(is_faulty)])?;
        let title = format!("{ports} objects{}", if is_faulty { ", each with a gap" } else { "" });
        println!("  {title:<36} {checking}, {:.1} times the loading", checking.cpu_seconds / loading.cpu_seconds);
        println!("  {:<36} {loading}", "loading them");
    }
    Ok(())
}

/// A shelf with so many ports, whose values differ. If it `is_faulty`, each port's level is not permitted.
fn inventory(ports: u32, is_faulty: bool) -> Result<String> {
    let mut chance = Rng::with_seed(1);
    let mut text = SHELF.to_owned();
    for number in 0x10000..0x10000 + ports {
        writeln!(text, "OBJECT 2.999.3.2 /2.999.7.1='020101'H/2.999.7.1='0203{number:06X}'H")?;
        writeln!(text, "    2.9.3.2.7.65 '800488370302'H\n    2.9.3.2.7.63 '060488370601'H")?;
        writeln!(text, "    2.999.7.1 '0203{number:06X}'H")?;
        writeln!(text, "    2.999.7.2 '0201{:02X}'H", chance.u8(if is_faulty { 100..128 } else { 0..100 }))?;
        writeln!(text, "    2.999.7.3 '30060201{:02X}0201{:02X}'H", chance.u8(1..=100), chance.u8(1..=100))?;
        writeln!(
            text,
            "    2.9.3.2.7.31 '0A01{:02X}'H\n    2.9.3.2.7.35 '0A01{:02X}'H",
            chance.u8(..3),
            chance.u8(..2)
        )?;
        if chance.bool() {
            let label: String = (0..8).map(|_| format!("{:02X}", chance.u8(b'a'..=b'z'))).collect();
            writeln!(text, "    2.9.3.2.7.66 '3106060488370401'H\n    2.999.7.4 '1908{label}'H")?;
        }
    }
    Ok(text)
}
