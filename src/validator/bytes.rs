//! The memory of typed arrays, as a chain of stores. Any two arrays may be views of the same bytes, so all
//! that is known is about the elements of one array:
//!
//! - A load gives what was last stored in that element, cut to the element's width.
//! - A store to another element of the same array is not seen.
//! - A store is of no account once that element has been stored again, whatever came between.
//!
//! Each needs the solver to compare indices, so only a thorough proof uses them.

use super::logic::{Effort, Head, Prover, Sort, Term};
use crate::ir::assumptions::as_loaded;
use crate::ir::meaning::Domain;
use crate::ir::{Prim, element_repr};
use crate::runtime::Class;

/// How many stores back a load or a store looks.
const MAX_STORES: usize = 12;

#[derive(Clone, Copy)]
pub struct Element {
    pub class: Class,
    pub array: Term,
    pub index: Term,
}

/// Whether the latest store in the memory is to this element, or to another of its array. `None` if it may
/// overlap in any way.
fn is_stored_last(p: &mut Prover, memory: Term, element: Element) -> Option<bool> {
    let node = &p.terms[memory];
    if node.head != Head::StoreTyped(element.class) || node.args[1] != element.array {
        return None;
    }
    let same = p.apply(Prim::Same, &[p.terms[memory].args[2], element.index]);
    if p.prove(same, Effort::Quick) {
        return Some(true);
    }
    let different = p.apply(Prim::Not, &[same]);
    p.prove(different, Effort::Quick).then_some(false)
}

pub fn load(p: &mut Prover, mut memory: Term, element: Element) -> Term {
    for _ in 0..if p.is_thorough { MAX_STORES } else { 0 } {
        match is_stored_last(p, memory, element) {
            Some(true) => return as_loaded(p, element.class, p.terms[memory].args[3]),
            Some(false) => memory = p.terms[memory].args[0],
            None => break,
        }
    }
    let Element { class, array, index } = element;
    p.terms.node(Head::LoadTyped(class), Sort::of_repr(element_repr(class)), &[memory, array, index])
}

pub fn store(p: &mut Prover, mut memory: Term, element: Element, content: Term) -> Term {
    if p.is_thorough {
        memory = without_store_to(p, memory, element, MAX_STORES);
    }
    let Element { class, array, index } = element;
    p.terms.node(Head::StoreTyped(class), Sort::Memory, &[memory, array, index, content])
}

/// A memory that differs from this one only in the element.
fn without_store_to(p: &mut Prover, memory: Term, element: Element, depth: usize) -> Term {
    let mut node = p.terms[memory].clone();
    if depth == 0 || !matches!(node.head, Head::StoreTyped(_)) {
        return memory;
    }
    if is_stored_last(p, memory, element) == Some(true) {
        return node.args[0];
    }
    node.args[0] = without_store_to(p, node.args[0], element, depth - 1);
    p.terms.node(node.head, Sort::Memory, &node.args)
}
