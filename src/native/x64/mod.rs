//! All that depends on the processor, x86-64, and on System V's calling convention.
//!
//! `emit` lists operands for regalloc2, through `listing`, and then writes the bytes with `encode`.

mod emit;
mod encode;
mod faults;
mod listing;
#[cfg(test)]
mod processor_tests;
mod registers;

use super::{CompileError, Emitted, Unit};

pub fn is_supported() -> bool {
    std::arch::is_x86_feature_detected!("sse4.1")
}

pub(super) fn emit(unit: &Unit) -> Result<Emitted, CompileError> {
    let mut emitted = emit::emit(unit)?;
    if let Some(fault) = unit.options.fault {
        faults::plant(fault, &unit.graph, &mut emitted);
    }
    Ok(emitted)
}
