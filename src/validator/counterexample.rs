//! What a refutation shows its reader.

use std::fmt;

use serde::Serialize;

use crate::bytecode::Position;
use crate::ir::{Graph, Place, Site, VerifyError};

/// A graph may hold a constant of any length. Text longer than this loses its middle.
const MAX_CHARACTERS: usize = 400;

/// Why a graph is refuted: a rule that it breaks, or a state from which it and the reference were
/// run and did different things.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Counterexample {
    /// The obligation that failed, or the rule that is broken.
    pub message: String,
    /// Where in the graph it is.
    #[serde(skip)]
    pub place: Place,
    /// The instruction or block at fault.
    pub instruction: String,
    /// The function that the instruction comes from, which may have been inlined.
    pub function: String,
    /// Where in that function's source it is.
    #[serde(skip)]
    pub position: Position,
    /// Whether the graph is ill-formed, rather than wrong in meaning. Then there is no state to show.
    pub structural: bool,
    /// Whether the runs start at the entry. If not, they start at the head of a loop, in a state that
    /// the program may never reach, so the graph may be right and lack a claim. A run of machine code starts
    /// at the instruction, in a state that the graph's types allow.
    pub inductive: bool,
    /// The slots at the entry, and the phis of each loop on the way.
    pub state: Vec<(String, String)>,
    /// A call that shows the difference, if its arguments are all that matter.
    pub call: Option<String>,
    /// The optimized graph's last instructions, each with its result.
    pub steps: Vec<(String, String)>,
    /// The reference's, likewise.
    pub reference_steps: Vec<(String, String)>,
    /// The machine instructions that were run, each with its offset. It is empty unless the stage is `x64`.
    pub machine_code: Vec<(String, String)>,
    /// The values that the obligation is about.
    pub difference: Vec<(String, String)>,
    /// The part of the heap that the runs read, as it is at their start.
    pub heap: Vec<(String, String)>,
    /// Where the graph bailed out on its way to the difference, if it did.
    pub bailout: Option<String>,
    /// What each graph did when both were run from the state.
    pub outcome: Vec<(String, String)>,
}

impl Counterexample {
    /// For a graph that the structural verifier refuses.
    pub fn structural(graph: &Graph, VerifyError { place, message }: VerifyError) -> Counterexample {
        let (site, instruction) = match place {
            Place::Inst(id) => (Some(graph[id].site), graph.summary(id)),
            Place::Block(block) => {
                (graph[block].insts.first().map(|first| graph[*first].site), block.to_string())
            }
        };
        let site = site.unwrap_or(Site { frame: Graph::root(), pc: 0 });
        Counterexample {
            message,
            place,
            instruction,
            function: graph.function_of(site.frame).name.clone(),
            position: graph.position(site),
            structural: true,
            inductive: true,
            state: Vec::new(),
            call: None,
            steps: Vec::new(),
            reference_steps: Vec::new(),
            machine_code: Vec::new(),
            difference: Vec::new(),
            heap: Vec::new(),
            bailout: None,
            outcome: Vec::new(),
        }
        .shortened()
    }

    /// Whether the fault may be only that a loop's head does not say enough.
    pub(crate) fn may_lack_claim(&self) -> bool {
        !self.inductive && self.machine_code.is_empty()
    }

    pub(super) fn shortened(mut self) -> Counterexample {
        let Counterexample { state, steps, reference_steps, difference, heap, outcome, .. } = &mut self;
        for (name, value) in [state, steps, reference_steps, difference, heap, outcome].into_iter().flatten()
        {
            shorten(name);
            shorten(value);
        }
        for text in [&mut self.message, &mut self.instruction].into_iter().chain(&mut self.bailout) {
            shorten(text);
        }
        self
    }
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.message)?;
        if self.structural {
            return Ok(());
        }
        write_section(f, "from this state", &self.state)?;
        write_section(f, "and this heap", &self.heap)?;
        write_section(f, "the reference", &self.reference_steps)?;
        write_section(f, "this graph", &self.steps)?;
        write_section(f, "this machine code", &self.machine_code)?;
        write_section(f, &format!("at `{}`", self.instruction), &self.difference)?;
        if let Some(bailout) = &self.bailout {
            write!(f, "\n  it is about a bailout: {bailout}")?;
        }
        write_section(f, "when both are run", &self.outcome)?;
        if let Some(call) = &self.call {
            write!(f, "\n  to see it, call {call}")?;
        }
        if self.may_lack_claim() {
            write!(
                f,
                "\n  not inductive: no entry is known to lead to this state, so the graph may be right and lack a claim"
            )?;
        } else if !self.inductive {
            write!(f, "\n  the graph's types allow this state, though no call is known to lead to it")?;
        }
        Ok(())
    }
}

fn write_section(f: &mut fmt::Formatter<'_>, title: &str, rows: &[(String, String)]) -> fmt::Result {
    if !rows.is_empty() {
        write!(f, "\n  {title}:")?;
    }
    let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0).min(MAX_CHARACTERS);
    for (name, value) in rows {
        write!(f, "\n    {}", format!("{name:width$}  {value}").trim_end())?;
    }
    Ok(())
}

fn shorten(text: &mut String) {
    let characters: Vec<char> = text.chars().collect();
    if characters.len() > MAX_CHARACTERS {
        let (start, end) =
            (&characters[..MAX_CHARACTERS / 2], &characters[characters.len() - MAX_CHARACTERS / 2..]);
        *text = start.iter().chain(&['…']).chain(end).collect();
    }
}
