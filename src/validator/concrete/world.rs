//! The heap of one run, and what the run shows of itself to the code around it.
//!
//! Unknown code sees its operands and all that is reachable from older things. What a run makes gets
//! a *public* number when it is first seen in that way, so two runs that differ only in the order of
//! their allocations, or in garbage, show the same.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::inputs::{Inputs, ORDINARY};
use super::value::{Content, Item, Key, Root, Thing, Value};
use crate::ir::ValueId;
use crate::runtime::{Class, Kinds};

const MAX_CALLS: usize = 100;

/// Why an operation gave no value.
#[derive(Clone, Debug)]
pub enum Abrupt {
    Throw(Value),
    /// Something ran that is undefined in native code, or a statement in the graph is false.
    Unsafe(String),
    /// The run has taken all the steps that it may.
    TooLong,
    /// The reference is back in a state that it was in before.
    Forever,
    /// The reference has not called what the other run did.
    Diverged,
    /// The run met something that has no concrete meaning here. That shows nothing.
    Undecided,
}

pub type Completion<T = Value> = Result<T, Abrupt>;

/// What the code around a run can see at one moment, in public numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    /// What the run does, as a phrase that its operands follow.
    pub action: String,
    pub operands: Vec<Value>,
    /// What is not as it was at the last observation.
    pub changes: BTreeMap<Key, Content>,
    /// Whether the realm surely has code there to run. A shape that says nothing of a name may not.
    pub is_certain: bool,
}

/// What unknown code did, in public numbers.
#[derive(Clone)]
pub struct Answer {
    writes: Vec<(Key, Content)>,
    result: Result<Value, Value>,
}

/// What a call of unknown code may give.
#[derive(Clone, Copy, PartialEq)]
pub enum Gives {
    Anything,
    Primitive,
    Object,
}

pub struct World<'a, 'b> {
    pub inputs: &'a mut Inputs<'b>,
    pub observations: Vec<Observation>,
    pub answers: Vec<Answer>,
    /// The other run's calls. This run gets the same answers for as long as it makes the same calls.
    leader: Option<(&'a [Observation], &'a [Answer])>,
    /// The generic operation of the optimized graph that is running.
    pub running: Option<ValueId>,
    /// The function that is running, as `Prim::CalleeOf` gives it.
    pub code: i32,
    /// How long all the strings are that the run has joined.
    pub joined_units: usize,
    /// Set where there is no way to return `Abrupt::Undecided`.
    pub is_undecided: bool,
    pub steps: usize,
    /// How many calls there have been, and stores that changed something.
    pub effects: usize,
    /// The stores since the last observation, and all those to things that are not public.
    changes: BTreeMap<Key, Content>,
    settled: FxHashMap<Key, Content>,
    public: IndexSet<u32, FxBuildHasher>,
    /// For a thing in the failed obligation's state, the one that this run made in its place.
    aliases: FxHashMap<Thing, Thing>,
    allocations: u32,
}

impl<'a, 'b> World<'a, 'b> {
    pub fn new(inputs: &'a mut Inputs<'b>, leader: Option<(&'a [Observation], &'a [Answer])>) -> Self {
        World {
            inputs,
            observations: Vec::new(),
            answers: Vec::new(),
            leader,
            running: None,
            code: 0,
            joined_units: 0,
            is_undecided: false,
            changes: BTreeMap::new(),
            settled: FxHashMap::default(),
            public: IndexSet::default(),
            aliases: FxHashMap::default(),
            allocations: 0,
            steps: 0,
            effects: 0,
        }
    }

    pub fn count_step(&mut self) -> Completion<()> {
        self.steps += 1;
        self.inputs.steps_taken += 1;
        if self.is_undecided {
            return Err(Abrupt::Undecided);
        }
        if self.steps > self.inputs.max_steps { Err(Abrupt::TooLong) } else { Ok(()) }
    }

    pub fn get(&mut self, key: Key) -> Content {
        if let Some(content) = self.changes.get(&key).or_else(|| self.settled.get(&key)) {
            return *content;
        }
        match (key.owner, key.item) {
            (Some(Thing::New(_)), Item::Callee) => Content::int32(-1),
            (Some(Thing::New(_)), _) => Content::Value(Value::UNDEFINED),
            _ => self.inputs.read(key),
        }
    }

    pub fn set(&mut self, key: Key, content: Content) {
        if self.changes.insert(key, content) != Some(content) {
            self.effects += 1;
        }
    }

    pub fn new_thing(&mut self) -> Thing {
        self.allocations += 1;
        Thing::New(self.allocations)
    }

    pub fn new_object(&mut self, class: Class, shape: Content) -> Thing {
        let object = self.new_thing();
        self.set(Key::of(object, Item::Class), Content::int32(class as i32));
        self.set(Key::of(object, Item::Shape), shape);
        object
    }

    /// The runtime raises an error of this type.
    pub fn raise<T>(&mut self, error_type: &str) -> Completion<T> {
        let (shape, error_type) = (self.inputs.root_shape(Root::BuiltIn), self.inputs.text(error_type));
        let error = self.new_object(Class::Error, shape);
        self.set(Key::of(error, Item::ErrorType), Content::Value(error_type));
        Err(Abrupt::Throw(Value::Object(error)))
    }

    /// Notes what an instruction of the optimized graph gave, so that scripts can refer to it.
    pub fn note_result(&mut self, id: ValueId, result: Value) {
        if let Some(made @ Thing::New(_)) = result.thing()
            && let Some(expected) = self.inputs.expected.get(&id).and_then(|value| value.thing())
        {
            self.aliases.insert(expected, made);
        }
    }

    /// The stores to older things that no observation has had yet, if they changed anything.
    pub fn pending_stores(&mut self) -> Vec<(Key, Content)> {
        let is_old = |key: &Key| !matches!(key.owner, Some(Thing::New(_)));
        let mut stores: Vec<(Key, Content)> =
            self.changes.iter().map(|(key, content)| (*key, *content)).collect();
        stores.retain(|(key, content)| is_old(key) && self.settled_content(*key) != Some(*content));
        stores
    }

    fn settled_content(&mut self, key: Key) -> Option<Content> {
        match (self.settled.get(&key), key.owner) {
            (Some(content), _) => Some(*content),
            (None, Some(Thing::New(_))) => None,
            (None, _) => Some(self.inputs.read(key)),
        }
    }

    fn publish(&mut self, thing: Thing) -> Thing {
        if let Thing::New(own) = thing { Thing::New(self.public.insert_full(own).0 as u32) } else { thing }
    }

    fn public_name(&self, thing: Thing) -> Option<Thing> {
        let Thing::New(own) = thing else { return Some(thing) };
        Some(Thing::New(self.public.get_index_of(&own)? as u32))
    }

    fn own_name(&self, thing: Thing) -> Thing {
        if let Thing::New(public) = thing { Thing::New(self.public[public as usize]) } else { thing }
    }

    pub fn observe(&mut self, action: String, operands: &[Value], is_certain: bool) {
        let mut visible = BTreeMap::new();
        for key in self.changes.keys() {
            if key.owner.is_none_or(|owner| self.public_name(owner).is_some()) {
                visible.insert(key.renamed(|owner| self.public_name(owner).unwrap_or(owner)), *key);
            }
        }
        let mut next_public = self.public.len();
        let operands = operands.iter().map(|value| value.renamed(|thing| self.publish(thing))).collect();
        let mut keys: Vec<Key> = visible.into_values().collect();
        let mut changes = BTreeMap::new();
        loop {
            for key in keys {
                let content = self.changes.remove(&key).expect("it was listed as changed");
                if self.settled_content(key) != Some(content) {
                    let public_key = key.renamed(|owner| self.publish(owner));
                    changes.insert(public_key, content.renamed(|thing| self.publish(thing)));
                    self.settled.insert(key, content);
                }
            }
            // Each thing that has just become public brings all that it holds.
            let Some(&own) = self.public.get_index(next_public) else { break };
            next_public += 1;
            let held = self.changes.range(Key::of(Thing::New(own), Item::Class)..).map(|(key, _)| *key);
            keys = held.take_while(|key| key.owner == Some(Thing::New(own))).collect();
        }
        self.observations.push(Observation { action, operands, changes, is_certain });
    }

    /// Runs code that the graph knows nothing of: a function, an accessor or a `valueOf`.
    pub fn call_unknown(
        &mut self,
        action: String,
        operands: &[Value],
        gives: Gives,
        is_certain: bool,
    ) -> Completion {
        let index = self.observations.len();
        if index == MAX_CALLS || self.is_undecided {
            return Err(Abrupt::Undecided);
        }
        self.observe(action, operands, is_certain);
        let answer = match self.leader {
            None => self.choose_answer(gives, is_certain),
            Some((calls, answers)) if index < answers.len() && calls[index] == self.observations[index] => {
                answers[index].clone()
            }
            Some(_) => return Err(Abrupt::Diverged),
        };
        for &(key, content) in &answer.writes {
            let own_name = |thing| self.own_name(thing);
            let (key, content) = (key.renamed(own_name), content.renamed(own_name));
            self.settled.insert(key, content);
        }
        let result = answer.result;
        self.answers.push(answer);
        self.effects += 1;
        let own = |value: Value| value.renamed(|thing| self.own_name(thing));
        result.map(own).map_err(|exception| Abrupt::Throw(own(exception)))
    }

    /// Follows the failed obligation's state, as far as code that sees only what is public could.
    fn choose_answer(&mut self, gives: Gives, is_certain: bool) -> Answer {
        let script = self.running.and_then(|id| self.inputs.scripts.get(&id));
        let mut writes = Vec::new();
        for &(key, content) in script.iter().filter(|_| is_certain).flat_map(|script| &script.writes) {
            let owner = key.owner.map(|owner| self.in_script(Value::Object(owner)));
            let content = if let Content::Value(value) = content {
                self.in_script(value).map(Content::Value)
            } else {
                Some(content)
            };
            if let (None | Some(Some(_)), Some(content)) = (owner, content) {
                writes.push((Key { owner: owner.flatten().and_then(Value::thing), ..key }, content));
            }
        }
        let exception = script.and_then(|script| self.in_script(script.exception?));
        let throws = match self.running {
            Some(id) => self.inputs.throwing.contains(&id),
            None => !self.inputs.throwing.is_empty() && self.inputs.random.u8(..3) == 0,
        };
        if throws && is_certain {
            return Answer { writes, result: Err(exception.unwrap_or_else(|| self.inputs.any_value())) };
        }
        let expected = self.running.and_then(|id| self.in_script(*self.inputs.expected.get(&id)?));
        let result = match (gives, expected) {
            (Gives::Anything, Some(value)) if value.is(ORDINARY) => value,
            (Gives::Anything, _) => self.inputs.any_value(),
            (Gives::Object, Some(value)) if value.is(Kinds::OBJECT) => value,
            (Gives::Object, _) => Value::Object(self.inputs.fresh_thing()),
            // The operator still has to be applied, so the expected result is only a good guess.
            (Gives::Primitive, Some(value))
                if value.is(ORDINARY - Kinds::OBJECT) && self.inputs.random.bool() =>
            {
                value
            }
            (Gives::Primitive, _) => Value::number(f64::from(self.inputs.random.i32(-1..6)) / 2.0),
        };
        Answer { writes, result: Ok(result) }
    }

    /// A value of the failed obligation's state in public numbers, unless it is not public.
    fn in_script(&self, value: Value) -> Option<Value> {
        let Some(thing) = value.thing() else { return Some(value) };
        let public = self.public_name(*self.aliases.get(&thing).unwrap_or(&thing))?;
        Some(value.renamed(|_| public))
    }
}
