//! Picks a specialization for each operation, and holds the small ones.
//!
//! A specialization gives `None` to decline. It may have emitted guards by then, which do no harm,
//! but it has had no effect and has left the operands in place for the `generic`.

use super::{Builder, Next};
use crate::bytecode::{ConstantId, Operation};
use crate::ir::{BailoutKind, Constant, Data, Opcode, Role, Text, ValueId, text};
use crate::optimizer::{Cancelled, Fault};
use crate::runtime::{Class, Intent, Kinds};

impl Builder<'_> {
    pub(super) fn operation(&mut self, operation: Operation) -> Result<Next, Cancelled> {
        // These may end in several paths or in none, and so may not just go on to the next instruction.
        let inlined = match operation {
            Operation::Call(_) => match self.inline_call(operation)? {
                None => self.inline_array_method()?.or_else(|| self.test_for_array(operation)),
                inlined => inlined,
            },
            Operation::Construct(_) | Operation::CallWithList | Operation::ConstructForwarding => {
                self.inline_call(operation)?
            }
            Operation::InstanceOf => self.instance_of(),
            Operation::GetProperty(name) => self.access_property(name, Intent::Get)?,
            Operation::SetProperty(name) => self.access_property(name, Intent::Set)?,
            Operation::InitProperty(name) => self.access_property(name, Intent::Init)?,
            _ => None,
        };
        if let Some(next) = inlined {
            return Ok(next);
        }
        if self.specialize(operation).is_none() {
            self.generic(operation);
        }
        Ok(Next::FallsThrough)
    }

    fn specialize(&mut self, operation: Operation) -> Option<()> {
        use Operation::*;
        let result = match operation {
            Add | Subtract | Multiply | Divide | Remainder | Power | Increment | Decrement => {
                self.arithmetic(operation)?
            }
            Negate => self.negate()?,
            ToNumber | ToNumeric => self.number(0).map(|number| self.note_type_use(number, Kinds::NUMBER))?,
            BitNot | BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight | ShiftRightUnsigned => {
                self.bitwise(operation)?
            }
            Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual | StrictEqual
            | StrictNotEqual | Not | IsNullish => self.test(operation)?,
            Typeof => self.type_of(),

            ToKey => self.guard_boxed_operand(0, Kinds::NUMERIC | Kinds::STRING)?,
            ToString => self.guard_boxed_operand(0, Kinds::STRING)?,
            ToThis => self.guard_boxed_operand(0, Kinds::OBJECT)?,
            CheckCoercible => {
                self.guard_boxed_operand(0, Kinds::NUMBER | Kinds::BOOLEAN | Kinds::STRING | Kinds::OBJECT)?
            }
            CheckInitialized(_) => self.guard_boxed_operand(0, Kinds::ANY - Kinds::UNINITIALIZED)?,
            CheckThisUnbound => {
                return self.guard_boxed_operand(0, Kinds::UNINITIALIZED).and_then(|_| self.give_nothing());
            }
            ToIterable => self.with_class(0, self.seen().receiver_class().unwrap_or(Class::Array))?,

            GetPrototype => self.get_prototype()?,
            GetSuper => return self.get_super(),
            GetElement => return self.get_element(),
            SetElement => return self.set_element(),
            In => self.has_element()?,
            ArgumentsForKey => self.has_element().map(|_| self.operand(1))?,
            Append => return self.append_element(),
            GetGlobal(name) | ProbeGlobal(name) => self.get_global(name)?,
            SetGlobal(name) => return self.set_global(name),
            GetCell => {
                self.guard_boxed_operand(0, Kinds::CELL).map(|cell| self.emit(Opcode::LoadCell, &[cell]))?
            }
            SetCell => {
                let operands = [self.guard_boxed_operand(0, Kinds::CELL)?, self.operand(1)];
                self.emit(Opcode::StoreCell, &operands);
                return self.give_nothing();
            }

            NewCell => self.allocate(Opcode::NewCell, Data::None),
            NewArray(_) => self.allocate(Opcode::NewArray, Data::None),
            NewObject => {
                let realm = self.request.realm;
                let shape = self.graph.linkage.link_empty_shape(realm, &Role::ObjectPrototype.object(realm));
                self.allocate(Opcode::NewObject, Data::Shape(shape))
            }
            NewClosure { child, captures } => {
                // The profile has room for only the first operands, and valid code passes nothing but cells.
                for index in 0..captures as usize {
                    self.guard_unprofiled_operand(index, Kinds::CELL)?;
                }
                self.allocate(Opcode::NewClosure, Data::Index(child))
            }

            Call(_) => self.call_intrinsic()?,
            Construct(count) => self.construct_intrinsic(count as usize)?,
            ToArguments => self.forward_to_apply()?,
            CreateThis => self.create_this()?,
            ConstructResult => return self.construct_result(),
            DerivedResult => self.derived_result()?,
            _ => return None,
        };
        self.give(result)
    }

    pub(super) fn name(&self, name: ConstantId) -> Option<Text> {
        self.frame.function().string(name).cloned()
    }

    fn allocate(&mut self, opcode: Opcode, data: Data) -> ValueId {
        let operands = self.operands();
        self.emit_with(opcode, data, &operands)
    }

    fn type_of(&mut self) -> ValueId {
        let value = self.operand(0);
        let null = if self.context.fault(Fault::TypeofNull) { "undefined" } else { "object" }; // Planted fault.
        let names = [
            (Kinds::NUMBER, "number"),
            (Kinds::BOOLEAN, "boolean"),
            (Kinds::STRING, "string"),
            (Kinds::UNDEFINED, "undefined"),
            (Kinds::NULL, null),
        ];
        let Some((kinds, name)) = names.into_iter().find(|(kinds, _)| self.known(0).within(*kinds)) else {
            return self.emit(Opcode::Typeof, &[value]);
        };
        self.note_type_use(value, kinds);
        self.graph.constant(Constant::String(text(name)))
    }

    /// The reason for guarding that a global is an initialized data property, if it is one now.
    fn guess_plain_global(&self, name: ConstantId) -> Option<BailoutKind> {
        self.guess(BailoutKind::Global)
            .filter(|_| !self.frame.code.global(self.request.realm, name).value().is_magic())
    }

    fn get_global(&mut self, name: ConstantId) -> Option<ValueId> {
        let reason = self.guess_plain_global(name)?;
        let value = self.emit_with(Opcode::LoadGlobal, Data::Global(self.name(name)?), &[]);
        let steady = self.frame.code.global(self.request.realm, name).steady_object();
        // It is the guard of a float array's class that lets its stores go without a test for NaN.
        let steady = steady.filter(|object| !object.class().holds_floats());
        Some(match steady.zip(self.guess(BailoutKind::Identity)) {
            Some((object, reason)) => self.guard_identity(value, &object, reason),
            None => self.check_loaded(value, Kinds::ANY - Kinds::MAGIC, reason),
        })
    }

    fn set_global(&mut self, name: ConstantId) -> Option<()> {
        let binding = self.frame.code.global(self.request.realm, name);
        binding.expect_stores();
        let is_writable = binding.is_writable();
        let reason = self.guess_plain_global(name).filter(|_| is_writable)?;
        let (global, value) = (Data::Global(self.name(name)?), self.operand(0));
        let old = self.emit_with(Opcode::LoadGlobal, global.clone(), &[]);
        let old = self.guard_kinds(old, Kinds::ANY - Kinds::MAGIC, reason);
        self.note_type_use(old, Kinds::ANY - Kinds::MAGIC);
        self.guard(Opcode::GuardWritable, global.clone(), &[], reason);
        self.emit_with(Opcode::StoreGlobal, global, &[value]);
        self.give_nothing()
    }
}
