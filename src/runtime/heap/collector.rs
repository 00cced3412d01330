//! Frees cycles, by trial deletion.
//!
//! Trial deletion, as in CPython, needs no roots. Suspect some things, and take away every reference that they
//! hold. Whichever still has a count is held from elsewhere, so it and all that it reaches are alive. The rest are
//! garbage. What they hold has been taken away already, so most are freed without another look inside.
//!
//! That is sound for any set of suspects. Most cycles die young, so the set is usually what is in the chunks that
//! have been allocated from since the last time, and are still in the processor's cache.

use rustc_hash::FxHashMap;

pub use super::allocator::Extent;
use super::shape::ShapeData;
use super::{CellData, Counted, Header, ObjectData, Tag, Value, WeakTable, allocator, free};

/// Looking at this many values costs about as much as visiting one more thing.
const VALUES_PER_VISIT: usize = 8;

/// Visits each thing that a live object, cell or shape holds a count of. Gives what that has cost, in visits.
#[inline(always)]
unsafe fn for_each_child(thing: *mut Header, mut visit: impl FnMut(&Header)) -> usize {
    // SAFETY: the tag tells the type.
    unsafe {
        match (*thing).tag.get() {
            Tag::Object => return 1 + (*thing.cast::<ObjectData>()).trace(&mut visit) / VALUES_PER_VISIT,
            Tag::Cell => (*thing.cast::<CellData>()).trace(&mut visit),
            Tag::Shape => (*thing.cast::<ShapeData>()).trace(&mut visit),
            Tag::String | Tag::Symbol | Tag::BigInt | Tag::Free => {}
        }
    }
    1
}

/// Whether the thing is an object with rare parts, which must be dropped with its counts whole.
#[inline(always)]
unsafe fn has_rare_parts(thing: *const Header) -> bool {
    // SAFETY: the caller gives a live thing, and the tag tells its type.
    unsafe { (*thing).tag.get() == Tag::Object && !(*thing.cast::<ObjectData>()).rare.get().is_null() }
}

/// Frees every cycle on this thread's heap that nothing outside it reaches.
pub fn collect_cycles() {
    collect(Extent::Whole);
}

/// For when the heap has asked for a collection. Gives how much of it that took in.
pub fn collect_what_is_due() -> Extent {
    let extent = allocator::extent_due();
    collect(extent);
    extent
}

fn collect(extent: Extent) {
    let bytes_before = allocator::heap_bytes();
    // SAFETY: the steps are in their order, and no script runs between them.
    let garbage_share = free::without_sweeping(|| unsafe {
        let suspects = subtract_references(extent);
        let cost_of_live = mark_live(extent, &suspects.ephemerons);
        drop_garbage_with_rare_parts(&suspects);
        free::free_waiting();
        match extent {
            Extent::Young => allocator::sweep(extent, |thing, tag| free_if_garbage(thing, tag)),
            // In two walks, the sweep misses no block, and the accounts are exact.
            Extent::Whole => {
                allocator::for_each_thing(extent, |thing, tag| free_if_garbage(thing, tag));
                allocator::sweep(extent, |_, _| {});
            }
        }
        (suspects.cost - cost_of_live) as f64 / suspects.cost.max(1) as f64
    });
    allocator::schedule_collection(extent, bytes_before, garbage_share);
}

fn is_suspect(thing: &Header) -> bool {
    thing.state.get() & Header::SUSPECT != 0
}

fn flip_suspicion(thing: &Header) {
    thing.state.update(|state| state ^ Header::SUSPECT);
}

fn restore(child: &Header) {
    child.count.update(|count| count + 1);
}

/// Marks a suspect as alive, with all the suspects that it reaches, and gives their children's counts back.
/// Gives the cost.
#[inline(always)]
unsafe fn mark_from(
    root: *mut Header,
    stack: &mut Vec<*mut Header>,
    mut on_marked: impl FnMut(*mut Header),
) -> usize {
    let mut cost = 0;
    let reach = |thing: &Header, stack: &mut Vec<*mut Header>| {
        if is_suspect(thing) {
            flip_suspicion(thing);
            stack.push(std::ptr::from_ref(thing).cast_mut());
        }
    };
    // SAFETY: the caller gives a live thing, and so are its children and its shape.
    unsafe {
        reach(&*root, stack);
        while let Some(thing) = stack.pop() {
            on_marked(thing);
            if (*thing).tag.get() == Tag::Object {
                reach((*thing.cast::<ObjectData>()).shape().0.header(), stack);
            }
            cost += for_each_child(thing, |child| {
                restore(child);
                reach(child, stack);
            });
        }
    }
    cost
}

/// An entry of a weak table. A key or a value that cannot be part of a cycle is left out.
struct Ephemeron {
    owner: *mut Header,
    key: Option<*mut Header>,
    value: Option<*mut Header>,
}

impl Ephemeron {
    fn held(&self) -> impl Iterator<Item = *mut Header> {
        [self.key, self.value].into_iter().flatten()
    }
}

unsafe fn weak_table<'a>(thing: *mut Header) -> Option<&'a WeakTable> {
    // SAFETY: the caller gives a live thing, and the tag tells its type.
    unsafe { if (*thing).tag.get() == Tag::Object { (*thing.cast::<ObjectData>()).slots_of() } else { None } }
}

fn suspect_in(value: &Value) -> Option<*mut Header> {
    value.header().filter(|header| is_suspect(header)).map(|header| std::ptr::from_ref(header).cast_mut())
}

#[derive(Default)]
struct Suspects {
    /// Of looking inside them all.
    cost: usize,
    with_rare_parts: Vec<*mut Header>,
    shapes: Vec<*mut Header>,
    ephemerons: Vec<Ephemeron>,
}

/// Leaves each thing with only its references from what is not suspected. Shapes and the entries of weak tables
/// are suspected only with the whole heap, since any object may have the shape, and any table the key.
unsafe fn subtract_references(extent: Extent) -> Suspects {
    let mut suspects = Suspects::default();
    let subtract = |child: &Header| child.count.update(|count| count - 1);
    // SAFETY: the walk yields live things.
    unsafe {
        allocator::for_each_thing(extent, |thing, tag| {
            match tag {
                Tag::Object if has_rare_parts(thing) => suspects.with_rare_parts.push(thing),
                Tag::Object | Tag::Cell => {}
                Tag::Shape if extent == Extent::Whole => suspects.shapes.push(thing),
                _ => return,
            }
            flip_suspicion(&*thing);
            suspects.cost += for_each_child(thing, subtract);
        });
        for &owner in suspects.with_rare_parts.iter().filter(|_| extent == Extent::Whole) {
            if let Some(table) = weak_table(owner) {
                let ephemeron = |[key, value]: &[Value; 2]| Ephemeron {
                    owner,
                    key: suspect_in(key),
                    value: suspect_in(value),
                };
                suspects.ephemerons.extend(table.entries.borrow().values().map(ephemeron));
            }
        }
        suspects.ephemerons.iter().flat_map(Ephemeron::held).for_each(|thing| subtract(&*thing));
    }
    suspects
}

/// Gives the part of the suspects' cost that is for those which are alive.
unsafe fn mark_live(extent: Extent, ephemerons: &[Ephemeron]) -> usize {
    let (mut stack, mut cost) = (Vec::new(), 0);
    // SAFETY: the walk yields live things.
    unsafe {
        allocator::for_each_thing(extent, |root, _| {
            if (*root).count.get() != 0 && is_suspect(&*root) {
                cost += mark_from(root, &mut stack, |_| {});
            }
        });
        // Each ephemeron waits for its owner or its key, so a chain of them takes linear time.
        let mut ready: Vec<&Ephemeron> = ephemerons.iter().collect();
        let mut waiting: FxHashMap<*mut Header, Vec<&Ephemeron>> = FxHashMap::default();
        while let Some(ephemeron) = ready.pop() {
            let mut needed = ephemeron.key.into_iter().chain([ephemeron.owner]);
            if let Some(suspect) = needed.find(|thing| is_suspect(&**thing)) {
                waiting.entry(suspect).or_default().push(ephemeron);
            } else if let Some(value) = ephemeron.value {
                cost += mark_from(value, &mut stack, |thing| {
                    ready.extend(waiting.remove(&thing).unwrap_or_default());
                });
            }
        }
    }
    cost
}

/// Gives this garbage its counts back, and drops it in the usual way. Weak tables lose their dead entries.
unsafe fn drop_garbage_with_rare_parts(Suspects { with_rare_parts, shapes, ephemerons, .. }: &Suspects) {
    // SAFETY: the caller gives live things. No one else can reach the garbage, so no one sees it emptied.
    unsafe {
        // Plain garbage holds no counts any more, so one more keeps it from being dropped in this way.
        let give_back = |child: &Header| {
            let is_plain_garbage = is_suspect(child) && !has_rare_parts(child);
            child.count.update(|count| count + 1 + u32::from(is_plain_garbage));
        };
        ephemerons.iter().flat_map(Ephemeron::held).for_each(|thing| give_back(&*thing));
        let mut garbage = Vec::new();
        for &thing in with_rare_parts.iter().filter(|thing| is_suspect(&***thing)) {
            for_each_child(thing, give_back);
            restore(&*thing);
            garbage.push(Counted::adopt(thing));
        }
        for &shape in shapes.iter().filter(|shape| is_suspect(&***shape)) {
            (*shape.cast::<ShapeData>()).unlink();
        }
        let mut dead_entries = Vec::new();
        for Ephemeron { owner, key, .. } in ephemerons {
            if let Some(key) = key.filter(|key| is_suspect(&**key)) {
                dead_entries.push(weak_table(*owner).and_then(|table| table.remove(key.addr() as u64)));
            }
        }
        for object in &garbage {
            object.0.cast::<ObjectData>().as_ref().clear();
        }
    }
}

/// Frees a plain suspect, or a thing that only garbage held.
#[inline(always)]
unsafe fn free_if_garbage(thing: *mut Header, tag: Tag) {
    // SAFETY: the caller gives a live thing. Nothing refers to one that is freed but other garbage.
    unsafe {
        if is_suspect(&*thing) {
            flip_suspicion(&*thing);
            match tag {
                Tag::Object => (*thing.cast::<ObjectData>()).drop_storage_and_code(),
                Tag::Shape => thing.cast::<ShapeData>().drop_in_place(),
                _ => {}
            }
            (*thing).tag.set(Tag::Free);
        } else if (*thing).count.get() == 0 && !matches!(tag, Tag::Object | Tag::Cell) {
            free::dismantle(thing);
        }
    }
    // What waits has no count either, and must be gone before the walk meets it.
    free::free_waiting();
}

/// How many things of every tag are alive on this thread.
pub fn live_things() -> usize {
    let mut count = 0;
    allocator::for_each_thing(Extent::Whole, |_, _| count += 1);
    count
}

pub fn live_objects() -> usize {
    let mut count = 0;
    allocator::for_each_thing(Extent::Whole, |_, tag| count += usize::from(tag == Tag::Object));
    count
}
