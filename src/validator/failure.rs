//! An obligation that was not proved, with all that is needed to look for a counterexample to it.

use super::logic::Term;

pub type Checked<T = ()> = Result<T, Box<Failure>>;

#[derive(Clone, Debug)]
pub struct Failure {
    /// What is wrong, if there is a counterexample.
    pub complaint: String,
    /// In a state where the facts hold and this does not, the graphs really differ. `None` if the
    /// validator cannot tell what would make them.
    pub goal: Option<Term>,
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
