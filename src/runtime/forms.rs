//! The operations behind particular forms of syntax: literals, classes, `arguments`, spread, `for-in`.

use rustc_hash::FxHashSet;

use super::builtins::{Integrity, List};
use super::{
    Attributes, Class, Code, Descriptor, Enumeration, Internal, Object, PropertyKey, Realm, Throw, Value,
};
use crate::bytecode::{ConstantId, Definition, Op, Operation, Pc};

/// How many properties the code after the `NewObject` at `pc` defines on it. This is only a guess: it
/// follows the stack's height in a straight line, as far as the object stays there.
fn literal_size(code: &[Op], pc: Pc) -> u8 {
    let (mut height, mut size) = (1, 0u8);
    for op in code.iter().skip(pc as usize + 1).take(256) {
        let (needed, left) = op.stack_effect();
        if needed >= height && !matches!(op, Op::Pick(_)) || !op.falls_through() {
            break;
        }
        height = height + left - needed;
        size += u8::from(height == 1 && matches!(op, Op::Do(Operation::InitProperty(_))));
    }
    size
}

/// The property or global that the callee of the call at `pc` was loaded from, if it plainly was.
fn callee_name(code: &Code, pc: Pc) -> Option<ConstantId> {
    let ops = &code.function.code;
    let flow = code.flow();
    let callee = (flow.depth(pc)? as usize).checked_sub(ops.get(pc as usize)?.stack_effect().0)?;
    // The last instruction to touch the callee's slot either made the callee, or swapped it into place.
    let touches = |at: &Pc| match (ops[*at as usize], flow.depth(*at)) {
        (Op::Pick(_), Some(depth)) => depth as usize == callee,
        (op, Some(depth)) => depth as usize - op.stack_effect().0 <= callee,
        (_, None) => false,
    };
    match ops[..=(0..pc).rfind(touches)? as usize] {
        [.., Op::Do(Operation::GetProperty(name) | Operation::GetGlobal(name))]
        | [.., Op::Do(Operation::GetProperty(name)), Op::Bury(1)] => Some(name),
        _ => None,
    }
}

impl Realm {
    /// How many slots the object that the `NewObject` at `pc` makes should have room for.
    #[inline]
    pub fn literal_room(&self, code: &Code, pc: Pc) -> usize {
        let known = &code.site(pc).literal_size;
        if known.get() == 0 {
            let size = literal_size(&code.function.code, pc);
            known.set(if size == 0 { 4 } else { size });
        }
        known.get().into()
    }

    #[inline]
    pub(super) fn new_literal(&self, code: &Code, pc: Pc) -> Object {
        Object::with_room(&self.shapes.object, self.literal_room(code, pc), 0)
    }

    /// The error for calling what is no function. If that is a missing built-in, it is a refusal.
    #[cold]
    pub(super) fn call_error(&self, code: &Code, pc: Pc, callee: &Value, this: &Value) -> Throw {
        let Some(name) = callee_name(code, pc).map(|name| code.key(name)) else {
            return self.not_a(callee, "function");
        };
        let refusal = self.refuse_if_missing(this, name).filter(|_| callee.is_undefined());
        refusal.unwrap_or_else(|| self.type_error(format!("{name} is not a function")))
    }

    pub(super) fn define_member(
        &self,
        object: &Object,
        key: &Value,
        value: &Value,
        what: Definition,
        enumerable: bool,
    ) -> Result<(), Throw> {
        let mut descriptor =
            Descriptor { enumerable: Some(enumerable), configurable: Some(true), ..Descriptor::default() };
        match what {
            Definition::Data => (descriptor.value, descriptor.writable) = (Some(value.clone()), Some(true)),
            Definition::Getter => descriptor.get = Some(value.clone()),
            Definition::Setter => descriptor.set = Some(value.clone()),
        }
        self.define_or_throw(object, &self.to_property_key(key)?, &descriptor)
    }

    pub(super) fn name_function(
        &self,
        function: &Object,
        key: &Value,
        what: Definition,
    ) -> Result<(), Throw> {
        let name = match key.as_symbol().map(super::Key::description) {
            Some(Some(description)) => self.concat(&self.concat(&"[".into(), &description)?, &"]".into())?,
            Some(None) => "".into(),
            None => self.to_string(key)?,
        };
        let name = self.concat(&what.name_prefix().into(), &name)?;
        // A class may have a static member of that name already.
        let key = PropertyKey::from(&self.names.name);
        if self.own_property(function, &key).is_some_and(|old| old.attributes == Attributes::CONFIGURABLE) {
            self.define(function, key, name, Attributes::CONFIGURABLE);
        }
        Ok(())
    }

    pub(super) fn init_class(&self, constructor: &Object, heritage: &Value) -> Result<Value, Throw> {
        let parent = match heritage.as_object() {
            None if heritage.is_hole() => self.prototypes.object.clone().into(),
            None if heritage.is_null() => Value::NULL,
            Some(base) if base.is_constructor() => self.get_named(None, base, &self.names.prototype)?,
            _ => return Err(self.not_a(heritage, "constructor")),
        };
        if !parent.is_object() && !parent.is_null() {
            return Err(self.not_a(&parent, "prototype"));
        }
        if let Some(base) = heritage.as_object() {
            self.set_prototype(constructor, Some(base))?;
        }
        let prototype = self.new_object_of(Class::Ordinary, parent.as_object());
        self.define(&prototype, &self.names.constructor, constructor.clone(), Attributes::HIDDEN);
        let descriptor = Descriptor::data(prototype.clone().into(), Attributes::NONE);
        self.define_or_throw(constructor, &(&self.names.prototype).into(), &descriptor)?;
        Ok(prototype.into())
    }

    /// An aliased element is not plain, so the elements become sparse.
    pub(super) fn map_arguments(&self, arguments: &Value, cells: &[Value]) -> Result<(), Throw> {
        let is_new = |object: &&Object| object.class() == Class::Arguments && object.extra().is_none();
        let object = arguments
            .as_object()
            .filter(is_new)
            .ok_or_else(|| self.not_a(arguments, "new arguments object"))?;
        let cells = &cells[..cells.len().min(object.dense_length() as usize)];
        if cells.iter().any(|cell| cell.as_cell().is_some()) {
            object.scatter_elements();
            object.clone().with_internal(Internal::Aliases(cells.to_vec()));
        }
        Ok(())
    }

    pub(super) fn start_enumeration(&self, value: &Value) -> Result<Value, Throw> {
        let object = if value.is_nullish() { None } else { Some(self.to_object(value)?) };
        let mut keys = Vec::new();
        let mut passed: Vec<Object> = Vec::new();
        let mut passed_in_proxies = FxHashSet::default();
        let gather = |holder: &Object| {
            self.poll()?;
            let mut own = self.enumerable_keys(holder)?;
            own.retain(|key| {
                !passed_in_proxies.contains(key)
                    && passed.iter().all(|nearer| self.own_property(nearer, key).is_none())
            });
            if holder.is_proxy() {
                passed_in_proxies.extend(own.iter().cloned());
            } else {
                passed.push(holder.clone());
            }
            keys.append(&mut own);
            Ok(None::<()>)
        };
        if let Some(object) = &object {
            self.find_in_chain(object, gather)?;
        }
        keys.reverse();
        let enumeration = Enumeration { object: object.into(), keys };
        Ok(self
            .new_object_of(Class::Enumerator, None)
            .with_internal(Internal::Enumeration(enumeration))
            .into())
    }

    /// The keys of the object's own enumerable properties, in order, less the symbols.
    pub fn enumerable_keys(&self, object: &Object) -> Result<Vec<PropertyKey>, Throw> {
        let mut keys = Vec::new();
        for key in self.keys_of(object)? {
            if !key.is_symbol() && self.is_enumerable(object, &key)? {
                keys.push(key);
            }
        }
        Ok(keys)
    }

    pub(super) fn is_enumerable(&self, object: &Object, key: &PropertyKey) -> Result<bool, Throw> {
        Ok(self.get_own(object, key)?.is_some_and(|own| own.attributes.enumerable()))
    }

    /// Reads each own property that is wanted, and that is still there and enumerable when its turn comes.
    pub(super) fn each_entry(
        &self,
        source: &Value,
        is_wanted: impl Fn(&PropertyKey) -> bool,
        mut visit: impl FnMut(PropertyKey, Value) -> Result<(), Throw>,
    ) -> Result<(), Throw> {
        let object = self.to_object(source)?;
        for key in self.keys_of(&object)? {
            self.poll_or_throw()?;
            if is_wanted(&key) && self.is_enumerable(&object, &key)? {
                let value = self.get_from(&object, &key, object.as_value())?;
                visit(key, value)?;
            }
        }
        Ok(())
    }

    /// `CopyDataProperties`.
    pub(super) fn copy_properties(
        &self,
        target: &Object,
        source: &Value,
        left_out: &Value,
    ) -> Result<(), Throw> {
        if source.is_nullish() {
            return Ok(());
        }
        let mut excluded = FxHashSet::default();
        if !left_out.is_undefined() {
            for key in self.argument_list(left_out)? {
                excluded.insert(self.to_property_key(&key)?);
            }
        }
        self.each_entry(
            source,
            |key| !excluded.contains(key),
            |key, value| self.create_data_property(target, &key, value),
        )
    }

    pub(super) fn append(&self, array: &Object, value: &Value) -> Result<(), Throw> {
        let mut list = List::of(self, array.clone())?;
        if value.is_hole() { list.set_length(list.length + 1) } else { list.append(value.clone()) }
    }

    pub(super) fn spread(&self, array: &Object, iterable: &Value) -> Result<(), Throw> {
        let mut list = List::of(self, array.clone())?;
        self.iterate(iterable, |value| list.append(value))
    }

    pub(super) fn rest_arguments(&self, arguments: &Value, count: &Value) -> Result<Value, Throw> {
        let (arguments, count) = (self.argument_list(arguments)?, self.to_length(count)?);
        Ok(self.new_array(arguments.get(count as usize..).unwrap_or_default()).into())
    }

    /// `GetTemplateObject`.
    pub(super) fn template_object(
        &self,
        code: &Code,
        pc: Pc,
        cooked: &Object,
        raw: &Object,
    ) -> Result<Value, Throw> {
        let site = (super::layout::code_identity(code), pc);
        if let Some(known) = self.templates.borrow().get(&site) {
            return Ok(known.clone());
        }
        self.restrict(raw, Integrity::Frozen)?;
        self.define_or_throw(cooked, &"raw".into(), &Descriptor::data(raw.clone().into(), Attributes::NONE))?;
        self.restrict(cooked, Integrity::Frozen)?;
        self.templates.borrow_mut().insert(site, cooked.clone().into());
        Ok(cooked.clone().into())
    }

    pub(super) fn bigint_literal(&self, code: &Code, digits: ConstantId) -> Result<Value, Throw> {
        if let Some(known) = code.bigints.borrow().get(&digits) {
            return Ok(known.clone());
        }
        let int = self.to_bigint(code.constant(digits))?;
        code.bigints.borrow_mut().insert(digits, int.clone());
        Ok(int)
    }

    /// Skips the keys that have been deleted since the loop began.
    pub(super) fn next_enumerated(&self, value: &Value) -> Result<Value, Throw> {
        let enumerator = value.as_object().filter(|object| object.class() == Class::Enumerator);
        let enumerator = enumerator.ok_or_else(|| self.not_a(value, "for-in enumerator"))?;
        let next = || {
            enumerator.change_extra(|extra| match &mut extra.internal {
                Internal::Enumeration(state) => Some((state.object.as_object()?.clone(), state.keys.pop()?)),
                _ => None,
            })
        };
        while let Some((object, key)) = next() {
            if object.is_proxy() || self.has_property(&object, &key)? {
                return Ok(key.to_value());
            }
        }
        Ok(Value::UNDEFINED)
    }

    /// The `ToIterable` operation, which takes whatever would inherit a standard iterator.
    pub fn to_iterable(&self, value: &Value) -> Result<Value, Throw> {
        let inherits = |object: &Object, prototype| object == prototype || object.inherits_from(prototype);
        let string = match value.as_object() {
            Some(object)
                if matches!(object.class(), Class::Array | Class::Arguments) || object.is_typed_array() =>
            {
                return Ok(value.clone());
            }
            Some(object) if inherits(object, &self.prototypes.array) => return Ok(value.clone()),
            Some(object) if inherits(object, &self.prototypes.string) => Some(self.to_string(value)?),
            _ => value.as_string().cloned(),
        };
        let string = string.ok_or_else(|| self.type_error(format!("{value:?} is not iterable")))?;
        let is_pair =
            |high: &u16, low: &u16| (0xd800..0xdc00).contains(high) && (0xdc00..0xe000).contains(low);
        if !string.units().windows(2).any(|units| is_pair(&units[0], &units[1])) {
            return Ok(string.into());
        }
        let points = self.new_array(&[]);
        for (index, point) in string.units().chunk_by(is_pair).enumerate() {
            self.poll_or_throw()?;
            self.create_data_property(&points, &(index as u32).into(), self.new_string(point)?.into())?;
        }
        Ok(points.into())
    }
}
