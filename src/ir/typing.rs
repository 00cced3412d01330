//! The type and representation of each result, and the representation that each operand must have.

use cranelift_entity::SecondaryMap;

use super::signature::{Operand, Yields};
use super::{Cfg, Constant, Data, Graph, Inst, Opcode, Repr, Type, ValueId, Variable};
use crate::bytecode::{Function, Local, Operation};
use crate::runtime::{Class, Kinds, inert};

/// The widest kinds of two operands for which [`generic_result`] can say more than it does for any.
pub const TELLING_OPERANDS: [(Kinds, Kinds); 5] = [
    (Kinds::NUMERIC, Kinds::NUMERIC),
    (Kinds::STRING, Kinds::ANY),
    (Kinds::ANY, Kinds::STRING),
    (Kinds::NUMERIC, Kinds::ANY),
    (Kinds::ANY, Kinds::NUMERIC),
];

/// The kinds that a generic operation of this function can give, from the kinds of its first two operands.
pub fn generic_result(function: &Function, operation: Operation, left: Kinds, right: Kinds) -> Kinds {
    use Operation::*;
    // Arithmetic gives a BigInt only if each operand is one, or is an object that converts to one.
    let may_be_bigint = |kinds: Kinds| kinds.overlaps(Kinds::BIGINT | Kinds::OBJECT);
    let bigint = if function.bigints && may_be_bigint(left) && may_be_bigint(right) {
        Kinds::BIGINT
    } else {
        Kinds::NONE
    };
    match operation {
        Add if (left | right).within(Kinds::NUMERIC) => Kinds::NUMBER,
        Add if left.within(Kinds::STRING) || right.within(Kinds::STRING) => Kinds::STRING,
        Add => Kinds::NUMBER | Kinds::STRING | bigint,
        ToNumber | ShiftRightUnsigned => Kinds::NUMBER,
        Negate | ToNumeric | Increment | Decrement | Subtract | Multiply | Divide | Remainder | Power => {
            Kinds::NUMBER | bigint
        }
        BitNot | BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight => Kinds::INT32 | bigint,
        Not | IsNullish | Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual | StrictEqual
        | StrictNotEqual | In | InstanceOf | Delete | DeleteGlobal(_) => Kinds::BOOLEAN,
        Typeof | ToString => Kinds::STRING,
        ToThis | NewObject | NewArray(_) | NewClosure { .. } => Kinds::OBJECT,
        NewCell => Kinds::CELL,
        _ => Kinds::ANY,
    }
}

/// How a typed array's elements are loaded and stored.
pub fn element_repr(class: Class) -> Repr {
    match class {
        Class::Float32Array => Repr::Float32,
        Class::Float64Array => Repr::Float64,
        _ => Repr::Int32,
    }
}

impl Graph {
    /// Whether other instructions can use it as an operand.
    pub fn has_result(&self, id: ValueId) -> bool {
        match &self[id].data {
            Data::Operation(operation) => operation.has_result(),
            _ => self[id].opcode.info().yields != Yields::Nothing,
        }
    }

    /// Whether it is a generic operation that, by its operands' types, cannot throw or change the heap.
    pub fn is_inert(&self, inst: &Inst) -> bool {
        let kinds = |index: usize| inst.args.get(index).map_or(Kinds::ANY, |arg| self[*arg].ty.kinds());
        matches!(inst.data, Data::Operation(operation) if inert::is_inert(operation, kinds(0), kinds(1)))
    }

    /// How the result is held. For a constant this is its cheapest form; a use may ask for another.
    pub fn repr(&self, mut id: ValueId) -> Repr {
        while self[id].opcode == Opcode::Pin {
            id = self[id].args[0];
        }
        let inst = &self[id];
        let info = inst.opcode.info();
        match (info.yields, &inst.data) {
            (Yields::Fixed(repr, _), _) => repr,
            (_, Data::Repr(repr)) => *repr,
            (_, Data::Variable(variable)) => self.flush_format(*variable).unwrap_or(Repr::Boxed),
            (_, Data::Constant(constant)) => Repr::for_kinds(constant.ty().kinds()),
            (_, Data::Kinds(kinds)) => Repr::for_kinds(*kinds),
            (_, Data::Class(class)) => element_repr(*class),
            _ => info.converts_to.unwrap_or(Repr::Boxed),
        }
    }

    /// How the variable is held in the frame, if it is flushed.
    pub fn flush_format(&self, variable: Variable) -> Option<Repr> {
        self.flush_formats.get(variable).copied()
    }

    /// The representation that the instruction wants of an operand, unless any will do.
    pub fn operand_repr(&self, inst: &Inst, index: usize) -> Option<Repr> {
        Some(match inst.opcode.info().operands.get(index).unwrap_or(&Operand::Boxed) {
            Operand::Boxed => Repr::Boxed,
            Operand::Int32 => Repr::Int32,
            Operand::Float64 => Repr::Float64,
            Operand::Float32 => Repr::Float32,
            Operand::Bool => Repr::Bool,
            Operand::Any if inst.opcode == Opcode::SetLocal => self.flush_format(*inst.data.variable())?,
            Operand::Any => return None,
            Operand::ByData => match &inst.data {
                Data::Phi(phi) => self.repr(*phi),
                data => element_repr(*data.class()),
            },
        })
    }

    /// The result's type, from the operands' types. A phi or a variable can be anything that fits.
    pub fn infer_type(&self, inst: &Inst) -> Type {
        let info = inst.opcode.info();
        let operand = |index: usize| inst.args.get(index).map_or(Type::ANY, |arg| self[*arg].ty);
        let own = match (info.yields, &inst.data) {
            (Yields::Nothing, _) => Type::NONE,
            (Yields::Fixed(_, kinds), _) => kinds.into(),
            (_, Data::Constant(constant)) => Constant::ty(constant),
            (_, Data::Index(slot)) if *slot == Local::CALLEE.0 && inst.opcode == Opcode::Argument => {
                Kinds::OBJECT.into()
            }
            (_, Data::Repr(repr)) => repr.kinds().into(),
            (_, Data::Variable(variable)) => {
                self.flush_format(*variable).unwrap_or(Repr::Boxed).kinds().into()
            }
            (_, Data::Kinds(kinds)) => (*kinds).into(),
            (_, Data::Class(class)) => element_repr(*class).kinds().into(),
            (_, Data::Operation(operation)) if !operation.has_result() => Type::NONE,
            (_, Data::Operation(operation)) => generic_result(
                self.function_of(inst.site.frame),
                *operation,
                operand(0).kinds(),
                operand(1).kinds(),
            )
            .into(),
            _ => info.converts_to.unwrap_or(Repr::Boxed).kinds().into(),
        };
        if info.passes_through { own.intersect(operand(0)) } else { own }
    }

    /// Recomputes every type of an SSA graph as a least fixed point: phis start empty and grow.
    pub fn reflow_types(&mut self, cfg: &Cfg) {
        let mut order = Vec::with_capacity(self.insts.len());
        cfg.order().iter().for_each(|block| order.extend_from_slice(&self[*block].insts));
        let mut received: SecondaryMap<ValueId, Type> = SecondaryMap::with_default(Type::NONE);
        received.resize(self.insts.len());
        // What grows along a forward edge is taken in by the same sweep.
        let has_cycle = cfg.has_cycle();
        let mut grew = true;
        while std::mem::take(&mut grew) {
            for &id in &order {
                let inferred = self.infer_type(&self[id]);
                self[id].ty =
                    if self[id].opcode == Opcode::Phi { inferred.intersect(received[id]) } else { inferred };
                if let Data::Phi(phi) = self[id].data {
                    let joined = received[phi].union(self[self[id].args[0]].ty);
                    grew |= std::mem::replace(&mut received[phi], joined) != joined && has_cycle;
                }
            }
        }
    }
}
