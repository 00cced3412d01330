//! What a span must do for its instruction. For most, that is the meaning in the table of opcodes.

use smallvec::SmallVec;

use super::obligations::{About, Obligations};
use super::path::Ending;
use super::terms::Term;
use super::values::Typed;
use crate::ir::machine_code::{Content, Helper, Storage, Symbol};
use crate::ir::meaning::{self, Meaning};
use crate::ir::{Control, Data, Need, Opcode, Region, Repr, Semantics, ValueId};
use crate::runtime::{Kinds, layout};

/// A folded value's operands may be folded too, to this depth.
pub const MAX_FOLDS: usize = 8;

/// The successors whose code starts where a path ends, by their index. Empty blocks can make that several.
pub type Arrivals = SmallVec<[usize; 2]>;

enum Gives {
    Nothing,
    /// For one that passes its operand through, that operand as a value.
    Meaning(Typed),
    /// These very bits.
    Word(Term),
}

/// Whether the instruction does anything but give a value, so that it cannot be left without a span.
pub fn needs_code(graph: &crate::ir::Graph, id: ValueId) -> bool {
    let (inst, info) = (&graph[id], graph[id].opcode.info());
    match info.semantics {
        Semantics::Control(Control::Count) => graph[inst.args[0]].ty.may_be(Kinds::COUNTED),
        Semantics::Control(
            Control::EntryValue | Control::GetLocal | Control::LocalPhi | Control::Phi | Control::Upsilon,
        ) => false,
        Semantics::Control(_) => true,
        Semantics::Pure | Semantics::Heap => inst.may_bail_out() || info.writes != Region::Nothing,
    }
}

impl Obligations<'_> {
    /// Whether the value has no code of its own, and would be the same if it were computed in this span.
    pub fn is_folded(&self, id: ValueId) -> bool {
        let info = self.subject.graph[id].opcode.info();
        // Code could load from a place after it has written to it under another name.
        let writes = |id: ValueId| self.subject.graph[id].opcode.info().writes != Region::Nothing;
        (info.semantics == Semantics::Pure
            || info.semantics == Semantics::Heap && !self.current.is_some_and(writes))
            && !info.passes_through
            && !self.subject.code.hints.spans.contains_key(&id)
            && self.current.is_some_and(|current| self.subject.in_one_stretch(id, current))
    }

    /// The operand's bits, of which its type is assumed.
    pub fn word(&mut self, id: ValueId, repr: Repr) -> Term {
        let word = self.parameter(self.span.word(id, repr));
        let held = self.typed(word, repr);
        match repr {
            Repr::Boxed => self.know_value(word, self.subject.graph[id].ty.kinds()),
            Repr::Float64 | Repr::Float32 if !self.subject.may_have_payload(id) => {
                self.assume(self.has_no_payload(held.term, held.sort))
            }
            _ => {}
        }
        word
    }

    fn operand(&mut self, id: ValueId, repr: Repr, depth: usize) -> Typed {
        let home = self.subject.home(id);
        if self.is_folded(home)
            && depth < MAX_FOLDS
            && let Some(result) = self.meaning(home, depth + 1).0.result
        {
            return result;
        }
        let word = self.word(id, repr);
        self.typed(word, repr)
    }

    /// Also gives the first operand.
    fn meaning(&mut self, id: ValueId, depth: usize) -> (Meaning<Typed>, Option<Typed>) {
        let (graph, inst) = (self.subject.graph, &self.subject.graph[id]);
        let mut operands: SmallVec<[Typed; 3]> = SmallVec::new();
        let mut first = None;
        for (index, &input) in graph.inputs(inst).iter().enumerate() {
            let is_constant = graph.as_constant(self.subject.home(input)).is_some();
            let wanted = graph.operand_repr(inst, index);
            let repr = wanted.unwrap_or(if is_constant { Repr::Boxed } else { graph.repr(input) });
            let held = self.operand(input, repr, depth);
            operands.push(if wanted.is_some() { held } else { meaning::to_value(self, held, repr) });
            if index == 0 && inst.opcode.info().passes_through {
                first = Some(meaning::to_value(self, held, repr));
            }
        }
        // The graph's proof has met every need. The others are what allows the meaning's reads and writes.
        if let Some(need @ (Need::Fits(_) | Need::Kinds(_))) = inst.opcode.info().needs
            && let Some(is_met) = need.pure_condition(self, &inst.data, &operands)
        {
            self.assume(is_met.term);
        }
        if let Some(Need::StringIndex | Need::TypedIndex | Need::DenseIndex) = inst.opcode.info().needs {
            self.assume(self.t.below(operands[1].term, 1 << 31));
        }
        self.being_read = Some(id);
        (inst.opcode.meaning(self, &inst.data, &operands).unwrap_or(Meaning::NOTHING), first)
    }

    pub fn instruction(&mut self, id: ValueId, arrivals: &Arrivals) {
        let gives = match self.subject.graph[id].opcode.info().semantics {
            Semantics::Pure | Semantics::Heap => self.computation(id),
            Semantics::Control(control) => self.control(id, control, arrivals),
        };
        let goes_on =
            matches!(self.ending, Ending::At(_)) && arrivals.first().is_none_or(|&first| first == 0);
        let hint = self.subject.code.hints.spans.get(&id).filter(|_| goes_on);
        for &(storage, content) in hint.iter().flat_map(|hint| &hint.results) {
            self.check_result(id, storage, content, &gives);
        }
    }

    fn computation(&mut self, id: ValueId) -> Gives {
        let (Meaning { result, passes }, first) = self.meaning(id, 0);
        if self.subject.graph[id].opcode == Opcode::GuardClass {
            self.see_privacy();
        }
        if *self.ending == Ending::Returns {
            self.bail_out(id);
        } else if let Some(passes) = passes {
            self.require(passes.term, "it goes on where it must bail out");
        }
        result.or(first).map_or(Gives::Nothing, Gives::Meaning)
    }

    /// A guard that looks at the realm's flag must not go on unless it is set.
    fn see_privacy(&mut self) {
        let realm = self.address(Symbol::Realm);
        if self.has_read(realm, layout::REALM_FLOATS_ARE_PRIVATE, 1) {
            let flag = self.realm_field(layout::REALM_FLOATS_ARE_PRIVATE, 1);
            if *self.ending != Ending::Returns {
                self.require(
                    self.t.differ(flag, 0),
                    "it goes on though a script can read a stored NaN's bits",
                );
                self.floats_are_private = true;
            }
        }
    }

    fn check_result(&mut self, id: ValueId, storage: Storage, content: Content, gives: &Gives) {
        let (inst, complaint) = (&self.subject.graph[id], "it leaves the wrong result in {}");
        let wanted = match (content, gives) {
            (Content::Value(own), _) if own == id && self.subject.home(id) != id => {
                self.span.term_of(content)
            }
            (Content::Value(own), &Gives::Meaning(wanted)) if own == id => {
                return self.require_result(id, storage, wanted);
            }
            (Content::Value(own), &Gives::Word(word)) if own == id => {
                self.require_no_payload(id, storage);
                word
            }
            (Content::Quotient(own), _) if own == id && inst.opcode == Opcode::DivRemI32 => {
                self.span.term_of(content)
            }
            (Content::Elements(own), _)
                if own == id
                    && matches!(inst.data, Data::Class(class) if inst.opcode == Opcode::GuardClass && class.element_size().is_some()) =>
            {
                self.read(self.span.word(id, Repr::Boxed), layout::TYPED_ARRAY_DATA, 8)
            }
            _ => self.give_up("it is said to give what it does not"),
        };
        self.require_equal(About::Storage(storage), self.get(storage), wanted, complaint);
    }

    fn control(&mut self, id: ValueId, control: Control, arrivals: &Arrivals) -> Gives {
        let (t, graph, inst) = (self.t, self.subject.graph, &self.subject.graph[id]);
        let may_return = matches!(
            control,
            Control::Poll | Control::Generic | Control::Return | Control::Throw | Control::Bailout
        );
        if *self.ending == Ending::Returns && !may_return {
            self.forbid(About::Nothing, "it returns");
        }
        let variable = || self.subject.variables().start + 8 * inst.data.variable().as_u32() as i32;
        match control {
            Control::EntryValue => return Gives::Word(self.span.word(id, Repr::Boxed)),
            Control::GetLocal | Control::LocalPhi => {
                return Gives::Word(self.span.initial(Storage::Frame(variable())));
            }
            Control::SetLocal => {
                let slot = Storage::Frame(variable());
                self.flushed = Some(variable());
                let word = self.span.word(inst.args[0], graph.flush_formats[*inst.data.variable()]);
                self.require_equal(
                    About::Storage(slot),
                    self.get(slot),
                    word,
                    "it leaves the wrong value in {}",
                );
            }
            Control::Count => {
                let value = self.word(inst.args[0], Repr::Boxed);
                if inst.opcode == Opcode::Retain { self.retain(value) } else { self.release(value) }
            }
            Control::Poll => self.poll(id),
            Control::Generic => {
                self.floats_are_private = false;
                return Gives::Word(self.generic(id, arrivals));
            }
            Control::Catch => return Gives::Word(self.expect_rare_call(Helper::Catch, &[])),
            // It may make the poll that it goes to.
            Control::Jump => _ = self.realm_field(layout::REALM_ATTENTION, 1),
            Control::Branch => {
                let condition = self.operand(inst.args[0], Repr::Bool, 0);
                self.require_way(condition.term, arrivals);
            }
            Control::EntrySwitch => {
                let way_in = self.span.entry_slot(self.subject.code.records.entry_slots - 1);
                self.require_way(t.equal(way_in, 0), arrivals);
            }
            Control::Return => self.require_return(self.span.word(inst.args[0], Repr::Boxed)),
            Control::Throw => {
                let (exception, site) =
                    (self.span.word(inst.args[0], Repr::Boxed), self.address(Symbol::Site(id)));
                self.expect_rare_call(Helper::Throw, &[exception, site]);
                self.unwind(id);
            }
            Control::Bailout => self.bail_out(id),
            Control::Constant | Control::Descriptor | Control::Phi | Control::Upsilon => {
                self.give_up("it can have no code of its own");
            }
        }
        Gives::Nothing
    }

    fn require_way(&mut self, takes_first: Term, arrivals: &Arrivals) {
        let t = self.t;
        let is_right =
            t.any(arrivals.iter().map(|&index| if index == 0 { takes_first } else { t.not(takes_first) }));
        self.require(is_right, "it goes to the wrong block");
    }

    pub fn has_nothing_to_attend_to(&mut self, poll: ValueId) -> Term {
        let mut attention = self.realm_field(layout::REALM_ATTENTION, 1);
        if !self.subject.graph[poll].opcode.info().frees {
            attention = self.t.bit_and(attention, u64::from(layout::MAY_INTERRUPT));
        }
        self.t.equal(attention, 0)
    }

    fn poll(&mut self, id: ValueId) {
        let is_idle = self.has_nothing_to_attend_to(id);
        let result = self.take_rare_call(Helper::for_poll(self.subject.graph[id].opcode), &[]);
        match (result, self.ending) {
            (None, Ending::At(_)) => self.require(is_idle, "it does not poll when the runtime asks"),
            (None, _) => self.forbid(About::Nothing, "it returns"),
            (Some(result), Ending::At(_)) => {
                self.require(self.t.differ(result, 0), "it goes on after an interrupt")
            }
            (Some(result), _) => {
                self.require(self.t.equal(result, 0), "it unwinds with no exception");
                self.unwind(id);
            }
        }
    }
}
