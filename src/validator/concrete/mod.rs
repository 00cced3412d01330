//! Runs both graphs on concrete values, to see whether they really differ.
//!
//! A failed obligation shows only that one simulation does not work. So the state in which it fails is
//! made the start of two runs, and only a difference between them is a refutation: in a result, in a
//! call of unknown code, in the heap that either can see, or in safety. A bailout goes on in the
//! reference, and may be taken at any guard. Unknown code gives both runs the same answers, for as long
//! as they ask the same. Nothing here is trusted: it can turn "unknown" into "refuted", and no more.

mod arrays;
mod describe;
mod domain;
mod import;
mod inputs;
mod operations;
mod optimized;
mod properties;
mod reference;
mod value;
mod world;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use self::import::Importer;
use self::inputs::Inputs;
use self::optimized::{Bailout, Execution, Log, Registers};
use self::reference::{Frame, Interpreter};
use self::value::{Content, Item, Key, Value};
use self::world::{Abrupt, Answer, Completion, Observation, World};
use super::logic::{Replay, Term, Terms};
use super::reference::Specifications;
use crate::bytecode::{Local, Pc};
use crate::ir::{BlockId, Cfg, Entry, FunctionId, Graph, Place, ValueId, Variable};
use crate::runtime::{Class, Kinds};

/// A bailout is forced at each of this many guards in turn, from the place of the failure on.
const MAX_FORCED_EXITS: usize = 8;
/// No run can show that a graph never ends. One that takes this many times the steps of the reference,
/// and has still not done what that has, differs enough.
const MAX_SLOWDOWN: usize = 20;

/// Where the runs start, and what the proof expects on the way, as terms.
pub struct Setting {
    /// `None` for the graph's entry.
    pub head: Option<LoopStart>,
    /// The ways in that may lead to the failure. Runs take them in turn.
    pub ways_in: SmallVec<[Entry; 2]>,
    /// Each part of the heap at the start.
    pub memories: Vec<Term>,
    /// Each result that has a term.
    pub results: Vec<(ValueId, Term)>,
    /// Those of the instructions that run on every path to the failure.
    pub path: Vec<(ValueId, Term)>,
    /// The generic operations that throw on every path to it.
    pub throwing: Vec<ValueId>,
    pub place: Place,
}

/// Both graphs' state at the head of a cycle.
pub struct LoopStart {
    pub block: BlockId,
    pub values: Vec<(ValueId, Term)>,
    pub variables: Vec<(Variable, Term)>,
    /// The reference's, outermost first. A slot that is optimized out is `None`.
    pub frames: Vec<(FunctionId, Pc, Vec<Option<Term>>)>,
}

impl Setting {
    /// The terms that must have values before the runs can start.
    pub fn roots(&self) -> Vec<Term> {
        let mut roots: Vec<Term> =
            self.path.iter().map(|(_, term)| *term).chain(self.memories.clone()).collect();
        if let Some(head) = &self.head {
            roots.extend(head.values.iter().map(|(_, term)| *term));
            roots.extend(head.variables.iter().map(|(_, term)| *term));
            roots.extend(head.frames.iter().flat_map(|(_, _, slots)| slots).flatten());
        }
        roots
    }
}

/// What two runs showed, in words.
pub struct Difference {
    /// The value of each slot at the entry, unless the runs started at a loop.
    pub slots: Vec<String>,
    pub way_in: Entry,
    pub heap: Vec<(String, String)>,
    /// The instruction at which the optimized graph bailed out, and whether it was made to.
    pub bailout: Option<(ValueId, bool)>,
    pub outcome: Vec<(String, String)>,
    /// Arguments with which a plain call shows a difference, whatever the heap.
    pub arguments: Option<Vec<String>>,
    /// Whether the optimized graph came to the failure with the values that the replay has.
    pub follows_replay: bool,
}

/// The first thing in which two runs differ.
enum Finding {
    Unsafe(String),
    /// The graph has taken this many steps, and shown nothing. The reference did this within so many.
    StillRunning {
        ours: usize,
        theirs: usize,
        next: Observation,
    },
    /// The reference runs for ever, and the graph does this.
    ReferenceNeverEnds(Observation),
    Observations(Observation, Observation),
    /// The graph bails out to a state in which the reference has made this store, and it has not.
    MissingStore(Key, Content),
}

struct ReferenceRun {
    observations: Vec<Observation>,
    steps: usize,
    never_ends: bool,
    /// A store that the graph lacked when it bailed out, if the reference has made one each time that it
    /// is where the graph went on from.
    missing_store: Option<(Key, Content)>,
}

/// The start state, in concrete values.
struct Start {
    block: Option<BlockId>,
    registers: Registers,
    frames: Vec<Frame>,
}

pub struct Experiment<'a> {
    pub graph: &'a Graph,
    pub cfg: &'a Cfg,
    pub specifications: &'a mut Specifications,
    pub setting: &'a Setting,
    /// That of the latest run.
    pub way_in: Entry,
    /// How many more steps all its runs may take, give or take one run.
    pub steps_left: usize,
}

impl Experiment<'_> {
    /// The replay has run the setting's roots. The seed chooses all that it leaves open.
    pub fn run(&mut self, terms: &Terms, replay: &Replay, seed: u64) -> Option<Difference> {
        let setting = self.setting;
        self.way_in = setting.ways_in[seed as usize % setting.ways_in.len()];
        let memories: Vec<_> = setting.memories.iter().map(|memory| replay.known(*memory).clone()).collect();
        let mut inputs = Inputs::new(&self.graph.linkage, seed);
        let mut importer = Importer::new(&mut inputs, terms, replay);
        importer.import(self.way_in, &memories);
        for &(id, term) in setting.results.iter().filter(|(_, term)| replay.has_run(*term)) {
            let value = importer.value(replay.known(term));
            importer.inputs.expected.insert(id, value);
        }
        let start = match &setting.head {
            Some(head) => loop_start(head, |term| importer.value(replay.known(term))),
            None => self.entry_start(&mut inputs),
        };
        self.choose_exceptions(&mut inputs, seed);
        let (mut forced, mut exits) = (None, 0);
        loop {
            inputs.used.clear();
            let (finding, log) = self.compare(&mut inputs, &start, forced);
            let steps = std::mem::take(&mut inputs.steps_taken);
            self.steps_left = self.steps_left.saturating_sub(steps);
            if let Some(finding) = finding {
                return Some(self.report(&mut inputs, &finding, &log));
            }
            exits = exits.max(log.exits_passed);
            let next = forced.map_or(0, |index| index + 1);
            // What was too long with a bailout at one guard will be with one at the next.
            if next >= exits.min(MAX_FORCED_EXITS) || (forced.is_some() && steps > inputs.max_steps) {
                return None;
            }
            forced = Some(next);
        }
    }

    fn entry_start(&self, inputs: &mut Inputs) -> Start {
        let (graph, function) = (self.graph, self.graph.function_of(Graph::root()));
        let root = graph.frames[Graph::root()].function;
        let callee_slot = Key::of_realm(Item::Slot(Local::CALLEE.0));
        let callee = match inputs.peek(callee_slot).as_value() {
            Value::Object(callee) => callee,
            _ => inputs.fresh_thing(),
        };
        inputs.initial.extend([
            (callee_slot, Content::Value(Value::Object(callee))),
            (Key::of(callee, Item::Class), Content::int32(Class::Function as i32)),
            (Key::of(callee, Item::Callee), Content::int32(root.index() as i32)),
        ]);
        if self.way_in == Entry::Call {
            inputs.settle_call(function, callee);
        }
        let (pc, count) = (self.way_in.osr_pc().unwrap_or(0), graph.entry_slots(self.way_in));
        let slots = (0..count).map(|slot| inputs.peek(Key::of_realm(Item::Slot(slot))).as_value()).collect();
        Start {
            block: None,
            registers: Registers::default(),
            frames: vec![Frame { code: root.index() as i32, pc, slots }],
        }
    }

    /// Unknown code throws where the path to the failure needs it to, and now and then elsewhere.
    fn choose_exceptions(&self, inputs: &mut Inputs, seed: u64) {
        inputs.throwing.extend(&self.setting.throwing);
        if let (Place::Inst(id), 3) = (self.setting.place, seed % 4) {
            inputs.throwing.insert(id);
        }
        if seed % 8 == 5 {
            let terminators = self.cfg.order().iter().filter_map(|block| self.graph.terminator(*block));
            let throwing: Vec<ValueId> = terminators.filter(|_| inputs.random.u8(..3) == 0).collect();
            inputs.throwing.extend(throwing);
        }
    }

    fn compare(
        &mut self,
        inputs: &mut Inputs,
        start: &Start,
        forced: Option<usize>,
    ) -> (Option<Finding>, Log) {
        let mut world = World::new(inputs, None);
        let mut execution = Execution {
            graph: self.graph,
            cfg: self.cfg,
            world: &mut world,
            specifications: self.specifications,
            registers: start.registers.clone(),
            way_in: self.way_in,
            place: self.setting.place,
            forced,
            log: Log::default(),
        };
        let ending = execution.run(start.block.unwrap_or(self.graph.start));
        let log = execution.log;
        let ending = finish(&mut world, ending);
        if let Some(Abrupt::Unsafe(why)) = ending {
            return (Some(Finding::Unsafe(why)), log);
        }
        let World { observations: ours, answers, .. } = world;
        let ReferenceRun { observations: theirs, steps, never_ends, missing_store } =
            self.run_reference(inputs, start, (&ours, &answers), log.bailout.as_ref());
        let finding = match ours.iter().zip(&theirs).find(|(ours, theirs)| ours != theirs) {
            Some((ours, theirs)) if ours.is_certain && theirs.is_certain => {
                Some(Finding::Observations(ours.clone(), theirs.clone()))
            }
            Some(_) => None,
            None if never_ends => ours
                .get(theirs.len())
                .filter(|next| next.is_certain)
                .cloned()
                .map(Finding::ReferenceNeverEnds),
            None => match (ending, theirs.get(ours.len())) {
                (Some(Abrupt::TooLong | Abrupt::Forever), Some(next))
                    if next.is_certain && steps * MAX_SLOWDOWN < inputs.max_steps =>
                {
                    Some(Finding::StillRunning { ours: inputs.max_steps, theirs: steps, next: next.clone() })
                }
                _ => missing_store.map(|(key, content)| Finding::MissingStore(key, content)),
            },
        };
        (finding, log)
    }

    fn run_reference(
        &mut self,
        inputs: &mut Inputs,
        start: &Start,
        leader: (&[Observation], &[Answer]),
        bailout: Option<&Bailout>,
    ) -> ReferenceRun {
        let mut world = World::new(inputs, Some(leader));
        let mut interpreter = Interpreter {
            world: &mut world,
            specifications: self.specifications,
            frames: Vec::new(),
            depth: 0,
        };
        if start.block.is_none() && self.way_in == Entry::Call {
            interpreter.enter(start.frames[0].code, start.frames[0].slots.iter().collect());
        } else {
            interpreter.frames = start.frames.clone();
        }
        let (mut missing, mut has_matched) = (None, false);
        let ending = interpreter.run(|world, frames| {
            let Some(bailout) = bailout.filter(|_| !has_matched) else { return };
            let site = |frame: &Frame| (frame.code, frame.pc);
            if world.observations.len() == bailout.calls_before
                && frames.iter().map(site).eq(bailout.frames.iter().map(site))
            {
                let is_missing =
                    |(key, _): &(Key, Content)| bailout.pending_stores.iter().all(|(made, _)| made != key);
                missing = world.pending_stores().into_iter().find(is_missing);
                has_matched = missing.is_none();
            }
        });
        let ending = finish(&mut world, ending);
        // Until the reference has ended, it may still come by again.
        if ending.is_some() {
            missing = None;
        }
        ReferenceRun {
            observations: world.observations,
            steps: world.steps,
            never_ends: matches!(ending, Some(Abrupt::Forever)),
            missing_store: missing,
        }
    }

    fn report(&mut self, inputs: &mut Inputs, finding: &Finding, log: &Log) -> Difference {
        let at_place = |id: ValueId| log.at_place.as_ref().and_then(|values| values[id]);
        let agrees = |&(id, _): &(ValueId, Term)| match (at_place(id), inputs.expected.get(&id)) {
            (Some(found), Some(expected)) => {
                found == *expected || found.thing().is_some() && found.kind() == expected.kind()
            }
            _ => false,
        };
        let follows_replay = log.at_place.is_some() && self.setting.path.iter().all(agrees);
        let (heap, outcome) = (describe::heap(inputs), describe::finding(inputs, finding));
        let (mut slots, mut arguments) = (Vec::new(), None);
        if self.setting.head.is_none() {
            let values: Vec<Value> = self.entry_start(inputs).frames[0].slots.iter().collect();
            slots = values.iter().map(|value| describe::value(inputs, *value)).collect();
            arguments = self.plain_call(inputs, &values);
        }
        let bailout = log.bailout.as_ref().map(|bailout| (bailout.at, bailout.is_forced));
        Difference { slots, way_in: self.way_in, heap, bailout, outcome, arguments, follows_replay }
    }

    /// Runs both graphs again with nothing but the arguments, to be sure that they are all that matters.
    fn plain_call(&mut self, inputs: &Inputs, slots: &[Value]) -> Option<Vec<String>> {
        let function = self.graph.function_of(Graph::root());
        if self.way_in != Entry::Call {
            return None;
        }
        let (mut plain, mut arguments) = (Inputs::new(&self.graph.linkage, 0), Vec::new());
        for slot in Local::FIRST_PARAMETER.0..Local::FIRST_PARAMETER.0 + function.parameters {
            let value = match slots[slot as usize] {
                Value::String(string) => Value::String(plain.intern(inputs.string(string))),
                value if value.is(Kinds::NUMERIC) => value,
                _ => return None,
            };
            plain.initial.insert(Key::of_realm(Item::Slot(slot)), Content::Value(value));
            arguments.push(describe::value(&plain, value));
        }
        let start = self.entry_start(&mut plain);
        self.compare(&mut plain, &start, None).0?;
        let callee = start.frames[0].slots[Local::CALLEE.index()].thing();
        let is_given = |key: &Key| match key.item {
            Item::Slot(slot) => slot < Local::FIRST_PARAMETER.0 + function.parameters,
            Item::Class | Item::Callee => key.owner == callee,
            item => item == Item::StackRoom,
        };
        plain.used.iter().all(is_given).then_some(arguments)
    }
}

fn loop_start(head: &LoopStart, mut value: impl FnMut(Term) -> Value) -> Start {
    let mut start = Start { block: Some(head.block), registers: Registers::default(), frames: Vec::new() };
    for &(id, term) in &head.values {
        start.registers.values[id] = Some(value(term));
    }
    for &(variable, term) in &head.variables {
        start.registers.variables.insert(variable, value(term));
    }
    for (function, pc, slots) in &head.frames {
        let slots = slots.iter().map(|slot| slot.map_or(Value::OPTIMIZED_OUT, &mut value)).collect();
        start.frames.push(Frame { code: function.index() as i32, pc: *pc, slots });
    }
    start
}

/// A return or a throw is the run's last observation. Gives any other ending back.
fn finish(world: &mut World, ending: Completion) -> Option<Abrupt> {
    match ending {
        _ if world.is_undecided => return Some(Abrupt::Undecided),
        Ok(result) => world.observe("returns".into(), &[result], true),
        Err(Abrupt::Throw(exception)) => world.observe("throws".into(), &[exception], true),
        Err(other) => return Some(other),
    }
    None
}
