//! M.3100 reports that an action was not carried out in its reply, and not by an error.

use specline_asn1::Value;

/// The name of the alternative that says so.
pub const FAILED: &str = "failed";

/// The first such alternative in a reply.
pub fn failed_part(reply: &Value) -> Option<&Value> {
    match reply {
        Value::Choice(name, _) if &**name == FAILED => Some(reply),
        _ => reply.parts().find_map(|(_, part)| failed_part(part)),
    }
}
