//! Runs generators and `async` functions. Each is a *body*, which is a plain closure, and the *frame*
//! that the body last returned. `frontend/emit/resumable.rs` makes the bodies.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use super::builtins::Standard;
use super::heap::{Field, internal_slots};
use super::promise::Capability;
use super::throw::{Outcome, catch};
use super::{Attributes, Class, Object, Realm, Throw, Value};
use crate::bytecode::{Coroutine, Resumption, Signal};

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Unstarted,
    /// With the state that the body gave.
    Suspended(i32),
    Running,
    Done,
}

internal_slots! {
    struct Activation {
        body: Field,
        frame: Field,
        status: Cell<Status>,
    }
}

impl Activation {
    fn finish(&self) {
        self.status.set(Status::Done);
        self.body.take();
        self.frame.take();
    }

    /// Whether there is code to run. A body that has not started has no handler for a throw or a return.
    fn can_resume(&self, resumption: Resumption) -> bool {
        if self.status.get() == Status::Unstarted && resumption != Resumption::Next {
            self.finish();
        }
        self.status.get() != Status::Done
    }

    /// Runs the body as far as its next suspension, or its end.
    fn resume(&self, realm: &Realm, resumption: Resumption, sent: Value) -> Result<(Signal, Value), Throw> {
        let state = match self.status.replace(Status::Running) {
            Status::Suspended(state) => state,
            Status::Running => return Err(realm.type_error("the generator is already running")),
            Status::Unstarted | Status::Done => 0,
        };
        let arguments = [self.frame.take(), state.into(), (resumption as i32).into(), sent];
        let frame =
            realm.call(&self.body.get(), Value::undefined(), &arguments).inspect_err(|_| self.finish())?;
        let Some((value, state, signal)) = read_frame(&frame) else {
            self.finish();
            return Err(realm.not_a(&frame, "frame"));
        };
        if signal == Signal::Return {
            self.finish();
        } else {
            self.frame.set(frame);
            self.status.set(Status::Suspended(state));
        }
        Ok((signal, value))
    }

    /// Goes on past any `await` that fails at once. `None` means that the continuation will take over.
    fn run_async(
        &self,
        realm: &Realm,
        (mut resumption, mut sent): (Resumption, Value),
        subject: &Value,
        continuation: super::promise::Continuation,
    ) -> Result<Option<Outcome>, Throw> {
        loop {
            match catch(self.resume(realm, resumption, sent))? {
                Ok((Signal::Await, value)) => {
                    match catch(realm.await_value(&value, subject, continuation))? {
                        Ok(()) => return Ok(None),
                        Err(exception) => (resumption, sent) = (Resumption::Throw, exception),
                    }
                }
                stopped => return Ok(Some(stopped.map(|(_, value)| value))),
            }
        }
    }
}

/// The last three elements.
fn read_frame(frame: &Value) -> Option<(Value, i32, Signal)> {
    let frame = frame.as_object()?;
    let from_end = |count| frame.dense_element(frame.dense_length().checked_sub(count)?);
    Some((from_end(3)?, from_end(2)?.as_int32()?, *Signal::ALL.get(from_end(1)?.as_int32()? as usize)?))
}

fn resumption_of(outcome: Outcome, on_value: Resumption) -> (Resumption, Value) {
    outcome.map_or_else(|exception| (Resumption::Throw, exception), |value| (on_value, value))
}

internal_slots! {
    struct Generator {
        activation: Activation,
    }
}

internal_slots! {
    struct AsyncCall {
        activation: Activation,
        promise: Object,
    }
}

internal_slots! {
    struct AsyncGenerator {
        activation: Activation,
        requests: RefCell<VecDeque<Request>>,
        /// Whether the first request is being served.
        is_busy: Cell<bool>,
    }
}

internal_slots! {
    /// A call of `next`, `throw` or `return`.
    #[derive(Clone)]
    struct Request {
        resumption: Cell<Resumption>,
        sent: Value,
        promise: Object,
    }
}

/// The prototype of such a function, and that of the objects which it makes.
fn prototypes(kind: Coroutine) -> (Standard, Option<Standard>) {
    match kind {
        Coroutine::Generator => (Standard::GeneratorFunction, Some(Standard::Generator)),
        Coroutine::Async => (Standard::AsyncFunction, None),
        Coroutine::AsyncGenerator => (Standard::AsyncGeneratorFunction, Some(Standard::AsyncGenerator)),
    }
}

impl Realm {
    /// The `MakeCoroutine` operation.
    pub(super) fn make_coroutine(&self, kind: Coroutine, closure: &Value) -> Result<Value, Throw> {
        let function = closure.as_object().filter(|function| function.has_shape(&self.shapes.closure));
        let function = function.ok_or_else(|| self.not_a(closure, "new closure"))?;
        let (of_function, of_instances) = prototypes(kind);
        self.write_prototype(function, Some(self.standard(of_function)));
        if let Some(of_instances) = of_instances {
            let prototype = self.new_object_of(Class::Ordinary, Some(self.standard(of_instances)));
            self.define(function, &self.names.prototype, prototype, Attributes::WRITABLE);
        }
        Ok(closure.clone())
    }

    /// The `StartCoroutine` operation.
    pub(super) fn start_coroutine(
        &self,
        kind: Coroutine,
        frame: &Value,
        body: &Value,
        callee: &Value,
    ) -> Result<Value, Throw> {
        let activation = Activation {
            body: Field::new(body.clone()),
            frame: Field::new(frame.clone()),
            status: Status::Unstarted.into(),
        };
        let Some(default) = prototypes(kind).1 else {
            let promise = Capability::new(self).promise;
            let call = AsyncCall { activation, promise: promise.clone() };
            let call = self.new_object_of(Class::Ordinary, None).with_slots(call);
            continue_async_call(self, call.as_value(), Ok(Value::UNDEFINED))?;
            return Ok(promise.into());
        };
        let prototype = self.prototype_for(callee, self.standard(default))?;
        let generator = if kind == Coroutine::Generator {
            self.new_with_slots(&prototype, Generator { activation })
        } else {
            self.new_with_slots(
                &prototype,
                AsyncGenerator { activation, requests: RefCell::default(), is_busy: false.into() },
            )
        };
        Ok(generator.into())
    }

    fn resume_generator(
        &self,
        generator: &Value,
        resumption: Resumption,
        sent: Value,
    ) -> Result<(Signal, Value), Throw> {
        let Generator { activation } = self.slots_of(generator, "generator")?;
        match resumption {
            _ if activation.can_resume(resumption) => activation.resume(self, resumption, sent),
            Resumption::Next => Ok((Signal::Return, Value::UNDEFINED)),
            Resumption::Return => Ok((Signal::Return, sent)),
            Resumption::Throw => Err(Throw::exception(sent)),
        }
    }

    /// A generator's `next`, `throw` or `return`.
    pub(super) fn call_generator(
        &self,
        generator: &Value,
        resumption: Resumption,
        sent: &Value,
    ) -> Result<Value, Throw> {
        Ok(match self.resume_generator(generator, resumption, sent.clone())? {
            (Signal::YieldResult, result) => result,
            (signal, value) => self.iterator_result(value, signal == Signal::Return),
        })
    }

    pub(super) fn step_generator(&self, generator: &Value) -> Result<Option<Value>, Throw> {
        match self.resume_generator(generator, Resumption::Next, Value::UNDEFINED)? {
            (Signal::YieldResult, result) => self.unpack_result(&result, true),
            (Signal::Return, _) => Ok(None),
            (_, value) => Ok(Some(value)),
        }
    }

    /// An asynchronous generator's `next`, `throw` or `return`.
    pub(super) fn call_async_generator(
        &self,
        subject: &Value,
        resumption: Resumption,
        sent: &Value,
    ) -> Result<Value, Throw> {
        let promise = Capability::new(self).promise;
        match catch(self.slots_of::<AsyncGenerator>(subject, "generator of promises"))? {
            Ok(generator) => {
                let request =
                    Request { resumption: resumption.into(), sent: sent.clone(), promise: promise.clone() };
                generator.requests.borrow_mut().push_back(request);
                if !generator.is_busy.replace(true) {
                    serve_requests(self, subject, None)?;
                }
            }
            Err(exception) => self.settle_promise(&promise, Err(exception))?,
        }
        Ok(promise.into())
    }
}

fn continue_async_call(realm: &Realm, subject: &Value, outcome: Outcome) -> Result<(), Throw> {
    let AsyncCall { activation, promise } = realm.slots_of(subject, "call")?;
    match activation.run_async(
        realm,
        resumption_of(outcome, Resumption::Next),
        subject,
        continue_async_call,
    )? {
        Some(outcome) => realm.settle_promise(promise, outcome),
        None => Ok(()),
    }
}

fn after_await(realm: &Realm, generator: &Value, outcome: Outcome) -> Result<(), Throw> {
    serve_requests(realm, generator, Some(resumption_of(outcome, Resumption::Next)))
}

/// The argument of `return` is awaited before the generator sees it.
fn after_awaiting_return(realm: &Realm, generator: &Value, outcome: Outcome) -> Result<(), Throw> {
    serve_requests(realm, generator, Some(resumption_of(outcome, Resumption::Return)))
}

/// Serves requests in order, until one has to wait. `resumed` is how the first goes on, if it has been waiting.
fn serve_requests(
    realm: &Realm,
    subject: &Value,
    mut resumed: Option<(Resumption, Value)>,
) -> Result<(), Throw> {
    let AsyncGenerator { activation, requests, is_busy } = realm.slots_of(subject, "generator")?;
    let first = || requests.borrow().front().cloned();
    while let Some(request) = first() {
        let (resumption, sent) = match (resumed.take(), request.resumption.get()) {
            (Some(resumed), _) => resumed,
            (None, Resumption::Return) => {
                match catch(realm.await_value(&request.sent, subject, after_awaiting_return))? {
                    Ok(()) => return Ok(()),
                    Err(exception) => (Resumption::Throw, exception),
                }
            }
            (None, resumption) => (resumption, request.sent),
        };
        let outcome = match resumption {
            _ if activation.can_resume(resumption) => {
                match activation.run_async(realm, (resumption, sent), subject, after_await)? {
                    Some(outcome) => outcome,
                    None => return Ok(()),
                }
            }
            Resumption::Next => Ok(Value::UNDEFINED),
            Resumption::Return => Ok(sent),
            Resumption::Throw => Err(sent),
        };
        _ = requests.borrow_mut().pop_front();
        let is_done = activation.status.get() == Status::Done;
        realm.settle_promise(&request.promise, outcome.map(|value| realm.iterator_result(value, is_done)))?;
    }
    is_busy.set(false);
    Ok(())
}
