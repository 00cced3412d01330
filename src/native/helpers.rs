//! The Rust functions that native code calls. Those for generic operations are in `generic.rs`.
//!
//! Values come and go as bits. An argument is borrowed and a result is owned, unless a comment says
//! otherwise. Only the functions for a generic operation or a poll may free anything.

use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{ptr, slice};

use smallvec::SmallVec;

use super::linked::Site;
use super::machine::Unwinding;
use super::{Machine, Unit, exit, generic};
use crate::bytecode::Local;
use crate::ir::Graph;
use crate::ir::machine_code::{Helper, THREW};
use crate::runtime::{Intrinsic, Realm, Throw, Value, layout, math as library, number};

pub fn address(helper: Helper) -> u64 {
    let function = match helper {
        Helper::Operate => generic::operate as *const (),
        Helper::OperateRarely => generic::operate_rarely as *const (),
        Helper::GetProperty => generic::get_property as *const (),
        Helper::Call => generic::call as *const (),
        Helper::Construct => generic::construct as *const (),
        Helper::NewArray => new_array as *const (),
        Helper::NewClosure => new_closure as *const (),
        Helper::NewHoles => new_holes as *const (),
        Helper::MakeArguments => make_arguments as *const (),
        Helper::Throw => throw as *const (),
        Helper::IsCatchable => is_catchable as *const (),
        Helper::Catch => catch as *const (),
        Helper::Poll => poll as *const (),
        Helper::CheckInterrupt => check_interrupt as *const (),
        Helper::HandOverAside => hand_over_aside as *const (),
        Helper::Replenish => replenish as *const (),
        Helper::GrowSlots => grow_slots as *const (),
        Helper::GrowElements => grow_elements as *const (),
        Helper::Flatten => flatten as *const (),
        Helper::StringsEqual => strings_equal as *const (),
        Helper::Truncate => truncate as *const (),
        Helper::Remainder => remainder as *const (),
        Helper::Math => math as *const (),
        Helper::Leave => exit::leave as *const (),
    };
    function.expose_provenance() as u64
}

/// # Safety
/// The bits are a live value.
pub unsafe fn borrow(bits: u64) -> ManuallyDrop<Value> {
    // SAFETY: it is never dropped, so it needs no count.
    ManuallyDrop::new(unsafe { Value::from_bits(bits) })
}

#[inline(always)]
pub fn to_native(machine: &Machine, body: impl FnOnce() -> Result<Value, Throw>) -> u64 {
    machine.unwinding.set(Some(match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(value)) => return value.into_bits(),
        Ok(Err(throw)) => Unwinding::Throw(throw),
        Err(panic) => Unwinding::Panic(panic),
    }));
    THREW
}

pub unsafe extern "C" fn new_array(site: &Site, elements: *mut Value, realm: &Realm) -> u64 {
    let elements = ptr::slice_from_raw_parts_mut(elements, site.operands);
    // SAFETY: the caller has stored that many owned values. The new array keeps them from being freed.
    unsafe {
        let array = realm.new_array(&*elements);
        elements.drop_in_place();
        Value::from(array).into_bits()
    }
}

pub unsafe extern "C" fn new_holes(_: &Site, length: *mut Value, realm: &Realm) -> u64 {
    // SAFETY: the caller has stored the operand, which is a number.
    Value::from(realm.new_holes(unsafe { &*length })).into_bits()
}

pub unsafe extern "C" fn new_closure(site: &Site, cells: *mut Value, realm: &Realm) -> u64 {
    // SAFETY: the caller has stored that many owned values.
    let cells = (0..site.operands).map(|index| unsafe { cells.add(index).read() });
    Value::from(realm.new_closure_owning(&site.code, cells)).into_bits()
}

/// The last entry slots of a function that has an arguments object, when native code called it.
#[repr(C)]
pub struct DeferredArguments {
    /// Owned by the frame. When Rust is the caller it is always there, and the other fields are not.
    object: Option<Value>,
    /// The callee, `this`, `new.target` and the arguments, as the caller stored them.
    slots: *const Value,
    count: u32,
}

/// Makes the arguments object unless it has been made, and lends it.
pub unsafe extern "C" fn make_arguments(unit: &Unit, deferred: u64, _: u64) -> u64 {
    let deferred = ptr::with_exposed_provenance_mut::<DeferredArguments>(deferred as usize);
    let (first, function) = (Local::FIRST_PARAMETER.index(), unit.graph.function_of(Graph::root()));
    // SAFETY: the entry filled in the fields, and the caller's slots last as long as the call.
    unsafe {
        if let Some(object) = &(*deferred).object {
            return object.bits();
        }
        let slots = slice::from_raw_parts((*deferred).slots, first + (*deferred).count as usize);
        let callee = slots[0].as_object().expect("a callee is a function");
        let list = unit.realm().new_argument_list(function, callee, &slots[first..]);
        (*deferred).object.insert(list.into()).bits()
    }
}

/// Takes over the exception.
pub unsafe extern "C" fn throw(unit: &Unit, exception: u64, site: u64) -> u64 {
    // SAFETY: `throw` consumes its operand, and passes the address of its site.
    let (exception, site) =
        unsafe { (Value::from_bits(exception), &*ptr::with_exposed_provenance::<Site>(site as usize)) };
    to_native(&unit.linked.machine, || Err(Throw::exception(exception).at(&site.code, site.pc)))
}

pub extern "C" fn is_catchable(unit: &Unit, _: u64, _: u64) -> u64 {
    let unwinding = unit.linked.machine.unwinding.take();
    let catchable = matches!(&unwinding, Some(Unwinding::Throw(throw)) if throw.catchable().is_some());
    unit.linked.machine.unwinding.set(unwinding);
    catchable.into()
}

pub extern "C" fn catch(unit: &Unit, _: u64, _: u64) -> u64 {
    let Some(Unwinding::Throw(throw)) = unit.linked.machine.unwinding.take() else {
        unreachable!("a handler is entered with an exception")
    };
    throw.catchable().cloned().unwrap_or_default().into_bits()
}

pub extern "C" fn poll(unit: &Unit, _: u64, _: u64) -> u64 {
    unit.linked.machine.aside.free();
    to_native(&unit.linked.machine, || unit.realm().poll().map(|()| Value::UNDEFINED))
}

pub extern "C" fn check_interrupt(unit: &Unit, _: u64, _: u64) -> u64 {
    to_native(&unit.linked.machine, || unit.realm().check_interrupt().map(|()| Value::UNDEFINED))
}

pub extern "C" fn hand_over_aside(unit: &Unit, _: u64, _: u64) -> u64 {
    unit.linked.machine.aside.hand_over(unit.realm());
    0
}

pub extern "C" fn replenish(_: &Unit, size: u64, _: u64) -> u64 {
    layout::replenish(size as usize);
    0
}

pub unsafe extern "C" fn grow_slots(_: &Unit, object: u64, _: u64) -> u64 {
    // SAFETY: it is an operand.
    unsafe { borrow(object) }.as_object().inspect(|object| object.reserve_slots(object.slot_capacity() + 1));
    0
}

pub unsafe extern "C" fn grow_elements(_: &Unit, array: u64, _: u64) -> u64 {
    // SAFETY: it is an operand.
    unsafe { borrow(array) }.as_object().inspect(|array| array.reserve_dense(array.dense_length() + 1));
    0
}

/// Gives the address of the units. A rope may be the last owner of a string that native code has
/// borrowed, so its halves are kept until the next safe point.
pub unsafe extern "C" fn flatten(unit: &Unit, string: u64, _: u64) -> u64 {
    // SAFETY: it is an operand.
    let string = unsafe { borrow(string) };
    let string = string.as_string().expect("the operand is a string");
    let halves: SmallVec<[Value; 2]> = string.halves().into_iter().flatten().map(Value::from).collect();
    let units = string.units().as_ptr().expose_provenance();
    unit.realm().defer_releases(halves.into_iter());
    unit.realm().notice_growth();
    units as u64
}

pub unsafe extern "C" fn strings_equal(unit: &Unit, left: u64, right: u64) -> u64 {
    // SAFETY: both are operands, and strings.
    unsafe {
        flatten(unit, left, 0);
        flatten(unit, right, 0);
        borrow(left).strictly_equals(&borrow(right)).into()
    }
}

pub extern "C" fn truncate(_: &Unit, bits: u64, _: u64) -> u64 {
    number::to_uint32(f64::from_bits(bits)).into()
}

pub extern "C" fn remainder(left: f64, right: f64) -> f64 {
    // The general method works a bit at a time, and most operands are whole.
    let (dividend, divisor) = (left as i64, right as i64);
    let is_whole = |int: i64, number: f64| int as f64 == number && int.unsigned_abs() < 1 << 62;
    if divisor != 0 && is_whole(dividend, left) && is_whole(divisor, right) {
        return ((dividend % divisor) as f64).copysign(left);
    }
    without_payload(library::remainder(left, right))
}

fn without_payload(number: f64) -> f64 {
    // It tests the bits, since LLVM takes one NaN for another.
    let is_nan = number.to_bits() << 1 > f64::INFINITY.to_bits() << 1;
    f64::from_bits(if is_nan { layout::CANONICAL_NAN } else { number.to_bits() })
}

pub extern "C" fn math(intrinsic: Intrinsic, first: f64, second: f64) -> f64 {
    // A library may treat a signalling NaN differently.
    without_payload(intrinsic.compute(without_payload(first), without_payload(second)))
}
