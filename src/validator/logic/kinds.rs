//! The kinds that a value may have, by its term's structure alone.

use super::term::{Head, Node, Term, Terms};
use crate::ir::{Constant, Prim, Scalar};
use crate::runtime::Kinds;

/// A term that is no value gets them all.
pub fn of_node(terms: &Terms, node: &Node) -> Kinds {
    #[cfg(test)]
    if let Some(wrong) = super::certify::mistakes::in_kinds(terms, node) {
        return wrong;
    }
    match (node.head, node.args.as_slice()) {
        (Head::Constant(index), _) => terms.constant(index).ty().kinds(),
        (Head::Prim(Prim::BoxBool), [truth]) => match terms.as_bool(*truth) {
            Some(truth) => Constant::boolean(truth).ty().kinds(),
            None => Kinds::BOOLEAN,
        },
        (Head::Prim(Prim::BoxNumber), [number]) => of_number(terms, *number),
        (Head::Prim(Prim::Ite), [_, then, otherwise]) => {
            terms.evident_kinds(*then) | terms.evident_kinds(*otherwise)
        }
        _ => Kinds::ANY,
    }
}

fn of_number(terms: &Terms, number: Term) -> Kinds {
    match (terms[number].head, terms[number].args.as_slice()) {
        (Head::Scalar(Scalar::F64(bits)), _) => Kinds::of_number(f64::from_bits(bits)),
        (Head::Prim(Prim::Whole), [integer, negative_zero])
            if terms.as_bool(*negative_zero) == Some(false) && terms.evident_interval(*integer).fits(32) =>
        {
            Kinds::INT32
        }
        _ => Kinds::NUMBER,
    }
}
