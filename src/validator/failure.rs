//! An obligation that was not proved, with all that is needed to look for a counterexample to it.

use super::logic::Term;

pub type Checked<T = ()> = Result<T, Box<Failure>>;

#[derive(Clone, Debug)]
pub struct Failure {
    /// What is wrong, if there is a counterexample.
    pub complaint: String,
    /// A state in which the facts hold and this does not is where the graphs are likely to differ.
    /// `None` if the validator cannot tell what would make them.
    pub goal: Option<Term>,
    /// If it is about a bailout, when the instruction would not take it of its own accord.
    pub guard_passes: Option<Term>,
    pub facts: Vec<Term>,
    /// What to show the values of.
    pub shown: Vec<(String, Term)>,
    pub exhausted: bool,
}

impl Failure {
    pub fn showing(mut self: Box<Failure>, label: impl Into<String>, term: Term) -> Box<Failure> {
        self.shown.push((label.into(), term));
        self
    }
}
