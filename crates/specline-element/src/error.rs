//! The errors with which an element refuses a request.

use std::fmt;

macro_rules! errors {
    ($($variant:ident = $code:literal $name:literal,)*) => {
        /// The errors of X.711 and the statuses of its list errors, which share their numbers.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum CmipError {
            $(#[doc = concat!("`", $name, "`")] $variant = $code,)*
            /// Not one of X.711's, but ROSE's reject of a request in which the element cannot decode a value.
            MistypedArgument = -1,
        }

        impl CmipError {
            /// All of X.711's, in the order of their numbers.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in its standard.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::MistypedArgument => "mistypedArgument",
                }
            }
        }
    };
}

errors! {
    NoSuchObjectClass = 0 "noSuchObjectClass",
    NoSuchObjectInstance = 1 "noSuchObjectInstance",
    AccessDenied = 2 "accessDenied",
    SyncNotSupported = 3 "syncNotSupported",
    InvalidFilter = 4 "invalidFilter",
    NoSuchAttribute = 5 "noSuchAttribute",
    InvalidAttributeValue = 6 "invalidAttributeValue",
    GetListError = 7 "getListError",
    SetListError = 8 "setListError",
    NoSuchAction = 9 "noSuchAction",
    ProcessingFailure = 10 "processingFailure",
    DuplicateManagedObjectInstance = 11 "duplicateManagedObjectInstance",
    NoSuchReferenceObject = 12 "noSuchReferenceObject",
    NoSuchEventType = 13 "noSuchEventType",
    NoSuchArgument = 14 "noSuchArgument",
    InvalidArgumentValue = 15 "invalidArgumentValue",
    InvalidScope = 16 "invalidScope",
    InvalidObjectInstance = 17 "invalidObjectInstance",
    MissingAttributeValue = 18 "missingAttributeValue",
    ClassInstanceConflict = 19 "classInstanceConflict",
    ComplexityLimitation = 20 "complexityLimitation",
    MistypedOperation = 21 "mistypedOperation",
    NoSuchInvokeId = 22 "noSuchInvokeId",
    OperationCancelled = 23 "operationCancelled",
    InvalidOperation = 24 "invalidOperation",
    InvalidOperator = 25 "invalidOperator",
}

impl CmipError {
    /// The errors which say that no object has the requested name.
    pub const NO_SUCH_OBJECT: [Self; 3] =
        [Self::NoSuchObjectInstance, Self::InvalidObjectInstance, Self::NoSuchObjectClass];
}

impl fmt::Display for CmipError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
