//! The PER decoder, for the variant and the type that the first two octets pick. What conforms must read back.

#![no_main]

use std::sync::LazyLock;

use specline_asn1::{Definition, Encoding, Strictness, TypeId, json, notation};
use specline_gdmo::Model;

const MODULES: &str =
    concat!(include_str!("../seeds/asn1/kinds"), include_str!("../../crates/specline-asn1/tests/data/per_edges.asn"));

static MODEL: LazyLock<Model> = LazyLock::new(|| specline_fuzz::model_of(MODULES));

static TYPES: LazyLock<Vec<TypeId>> = LazyLock::new(|| {
    let definitions = MODEL.schema.modules().flat_map(|(_, module)| &module.definitions);
    definitions
        .filter_map(|(_, definition)| if let Definition::Type(ty) = definition { Some(*ty) } else { None })
        .collect()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [high, low, octets @ ..] = input else { return };
    let pick = usize::from(u16::from_be_bytes([*high, *low]));
    let encoding = [Encoding::AlignedPer, Encoding::UnalignedPer][pick % 2];
    let (schema, ty) = (&MODEL.schema, TYPES[pick / 2 % TYPES.len()]);
    let Ok(decoded) = encoding.decode_first(schema, ty, octets) else { return };
    json::write(schema, ty, &decoded.value, &mut vec![]);
    let text = notation::to_string(schema, ty, &decoded.value);
    let written = encoding.encode(schema, ty, &decoded.value);
    if schema.conform(ty, &decoded.value, Strictness::Known).is_ok() {
        let again = encoding.decode(schema, ty, &written.expect(&text)).expect(&text);
        assert_eq!(again.value, decoded.value, "{text}");
    }
});
