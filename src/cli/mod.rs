//! Arguments and reports.
