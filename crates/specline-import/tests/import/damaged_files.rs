//! However a file is damaged, `import` gives plans, or an error that names the file.

use std::path::Path;
use std::time::Duration;

const CALL: &str = include_str!("../../../../tests/data/call.xml");

#[test]
fn a_file_cut_or_spoiled_anywhere_is_read_or_refused() {
    let text = CALL.replace("Caller", "Anrufé");
    let import = |bytes: &[u8]| match specline_import::import(Path::new("call.xml"), bytes, Duration::from_secs(1)) {
        Ok(imported) => Ok(imported.tests),
        Err(problem) => Err(problem.to_string()),
    };
    assert_eq!(import(format!("\u{FEFF}\u{FEFF}{text}").as_bytes()), Ok(2));
    let insertions = ["<", ">", "&", "\"", "é", "<é/>", "</", "<!--", "<![CDATA[", "<>", "\0"].iter().cycle();
    for (at, insertion) in (0..text.trim_end().len()).zip(insertions) {
        let (head, tail) = text.as_bytes().split_at(at);
        assert!(import(head).is_err_and(|problem| problem.contains("call.xml")), "cut at {at}");
        if let Err(problem) = import(&[head, insertion.as_bytes(), tail].concat()) {
            assert!(problem.contains("call.xml:"), "{insertion} at {at}: {problem}");
        }
    }
}
