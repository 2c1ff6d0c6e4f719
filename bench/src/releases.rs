//! Comparing two editions of a standard, beside reading both.

use anyhow::{Result, ensure};

use crate::{Bed, measure};

/// `diff` may take this many times as long as reading its input.
const MOST_TIMES: f64 = 3.0;

/// Pairs of editions. Each is read together with X.721 and X.723, on which it builds.
const EDITIONS: [[&str; 2]; 4] = [
    ["M3100", "M.3100.2005"],
    ["X.283.1993", "X.283.1997"],
    ["X.739.1993", "X.739.1998"],
    ["X.744.1996", "X.744.1998"],
];

pub(crate) fn run(bed: &Bed) -> Result<()> {
    println!("diff of two editions");
    let Some(corpus) = bed.shared("corpus/openss7") else { return Ok(()) };
    for editions in EDITIONS {
        let mut reading = 0.0;
        for edition in editions {
            let folder = bed.shell.create_dir(edition)?;
            for document in [edition, "X.721", "X.723"] {
                for extension in ["gdmo", "asn"] {
                    bed.shell.copy_file(corpus.join(format!("{document}.{extension}")), &folder)?;
                }
            }
            reading += measure(bed.specline().args(["check", edition]), 10, &[0, 2])?.cpu_seconds;
        }
        let cost = measure(bed.specline().arg("diff").args(editions), 10, &[1])?;
        let times = cost.cpu_seconds / reading;
        println!("  {:<36} {cost}, {times:.1} times `check` of both", editions.join(" to "));
        ensure!(times <= MOST_TIMES, "`diff` took more than {MOST_TIMES} times as long as reading its input");
    }
    Ok(())
}
