//! The table of all that the validator believes about the runtime.
//!
//! No proof checks these, and a false one gets wrong code proved. So the runtime enforces each where it
//! makes the thing, and the evaluator asserts each as graphs run. The rows that are formulas are
//! stated here once, for both. The list in `spec/validation.md` is generated from this table.

use super::heap::{HeapDomain, Location};
use super::meaning::{Domain, has_callee, has_class, has_kind};
use super::{Callee, Graph, Inst, Linkage, Opcode, Prim, term};
use crate::runtime::{Class, Kinds, MAX_DENSE_LENGTH, MAX_STRING_LENGTH};

macro_rules! assumptions {
    ($($row:ident $statement:literal $enforcement:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Assumption {
            $(#[doc = $statement] $row,)*
        }

        impl Assumption {
            #[cfg(test)]
            pub const ALL: &[Assumption] = &[$(Assumption::$row,)*];

            pub fn statement(self) -> &'static str {
                match self { $(Assumption::$row => $statement,)* }
            }

            /// What makes it true.
            #[cfg(test)]
            fn enforcement(self) -> &'static str {
                match self { $(Assumption::$row => $enforcement,)* }
            }
        }
    };
}

assumptions! {
    StringLength "A string has at most 2²⁷ units."
        "The allocator of strings asserts it. Built-ins throw first, and the verifiers refuse a longer constant.";
    DenseLength "An array has at most 2²⁶ dense elements, and no more than its `length`."
        "Setting the dense length asserts the first, and raises `length`.";
    TypedLength "A typed array has fewer than 2³¹ elements."
        "Making a view refuses more.";
    ElementRange "A string's unit, or an element of a typed array of 8 or 16 bits, is in its range."
        "The width of the load.";
    CaptureIsCell "A closure's capture is a cell."
        "`NewClosure` checks it, and `new_closure` needs it.";
    CalleeIsFunction "An object with a function's code is of class `function`, and has as many captures as the code names."
        "Both verifiers count the operands that make a closure.";
    EntryCallee "At the entry, the callee is a closure of the compiled function, unless it is dead."
        "Code is installed on its own function, and bytecode cannot write local 0.";
    LinkedObjects "The objects that a graph names are distinct, and have their classes and their code."
        "The linkage asks the runtime.";
    Roles "An object with a role is the realm's own, and has all that the library installs on demand. `object_prototype` inherits from nothing, and `function_prototype` has the standard `Symbol.hasInstance`."
        "Linking one installs its part. No script can change those two things. A header gives a role once, to an object of its class.";
    OneShape "An object has one shape, so it has at most one of those that a graph names."
        "The linkage names a shape once. So must a header, as far as it can tell.";
    ShapeFacts "A shape's class, prototype, own properties, room and transition are true of each object that has it."
        "The linkage asks the runtime, which says nothing of exotic names. A header must be one that a realm could have.";
    NewThing "A new object has its shape, a new array its shape, length and elements, a new cell its content, a new closure its code and cells, and each its class."
        "The allocators.";
    NewIsDistinct "A new thing is not the same as any value that existed before it."
        "A value that is still used holds a count, so its memory is not given out again.";
    TypedElements "An element of a typed array holds the low bits of what was last stored in it, and shares no byte with another of that array."
        "The width and the address of each store.";
    ResultKinds "A generic operation gives only the kinds that `generic_result` says, for its operands' kinds."
        "The operations themselves.";
    CannotThrow "An operation that `Operation::may_throw` rules out, or that is inert on its operands, throws nothing that can be caught."
        "It does not look at the heap's limit.";
    SeparateParts "A store changes only its own part of the heap. An allocation, a poll or an inert operation changes none."
        "Each part has memory of its own, and freeing runs no script.";
    FixedAttributes "An object's class, code and captures, a typed array's length and a string's contents never change."
        "Nothing writes them once the thing is made.";
    StackRoom "The stack has the same room all through an activation."
        "Every call gives back the depth that it took, whether it returns or throws.";
}

/// A domain that takes the rows on trust, or one that checks them.
pub trait Assuming: Domain {
    fn rely_on(&mut self, row: Assumption, fact: Self::Term);

    fn rely_on_same(&mut self, row: Assumption, found: Self::Term, expected: Self::Term) {
        let same = self.apply(Prim::Same, &[found, expected]);
        self.rely_on(row, same);
    }
}

fn in_range<D: Assuming>(d: &mut D, row: Assumption, int: D::Term, min: i32, max: i32) {
    let fact = term!(d, (And (Not (Less int [I32(min)])) (Not (Less [I32(max)] int))));
    d.rely_on(row, fact);
}

pub fn of_capture<D: Assuming>(d: &mut D, capture: D::Term) {
    let is_cell = has_kind(d, &capture, Kinds::CELL);
    d.rely_on(Assumption::CaptureIsCell, is_cell);
}

pub fn of_new_thing<D: Assuming>(d: &mut D, new: D::Term, old: D::Term) {
    let is_distinct = term!(d, (Not (Same new old)));
    d.rely_on(Assumption::NewIsDistinct, is_distinct);
}

/// What a load gives after this was stored in the element.
pub fn as_loaded<D: Domain>(d: &mut D, class: Class, stored: D::Term) -> D::Term {
    match class {
        Class::Int8Array => term!(d, (Sar (Shl stored [I32(24)]) [I32(24)])),
        Class::Int16Array => term!(d, (Sar (Shl stored [I32(16)]) [I32(16)])),
        Class::Uint8Array | Class::Uint8ClampedArray => term!(d, (BitAnd stored [I32(0xff)])),
        Class::Uint16Array => term!(d, (BitAnd stored [I32(0xffff)])),
        _ => stored,
    }
}

/// Of a function that is known to have this code.
fn of_callee<D: Assuming>(d: &mut D, function: D::Term, captures: u32) {
    let is_function = has_class(d, &function, Class::Function);
    let fact = term!(d, (And is_function (Same (CaptureCount function) [I32(captures as i32)])));
    d.rely_on(Assumption::CalleeIsFunction, fact);
}

fn captures_of(linkage: &Linkage, callee: Callee) -> u32 {
    match callee {
        Callee::Closure(function) => linkage.function(function).captures,
        Callee::Intrinsic(_) => 0,
    }
}

/// The row says that the function has this code.
pub fn of_known_function<D: Assuming>(
    d: &mut D,
    linkage: &Linkage,
    row: Assumption,
    function: D::Term,
    callee: Callee,
) {
    let has_code = has_callee(d, &function, callee);
    d.rely_on(row, has_code);
    of_callee(d, function, captures_of(linkage, callee));
}

pub fn of_entry_callee<D: Assuming>(d: &mut D, linkage: &Linkage, function: D::Term, callee: Callee) {
    of_known_function(d, linkage, Assumption::EntryCallee, function, callee);
}

pub fn of_linked_objects<D: Assuming>(d: &mut D, linkage: &Linkage) {
    for (object, facts) in linkage.objects() {
        let object = d.object(object);
        let fact = has_class(d, &object, facts.class);
        d.rely_on(Assumption::LinkedObjects, fact);
        if let Some(callee) = facts.callee {
            of_known_function(d, linkage, Assumption::LinkedObjects, object, callee);
        }
    }
}

/// Of an instruction that has run and has not bailed out. `result` is in its own representation.
#[inline]
pub fn of_instruction<D: HeapDomain>(
    d: &mut D,
    graph: &Graph,
    inst: &Inst,
    operands: &[D::Term],
    result: Option<D::Term>,
) {
    use Assumption::*;
    let (opcode, data) = (inst.opcode, &inst.data);
    if opcode == Opcode::GuardCallee {
        let captures = captures_of(&graph.linkage, *data.callee());
        return of_callee(d, operands[0], captures);
    }
    let Some(result) = result else { return };
    match opcode {
        Opcode::StringLength => in_range(d, StringLength, result, 0, MAX_STRING_LENGTH as i32),
        Opcode::TypedLength => in_range(d, TypedLength, result, 0, i32::MAX),
        Opcode::CharCode => in_range(d, ElementRange, result, 0, u16::MAX.into()),
        Opcode::LoadTyped => {
            if let Some((min, max)) = small_element_range(*data.class()) {
                in_range(d, ElementRange, result, min, max);
            }
        }
        Opcode::ArrayLength | Opcode::DenseLength => {
            let length = d.read(Location::ArrayLength(operands[0]));
            let dense = d.read(Location::DenseLength(operands[0]));
            let within_length = term!(d, (Not (Below length dense)));
            d.rely_on(DenseLength, within_length);
            if opcode == Opcode::DenseLength {
                in_range(d, DenseLength, result, 0, MAX_DENSE_LENGTH as i32);
            }
        }
        Opcode::Capture => of_capture(d, result),
        Opcode::NewObject => {
            let has_shape = d.has_shape(result, &[*data.shape()]);
            d.rely_on(NewThing, has_shape);
        }
        Opcode::NewArray => {
            let length = term!(d, [I32(operands.len() as i32)]);
            of_new_array(d, result, length);
            for (index, &element) in (0..).zip(operands) {
                let index = term!(d, [I32(index)]);
                born_with(d, Location::Element(result, index), element);
            }
        }
        Opcode::NewHoles => {
            let length = term!(d, (IntOf {operands[0]}));
            of_new_array(d, result, length);
        }
        Opcode::NewCell => {
            let is_cell = has_kind(d, &result, Kinds::CELL);
            d.rely_on(NewThing, is_cell);
            born_with(d, Location::Cell(result), operands[0]);
        }
        Opcode::NewClosure => {
            let is_function = has_class(d, &result, Class::Function);
            d.rely_on(NewThing, is_function);
            if let Some(callee) = graph.linkage.child(graph.frames[inst.site.frame].function, *data.index()) {
                of_known_function(d, &graph.linkage, NewThing, result, callee);
                for (index, &cell) in (0..).zip(operands) {
                    let capture = term!(d, (Capture<[index]> result));
                    d.rely_on_same(NewThing, capture, cell);
                }
            }
        }
        // Assuming nothing is always sound.
        _ => {}
    }
}

fn of_new_array<D: HeapDomain>(d: &mut D, array: D::Term, length: D::Term) {
    let is_array = has_class(d, &array, Class::Array);
    d.rely_on(Assumption::NewThing, is_array);
    if let Some(shape) = d.linkage().array_shape() {
        let has_shape = d.has_shape(array, &[shape]);
        d.rely_on(Assumption::NewThing, has_shape);
    }
    born_with(d, Location::ArrayLength(array), length);
    born_with(d, Location::DenseLength(array), length);
}

fn born_with<D: HeapDomain>(d: &mut D, location: Location<D::Term>, content: D::Term) {
    let found = d.read(location);
    d.rely_on_same(Assumption::NewThing, found, content);
}

fn small_element_range(class: Class) -> Option<(i32, i32)> {
    match class {
        Class::Int8Array => Some((i8::MIN.into(), i8::MAX.into())),
        Class::Uint8Array | Class::Uint8ClampedArray => Some((0, u8::MAX.into())),
        Class::Int16Array => Some((i16::MIN.into(), i16::MAX.into())),
        Class::Uint16Array => Some((0, u16::MAX.into())),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::Assumption;

    #[test]
    fn the_specification_lists_every_row() {
        let mut table = "| The validator assumes | What makes it true |\n|---|---|\n".to_owned();
        for row in Assumption::ALL {
            table += &format!("| {} | {} |\n", row.statement(), row.enforcement());
        }
        crate::ir::tests::check_generated_section("spec/validation.md", "assumptions", &table);
    }
}
