//! The helpers that carry out a generic operation.
//!
//! Each site has the function for its own operation, which tries the usual case before the runtime's whole rule.

use std::cmp::Ordering;
use std::{ptr, slice};

use super::Unit;
use super::helpers::to_native;
use super::linked::Site;
use crate::bytecode::{Local, Operation};
use crate::runtime::{CacheEntry, Intent, Invocation, Object, Realm, Throw, Value};

const CACHED_SHAPES: usize = 64;

/// Gives the result's bits, as the helpers do.
pub type Performer = fn(&Site, &[Value], &Realm) -> u64;

pub fn performer(operation: Operation) -> Performer {
    /// `$usual` gives `None` to decline. It runs no script, and cannot fail.
    macro_rules! usually {
        (|$site:pat_param, $realm:pat_param, $operands:pat_param| $usual:expr) => {
            |site, operands, realm| {
                site.machine.aside.free();
                if !realm.needs_attention()
                    && let ($site, $realm, $operands) = (site, realm, operands)
                    && let Some(result) = $usual
                {
                    return Value::into_bits(result);
                }
                run(site, operands, realm)
            }
        };
    }
    match operation {
        Operation::GetElement => usually!(|_, realm, [base, key]| realm.try_get_element(base, key)),
        Operation::SetProperty(_) => usually!(|site, _, [base, value]| store(site, base, value)),
        Operation::Add => usually!(|_, _, [left, right]| join(left, right)),
        Operation::Less => usually!(|_, _, [left, right]| order(left, right, Ordering::is_lt)),
        Operation::LessOrEqual => usually!(|_, _, [left, right]| order(left, right, Ordering::is_le)),
        Operation::Greater => usually!(|_, _, [left, right]| order(left, right, Ordering::is_gt)),
        Operation::GreaterOrEqual => usually!(|_, _, [left, right]| order(left, right, Ordering::is_ge)),
        _ => run,
    }
}

#[inline(always)]
fn store(site: &Site, base: &Value, value: &Value) -> Option<Value> {
    site.code.site(site.pc).cached_store(base.as_object()?, value).then_some(Value::UNDEFINED)
}

#[inline(always)]
fn join(left: &Value, right: &Value) -> Option<Value> {
    left.as_string()?.concat(right.as_string()?).map(Value::from)
}

#[inline(always)]
fn order(left: &Value, right: &Value, holds: fn(Ordering) -> bool) -> Option<Value> {
    Some(holds(left.as_string()?.units().cmp(right.as_string()?.units())).into())
}

/// A safe point, inside the site's inlined frames.
#[inline(always)]
fn at_site(site: &Site, realm: &Realm, body: impl FnOnce() -> Result<Value, Throw>) -> u64 {
    site.machine.aside.free();
    realm.depth.update(|depth| depth + site.inlined_frames);
    let (code, pc) = &site.position;
    let result = to_native(&site.machine, || body().map_err(|throw| throw.raised_at(code, *pc)));
    realm.depth.update(|depth| depth - site.inlined_frames);
    result
}

#[inline(never)]
fn run(site: &Site, operands: &[Value], realm: &Realm) -> u64 {
    at_site(site, realm, || realm.operate(&site.code, site.pc, site.operation, operands))
}

pub unsafe extern "C" fn operate(site: &Site, operands: *mut Value, realm: &Realm) -> u64 {
    // SAFETY: the caller has stored that many live values.
    (site.performer)(site, unsafe { slice::from_raw_parts(operands, site.operands) }, realm)
}

pub unsafe extern "C" fn operate_rarely(unit: &Unit, site: u64, operands: u64) -> u64 {
    // SAFETY: those are the addresses of a site and of its operands.
    unsafe {
        operate(
            &*ptr::with_exposed_provenance(site as usize),
            ptr::with_exposed_provenance_mut(operands as usize),
            unit.realm(),
        )
    }
}

/// `GetProperty` is generic where it has seen many shapes, so it gets a cache with room for many.
pub unsafe extern "C" fn get_property(site: &Site, base: *mut Value, realm: &Realm) -> u64 {
    // SAFETY: the caller has stored the operand.
    let base = unsafe { &*base };
    if let Some(object) = base.as_object()
        && let Some(Some(entry)) = site.cache.borrow().get(cache_index(object))
        && let Some(value) = entry.load(object)
    {
        return value.into_bits();
    }
    get_and_remember(site, base, realm)
}

#[inline]
fn cache_index(object: &Object) -> usize {
    (object.shape_address().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) % CACHED_SHAPES
}

#[inline(never)]
fn get_and_remember(site: &Site, base: &Value, realm: &Realm) -> u64 {
    let result = run(site, slice::from_ref(base), realm);
    if let (Some(object), Operation::GetProperty(name)) = (base.as_object(), site.operation) {
        let mut cache = site.cache.borrow_mut();
        cache.resize(CACHED_SHAPES, None);
        let place = &mut cache[cache_index(object)];
        // The first shape keeps its place, since two that took turns would each cost a plan every time.
        if place.as_ref().is_none_or(|entry| object.has_shape(&entry.shape) && entry.holder(object).is_none())
        {
            *place = CacheEntry::plan(&object.shape(), site.code.key(name), Intent::Get);
        }
    }
    result
}

/// Gives the result, if the callee in these slots is a built-in that can be invoked in that way.
#[inline(always)]
fn invoke_built_in(site: &Site, slots: &[Value], realm: &Realm, constructs: bool) -> Option<u64> {
    let [callee, this, new_target, arguments @ ..] = slots else { return None };
    let callee = callee.as_object()?;
    let native = callee.native().filter(|native| native.is_constructor || !constructs)?;
    if let Some(usual_case) = native.usual_case.filter(|_| !constructs && !realm.needs_attention())
        && let Some(result) = usual_case(realm, this, arguments)
    {
        return Some(result.into_bits());
    }
    let invocation = Invocation { callee, this, new_target, arguments };
    Some(at_site(site, realm, || realm.invoke_built_in(&site.code, site.pc, native, &invocation, constructs)))
}

/// `Call`, from slots that were laid out for a native callee.
pub unsafe extern "C" fn call(site: &Site, slots: *mut Value, realm: &Realm) -> u64 {
    // SAFETY: there is a slot for each operand, and one for `new.target`. They are only put in another order.
    let slots = unsafe { slice::from_raw_parts_mut(slots, site.operands + 1) };
    invoke_built_in(site, slots, realm, false).unwrap_or_else(|| {
        slots.swap(Local::THIS.index(), Local::NEW_TARGET.index());
        slots.swap(Local::CALLEE.index(), Local::THIS.index());
        run(site, &slots[1..], realm)
    })
}

/// `Construct`, from the same.
pub unsafe extern "C" fn construct(site: &Site, slots: *mut Value, realm: &Realm) -> u64 {
    // SAFETY: there is one slot for each operand, and they are only put in the operation's order.
    let slots = unsafe { slice::from_raw_parts_mut(slots, site.operands) };
    invoke_built_in(site, slots, realm, true).unwrap_or_else(|| {
        slots.swap(Local::THIS.index(), Local::NEW_TARGET.index());
        slots[1..].rotate_left(2);
        run(site, slots, realm)
    })
}
