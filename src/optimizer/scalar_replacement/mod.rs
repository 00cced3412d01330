//! `scalar-replacement`: keeps the fields of a new object, array or cell in values, and does not make it
//! unless it escapes. This is partial escape analysis, after Stadler, Würthinger and Mössenböck.
//!
//! ```text
//! v1 = new_object(s0)                     v4 = recover virtual_object(s1) v0
//! add_slot(s1) v1, v0                     r0 = resume @7 [v4]
//!   r0 = resume @7 [v1]          =>     guard_true v9 else r0
//! guard_true v9 else r0                 branch v8 -> b1, b2
//! branch v8 -> b1, b2                   b1: return v0
//! b1: v2 = load_slot("x", 0) v1         b2: v5 = new_object(s0)
//!     return v2                             add_slot(s1) v5, v0
//! b2: throw v1                              throw v5
//! ```
//!
//! A phi of such things becomes a phi for each field. The pass is optimistic: it tries to replace every
//! *candidate*, on a copy of the graph. A candidate that is virtual on one way into a merge and real on another,
//! or that escapes on every path anyway, is struck out, and the pass tries again.
//!
//! | File | Job |
//! |---|---|
//! | `candidates.rs` | What may be replaced, and where each is live |
//! | `replace.rs` | One try |

mod candidates;
mod replace;

use self::candidates::Candidates;
use super::edit::Editor;
use super::{Cancelled, Context};
use crate::ir::{Cfg, Form, Graph};

const MAX_TRIES: usize = 5;

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    context.poll()?;
    if !matches!(graph.form, Form::Ssa | Form::Converted)
        || !graph.insts.values().any(|inst| inst.opcode.allocates())
    {
        return Ok(false);
    }
    let cfg = Cfg::new(graph);
    let mut candidates = Candidates::new(graph, &cfg);
    for _ in 0..MAX_TRIES {
        if candidates.is_empty() {
            break;
        }
        let mut copy = graph.clone();
        let mut editor = Editor::new(&mut copy, context);
        let conflicts = replace::replace(&mut editor, graph, &candidates, context)?;
        if conflicts.is_empty() {
            editor.forward_trivial_phis();
            editor.finish()?;
            *graph = copy;
            return Ok(true);
        }
        candidates.strike_out(graph, conflicts);
    }
    Ok(false)
}
