//! Instruction selection: the code for each opcode. Every opcode is named here, so a new one does not
//! compile until it has some.

use super::Emitter;
use crate::ir::machine_code::Helper;
use crate::ir::{Opcode, Repr, ValueId};
use crate::native::x64::encode::{Alu, Cc, Shift, Sse};

impl Emitter<'_> {
    #[deny(clippy::wildcard_enum_match_arm)]
    pub(super) fn instruction(&mut self, id: ValueId) {
        use Opcode::*;
        let inst = &self.graph[id];
        match inst.opcode {
            Argument | OsrValue => self.entry_value(id),
            SetLocal => self.flush_variable(id),
            GetLocal | LocalPhi => self.load_variable(id),
            Poll | CheckInterrupt => self.poll(id),
            Jump | Branch | EntrySwitch | Return | Throw => self.control(id),
            Bailout => self.always_bail_out(id),
            Retain => self.retain(id),
            Release => self.release(id),
            Generic => self.generic(id),
            Catch => self.catch(id),

            GuardType => self.guard(id, Self::guard_type),
            GuardInt32 => self.guard(id, Self::guard_int32),
            GuardNonNegative => self.guard(id, Self::guard_non_negative),
            GuardBounds => self.guard(id, Self::guard_bounds),
            GuardTrue => self.guard(id, |this, _, exit| this.jump_if_bool(inst.args[0], false, exit)),
            GuardFalse => self.guard(id, |this, _, exit| this.jump_if_bool(inst.args[0], true, exit)),
            GuardShape => self
                .guard(id, |this, _, exit| this.jump_if_shape(inst.args[0], inst.data.shapes(), false, exit)),
            GuardClass => self.guard(id, Self::guard_class),
            GuardCallee => self.guard(id, |this, _, exit| this.jump_if_callee(id, false, exit)),
            GuardObject => self.guard(id, Self::guard_object),
            GuardPlain => self.guard(id, Self::guard_plain),
            GuardAppendable => self.guard(id, Self::guard_appendable),
            GuardWritable => self.guard(id, Self::guard_writable),
            GuardStack => self.guard(id, Self::guard_stack),

            Box | AsInt32 | AsFloat64 | AsFloat32 | AsBool => {
                self.change_representation(id, self.graph.repr(inst.args[0]))
            }
            ToNumber => self.numeric_to_double(id),
            Truncate => self.truncate(id),
            Fround => self.change_representation(id, Repr::Float64),
            Clamp => self.clamp(id),
            Unsigned => self.unsigned_to_double(id),
            BoolToInt32 => self.bool_to_int32(id),

            AddI32 => self.add_or_subtract(id, Alu::Add),
            SubI32 => self.add_or_subtract(id, Alu::Sub),
            MulI32 => self.multiply(id),
            DivI32 | RemI32 | DivRemI32 => self.divide(id),
            Quotient => self.take_quotient(id),
            NegI32 | AbsI32 => self.negate(id),
            And => self.bitwise(id, Alu::And),
            Or => self.bitwise(id, Alu::Or),
            Xor => self.bitwise(id, Alu::Xor),
            Shl => self.shift(id, Shift::Left),
            Sar => self.shift(id, Shift::RightSigned),
            Shr => self.shift(id, Shift::Right),
            Clz => self.count_leading_zeros(id),
            MinI32 => self.take_second_if(id, Cc::GREATER),
            MaxI32 => self.take_second_if(id, Cc::LESS),

            AddF64 | AddF32 => self.float_binary(id, Sse::ADD),
            SubF64 | SubF32 => self.float_binary(id, Sse::SUB),
            MulF64 | MulF32 => self.float_binary(id, Sse::MUL),
            DivF64 | DivF32 => self.float_binary(id, Sse::DIV),
            NegF64 | NegF32 => self.with_mask(id, Sse::XOR),
            AbsF64 | AbsF32 => self.with_mask(id, Sse::AND),
            SqrtF64 | SqrtF32 => self.square_root(id),
            MinF64 => self.extreme(id, Sse::MIN, Sse::OR),
            MaxF64 => self.extreme(id, Sse::MAX, Sse::AND),
            RemF64 => self.call_math(id, Helper::Remainder),
            Math1 | Math2 => self.math(id),

            CompareI32 | CompareF64 | Truthy | Not | HasType | HasShape | HasClass | HasCallee
            | StrictEqual => self.condition_as_value(id),
            Typeof => self.type_name(id),

            StringLength | TypedLength | ArrayLength | DenseLength => self.load_length(id),
            Capture | LoadSlot | LoadCell | LoadGlobal | LoadElement => self.load_value(id),
            StoreSlot | StoreCell | StoreGlobal | StoreElement => self.store_value(id),
            ReplaceSlot => self.replace_value(id),
            AddSlot => self.add_slot(id),
            Append => self.append(id),
            CharCode => self.char_code(id),
            LoadTyped => self.load_typed(id),
            StoreTyped => self.store_typed(id),

            NewObject => self.new_object(id),
            NewArray => self.new_array(id),
            NewCell => self.new_cell(id),
            NewClosure => self.allocate_in_runtime(id, Helper::NewClosure),
            NewHoles => self.new_holes(id),

            Constant | VirtualObject | Phi | Upsilon | Copy | Pin | Nop => {
                unreachable!("`{}` has no code of its own", inst.opcode.name())
            }
        }
    }
}
