//! Frees things: at once when a count reaches zero, and by trial deletion when they form cycles.
//!
//! Trial deletion, as in CPython, needs no roots. Take away every reference that one thing holds to
//! another. Whatever still has a count is held from outside the heap, so it and all that it reaches
//! are alive. The rest is garbage. What it holds has been taken away already, so most of it is freed without
//! another look inside.

use std::cell::{Cell, RefCell};
use std::mem::MaybeUninit;

use rustc_hash::FxHashMap;

use super::bigint::BigIntData;
use super::shape::ShapeData;
use super::{CellData, Counted, Header, ObjectData, StringData, Tag, Value, WeakTable, allocator};

/// How deep one death may lead to another before the rest wait in a list.
const MAX_DEPTH: u32 = 64;
const MAX_DEAD_CHILDREN: usize = 256;
const FETCHED_AT_ONCE: usize = 32;
/// In things.
const LARGE_STRUCTURE: usize = 1 << 10;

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
    let freed = unsafe { dismantle_with_children(thing) };
    if depth == 0 && ANY_WAITING.get() {
        destroy_waiting();
    }
    DEPTH.set(depth);
    if freed > LARGE_STRUCTURE {
        allocator::note_scattered(freed * size_of::<ObjectData>(), depth == 0);
    }
}

/// Most things that die hold little but a row of values. Their dead children wait in a ring, with no branch on
/// whether each has died, so that the processor fetches several at once. Gives how many things it has freed.
#[inline(always)]
unsafe fn dismantle_with_children(mut thing: *mut Header) -> usize {
    let mut dead = [const { MaybeUninit::<*mut Header>::uninit() }; MAX_DEAD_CHILDREN];
    let (mut front, mut back, mut freed) = (0, 0, 0);
    // SAFETY: the tag tells the type. Each child's count is given up once, and the thing is not dropped. The
    // ring has room for them all, and is initialized from `front` up to `back`.
    unsafe {
        loop {
            let tag = (*thing).tag.get();
            let values = match tag {
                Tag::Object => (*thing.cast::<ObjectData>()).only_values(),
                Tag::Cell => Some(std::slice::from_ref(&*(*thing.cast::<CellData>()).value.as_ptr())),
                Tag::String => (*thing.cast::<StringData>()).only_values(),
                _ => None,
            };
            match values.filter(|values| back - front + values.len() <= MAX_DEAD_CHILDREN) {
                Some(values) => {
                    for child in values.iter().filter_map(Value::header) {
                        prefetch_values(child);
                        child.count.update(|count| count - 1);
                        dead[back % MAX_DEAD_CHILDREN].write(std::ptr::from_ref(child).cast_mut());
                        back += usize::from(child.count.get() == 0);
                    }
                    if tag == Tag::Object {
                        (*thing.cast::<ObjectData>()).drop_shape_and_code();
                    }
                    allocator::deallocate(thing);
                }
                None => dismantle_any(thing),
            }
            freed += 1;
            // The oldest has had the most time to arrive. Taking the newest keeps the ring from filling.
            if back == front {
                return freed;
            } else if back - front < FETCHED_AT_ONCE {
                thing = dead[front % MAX_DEAD_CHILDREN].assume_init();
                front += 1;
            } else {
                back -= 1;
                thing = dead[back % MAX_DEAD_CHILDREN].assume_init();
            }
        }
    }
}

/// An object's values are in the cache line after its header's.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn prefetch_values(thing: &Header) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing, and may be of any address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(
            std::ptr::from_ref(thing).wrapping_byte_add(size_of::<ObjectData>()).cast(),
        );
    }
}

#[cold]
fn postpone(thing: *mut Header) {
    // A thread that is ending may have lost its list, and then the thing goes with the thread.
    ANY_WAITING.set(WAITING.try_with(|waiting| waiting.borrow_mut().push(thing)).is_ok());
}

#[cold]
fn destroy_waiting() {
    while let Some(thing) = WAITING.try_with(|waiting| waiting.borrow_mut().pop()).ok().flatten() {
        // SAFETY: only things with no references wait.
        unsafe { dismantle_with_children(thing) };
    }
    ANY_WAITING.set(false);
}

#[inline(never)]
unsafe fn dismantle_any(thing: *mut Header) {
    // SAFETY: the tag tells the type, and the caller says that the thing is not used again.
    unsafe {
        match (*thing).tag.get() {
            Tag::Object => thing.cast::<ObjectData>().drop_in_place(),
            Tag::String | Tag::Symbol => thing.cast::<StringData>().drop_in_place(),
            Tag::BigInt => thing.cast::<BigIntData>().drop_in_place(),
            Tag::Cell => thing.cast::<CellData>().drop_in_place(),
            Tag::Shape => thing.cast::<ShapeData>().drop_in_place(),
            Tag::Free => unreachable!("a thing was released twice"),
        }
        allocator::deallocate(thing);
    }
}

/// Visits each thing that a live object, cell or shape holds a count of.
#[inline(always)]
unsafe fn for_each_child(thing: *mut Header, mut visit: impl FnMut(&Header)) {
    // SAFETY: the tag tells the type.
    unsafe {
        match (*thing).tag.get() {
            Tag::Object => (*thing.cast::<ObjectData>()).trace(&mut visit),
            Tag::Cell => (*thing.cast::<CellData>()).trace(&mut visit),
            Tag::Shape => (*thing.cast::<ShapeData>()).trace(&mut visit),
            Tag::String | Tag::Symbol | Tag::BigInt | Tag::Free => {}
        }
    }
}

/// Whether the thing must be dropped with its counts whole: a shape, or an object with rare parts.
#[inline(always)]
unsafe fn is_intricate(thing: *const Header) -> bool {
    // SAFETY: the caller gives a live thing, and the tag tells its type.
    unsafe {
        match (*thing).tag.get() {
            Tag::Object => !(*thing.cast::<ObjectData>()).extra.get().is_null(),
            tag => tag == Tag::Shape,
        }
    }
}

/// Frees every cycle on this thread's heap that nothing outside it reaches.
pub fn collect_cycles() {
    // No death may start a sweep in the meantime.
    let (depth, bytes_before) = (DEPTH.replace(1), allocator::heap_bytes());
    // SAFETY: the steps are in their order, and no script runs between them.
    unsafe {
        let (intricate, ephemerons) = subtract_references();
        mark_live(&ephemerons);
        drop_intricate_garbage(&intricate, &ephemerons);
        destroy_waiting();
        free_plain_garbage();
    }
    DEPTH.set(depth);
    allocator::sweep();
    allocator::schedule_collection(bytes_before);
}

fn is_marked(thing: &Header) -> bool {
    thing.state.get() & Header::MARK != 0
}

fn flip_mark(thing: &Header) {
    thing.state.update(|state| state ^ Header::MARK);
}

fn restore(child: &Header) {
    child.count.update(|count| count + 1);
}

/// Marks all that an unmarked thing reaches, and gives their children's counts back.
unsafe fn mark_from(root: *mut Header, stack: &mut Vec<*mut Header>, mut on_marked: impl FnMut(*mut Header)) {
    // SAFETY: the caller gives a live thing, and so are its children.
    unsafe {
        flip_mark(&*root);
        stack.push(root);
        while let Some(thing) = stack.pop() {
            on_marked(thing);
            for_each_child(thing, |child| {
                restore(child);
                if child.tag.get().is_traced() && !is_marked(child) {
                    flip_mark(child);
                    stack.push(std::ptr::from_ref(child).cast_mut());
                }
            });
        }
    }
}

/// An entry of a weak table. A key or a value that cannot be part of a cycle is left out.
struct Ephemeron {
    owner: *mut Header,
    key: Option<*mut Header>,
    value: Option<*mut Header>,
}

unsafe fn weak_table<'a>(thing: *mut Header) -> Option<&'a WeakTable> {
    // SAFETY: the caller gives a live thing, and the tag tells its type.
    unsafe { if (*thing).tag.get() == Tag::Object { (*thing.cast::<ObjectData>()).slots_of() } else { None } }
}

fn traced(value: &Value) -> Option<*mut Header> {
    value
        .header()
        .filter(|header| header.tag.get().is_traced())
        .map(|header| std::ptr::from_ref(header).cast_mut())
}

/// Each ephemeron waits for its owner or its key, so a chain of them takes linear time.
unsafe fn mark_ephemerons(ephemerons: &[Ephemeron], stack: &mut Vec<*mut Header>) {
    let mut ready: Vec<&Ephemeron> = ephemerons.iter().collect();
    let mut waiting: FxHashMap<*mut Header, Vec<&Ephemeron>> = FxHashMap::default();
    // SAFETY: the caller gives live things.
    unsafe {
        while let Some(ephemeron) = ready.pop() {
            let mut needed = ephemeron.key.into_iter().chain([ephemeron.owner]);
            if let Some(unmarked) = needed.find(|thing| !is_marked(&**thing)) {
                waiting.entry(unmarked).or_default().push(ephemeron);
            } else if let Some(value) = ephemeron.value.filter(|value| !is_marked(&**value)) {
                mark_from(value, stack, |thing| ready.extend(waiting.remove(&thing).unwrap_or_default()));
            }
        }
    }
}

impl Ephemeron {
    fn held(&self) -> impl Iterator<Item = *mut Header> {
        [self.key, self.value].into_iter().flatten()
    }
}

/// Leaves each thing with only its references from outside the heap. Gives the intricate things.
unsafe fn subtract_references() -> (Vec<*mut Header>, Vec<Ephemeron>) {
    let (mut intricate, mut ephemerons) = (Vec::new(), Vec::new());
    let subtract = |child: &Header| child.count.update(|count| count - 1);
    // SAFETY: the walk yields live things.
    unsafe {
        allocator::for_each_thing(|owner, _| {
            for_each_child(owner, subtract);
            if is_intricate(owner) {
                intricate.push(owner);
            }
        });
        for &owner in &intricate {
            if let Some(table) = weak_table(owner) {
                let ephemeron =
                    |[key, value]: &[Value; 2]| Ephemeron { owner, key: traced(key), value: traced(value) };
                ephemerons.extend(table.entries.borrow().values().map(ephemeron));
            }
        }
        ephemerons.iter().flat_map(Ephemeron::held).for_each(|thing| subtract(&*thing));
    }
    (intricate, ephemerons)
}

unsafe fn mark_live(ephemerons: &[Ephemeron]) {
    let mut stack = Vec::new();
    // SAFETY: the walk yields live things.
    unsafe {
        allocator::for_each_thing(|root, tag| {
            if (*root).count.get() != 0 && tag.is_traced() && !is_marked(&*root) {
                mark_from(root, &mut stack, |_| {});
            }
        });
        mark_ephemerons(ephemerons, &mut stack);
    }
}

/// Gives this garbage its counts back, and drops it in the usual way. Weak tables lose their dead entries.
unsafe fn drop_intricate_garbage(intricate: &[*mut Header], ephemerons: &[Ephemeron]) {
    // SAFETY: the caller gives live things. No one else can reach the garbage, so no one sees it emptied.
    unsafe {
        // Plain garbage holds no counts any more, so one more keeps it from being dropped in this way.
        let give_back = |child: &Header| {
            let is_plain_garbage = child.tag.get().is_traced() && !is_marked(child) && !is_intricate(child);
            child.count.update(|count| count + 1 + u32::from(is_plain_garbage));
        };
        ephemerons.iter().flat_map(Ephemeron::held).for_each(|thing| give_back(&*thing));
        let mut garbage = Vec::new();
        for &thing in intricate.iter().filter(|thing| !is_marked(&***thing)) {
            for_each_child(thing, give_back);
            restore(&*thing);
            garbage.push(Counted::adopt(thing));
        }
        let mut dead_entries = Vec::new();
        for Ephemeron { owner, key, .. } in ephemerons {
            if let Some(key) = key.filter(|key| !is_marked(&**key)) {
                dead_entries.push(weak_table(*owner).and_then(|table| table.remove(key.addr() as u64)));
            }
        }
        // Prototype chains end, so no cycle is made of shapes and prototypes alone.
        for thing in garbage.iter().filter(|thing| thing.header().tag.get() == Tag::Object) {
            thing.0.cast::<ObjectData>().as_ref().clear();
        }
    }
}

/// Also takes the marks off, and frees the strings that only garbage held.
unsafe fn free_plain_garbage() {
    // SAFETY: the walk yields live things, and nothing refers to those that are freed but other garbage.
    allocator::for_each_thing(|thing, tag| unsafe {
        match tag {
            _ if is_marked(&*thing) => flip_mark(&*thing),
            Tag::Object => {
                (*thing.cast::<ObjectData>()).drop_storage_and_code();
                allocator::deallocate(thing);
            }
            Tag::Cell => allocator::deallocate(thing),
            _ if (*thing).count.get() == 0 => dismantle_any(thing),
            _ => {}
        }
        // What waits has no count either, and must be gone before the walk meets it.
        if ANY_WAITING.get() {
            destroy_waiting();
        }
    });
}

/// How many things of every tag are alive on this thread.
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
