//! Changing a graph. [`Editor`] is the way to do it: it keeps the graph whole.
//!
//! The functions beside it are the single steps that it is made of. They leave tidying up to their caller.

mod conversions;
mod edges;
mod editor;
mod layout;
mod merges;
mod phis;
mod regions;
mod replace;
mod resume;
mod superseded;

pub use edges::tidy_blocks;
pub use editor::Editor;
pub use phis::forward_trivial_phis;
pub use regions::Cloned;
pub use replace::{Replacements, remove_instructions};
pub(crate) use resume::rewrite_next_resume;
pub use resume::{resume_on_edge, rewrite_resume};
#[expect(deprecated, reason = "passes outside the crate may still call them")]
pub use superseded::{end_with_bailout, insert_at_end, keep_one_successor};
