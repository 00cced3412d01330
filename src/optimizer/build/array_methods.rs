//! `forEach`, `some` and their like, with a callback that the graph knows. The method's loop is bytecode, and is
//! inlined like any function. The callback is then inlined into that, and often need not be made at all.

use super::calls::Invoked;
use super::{Builder, Next};
use crate::ir::array_loops::{self, Parameter};
use crate::ir::{BailoutKind, Callee, Data, Opcode};
use crate::optimizer::Cancelled;
use crate::optimizer::tracker::Fact;
use crate::runtime::{Class, Model};

// The operands of the call.
const ARRAY: usize = 1;
const CALLBACK: usize = 2;

impl Builder<'_> {
    /// `None` if it declines.
    pub(super) fn inline_array_method(&mut self) -> Result<Option<Next>, Cancelled> {
        let Some(method) = self.seen_intrinsic() else { return Ok(None) };
        let Model::ArrayLoop(which) = method.definition().model else { return Ok(None) };
        let others = array_loops::other_parameters(which, self.operand_count() - CALLBACK);
        let Some(others) = others.filter(|_| self.seen().receiver_class() == Some(Class::Array)) else {
            return Ok(None);
        };
        let callback = self.operand(CALLBACK);
        let Some(callback) = self.predicted_code(callback) else {
            return Ok(self.decide(None, Err("its callback is not known")));
        };
        let Some(code) = self.graph.linkage.link_array_loop(self.request.realm, method, &callback) else {
            return Ok(self.decide(None, Err("its callback has seldom run")));
        };
        let guarded = self.prepare_inlining(&callback, Invoked::Called).and_then(|callback| {
            let call = self.prepare_inlining(&code, Invoked::Called)?;
            let array = self.with_callee(0, Callee::Intrinsic(method)).and_then(|_| {
                self.with_callee(CALLBACK, callback.callee())?;
                self.with_class(ARRAY, Class::Array)
            });
            Ok((call, array.ok_or("a guard of its operands has failed here")?))
        });
        let Some((call, array)) = self.decide(Some(&code), guarded) else { return Ok(None) };
        let bits = self.emit(Opcode::ArrayLength, &[array]);
        let length = match self.guess(BailoutKind::Overflow) {
            Some(reason) => self.guard(Opcode::GuardNonNegative, Data::None, &[bits], reason),
            None => self.emit(Opcode::Unsigned, &[bits]),
        };
        let (given, undefined) = (self.take_operands(), self.undefined());
        let undefined = Fact::of(&self.graph, undefined);
        let mut operands = vec![undefined, undefined, given[ARRAY], given[CALLBACK]];
        for parameter in others {
            operands.push(match parameter {
                Parameter::Constant(constant) => {
                    let constant = self.graph.constant(constant);
                    Fact::of(&self.graph, constant)
                }
                Parameter::Length => Fact::of(&self.graph, length),
                Parameter::SecondArgument => given.get(CALLBACK + 1).copied().unwrap_or(undefined),
            });
        }
        let returns = self.inline(call, operands)?;
        Ok(Some(self.merge_returns(returns)))
    }
}
