//! The meaning of each generic operation. Every tier's slow path ends here.

use std::cmp::Ordering;
use std::rc::Rc;

use smallvec::SmallVec;

use super::builtins::note_origin;
use super::{Code, Hint, Intent, Invocation, Key, Native, Realm, Throw, Value, VariableCell, math};
use crate::bytecode::{ErrorKind, Operation, Pc};

/// Whether the operation counts as arithmetic in the statistics. Comparisons do not.
#[inline]
pub fn is_arithmetic(operation: Operation) -> bool {
    use Operation::*;
    matches!(
        operation,
        Negate
            | BitNot
            | Increment
            | Decrement
            | Add
            | Subtract
            | Multiply
            | Divide
            | Remainder
            | Power
            | BitAnd
            | BitOr
            | BitXor
            | ShiftLeft
            | ShiftRight
            | ShiftRightUnsigned
    )
}

impl Realm {
    /// Runs the operation at `pc` on borrowed operands, and gives its result, or `undefined` if it has
    /// none. It is a safe point. One that cannot throw never fails, not even on an interrupt.
    #[inline]
    pub fn operate(
        &self,
        code: &Rc<Code>,
        pc: Pc,
        operation: Operation,
        operands: &[Value],
    ) -> Result<Value, Throw> {
        let result = self.attend_before(operation, operands).and_then(|()| match (operation, operands) {
            // Calls come first and apart, to keep the stack frames of a recursion small.
            (Operation::Call(_), [callee, this, arguments @ ..]) => match callee.as_function() {
                Some(_) => self.call(callee, this, arguments),
                None => Err(self.call_error(code, pc, callee, this)),
            },
            (Operation::Construct(_), [callee, arguments @ .., new_target, this]) => {
                self.run_constructor(callee, arguments, new_target, this).inspect(|made| {
                    if callee.as_object().is_some_and(|callee| callee.identity() == 0) {
                        note_origin(made, code, pc);
                    }
                })
            }
            _ => self.dispatch(code, pc, operation, operands),
        });
        result.map_err(|throw| throw.raised_at(code, pc))
    }

    /// The `Call` or `Construct` at `pc`, of a built-in that can be invoked in that way.
    #[inline(always)]
    pub fn invoke_built_in(
        &self,
        code: &Code,
        pc: Pc,
        native: Native,
        invocation: &Invocation,
        constructs: bool,
    ) -> Result<Value, Throw> {
        let result =
            self.nested(|| (native.function)(self, invocation)).map_err(|throw| throw.raised_at(code, pc))?;
        if constructs {
            note_origin(&result, code, pc);
        }
        Ok(result)
    }

    #[inline(always)]
    fn attend_before(&self, operation: Operation, operands: &[Value]) -> Result<(), Throw> {
        if self.needs_attention() && operation.may_throw() && !super::inert::is_inert_on(operation, operands)
        {
            self.poll_or_throw()
        } else {
            Ok(())
        }
    }

    /// The operations that are common and quick.
    #[inline(never)]
    fn dispatch(
        &self,
        code: &Rc<Code>,
        pc: Pc,
        operation: Operation,
        operands: &[Value],
    ) -> Result<Value, Throw> {
        use Operation::*;
        let strict = code.function.strict;
        let nothing = |()| Value::UNDEFINED;
        match (operation, operands) {
            (GetProperty(name), [base]) => self.get_property(code.site(pc), base, code.key(name)),
            (SetProperty(name), [base, value]) => self
                .set_property(code.site(pc), base, code.key(name), value, Intent::Set, strict)
                .map(nothing),
            (InitProperty(name), [base, value]) => self
                .set_property(code.site(pc), base, code.key(name), value, Intent::Init, strict)
                .map(nothing),
            (GetElement, [base, key]) => self.get_element(base, key),
            (SetElement, [base, key, value]) => self.set_element(base, key, value, strict).map(nothing),
            (InstanceOf, [value, function]) => {
                self.instance_of(Some(code.site(pc)), value, function).map(Value::from)
            }
            (CreateThis, [callee, new_target]) => self.create_this(Some(code.site(pc)), callee, new_target),
            (ConstructResult, [returned, this]) => {
                Ok(if returned.is_object() { returned } else { this }.clone())
            }
            (NewObject, []) => Ok(self.new_literal(code, pc).into()),
            (NewArray(_), elements) => Ok(self.new_array(elements).into()),
            (NewClosure { child, .. }, cells) => {
                cells.iter().try_for_each(|cell| self.cell(cell).map(drop))?;
                Ok(self.new_closure(code.child(self, child), cells).into())
            }
            (NewCell, [value]) => Ok(VariableCell::new(value.clone()).into()),
            (GetCell, [cell]) => Ok(self.cell(cell)?.get()),
            (SetCell, [cell, value]) => self.cell(cell).map(|cell| cell.set(value.clone())).map(nothing),
            (Not, [value]) => Ok((!value.is_truthy()).into()),
            (Typeof, [value]) => Ok(self.type_of(value).clone().into()),
            (IsNullish, [value]) => Ok(value.is_nullish().into()),
            (StrictEqual, [left, right]) => Ok(left.strictly_equals(right).into()),
            (StrictNotEqual, [left, right]) => Ok((!left.strictly_equals(right)).into()),
            (Equal, [left, right]) => Ok(self.loosely_equals(left, right)?.into()),
            (NotEqual, [left, right]) => Ok((!self.loosely_equals(left, right)?).into()),
            (ToThis, [this]) if this.is_nullish() => Ok(self.global_object.clone().into()),
            (ToThis, [this]) => Ok(self.to_object(this)?.into()),
            (CheckHeap, []) => self.poll_or_throw().map(nothing),
            (GetPrivate, [base, name]) => self.get_private(base, name),
            (SetPrivate, [base, name, value]) => self.set_private(base, name, value).map(nothing),
            (IteratorStep, [record, fallback]) => {
                Ok(self.iterator_record(record)?.step(self)?.unwrap_or_else(|| fallback.clone()))
            }
            _ if is_arithmetic(operation) => {
                let may_be_bigint = |value: &Value| value.is_object() || value.as_bigint().is_some();
                if code.function.bigints && operands.iter().any(may_be_bigint) {
                    self.numeric_arithmetic(operation, operands)
                } else {
                    self.arithmetic(operation, operands)
                }
            }
            _ => self.dispatch_rest(code, pc, operation, operands),
        }
    }

    /// Converts the operands as far as it takes to tell BigInts from the rest.
    #[inline(never)]
    fn numeric_arithmetic(&self, operation: Operation, operands: &[Value]) -> Result<Value, Throw> {
        let convert = |value| {
            if operation == Operation::Add {
                self.to_primitive(value, Hint::Default)
            } else {
                self.to_numeric(value)
            }
        };
        let operands: SmallVec<[Value; 2]> = operands.iter().map(convert).collect::<Result<_, _>>()?;
        if operands.iter().any(|value| value.as_bigint().is_some())
            && operands.iter().all(|value| value.as_string().is_none())
        {
            return self.bigint_arithmetic(operation, &operands);
        }
        self.arithmetic(operation, &operands)
    }

    #[inline(never)]
    fn arithmetic(&self, operation: Operation, operands: &[Value]) -> Result<Value, Throw> {
        use Operation::*;
        let number = |value| self.to_number(value);
        let int = |value| self.to_int32(value);
        let result: Value = match (operation, operands) {
            (Negate, [value]) => (-number(value)?).into(),
            (BitNot, [value]) => (!int(value)?).into(),
            (Increment, [value]) => (number(value)? + 1.0).into(),
            (Decrement, [value]) => (number(value)? - 1.0).into(),
            (Add, [left, right]) => self.add(left, right)?,
            (Subtract, [left, right]) => (number(left)? - number(right)?).into(),
            (Multiply, [left, right]) => (number(left)? * number(right)?).into(),
            (Divide, [left, right]) => (number(left)? / number(right)?).into(),
            (Remainder, [left, right]) => math::remainder(number(left)?, number(right)?).into(),
            (Power, [left, right]) => math::pow(number(left)?, number(right)?).into(),
            (BitAnd, [left, right]) => (int(left)? & int(right)?).into(),
            (BitOr, [left, right]) => (int(left)? | int(right)?).into(),
            (BitXor, [left, right]) => (int(left)? ^ int(right)?).into(),
            (ShiftLeft, [left, right]) => int(left)?.wrapping_shl(int(right)? as u32).into(),
            (ShiftRight, [left, right]) => int(left)?.wrapping_shr(int(right)? as u32).into(),
            (ShiftRightUnsigned, [left, right]) => {
                (int(left)? as u32).wrapping_shr(int(right)? as u32).into()
            }
            _ => return Err(wrong_operand_count(operation)),
        };
        // Joining strings is not arithmetic.
        self.generic_arithmetic.update(|count| count + u64::from(result.as_string().is_none()));
        Ok(result)
    }

    #[inline(never)]
    fn dispatch_rest(
        &self,
        code: &Rc<Code>,
        pc: Pc,
        operation: Operation,
        operands: &[Value],
    ) -> Result<Value, Throw> {
        use Operation::*;
        let strict = code.function.strict;
        let nothing = |()| Value::UNDEFINED;
        let order =
            |left, right, test: fn(Ordering) -> bool| Ok(self.compare(left, right)?.is_some_and(test).into());
        match (operation, operands) {
            (Less, [left, right]) => order(left, right, Ordering::is_lt),
            (LessOrEqual, [left, right]) => order(left, right, Ordering::is_le),
            (Greater, [left, right]) => order(left, right, Ordering::is_gt),
            (GreaterOrEqual, [left, right]) => order(left, right, Ordering::is_ge),
            (ToNumeric, [value]) if code.function.bigints => self.to_numeric(value),
            (ToNumber | ToNumeric, [value]) => Ok(self.to_number(value)?.into()),
            (ToString, [value]) => Ok(self.to_string(value)?.into()),
            (ToKey, [value]) => self.to_primitive(value, Hint::String),
            (In, [key, object]) => {
                Ok(self.has_property(self.object(object)?, &self.to_property_key(key)?)?.into())
            }

            (Delete, [base, key]) => self.delete_element(base, key, strict).map(Value::from),
            (Define { what, enumerable }, [object, key, value]) => {
                self.define_member(self.object(object)?, key, value, what, enumerable).map(nothing)
            }
            (InitPrototype, [object, prototype]) => {
                if prototype.is_object() || prototype.is_null() {
                    self.set_prototype(self.object(object)?, prototype.as_object())?;
                }
                Ok(Value::UNDEFINED)
            }
            (GetPrototype, [object]) => Ok(self.prototype_of(self.object(object)?)?.into()),
            (GetSuper, [base, key, this]) => {
                self.get_from(self.object(base)?, &self.to_property_key(key)?, this)
            }
            (SetSuper, [base, key, this, value]) => {
                let (base, key) = (self.object(base)?, self.to_property_key(key)?);
                if !self.set(base, &key, value, this)? && strict {
                    return Err(self.type_error(format!("cannot set property '{key}' of {this:?}")));
                }
                Ok(Value::UNDEFINED)
            }

            (DeclareGlobals | DeclareEvalGlobals, []) => {
                self.declare_globals(code, operation == DeclareEvalGlobals).map(nothing)
            }
            (GetGlobal(name), []) => self.read_global(code.global(self, name))?.ok_or_else(|| {
                let refusal = self.refuse_if_missing(self.global_object.as_value(), code.key(name));
                refusal.unwrap_or_else(|| self.reference_error(format!("{} is not defined", code.key(name))))
            }),
            (ProbeGlobal(name), []) => Ok(self.read_global(code.global(self, name))?.unwrap_or_default()),
            (SetGlobal(name), [value]) => {
                self.write_global(code.global(self, name), value, strict).map(nothing)
            }
            (InitGlobal(name), [value]) => {
                self.initialize_global(code.global(self, name), value).map(nothing)
            }
            (DeleteGlobal(name), []) => self.delete_global(code.global(self, name)).map(Value::from),

            (NameFunction(what), [function, key]) => {
                self.name_function(self.object(function)?, key, what).map(nothing)
            }
            (InitClass, [constructor, heritage]) => self.init_class(self.object(constructor)?, heritage),
            (MapArguments(_), [arguments, cells @ ..]) => self.map_arguments(arguments, cells).map(nothing),
            (ConstructForwarding, [callee, arguments, new_target, this]) => {
                let arguments = self.argument_list(arguments)?;
                let made =
                    self.holding(&arguments, || self.run_constructor(callee, &arguments, new_target, this))?;
                if callee.as_object().is_some_and(|callee| callee.identity() == 0) {
                    note_origin(&made, code, pc);
                }
                Ok(made)
            }
            (DerivedResult, [returned, _]) if returned.is_object() => Ok(returned.clone()),
            (DerivedResult, [returned, _]) if !returned.is_undefined() => {
                Err(self.type_error("a derived constructor may return only an object or undefined"))
            }
            (DerivedResult, [_, this]) if this.is_uninitialized() => {
                Err(self.reference_error("a derived constructor must call super() before it returns"))
            }
            (DerivedResult, [_, this]) => Ok(this.clone()),

            (ForInStart, [value]) => self.start_enumeration(value),
            (ForInNext, [enumerator]) => self.next_enumerated(enumerator),
            (ToIterable, [value]) => self.to_iterable(value),

            (CheckInitialized(name), [value]) if value.is_uninitialized() => {
                Err(self.uninitialized_error(code.key(name)))
            }
            (CheckCoercible, [value]) if value.is_nullish() => {
                Err(self.type_error(format!("{value:?} has no properties")))
            }
            (CheckInitialized(_) | CheckCoercible, [value]) => Ok(value.clone()),
            (CheckThisUnbound, [this]) if this.is_uninitialized() => Ok(Value::UNDEFINED),
            (CheckThisUnbound, [_]) => Err(self.reference_error("super() may be called only once")),
            (Raise(ErrorKind::Type, message), []) => Err(self.type_error(code.key(message).to_string())),
            (Raise(ErrorKind::Reference, message), []) => {
                Err(self.reference_error(code.key(message).to_string()))
            }
            (Refuse(feature), []) => Err(Throw::refusal(code.key(feature).to_string())),
            _ => self.dispatch_protocols(code, pc, operation, operands),
        }
    }

    /// The operations behind spread, iteration, private names, coroutines and the rarer literals.
    #[inline(never)]
    fn dispatch_protocols(
        &self,
        code: &Rc<Code>,
        pc: Pc,
        operation: Operation,
        operands: &[Value],
    ) -> Result<Value, Throw> {
        use Operation::*;
        let nothing = |()| Value::UNDEFINED;
        match (operation, operands) {
            (NewBigInt(digits), []) => self.bigint_literal(code, digits),
            (NewRegExp, [pattern, flags]) => self.create_regexp(pattern, flags),
            (TemplateObject, [cooked, raw]) => {
                self.template_object(code, pc, self.object(cooked)?, self.object(raw)?)
            }
            (Append, [array, value]) => self.append(self.object(array)?, value).map(nothing),
            (Spread, [array, iterable]) => self.spread(self.object(array)?, iterable).map(nothing),
            (CallWithList, [callee, this, _]) if callee.as_function().is_none() => {
                Err(self.call_error(code, pc, callee, this))
            }
            (CallWithList, [callee, this, list]) => self.call_with_list(callee, this, list),
            (CopyProperties, [target, source, left_out]) => {
                self.copy_properties(self.object(target)?, source, left_out).map(nothing)
            }
            (RestArguments, [arguments, count]) => self.rest_arguments(arguments, count),
            (ArgumentsForKey, [key, list, callee]) => self.arguments_for_key(code, key, list, callee),
            (ToArguments, [list, method, callee]) => self.to_arguments(code, list, method, callee),

            (OpenIterator, [iterable, method, may_index])
                if may_index.is_truthy() && self.walks_by_index(iterable, method) =>
            {
                Ok(Value::UNDEFINED)
            }
            (OpenIterator, [iterable, method, _]) => {
                Ok(self.open_iterator(iterable, method)?.into_value(self))
            }
            (OpenAsyncIterator, [iterable]) => Ok(self.open_async_iterator(iterable)?.into_value(self)),
            (IteratorSkip, [record]) => self.iterator_record(record)?.skip(self).map(nothing),
            (IteratorRest, [record]) => Ok(self.iterator_record(record)?.rest(self)?.into()),
            (IteratorCall, [record, method, argument]) => self.call_iterator(record, method, argument),
            (IteratorClose, [record]) => self.iterator_record(record)?.close(self).map(nothing),
            (IteratorAbort, [record, exception]) => Err(self.abort_iterator(record, exception)),
            (CheckObject, [value]) => Ok(self.object(value)?.clone().into()),

            (NewPrivateName(name), []) => Ok(Key::private_name(code.key(name).as_string()).into()),
            (HasPrivate, [object, name]) => self.has_private(object, name).map(Value::from),
            (DefinePrivate, [object, name, value]) => {
                self.define_private(object, name, value, None).map(nothing)
            }
            (DefinePrivateMethod(what), [object, name, function]) => {
                self.define_private(object, name, function, Some(what)).map(nothing)
            }

            (MakeCoroutine(kind), [closure]) => self.make_coroutine(kind, closure),
            (StartCoroutine(kind), [frame, body, callee]) => self.start_coroutine(kind, frame, body, callee),
            _ => Err(wrong_operand_count(operation)),
        }
    }

    #[inline]
    fn cell<'a>(&self, value: &'a Value) -> Result<&'a VariableCell, Throw> {
        value.as_cell().ok_or_else(|| self.not_a(value, "cell"))
    }

    #[inline]
    pub(super) fn object<'a>(&self, value: &'a Value) -> Result<&'a super::Object, Throw> {
        value.as_object().ok_or_else(|| self.type_error(format!("{value:?} is not an object")))
    }
}

impl Throw {
    /// [`at`](Throw::at), for one that may be new. An error that has no position yet gets this one in its `stack`.
    #[cold]
    pub(crate) fn raised_at(self, code: &Code, pc: Pc) -> Throw {
        if let (None, Some(exception)) = (self.location(), self.catchable()) {
            note_origin(exception, code, pc);
        }
        self.at(code, pc)
    }
}

/// Only a graph that was edited by hand can get this wrong.
#[cold]
fn wrong_operand_count(operation: Operation) -> Throw {
    Throw::refusal(format!("{operation:?} with the wrong number of operands"))
}
