//! Which triggers need consent.

use specline_lab::Risks;

use crate::fixtures::*;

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
