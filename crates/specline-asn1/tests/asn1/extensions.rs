//! Values from a peer that has a later version of a type.

use crate::support::{Loaded, tagged};

fn first_version() -> Loaded {
    let types = "
        Plain ::= SEQUENCE { id INTEGER, ... }
        Split ::= SEQUENCE { id INTEGER, note [0] NULL OPTIONAL, ..., ..., last BOOLEAN }
        Kind ::= CHOICE { known [0] INTEGER, ... }
        Required ::= SEQUENCE { kind Kind, count [5] INTEGER }
        Optional ::= SEQUENCE { kind Kind OPTIONAL, count [5] INTEGER }
        Nested ::= CHOICE { kind Kind, none NULL }
        Unordered ::= SET { kind Kind, count [5] INTEGER }
        Growing ::= SET { id INTEGER, ... }
        Grouped ::= SEQUENCE { id INTEGER, ..., [[ low [0] NULL, high [1] NULL, hint [2] NULL OPTIONAL ]] }";
    tagged("IMPLICIT", types)
}

#[test]
fn what_a_later_version_may_add_is_accepted() {
    let loaded = first_version();
    for (ty, digits, text) in [
        ("Plain", "30 06 02 01 07 02 01 08", "{ id 7 }"),
        ("Split", "30 0B 02 01 07 02 01 08 81 00 01 01 FF", "{ id 7, last TRUE }"),
        ("Required", "30 06 81 01 09 85 01 02", "{ kind ENCODED '810109'H, count 2 }"),
        ("Required", "30 06 85 01 09 85 01 02", "{ kind ENCODED '850109'H, count 2 }"),
        ("Optional", "30 06 81 01 09 85 01 02", "{ kind ENCODED '810109'H, count 2 }"),
        ("Optional", "30 03 85 01 02", "{ count 2 }"),
        ("Nested", "81 01 09", "kind : ENCODED '810109'H"),
        ("Unordered", "31 06 85 01 02 81 01 09", "{ kind ENCODED '810109'H, count 2 }"),
        ("Growing", "31 05 81 00 02 01 07", "{ id 7 }"),
        ("Grouped", "30 05 02 01 07 87 00", "{ id 7 }"),
        ("Grouped", "30 07 02 01 07 80 00 81 00", "{ id 7, low NULL, high NULL }"),
    ] {
        assert_eq!(loaded.receive(ty, digits).as_deref(), Ok(text), "{ty} {digits}");
    }
}

#[test]
fn what_no_version_can_send_is_refused() {
    let loaded = first_version();
    for (ty, digits, words) in [
        ("Plain", "30 05 81 00 02 01 07", "expected `id`"),
        ("Split", "30 08 02 01 07 01 01 FF 81 00", "no component has the tag [1]"),
        ("Split", "30 0A 02 01 07 80 00 80 00 01 01 FF", "expected `last`"),
        ("Required", "30 03 85 01 02", "`count` is missing"),
        ("Unordered", "31 09 81 01 09 80 01 01 85 01 02", "no component has the tag [1]"),
        ("Growing", "31 06 02 01 07 02 01 08", "`id` appears twice"),
        ("Grouped", "30 05 02 01 07 80 00", "`high` is missing, but `low` of its extension group is there"),
        ("Grouped", "30 05 02 01 07 82 00", "`low` is missing, but `hint`"),
    ] {
        let error = loaded.receive(ty, digits).unwrap_err();
        assert!(error.contains(words), "{ty} {digits}: {error}");
    }
}
