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
use crate::ir::{Cfg, Checks, Constant, Data, Graph, Inst, Opcode, Repr, Slot, ValueId, element_repr};
use crate::optimizer::analysis::{Uses, unconverted};
use crate::optimizer::edit::Replacements;
use crate::optimizer::{Context, Fault};
use crate::runtime::{Class, Kinds};

/// The operations that can wrap: each in int32, and in doubles.
const TWINS: [(Opcode, Opcode); 4] = [
    (Opcode::AddI32, Opcode::AddF64),
    (Opcode::SubI32, Opcode::SubF64),
    (Opcode::MulI32, Opcode::MulF64),
    (Opcode::NegI32, Opcode::NegF64),
];

fn twins(inst: &Inst) -> Option<(Opcode, Opcode)> {
    // An unchecked int32 operation has a meaning of its own, which may not be JavaScript's arithmetic.
    let checked = matches!(inst.data, Data::Checks(Checks { overflow: true, .. }));
    TWINS.into_iter().find(|&(int32, double)| inst.opcode == double || (inst.opcode == int32 && checked))
}

pub struct Truncation {
    wrapping: EntitySet<ValueId>,
}

impl Truncation {
    /// Finds the arithmetic whose uses all truncate. Users come after their operands, so one sweep from
    /// the end does it. A phi does not truncate: its merge's resume point needs its value.
    pub fn new(graph: &Graph, cfg: &Cfg, placed: &[ValueId], context: &Context) -> Truncation {
        let uses = Uses::new(graph, cfg);
        let mut wrapping = EntitySet::new();
        let mut low_bits_suffice = EntitySet::new();
        for &id in placed.iter().rev() {
            let converts = unconverted(graph, id) != id;
            if !converts && twins(&graph[id]).is_none() {
                continue;
            }
            let truncates = |&user: &ValueId| match graph[user].opcode {
                Opcode::And
                | Opcode::Or
                | Opcode::Xor
                | Opcode::Shl
                | Opcode::Sar
                | Opcode::Shr
                | Opcode::Truncate => true,
                Opcode::StoreTyped => {
                    let class = *graph[user].data.class();
                    element_repr(class) == Repr::Int32
                        && class != Class::Uint8ClampedArray
                        && graph[user].args[1] != id
                }
                Opcode::CompareI32 => context.fault(Fault::CompareTruncates),
                _ => low_bits_suffice.contains(user),
            };
            // A check whose result has no use may be what let other code be folded away.
            if uses.of(id).iter().all(truncates) && (converts || !uses.of(id).is_empty()) {
                low_bits_suffice.insert(id);
                wrapping.extend((!converts).then_some(id));
            }
        }
        Truncation { wrapping }
    }

    pub fn wraps(&self, id: ValueId) -> bool {
        self.wrapping.contains(id)
    }

    /// Strikes out what doubles may not compute exactly, and then what that uses. Also strikes out int32
    /// operations that cannot overflow anyway, since they need no recover expression.
    pub fn keep_exact(&mut self, graph: &Graph, placed: &[ValueId], ranges: &Ranges, context: &Context) {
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
                _ if context.fault(Fault::TruncateFractions) => Some(Interval::INT32),
                operand => whole_double(graph, operand),
            });
            let exact = a.zip(b).and_then(|(a, b)| Interval::exact(inst.opcode, a, b));
            whole[id] = exact
                .filter(|exact| exact.within(Interval::EXACT) || context.fault(Fault::TruncateHugeProduct));
            match (whole[id], a.zip(b)) {
                (Some(exact), Some((a, b))) => {
                    let plain = inst.may_bail_out()
                        && exact.is_int32()
                        && !Interval::may_be_negative_zero(inst.opcode, a, b);
                    if plain && !operands.iter().any(|&operand| self.wraps(operand)) {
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

    /// Gives whether anything wraps. The graph then needs its conversions restored.
    pub fn apply(
        &self,
        graph: &mut Graph,
        cfg: &Cfg,
        ranges: &mut Ranges,
        replacements: &mut Replacements,
        context: &Context,
    ) -> bool {
        if self.wrapping.is_empty() {
            return false;
        }
        let mut low_bits: SecondaryMap<ValueId, Option<ValueId>> = SecondaryMap::new();
        let mut retired = Vec::new();
        for &block in cfg.order() {
            for id in graph.take_insts(block) {
                let sources: Vec<ValueId> =
                    graph[id].args.iter().map(|&arg| unconverted(graph, arg)).collect();
                let Some((int32, double)) = twins(&graph[id]).filter(|_| self.wraps(id)) else {
                    match (graph[id].opcode, sources.first().and_then(|&source| low_bits[source])) {
                        (Opcode::Truncate, Some(low)) => replacements.replace(id, low),
                        (opcode, Some(_)) if opcode.info().converts_to.is_some() => {
                            replacements.replace(id, sources[0])
                        }
                        _ => graph[id]
                            .args
                            .iter_mut()
                            .zip(sources)
                            .for_each(|(arg, source)| *arg = low_bits[source].unwrap_or(*arg)),
                    }
                    graph[block].insts.push(id);
                    continue;
                };
                let site = graph[id].site;
                let low_operands: Vec<ValueId> = sources
                    .iter()
                    .map(|&source| match low_bits[source] {
                        Some(low) => low,
                        None if graph[source].ty.within(Kinds::INT32) => source,
                        None if graph[source].opcode == Opcode::Unsigned => graph[source].args[0],
                        None => match graph.as_constant(source).and_then(Constant::as_number) {
                            Some(whole) => graph.constant(Constant::number(whole as i64 as i32)),
                            None => {
                                graph.append(block, Inst::new(Opcode::Truncate, Data::None, &[source], site))
                            }
                        },
                    })
                    .collect();
                low_bits[id] = Some(
                    graph.append(block, Inst::new(int32, Data::Checks(Checks::NONE), &low_operands, site)),
                );
                retired.push((id, Inst { recover: true, ..Inst::new(double, Data::None, &sources, site) }));
                ranges.rely_on_operands(id);
            }
        }
        // Until now `unconverted` had to see the old types.
        for (id, recover) in retired {
            graph[id] = Inst { ty: graph.infer_type(&recover), ..recover };
            if let Some(low) = low_bits[id].filter(|_| context.fault(Fault::ResumeWithWrapped)) {
                replacements.replace(id, low);
            }
        }
        // A slot that may now overflow is no longer known to be an int32.
        for resume in graph.resumes.values_mut() {
            let wraps =
                |slot: Slot| matches!(slot, Slot::Value(value) if self.wraps(replacements.resolve(value)));
            resume.known.retain(|&(slot, _)| !wraps(resume.slots.get(slot as usize)));
        }
        true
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
