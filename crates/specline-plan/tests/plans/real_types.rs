//! The values of the types in published modules.

use itertools::Itertools;
use num_bigint::BigUint;
use specline_asn1::{Definition, Encoding, Origin, Strictness, notation};
use specline_gdmo::Definitions;
use specline_plan::{ExpandedPlan, Inputs};
use specline_source::Disk;

use crate::support::{Lab, workspace};

/// The first fault of a suite's values: one that does not conform, or does not come back from an encoding.
fn first_fault(lab: &Lab, suite: &ExpandedPlan<'_>) -> Option<String> {
    const MOST_CASES: u8 = 24;
    let schema = &lab.0.schema;
    let steps = suite.cases(BigUint::ZERO..suite.count().min(MOST_CASES.into())).flat_map(|case| case.steps);
    steps.filter_map(|step| step.form.syntax.zip(step.value)).find_map(|(ty, value)| {
        let in_encoding = |encoding: Encoding| {
            let octets = encoding.encode(schema, ty, &value).map_err(|why| format!("{encoding}: {why}"))?;
            let read = encoding.decode(schema, ty, &octets).map_err(|why| format!("{encoding}: {why}"))?.value;
            if read == value {
                Ok(())
            } else {
                Err(format!("{encoding}: read as {}", notation::abridged(schema, ty, &read)))
            }
        };
        let conforms = |strictness| schema.conform(ty, &value, strictness).map_err(|violation| violation.to_string());
        let verdict = conforms(Strictness::Known).and(conforms(Strictness::Received));
        let fault = verdict.and_then(|()| Encoding::ALL.into_iter().try_for_each(in_encoding)).err()?;
        Some(format!("{}: {fault}", notation::abridged(schema, ty, &value)))
    })
}

/// Expands every `stride`-th type in a folder of the corpus, unless it needs a clause.
fn check(folder: &str, stride: usize) {
    let lab = Lab(Definitions::read(&Disk, &[workspace(&format!("../shared/corpus/{folder}"))], &[]).resolve());
    // The types for office documents and their fonts have trees so large that they take minutes.
    let is_huge = |file: &str| file.contains("_t_t4") || file.contains("iso_9541");
    let modules = lab.0.schema.modules().filter(|(_, module)| {
        module.origin == Origin::Folder && !is_huge(&module.copies[0].file().path().to_string_lossy())
    });
    let types = modules.flat_map(|(_, module)| {
        let types = module.definitions.iter().filter(|(_, definition)| matches!(definition, Definition::Type(_)));
        types.map(|(name, _)| format!("{}.{}", module.name(), name.text()))
    });
    let mut faults = vec![];
    let mut expanded = 0;
    for name in types.step_by(stride) {
        let plan = format!("COVER EACH VALUES EDGES VALUE {name}");
        if let Ok(fault) = lab.with(&plan, Inputs::default(), |_, suite| first_fault(&lab, suite)) {
            faults.extend(fault.map(|fault| format!("{name}: {fault}")));
            expanded += 1;
        }
    }
    assert!(faults.is_empty(), "{}", faults.iter().format("\n"));
    assert!(expanded > 20, "only {expanded} types of {folder} expand");
}

#[test]
#[ignore = "needs ../shared"]
fn the_values_of_standard_types_conform_and_decode() {
    for (folder, stride) in [("asn1/ldap", 1), ("asn1/snacc-1988", 1), ("asn1/x509", 1), ("itu-t", 5)] {
        check(folder, stride);
    }
}
