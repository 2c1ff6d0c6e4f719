//! Cases as TTCN-3, or through a template.
