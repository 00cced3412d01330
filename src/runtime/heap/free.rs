//! Frees a thing when its count reaches zero, and with it all that only it held.

use std::cell::{Cell, RefCell};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr;

use super::bigint::BigIntData;
use super::{CellData, Header, ObjectData, StringData, Tag, Value, allocator};

/// How deep one death may lead to another before the rest wait in a list.
const MAX_DEPTH: u32 = 64;
const STACK_LENGTH: usize = 256;
const FETCHED_AT_ONCE: usize = 16;
/// In things.
const LARGE_STRUCTURE: usize = 1 << 10;
/// How many things of one structure are taken to be in the processor's cache. In a large heap, most that die are old.
const CACHED: usize = 1 << 14;
const CACHED_IN_LARGE_HEAP: usize = 4;
const LARGE_HEAP_BYTES: usize = 32 << 20;
const CACHE_LINE: usize = 64;

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
    static ANY_WAITING: Cell<bool> = const { Cell::new(false) };
    static WAITING: RefCell<Vec<*mut Header>> = const { RefCell::new(Vec::new()) };
}

/// Things with no references, which are still to be freed.
struct Dead<'a> {
    /// The first `count` are initialized.
    stack: &'a mut [MaybeUninit<*mut Header>; STACK_LENGTH],
    count: usize,
}

/// Frees what `start` puts on the stack.
#[inline(always)]
fn free_with(start: impl FnOnce(&mut Dead)) {
    let mut dead = Dead { stack: &mut [const { MaybeUninit::uninit() }; STACK_LENGTH], count: 0 };
    let depth = DEPTH.replace(DEPTH.get() + 1);
    start(&mut dead);
    let mut freed = dead.free_depth_first();
    if dead.count > 0 {
        freed += dead.free_with_prefetching();
    }
    if depth == 0 {
        free_waiting();
    }
    DEPTH.set(depth);
    if freed > LARGE_STRUCTURE {
        allocator::note_scattered(freed * CACHE_LINE, depth == 0);
    }
}

/// # Safety
/// The thing's count has just reached zero.
#[inline(never)]
pub(super) unsafe fn destroy(thing: *mut Header) {
    if DEPTH.get() >= MAX_DEPTH {
        return postpone(thing);
    }
    free_with(|dead| dead.push(thing));
}

/// Drops many values more quickly than one by one.
#[inline(never)]
pub fn drop_all(mut values: impl ExactSizeIterator<Item = Value>) {
    while values.len() > 0 {
        free_with(|dead| {
            for value in values.by_ref().take(STACK_LENGTH / 2) {
                // SAFETY: the value owns a count and is not dropped.
                unsafe { dead.release(&ManuallyDrop::new(value)) };
            }
        });
    }
}

impl Dead<'_> {
    #[inline(always)]
    fn push(&mut self, thing: *mut Header) {
        self.stack[self.count].write(thing);
        self.count += 1;
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<*mut Header> {
        self.count = self.count.checked_sub(1)?;
        // SAFETY: it was among the first `count`.
        Some(unsafe { self.stack[self.count % STACK_LENGTH].assume_init() })
    }

    /// # Safety
    /// The value's count is given up only here.
    #[inline(always)]
    unsafe fn release(&mut self, value: &Value) {
        if let Some(thing) = value.header() {
            thing.count.update(|count| count - 1);
            if thing.count.get() == 0 {
                self.push(ptr::from_ref(thing).cast_mut());
            }
        }
    }

    /// A small structure is likely to be in the processor's cache, and in this order its branches can be guessed.
    /// Gives how many things it has freed, which may not be all.
    #[inline(always)]
    fn free_depth_first(&mut self) -> usize {
        let limit = if allocator::heap_bytes() > LARGE_HEAP_BYTES { CACHED_IN_LARGE_HEAP } else { CACHED };
        let mut freed = 0;
        while freed < limit
            && let Some(thing) = self.pop()
        {
            // SAFETY: nothing refers to the thing, and each child's count is given up once.
            unsafe { free(thing, STACK_LENGTH - self.count, |child| self.release(child)) };
            freed += 1;
        }
        freed
    }

    /// Each child waits in a queue while the processor fetches it, so that a large structure is not freed at the pace
    /// of one cache miss after another. Gives how many things it has freed.
    #[inline(never)]
    fn free_with_prefetching(&mut self) -> usize {
        let (mut queue, mut front, mut back, mut freed) =
            ([ptr::null_mut::<Header>(); FETCHED_AT_ONCE], 0, 0, 0);
        // SAFETY: from here on the stack and the queue hold a count of each thing that is in them.
        unsafe {
            self.stack[..self.count].iter().for_each(|thing| (*thing.assume_init()).count.set(1));
            loop {
                while back - front < FETCHED_AT_ONCE
                    && let Some(thing) = self.pop()
                {
                    prefetch(thing);
                    queue[back % FETCHED_AT_ONCE] = thing;
                    back += 1;
                }
                if front == back {
                    return freed;
                }
                let thing = queue[front % FETCHED_AT_ONCE];
                front += 1;
                (*thing).count.update(|count| count - 1);
                if (*thing).count.get() == 0 {
                    freed += 1;
                    free(thing, STACK_LENGTH - self.count, |child| {
                        if let Some(child) = child.header() {
                            self.push(ptr::from_ref(child).cast_mut());
                        }
                    });
                }
            }
        }
    }
}

/// Most things hold little but a row of values. If there are no more than `room`, `take_over` gets each one's count.
///
/// # Safety
/// Nothing refers to the thing.
#[inline(always)]
unsafe fn free(thing: *mut Header, room: usize, take_over: impl FnMut(&Value)) {
    // SAFETY: the tag tells the type, and the thing is not used again.
    unsafe {
        let tag = (*thing).tag.get();
        let values = if tag == Tag::Object {
            (*thing.cast::<ObjectData>()).only_values()
        } else if tag == Tag::Cell {
            Some(std::slice::from_ref(&*(*thing.cast::<CellData>()).value.as_ptr()))
        } else if tag == Tag::String {
            (*thing.cast::<StringData>()).only_values()
        } else {
            None
        };
        let Some(values) = values.filter(|values| values.len() <= room) else { return dismantle(thing) };
        values.iter().for_each(take_over);
        if tag == Tag::Object {
            (*thing.cast::<ObjectData>()).drop_code();
        }
        allocator::deallocate(thing);
    }
}

/// A thing that starts in the middle of a line has its values in the next.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn prefetch(thing: *mut Header) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing, and may be of any address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(thing.cast());
        _mm_prefetch::<_MM_HINT_T0>(thing.wrapping_byte_add(CACHE_LINE - 1).cast());
    }
}

#[cold]
fn postpone(thing: *mut Header) {
    // A thread that is ending may have lost its list, and then the thing goes with the thread.
    ANY_WAITING.set(WAITING.try_with(|waiting| waiting.borrow_mut().push(thing)).is_ok());
}

/// Frees the things whose deaths were too deep to go on with.
#[inline(always)]
pub(super) fn free_waiting() {
    #[cold]
    fn free_each() {
        while let Some(thing) = WAITING.try_with(|waiting| waiting.borrow_mut().pop()).ok().flatten() {
            // SAFETY: only things with no references wait.
            unsafe { destroy(thing) };
        }
        ANY_WAITING.set(false);
    }
    if ANY_WAITING.get() {
        free_each();
    }
}

/// Runs `body` as if inside another death, so that none in it starts a sweep.
pub(super) fn without_sweeping<T>(body: impl FnOnce() -> T) -> T {
    let depth = DEPTH.replace(1);
    let result = body();
    DEPTH.set(depth);
    result
}

/// # Safety
/// The thing has no count.
#[inline(never)]
pub(super) unsafe fn dismantle(thing: *mut Header) {
    // SAFETY: the tag tells the type, and the thing is not used again.
    unsafe {
        match (*thing).tag.get() {
            Tag::Object => thing.cast::<ObjectData>().drop_in_place(),
            Tag::String | Tag::Symbol => thing.cast::<StringData>().drop_in_place(),
            Tag::BigInt => thing.cast::<BigIntData>().drop_in_place(),
            Tag::Cell => thing.cast::<CellData>().drop_in_place(),
            // An object may still have it.
            Tag::Shape => return,
            Tag::Free => unreachable!("a thing was released twice"),
        }
        allocator::deallocate(thing);
    }
}
