//! The generic operations in a concrete run. They share nothing with the models that proofs use but
//! the opcodes' vocabulary. One that is not here ends the run as undecided.

use std::cmp::Ordering;
use std::rc::Rc;

use super::inputs::ORDINARY;
use super::value::{Content, Item, Key, StringId, Thing, Value};
use super::world::{Abrupt, Completion, Gives, World};
use crate::bytecode::{ErrorKind, Function, FunctionKind, Operation};
use crate::ir::array_loops::{self, Parameter};
use crate::ir::heap::{HeapDomain, HeapReader, Location};
use crate::ir::meaning::{self, Domain};
use crate::ir::{Callee, Prim, Role, Text, text};
use crate::runtime::{Class, Implementation, Intrinsic, Kinds, Loop, Model, math, number};

/// A run that joins strings in a loop would soon fill the memory.
const MAX_JOINED_UNITS: usize = 1 << 22;

/// What an operation comes to.
pub enum Progress {
    Gives(Value),
    /// A call of the closure with this code, whose first locals are these.
    Enters(i32, Vec<Value>),
}

impl World<'_, '_> {
    pub fn function(&self) -> Rc<Function> {
        self.inputs.function(self.code).expect("a closure is running").clone()
    }

    /// `frames` is how many there are, from the compiled function's own.
    pub fn operate(
        &mut self,
        operation: Operation,
        operands: &[Value],
        frames: usize,
    ) -> Completion<Progress> {
        use Operation::*;
        let name: Text = operation
            .string_operand()
            .and_then(|name| self.function().string(name).cloned())
            .unwrap_or_default();
        let nothing = |()| Value::UNDEFINED;
        // A run knows too little of a symbol or a BigInt to convert it, or to find its properties.
        let looks_inside = operation.may_throw()
            && !matches!(operation, Call(_) | Construct(_) | SetGlobal(_) | SetCell | CheckInitialized(_));
        let inspected =
            if operation.has_result() { operands } else { &operands[..operands.len().saturating_sub(1)] };
        if looks_inside && inspected.iter().any(|operand| operand.is(Kinds::SYMBOL | Kinds::BIGINT)) {
            return Err(Abrupt::Undecided);
        }
        let result = match (operation, operands) {
            (Call(_), [callee, this, arguments @ ..]) => return self.call(*callee, *this, arguments, frames),
            (Construct(_), [callee, arguments @ .., new_target, this]) => {
                return self.construct([*callee, *this, *new_target], arguments, frames);
            }
            (CallWithList, &[callee, this, list]) => return self.call_with_list(callee, this, list, frames),
            (ConstructForwarding, &[callee, list, new_target, this]) => {
                let arguments = self.elements_of(list)?;
                return self.construct([callee, this, new_target], &arguments, frames);
            }
            (ToArguments, &[list, method, _])
                if self.callee_of(method) == Callee::Intrinsic(Intrinsic::FunctionApply).code() =>
            {
                list
            }
            (ArgumentsForKey, &[key, list, _]) if self.has_element(list, key)? => list,
            (InstanceOf, &[value, function]) => Value::boolean(self.is_instance(value, function)?),
            (In, &[key, array]) => Value::boolean(self.has_element(array, key)?),
            (Append, &[array, value]) if value != Value::HOLE => {
                self.push(array, value).map(|_| Value::UNDEFINED)?
            }
            (CreateThis, &[callee, new_target]) => self.create_this(callee, new_target)?,
            (GetProperty(_), &[receiver]) => {
                let name = self.inputs.intern(&name);
                match self.getter(receiver, name)? {
                    Some(getter) if self.class_of(getter) == Some(Class::Function) => {
                        return self.call(getter, receiver, &[], frames);
                    }
                    Some(_) => Value::UNDEFINED,
                    None => self.get_property(receiver, Value::String(name))?,
                }
            }
            (GetPrototype, &[object]) => self.get_prototype(object)?,
            (GetSuper, &[base @ Value::Object(_), key, _]) => self.get_property(base, key)?,
            (SetProperty(_), &[receiver, value]) => {
                let key = Value::String(self.inputs.intern(&name));
                self.set_property(receiver, key, value).map(nothing)?
            }
            (InitProperty(_), &[receiver, value]) => {
                self.define_property(receiver, &name, value).map(nothing)?
            }
            (GetElement, &[receiver, key]) => self.get_property(receiver, key)?,
            (SetElement, &[receiver, key, value]) => self.set_property(receiver, key, value).map(nothing)?,
            (GetGlobal(_) | ProbeGlobal(_), []) => self.get_global(&name)?,
            (SetGlobal(_), &[value]) => self.set_global(&name, value).map(nothing)?,

            (NewObject, []) => {
                let prototype = self.inputs.standard_object(Some(Role::ObjectPrototype), Class::Ordinary);
                self.new_ordinary(prototype)
            }
            (NewArray(_), elements) => self.new_array(elements),
            (NewCell, &[value]) => self.new_cell(value),
            (NewClosure { child, .. }, cells) if cells.iter().all(|cell| cell.is(Kinds::CELL)) => {
                self.new_closure(child, cells)
            }
            (GetCell, &[cell @ Value::Cell(_)]) => self.read(Location::Cell(Content::Value(cell))).as_value(),
            (SetCell, &[Value::Cell(cell), value]) => {
                self.set(Key::of(cell, Item::CellContent), Content::Value(value));
                Value::UNDEFINED
            }
            (GetCell | SetCell | NewClosure { .. } | Raise(ErrorKind::Type, _), _) => {
                self.raise("TypeError")?
            }
            (Raise(ErrorKind::Reference, _), _) => self.raise("ReferenceError")?,
            (_, &[value]) => self.unary(operation, value)?,
            (_, &[left, right]) => self.binary(operation, left, right)?,
            _ => return Err(Abrupt::Undecided),
        };
        Ok(Progress::Gives(result))
    }

    pub fn is_truthy(&mut self, value: Value) -> bool {
        meaning::truthy(self, &Content::Value(value)).is_true()
    }

    /// `hint` is part of what an object's own code can tell.
    fn convert_to_primitive(&mut self, value: Value, hint: &str) -> Completion {
        let Value::Object(object) = value else { return Ok(value) };
        let is_certain = self.has_unknown_conversion(object)?;
        self.call_unknown(format!("converts to a {hint}"), &[value], Gives::Primitive, is_certain)
    }

    pub fn convert_to_number(&mut self, value: Value) -> Completion<f64> {
        match self.convert_to_primitive(value, "number")? {
            Value::String(string) => Ok(number::from_text(self.inputs.string(string))),
            value if value.is(Kinds::NUMERIC) => {
                let number = meaning::to_number(self, &Content::Value(value));
                Ok(self.apply(Prim::BoxNumber, &[number]).as_value().as_number().unwrap_or(f64::NAN))
            }
            _ => self.raise("TypeError"),
        }
    }

    pub fn convert_to_string(&mut self, value: Value) -> Completion<StringId> {
        let spelled = match self.convert_to_primitive(value, "string")? {
            Value::String(string) => return Ok(string),
            Value::Number(bits) => number::to_text(f64::from_bits(bits)),
            Value::Singleton(kind) if kind.within(Kinds::NUMERIC) => kind.to_string(),
            bigint if bigint.is(Kinds::BIGINT) => return Err(Abrupt::Undecided),
            _ => return self.raise("TypeError"),
        };
        Ok(self.inputs.intern(&text(&spelled)))
    }

    fn unary(&mut self, operation: Operation, value: Value) -> Completion {
        use Operation::*;
        let is_uninitialized = value.is(Kinds::UNINITIALIZED);
        Ok(match operation {
            Negate => Value::number(-self.convert_to_number(value)?),
            ToNumber | ToNumeric => Value::number(self.convert_to_number(value)?),
            Increment => Value::number(self.convert_to_number(value)? + 1.0),
            Decrement => Value::number(self.convert_to_number(value)? - 1.0),
            BitNot => Value::number(!number::to_int32(self.convert_to_number(value)?)),
            Not => Value::boolean(!self.is_truthy(value)),
            IsNullish => Value::boolean(value.is(Kinds::NULLISH)),
            Typeof => meaning::type_name(self, &Content::Value(value)).as_value(),
            ToString => Value::String(self.convert_to_string(value)?),
            ToKey => self.convert_to_primitive(value, "string")?,
            ToThis if value.is(Kinds::NULLISH) => {
                Value::Object(self.inputs.standard_object(None, Class::Global))
            }
            ToThis if value.is(Kinds::OBJECT) => value,
            CheckInitialized(_) if is_uninitialized => self.raise("ReferenceError")?,
            CheckThisUnbound if !is_uninitialized => self.raise("ReferenceError")?,
            CheckCoercible if value.is(Kinds::NULLISH) => self.raise("TypeError")?,
            CheckInitialized(_) | CheckThisUnbound | CheckCoercible => value,
            ToIterable => match self.class_of(value) {
                Some(class) if class == Class::Array || class.element_size().is_some() => value,
                None if value.is(Kinds::NUMERIC) => self.raise("TypeError")?,
                _ => return Err(Abrupt::Undecided),
            },
            _ => return Err(Abrupt::Undecided),
        })
    }

    fn binary(&mut self, operation: Operation, left: Value, right: Value) -> Completion {
        use Operation::*;
        let int = number::to_int32;
        let compute: &dyn Fn(f64, f64) -> f64 = match operation {
            Subtract => &|a, b| a - b,
            Multiply => &|a, b| a * b,
            Divide => &|a, b| a / b,
            Remainder => &math::remainder,
            Power => &math::pow,
            BitAnd => &|a, b| (int(a) & int(b)).into(),
            BitOr => &|a, b| (int(a) | int(b)).into(),
            BitXor => &|a, b| (int(a) ^ int(b)).into(),
            ShiftLeft => &|a, b| int(a).wrapping_shl(int(b) as u32).into(),
            ShiftRight => &|a, b| int(a).wrapping_shr(int(b) as u32).into(),
            ShiftRightUnsigned => &|a, b| (int(a) as u32).wrapping_shr(int(b) as u32).into(),
            Add => return self.add(left, right),
            Less => return self.compare(left, right, Ordering::is_lt),
            LessOrEqual => return self.compare(left, right, Ordering::is_le),
            Greater => return self.compare(left, right, Ordering::is_gt),
            GreaterOrEqual => return self.compare(left, right, Ordering::is_ge),
            StrictEqual | StrictNotEqual => {
                return Ok(Value::boolean(self.strictly_equals(left, right) == (operation == StrictEqual)));
            }
            Equal | NotEqual => {
                return Ok(Value::boolean(self.loosely_equals(left, right)? == (operation == Equal)));
            }
            ConstructResult | DerivedResult if left.is(Kinds::OBJECT) => return Ok(left),
            DerivedResult if left != Value::UNDEFINED => return self.raise("TypeError"),
            DerivedResult if right.is(Kinds::UNINITIALIZED) => return self.raise("ReferenceError"),
            ConstructResult | DerivedResult => return Ok(right),
            _ => return Err(Abrupt::Undecided),
        };
        let (left, right) = (self.convert_to_number(left)?, self.convert_to_number(right)?);
        Ok(Value::number(compute(left, right)))
    }

    fn add(&mut self, left: Value, right: Value) -> Completion {
        let (left, right) =
            (self.convert_to_primitive(left, "primitive")?, self.convert_to_primitive(right, "primitive")?);
        if !left.is(Kinds::STRING) && !right.is(Kinds::STRING) {
            return Ok(Value::number(self.convert_to_number(left)? + self.convert_to_number(right)?));
        }
        let (left, right) = (self.convert_to_string(left)?, self.convert_to_string(right)?);
        let joined = [&self.inputs.string(left)[..], &self.inputs.string(right)[..]].concat();
        self.joined_units += joined.len();
        if self.joined_units > MAX_JOINED_UNITS {
            return Err(Abrupt::Undecided);
        }
        Ok(Value::String(self.inputs.intern(&joined)))
    }

    fn compare(&mut self, left: Value, right: Value, test: fn(Ordering) -> bool) -> Completion {
        let order =
            match (self.convert_to_primitive(left, "number")?, self.convert_to_primitive(right, "number")?) {
                (Value::String(left), Value::String(right)) => {
                    Some(self.inputs.string(left).cmp(self.inputs.string(right)))
                }
                (left, right) => self.convert_to_number(left)?.partial_cmp(&self.convert_to_number(right)?),
            };
        Ok(Value::boolean(order.is_some_and(test)))
    }

    fn strictly_equals(&mut self, left: Value, right: Value) -> bool {
        meaning::strict_equal(self, Content::Value(left), Content::Value(right)).is_true()
    }

    fn loosely_equals(&mut self, left: Value, right: Value) -> Completion<bool> {
        if left.is(Kinds::NULLISH) || right.is(Kinds::NULLISH) {
            return Ok(left.is(Kinds::NULLISH) && right.is(Kinds::NULLISH));
        }
        if left.kind() == right.kind() || !left.is(ORDINARY) || !right.is(ORDINARY) {
            return Ok(self.strictly_equals(left, right));
        }
        if left.is(Kinds::OBJECT) || right.is(Kinds::OBJECT) {
            let (left, right) = (
                self.convert_to_primitive(left, "primitive")?,
                self.convert_to_primitive(right, "primitive")?,
            );
            return self.loosely_equals(left, right);
        }
        Ok(self.convert_to_number(left)? == self.convert_to_number(right)?)
    }

    /// The intrinsic that the function is, or else the kind of its bytecode, if either is known.
    fn identify(&mut self, callee: Value) -> Completion<(Option<Intrinsic>, Option<FunctionKind>)> {
        if self.class_of(callee) != Some(Class::Function) {
            return self.raise("TypeError");
        }
        let code = self.callee_of(callee);
        let intrinsic =
            Intrinsic::ALL.into_iter().find(|intrinsic| Callee::Intrinsic(*intrinsic).code() == code);
        Ok((intrinsic, self.inputs.function(code).map(|function| function.kind)))
    }

    fn call(
        &mut self,
        callee: Value,
        this: Value,
        arguments: &[Value],
        frames: usize,
    ) -> Completion<Progress> {
        match self.identify(callee)? {
            (Some(intrinsic), _) => self.call_intrinsic(intrinsic, this, arguments, frames),
            (_, Some(FunctionKind::BaseClass | FunctionKind::DerivedClass)) => self.raise("TypeError"),
            (_, Some(_)) => self.enter([callee, this, Value::UNDEFINED], arguments, frames),
            (None, None) => {
                let operands = [&[callee, this], arguments].concat();
                self.call_unknown("makes a call, with".into(), &operands, Gives::Anything, true)
                    .map(Progress::Gives)
            }
        }
    }

    /// An unknown constructor is taken to make its own `this`, as a built-in or a derived class does.
    fn create_this(&mut self, callee: Value, new_target: Value) -> Completion {
        match self.identify(callee)? {
            (Some(Intrinsic::ArrayConstructor), _) => Ok(Value::Singleton(Kinds::CONSTRUCTING)),
            (Some(_), _) | (_, Some(FunctionKind::Method | FunctionKind::Script)) => self.raise("TypeError"),
            (_, None | Some(FunctionKind::DerivedClass)) => Ok(Value::Singleton(Kinds::CONSTRUCTING)),
            _ if !new_target.is(Kinds::OBJECT) => self.raise("TypeError"),
            _ => {
                let name = self.inputs.text("prototype");
                let prototype = match self.get_property(new_target, name)? {
                    Value::Object(Thing::New(_)) => return Err(Abrupt::Undecided),
                    Value::Object(prototype) => prototype,
                    _ => self.inputs.standard_object(Some(Role::ObjectPrototype), Class::Ordinary),
                };
                Ok(self.new_ordinary(prototype))
            }
        }
    }

    /// `header` is the callee, `this` and `new.target`.
    fn construct(&mut self, header: [Value; 3], arguments: &[Value], frames: usize) -> Completion<Progress> {
        match self.identify(header[0])? {
            (Some(Intrinsic::ArrayConstructor), _) if header[0] != header[2] => Err(Abrupt::Undecided),
            (Some(Intrinsic::ArrayConstructor), _) => self.construct_array(arguments).map(Progress::Gives),
            (Some(_), _) | (_, Some(FunctionKind::Method | FunctionKind::Script)) => self.raise("TypeError"),
            (_, Some(_)) => self.enter(header, arguments, frames),
            (None, None) => {
                let operands = [&header, arguments].concat();
                self.call_unknown("constructs, with".into(), &operands, Gives::Object, true)
                    .map(Progress::Gives)
            }
        }
    }

    fn enter(&mut self, header: [Value; 3], arguments: &[Value], frames: usize) -> Completion<Progress> {
        let code = self.callee_of(header[0]);
        let function = self.inputs.function(code).expect("the callee is a closure").clone();
        if !self.has_stack_room(frames as u32).is_true() {
            return self.raise("RangeError");
        }
        if function.uses_arguments && !function.collects_rest {
            return Err(Abrupt::Undecided);
        }
        let parameters = (0..function.parameters as usize).map(|index| argument(arguments, index));
        let rest = arguments.get(function.parameters as usize..).unwrap_or_default();
        let rest = function.collects_rest.then(|| self.new_array(rest));
        Ok(Progress::Enters(code, header.into_iter().chain(parameters).chain(rest).collect()))
    }

    fn call_with_list(
        &mut self,
        callee: Value,
        this: Value,
        list: Value,
        frames: usize,
    ) -> Completion<Progress> {
        self.count_step()?;
        let arguments = self.elements_of(list)?;
        self.call(callee, this, &arguments, frames)
    }

    fn enter_array_loop(
        &mut self,
        (method, which): (Intrinsic, Loop),
        array: Value,
        arguments: &[Value],
    ) -> Completion<Progress> {
        let others = array_loops::other_parameters(which, arguments.len()).ok_or(Abrupt::Undecided)?;
        let (callback, mut loops) = (self.callee_of(arguments[0]), self.inputs.linkage.array_loops().iter());
        let found =
            loops.find(|(_, purpose)| purpose.0 == method && Callee::Closure(purpose.1).code() == callback);
        let (&function, _) =
            found.filter(|_| self.class_of(array) == Some(Class::Array)).ok_or(Abrupt::Undecided)?;
        let mut slots = vec![Value::UNDEFINED, Value::UNDEFINED, Value::UNDEFINED, array, arguments[0]];
        for parameter in others {
            slots.push(match parameter {
                Parameter::Constant(constant) => self.inputs.constant(&constant),
                Parameter::Length => {
                    let name = self.inputs.text("length");
                    self.get_property(array, name)?
                }
                Parameter::SecondArgument => argument(arguments, 1),
            });
        }
        Ok(Progress::Enters(Callee::Closure(function).code(), slots))
    }

    fn call_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        this: Value,
        arguments: &[Value],
        frames: usize,
    ) -> Completion<Progress> {
        let (definition, first) = (intrinsic.definition(), argument(arguments, 0));
        let result = match (definition.implementation, definition.model) {
            (Implementation::Unary(function), _) => function(self.convert_to_number(first)?),
            (Implementation::Binary(function), _) => {
                function(self.convert_to_number(first)?, self.convert_to_number(argument(arguments, 1))?)
            }
            (Implementation::Fold(mut result, step), _) => {
                for &argument in arguments {
                    result = step(result, self.convert_to_number(argument)?);
                }
                result
            }
            (_, Model::Call) => {
                self.count_step()?;
                return self.call(this, first, arguments.get(1..).unwrap_or_default(), frames);
            }
            (_, Model::CharCodeAt) if this.is(Kinds::NULLISH) => self.raise("TypeError")?,
            (_, Model::CharCodeAt) => {
                let (string, index) =
                    (self.convert_to_string(this)?, number::to_integer(self.convert_to_number(first)?));
                let unit = self.inputs.string(string).get(index as usize).filter(|_| index >= 0.0);
                unit.map_or(f64::NAN, |unit| f64::from(*unit))
            }
            (_, Model::Apply) => return self.call_with_list(this, first, argument(arguments, 1), frames),
            (_, Model::ArrayPush) if arguments.len() == 1 => self.push(this, first)?.into(),
            (_, Model::IsArray) => {
                return self.is_array(first).map(|truth| Progress::Gives(Value::boolean(truth)));
            }
            (_, Model::ArrayLoop(which)) => {
                return self.enter_array_loop((intrinsic, which), this, arguments);
            }
            (_, Model::NewArray) => return self.construct_array(arguments).map(Progress::Gives),
            _ => return Err(Abrupt::Undecided),
        };
        Ok(Progress::Gives(Value::number(result)))
    }
}

fn argument(arguments: &[Value], index: usize) -> Value {
    arguments.get(index).copied().unwrap_or(Value::UNDEFINED)
}
