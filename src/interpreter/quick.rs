//! Quick paths for the commonest operations. Each one either does exactly what the runtime would, or
//! leaves the stack alone and says so.

use super::frame::Frame;
use super::observe;
use crate::bytecode::Operation;
use crate::runtime::{Code, Realm, Site, Value, math};

#[inline(always)]
pub fn attempt(realm: &Realm, code: &Code, site: &Site, operation: &Operation, frame: &mut Frame) -> bool {
    use Operation::*;
    let mut stack = Stack { realm, site, frame };
    match *operation {
        Add => stack.arithmetic(i32::checked_add, |left, right| left + right),
        Subtract => stack.arithmetic(i32::checked_sub, |left, right| left - right),
        // A zero product may be negative.
        Multiply => stack.arithmetic(
            |left, right| left.checked_mul(right).filter(|product| *product != 0),
            |left, right| left * right,
        ),
        Divide => stack.arithmetic(|_, _| None, |left, right| left / right),
        Remainder => {
            stack.arithmetic(|left, right| left.checked_rem(right).filter(|_| left >= 0), math::remainder)
        }
        Increment => stack.step(1),
        Decrement => stack.step(-1),
        BitAnd => stack.bitwise(|left, right| (left & right).into()),
        BitOr => stack.bitwise(|left, right| (left | right).into()),
        BitXor => stack.bitwise(|left, right| (left ^ right).into()),
        ShiftLeft => stack.bitwise(|left, right| left.wrapping_shl(right as u32).into()),
        ShiftRight => stack.bitwise(|left, right| left.wrapping_shr(right as u32).into()),
        ShiftRightUnsigned => stack.bitwise(|left, right| (left as u32).wrapping_shr(right as u32).into()),
        Less => stack.comparison(|left, right| left < right),
        LessOrEqual => stack.comparison(|left, right| left <= right),
        Greater => stack.comparison(|left, right| left > right),
        GreaterOrEqual => stack.comparison(|left, right| left >= right),
        Equal => stack.apply(|[left, right]| loosely_equal(left, right).map(Value::from)),
        NotEqual => stack.apply(|[left, right]| loosely_equal(left, right).map(|equal| (!equal).into())),
        StrictEqual => stack.apply(|[left, right]| Some(left.strictly_equals(right).into())),
        StrictNotEqual => stack.apply(|[left, right]| Some((!left.strictly_equals(right)).into())),
        Not => stack.apply(|[value]| Some((!value.is_truthy()).into())),

        ToNumber | ToNumeric => stack.keep(Value::is_number),
        ToThis => stack.keep(Value::is_object),
        ToKey => stack.keep(|value| !value.is_object()),
        CheckCoercible => stack.keep(|value| !value.is_nullish()),
        CheckInitialized(_) => stack.keep(|value| !value.is_uninitialized()),

        GetCell => stack.apply(|[cell]| Some(cell.as_cell()?.get())),
        SetCell => stack.store(|[cell, value]| cell.as_cell().map(|cell| cell.set(value.clone())).is_some()),
        GetGlobal(name) => stack.apply(|[]| code.global(realm, name).load()),
        SetGlobal(name) => stack.store(|[value]| code.global(realm, name).store(value)),
        GetProperty(name) => stack.apply(|[base]| {
            observe::class(site, base);
            realm.try_get_property(site, base, code.key(name))
        }),
        SetProperty(_) | InitProperty(_) => stack.store(|[base, value]| {
            observe::class(site, base);
            base.as_object().is_some_and(|object| site.cached_store(object, value))
        }),
        GetElement => stack.apply(|[base, key]| {
            observe::element(site, base, key, false);
            realm.try_get_element(base, key)
        }),
        SetElement => stack.store(|[base, key, value]| {
            observe::element(site, base, key, true);
            base.as_object().is_some_and(|object| realm.try_set_element(object, key, value))
        }),
        _ => false,
    }
}

/// `==`, where it needs no conversion.
#[inline(always)]
fn loosely_equal(left: &Value, right: &Value) -> Option<bool> {
    if left.is_nullish() || right.is_nullish() {
        return Some(left.is_nullish() && right.is_nullish());
    }
    let is_alike = left.is_number() && right.is_number() || left.is_object() && right.is_object();
    is_alike.then(|| left.strictly_equals(right))
}

struct Stack<'a, 'slots> {
    realm: &'a Realm,
    site: &'a Site,
    frame: &'a mut Frame<'slots>,
}

impl Stack<'_, '_> {
    /// Profiles and pops the operands, if `action` could deal with them.
    #[inline(always)]
    fn consume<const N: usize, T>(&mut self, action: impl FnOnce(&[Value; N]) -> Option<T>) -> Option<T> {
        let operands = self.frame.top(N).last_chunk()?;
        let result = action(operands)?;
        observe::kinds(self.site, operands);
        self.frame.discard(N);
        Some(result)
    }

    #[inline(always)]
    fn apply<const N: usize>(&mut self, action: impl FnOnce(&[Value; N]) -> Option<Value>) -> bool {
        let Some(result) = self.consume(action) else { return false };
        self.site.observe_result(result.kind());
        self.frame.push(result);
        true
    }

    #[inline(always)]
    fn store<const N: usize>(&mut self, action: impl FnOnce(&[Value; N]) -> bool) -> bool {
        self.consume(
            #[inline(always)]
            |operands| action(operands).then_some(()),
        )
        .is_some()
    }

    /// For an operation that gives its operand back, if that passes the test.
    #[inline(always)]
    fn keep(&mut self, test: impl FnOnce(&Value) -> bool) -> bool {
        let Some(kind) = self.frame.top(1).last().filter(|value| test(value)).map(Value::kind) else {
            return false;
        };
        self.site.observe_operand(0, kind);
        self.site.observe_result(kind);
        true
    }

    #[inline(always)]
    fn count(&self, is_done: bool) -> bool {
        self.realm.generic_arithmetic.update(|count| count + u64::from(is_done));
        is_done
    }

    #[inline(always)]
    fn arithmetic(
        &mut self,
        on_ints: impl FnOnce(i32, i32) -> Option<i32>,
        on_doubles: impl FnOnce(f64, f64) -> f64,
    ) -> bool {
        let is_done = self.apply(
            #[inline(always)]
            |[left, right]| {
                if let (Some(left), Some(right)) = (left.tagged_int32(), right.tagged_int32())
                    && let Some(result) = on_ints(left, right)
                {
                    return Some(Value::int32(result));
                }
                Some(Value::number(on_doubles(left.as_number()?, right.as_number()?)))
            },
        );
        self.count(is_done)
    }

    #[inline(always)]
    fn step(&mut self, by: i32) -> bool {
        let is_done = self.apply(|[value]| value.tagged_int32()?.checked_add(by).map(Value::int32));
        self.count(is_done)
    }

    #[inline(always)]
    fn bitwise(&mut self, on_ints: impl FnOnce(i32, i32) -> Value) -> bool {
        let is_done = self.apply(|[left, right]| Some(on_ints(left.tagged_int32()?, right.tagged_int32()?)));
        self.count(is_done)
    }

    #[inline(always)]
    fn comparison(&mut self, test: impl FnOnce(f64, f64) -> bool) -> bool {
        self.apply(|[left, right]| Some(test(left.as_number()?, right.as_number()?).into()))
    }
}
