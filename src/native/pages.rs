//! The memory that code runs from. A page is never writable and executable at once.

use std::cell::RefCell;
use std::io;
use std::ops::Deref;

use dynasmrt::mmap::{ExecutableBuffer, MutableBuffer};

/// Most units fit in this much, and only pages that they touch are ever backed.
const USUAL_BYTES: usize = 16 << 10;
const MAX_SPARE: usize = 16;
const BREAKPOINT: u8 = 0xcc;

thread_local! {
    /// Mappings of the usual size. They are not executable, so a jump into a dead unit still faults.
    static SPARE: RefCell<Vec<MutableBuffer>> = const { RefCell::new(Vec::new()) };
}

pub struct Pages(ExecutableBuffer);

impl Pages {
    /// Puts the code `offset` bytes into its first page.
    pub fn load(code: &[u8], offset: usize) -> io::Result<Pages> {
        let length = offset + code.len();
        let spare = (length <= USUAL_BYTES).then(|| SPARE.with_borrow_mut(Vec::pop)).flatten();
        let mut pages = spare.map_or_else(|| MutableBuffer::new(length.max(USUAL_BYTES)), Ok)?;
        pages.fill(BREAKPOINT);
        pages.set_len(length);
        pages[offset..].copy_from_slice(code);
        pages.make_exec().map(Pages)
    }
}

impl Deref for Pages {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // A thread that is ending may have dropped the list already.
        _ = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            if self.0.size() == USUAL_BYTES && spare.len() < MAX_SPARE {
                spare.extend(std::mem::take(&mut self.0).make_mut());
            }
        });
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    /// What the kernel allows at this address, such as `r-x`.
    fn rights(address: *const u8) -> String {
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        let rights = maps.lines().find_map(|line| {
            let (range, rest) = line.split_once(' ')?;
            let (start, end) = range.split_once('-')?;
            let [start, end] = [start, end].map(|hex| usize::from_str_radix(hex, 16).unwrap());
            (start..end).contains(&address.addr()).then(|| rest[..3].to_owned())
        });
        rights.unwrap()
    }

    #[test]
    fn only_live_code_is_executable_and_it_is_not_writable() {
        let pages = Pages::load(&[0xc3], 0).unwrap();
        let address = pages.as_ptr();
        assert_eq!(rights(address), "r-x");
        drop(pages);
        assert_eq!(rights(address), "rw-");
    }

    #[test]
    fn pages_that_are_used_again_hold_none_of_their_old_code() {
        let address = Pages::load(&[0x90; 100], 0).unwrap().as_ptr();
        let pages = Pages::load(&[0xc3], 2).unwrap();
        assert_eq!((pages.as_ptr(), &*pages), (address, &[BREAKPOINT, BREAKPOINT, 0xc3][..]));
        drop(pages);
        assert!(!Pages::load(&[0xc3], 99).unwrap().contains(&0x90));
    }

    #[test]
    fn long_code_gets_a_mapping_of_its_own() {
        drop(Pages::load(&[0xc3], 0));
        let code = vec![0x90; USUAL_BYTES];
        assert_eq!(Pages::load(&code, 1).unwrap()[1..], code);
        assert_eq!(SPARE.with_borrow(Vec::len), 1);
    }
}
