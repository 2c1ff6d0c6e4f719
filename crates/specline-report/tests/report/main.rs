//! Tests of the reports.

mod html;
mod response_times;
