//! Says why a span is not proved: with its instructions, its registers, and what the graph wanted of it.

use super::obligations::{About, Goal, Obligations};
use super::processor::{decode, storage};
use super::terms::{Node, Term, Variable};
use crate::ir::machine_code::{Content, Storage};
use crate::ir::text::format_instruction;
use crate::ir::{Graph, Place, Repr, VerifyError};
use crate::validator::{Counterexample, Verdict};

/// Of a longer path, only the start is shown. The rest is the same stub at every exit.
const MAX_STEPS: usize = 24;

pub struct Failure(pub Verdict);

fn name(graph: &Graph, place: Place) -> String {
    match place {
        Place::Inst(id) => format!("`{}`", graph.summary(id)),
        Place::Block(block) if block == graph.start => "the entry".to_owned(),
        Place::Block(block) => block.to_string(),
    }
}

fn complaint(goal: &Goal) -> String {
    let about = match goal.about {
        About::Nothing => "native code".to_owned(),
        About::Storage(storage) => storage.to_string(),
        About::Value(value) => value.to_string(),
        About::Helper(helper) => format!("`{}`", helper.name()),
    };
    goal.complaint.replace("{}", &about)
}

impl Failure {
    pub fn unknown(graph: &Graph, place: Place, reason: &str) -> Failure {
        Failure(Verdict::Unknown {
            reason: format!("the code of {} is not proved: {reason}", name(graph, place)),
        })
    }

    pub fn ill_formed(graph: &Graph, rule: &str) -> Failure {
        let error = VerifyError { place: Place::Block(graph.start), message: rule.to_owned() };
        Failure(Verdict::Refuted(Box::new(Counterexample::structural(graph, error))))
    }

    pub fn undecided(obligations: &Obligations, place: Place, why: &str) -> Failure {
        let complaints: indexmap::IndexSet<String> = obligations.goals.iter().map(complaint).collect();
        let reason = format!("it may be that {}, and {why}", Vec::from_iter(complaints).join(", or that "));
        Failure::unknown(obligations.subject.graph, place, &reason)
    }

    /// `values` has the value of each term, in a state where the path is taken and a goal is false.
    pub fn seen(obligations: &Obligations, place: Place, values: &[u64]) -> Failure {
        let (graph, value) = (obligations.subject.graph, |term: Term| values[term.0 as usize]);
        if let Some(doubt) = obligations.doubt.filter(|_| obligations.has_given_up) {
            return Failure::unknown(graph, place, doubt);
        }
        let goal = obligations.goals.iter().find(|goal| value(goal.holds) == 0).expect("one is false");
        let message = format!("the code of {} is wrong: {}", name(graph, place), complaint(goal));
        let mut shown = Counterexample::structural(graph, VerifyError { place, message });
        (shown.structural, shown.inductive) = (false, false);
        describe_state(obligations, values, &mut shown);

        let steps = &obligations.path.steps;
        for &offset in steps.iter().take(MAX_STEPS) {
            let instruction = decode(&obligations.subject.code.bytes, offset);
            shown.machine_code.push((format!("{offset:#06x}"), format_instruction(&instruction)));
        }
        if steps.is_empty() {
            shown.machine_code.push(("...".to_owned(), "no instruction at all".to_owned()));
        } else if steps.len() > MAX_STEPS {
            shown.machine_code.push(("...".to_owned(), format!("and {} more", steps.len() - MAX_STEPS)));
        }
        if let Some((found, wanted)) = goal.sides {
            shown.difference.push(("found".to_owned(), format!("{:#x}", value(found))));
            shown.difference.push(("wanted".to_owned(), format!("{:#x}", value(wanted))));
        }
        Failure(Verdict::Refuted(Box::new(shown.shortened())))
    }
}

fn describe_bits(bits: u64, repr: Repr) -> String {
    match repr {
        Repr::Boxed => format!("{bits:#x}"),
        Repr::Int32 => (bits as i32).to_string(),
        Repr::Bool => (bits & 1 == 1).to_string(),
        Repr::Float64 => format!("{:?} ({bits:#x})", f64::from_bits(bits)),
        Repr::Float32 => format!("{:?} ({:#x})", f32::from_bits(bits as u32), bits as u32),
    }
}

/// Shows the variables that the path and its goals depend on.
fn describe_state(obligations: &Obligations, values: &[u64], shown: &mut Counterexample) {
    let (t, span, graph) = (obligations.t, obligations.span, obligations.subject.graph);
    let goals = obligations.goals.iter().map(|goal| goal.holds);
    let roots: Vec<Term> = obligations
        .path
        .conditions
        .iter()
        .copied()
        .chain(goals)
        .chain(obligations.path.reads.iter().map(|read| read.address))
        .collect();
    let frame = (0..obligations.subject.code.records.frame_bytes).step_by(8).map(Storage::Frame);
    let storages: Vec<Storage> =
        (0..16).flat_map(|number| [Storage::General(number), Storage::Float(number)]).chain(frame).collect();
    // A register that holds a constant has no variable.
    let instructions =
        obligations.path.steps.iter().take(MAX_STEPS).map(|&at| decode(&obligations.subject.code.bytes, at));
    let registers = instructions
        .flat_map(|it| [it.op0_register(), it.op1_register(), it.memory_base(), it.memory_index()]);
    for register in
        registers.filter_map(|register| storage(register).ok()).collect::<std::collections::BTreeSet<_>>()
    {
        if let Content::Bits(bits) = span.state.get(register) {
            shown.state.push((register.to_string(), format!("{bits:#x}")));
        }
    }
    for term in super::formula::Formula::new(t, &roots, &[]).1 {
        let bits = values[term.0 as usize];
        match t.node(term) {
            Node::Variable(Variable::Content(content)) => {
                let holders = storages.iter().filter(|&&storage| span.state.get(storage) == content);
                let holders: Vec<String> = holders.map(Storage::to_string).collect();
                let place =
                    if holders.is_empty() { "no register or slot".to_owned() } else { holders.join(" and ") };
                let repr = if let Content::Value(id) = content { graph.repr(id) } else { Repr::Boxed };
                shown.state.push((format!("{content}, in {place}"), describe_bits(bits, repr)));
            }
            Node::Variable(Variable::Initial(storage)) => {
                let name = match span.content_of(term) {
                    Content::Nothing => storage.to_string(),
                    content => format!("{content}, from {storage}"),
                };
                shown.state.push((name, format!("{bits:#x}")));
            }
            Node::Variable(Variable::Load { address, bytes, .. }) => {
                let content = bits & (u64::MAX >> (64 - 8 * u32::from(bytes)));
                let place = format!("{bytes} bytes at {:#x}", values[address.0 as usize]);
                shown.heap.push((place, format!("{content:#x}")));
            }
            _ => {}
        }
    }
}
