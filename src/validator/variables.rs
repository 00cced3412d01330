//! The term in each variable of the optimized graph.

use cranelift_entity::EntityRef;

use super::logic::Term;
use crate::ir::Variable;
use crate::persistent::Row;

/// `None` for a variable that may hold anything, or nothing. No proof lets one of those be read.
#[derive(Clone, Default)]
pub struct Variables(Row<Option<Term>>);

impl Variables {
    pub fn get(&self, variable: Variable) -> Option<Term> {
        self.0.get(variable.index()).flatten()
    }

    pub fn set(&mut self, variable: Variable, term: Option<Term>) {
        if self.get(variable) != term {
            self.0.put(variable.index(), term, None);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Variable, Term)> + '_ {
        self.0.iter().enumerate().filter_map(|(index, term)| Some((Variable::new(index), term?)))
    }

    pub fn differences<'a>(&'a self, other: &'a Variables) -> impl Iterator<Item = Variable> + 'a {
        let candidates = self.0.differences(&other.0).into_iter().map(Variable::new);
        candidates.filter(|variable| self.get(*variable) != other.get(*variable))
    }

    /// Keeps the variables that have one term in them all.
    pub fn common<'a>(mut all: impl Iterator<Item = &'a Variables>) -> Variables {
        let Some(mut previous) = all.next() else { return Variables::default() };
        let mut common = previous.clone();
        for next in all {
            for variable in previous.differences(next) {
                common.set(variable, None);
            }
            previous = next;
        }
        common
    }
}
