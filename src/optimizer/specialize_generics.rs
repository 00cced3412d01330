//! `specialize-generics`: types decide what may throw. `build` left an operation generic for want of a
//! profile or of a type, and later passes have narrowed its operands.
//!
//! ```text
//! v2 = generic(Multiply) v0, v1 -> b1, b2         v2 = mul_f64 v0, v1
//!                                          =>     jump -> b1
//! v5 = generic(Less) v3, v4 -> b3, b4             v5 = generic(Less) v3, v4
//!                                                 jump -> b3
//! ```
//!
//! `v0` and `v1` are numbers, so there is an instruction for the job. `v3` and `v4` are strings, so there is
//! none, but the operation is *inert*: it loses its catch edge, and writes nothing that `licm` must respect.

use super::edit::Editor;
use super::{Cancelled, Context};
use crate::bytecode::Operation;
use crate::ir::{Comparison, Constant, Data, Graph, Inst, Opcode, ValueId};
use crate::runtime::{Intrinsic, Kinds};

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    context.poll()?;
    if !graph.insts.values().any(|inst| graph.is_inert(inst)) {
        return Ok(false);
    }
    let mut editor = Editor::new(graph, context);
    for (_, id) in editor.instructions() {
        if !editor.is_inert(&editor[id]) {
            continue;
        }
        editor.resolve_operands(id);
        if let Some(result) = (Specializer { editor: &mut editor, generic: id }).specialize() {
            editor.replace_with(id, result);
        } else if editor[id].ends_block() {
            editor.update(id, |generic| generic.successors.clear());
        }
    }
    editor.finish()
}

struct Specializer<'a, 'b> {
    editor: &'a mut Editor<'b>,
    generic: ValueId,
}

impl Specializer<'_, '_> {
    /// Puts instructions with the same result before the operation, if there are any.
    fn specialize(&mut self) -> Option<ValueId> {
        use Operation::*;
        let operation = *self.editor[self.generic].data.operation();
        if operation == Typeof {
            let operand = self.editor[self.generic].args[0];
            return Some(self.emit(Opcode::Typeof, Data::None, &[operand]));
        }
        if !self.operands_are(Kinds::NUMERIC) {
            return None;
        }
        // `null == 0` is false, though `null` converts to 0.
        let are_numbers = self.operands_are(Kinds::NUMBER);
        Some(match operation {
            ToNumber => self.number(0),
            Negate => {
                let operand = self.number(0);
                self.emit(Opcode::NegF64, Data::None, &[operand])
            }
            Add | Increment => self.on_numbers(Opcode::AddF64, Data::None),
            Subtract | Decrement => self.on_numbers(Opcode::SubF64, Data::None),
            Multiply => self.on_numbers(Opcode::MulF64, Data::None),
            Divide => self.on_numbers(Opcode::DivF64, Data::None),
            Remainder => self.on_numbers(Opcode::RemF64, Data::None),
            Power => self.on_numbers(Opcode::Math2, Data::Intrinsic(Intrinsic::Pow)),
            Less => self.compare(Comparison::Less),
            LessOrEqual => self.compare(Comparison::LessOrEqual),
            Greater => self.compare(Comparison::Greater),
            GreaterOrEqual => self.compare(Comparison::GreaterOrEqual),
            Equal | StrictEqual if are_numbers => self.compare(Comparison::Equal),
            NotEqual | StrictNotEqual if are_numbers => self.compare(Comparison::NotEqual),
            BitAnd => self.on_bits(Opcode::And),
            BitOr => self.on_bits(Opcode::Or),
            BitXor | BitNot => self.on_bits(Opcode::Xor),
            ShiftLeft => self.on_bits(Opcode::Shl),
            ShiftRight => self.on_bits(Opcode::Sar),
            ShiftRightUnsigned => {
                let bits = self.on_bits(Opcode::Shr);
                self.emit(Opcode::Unsigned, Data::None, &[bits])
            }
            _ => return None,
        })
    }

    fn operands_are(&self, kinds: Kinds) -> bool {
        self.editor[self.generic].args.iter().all(|&operand| self.editor[operand].ty.within(kinds))
    }

    fn compare(&mut self, comparison: Comparison) -> ValueId {
        let opcode = if self.operands_are(Kinds::INT32) { Opcode::CompareI32 } else { Opcode::CompareF64 };
        self.on_numbers(opcode, Data::Comparison(comparison))
    }

    /// `++` and `--` have 1 for their second operand.
    fn on_numbers(&mut self, opcode: Opcode, data: Data) -> ValueId {
        let is_unary = self.editor[self.generic].args.len() == 1;
        let operands = [self.number(0), if is_unary { self.int(1) } else { self.number(1) }];
        self.emit(opcode, data, &operands)
    }

    /// `~` has -1.
    fn on_bits(&mut self, opcode: Opcode) -> ValueId {
        let is_unary = self.editor[self.generic].args.len() == 1;
        let operands = [self.bits(0), if is_unary { self.int(-1) } else { self.bits(1) }];
        self.emit(opcode, Data::None, &operands)
    }

    fn number(&mut self, index: usize) -> ValueId {
        let operand = self.editor[self.generic].args[index];
        if self.editor[operand].ty.within(Kinds::NUMBER) {
            return operand;
        }
        self.emit(Opcode::ToNumber, Data::None, &[operand])
    }

    fn bits(&mut self, index: usize) -> ValueId {
        let number = self.number(index);
        if self.editor[number].ty.within(Kinds::INT32) {
            return number;
        }
        self.emit(Opcode::Truncate, Data::None, &[number])
    }

    fn int(&mut self, int: i32) -> ValueId {
        self.editor.constant(Constant::number(int))
    }

    fn emit(&mut self, opcode: Opcode, data: Data, operands: &[ValueId]) -> ValueId {
        let inst = Inst::new(opcode, data, operands, self.editor[self.generic].site);
        self.editor.insert_before(self.generic, inst)
    }
}
