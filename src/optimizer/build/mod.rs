//! `build`: from bytecode and its profile to a graph.

use super::{Cancelled, Context, Request};
use crate::ir::Graph;

/// Declines every request, so the function stays in the interpreter.
pub fn build(_: &Request, _: &Context) -> Result<Graph, Cancelled> {
    Err(Cancelled)
}
