//! The four APDUs of remote operations (X.880).

use std::fmt;

use crate::failure::reason_text;
use crate::tlv::{
    Error, INTEGER, NULL, Reader, SEQUENCE, Tlv, constructed, context, integer, primitive, read_integer, tagged,
};

/// An APDU. An argument, result or parameter is a complete BER encoding, or empty if the APDU has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Apdu<'a> {
    Invoke { id: i64, linked: Option<i64>, operation: i64, argument: &'a [u8] },
    ReturnResult { id: i64, operation: i64, result: &'a [u8] },
    ReturnError { id: i64, error: i64, parameter: &'a [u8] },
    Reject { id: Option<i64>, problem: RejectProblem },
}

/// Why an APDU was rejected. The first number is the kind of problem: 0 general, 1 invoke, 2 return result, 3 return
/// error. The second is the code within that kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RejectProblem(u32, i64);

impl RejectProblem {
    pub(crate) const BADLY_STRUCTURED: Self = Self(0, 2);
    pub(crate) const DUPLICATE_INVOCATION: Self = Self(1, 0);
    pub(crate) const UNRECOGNIZED_OPERATION: Self = Self(1, 1);
    pub(crate) const MISTYPED_ARGUMENT: Self = Self(1, 2);
    pub(crate) const RESOURCE_LIMITATION: Self = Self(1, 3);

    /// Whether the reject may be for an invocation. Otherwise it is for a result or an error.
    pub(crate) fn concerns_invocation(self) -> bool {
        self.0 <= 1
    }
}

impl fmt::Display for RejectProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: &[&str] = match self.0 {
            0 => &["unrecognizedPDU", "mistypedPDU", "badlyStructuredPDU"],
            1 => &[
                "duplicateInvocation",
                "unrecognizedOperation",
                "mistypedArgument",
                "resourceLimitation",
                "releaseInProgress",
                "unrecognizedLinkedId",
                "linkedResponseUnexpected",
                "unexpectedLinkedOperation",
            ],
            2 => &["unrecognizedInvocation", "resultResponseUnexpected", "mistypedResult"],
            _ => &[
                "unrecognizedInvocation",
                "errorResponseUnexpected",
                "unrecognizedError",
                "unexpectedError",
                "mistypedParameter",
            ],
        };
        f.write_str(&reason_text(self.1, names))
    }
}

/// The code given to an operation or error that is identified by an object identifier. CMIP defines none of those.
const GLOBAL_CODE: i64 = -1;

impl<'a> Apdu<'a> {
    pub(crate) fn encode(self) -> Vec<u8> {
        let number = |number| integer(INTEGER, number);
        match self {
            Self::Invoke { id, linked, operation, argument } => {
                let linked = linked.map(|id| integer(context(0), id)).unwrap_or_default();
                constructed(context(1), &[&number(id), &linked, &number(operation), argument])
            }
            Self::ReturnResult { id, result: [], .. } => constructed(context(2), &[&number(id)]),
            Self::ReturnResult { id, operation, result } => {
                constructed(context(2), &[&number(id), &constructed(SEQUENCE, &[&number(operation), result])])
            }
            Self::ReturnError { id, error, parameter } => {
                constructed(context(3), &[&number(id), &number(error), parameter])
            }
            Self::Reject { id, problem: RejectProblem(kind, code) } => constructed(
                context(4),
                &[&id.map_or_else(|| primitive(NULL, &[]), number), &integer(context(kind), code)],
            ),
        }
    }

    pub(crate) fn decode(octets: &'a [u8]) -> Result<Self, Error> {
        let whole = Reader::new(octets).only()?;
        let mut parts = whole.children()?;
        let first = parts.element()?;
        let id = || read_integer(&tagged(first, INTEGER)?);
        let code = |element: Tlv<'_>| if element.tag == INTEGER { read_integer(&element) } else { Ok(GLOBAL_CODE) };
        let last = |mut parts: Reader<'a>| Ok::<_, Error>(parts.next().transpose()?.map_or(&[][..], |part| part.whole));
        Ok(match (1..=4).find(|&number| whole.tag == context(number)) {
            Some(1) => {
                let linked = parts.optional(context(0))?.as_ref().map(read_integer).transpose()?;
                parts.optional(context(1))?;
                Self::Invoke { id: id()?, linked, operation: code(parts.element()?)?, argument: last(parts)? }
            }
            Some(2) => match parts.optional(SEQUENCE)?.map(|outcome| outcome.children()).transpose()? {
                Some(mut outcome) => {
                    Self::ReturnResult { id: id()?, operation: code(outcome.element()?)?, result: last(outcome)? }
                }
                None => Self::ReturnResult { id: id()?, operation: GLOBAL_CODE, result: &[] },
            },
            Some(3) => Self::ReturnError { id: id()?, error: code(parts.element()?)?, parameter: last(parts)? },
            Some(_) => {
                let problem = parts.element()?;
                Self::Reject { id: id().ok(), problem: RejectProblem(problem.tag.number, read_integer(&problem)?) }
            }
            None => return Err(whole.error(format!("{} is no ROSE APDU", whole.tag))),
        })
    }

    /// The reject to send for octets that do not decode. A malformed reject gets none, or two peers could reject each
    /// other's rejects for ever.
    pub(crate) fn rejection_of(octets: &[u8]) -> Option<Vec<u8>> {
        let is_reject = Reader::new(octets).next_tag() == Ok(Some(context(4)));
        (!is_reject).then(|| Apdu::Reject { id: None, problem: RejectProblem::BADLY_STRUCTURED }.encode())
    }
}
