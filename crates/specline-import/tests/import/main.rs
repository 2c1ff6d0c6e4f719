//! Tests of the import of scenarios.

mod damaged_files;
mod names;
mod text_encodings;
mod xml;

use std::path::Path;
use std::time::Duration;

/// One step of a scenario.
const STEP: &str = "<do type='Resp' name='ring'/>";

/// The name and text of each file that the import gives, or its error as `line:column: message`.
fn import(xml: impl AsRef<[u8]>) -> Result<Vec<(String, String)>, String> {
    match specline_import::import(Path::new("call.xml"), xml.as_ref(), Duration::from_secs(5)) {
        Ok(imported) => Ok(imported.files),
        Err(error) => Err(format!("{}:{}: {}", error.span.line(), error.span.column(), error.message)),
    }
}

/// A file with one scenario, whose contents begin on the second line.
fn scenario(contents: &str) -> String {
    format!("<scenarios><group><scenario>\n{contents}\n</scenario></group></scenarios>")
}
