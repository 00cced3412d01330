//! The slots of a running frame: its locals, then its operand stack.

use std::mem;

use crate::runtime::Value;

/// It relies on the verifier for the height of the stack.
pub struct Frame<'a> {
    /// Those from `top` on are `undefined`.
    slots: &'a mut [Value],
    top: usize,
}

impl<'a> Frame<'a> {
    /// Pads the slots to `size`, which is as far as the stack can grow.
    #[inline(always)]
    pub fn new(slots: &'a mut Vec<Value>, size: usize) -> Frame<'a> {
        let top = slots.len();
        slots.resize_with(size.max(top), Value::default);
        Frame { slots, top }
    }

    #[inline(always)]
    pub fn slots(&mut self) -> &mut [Value] {
        &mut self.slots[..self.top]
    }

    #[inline(always)]
    pub fn local(&mut self, index: usize) -> &mut Value {
        &mut self.slots[index]
    }

    /// The top `count` values, in the order they were pushed.
    #[inline(always)]
    pub fn top(&mut self, count: usize) -> &mut [Value] {
        &mut self.slots[self.top - count..self.top]
    }

    #[inline(always)]
    pub fn push(&mut self, value: Value) {
        mem::forget(mem::replace(&mut self.slots[self.top], value));
        self.top += 1;
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Value {
        self.top -= 1;
        mem::take(&mut self.slots[self.top])
    }

    #[inline(always)]
    pub fn discard(&mut self, count: usize) {
        for value in self.top(count) {
            *value = Value::UNDEFINED;
        }
        self.top -= count;
    }
}
