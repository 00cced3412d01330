//! Writes a graph as text.

use std::fmt::{self, Write};

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::VERSION;
use crate::bytecode::text::{format_number, format_operation, format_string, print_function};
use crate::ir::hints::SHORT_FRAME;
use crate::ir::{
    BlockId, BlockKind, Callee, Cfg, Checks, Claim, Constant, Data, Entry, Form, FrameId, Graph, Inst,
    Linkage, Lookup, Opcode, ResumeId, Site, Slot, Slots, ValueId,
};

/// A whole `.ir` file. `Display` for a graph gives its last part alone.
pub fn print(graph: &Graph) -> String {
    format!("phidelity ir {VERSION}\n\n{}\n{graph}", graph.linkage)
}

pub(super) fn list(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    let mut text = String::new();
    for (index, item) in items.into_iter().enumerate() {
        _ = write!(text, "{}{item}", if index == 0 { "" } else { ", " });
    }
    text
}

impl fmt::Display for Linkage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (id, function) in self.functions() {
            writeln!(f, "{id} = {}", print_function(function).trim_end())?;
        }
        for ((parent, index), child) in self.children() {
            writeln!(f, "child {index} of {parent} is {child}")?;
        }
        for (function, (method, callback)) in self.array_loops() {
            writeln!(f, "loop of {method} for {callback} is {function}")?;
        }
        for (id, object) in self.objects() {
            let role = object.role.map(|role| format!(" is {}", role.name())).unwrap_or_default();
            let callee = object.callee.map(|callee| format!(" runs {callee}")).unwrap_or_default();
            writeln!(f, "{id} = object {}{role}{callee}", object.class.name())?;
        }
        for (id, shape) in self.shapes() {
            write!(f, "{id} = shape {}", shape.class.name())?;
            if let Some(prototype) = shape.prototype {
                write!(f, " inherits {prototype}")?;
            }
            if shape.empty {
                write!(f, " empty")?;
            }
            if self.room(id) > 0 {
                write!(f, " room {}", self.room(id))?;
            }
            if let Some((parent, added)) = &shape.transition {
                write!(f, " from {parent} adding {}, {}", format_string(&added.name), added.slot)?;
            }
            let lookups = shape.lookups.iter().map(|(name, lookup)| match lookup {
                Lookup::Data { slot, writable: true } => format!("{}: {slot}", format_string(name)),
                Lookup::Data { slot, writable: false } => {
                    format!("{}: {slot} read_only", format_string(name))
                }
                Lookup::Accessor { slot } => format!("{}: {slot} accessor", format_string(name)),
                Lookup::Absent => format!("{}: absent", format_string(name)),
            });
            writeln!(f, " {{{}}}", list(lookups))?;
        }
        Ok(())
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.frame == Graph::root() {
            write!(f, "@{}", self.pc)
        } else {
            write!(f, "@{}:{}", self.frame, self.pc)
        }
    }
}

impl fmt::Display for Callee {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Callee::Closure(function) => write!(f, "{function}"),
            Callee::Intrinsic(intrinsic) => write!(f, "{intrinsic}"),
        }
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, self.as_int32()) {
            (_, Some(int)) => write!(f, "{int}"),
            (Constant::Number(bits), _) => f.write_str(&format_number(f64::from_bits(*bits))),
            (Constant::Singleton(kind), _) => write!(f, "{kind}"),
            (Constant::String(units), _) => f.write_str(&format_string(units)),
            (Constant::Object(object), _) => write!(f, "{object}"),
        }
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (id, frame) in &self.frames {
            if let Some(call) = frame.caller {
                writeln!(f, "{id} = inline {} {call}", frame.function)?;
            }
        }
        for (variable, format) in &self.flush_formats {
            writeln!(f, "{variable} = flushed {}", format.name())?;
        }
        write!(f, "graph {}", self.form.name())?;
        match self.entry {
            Entry::Call => {}
            Entry::Osr(pc) => write!(f, " osr @{pc}")?,
            Entry::Both(pc) => write!(f, " call osr @{pc}")?,
        }
        writeln!(f, " {{")?;
        let mut printer = Printer {
            graph: self,
            resumes: FxHashSet::default(),
            recovers: FxHashSet::default(),
            last_resume: SecondaryMap::new(),
        };
        Cfg::new(self).order().iter().try_for_each(|block| printer.block(f, *block))?;
        writeln!(f, "}}")
    }
}

/// Prints each resume point and recover expression just before its first use.
struct Printer<'a> {
    graph: &'a Graph,
    resumes: FxHashSet<ResumeId>,
    recovers: FxHashSet<ValueId>,
    last_resume: SecondaryMap<FrameId, Option<ResumeId>>,
}

impl Printer<'_> {
    fn block(&mut self, f: &mut fmt::Formatter<'_>, id: BlockId) -> fmt::Result {
        let (graph, block) = (self.graph, &self.graph[id]);
        let kind =
            if block.kind == BlockKind::Normal { String::new() } else { format!(" {}", block.kind.name()) };
        let resume = block.resume.map(|resume| format!(" at {resume}")).unwrap_or_default();
        writeln!(f, "{id}{kind}{resume}:")?;
        let (phis, rest) = block.insts.split_at(graph.phis(id).count());
        phis.iter().try_for_each(|phi| writeln!(f, "    {}", graph.spell_inst(*phi)))?;
        self.resume(f, block.resume)?;
        block.claims.iter().try_for_each(|claim| writeln!(f, "    claim {}", graph.spell_claim(*claim)))?;
        for &inst in rest {
            self.resume(f, graph[inst].resume)?;
            writeln!(f, "    {}", graph.spell_inst(inst))?;
        }
        Ok(())
    }

    fn resume(&mut self, f: &mut fmt::Formatter<'_>, innermost: Option<ResumeId>) -> fmt::Result {
        let graph = self.graph;
        let chain = std::iter::successors(innermost, |id| graph[*id].caller);
        let unprinted: Vec<ResumeId> = chain.take_while(|id| self.resumes.insert(*id)).collect();
        for &id in unprinted.iter().rev() {
            let slots = &graph[id].slots;
            let last = self.last_resume[graph[id].site.frame].replace(id);
            let earlier = last.map_or_else(Slots::default, |last| graph[last].slots.clone());
            let hints: Vec<(usize, Slot)> = slots.hints(&earlier).collect();
            let roots =
                hints.iter().filter_map(|(_, slot)| slot.value()).filter(|value| graph[*value].recover);
            for step in
                roots.flat_map(|root| graph.recover_order(root)).filter(|step| self.recovers.insert(*step))
            {
                writeln!(f, "      {}", graph.spell_inst(step))?;
            }
            let line = match last {
                Some(last) if slots.len() > SHORT_FRAME && hints.len() < slots.len() / 2 => {
                    let hints =
                        hints.iter().map(|(index, slot)| format!("{index}: {}", graph.spell_slot(*slot)));
                    graph.spell_resume_with(
                        id,
                        &format!("like {last} length {} {{{}}}", slots.len(), list(hints)),
                    )
                }
                _ => graph.spell_resume(id),
            };
            writeln!(f, "      {line}")?;
        }
        Ok(())
    }
}

impl Graph {
    /// A constant as itself, and any other value by its id.
    pub fn spell_value(&self, id: ValueId) -> String {
        self.as_constant(id).map_or_else(|| id.to_string(), Constant::to_string)
    }

    /// The claim, as it follows the word `claim`.
    pub fn spell_claim(&self, claim: Claim) -> String {
        match claim {
            Claim::Range { value, min, max } => format!("{} in [{min}, {max}]", self.spell_value(value)),
            Claim::Same { phi, value } => format!("{} is {}", self.spell_value(phi), self.spell_value(value)),
            Claim::Rounds { phi, number } => {
                format!("{} rounds {}", self.spell_value(phi), self.spell_value(number))
            }
            Claim::Holds(value) => format!("{} holds", self.spell_value(value)),
        }
    }

    /// The resume point's whole line.
    pub fn spell_resume(&self, id: ResumeId) -> String {
        let slots = self[id].slots.iter().map(|slot| self.spell_slot(slot));
        self.spell_resume_with(id, &format!("[{}]", list(slots)))
    }

    fn spell_slot(&self, slot: Slot) -> String {
        match slot {
            Slot::OptimizedOut => "_".to_owned(),
            Slot::Value(value) => self.spell_value(value),
            Slot::Variable(variable) => variable.to_string(),
        }
    }

    fn spell_resume_with(&self, id: ResumeId, slots: &str) -> String {
        let resume = &self[id];
        let mut line = format!("{id} = resume {} {slots}", resume.site);
        if let Some(caller) = resume.caller {
            _ = write!(line, " in {caller}");
        }
        if !resume.known.is_empty() {
            _ = write!(
                line,
                " knowing {{{}}}",
                list(resume.known.iter().map(|(slot, kinds)| format!("{slot}: {kinds}")))
            );
        }
        line
    }

    /// Whether anything can refer to the instruction: an operand, a claim or a link.
    pub(in crate::ir) fn is_named(&self, id: ValueId) -> bool {
        let opcode = self[id].opcode;
        self.has_result(id)
            || opcode.info().reads != crate::ir::Region::Nothing
            || opcode == Opcode::SetLocal && self.form == Form::Threaded
    }

    /// The instruction's result, opcode, data and operands.
    pub fn summary(&self, id: ValueId) -> String {
        let inst = &self[id];
        let mut line = if self.is_named(id) { format!("{id} = ") } else { String::new() };
        line += if inst.recover { "recover " } else { "" };
        line += inst.opcode.name();
        if inst.data != Data::None {
            _ = write!(line, "({})", self.spell_data(inst));
        }
        if !inst.args.is_empty() {
            _ = write!(line, " {}", list(inst.args.iter().map(|arg| self.spell_value(*arg))));
        }
        line
    }

    /// The instruction's whole line.
    pub fn spell_inst(&self, id: ValueId) -> String {
        let inst = &self[id];
        let mut line = self.summary(id);
        if self.has_result(id) {
            _ = write!(line, " : {}", inst.ty);
        }
        _ = write!(line, " {}", inst.site);
        if !inst.successors.is_empty() {
            _ = write!(line, " -> {}", list(&inst.successors));
        }
        match inst.resume {
            Some(resume) if inst.may_bail_out() => _ = write!(line, " else {resume} {}", inst.reason.name()),
            Some(resume) => _ = write!(line, " at {resume}"),
            None => {}
        }
        if inst.borrows {
            line += " borrowed";
        }
        if !inst.releases.is_empty() {
            _ = write!(
                line,
                " releasing [{}]",
                list(inst.releases.iter().map(|value| self.spell_value(*value)))
            );
        }
        line
    }

    fn spell_data(&self, inst: &Inst) -> String {
        match &inst.data {
            Data::None => String::new(),
            Data::Constant(constant) => constant.to_string(),
            Data::Index(index) => index.to_string(),
            Data::Variable(variable) => variable.to_string(),
            Data::Repr(repr) => repr.name().to_owned(),
            Data::Phi(phi) => phi.to_string(),
            Data::Operation(operation) => format_operation(*operation, self.function_of(inst.site.frame)),
            Data::Kinds(kinds) => kinds.to_string(),
            Data::Checks(Checks::NONE) => "unchecked".to_owned(),
            Data::Checks(Checks { overflow, negative_zero }) => list(
                overflow.then_some("overflow").into_iter().chain(negative_zero.then_some("negative_zero")),
            ),
            Data::Comparison(comparison) => comparison.name().to_owned(),
            Data::Intrinsic(intrinsic) => intrinsic.to_string(),
            Data::Class(class) => class.name().to_owned(),
            Data::Callee(callee) => callee.to_string(),
            Data::Object(object) => object.to_string(),
            Data::Shape(shape) => shape.to_string(),
            Data::Shapes(shapes) => list(shapes),
            Data::Field(field) => format!("{}, {}", format_string(&field.name), field.slot),
            Data::Global(name) => format_string(name),
        }
    }
}
