//! `Promise`: its constructor, its methods, and the functions that combine promises.

use std::cell::Cell;

use super::{Standard, error};
use crate::runtime::heap::internal_slots;
use crate::runtime::promise::{Capability, Promise, shared};
use crate::runtime::throw::{Outcome, catch};
use crate::runtime::{
    Attributes, Class, Invocation, NativeFunction, Object, Realm, Throw, Value, VariableCell,
};

pub fn install(realm: &Realm) {
    let prototype = realm.new_standard(Standard::Promise, &realm.prototypes.object);
    let constructor = realm.define_constructor(("Promise", 1, construct), prototype);
    realm.define_methods(
        &constructor,
        &[
            ("resolve", 1, |realm, call| {
                realm.to_promise(realm.object(call.this)?.as_value(), call.argument(0))
            }),
            ("reject", 1, reject),
            ("all", 1, |realm, call| combine(realm, call, Combinator::All)),
            ("allSettled", 1, |realm, call| combine(realm, call, Combinator::AllSettled)),
            ("any", 1, |realm, call| combine(realm, call, Combinator::Any)),
            ("race", 1, |realm, call| combine(realm, call, Combinator::Race)),
        ],
    );
    realm.define_species(&constructor);
    realm.declare_missing(&constructor, "Promise.", &["try", "withResolvers"]);
    realm.set_standard(Standard::PromiseConstructor, constructor);
    realm.define_methods(
        prototype,
        &[
            ("then", 2, then),
            ("catch", 1, |realm, call| {
                realm.invoke(call.this, &realm.names.then, &[Value::UNDEFINED, call.argument(0).clone()])
            }),
            ("finally", 1, finally),
        ],
    );
    realm.define_tag(prototype, "Promise");
}

fn construct(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    realm.require_new(call)?;
    realm.function(call.argument(0))?;
    let prototype = realm.prototype_for(call.new_target, realm.standard(Standard::Promise))?;
    let promise = realm.new_with_slots(&prototype, Promise::default());
    realm.run_executor(&promise, call.argument(0), Value::undefined())?;
    Ok(promise.into())
}

fn reject(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let capability = Capability::of(realm, call.this)?;
    capability.settle(realm, Err(call.argument(0).clone()))?;
    Ok(capability.promise.into())
}

fn species(realm: &Realm, promise: &Value) -> Result<Value, Throw> {
    let species = realm.species_of(realm.object(promise)?)?;
    Ok(species.unwrap_or_else(|| realm.standard(Standard::PromiseConstructor).clone().into()))
}

fn then(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let promise = realm.slots_of(call.this, "promise")?;
    let derived = Capability::of(realm, &species(realm, call.this)?)?;
    let result = derived.promise.clone();
    realm.then(promise, [call.argument(0).clone(), call.argument(1).clone()], derived);
    Ok(result.into())
}

fn finally(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    /// Calls the callback, waits for what it gives, and then passes the argument on by `pass_on`.
    fn run(realm: &Realm, call: &Invocation, pass_on: NativeFunction) -> Result<Value, Throw> {
        let result = realm.call(&call.callee.closed_over(0), Value::undefined(), &[])?;
        let promise = realm.to_promise(&call.callee.closed_over(1), &result)?;
        realm.invoke(
            &promise,
            &realm.names.then,
            &[realm.new_native_closure(0, [call.argument(0).clone()], pass_on)],
        )
    }
    let (callback, constructor) = (call.argument(0), species(realm, call.this)?);
    let mut handlers = [callback.clone(), callback.clone()];
    if callback.as_function().is_some() {
        let functions: [NativeFunction; 2] = [
            |realm, call| run(realm, call, |_, call| Ok(call.callee.closed_over(0))),
            |realm, call| run(realm, call, |_, call| Err(Throw::exception(call.callee.closed_over(0)))),
        ];
        handlers = functions
            .map(|function| realm.new_native_closure(1, [callback.clone(), constructor.clone()], function));
    }
    realm.invoke(call.this, &realm.names.then, &handlers)
}

#[derive(Clone, Copy, PartialEq)]
enum Combinator {
    All,
    AllSettled,
    Any,
    Race,
}

internal_slots! {
    /// One call of a combinator.
    struct Combination {
        combinator: Cell<Combinator>,
        capability: Capability,
        /// An array with an element for each promise.
        results: Object,
        /// The promises that have not settled, and one more until the iteration ends.
        remaining: Cell<u64>,
    }
}

impl Combination {
    /// What the whole comes to, if this was the last thing that it waited for.
    fn count_down(&self, realm: &Realm) -> Result<Option<Outcome>, Throw> {
        self.remaining.update(|remaining| remaining - 1);
        Ok(match self.combinator.get() {
            _ if self.remaining.get() > 0 => None,
            Combinator::All | Combinator::AllSettled => Some(Ok(self.results.clone().into())),
            Combinator::Any => Some(Err(error::aggregate(realm, self.results.clone().into())?)),
            Combinator::Race => None,
        })
    }
}

fn combine(realm: &Realm, call: &Invocation, combinator: Combinator) -> Result<Value, Throw> {
    let capability = Capability::with_functions(realm, call.this)?;
    let combination = Combination {
        combinator: combinator.into(),
        capability: capability.clone(),
        results: realm.new_array(&[]),
        remaining: 1.into(),
    };
    let holder = realm.new_object_of(Class::Ordinary, None).with_slots(combination);
    if let Err(exception) = catch(subscribe_to_all(realm, call, holder.as_value()))? {
        capability.settle(realm, Err(exception))?;
    }
    Ok(capability.promise.into())
}

fn subscribe_to_all(realm: &Realm, call: &Invocation, holder: &Value) -> Result<(), Throw> {
    let combination @ Combination { combinator, capability, results, remaining } =
        realm.slots_of(holder, "combination")?;
    let resolve = realm.get_name(call.this, &"resolve".into())?;
    realm.function(&resolve)?;
    realm.iterate(call.argument(0), |item| {
        let index = results.length();
        realm.append(results, Value::undefined())?;
        let promise = realm.call(&resolve, call.this, &[item])?;
        // The cell holds the index until one of the functions has been called.
        let shared = [VariableCell::new(index.into()).into(), holder.clone()];
        let recorder = |function| realm.new_native_closure(1, shared.clone(), function);
        let handlers = match combinator.get() {
            Combinator::All => [recorder(record::<true>), capability.reject.clone()],
            Combinator::AllSettled => [recorder(record::<true>), recorder(record::<false>)],
            Combinator::Any => [capability.resolve.clone(), recorder(record::<false>)],
            Combinator::Race => [capability.resolve.clone(), capability.reject.clone()],
        };
        remaining.update(|remaining| remaining + 1);
        realm.invoke(&promise, &realm.names.then, &handlers).map(drop)
    })?;
    match combination.count_down(realm)? {
        Some(Err(reason)) => Err(Throw::exception(reason)),
        Some(fulfilled) => capability.settle(realm, fulfilled),
        None => Ok(()),
    }
}

fn record<const IS_FULFILLED: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (cell, holder) = (shared(call, 0), call.callee.closed_over(1));
    let Some(index) = cell.get().as_number() else { return Ok(Value::UNDEFINED) };
    cell.set(Value::UNDEFINED);
    let combination: &Combination = realm.slots_of(&holder, "combination")?;
    let mut result = call.argument(0).clone();
    if combination.combinator.get() == Combinator::AllSettled {
        let (status, name) = if IS_FULFILLED { ("fulfilled", "value") } else { ("rejected", "reason") };
        let report = realm.new_object();
        realm.define(&report, "status", status, Attributes::PLAIN);
        realm.define(&report, name, result, Attributes::PLAIN);
        result = report.into();
    }
    realm.create_data_property(&combination.results, &index.into(), result)?;
    if let Some(outcome) = combination.count_down(realm)? {
        combination.capability.settle(realm, outcome)?;
    }
    Ok(Value::UNDEFINED)
}
