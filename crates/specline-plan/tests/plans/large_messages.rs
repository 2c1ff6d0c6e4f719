//! `COVER EACH` on the top messages of LTE RRC.

use std::collections::BTreeSet;

use num_bigint::BigUint;
use specline_asn1::{Name, Schema, ShapeId, Strictness, TypeId, Value, typed_parts};
use specline_gdmo::Definitions;
use specline_source::Disk;

use crate::support::{Lab, workspace};

/// Components and alternatives, each with the structure that has it.
type Members = BTreeSet<(ShapeId, Name)>;

fn members_of_type(schema: &Schema, ty: TypeId, found: &mut Members) {
    for level in schema.levels(ty) {
        for member in schema.kind(level).members() {
            if found.insert((schema[level].shape, member.name.clone())) {
                members_of_type(schema, member.ty, found);
            }
        }
    }
}

fn members_of_value(schema: &Schema, ty: TypeId, value: &Value, found: &mut Members) {
    for (name, part_type, part) in typed_parts(schema, ty, value) {
        found.extend(name.map(|name| (schema[ty].shape, name.clone())));
        members_of_value(schema, part_type, part, found);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_alternative_and_component_of_rrc_occurs_in_a_conforming_case() {
    let lab = Lab(Definitions::read(&Disk, &[workspace("../shared/corpus/asn1/lte-rrc")], &[]).resolve());
    let schema = &lab.0.schema;
    for (channel, values) in [("DL-DCCH", "VALUES EDGES"), ("UL-DCCH", ""), ("PCCH", ""), ("DL-CCCH", "VALUES SIZES")] {
        let plan = format!("ENCODING uper {values} COVER EACH VALUE EUTRA-RRC-Definitions.{channel}-Message");
        let mut wanted = Members::new();
        let mut found = Members::new();
        lab.expanded(&plan, |_, suite| {
            for case in suite.cases(BigUint::ZERO..suite.count()) {
                let step = &case.steps[0];
                let (ty, value) = step.form.syntax.zip(step.value.as_ref()).unwrap();
                schema.conform_in(case.test.encoding, ty, value, Strictness::Known).unwrap();
                members_of_type(schema, ty, &mut wanted);
                members_of_value(schema, ty, value, &mut found);
            }
        });
        assert_eq!(wanted.difference(&found).next(), None, "{channel}");
    }
}
