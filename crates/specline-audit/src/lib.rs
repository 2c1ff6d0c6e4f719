//! Finds the messages in a capture that the model or its rules do not allow.
