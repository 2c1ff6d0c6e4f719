//! What the fuzz targets share: models, and a way to turn a fuzzer's input into a peer's bytes.

use std::path::Path;
use std::sync::LazyLock;

use specline_asn1::{Origin, Tag, ber};
use specline_gdmo::{Definitions, Model};
use specline_source::{Diagnostic, Disk, SourceFile};

/// The example model, for the targets that do not change it.
pub static EXAMPLE: LazyLock<Model> = LazyLock::new(example);

/// Reads the example model.
pub fn example() -> Model {
    Definitions::read(&Disk, &[Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/specline-cli/example/gdmo")], &[])
        .resolve()
}

/// Reads one file of definitions, and draws its problems.
pub fn model_of(text: &str) -> Model {
    let mut definitions = Definitions::default();
    definitions.add(SourceFile::new("fuzz.gdmo", text), Origin::Folder);
    let model = definitions.resolve();
    show(&model.problems);
    model
}

/// Draws problems, which slices their files at their places.
pub fn show<'a>(problems: impl IntoIterator<Item = &'a Diagnostic>) {
    problems.into_iter().take(20).for_each(|problem| drop(problem.render(false)));
}

/// By its first octet, an input is a whole stream, a stream after `greeting`, or ROSE APDUs to frame after that,
/// so that the upper layers are reached as often as the lower.
pub fn stream(greeting: &[u8], input: &[u8]) -> Vec<u8> {
    match input.split_first() {
        Some((mode, rest)) if mode % 3 == 1 => [greeting, rest].concat(),
        Some((mode, rest)) if mode % 3 == 2 => {
            let packets = ber::Reader::new(rest).flatten().flat_map(|apdu| framed(apdu.whole));
            greeting.iter().copied().chain(packets).collect()
        }
        _ => input.get(1..).unwrap_or_default().to_vec(),
    }
}

fn framed(apdu: &[u8]) -> Vec<u8> {
    let mut packet = vec![3, 0, 0, 0, 2, 0xF0, 0x80, 1, 0, 1, 0];
    ber::write_nested(Tag::application(1), &mut packet, |out| {
        ber::write_nested(Tag::universal(16), out, |out| {
            out.extend([2, 1, 3]);
            ber::write_nested(Tag::context(0), out, |out| out.extend(apdu));
        });
    });
    let length = packet.len() as u16;
    packet[2..4].copy_from_slice(&length.to_be_bytes());
    packet
}
