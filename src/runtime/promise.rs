//! Promises, their reactions, and the queue of jobs that runs those after a script.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use super::builtins::Standard;
use super::heap::{self, Field, internal_slots};
use super::throw::{Outcome, catch};
use super::{Invocation, Object, Realm, Throw, Value, VariableCell};

/// How many rejections are remembered until the queue is empty, in case nothing handles them.
const MAX_WATCHED_REJECTIONS: usize = 64;

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Pending,
    Fulfilled,
    Rejected,
}

internal_slots! {
    #[derive(Default)]
    pub struct Promise {
        state: Cell<State>,
        is_handled: Cell<bool>,
        result: Field,
        reactions: RefCell<VecDeque<Reaction>>,
    }
}

internal_slots! {
    /// A promise, and the way to settle it.
    #[derive(Clone)]
    pub struct Capability {
        pub promise: Object,
        /// Both are `undefined` for a promise that only the runtime settles, and only once.
        pub resolve: Value,
        pub reject: Value,
    }
}

/// What the runtime goes on with after an `await`. It is given the subject that was passed with it.
pub type Continuation = fn(&Realm, &Value, Outcome) -> Result<(), Throw>;

internal_slots! {
    struct Reaction {
        /// A handler, or else the subject of the continuation.
        on_fulfilled: Value,
        on_rejected: Value,
        derived: Option<Capability>,
        continuation: Cell<Option<Continuation>>,
    }
}

enum Job {
    React(Reaction, Outcome),
    /// `NewPromiseResolveThenableJob`.
    Adopt {
        promise: Object,
        thenable: Value,
        then: Value,
    },
}

#[derive(Default)]
pub struct Jobs {
    queue: RefCell<VecDeque<Job>>,
    rejections: RefCell<Vec<Object>>,
}

impl Drop for Jobs {
    fn drop(&mut self) {
        heap::refund(self.queue.get_mut().len() * size_of::<Job>());
    }
}

impl Capability {
    /// For the runtime's own use: a standard promise, with no resolving functions.
    pub fn new(realm: &Realm) -> Capability {
        let promise = realm.new_with_slots(realm.standard(Standard::Promise), Promise::default());
        Capability { promise, resolve: Value::UNDEFINED, reject: Value::UNDEFINED }
    }

    /// `NewPromiseCapability`, where no script will see the functions.
    pub fn of(realm: &Realm, constructor: &Value) -> Result<Capability, Throw> {
        if constructor == realm.standard(Standard::PromiseConstructor).as_value() {
            return Ok(Capability::new(realm));
        }
        Capability::with_functions(realm, constructor)
    }

    /// `NewPromiseCapability`.
    pub fn with_functions(realm: &Realm, constructor: &Value) -> Result<Capability, Throw> {
        let cells = [(); 2].map(|()| VariableCell::new(Value::UNDEFINED));
        let executor = realm.new_native_closure(2, cells.clone().map(Value::from), |realm, call| {
            if (0..2).any(|index| !shared(call, index).get().is_undefined()) {
                return Err(realm.type_error("the promise's executor has already been called"));
            }
            for index in 0..2 {
                shared(call, index).set(call.argument(index).clone());
            }
            Ok(Value::UNDEFINED)
        });
        let promise = realm.construct(constructor, &[executor], constructor)?;
        let [resolve, reject] = cells.map(|cell| cell.get());
        realm.function(&resolve)?;
        realm.function(&reject)?;
        Ok(Capability { promise: realm.object(&promise)?.clone(), resolve, reject })
    }

    /// Resolves the promise with a value, or rejects it.
    pub fn settle(&self, realm: &Realm, outcome: Outcome) -> Result<(), Throw> {
        match outcome {
            _ if self.resolve.is_undefined() => realm.settle_promise(&self.promise, outcome),
            Ok(value) => realm.call(&self.resolve, Value::undefined(), &[value]).map(drop),
            Err(reason) => realm.call(&self.reject, Value::undefined(), &[reason]).map(drop),
        }
    }
}

/// A cell that a native closure shares with others.
pub fn shared(call: &Invocation, index: usize) -> VariableCell {
    call.callee.closed_over(index).as_cell().expect("the closure was made with a cell there").clone()
}

impl Realm {
    /// `CreateResolvingFunctions`. They share a cell, which holds the promise until one is called.
    pub(super) fn resolving_functions(&self, promise: &Object) -> [Value; 2] {
        fn settle(realm: &Realm, call: &Invocation, outcome: fn(Value) -> Outcome) -> Result<Value, Throw> {
            let cell = shared(call, 0);
            if let Some(promise) = cell.get().as_object() {
                cell.set(Value::UNDEFINED);
                realm.settle_promise(promise, outcome(call.argument(0).clone()))?;
            }
            Ok(Value::UNDEFINED)
        }
        let cell = Value::from(VariableCell::new(promise.clone().into()));
        [
            self.new_native_closure(1, [cell.clone()], |realm, call| settle(realm, call, Ok)),
            self.new_native_closure(1, [cell], |realm, call| settle(realm, call, Err)),
        ]
    }

    /// Calls a function with the promise's resolving functions, and rejects the promise if it throws.
    pub(super) fn run_executor(&self, promise: &Object, executor: &Value, this: &Value) -> Result<(), Throw> {
        let functions = self.resolving_functions(promise);
        if let Err(exception) = catch(self.call(executor, this, &functions))? {
            self.call(&functions[1], Value::undefined(), &[exception])?;
        }
        Ok(())
    }

    pub(super) fn settle_promise(&self, promise: &Object, outcome: Outcome) -> Result<(), Throw> {
        match outcome {
            Ok(value) => self.resolve_promise(promise, value),
            rejection => self.finish_promise(promise, rejection),
        }
    }

    /// What a resolve function does, the first time.
    pub(super) fn resolve_promise(&self, promise: &Object, value: Value) -> Result<(), Throw> {
        let then = match value.as_object() {
            Some(same) if same == promise => Err(self.type_error("a promise cannot be resolved with itself")),
            Some(object) => self.get_named(None, object, &self.names.then),
            None => Ok(Value::UNDEFINED),
        };
        match catch(then)? {
            Ok(then) if then.as_function().is_some() => {
                self.enqueue(Job::Adopt { promise: promise.clone(), thenable: value, then });
                Ok(())
            }
            then => self.finish_promise(promise, then.map(|_| value)),
        }
    }

    /// `FulfillPromise` or `RejectPromise`.
    fn finish_promise(&self, object: &Object, outcome: Outcome) -> Result<(), Throw> {
        let promise: &Promise = self.slots_of(object.as_value(), "promise")?;
        promise.state.set(if outcome.is_ok() { State::Fulfilled } else { State::Rejected });
        promise.result.set(outcome.clone().unwrap_or_else(|reason| reason));
        if outcome.is_err() && !promise.is_handled.get() {
            let mut watched = self.jobs.rejections.borrow_mut();
            watched.retain(is_unhandled);
            if watched.len() < MAX_WATCHED_REJECTIONS {
                watched.push(object.clone());
            }
        }
        for reaction in promise.reactions.take() {
            self.enqueue(Job::React(reaction, outcome.clone()));
        }
        Ok(())
    }

    fn add_reaction(&self, promise: &Promise, reaction: Reaction) {
        promise.is_handled.set(true);
        match promise.state.get() {
            State::Pending => {
                let mut reactions = promise.reactions.borrow_mut();
                // Most promises get one reaction.
                if reactions.is_empty() {
                    reactions.reserve_exact(1);
                }
                reactions.push_back(reaction);
            }
            State::Fulfilled => self.enqueue(Job::React(reaction, Ok(promise.result.get()))),
            State::Rejected => self.enqueue(Job::React(reaction, Err(promise.result.get()))),
        }
    }

    /// `PerformPromiseThen`.
    pub(super) fn then(
        &self,
        promise: &Promise,
        [on_fulfilled, on_rejected]: [Value; 2],
        derived: Capability,
    ) {
        self.add_reaction(
            promise,
            Reaction { on_fulfilled, on_rejected, derived: Some(derived), continuation: None.into() },
        );
    }

    /// `PromiseResolve`.
    pub(super) fn to_promise(&self, constructor: &Value, value: &Value) -> Result<Value, Throw> {
        if value.slots::<Promise>().is_some()
            && self.get_name(value, &self.names.constructor)? == *constructor
        {
            return Ok(value.clone());
        }
        let capability = Capability::of(self, constructor)?;
        capability.settle(self, Ok(value.clone()))?;
        Ok(capability.promise.into())
    }

    /// `Await`: the continuation runs in a job, once the value has settled.
    pub(super) fn await_value(
        &self,
        value: &Value,
        subject: &Value,
        continuation: Continuation,
    ) -> Result<(), Throw> {
        let promise = self.to_promise(self.standard(Standard::PromiseConstructor).as_value(), value)?;
        let reaction = Reaction {
            on_fulfilled: subject.clone(),
            on_rejected: Value::UNDEFINED,
            derived: None,
            continuation: Some(continuation).into(),
        };
        self.add_reaction(self.slots_of(&promise, "promise")?, reaction);
        Ok(())
    }

    fn enqueue(&self, job: Job) {
        heap::charge(size_of::<Job>());
        self.jobs.queue.borrow_mut().push_back(job);
    }

    /// Runs jobs until there are none, and then warns of each rejection that nothing handled.
    pub(super) fn run_jobs(&self) -> Result<(), Throw> {
        let next = || self.jobs.queue.borrow_mut().pop_front();
        while let Some(job) = next() {
            heap::refund(size_of::<Job>());
            self.poll_or_throw()?;
            match job {
                Job::React(reaction, outcome) => self.react(reaction, outcome)?,
                Job::Adopt { promise, thenable, then } => self.run_executor(&promise, &then, &thenable)?,
            }
        }
        for rejected in self.jobs.rejections.take() {
            if let Some(promise) = rejected.slots::<Promise>().filter(|_| is_unhandled(&rejected)) {
                let reason = self.summarize_exception(&promise.result.get());
                self.host.warn(&format!("warning: nothing handled the rejection of a promise: {reason}\n"));
            }
        }
        Ok(())
    }

    fn react(&self, reaction: Reaction, outcome: Outcome) -> Result<(), Throw> {
        if let Some(continuation) = reaction.continuation.get() {
            return continuation(self, &reaction.on_fulfilled, outcome);
        }
        let (handler, argument) = match &outcome {
            Ok(value) => (&reaction.on_fulfilled, value),
            Err(reason) => (&reaction.on_rejected, reason),
        };
        let handled = match handler.as_function() {
            Some(_) => catch(self.call(handler, Value::undefined(), std::slice::from_ref(argument)))?,
            None => outcome,
        };
        reaction.derived.map_or(Ok(()), |derived| derived.settle(self, handled))
    }
}

fn is_unhandled(promise: &Object) -> bool {
    promise.slots::<Promise>().is_some_and(|promise| !promise.is_handled.get())
}
