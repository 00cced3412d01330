//! Leaving early. The runtime reads an exit's record as `native/exit.rs` does, so each value that it will ask for
//! must be where the record says.

use rustc_hash::{FxHashMap, FxHashSet};

use super::exit_routine::{Departure, SAVED_BYTES, saved_offset};
use super::instructions::MAX_FOLDS;
use super::kept::same_values;
use super::obligations::{About, Goal, Obligations};
use super::path::Call;
use super::span::RDX;
use super::terms::LOW32;
use crate::ir::machine_code::{Helper, Input, Location, Storage, Symbol, THREW};
use crate::ir::{Repr, Semantics, ValueId};
use crate::runtime::Kinds;

struct Reading<'a> {
    call: &'a Call,
    listed: FxHashMap<ValueId, &'a Input>,
    seen: FxHashSet<ValueId>,
}

impl<'a> Obligations<'a> {
    /// A guard may always bail out, since its resume point is right whatever its condition.
    pub fn bail_out(&mut self, id: ValueId) {
        if !self.subject.graph[id].may_bail_out() {
            return self.forbid(About::Nothing, "it leaves the function");
        }
        match self.take_call(Helper::Leave) {
            Some(call) => self.leave(id, call),
            None => _ = self.miss_call(Helper::Leave),
        }
    }

    /// Passes an exception on to the caller.
    pub fn unwind(&mut self, id: ValueId) {
        if let Some(call) = self.take_call(Helper::Leave) {
            return self.leave(id, call);
        }
        if let Some(&owned) = self.owned(id).first() {
            self.forbid(About::Value(owned), "it unwinds and does not release {}");
        }
        self.require_return(THREW);
    }

    fn owned(&self, id: ValueId) -> Vec<ValueId> {
        let graph = self.subject.graph;
        graph[id].releases.iter().copied().filter(|&value| graph[value].ty.may_be(Kinds::COUNTED)).collect()
    }

    fn leave(&mut self, id: ValueId, call: &'a Call) {
        let (t, graph, unit) = (self.t, self.subject.graph, self.address(Symbol::Unit));
        if !call.is_by_exit_routine {
            self.require_arguments(call, &[unit]);
            self.require_passed(call, RDX, t.offset(self.span.frame, -SAVED_BYTES));
        }
        self.require_return(call.result);
        let number = t.constant(Departure::new(self.span, call).exit_number());
        let exit = number.and_then(|number| self.subject.code.records.exits.get(number as usize));
        let Some(exit) = exit.filter(|exit| exit.at == id) else {
            return self.forbid(About::Nothing, "it leaves by an exit that is not its own");
        };

        let listed = exit.inputs.iter().map(|input| (input.value, input)).collect();
        let mut reading = Reading { call, listed, seen: FxHashSet::default() };
        // The record comes before the shared inputs, so what it lists must be right even if that is kept.
        let mut wanted = self.owned(id);
        wanted.extend(exit.inputs.iter().map(|input| input.value));
        if let Some(resume) = graph[id].resume.filter(|_| graph[id].may_bail_out()) {
            wanted.extend(self.subject.kept.borrow_mut().other_inputs(graph, resume));
        }
        for value in wanted {
            self.find(&mut reading, value, 0);
        }
    }

    fn find(&mut self, reading: &mut Reading<'a>, value: ValueId, depth: usize) {
        let graph = self.subject.graph;
        if !reading.seen.insert(value) || graph.as_constant(graph.origin(value)).is_some() {
            return;
        }
        let shared = || self.subject.code.records.shared_inputs.get(&value);
        match reading.listed.get(&value).copied().or_else(shared) {
            Some(input) => self.check_input(reading, input, depth),
            None if self.is_folded(value)
                && graph[value].opcode.info().semantics == Semantics::Pure
                && depth < MAX_FOLDS =>
            {
                for &operand in graph.inputs(&graph[value]) {
                    self.find(reading, operand, depth + 1);
                }
            }
            None => self.forbid(About::Value(value), "its exit's record does not say where {} is"),
        }
    }

    fn check_input(&mut self, reading: &mut Reading<'a>, input: &Input, depth: usize) {
        const COMPLAINT: &str = "its exit's record has the wrong place for {}";
        let (subject, about) = (self.subject, About::Value(input.value));
        match input.location {
            Location::In(storage) => self.check_storage(reading.call, input, storage),
            Location::Arguments(offset) => {
                let own = subject.arguments_slot().map(|slot| subject.code.records.entry_offset(slot));
                if !subject.is_arguments_object(input.value) || own != Some(offset) {
                    self.forbid(about, COMPLAINT);
                }
            }
            Location::Same(same) => {
                if !same_values(subject.graph, input.value).skip(1).any(|other| other == same) {
                    return self.forbid(about, COMPLAINT);
                }
                self.find(reading, same, depth);
            }
        }
    }

    fn check_storage(&mut self, call: &Call, input: &Input, storage: Storage) {
        let (t, graph, records) = (self.t, self.subject.graph, &self.subject.code.records);
        let (about, complaint) = (About::Value(input.value), "its exit's record has the wrong place for {}");
        let offset = saved_offset(storage);
        let candidates = same_values(graph, input.value).filter(|&same| graph.repr(same) == input.repr);
        let words: smallvec::SmallVec<[_; 2]> =
            candidates.map(|same| self.span.word(same, input.repr)).collect();
        let in_frame =
            offset % 8 == 0 && (-SAVED_BYTES..records.entry_offset(records.entry_slots)).contains(&offset);
        let (Some(&first), true) = (words.first(), in_frame) else { return self.forbid(about, complaint) };

        let found = Departure::new(self.span, call).slot(offset);
        let wanted = if words.contains(&found) { found } else { first };
        let (found, wanted) = match input.repr {
            _ if input.is_unsigned => {
                (t.low32(found), if input.repr == Repr::Int32 { t.extend32(wanted) } else { t.fresh() })
            }
            Repr::Int32 | Repr::Float32 if found != wanted => {
                (t.bit_and(found, LOW32), t.bit_and(wanted, LOW32))
            }
            _ => (found, wanted),
        };
        if found != wanted {
            let complaint = if input.is_unsigned { "its exit reads {} as unsigned" } else { complaint };
            self.push(Goal { holds: t.equal(found, wanted), complaint, about, sides: Some((found, wanted)) });
        }
    }
}
