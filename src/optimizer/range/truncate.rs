//! Truncation: arithmetic whose uses all take its low 32 bits can wrap, with no check.
//!
//! ```text
//! v2 = add_i32(overflow) v0, v1         v5 = add_i32(unchecked) v0, v1
//!   r0 = resume @7 [v2]          =>       v2 = recover add_f64 v0, v1
//! guard_true v9 else r0                   r0 = resume @7 [v2]
//! v3 = or v2, 0                         guard_true v9 else r0
//!                                       v3 = or v5, 0
//! ```
//!
//! JavaScript does that arithmetic in doubles, which agree in the low bits only while they are exact. So
//! every operand must be a whole number, and every result within 2^52. A resume point needs the whole
//! result, and gets it from a recover expression in doubles.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::analysis::Ranges;
use super::interval::Interval;
use crate::bytecode::{Op, Operation};
use crate::ir::{Cfg, Checks, Constant, Data, Graph, Inst, Opcode, Repr, Slot, ValueId, element_repr};
use crate::optimizer::analysis::{Uses, unconverted};
use crate::optimizer::edit::Editor;
use crate::runtime::{Class, Kinds};

/// The operations that can wrap: each in int32, and in doubles.
pub const WRAPPABLE: [(Opcode, Opcode); 4] = [
    (Opcode::AddI32, Opcode::AddF64),
    (Opcode::SubI32, Opcode::SubF64),
    (Opcode::MulI32, Opcode::MulF64),
    (Opcode::NegI32, Opcode::NegF64),
];

/// The instruction's row of [`WRAPPABLE`].
pub fn wrappable(inst: &Inst) -> Option<(Opcode, Opcode)> {
    // An unchecked int32 operation has a meaning of its own, which may not be JavaScript's arithmetic.
    let checked = matches!(inst.data, Data::Checks(Checks { overflow: true, .. }));
    WRAPPABLE.into_iter().find(|&(int32, double)| inst.opcode == double || (inst.opcode == int32 && checked))
}

/// Whether the user wants only the low 32 bits of this operand, and so does the bytecode that it stands for.
/// A pass may have made a mask or a shift of something else, such as a division, and relied on the check.
pub fn takes_low_bits(graph: &Graph, user: ValueId, operand: ValueId) -> bool {
    use Operation::*;
    let user = &graph[user];
    let Some(&Op::Do(source)) = graph.function_of(user.site.frame).code.get(user.site.pc as usize) else {
        return false;
    };
    match (user.opcode, source) {
        (Opcode::And, BitAnd)
        | (Opcode::Or, BitOr)
        | (Opcode::Xor, BitXor | BitNot)
        | (Opcode::Shl, ShiftLeft)
        | (Opcode::Sar, ShiftRight)
        | (Opcode::Shr, ShiftRightUnsigned)
        | (Opcode::Truncate, _) => true,
        (Opcode::StoreTyped, _) => {
            let class = *user.data.class();
            element_repr(class) == Repr::Int32 && class != Class::Uint8ClampedArray && user.args[1] != operand
        }
        _ => false,
    }
}

/// The operations that are to wrap.
#[derive(Default)]
pub struct Truncation {
    pub wrapping: EntitySet<ValueId>,
}

impl Truncation {
    /// Finds the arithmetic whose uses all truncate. Users come after their operands, so one sweep from
    /// the end does it. A phi does not truncate: its merge's resume point needs its value.
    pub fn new(graph: &Graph, cfg: &Cfg, placed: &[ValueId]) -> Truncation {
        let uses = Uses::new(graph, cfg);
        let mut wrapping = EntitySet::new();
        let mut low_bits_suffice = EntitySet::new();
        for &id in placed.iter().rev() {
            let converts = unconverted(graph, id) != id;
            // Unused arithmetic keeps its check, which may be what let other code be folded away.
            let is_candidate = converts || (wrappable(&graph[id]).is_some() && !uses.of(id).is_empty());
            let truncates =
                |&user: &ValueId| takes_low_bits(graph, user, id) || low_bits_suffice.contains(user);
            if is_candidate && uses.of(id).iter().all(truncates) {
                low_bits_suffice.insert(id);
                if !converts {
                    wrapping.insert(id);
                }
            }
        }
        Truncation { wrapping }
    }

    pub fn wraps(&self, id: ValueId) -> bool {
        self.wrapping.contains(id)
    }

    /// Strikes out what doubles may not compute exactly, and then what that uses. Also strikes out int32
    /// operations that cannot overflow anyway, since they need no recover expression.
    pub fn keep_exact(&mut self, graph: &Graph, placed: &[ValueId], ranges: &Ranges) {
        let mut whole: SecondaryMap<ValueId, Option<Interval>> = SecondaryMap::new();
        let mut inexact = Vec::new();
        for &id in placed {
            if !self.wraps(id) {
                continue;
            }
            let inst = &graph[id];
            let operands = [inst.args[0], inst.args[inst.args.len() - 1]].map(|arg| unconverted(graph, arg));
            let [a, b] = [0, 1].map(|index| match operands[index] {
                operand if self.wraps(operand) && whole[operand].is_some() => whole[operand],
                operand if graph[operand].ty.within(Kinds::INT32) => Some(ranges.operands(id)[index]),
                operand => whole_double(graph, operand),
            });
            let exact = a.zip(b).and_then(|(a, b)| Interval::exact(inst.opcode, a, b));
            whole[id] = exact.filter(|exact| exact.within(Interval::EXACT));
            match (whole[id], a.zip(b)) {
                (Some(exact), Some((a, b))) => {
                    let never_fails = inst.may_bail_out()
                        && exact.is_int32()
                        && !Interval::may_be_negative_zero(inst.opcode, a, b);
                    if never_fails && !operands.iter().any(|&operand| self.wraps(operand)) {
                        self.wrapping.remove(id);
                    }
                }
                _ => inexact.push(id),
            }
        }
        while let Some(id) = inexact.pop() {
            if self.wrapping.remove(id) {
                inexact.extend(graph[id].args.iter().map(|&arg| unconverted(graph, arg)));
            }
        }
    }

    /// Computes each wrapping operation in int32s, and makes a recover expression of the original.
    pub fn apply(&self, editor: &mut Editor, ranges: &mut Ranges) {
        if self.wrapping.is_empty() {
            return;
        }
        let mut low_bits: LowBits = SecondaryMap::new();
        let mut recovered = Vec::new();
        for (_, id) in editor.instructions() {
            let sources: Vec<ValueId> = editor[id].args.iter().map(|&arg| unconverted(editor, arg)).collect();
            let Some((int32, double)) = wrappable(&editor[id]).filter(|_| self.wraps(id)) else {
                use_low_bits(editor, id, &sources, &low_bits);
                continue;
            };
            let site = editor[id].site;
            let operands: Vec<ValueId> = sources
                .iter()
                .map(|&source| low_bits[source].unwrap_or_else(|| truncate_before(editor, id, source)))
                .collect();
            low_bits[id] =
                Some(editor.insert_before(id, Inst::new(int32, Data::Checks(Checks::NONE), &operands, site)));
            recovered.push((id, Inst::new(double, Data::None, &sources, site)));
            ranges.rely_on_operands(id);
        }
        // Until now `unconverted` had to see the old types.
        for (id, in_doubles) in recovered {
            editor.replace(id, in_doubles);
            editor.make_recover(id);
        }
        // A slot that may now overflow is no longer known to be an int32.
        for id in editor.resumes.keys() {
            let mut known = std::mem::take(&mut editor.graph_mut()[id].known);
            known.retain(|&(slot, _)| {
                !matches!(editor[id].slots.get(slot as usize), Slot::Value(value) if self.wraps(editor.resolve(value)))
            });
            editor.graph_mut()[id].known = known;
        }
    }
}

/// For each operation that wraps, its int32 result.
type LowBits = SecondaryMap<ValueId, Option<ValueId>>;

/// Gives a user the int32 results of its wrapping operands. `sources` are its operands, unconverted.
fn use_low_bits(editor: &mut Editor, user: ValueId, sources: &[ValueId], low_bits: &LowBits) {
    for (index, &source) in sources.iter().enumerate() {
        let Some(low) = low_bits[source] else { continue };
        if editor[user].opcode == Opcode::Truncate {
            editor.replace_with(user, low);
        } else if editor[user].opcode.info().converts_to.is_some() {
            editor.replace_with(user, source);
        } else {
            editor.update(user, |user| user.args[index] = low);
        }
    }
}

/// The low 32 bits of a whole number, for this user.
fn truncate_before(editor: &mut Editor, user: ValueId, value: ValueId) -> ValueId {
    if editor[value].ty.within(Kinds::INT32) {
        value
    } else if editor[value].opcode == Opcode::Unsigned {
        editor[value].args[0]
    } else if let Some(whole) = editor.as_constant(value).and_then(Constant::as_number) {
        editor.constant(Constant::number(whole as i64 as i32))
    } else {
        editor.insert_before(user, Inst::new(Opcode::Truncate, Data::None, &[value], editor[user].site))
    }
}

/// The interval of a double that is always a whole number.
fn whole_double(graph: &Graph, value: ValueId) -> Option<Interval> {
    if graph[value].opcode == Opcode::Unsigned {
        return Some(Interval::UINT32);
    }
    let number = graph.as_constant(value)?.as_number().filter(|number| number.fract() == 0.0)?;
    Some(Interval::new(number as i64, number as i64)).filter(|whole| whole.within(Interval::EXACT))
}
