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
const CLASSES: usize = 32;
/// The class of a block too big for the others. It has a chunk to itself.
const LARGE: usize = 0;
/// A new chunk is a sixteenth of the heap, within these bounds, since a collection visits even the free blocks.
const CHUNK_BYTES: (usize, usize) = (2 << 10, 16 << 10);
const FIRST_COLLECTION_BYTES: usize = 4 << 20;
/// A collection walks its garbage four times, which is quicker while that fits in the processor's cache.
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
}

/// What the quick paths use. It has no destructor, so reaching it costs no check.
struct Lists {
    free: [Cell<*mut FreeBlock>; CLASSES],
    /// Bytes in blocks that were live at the last sweep, or have been put on a list since.
    block_bytes: Cell<usize>,
    /// Bytes that things own outside the chunks.
    outside_bytes: Cell<usize>,
    threshold: Cell<usize>,
    /// Bytes in all the chunks, which is what a sweep costs.
    chunk_bytes: Cell<usize>,
    /// About how many have been freed in large structures since the last sweep.
    scattered_bytes: Cell<usize>,
}

#[derive(Default)]
struct Reserves {
    chunks: Vec<Chunk>,
    /// For each class, the free blocks of each partly full chunk, and their bytes.
    spare: [Vec<(*mut FreeBlock, usize)>; CLASSES],
    watches: Vec<Weak<Watch>>,
}

thread_local! {
    static LISTS: Lists = const {
        Lists {
            free: [const { Cell::new(ptr::null_mut()) }; CLASSES],
            block_bytes: Cell::new(0),
            outside_bytes: Cell::new(0),
            threshold: Cell::new(FIRST_COLLECTION_BYTES),
            chunk_bytes: Cell::new(0),
            scattered_bytes: Cell::new(0),
        }
    };
    static RESERVES: RefCell<Reserves> = RefCell::default();
}

/// A way to raise bits in a byte that its owner may withdraw, from any thread.
pub struct Watch(std::sync::Mutex<usize>);

impl Watch {
    /// Raised by the heap when it has grown enough for a collection.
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
        reserves.spare[size_class(size)].pop().unwrap_or_else(|| {
            let chunk = Chunk::new(size);
            let free = chunk.link_free_blocks();
            LISTS.with(|lists| lists.chunk_bytes.update(|total| total + chunk.layout().size()));
            reserves.chunks.push(chunk);
            free
        })
    });
    LISTS.with(|lists| lists.block_bytes.update(|total| total + bytes));
    notice_growth();
    list
}

impl Chunk {
    fn new(size: usize) -> Chunk {
        let block_size = size.next_multiple_of(GRANULE);
        let bytes = (LISTS.with(|lists| lists.block_bytes.get()) / 16).clamp(CHUNK_BYTES.0, CHUNK_BYTES.1);
        let blocks = if size_class(size) == LARGE { 1 } else { bytes / block_size };
        let mut chunk = Chunk { start: ptr::null_mut(), block_size, blocks };
        // SAFETY: the size is not zero.
        chunk.start = unsafe { alloc::alloc(chunk.layout()) };
        if chunk.start.is_null() {
            alloc::handle_alloc_error(chunk.layout());
        }
        for block in chunk.blocks() {
            // SAFETY: the block is inside the new chunk.
            unsafe { block.write(Header::new(Tag::Free, NO_CLASS, 0, size)) };
        }
        chunk
    }

    fn layout(&self) -> Layout {
        Layout::from_size_align(self.block_size * self.blocks, GRANULE).expect("a chunk is small")
    }

    fn blocks(&self) -> impl DoubleEndedIterator<Item = *mut Header> {
        (0..self.blocks).map(|index| self.start.wrapping_add(index * self.block_size).cast())
    }

    /// Links the free blocks in address order, and gives their bytes.
    fn link_free_blocks(&self) -> (*mut FreeBlock, usize) {
        let (mut list, mut bytes) = (ptr::null_mut(), 0);
        for block in self.blocks().rev().map(|block| block.cast::<FreeBlock>()) {
            // SAFETY: every block has a header, and a free one has room for a link.
            unsafe {
                if (*block).header.tag.get() == Tag::Free {
                    (*block).next = list;
                    list = block;
                    bytes += self.block_size;
                }
            }
        }
        (list, bytes)
    }
}

/// Visits every live thing. `visit` must not allocate or sweep.
pub(super) fn for_each_thing(mut visit: impl FnMut(*mut Header, Tag)) {
    RESERVES.with_borrow(|reserves| {
        for block in reserves.chunks.iter().flat_map(Chunk::blocks) {
            // SAFETY: every block has a header.
            match unsafe { (*block).tag.get() } {
                Tag::Free => {}
                tag => visit(block, tag),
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
        sweep();
    }
}

/// After a collection and its sweep. One that has found little is followed by a longer wait.
pub(super) fn schedule_collection(bytes_before: usize) {
    let was_fruitless = heap_bytes() > bytes_before / 8 * 7;
    let growth = (heap_bytes() * if was_fruitless { 2 } else { 1 }).clamp(MIN_GROWTH_BYTES, MAX_GROWTH_BYTES);
    LISTS.with(|lists| lists.threshold.set(heap_bytes() + growth));
}

/// Gives empty chunks back, and sorts the free blocks by chunk.
pub(super) fn sweep() {
    let (mut live, mut kept) = (0, 0);
    RESERVES.with_borrow_mut(|Reserves { chunks, spare, .. }| {
        spare.iter_mut().for_each(Vec::clear);
        chunks.retain(|chunk| {
            let (list, free) = chunk.link_free_blocks();
            let used = chunk.layout().size() - free;
            live += used;
            if used == 0 {
                // SAFETY: no block is in use, and the lists that hold them are emptied below.
                unsafe { alloc::dealloc(chunk.start, chunk.layout()) };
            } else if free > 0 {
                spare[size_class(chunk.block_size)].push((list, free));
            }
            kept += if used > 0 { chunk.layout().size() } else { 0 };
            used > 0
        });
    });
    LISTS.with(|lists| {
        lists.free.iter().for_each(|list| list.set(ptr::null_mut()));
        lists.block_bytes.set(live);
        lists.chunk_bytes.set(kept);
        lists.scattered_bytes.set(0);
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

#[inline]
fn notice_growth() {
    #[cold]
    fn ask_for_collection() {
        RESERVES.with_borrow(|reserves| {
            reserves.watches.iter().filter_map(Weak::upgrade).for_each(|watch| watch.raise(Watch::COLLECT));
        });
    }
    if wants_collection() {
        ask_for_collection();
    }
}

/// Accounts for memory that a thing owns outside its block.
#[inline]
pub fn charge(bytes: usize) {
    LISTS.with(|lists| lists.outside_bytes.update(|total| total + bytes));
    notice_growth();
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
