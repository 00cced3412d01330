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
/// Keeps a big heap from doubling past the cap on memory before anyone looks.
const MAX_GROWTH_BYTES: usize = 256 << 20;
/// A heap that has been large is likely to be so again, and would be walked at each doubling on the way. So up to
/// this size, the threshold falls by only an eighth at a time.
const MAX_REMEMBERED_BYTES: usize = 64 << 20;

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

/// Visits every live thing. `visit` must not allocate or free.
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

/// Gives empty chunks back, sorts the free blocks by chunk, and sets the next collection's threshold.
pub(super) fn sweep() {
    let mut live = 0;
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
            used > 0
        });
    });
    LISTS.with(|lists| {
        lists.free.iter().for_each(|list| list.set(ptr::null_mut()));
        lists.block_bytes.set(live);
        let doubled = heap_bytes() + heap_bytes().clamp(FIRST_COLLECTION_BYTES, MAX_GROWTH_BYTES);
        lists.threshold.update(|last| doubled.max(last.min(MAX_REMEMBERED_BYTES) / 8 * 7));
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
