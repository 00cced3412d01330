//! A call of a method on receivers of several shapes, whose methods differ.
//!
//! If the arguments are at hand, the ways that load each method stay apart until the call is over. No test of the
//! callee is needed then, and each callee knows its receiver's shapes.
//!
//! ```text
//! has_shape(s0) -> m = o1 \                   has_shape(s0) -> the body of o1 \
//!                          has_callee ...  =>                                  merge
//! otherwise     -> m = o2 /                   otherwise     -> the body of o2 /
//! ```

use super::calls::Invoked;
use super::predictions::Shapes;
use super::{Builder, Next, Path};
use crate::bytecode::{Op, Operation, Pc};
use crate::ir::ValueId;
use crate::optimizer::Cancelled;

/// The most instructions that are built once for each method.
const MAX_BEFORE_CALL: usize = 6;

/// The ways that have loaded one method.
struct Group {
    method: ValueId,
    shapes: Shapes,
    paths: Vec<Path>,
}

impl Builder<'_> {
    /// The call of what the current instruction loads, if only moves of values come before it.
    pub(super) fn upcoming_call(&self) -> Option<(Pc, Operation)> {
        let (next, code) = (self.frame.pc + 1, &self.frame.function().code);
        if code.get(next as usize) != Some(&Op::Bury(1)) || self.frame.plan.starts_block(next) {
            return None;
        }
        for (pushed, pc) in (next + 1..code.len() as Pc).take(MAX_BEFORE_CALL).enumerate() {
            match code[pc as usize] {
                _ if self.frame.plan.starts_block(pc) => return None,
                Op::Push(_) | Op::GetLocal(_) => {}
                Op::Do(call @ Operation::Call(count)) if count as usize == pushed => {
                    return self.frame.code.site(pc).executed().then_some((pc, call));
                }
                _ => return None,
            }
        }
        None
    }

    /// Each path has loaded its method as a constant, from a receiver of those shapes.
    pub(super) fn call_apart(
        &mut self,
        receiver: ValueId,
        loaded: Vec<(Shapes, Path)>,
        (call_pc, call): (Pc, Operation),
    ) -> Result<Next, Cancelled> {
        let mut groups: Vec<Group> = Vec::new();
        for (shapes, path) in loaded {
            let method = path.top().expect("the path has loaded a constant");
            match groups.iter_mut().find(|group| group.method == method) {
                Some(group) => {
                    group.shapes.extend(shapes);
                    group.paths.push(path);
                }
                None => groups.push(Group { method, shapes, paths: vec![path] }),
            }
        }
        let invoked = if groups.len() == 1 { Invoked::Called } else { Invoked::AmongOthers };
        let (load_pc, mut returns) = (self.frame.pc, Vec::new());
        for Group { method, shapes, paths } in groups {
            self.frame.pc = load_pc;
            self.merge_after(paths);
            self.path.shapes.note(self.graph.origin(receiver), shapes);
            while self.frame.pc < call_pc {
                self.frame.forget_dead_locals(&mut self.path.state, self.frame.pc + 1);
                self.frame.pc += 1;
                if self.frame.pc < call_pc {
                    self.step()?;
                }
            }
            returns.extend(self.call_known(method, call, invoked)?);
        }
        Ok(self.merge_returns(returns))
    }

    /// Gives the paths that finish the call.
    fn call_known(
        &mut self,
        method: ValueId,
        call: Operation,
        invoked: Invoked,
    ) -> Result<Vec<Path>, Cancelled> {
        if let Some(code) = self.predicted_code(method) {
            let prepared = self.prepare_inlining(&code, invoked);
            if let Some(inlining) = self.decide(Some(&code), prepared) {
                self.known_callee(method);
                let operands = self.take_operands();
                return self.inline(inlining, operands);
            }
        }
        self.generic(call);
        Ok(vec![self.take_path()])
    }
}
