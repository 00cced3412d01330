//! Frees things: at once when a count reaches zero, and by trial deletion when they form cycles.
//!
//! Trial deletion, as in CPython, needs no roots. Take away every reference that one thing holds to
//! another. Whatever still has a count is held from outside the heap, so it and all that it reaches
//! are alive. The rest is garbage. Strings cannot be part of a cycle, and are left out.

use std::cell::{Cell, RefCell};

use super::{CellData, Counted, Header, ObjectData, StringData, Tag, allocator, shape::ShapeData};

/// How deep one death may lead to another before the rest wait in a list.
const MAX_DEPTH: u32 = 64;

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
    static ANY_WAITING: Cell<bool> = const { Cell::new(false) };
    static WAITING: RefCell<Vec<*mut Header>> = const { RefCell::new(Vec::new()) };
}

/// # Safety
/// The thing's count has just reached zero.
#[inline(never)]
pub(super) unsafe fn destroy(thing: *mut Header) {
    let depth = DEPTH.get();
    if depth >= MAX_DEPTH {
        return postpone(thing);
    }
    DEPTH.set(depth + 1);
    // SAFETY: nothing refers to the thing.
    unsafe { dismantle(thing) };
    if depth == 0 && ANY_WAITING.get() {
        destroy_waiting();
    }
    DEPTH.set(depth);
}

#[cold]
fn postpone(thing: *mut Header) {
    // A thread that is ending may have lost its list, and then the thing goes with the thread.
    ANY_WAITING.set(WAITING.try_with(|waiting| waiting.borrow_mut().push(thing)).is_ok());
}

#[cold]
fn destroy_waiting() {
    while let Some(thing) = WAITING.with_borrow_mut(Vec::pop) {
        // SAFETY: only things with no references wait.
        unsafe { dismantle(thing) };
    }
    ANY_WAITING.set(false);
}

#[inline(always)]
unsafe fn dismantle(thing: *mut Header) {
    // SAFETY: the tag tells the type, and the caller says that the thing is not used again.
    unsafe {
        match (*thing).tag.get() {
            Tag::Object => thing.cast::<ObjectData>().drop_in_place(),
            Tag::String => thing.cast::<StringData>().drop_in_place(),
            Tag::Cell => thing.cast::<CellData>().drop_in_place(),
            Tag::Shape => thing.cast::<ShapeData>().drop_in_place(),
            Tag::Free => unreachable!("a thing was released twice"),
        }
        allocator::deallocate(thing);
    }
}

/// Visits each object, cell and shape that a live thing holds a count of.
unsafe fn for_each_child(thing: *mut Header, mut visit: impl FnMut(&Header)) {
    let mut tracked = |child: &Header| {
        if child.tag.get() != Tag::String {
            visit(child);
        }
    };
    // SAFETY: the tag tells the type.
    unsafe {
        match (*thing).tag.get() {
            Tag::Object => (*thing.cast::<ObjectData>()).trace(&mut tracked),
            Tag::Cell => (*thing.cast::<CellData>()).trace(&mut tracked),
            Tag::Shape => (*thing.cast::<ShapeData>()).trace(&mut tracked),
            Tag::String | Tag::Free => {}
        }
    }
}

/// Frees every cycle on this thread's heap that nothing outside it reaches.
pub fn collect_cycles() {
    let garbage = find_garbage();
    for thing in &garbage {
        // SAFETY: the tag tells the type. No one else can reach the thing, so no one sees it emptied.
        unsafe {
            match thing.header().tag.get() {
                Tag::Object => thing.0.cast::<ObjectData>().as_ref().clear(),
                Tag::Cell => thing.0.cast::<CellData>().as_ref().clear(),
                // Prototype chains end, so no cycle is made of shapes and prototypes alone.
                _ => {}
            }
        }
    }
    drop(garbage);
    allocator::sweep();
}

fn find_garbage() -> Vec<Counted> {
    let is_marked = |thing: &Header| thing.state.get() & Header::MARK != 0;
    let flip_mark = |thing: &Header| thing.state.update(|state| state ^ Header::MARK);
    let restore = |child: &Header| child.count.update(|count| count + 1);
    let (mut stack, mut garbage) = (Vec::new(), Vec::new());
    // SAFETY: the walks yield live things, and nothing is freed until every count is whole again.
    unsafe {
        allocator::for_each_thing(|thing, _| for_each_child(thing, |child| child.count.update(|n| n - 1)));
        allocator::for_each_thing(|root, tag| {
            if tag == Tag::String || (*root).count.get() == 0 || is_marked(&*root) {
                return;
            }
            flip_mark(&*root);
            stack.push(root);
            while let Some(thing) = stack.pop() {
                for_each_child(thing, |child| {
                    restore(child);
                    if !is_marked(child) {
                        flip_mark(child);
                        stack.push(std::ptr::from_ref(child).cast_mut());
                    }
                });
            }
        });
        allocator::for_each_thing(|thing, tag| {
            if is_marked(&*thing) {
                flip_mark(&*thing);
            } else if tag != Tag::String {
                for_each_child(thing, restore);
                restore(&*thing);
                garbage.push(Counted::adopt(thing));
            }
        });
    }
    garbage
}

/// How many strings, objects, cells and shapes are alive on this thread.
pub fn live_things() -> usize {
    let mut count = 0;
    allocator::for_each_thing(|_, _| count += 1);
    count
}

pub fn live_objects() -> usize {
    let mut count = 0;
    allocator::for_each_thing(|_, tag| count += usize::from(tag == Tag::Object));
    count
}
