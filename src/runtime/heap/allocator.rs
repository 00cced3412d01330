//! Hands out blocks from chunks, by size class.
//!
//! Allocating pops a free list and freeing pushes it, with no bookkeeping. The accounts are kept when
//! a list runs dry, and made exact by [`sweep`].

use std::alloc::{self, Layout};
use std::cell::{Cell, RefCell};
use std::ptr;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Weak};

use super::{Header, NO_CLASS, Tag};

pub const GRANULE: usize = 16;
/// That of a line of the processor's cache.
const CHUNK_ALIGNMENT: usize = 64;
const CLASSES: usize = 32;
/// The class of a block too big for the others. It has a chunk to itself.
const LARGE: usize = 0;
/// A new chunk is a sixteenth of the heap, within these bounds, since a collection visits even the free blocks.
const CHUNK_BYTES: (usize, usize) = (2 << 10, 16 << 10);
const FIRST_COLLECTION_BYTES: usize = 4 << 20;
/// A collection walks its chunks three times, which is quicker while they fit in the processor's cache.
const MIN_YOUNG_BYTES: usize = 1 << 19;
const MIN_GROWTH_BYTES: usize = 2 << 20;
/// Keeps a big heap from doubling past the cap on memory before anyone looks.
const MAX_GROWTH_BYTES: usize = 256 << 20;
/// A smaller heap stays in the processor's cache, in whatever order its blocks are used.
const MIN_SORTED_BYTES: usize = 2 << 20;

#[repr(C)]
struct FreeBlock {
    header: Header,
    next: *mut FreeBlock,
}

struct Chunk {
    start: *mut u8,
    block_size: usize,
    blocks: usize,
    /// Its free blocks, and their bytes, as they were last linked.
    free: *mut FreeBlock,
    free_bytes: usize,
}

/// Which chunks a walk takes in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// Those that have been allocated from since they were last swept.
    Young,
    Whole,
}

/// What the quick paths use. It has no destructor, so reaching it costs no check.
struct Lists {
    free: [Cell<*mut FreeBlock>; CLASSES],
    /// Bytes in blocks that were live at the last sweep, or have been put on a list since.
    block_bytes: Cell<usize>,
    /// Bytes that things own outside the chunks.
    outside_bytes: Cell<usize>,
    /// The sizes of the heap at which the next collection is due, and the next one of the whole.
    threshold: Cell<usize>,
    whole_threshold: Cell<usize>,
    /// How much it may grow between two collections.
    young_bytes: Cell<usize>,
    /// Bytes in all the chunks, which is what a sweep costs.
    chunk_bytes: Cell<usize>,
    /// About how many have been freed in large structures since the last sweep.
    scattered_bytes: Cell<usize>,
}

#[derive(Default)]
struct Reserves {
    young: Vec<Chunk>,
    /// For each class, the chunks whose free blocks are on no list yet.
    spare: [Vec<Chunk>; CLASSES],
    full: Vec<Chunk>,
    watches: Vec<Weak<Watch>>,
}

thread_local! {
    static LISTS: Lists = const {
        Lists {
            free: [const { Cell::new(ptr::null_mut()) }; CLASSES],
            block_bytes: Cell::new(0),
            outside_bytes: Cell::new(0),
            threshold: Cell::new(FIRST_COLLECTION_BYTES),
            whole_threshold: Cell::new(FIRST_COLLECTION_BYTES),
            young_bytes: Cell::new(MIN_YOUNG_BYTES),
            chunk_bytes: Cell::new(0),
            scattered_bytes: Cell::new(0),
        }
    };
    static RESERVES: RefCell<Reserves> = RefCell::default();
}

/// A way to raise bits in a byte that its owner may withdraw, from any thread.
pub struct Watch(std::sync::Mutex<usize>);

impl Watch {
    /// Raised by the heap when it grows: what has been put aside should be freed, and a collection may be due.
    pub const COLLECT: u8 = 1;

    /// # Safety
    /// The byte must stay where it is until [`Watch::withdraw`].
    pub unsafe fn new(byte: &AtomicU8) -> Arc<Watch> {
        let watch = Arc::new(Watch(ptr::from_ref(byte).expose_provenance().into()));
        RESERVES.with_borrow_mut(|reserves| {
            reserves.watches.retain(|watch| watch.strong_count() > 0);
            reserves.watches.push(Arc::downgrade(&watch));
        });
        watch
    }

    pub fn raise(&self, bits: u8) {
        if let Ok(address) = self.0.lock()
            // SAFETY: the address is zero once withdrawn, which cannot happen while the lock is held.
            && let Some(byte) = unsafe { ptr::with_exposed_provenance::<AtomicU8>(*address).as_ref() }
        {
            byte.fetch_or(bits, Ordering::Relaxed);
        }
    }

    pub fn withdraw(&self) {
        if let Ok(mut address) = self.0.lock() {
            *address = 0;
        }
    }
}

#[inline]
pub(super) fn size_class(size: usize) -> usize {
    let granules = size.div_ceil(GRANULE);
    if granules < CLASSES { granules } else { LARGE }
}

/// A block of at least `size` bytes. The caller writes a header into it before anything else runs.
#[inline]
pub(super) fn allocate(size: usize) -> *mut Header {
    let class = size_class(size);
    let mut block = LISTS.with(|lists| lists.free[class].get());
    if block.is_null() {
        block = refill(size);
    }
    // SAFETY: a list holds only free blocks.
    LISTS.with(|lists| lists.free[class].set(unsafe { (*block).next }));
    block.cast()
}

/// # Safety
/// `thing` came from [`allocate`], and nothing refers to it.
#[inline]
pub(super) unsafe fn deallocate(thing: *mut Header) {
    // SAFETY: the block is ours, and every block has room for a link.
    unsafe {
        (*thing).tag.set(Tag::Free);
        let class = (*thing).size_class() % CLASSES;
        if class != LARGE {
            let block = thing.cast::<FreeBlock>();
            (*block).next = LISTS.with(|lists| lists.free[class].replace(block));
        }
    }
}

/// Makes sure that the free list for blocks of this size is not empty.
pub fn replenish(size: usize) {
    // SAFETY: the block is new, and nothing refers to it.
    unsafe { deallocate(allocate(size)) }
}

#[cold]
fn refill(size: usize) -> *mut FreeBlock {
    let (list, bytes) = RESERVES.with_borrow_mut(|reserves| {
        let chunk = reserves.spare[size_class(size)].pop().unwrap_or_else(|| Chunk::new(size));
        let free = (chunk.free, chunk.free_bytes);
        reserves.young.push(chunk);
        free
    });
    LISTS.with(|lists| lists.block_bytes.update(|total| total + bytes));
    ask_for_attention();
    list
}

impl Chunk {
    fn new(size: usize) -> Chunk {
        let block_size = size.next_multiple_of(GRANULE);
        let bytes = (LISTS.with(|lists| lists.block_bytes.get()) / 16).clamp(CHUNK_BYTES.0, CHUNK_BYTES.1);
        let blocks = if size_class(size) == LARGE { 1 } else { bytes / block_size };
        let (start, free, free_bytes) = (ptr::null_mut(), ptr::null_mut(), blocks * block_size);
        let mut chunk = Chunk { start, block_size, blocks, free, free_bytes };
        // SAFETY: the size is not zero.
        chunk.start = unsafe { alloc::alloc(chunk.layout()) };
        if chunk.start.is_null() {
            alloc::handle_alloc_error(chunk.layout());
        }
        for block in chunk.blocks().rev().map(|block| block.cast::<FreeBlock>()) {
            let header = Header::new(Tag::Free, NO_CLASS, 0, size);
            // SAFETY: the block is inside the new chunk.
            unsafe { block.write(FreeBlock { header, next: std::mem::replace(&mut chunk.free, block) }) };
        }
        LISTS.with(|lists| lists.chunk_bytes.update(|total| total + free_bytes));
        chunk
    }

    fn layout(&self) -> Layout {
        Layout::from_size_align(self.block_size * self.blocks, CHUNK_ALIGNMENT).expect("a chunk is small")
    }

    fn blocks(&self) -> impl DoubleEndedIterator<Item = *mut Header> + use<> {
        let Chunk { start, block_size, .. } = *self;
        (0..self.blocks).map(move |index| start.wrapping_add(index * block_size).cast())
    }

    /// Visits each live thing, which may then be free, and links the free blocks in address order.
    #[inline(always)]
    fn link_free_blocks(&mut self, visit: &mut impl FnMut(*mut Header, Tag)) {
        let (mut list, mut count) = (ptr::null_mut(), 0);
        for block in self.blocks().rev() {
            // SAFETY: every block has a header, and a free one has room for a link.
            unsafe {
                if (*block).tag.get() != Tag::Free {
                    visit(block, (*block).tag.get());
                }
                if (*block).tag.get() == Tag::Free {
                    (*block.cast::<FreeBlock>()).next = std::mem::replace(&mut list, block.cast());
                    count += 1;
                }
            }
        }
        (self.free, self.free_bytes) = (list, count * self.block_size);
    }
}

/// Visits every live thing. `visit` must not allocate or sweep.
#[inline(always)]
pub(super) fn for_each_thing(extent: Extent, mut visit: impl FnMut(*mut Header, Tag)) {
    RESERVES.with_borrow(|reserves| {
        let old =
            reserves.spare.iter().flatten().chain(&reserves.full).take_while(|_| extent == Extent::Whole);
        for chunk in reserves.young.iter().chain(old) {
            for block in chunk.blocks() {
                // SAFETY: every block has a header.
                match unsafe { (*block).tag.get() } {
                    Tag::Free => {}
                    tag => visit(block, tag),
                }
            }
        }
    });
}

/// A large structure has died. Its blocks are on the lists in no order, and the next one that is built from them
/// would miss the cache at each step. So they are sorted, once that is paid for by what has been freed.
#[cold]
pub(super) fn note_scattered(bytes: usize, may_sweep: bool) {
    let is_due = LISTS.with(|lists| {
        lists.scattered_bytes.update(|total| total + bytes);
        may_sweep && lists.scattered_bytes.get() > MIN_SORTED_BYTES.max(lists.chunk_bytes.get() / 2)
    });
    // A thread that is ending may have lost its reserves.
    if is_due && RESERVES.try_with(|_| ()).is_ok() {
        sweep(Extent::Whole, |_, _| {});
    }
}

pub(super) fn extent_due() -> Extent {
    if heap_bytes() > LISTS.with(|lists| lists.whole_threshold.get()) { Extent::Whole } else { Extent::Young }
}

/// After a collection, which spent this share of its work on garbage. One that has spent most on what is alive, such as
/// a long array, is followed by a longer wait.
pub(super) fn schedule_collection(extent: Extent, bytes_before: usize, garbage_share: f64) {
    LISTS.with(|lists| {
        if garbage_share < 0.25 {
            lists.young_bytes.update(|bytes| (bytes * 4).min(MAX_GROWTH_BYTES));
        } else if garbage_share > 0.5 {
            lists.young_bytes.update(|bytes| (bytes.min(bytes_before) / 2).max(MIN_YOUNG_BYTES));
        }
        if extent == Extent::Whole {
            let was_fruitless = heap_bytes() > bytes_before / 8 * 7;
            let growth = heap_bytes() * if was_fruitless { 2 } else { 1 };
            lists.whole_threshold.set(heap_bytes() + growth.clamp(MIN_GROWTH_BYTES, MAX_GROWTH_BYTES));
        }
        lists.threshold.set(lists.whole_threshold.get().min(heap_bytes() + lists.young_bytes.get()));
    });
}

/// Visits each live thing, and sorts the free blocks by chunk. A block that `visit` frees may be missed, and so are
/// the free blocks outside the extent, until the next sweep of their chunks.
#[inline(always)]
pub(super) fn sweep(extent: Extent, mut visit: impl FnMut(*mut Header, Tag)) {
    let mut chunks = RESERVES.with_borrow_mut(|Reserves { young, spare, full, .. }| {
        let mut chunks = std::mem::take(young);
        if extent == Extent::Whole {
            spare.iter_mut().chain([full]).for_each(|old| chunks.append(old));
            LISTS.with(|lists| lists.block_bytes.set(lists.chunk_bytes.get()));
            LISTS.with(|lists| lists.scattered_bytes.set(0));
        }
        chunks
    });
    for chunk in &mut chunks {
        chunk.link_free_blocks(&mut visit);
    }
    LISTS.with(|lists| lists.free.iter().for_each(|list| list.set(ptr::null_mut())));
    RESERVES.with_borrow_mut(|reserves| {
        for chunk in chunks {
            LISTS.with(|lists| lists.block_bytes.update(|total| total - chunk.free_bytes));
            let (class, bytes) = (size_class(chunk.block_size), chunk.layout().size());
            // A young one that is empty will soon be wanted again.
            if chunk.free_bytes == bytes && (extent == Extent::Whole || class == LARGE) {
                LISTS.with(|lists| lists.chunk_bytes.update(|total| total - bytes));
                // SAFETY: no block is in use, and no list holds one.
                unsafe { alloc::dealloc(chunk.start, chunk.layout()) };
            } else if chunk.free_bytes > 0 {
                reserves.spare[class].push(chunk);
            } else {
                reserves.full.push(chunk);
            }
        }
    });
}

/// The size of this thread's heap: exact after a collection, and otherwise an upper bound.
#[inline]
pub fn heap_bytes() -> usize {
    LISTS.with(|lists| lists.block_bytes.get() + lists.outside_bytes.get())
}

#[inline]
pub fn wants_collection() -> bool {
    heap_bytes() > LISTS.with(|lists| lists.threshold.get())
}

#[cold]
fn ask_for_attention() {
    RESERVES.with_borrow(|reserves| {
        reserves.watches.iter().filter_map(Weak::upgrade).for_each(|watch| watch.raise(Watch::COLLECT));
    });
}

/// Accounts for memory that a thing owns outside its block.
#[inline]
pub fn charge(bytes: usize) {
    LISTS.with(|lists| lists.outside_bytes.update(|total| total + bytes));
    if wants_collection() {
        ask_for_attention();
    }
}

#[inline]
pub fn refund(bytes: usize) {
    LISTS.with(|lists| lists.outside_bytes.update(|total| total - bytes));
}

/// Counts memory as part of the heap until it is dropped.
#[derive(Default)]
pub struct Charge(usize);

impl Charge {
    pub fn add(&mut self, bytes: usize) {
        self.0 += bytes;
        charge(bytes);
    }

    pub fn set(&mut self, bytes: usize) {
        if bytes != self.0 {
            refund(std::mem::take(&mut self.0));
            self.add(bytes);
        }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        refund(self.0);
    }
}

/// Room for `count` items outside the chunks. `count` is not zero.
pub(super) fn allocate_array<T>(count: usize) -> *mut T {
    let layout = Layout::array::<T>(count.max(1)).expect("lengths are limited");
    charge(layout.size());
    // SAFETY: the size is not zero.
    let array = unsafe { alloc::alloc(layout) };
    if array.is_null() {
        alloc::handle_alloc_error(layout);
    }
    array.cast()
}

/// # Safety
/// `array` came from [`allocate_array`] with this count, and is not used again.
pub(super) unsafe fn deallocate_array<T>(array: *mut T, count: usize) {
    let layout = Layout::array::<T>(count.max(1)).expect("lengths are limited");
    refund(layout.size());
    // SAFETY: it was allocated with this layout.
    unsafe { alloc::dealloc(array.cast(), layout) };
}

/// The address of this thread's free lists, which are indexed by a block's size in granules.
pub fn free_lists() -> usize {
    LISTS.with(|lists| lists.free.as_ptr().expose_provenance())
}
