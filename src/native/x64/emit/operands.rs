//! How an instruction asks for its operands, its result and its temporaries.
//!
//! A constant has no register. It becomes an immediate or a literal where it can, and otherwise is
//! put in a temporary at each use.

use regalloc2::{
    Allocation, Inst, Operand, OperandConstraint, OperandKind, OperandPos, PReg, PRegSet, RegClass, VReg,
};

use super::Emitter;
use crate::ir::machine_code::Content;
use crate::ir::{Constant, Repr, ValueId};
use crate::native::x64::encode::{Alu, Gpr, Mem, Rm, Sse, Width, Width::*, Xmm};
use crate::native::x64::registers::{REALM, SCRATCH};
use crate::runtime::{Kinds, layout};

/// An integer operand that need not be in a register.
#[derive(Clone, Copy)]
pub enum Source {
    Place(Rm),
    Immediate(i32),
}

pub fn class_of(repr: Repr) -> RegClass {
    if matches!(repr, Repr::Float64 | Repr::Float32) { RegClass::Float } else { RegClass::Int }
}

fn number(allocation: Allocation) -> u8 {
    allocation.as_reg().expect("a register was asked for").hw_enc() as u8
}

fn fixed(register: Gpr) -> PReg {
    PReg::new(register.0.into(), RegClass::Int)
}

impl Emitter<'_> {
    pub(super) fn ask(&mut self, operand: Operand) -> Allocation {
        self.operands += 1;
        if let Some(allocated) = self.allocated {
            let allocation = allocated.inst_allocs(Inst::new(self.insts - 1))[self.operands - 1];
            self.note_operand(operand.vreg(), allocation);
            return allocation;
        }
        self.listing.operands.push(operand);
        self.listing.insts[self.insts - 1].operands.end += 1;
        Allocation::reg(PReg::new(0, operand.class()))
    }

    pub(super) fn clobber(&mut self, registers: PRegSet) {
        if self.allocated.is_none() {
            self.listing.insts[self.insts - 1].clobbers = registers;
        }
    }

    pub(super) fn new_virtual(&mut self, class: RegClass, content: Content) -> VReg {
        self.contents.push(content);
        self.listing.virtual_registers += 1;
        VReg::new(self.listing.virtual_registers - 1, class)
    }

    pub(super) fn virtual_of(&mut self, value: ValueId) -> VReg {
        let home = self.plan.home(value);
        self.registers[home].unwrap_or_else(|| {
            let register = self.new_virtual(class_of(self.graph.repr(home)), Content::Value(home));
            *self.registers[home].insert(register)
        })
    }

    pub(super) fn kinds(&self, value: ValueId) -> Kinds {
        self.graph[value].ty.kinds()
    }

    /// The bits that a register of this representation would hold, if the value is a constant.
    pub(super) fn constant_bits(&self, value: ValueId, repr: Repr) -> Option<u64> {
        let home = self.plan.home(value);
        let constant = self.graph.as_constant(home)?;
        let number = constant.as_number().unwrap_or(f64::NAN);
        Some(match repr {
            Repr::Boxed => self.linked.constant(home),
            Repr::Int32 => u64::from(number as i32 as u32),
            Repr::Float64 => number.to_bits(),
            Repr::Float32 => (number as f32).to_bits().into(),
            Repr::Bool => (*constant == Constant::Singleton(Kinds::TRUE)).into(),
        })
    }

    pub(super) fn constant_int(&self, value: ValueId) -> Option<i32> {
        self.constant_bits(value, Repr::Int32).map(|bits| bits as i32)
    }

    /// The operands, swapped if that makes the second one a constant.
    pub(super) fn constant_last(&self, id: ValueId) -> (ValueId, ValueId) {
        let inst = &self.graph[id];
        let swap =
            inst.opcode.info().commutative && self.graph.as_constant(self.plan.home(inst.args[0])).is_some();
        (inst.args[usize::from(swap)], inst.args[usize::from(!swap)])
    }

    fn read(&mut self, value: ValueId, constraint: OperandConstraint) -> Allocation {
        let register = self.virtual_of(value);
        self.ask(Operand::new(register, constraint, OperandKind::Use, OperandPos::Early))
    }

    pub(super) fn gpr(&mut self, value: ValueId, repr: Repr) -> Gpr {
        match self.constant_bits(value, repr) {
            Some(bits) => {
                let temporary = self.temporary();
                self.load_bits(temporary, bits);
                temporary
            }
            None => Gpr(number(self.read(value, OperandConstraint::Reg))),
        }
    }

    pub(super) fn boxed(&mut self, value: ValueId) -> Gpr {
        self.gpr(value, Repr::Boxed)
    }

    pub(super) fn int(&mut self, value: ValueId) -> Gpr {
        self.gpr(value, Repr::Int32)
    }

    /// Puts a boxed operand in a register that the instruction is about to clobber.
    pub(super) fn boxed_in(&mut self, value: ValueId, register: Gpr) {
        match self.constant_bits(value, Repr::Boxed) {
            Some(bits) => self.load_bits(register, bits),
            None => _ = self.read(value, OperandConstraint::FixedReg(fixed(register))),
        }
    }

    /// The same for a double.
    pub(super) fn double_in(&mut self, value: ValueId, register: Xmm) {
        match self.constant_bits(value, Repr::Float64) {
            Some(bits) => self.load_float_bits(register, bits),
            None => {
                _ = self
                    .read(value, OperandConstraint::FixedReg(PReg::new(register.0.into(), RegClass::Float)))
            }
        }
    }

    /// A register or a spill slot. The value is not a constant.
    pub(super) fn anywhere(&mut self, value: ValueId) -> Rm {
        let register = self.virtual_of(value);
        self.virtual_anywhere(register)
    }

    /// The same for a virtual register, which need not stand for a value of the graph.
    pub(super) fn virtual_anywhere(&mut self, register: VReg) -> Rm {
        let allocation = self.ask(Operand::any_use(register));
        self.place(allocation)
    }

    pub(super) fn virtual_in_register(&mut self, register: VReg) -> u8 {
        number(self.ask(Operand::reg_use(register)))
    }

    pub(super) fn virtual_result(&mut self, register: VReg) -> Gpr {
        Gpr(number(self.ask(Operand::reg_def(register))))
    }

    pub(super) fn int_source(&mut self, value: ValueId) -> Source {
        let home = self.plan.home(value);
        match self.constant_int(value) {
            Some(int) => Source::Immediate(int),
            None if self.plan.is_folded(home) => Source::Place(self.length_field(home).into()),
            None => Source::Place(self.anywhere(value)),
        }
    }

    pub(super) fn alu(&mut self, op: Alu, width: Width, left: Gpr, right: Source) {
        match right {
            Source::Place(place) => self.asm.alu(op, width, left, place),
            Source::Immediate(int) => self.asm.alu_imm(op, width, left, int),
        }
    }

    pub(super) fn xmm(&mut self, value: ValueId, repr: Repr) -> Xmm {
        match self.constant_bits(value, repr) {
            Some(bits) => {
                let temporary = self.float_temporary();
                self.load_float_bits(temporary, bits);
                temporary
            }
            None => Xmm(number(self.read(value, OperandConstraint::Reg))),
        }
    }

    pub(super) fn float_source(&mut self, value: ValueId, repr: Repr) -> Rm {
        match self.constant_bits(value, repr) {
            Some(bits) => self.literal(bits),
            None => self.anywhere(value),
        }
    }

    fn define(&mut self, id: ValueId, constraint: OperandConstraint, position: OperandPos) -> u8 {
        let register = self.virtual_of(id);
        number(self.ask(Operand::new(register, constraint, OperandKind::Def, position)))
    }

    /// It may be an operand's register, or one that an exit reads. So write it last.
    pub(super) fn result(&mut self, id: ValueId) -> Gpr {
        Gpr(self.define(id, OperandConstraint::Reg, OperandPos::Late))
    }

    /// It is no other operand's register, so it can be written at any time.
    pub(super) fn early_result(&mut self, id: ValueId) -> Gpr {
        Gpr(self.define(id, OperandConstraint::Reg, OperandPos::Early))
    }

    pub(super) fn float_result(&mut self, id: ValueId) -> Xmm {
        Xmm(self.result(id).0)
    }

    /// The result, which starts as a copy of the operand.
    pub(super) fn overwriting(&mut self, id: ValueId, operand: ValueId) -> u8 {
        let repr = self.graph.repr(id);
        let Some(bits) = self.constant_bits(operand, repr) else {
            self.read(operand, OperandConstraint::Reg);
            return self.define(id, OperandConstraint::Reuse(self.operands - 1), OperandPos::Late);
        };
        let result = self.early_result(id);
        match class_of(repr) {
            RegClass::Float => self.load_float_bits(Xmm(result.0), bits),
            _ => self.load_bits(result, bits),
        }
        result.0
    }

    /// Says that a call leaves its result in the first register of its class, and changes these others.
    pub(super) fn call_result(&mut self, result: VReg, mut clobbers: PRegSet) {
        let register = PReg::new(0, result.class());
        self.ask(Operand::reg_fixed_def(result, register));
        clobbers.remove(register);
        self.clobber(clobbers);
    }

    pub(super) fn temporary(&mut self) -> Gpr {
        let register = self.new_virtual(RegClass::Int, Content::Nothing);
        Gpr(number(self.ask(Operand::reg_temp(register))))
    }

    pub(super) fn float_temporary(&mut self) -> Xmm {
        let register = self.new_virtual(RegClass::Float, Content::Nothing);
        Xmm(number(self.ask(Operand::reg_temp(register))))
    }

    /// Keeps every operand out of this register.
    pub(super) fn reserve(&mut self, register: Gpr, content: Content) -> VReg {
        let holder = match content {
            Content::Value(id) => self.virtual_of(id),
            _ => self.new_virtual(RegClass::Int, content),
        };
        self.ask(Operand::reg_fixed_def_at_start(holder, fixed(register)));
        holder
    }

    /// Leaves the flags alone.
    pub(super) fn load_bits(&mut self, to: Gpr, bits: u64) {
        let near =
            |base: u64| i32::try_from(bits.wrapping_sub(base) as i64).ok().filter(|_| bits > u32::MAX.into());
        match (near(layout::NUMBER_TAG), near(self.linked.realm_address as u64)) {
            (Some(offset), _) => self.asm.lea(W64, to, crate::native::x64::registers::NUMBER_TAG.at(offset)),
            (_, Some(offset)) => self.asm.lea(W64, to, REALM.at(offset)),
            _ => self.asm.mov_imm(to, bits),
        }
    }

    pub(super) fn load_float_bits(&mut self, to: Xmm, bits: u64) {
        match bits {
            0 => self.asm.sse(Sse::XOR, to, to),
            _ => self.asm.sse(Sse::LOAD, to, Rm::Literal(bits)),
        }
    }

    /// Memory at a fixed address. It takes the scratch register unless it is near the realm.
    pub(super) fn absolute(&mut self, address: usize) -> Mem {
        match i32::try_from(address.wrapping_sub(self.linked.realm_address) as isize) {
            Ok(offset) => REALM.at(offset),
            Err(_) => {
                self.asm.mov_imm(SCRATCH, address as u64);
                SCRATCH.at(0)
            }
        }
    }

    /// A field of the thing that a boxed operand points to. It leaves the scratch register alone.
    pub(super) fn field(&mut self, value: ValueId, offset: i32) -> Mem {
        let from_realm =
            |bits: u64| bits.wrapping_sub(self.linked.realm_address as u64) as i64 + i64::from(offset);
        let pointer =
            self.constant_bits(value, Repr::Boxed).filter(|bits| bits & layout::NOT_POINTER_MASK == 0);
        match pointer.and_then(|bits| i32::try_from(from_realm(bits)).ok()) {
            Some(near) => REALM.at(near),
            None => self.boxed(value).at(offset),
        }
    }

    /// A boxed operand that is to be stored: an immediate if it is small enough, else a register.
    pub(super) fn storable(&mut self, value: ValueId) -> Source {
        match self.constant_bits(value, Repr::Boxed).map(i32::try_from) {
            Some(Ok(small)) => Source::Immediate(small),
            _ => Source::Place(self.boxed(value).into()),
        }
    }

    /// Stores a register or an immediate.
    pub(super) fn store(&mut self, width: Width, to: Mem, source: Source) {
        match source {
            Source::Immediate(int) => self.asm.store_imm(width, to, int),
            Source::Place(Rm::Register(register)) => self.asm.store(width, to, Gpr(register)),
            Source::Place(place) => {
                self.asm.mov(W64, SCRATCH, place);
                self.asm.store(width, to, SCRATCH);
            }
        }
    }
}
