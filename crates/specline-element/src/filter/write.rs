//! Prints a filter as a plan writes it after `FILTER`.

use itertools::Itertools;
use specline_asn1::{Oid, ber};
use specline_gdmo::{Attribute, Model};

use super::Filter;
use crate::AttributeValue;

impl Filter {
    /// In the notation of plans. An attribute that the model lacks is given in numbers, and its value in hexadecimal.
    pub fn to_string(&self, model: &Model) -> String {
        let joined = |operands: &[Self], word| operands.iter().map(|operand| operand.operand_text(model)).join(word);
        match self {
            Self::And(operands) if operands.is_empty() => "TRUE".into(),
            Self::Or(operands) if operands.is_empty() => "FALSE".into(),
            Self::And(operands) => joined(operands, " AND "),
            Self::Or(operands) => joined(operands, " OR "),
            Self::Not(operand) => format!("NOT {}", operand.operand_text(model)),
            Self::Present(attribute) => format!("{} PRESENT", label(model, attribute)),
            Self::Compare(relation, assertion) => {
                let attribute = label(model, &assertion.attribute);
                format!("{attribute} {} {}", relation.operator(), value_text(model, assertion))
            }
            Self::Substrings(pieces) => {
                let attribute = pieces.first().map(|(_, piece)| label(model, &piece.attribute));
                let tests = pieces
                    .iter()
                    .map(|(position, piece)| format!("{} {}", position.operator(), value_text(model, piece)));
                attribute.into_iter().chain(tests).join(" ")
            }
        }
    }

    fn operand_text(&self, model: &Model) -> String {
        match self {
            Self::And(operands) | Self::Or(operands) if !operands.is_empty() => format!("({})", self.to_string(model)),
            _ => self.to_string(model),
        }
    }
}

fn label(model: &Model, attribute: &Oid) -> String {
    match model.registered_as::<Attribute>(attribute).first() {
        Some(&id) => model.reference(id),
        None => attribute.to_string(),
    }
}

fn value_text(model: &Model, assertion: &AttributeValue) -> String {
    if let Some(syntax) = model.schema.registered(&assertion.attribute)
        && let Ok(value) = ber::decode(&model.schema, syntax, &assertion.value)
    {
        return model.value_to_string(syntax, &value);
    }
    format!("'{}'H", hex::encode_upper(&assertion.value))
}
