//! Changes that several passes make, each leaving the graph's invariants as it found them.

mod edges;
mod phis;
mod replace;
mod resume;

pub use edges::{end_with_bailout, insert_at_end, keep_one_successor, tidy_blocks};
pub use phis::forward_trivial_phis;
pub use replace::{Replacements, remove_instructions};
pub use resume::{resume_on_edge, rewrite_resume};
