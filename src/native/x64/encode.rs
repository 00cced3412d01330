//! Instruction encoding, for operands whose form is known only once registers are allocated.
//!
//! `dynasm!` fixes each operand's form when Rust is compiled, and pads one that names a register by a
//! variable. So it gives us labels and fixed sequences, and the ModRM byte is written here.

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmError, DynasmLabelApi, VecAssembler, dynasm};

pub type Label = DynamicLabel;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gpr(pub u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Xmm(pub u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mem {
    base: Gpr,
    /// The register, and the logarithm of its scale.
    index: Option<(Gpr, u8)>,
    offset: i32,
}

impl Gpr {
    pub fn at(self, offset: i32) -> Mem {
        Mem { base: self, index: None, offset }
    }

    pub fn indexed(self, index: Gpr, scale: usize) -> Mem {
        Mem { base: self, index: Some((index, scale.ilog2() as u8)), offset: 0 }
    }
}

/// A register or a place in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rm {
    Register(u8),
    Memory(Mem),
    /// Sixteen bytes that start with these eight, kept after the code.
    Literal(u64),
}

impl From<Gpr> for Rm {
    fn from(register: Gpr) -> Rm {
        Rm::Register(register.0)
    }
}

impl From<Xmm> for Rm {
    fn from(register: Xmm) -> Rm {
        Rm::Register(register.0)
    }
}

impl From<Mem> for Rm {
    fn from(memory: Mem) -> Rm {
        Rm::Memory(memory)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    W8,
    W16,
    W32,
    W64,
}

/// Condition codes, in the processor's order: flipping the low bit gives the opposite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cc(u8);

impl Cc {
    pub const OVERFLOW: Cc = Cc(0);
    pub const BELOW: Cc = Cc(2);
    pub const ABOVE_OR_EQUAL: Cc = Cc(3);
    pub const EQUAL: Cc = Cc(4);
    pub const NOT_EQUAL: Cc = Cc(5);
    pub const ZERO: Cc = Cc::EQUAL;
    pub const NOT_ZERO: Cc = Cc::NOT_EQUAL;
    pub const BELOW_OR_EQUAL: Cc = Cc(6);
    pub const ABOVE: Cc = Cc(7);
    pub const SIGN: Cc = Cc(8);
    pub const NO_SIGN: Cc = Cc(9);
    pub const UNORDERED: Cc = Cc(10);
    pub const LESS: Cc = Cc(12);
    pub const GREATER_OR_EQUAL: Cc = Cc(13);
    pub const LESS_OR_EQUAL: Cc = Cc(14);
    pub const GREATER: Cc = Cc(15);

    /// This condition if `truth`, else its opposite.
    pub fn is(self, truth: bool) -> Cc {
        Cc(self.0 ^ u8::from(!truth))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    RightThroughCarry = 3,
    Left = 4,
    Right = 5,
    RightSigned = 7,
}

/// An SSE instruction: its prefix, or zero, and the byte after `0f`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sse(u8, u8);

impl Sse {
    pub const LOAD: Sse = Sse(0xf2, 0x10);
    /// Writes its register to its other operand.
    pub const STORE: Sse = Sse(0xf2, 0x11);
    pub const COPY: Sse = Sse(0, 0x28);
    pub const COMPARE: Sse = Sse(0x66, 0x2e);
    pub const SQRT: Sse = Sse(0xf2, 0x51);
    pub const AND: Sse = Sse(0, 0x54);
    pub const OR: Sse = Sse(0, 0x56);
    pub const XOR: Sse = Sse(0, 0x57);
    pub const ADD: Sse = Sse(0xf2, 0x58);
    pub const MUL: Sse = Sse(0xf2, 0x59);
    /// To the other precision.
    pub const CONVERT: Sse = Sse(0xf2, 0x5a);
    pub const SUB: Sse = Sse(0xf2, 0x5c);
    pub const MIN: Sse = Sse(0xf2, 0x5d);
    pub const DIV: Sse = Sse(0xf2, 0x5e);
    pub const MAX: Sse = Sse(0xf2, 0x5f);

    /// The single-precision twin of a double-precision instruction, if `single`.
    pub fn single_if(self, single: bool) -> Sse {
        match self {
            Sse(0xf2, opcode) if single => Sse(0xf3, opcode),
            Sse(0x66, opcode) if single => Sse(0, opcode),
            _ => self,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Rounding {
    Nearest = 8,
    Down = 9,
    Up = 10,
    TowardZero = 11,
}

pub struct Assembler {
    pub ops: VecAssembler<X64Relocation>,
    /// Where the displacement of each use of a literal ends.
    literals: Vec<(usize, u64)>,
}

macro_rules! jump_on {
    ($ops:expr, $cc:expr, $size:ident, $label:expr, $($code:literal $mnemonic:ident)*) => {
        match $cc.0 {
            $($code => dynasm!($ops; .arch x64; $mnemonic $size =>$label),)*
            _ => dynasm!($ops; .arch x64; jg $size =>$label),
        }
    };
    ($ops:expr, $cc:expr, $size:ident, $label:expr) => {
        jump_on!($ops, $cc, $size, $label, 0 jo 1 jno 2 jb 3 jae 4 je 5 jne 6 jbe 7 ja 8 js 9 jns 10 jp 11 jnp 12 jl 13 jge 14 jle)
    };
}

impl Assembler {
    pub fn new() -> Assembler {
        Assembler { ops: VecAssembler::new(0), literals: Vec::new() }
    }

    pub fn offset(&self) -> usize {
        self.ops.offset().0
    }

    /// The code, then the literals. It runs at any address that is a multiple of 64.
    pub fn finish(self) -> Result<Vec<u8>, DynasmError> {
        let mut bytes = self.ops.finalize()?;
        bytes.resize(bytes.len().next_multiple_of(16), 0xcc);
        let mut placed = rustc_hash::FxHashMap::default();
        for (end, bits) in self.literals {
            let home = *placed.entry(bits).or_insert_with(|| {
                bytes.extend(u128::from(bits).to_le_bytes());
                bytes.len() - 16
            });
            bytes[end - 4..end].copy_from_slice(&((home - end) as u32).to_le_bytes());
        }
        Ok(bytes)
    }

    pub fn label(&mut self) -> Label {
        self.ops.new_dynamic_label()
    }

    pub fn bind(&mut self, label: Label) {
        self.ops.dynamic_label(label);
    }

    pub fn jump(&mut self, label: Label) {
        dynasm!(self.ops; .arch x64; jmp =>label);
    }

    pub fn jump_if(&mut self, cc: Cc, label: Label) {
        jump_on!(self.ops, cc, DWORD, label);
    }

    /// Skips what `body` emits, which is under 128 bytes, if the condition holds.
    pub fn unless(&mut self, cc: Cc, body: impl FnOnce(&mut Assembler)) {
        let after = self.label();
        jump_on!(self.ops, cc, BYTE, after);
        body(self);
        self.bind(after);
    }

    pub fn call(&mut self, label: Label) {
        dynasm!(self.ops; .arch x64; call =>label);
    }

    pub fn call_indirect(&mut self, target: impl Into<Rm>) {
        self.encode(0, Width::W32, &[0xff], 2, target.into());
    }

    pub fn push(&mut self, source: impl Into<Rm>) {
        self.encode(0, Width::W32, &[0xff], 6, source.into());
    }

    /// Pads with the fewest no-ops.
    pub fn align(&mut self, boundary: usize) {
        const NO_OPS: [&[u8]; 8] = [
            &[0x90],
            &[0x66, 0x90],
            &[0x0f, 0x1f, 0],
            &[0x0f, 0x1f, 0x40, 0],
            &[0x0f, 0x1f, 0x44, 0, 0],
            &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
            &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
            &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        ];
        while let gap @ 1.. = self.offset().next_multiple_of(boundary) - self.offset() {
            self.ops.extend(NO_OPS[gap.min(NO_OPS.len()) - 1]);
        }
    }

    /// `register` is a register's number, or an extension of the opcode.
    fn encode(&mut self, prefix: u8, width: Width, opcode: &[u8], register: u8, other: Rm) {
        let (base, index) = match other {
            Rm::Register(number) => (number, 0),
            Rm::Memory(memory) => (memory.base.0, memory.index.map_or(0, |(index, _)| index.0)),
            Rm::Literal(_) => (0, 0),
        };
        match (prefix, width) {
            (_, Width::W16) => self.ops.push(0x66),
            (0, _) => {}
            _ => self.ops.push(prefix),
        }
        let rex = u8::from(width == Width::W64) << 3 | register >> 3 << 2 | index >> 3 << 1 | base >> 3;
        // Without the prefix, byte registers 4 to 7 are the high halves of the first four.
        if rex != 0 || width == Width::W8 && (register >= 4 || matches!(other, Rm::Register(4..))) {
            self.ops.push(0x40 | rex);
        }
        self.ops.extend(opcode);
        let (register, base) = ((register & 7) << 3, base & 7);
        match other {
            Rm::Register(_) => self.ops.push(0xc0 | register | base),
            Rm::Literal(bits) => {
                self.ops.extend([register | 5, 0, 0, 0, 0]);
                self.literals.push((self.offset(), bits));
            }
            Rm::Memory(Mem { index, offset, .. }) => {
                let (mode, bytes) = match offset {
                    0 if base != 5 => (0, 0),
                    -128..128 => (0x40, 1),
                    _ => (0x80, 4),
                };
                match index {
                    Some((index, scale)) => {
                        self.ops.extend([mode | register | 4, scale << 6 | (index.0 & 7) << 3 | base])
                    }
                    None if base == 4 => self.ops.extend([mode | register | 4, 0x24]),
                    None => self.ops.push(mode | register | base),
                }
                self.ops.extend(&offset.to_le_bytes()[..bytes]);
            }
        }
    }

    /// For the many opcodes whose byte form is one less.
    fn sized(&mut self, width: Width, opcode: u8, register: u8, other: Rm) {
        self.encode(0, width, &[opcode - u8::from(width == Width::W8)], register, other);
    }

    pub fn mov(&mut self, width: Width, to: Gpr, from: impl Into<Rm>) {
        self.sized(width, 0x8b, to.0, from.into());
    }

    /// Leaves the flags alone.
    pub fn mov_imm(&mut self, to: Gpr, bits: u64) {
        let width = if u32::try_from(bits).is_ok() { 4 } else { 8 };
        let rex = width & 8 | to.0 >> 3;
        self.ops.extend((rex != 0).then_some(0x40 | rex));
        self.ops.push(0xb8 | to.0 & 7);
        self.ops.extend(&bits.to_le_bytes()[..width.into()]);
    }

    /// Loads `bytes` bytes into the low half of a register.
    pub fn load_extended(&mut self, to: Gpr, from: impl Into<Rm>, bytes: usize, signed: bool) {
        let opcode = if signed { 0xbe } else { 0xb6 };
        match bytes {
            1 => self.encode(0, Width::W8, &[0x0f, opcode], to.0, from.into()),
            2 => self.encode(0, Width::W32, &[0x0f, opcode + 1], to.0, from.into()),
            _ => self.mov(Width::W32, to, from),
        }
    }

    pub fn sign_extend(&mut self, to: Gpr, from: impl Into<Rm>) {
        self.encode(0, Width::W64, &[0x63], to.0, from.into());
    }

    pub fn store(&mut self, width: Width, to: Mem, from: Gpr) {
        self.sized(width, 0x89, from.0, to.into());
    }

    pub fn store_imm(&mut self, width: Width, to: Mem, immediate: i32) {
        self.sized(width, 0xc7, 0, to.into());
        self.ops.extend(&immediate.to_le_bytes()[..(1 << width as usize).min(4)]);
    }

    pub fn prefetch(&mut self, address: Mem) {
        self.encode(0, Width::W32, &[0x0f, 0x18], 1, address.into());
    }

    pub fn lea(&mut self, width: Width, to: Gpr, address: Mem) {
        self.encode(0, width, &[0x8d], to.0, address.into());
    }

    pub fn alu(&mut self, op: Alu, width: Width, left: Gpr, right: impl Into<Rm>) {
        self.sized(width, (op as u8) << 3 | 3, left.0, right.into());
    }

    /// The width is not 16.
    pub fn alu_imm(&mut self, op: Alu, width: Width, left: impl Into<Rm>, immediate: i32) {
        let (opcode, bytes) = match (width, immediate) {
            (Width::W8, _) => (0x80, 1),
            (_, -128..128) => (0x83, 1),
            _ => (0x81, 4),
        };
        self.encode(0, width, &[opcode], op as u8, left.into());
        self.ops.extend(&immediate.to_le_bytes()[..bytes]);
    }

    pub fn test(&mut self, width: Width, left: Gpr, right: Gpr) {
        self.sized(width, 0x85, left.0, right.into());
    }

    pub fn test_imm(&mut self, width: Width, left: Gpr, mask: i32) {
        self.sized(width, 0xf7, 0, left.into());
        self.ops.push_i32(mask);
    }

    pub fn test_byte(&mut self, byte: Mem, mask: u8) {
        self.sized(Width::W8, 0xf7, 0, byte.into());
        self.ops.push(mask);
    }

    pub fn neg(&mut self, register: Gpr) {
        self.sized(Width::W32, 0xf7, 3, register.into());
    }

    /// Divides `eax`, leaving the quotient there and the remainder in `edx`.
    pub fn divide(&mut self, divisor: Gpr) {
        dynasm!(self.ops; .arch x64; cdq);
        self.sized(Width::W32, 0xf7, 7, divisor.into());
    }

    pub fn mul(&mut self, width: Width, left: Gpr, right: impl Into<Rm>) {
        self.encode(0, width, &[0x0f, 0xaf], left.0, right.into());
    }

    pub fn mul_imm(&mut self, to: Gpr, left: impl Into<Rm>, immediate: i32) {
        self.encode(0, Width::W32, &[0x69], to.0, left.into());
        self.ops.push_i32(immediate);
    }

    pub fn shift_imm(&mut self, shift: Shift, width: Width, register: Gpr, count: u8) {
        self.sized(width, 0xc1, shift as u8, register.into());
        self.ops.push(count);
    }

    pub fn shift_by_cl(&mut self, shift: Shift, width: Width, register: Gpr) {
        self.sized(width, 0xd3, shift as u8, register.into());
    }

    pub fn highest_bit(&mut self, to: Gpr, from: Gpr) {
        self.encode(0, Width::W32, &[0x0f, 0xbd], to.0, from.into());
    }

    pub fn mov_if(&mut self, cc: Cc, to: Gpr, from: impl Into<Rm>) {
        self.encode(0, Width::W32, &[0x0f, 0x40 | cc.0], to.0, from.into());
    }

    /// Sets the whole register to 1 or 0.
    pub fn set_if(&mut self, cc: Cc, to: Gpr) {
        self.encode(0, Width::W8, &[0x0f, 0x90 | cc.0], 0, to.into());
        self.load_extended(to, to, 1, false);
    }

    pub fn sse(&mut self, Sse(prefix, opcode): Sse, register: Xmm, other: impl Into<Rm>) {
        self.encode(prefix, Width::W32, &[0x0f, opcode], register.0, other.into());
    }

    pub fn round(&mut self, rounding: Rounding, to: Xmm, from: Xmm) {
        self.encode(0x66, Width::W32, &[0x0f, 0x3a, 0x0b], to.0, from.into());
        self.ops.push(rounding as u8);
    }

    /// Makes `left` all ones if it is greater than `right` or they are unordered, else zero.
    pub fn mask_if_greater(&mut self, left: Xmm, right: Xmm) {
        self.encode(0xf2, Width::W32, &[0x0f, 0xc2], left.0, right.into());
        self.ops.push(6);
    }

    pub fn int_to_float(&mut self, width: Width, single: bool, to: Xmm, from: impl Into<Rm>) {
        // The conversion keeps the register's high half, and would wait for whatever last wrote it.
        self.sse(Sse::XOR, to, to);
        self.encode(if single { 0xf3 } else { 0xf2 }, width, &[0x0f, 0x2a], to.0, from.into());
    }

    /// Rounds toward zero. Out of range, it gives the least integer of the width.
    pub fn float_to_int(&mut self, width: Width, single: bool, to: Gpr, from: Xmm) {
        self.encode(if single { 0xf3 } else { 0xf2 }, width, &[0x0f, 0x2c], to.0, from.into());
    }

    pub fn bits_to_xmm(&mut self, to: Xmm, from: Gpr) {
        self.encode(0x66, Width::W64, &[0x0f, 0x6e], to.0, from.into());
    }

    pub fn bits_from_xmm(&mut self, to: Gpr, from: Xmm) {
        self.encode(0x66, Width::W64, &[0x0f, 0x7e], from.0, to.into());
    }
}
