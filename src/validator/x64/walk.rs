//! Goes through the graph in order, proves each span, and carries from one to the next what is held where.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::decide::{Decider, Decision};
use super::evident::Evidence;
use super::explain::Failure;
use super::instructions::{Arrivals, needs_code};
use super::obligations::{About, Obligations};
use super::path::{Ending, Path};
use super::processor::{Exploration, explore};
use super::span::{Caller, Span, State};
use super::subject::Subject;
use super::terms::{Term, Terms};
use crate::ir::machine_code::{
    BlockHint, CALL_ENTRY, Content, Helper, Location, Storage, Symbol, UNIT_ADDRESS,
};
use crate::ir::{BlockId, Entry, Graph, Opcode, Place, Repr, ValueId};

/// A path may have this many instructions, and this many more for each operand or entry slot.
const STEPS: usize = 1000;
const STEPS_PER_SLOT: usize = 16;

type Checked<T = ()> = Result<T, Failure>;

#[derive(Clone, Default)]
struct BlockFacts {
    /// What is true on all the forward edges so far.
    arriving: Option<State>,
    /// At the head of a cycle: the shared inputs that were in place before it.
    inherited: Option<Vec<(Storage, Content)>>,
    /// Whether a jump makes the block's first poll itself, and comes in after it.
    is_entered_past_poll: bool,
    /// Whether that poll leaves nothing behind that later spans could rely on.
    poll_is_idle: bool,
}

pub struct Walk<'a> {
    subject: &'a Subject<'a>,
    terms: &'a Terms,
    decider: &'a Decider,
    blocks: SecondaryMap<BlockId, BlockFacts>,
    place: Place,
}

/// A path that has been proved, and goes on.
struct Onward<'a> {
    path: &'a Path,
    arrivals: Arrivals,
    floats_are_private: bool,
    inline_slots: Option<u32>,
}

impl<'a> Walk<'a> {
    pub fn new(subject: &'a Subject<'a>, terms: &'a Terms, decider: &'a Decider) -> Walk<'a> {
        Walk {
            subject,
            terms,
            decider,
            blocks: subject.graph.block_map(),
            place: Place::Block(subject.graph.start),
        }
    }

    pub fn run(&mut self) -> Checked {
        self.check_records()?;
        self.check_entries()?;
        self.blocks[self.subject.graph.start].arriving = Some(State::default());
        for &block in self.subject.cfg.order() {
            self.place = Place::Block(block);
            if let Some(state) = self.enter(block)? {
                self.block(block, state)?;
            }
        }
        let skips_too_much = |facts: &BlockFacts| facts.is_entered_past_poll && !facts.poll_is_idle;
        self.unless(self.blocks.values().any(skips_too_much), "a jump skips more than a poll")
    }

    fn unless(&self, is_doubtful: bool, reason: &str) -> Checked {
        if is_doubtful { Err(Failure::unknown(self.subject.graph, self.place, reason)) } else { Ok(()) }
    }

    /// What the runtime and the spans take for granted.
    fn check_records(&self) -> Checked {
        let Subject { graph, code, .. } = self.subject;
        let (records, variables) = (&code.records, self.subject.variables());
        let entries = graph.entry.ways_in().into_iter().map(|way| graph.entry_slots(way));
        let (given, switch_slots) =
            (entries.max().unwrap_or(0), u32::from(matches!(graph.entry, Entry::Both(_))));
        let read = graph.insts.keys().filter(|&id| self.subject.block_of(id).is_some());
        let read = read.filter_map(|id| self.subject.entry_slot(id)).max().map_or(0, |slot| slot + 1);
        let unit = code.addresses.symbols.get(&Symbol::Unit).map(|address| address.to_le_bytes());
        let rules = [
            (records.frame_bytes % 16 == 8, "the frame leaves the stack out of line"),
            (variables.start % 8 == 0 && variables.start >= 0, "the flushed variables are out of line"),
            (variables.end <= records.frame_bytes, "the flushed variables are not in the frame"),
            (records.entry_slots >= read + switch_slots, "there are too few entry slots"),
            (records.entry_slots <= given + switch_slots, "there are more entry slots than a caller has"),
            (
                graph.entry != Entry::Call
                    || code.bytes.get(UNIT_ADDRESS) == unit.as_ref().map(|unit| &unit[..]),
                "the unit's address is not before its entry",
            ),
        ];
        if let Some((_, broken)) = rules.into_iter().find(|(holds, _)| !holds) {
            return Err(Failure::ill_formed(graph, broken));
        }
        self.unless(!code.addresses.symbols.contains_key(&Symbol::Realm), "the realm's address is not given")
    }

    fn check_entries(&self) -> Checked {
        let Subject { graph, code, .. } = self.subject;
        let (body, first_block) = (code.hints.body, self.hint(graph.start)?.start);
        self.entry(Caller::Native, body, &[first_block], |obligations| obligations.prologue())?;
        self.entry(Caller::Rust, code.records.rust_entry, &[], |obligations| obligations.rust_entry())?;
        if graph.entry == Entry::Call {
            self.entry(Caller::Native, 0, &[body], |obligations| obligations.native_entry(true))?;
            self.entry(Caller::Native, CALL_ENTRY, &[body], |obligations| obligations.native_entry(false))?;
        }
        Ok(())
    }

    fn entry(
        &self,
        caller: Caller,
        start: usize,
        stops: &[usize],
        meaning: impl Fn(&mut Obligations),
    ) -> Checked {
        let state = State::default();
        let span = Span::new(self.subject, self.terms, &state, caller, None);
        let slots = self.subject.code.records.entry_slots
            + self.subject.graph.function_of(Graph::root()).entry_locals();
        let max_steps = STEPS + STEPS_PER_SLOT * slots as usize;
        for path in &explore(&span, &Exploration { start, stops, must_move: false, max_steps }) {
            self.prove(&mut Obligations::new(&span, self.decider, path), &meaning)?;
        }
        self.decider.take_steps(self.terms);
        Ok(())
    }

    fn prove(&self, obligations: &mut Obligations, meaning: impl FnOnce(&mut Obligations)) -> Checked {
        let t = self.terms;
        match *obligations.ending {
            Ending::Violates(rule) => obligations.forbid(About::Nothing, rule),
            Ending::Unmodelled(reason) => obligations.doubt = Some(reason),
            Ending::At(_) | Ending::Returns => {
                meaning(obligations);
                obligations.finish();
            }
        }
        if !obligations.goals.is_empty() && !self.decider.certifies {
            let mut evidence = Evidence::new(obligations);
            obligations.goals.retain(|goal| !evidence.proves(goal.holds));
        }
        if obligations.goals.is_empty() && obligations.doubt.is_none() {
            return Ok(());
        }
        let mut truths = [&obligations.path.conditions[..], &obligations.assumptions].concat();
        truths.extend(obligations.facts_of_values());
        if !obligations.goals.is_empty() {
            let denial = t.not(t.all(obligations.goals.iter().map(|goal| goal.holds)));
            match self.decider.decide(t, &truths, denial, &obligations.parameters) {
                Decision::Impossible => {}
                Decision::Seen(values) => return Err(Failure::seen(obligations, self.place, &values)),
                Decision::Undecided(why) => return Err(Failure::undecided(obligations, self.place, why)),
            }
        }
        let Some(doubt) = obligations.doubt else { return Ok(()) };
        self.unless(
            !matches!(
                self.decider.decide(t, &truths, t.truth(true), &obligations.parameters),
                Decision::Impossible
            ),
            doubt,
        )
    }

    fn hint(&self, block: BlockId) -> Checked<&'a BlockHint> {
        let hint = self.subject.code.hints.blocks.get(&block);
        hint.ok_or_else(|| {
            Failure::unknown(self.subject.graph, Place::Block(block), "no hint says where it starts")
        })
    }

    /// `None` if no path of the code comes here.
    fn enter(&mut self, block: BlockId) -> Checked<Option<State>> {
        let Some(mut state) = self.blocks[block].arriving.take() else { return Ok(None) };
        let (subject, hint) = (self.subject, self.hint(block)?);
        self.unless(
            block == subject.graph.start && !hint.contents.is_empty(),
            "nothing is held as it starts",
        )?;
        if subject.cfg.is_cycle_head(block) {
            let mut inherited = Vec::new();
            for input in subject.code.records.shared_inputs.values() {
                if let Location::In(storage) = input.location
                    && subject.is_free(storage)
                    && state.get(storage) != Content::Nothing
                {
                    inherited.push((storage, state.get(storage)));
                }
            }
            state = State::default();
            state.floats_are_private = hint.floats_are_private;
            inherited.iter().for_each(|&(storage, content)| state.set(storage, content));
            self.blocks[block].inherited = Some(inherited);
        }
        state.inline_slots.clear();
        for &(storage, content) in &hint.contents {
            state.set(storage, self.own_name(content));
        }
        Ok(Some(state))
    }

    /// Values that share their bits have one name, so that the states of two edges can be compared.
    fn own_name(&self, content: Content) -> Content {
        match content {
            Content::Value(id) if self.subject.graph.as_constant(self.subject.home(id)).is_none() => {
                Content::Value(self.subject.home(id))
            }
            _ => content,
        }
    }

    fn block(&mut self, block: BlockId, mut state: State) -> Checked {
        let (graph, mut start) = (self.subject.graph, self.hint(block)?.start);
        for &id in &graph[block].insts {
            self.place = Place::Inst(id);
            self.unless(self.decider.is_cancelled(), "it was cancelled")?;
            if graph[id].ends_block() {
                return self.terminator(block, id, &state, start);
            }
            let Some(hint) = self.subject.code.hints.spans.get(&id) else {
                self.unless(needs_code(graph, id), "no hint says where its code is")?;
                continue;
            };
            let [next] = &mut self.span(id, &state, start, &[hint.end], |_, _| Arrivals::new())?[..] else {
                unreachable!("there is one way on")
            };
            let Some(next) = next.take() else { return Ok(()) };
            if self.past_poll(block) == Some((id, hint.end)) {
                self.blocks[block].poll_is_idle = state.implies(&next);
            }
            (state, start) = (next, hint.end);
        }
        Ok(())
    }

    /// The block's first span and its end, if that is a poll's.
    fn past_poll(&self, block: BlockId) -> Option<(ValueId, usize)> {
        let Subject { graph, code, .. } = self.subject;
        let (id, hint) = graph[block].insts.iter().find_map(|id| Some((*id, code.hints.spans.get(id)?)))?;
        matches!(graph[id].opcode, Opcode::Poll | Opcode::CheckInterrupt).then_some((id, hint.end))
    }

    fn terminator(&mut self, block: BlockId, id: ValueId, state: &State, start: usize) -> Checked {
        let (subject, successors) = (self.subject, &self.subject.graph[id].successors);
        let mut stops: SmallVec<[usize; 2]> = SmallVec::new();
        let mut wanted: SmallVec<[Vec<(Storage, Content)>; 2]> = SmallVec::new();
        for &successor in successors {
            stops.push(self.hint(successor)?.start);
            wanted.push(self.wanted_on_edge(block, successor)?);
        }
        let past_poll = successors.first().and_then(|&target| self.past_poll(target));
        let past_poll =
            past_poll.filter(|(_, end)| subject.graph[id].opcode == Opcode::Jump && !stops.contains(end));
        stops.extend(past_poll.map(|(_, end)| end));

        let skips_poll = std::cell::Cell::new(false);
        let arrive = |obligations: &mut Obligations, offset: usize| {
            let mut arrivals: Arrivals =
                (0..successors.len()).filter(|&index| stops[index] == offset).collect();
            if let Some((poll, _)) = past_poll.filter(|_| arrivals.is_empty()) {
                let is_idle = obligations.has_nothing_to_attend_to(poll);
                obligations.require(is_idle, "it skips a poll that the runtime asks for");
                skips_poll.set(true);
                arrivals.push(0);
            }
            for &(storage, content) in arrivals.iter().flat_map(|&index| &wanted[index]) {
                if obligations.path.changes.written(storage).is_some() || state.get(storage) != content {
                    let (found, wanted) = (obligations.get(storage), obligations.span.term_of(content));
                    let complaint = "it leaves the wrong value in {} for the next block";
                    obligations.require_equal(About::Storage(storage), found, wanted, complaint);
                }
            }
            arrivals
        };
        let states = self.span(id, state, start, &stops, arrive)?;

        for (&successor, state) in successors.iter().zip(states) {
            let Some(state) = state else { continue };
            let claims_privacy =
                subject.cfg.is_cycle_head(successor) && self.hint(successor)?.floats_are_private;
            self.unless(
                claims_privacy && !state.floats_are_private,
                "float arrays are not known to be private",
            )?;
            let is_retreating = subject.cfg.is_retreating(block, successor);
            self.unless(
                is_retreating && self.blocks[successor].inherited.is_none(),
                "only its own cycle leads to its head",
            )?;
            let facts = &mut self.blocks[successor];
            facts.is_entered_past_poll |= skips_poll.get();
            match &mut facts.arriving {
                _ if is_retreating => {}
                Some(others) => others.meet(&state),
                None => facts.arriving = Some(state),
            }
        }
        Ok(())
    }

    /// What the block that follows takes for granted, with each of its phis replaced by what is sent to it.
    fn wanted_on_edge(&self, from: BlockId, to: BlockId) -> Checked<Vec<(Storage, Content)>> {
        let (subject, graph) = (self.subject, self.subject.graph);
        let mut wanted = self.blocks[to].inherited.clone().unwrap_or_default();
        for &(storage, content) in &self.hint(to)?.contents {
            let is_earlier = |id: ValueId| {
                subject.block_of(id).is_some_and(|own| own != to && subject.cfg.dominates(own, to))
            };
            let content = match content {
                _ if !subject.is_free(storage) => None,
                Content::Value(phi)
                    if let Some(sent) = subject.sent(from, phi)
                        && subject.block_of(phi) == Some(to) =>
                {
                    self.sent_content(phi, sent)
                }
                Content::Value(id) | Content::Elements(id) => is_earlier(id).then(|| self.own_name(content)),
                Content::Quotient(id) => {
                    (is_earlier(id) && graph[id].opcode == Opcode::DivRemI32).then_some(content)
                }
                Content::Bits(_) | Content::Nothing => Some(content),
            };
            self.unless(content.is_none(), "a hint for the block that follows cannot be true")?;
            wanted.extend(content.map(|content| (storage, content)));
        }
        Ok(wanted)
    }

    fn sent_content(&self, phi: ValueId, sent: ValueId) -> Option<Content> {
        let (subject, repr) = (self.subject, self.subject.graph.repr(phi));
        if subject.graph.as_constant(subject.home(sent)).is_some() {
            let state = State::default();
            let span = Span::new(subject, self.terms, &state, Caller::Body, None);
            let bits = self.terms.constant(span.word(sent, repr));
            self.decider.take_steps(self.terms);
            return bits.map(Content::Bits);
        }
        let is_float = matches!(repr, Repr::Float64 | Repr::Float32);
        let brings_payload = is_float && subject.may_have_payload(sent) && !subject.may_have_payload(phi);
        (!brings_payload).then(|| Content::Value(subject.home(sent)))
    }

    /// Proves the span. Gives the state on each way on: one for each successor, or else one. `arrive` says which
    /// of them a path that stops at an offset takes.
    fn span(
        &self,
        id: ValueId,
        state: &State,
        start: usize,
        stops: &[usize],
        arrive: impl Fn(&mut Obligations, usize) -> Arrivals,
    ) -> Checked<SmallVec<[Option<State>; 2]>> {
        let (subject, inst) = (self.subject, &self.subject.graph[id]);
        self.check_result_hints(id)?;
        let span = Span::new(subject, self.terms, state, Caller::Body, Some(id));
        let closes_loop =
            |&next: &BlockId| subject.block_of(id).is_some_and(|own| subject.cfg.is_retreating(own, next));
        // Moves before the instruction, and for the phis after it, are at most a few for each slot of the frame.
        let slots = inst.args.len() + subject.code.records.frame_bytes as usize / 8;
        let exploration = Exploration {
            start,
            stops,
            must_move: inst.successors.iter().any(closes_loop),
            max_steps: STEPS + STEPS_PER_SLOT * slots,
        };
        let (paths, mut onward) = (explore(&span, &exploration), Vec::new());
        for path in &paths {
            let (mut obligations, mut arrivals) =
                (Obligations::new(&span, self.decider, path), Arrivals::new());
            self.prove(&mut obligations, |obligations| {
                if let Ending::At(offset) = *obligations.ending {
                    arrivals = arrive(obligations, offset);
                }
                obligations.instruction(id, &arrivals);
            })?;
            if let (path, Ending::At(_)) = path {
                let Obligations { floats_are_private, inline_slots, .. } = obligations;
                onward.push(Onward { path, arrivals, floats_are_private, inline_slots });
            }
        }
        let ways = 0..inst.successors.len().max(1);
        let takes = |way: usize| {
            onward.iter().filter(move |path| path.arrivals.is_empty() || path.arrivals.contains(&way))
        };
        let states =
            ways.map(|way| self.state_after(&span, id, way, &takes(way).collect::<Vec<_>>())).collect();
        self.decider.take_steps(self.terms);
        Ok(states)
    }

    /// Each result has one place. Two could hold different boxes of one number, which later spans would take
    /// for the same bits.
    fn check_result_hints(&self, id: ValueId) -> Checked {
        let Some(hint) = self.subject.code.hints.spans.get(&id) else { return Ok(()) };
        for (index, &(storage, content)) in hint.results.iter().enumerate() {
            self.unless(!self.subject.is_free(storage), "its result is said to be where none can be")?;
            let is_own = match content {
                Content::Value(own) | Content::Elements(own) => own == id,
                Content::Quotient(own) => own == id && self.subject.graph[id].opcode == Opcode::DivRemI32,
                Content::Bits(_) | Content::Nothing => false,
            };
            self.unless(!is_own, "it is said to give what it does not")?;
            let is_repeated = hint.results[..index].iter().any(|(_, earlier)| *earlier == content);
            self.unless(is_repeated, "its result is said to be in two places")?;
        }
        Ok(())
    }

    /// What all these paths agree on.
    fn state_after(&self, span: &Span, id: ValueId, way: usize, paths: &[&Onward]) -> Option<State> {
        let (mut state, first) = (span.state.clone(), paths.first()?);
        let words = |storage: Storage| -> SmallVec<[Term; 4]> {
            paths.iter().map(|onward| onward.path.changes.get(span, storage)).collect()
        };
        let hint = self.subject.code.hints.spans.get(&id).filter(|_| way == 0);
        let results = hint.map_or(&[][..], |hint| &hint.results[..]);
        let mut changed: Vec<Storage> =
            paths.iter().flat_map(|onward| onward.path.changes.storages()).collect();
        changed.sort_unstable();
        changed.dedup();
        for storage in changed.into_iter().filter(|&storage| self.subject.is_free(storage)) {
            let own = words(storage);
            let mut content = span.content_of(own[0]);
            if content == Content::Nothing || own.iter().any(|word| *word != own[0]) {
                let copied = results.iter().find(|(result, _)| words(*result) == own);
                content = copied.map_or(Content::Nothing, |(_, content)| self.own_name(*content));
            }
            state.set(storage, content);
            if let Content::Value(held) = content
                && self.subject.block_of(held) == self.subject.block_of(id)
                // An entry slot has one name on both ways in, and only one of them has come through here.
                && self.subject.entry_slot(held).is_none()
                && self.subject.graph[id].successors.len() <= 1
            {
                self.subject.kept.borrow_mut().note(self.subject, storage, held);
            }
        }
        for &(storage, content) in results {
            state.set(storage, self.own_name(content));
        }

        state.floats_are_private = paths.iter().all(|onward| onward.floats_are_private);
        let mut calls = paths.iter().flat_map(|onward| &onward.path.calls);
        let may_move_slots = self.subject.graph[id].opcode == Opcode::Generic
            || calls.any(|call| call.helper == Some(Helper::GrowSlots));
        if may_move_slots {
            state.inline_slots.clear();
        }
        if let Some(room) = first
            .inline_slots
            .filter(|_| paths.iter().all(|onward| onward.inline_slots == first.inline_slots))
        {
            state.inline_slots.push((id, room));
        }
        Some(state)
    }
}
