//! The opcodes that read, write or allocate on the heap.

use super::{Frame, Resolved};
use crate::ir::{Data, Opcode, Stop, ValueId};
use crate::runtime::{Class, Global, Key, Lookup, MAX_DEPTH, Object, Value, VariableCell};

fn needs(condition: bool) -> Result<(), Stop> {
    if condition { Ok(()) } else { Err(Stop::Unsafe) }
}

fn guard(condition: bool, operands: &[Value]) -> Result<Value, Stop> {
    if condition { Ok(operands.first().cloned().unwrap_or(Value::UNDEFINED)) } else { Err(Stop::BailsOut) }
}

impl Frame<'_> {
    pub(super) fn access_memory(&self, id: ValueId, operands: &[Value]) -> Result<Value, Stop> {
        let (graph, realm) = (&self.program.graph, self.realm);
        let (inst, linkage) = (&graph[id], &graph.linkage);
        let object = || operands[0].as_object().ok_or(Stop::Unsafe);
        let of_class =
            |class: Class| object().and_then(|object| needs(object.class() == class).map(|()| object));
        let cell = || operands[0].as_cell().ok_or(Stop::Unsafe);
        let index = || operands[1].as_int32().unwrap_or(-1) as u32;
        let dense =
            || of_class(Class::Array).and_then(|array| needs(index() < array.dense_length()).map(|()| array));
        let stored = || operands[operands.len() - 1].clone();
        let is_plain = |array: &Object| array.is_plain_to_append() && realm.has_no_indexed_prototypes();
        let is_appendable = |array: &Object| {
            is_plain(array)
                && array.length() == array.dense_length()
                && array.length() < crate::ir::APPEND_LIMIT
        };
        match (inst.opcode, &inst.data) {
            (Opcode::GuardShape | Opcode::HasShape, Data::Shapes(shapes)) => {
                let has = object().is_ok_and(|object| {
                    shapes.iter().any(|shape| object.has_shape(linkage.live_shape(*shape)))
                });
                return if inst.opcode == Opcode::HasShape {
                    Ok(Value::boolean(has))
                } else {
                    guard(has, operands)
                };
            }
            (Opcode::GuardPlain, _) => return guard(is_plain(of_class(Class::Array)?), operands),
            (Opcode::GuardAppendable, _) => return guard(is_appendable(of_class(Class::Array)?), operands),
            (Opcode::GuardWritable, _) => return guard(self.global(id).is_writable(), operands),
            (Opcode::GuardStack, Data::Index(frames)) => {
                return guard(realm.depth.get().saturating_add(*frames) <= MAX_DEPTH, operands);
            }

            (Opcode::LoadSlot, _) => return Ok(object()?.slot(self.slot(id, object()?)?)),
            (Opcode::LoadCell, _) => return Ok(cell()?.get()),
            (Opcode::LoadGlobal, _) => return Ok(self.global(id).value()),
            (Opcode::ArrayLength, _) => return Ok(Value::int32(of_class(Class::Array)?.length() as i32)),
            (Opcode::DenseLength, _) => {
                return Ok(Value::int32(of_class(Class::Array)?.dense_length() as i32));
            }
            (Opcode::LoadElement, _) => return Ok(dense()?.dense_element(index()).unwrap_or(Value::HOLE)),
            (Opcode::LoadTyped, Data::Class(class)) => {
                let element = of_class(*class)?.typed_element(index()).ok_or(Stop::Unsafe)?;
                return Ok(if *class == Class::Uint32Array {
                    Value::int32(element as u32 as i32)
                } else {
                    Value::number(element)
                });
            }

            (Opcode::NewObject, Data::Shape(shape)) => {
                needs(linkage.shape(*shape).empty)?;
                return Ok(Object::with_room(linkage.live_shape(*shape).clone(), 4, 0).into());
            }
            (Opcode::NewArray, _) => return Ok(realm.new_array(operands).into()),
            (Opcode::NewCell, _) => return Ok(VariableCell::new(stored()).into()),
            (Opcode::NewClosure, Data::Index(child)) => {
                needs(operands.iter().all(|cell| cell.as_cell().is_some()))?;
                return Ok(realm.new_closure(self.code_at(id).child(realm, *child), operands).into());
            }

            (Opcode::StoreSlot, _) => drop(object()?.set_slot(self.slot(id, object()?)?, stored())),
            (Opcode::AddSlot, Data::Shape(shape)) => {
                let parent = linkage.shape(*shape).transition.as_ref().ok_or(Stop::Unsafe)?.0;
                needs(object()?.has_shape(linkage.live_shape(parent)))?;
                object()?.add_slot(linkage.live_shape(*shape).clone(), stored());
            }
            (Opcode::StoreCell, _) => cell()?.set(stored()),
            (Opcode::StoreGlobal, _) => drop(self.global(id).replace(stored())),
            (Opcode::StoreElement, _) => dense()?.store_dense(index(), stored()),
            (Opcode::Append, _) => {
                needs(is_appendable(of_class(Class::Array)?))?;
                object()?.extend_dense(&operands[1..]);
            }
            (Opcode::StoreTyped, Data::Class(class)) => {
                let low_byte = stored()
                    .as_int32()
                    .filter(|_| *class == Class::Uint8ClampedArray)
                    .map(|int| f64::from(int as u8));
                needs(
                    of_class(*class)?
                        .set_typed_element(index(), low_byte.or(stored().as_number()).unwrap_or(f64::NAN)),
                )?;
            }
            _ => return Err(Stop::Unsafe),
        }
        Ok(Value::UNDEFINED)
    }

    /// The instruction's slot, if the object really keeps that data property there.
    fn slot(&self, id: ValueId, object: &Object) -> Result<u32, Stop> {
        let field = self.program.graph[id].data.field();
        let resolved = self.program.resolved[id].get_or_init(|| Resolved::Key(Key::from_units(&field.name)));
        let Resolved::Key(key) = resolved else { unreachable!("a field resolves to a key") };
        let found = matches!(object.lookup(key), Lookup::Found { slot, attributes } if slot == field.slot && !attributes.is_accessor());
        needs(found).map(|()| field.slot)
    }

    fn global(&self, id: ValueId) -> &Global {
        let binding =
            || Resolved::Global(self.realm.global(&Key::from_units(self.program.graph[id].data.global())));
        let Resolved::Global(global) = self.program.resolved[id].get_or_init(binding) else {
            unreachable!("a name resolves to a global")
        };
        global
    }
}
