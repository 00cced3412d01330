//! What each register is for.
//!
//! An int32 or a bool fills its register's low half, and the high half is zero, so that an index needs
//! no extension. No register survives a call of JavaScript code.

use regalloc2::{MachineEnv, PReg, PRegSet, RegClass};

use super::encode::{Gpr, Xmm};

pub const RAX: Gpr = Gpr(0);
pub const RDX: Gpr = Gpr(2);
pub const RSP: Gpr = Gpr(4);
pub const RSI: Gpr = Gpr(6);
pub const RDI: Gpr = Gpr(7);

/// `rcx`. Any instruction may use it, and a shift finds its count there.
pub const SCRATCH: Gpr = Gpr(1);
pub const FLOAT_SCRATCH: Xmm = Xmm(15);
/// The address of the realm.
pub const REALM: Gpr = Gpr(13);
/// Holds `layout::NUMBER_TAG`.
pub const NUMBER_TAG: Gpr = Gpr(14);
/// Holds `layout::NOT_POINTER_MASK`.
pub const NOT_POINTER: Gpr = Gpr(15);

/// The allocatable registers that a Rust function may change.
pub const CALLER_SAVED: [u8; 8] = [0, 2, 6, 7, 8, 9, 10, 11];
const CALLEE_SAVED: [u8; 3] = [3, 5, 12];

fn general(numbers: &[u8]) -> PRegSet {
    numbers.iter().map(|number| PReg::new((*number).into(), RegClass::Int)).collect()
}

fn floats() -> PRegSet {
    (0..FLOAT_SCRATCH.0).map(|number| PReg::new(number.into(), RegClass::Float)).collect()
}

pub fn changed_by_rust() -> PRegSet {
    general(&CALLER_SAVED) | floats()
}

pub fn changed_by_javascript() -> PRegSet {
    changed_by_rust() | general(&CALLEE_SAVED)
}

pub fn machine() -> MachineEnv {
    let none = PRegSet::empty();
    MachineEnv {
        preferred_regs_by_class: [general(&CALLER_SAVED), floats(), none],
        non_preferred_regs_by_class: [general(&CALLEE_SAVED), none, none],
        scratch_by_class: [
            Some(PReg::new(SCRATCH.0.into(), RegClass::Int)),
            Some(PReg::new(FLOAT_SCRATCH.0.into(), RegClass::Float)),
            None,
        ],
        fixed_stack_slots: Vec::new(),
    }
}
