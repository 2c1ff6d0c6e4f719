//! The OER decoder, for the type that the first octet picks. What conforms must read back from its canonical encoding.

#![no_main]

use std::sync::LazyLock;

use specline_asn1::{Definition, Encoding, Strictness, TypeId, notation};
use specline_gdmo::Model;

const MODULES: [&str; 2] =
    [include_str!("../seeds/asn1/kinds"), include_str!("../../crates/specline-asn1/tests/data/oer_edges.asn")];

static MODEL: LazyLock<Model> = LazyLock::new(|| specline_fuzz::model_of(&MODULES.join("\n")));

static TYPES: LazyLock<Vec<TypeId>> = LazyLock::new(|| {
    let modules = MODEL.schema.modules().filter(|(_, module)| module.origin == specline_asn1::Origin::Folder);
    let definitions = modules.flat_map(|(_, module)| &module.definitions);
    definitions
        .filter_map(|(_, definition)| if let Definition::Type(ty) = definition { Some(*ty) } else { None })
        .collect()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&pick, octets)) = input.split_first() else { return };
    let (schema, ty) = (&MODEL.schema, TYPES[usize::from(pick) % TYPES.len()]);
    let Ok(decoded) = Encoding::Oer.decode_first(schema, ty, octets) else { return };
    let text = notation::to_string(schema, ty, &decoded.value);
    if schema.conform(ty, &decoded.value, Strictness::Known).is_ok() {
        let encoding = Encoding::Oer.encode(schema, ty, &decoded.value).unwrap_or_else(|why| panic!("{text}: {why}"));
        assert_eq!(Encoding::Oer.decode(schema, ty, &encoding).map(|again| again.value), Ok(decoded.value), "{text}");
    }
});
