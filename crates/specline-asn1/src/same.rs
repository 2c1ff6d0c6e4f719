//! Whether a value that came back is the one that was sent.

use crate::{Schema, TypeId, Value};

impl Schema {
    /// Whether two canonical values of `ty` mean the same.
    pub fn same(&self, _ty: TypeId, one: &Value, other: &Value) -> bool {
        one == other
    }
}
