//! Shows that a formula has no model, with binary decision diagrams (Bryant, 1986).
//!
//! Most goals are about tags: a few words, masked and compared with constants. With the words' bits interleaved, from
//! the top down, each such test has a diagram of linear size, and it is built far sooner than z3 has set up a query.
//! An operation that has no diagram here is a new word of which nothing is known, which can only add models. Under
//! `--certify` the solver gets every goal.

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::terms::{Node, Op, Term, Told};

/// Past this many steps, the solver is the quicker.
const MAX_STEPS: usize = 60_000;
const USUAL_STEPS: usize = 3_000;
const BITS: usize = 64;

/// A function of the variables' bits. Equal functions have equal indices.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Bit(u32);

const FALSE: Bit = Bit(0);
const TRUE: Bit = Bit(1);

/// The lowest bit first. A truth is 0 or 1.
type Word = [Bit; BITS];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Decision {
    /// Which variable's bit it tests. A lower level is tested first.
    level: u32,
    if_set: Bit,
    if_clear: Bit,
}

struct Diagrams<'a> {
    nodes: &'a [Node],
    /// For each term, which variables it has, as a set of bits that several may share.
    supports: Vec<u64>,
    /// For each term, a word that equals it wherever the roots so far are true.
    words: Vec<Option<Word>>,
    /// What the roots so far say of one variable alone, by its support.
    facts: FxHashMap<u64, Bit>,
    decisions: Vec<Decision>,
    indices: FxHashMap<Decision, Bit>,
    choices: FxHashMap<[Bit; 3], Bit>,
    unknowns: u32,
    /// The results of the operations that have no diagrams, so that equal operands give one result.
    opaque: FxHashMap<(Op, [Word; 3]), Word>,
}

/// `nodes` has operands first. False means only that it has not been shown.
pub fn has_no_model(nodes: &[Node], roots: &[Term]) -> bool {
    let leaf = |bit| Decision { level: u32::MAX, if_set: bit, if_clear: bit };
    let (facts, opaque) = Default::default();
    let indices = FxHashMap::with_capacity_and_hasher(USUAL_STEPS, FxBuildHasher);
    let choices = FxHashMap::with_capacity_and_hasher(USUAL_STEPS, FxBuildHasher);
    let (supports, words, decisions) =
        (supports(nodes), vec![None; nodes.len()], vec![leaf(FALSE), leaf(TRUE)]);
    let mut diagrams =
        Diagrams { nodes, supports, words, facts, decisions, indices, choices, unknowns: 0, opaque };
    diagrams.conjunction(roots) == Some(FALSE)
}

fn supports(nodes: &[Node]) -> Vec<u64> {
    let (mut supports, mut next) = (Vec::with_capacity(nodes.len()), 1_u64);
    for node in nodes {
        supports.push(match node {
            Node::Word(_) | Node::Truth(_) => 0,
            Node::Variable(_) => {
                next = next.rotate_left(1);
                next
            }
            Node::Apply(op, operands) => {
                operands[..op.arity()].iter().fold(0, |all, operand| all | supports[operand.0 as usize])
            }
        });
    }
    supports
}

fn constant(bits: u64) -> Word {
    std::array::from_fn(|index| if bits >> index & 1 == 1 { TRUE } else { FALSE })
}

fn truth(bit: Bit) -> Word {
    std::array::from_fn(|index| if index == 0 { bit } else { FALSE })
}

/// Each method gives `None` once the budget is spent.
impl Diagrams<'_> {
    /// What is known of single variables comes first, since it settles most branches of the rest. Then comes the
    /// goal, which is the last root, and which seldom needs all the others.
    fn conjunction(&mut self, roots: &[Term]) -> Option<Bit> {
        for &root in roots {
            let support = self.supports[root.0 as usize];
            if support.count_ones() == 1 {
                let truth = self.word(root)?[0];
                let fact = self.and(self.facts.get(&support).copied().unwrap_or(TRUE), truth)?;
                if fact == FALSE {
                    return Some(FALSE);
                }
                self.facts.insert(support, fact);
            }
        }
        let mut all = TRUE;
        for &root in roots.last().into_iter().chain(roots) {
            let truth = self.word(root)?[0];
            all = self.and(all, truth)?;
            if all == FALSE {
                break;
            }
        }
        Some(all)
    }

    /// The same truth, or a constant if what is known of its one variable settles it.
    fn settle(&mut self, bit: Bit, support: u64) -> Option<Bit> {
        let Some(&fact) = self.facts.get(&support) else { return Some(bit) };
        let both = self.and(fact, bit)?;
        Some(if both == FALSE {
            FALSE
        } else if both == fact {
            TRUE
        } else {
            bit
        })
    }

    fn decision(&mut self, decision: Decision) -> Bit {
        if decision.if_set == decision.if_clear {
            return decision.if_set;
        }
        *self.indices.entry(decision).or_insert_with(|| {
            self.decisions.push(decision);
            Bit(self.decisions.len() as u32 - 1)
        })
    }

    fn choose(&mut self, condition: Bit, then: Bit, otherwise: Bit) -> Option<Bit> {
        let operands = [condition, then, otherwise];
        match operands {
            [TRUE, ..] => return Some(then),
            [FALSE, ..] => return Some(otherwise),
            [_, TRUE, FALSE] => return Some(condition),
            _ if then == otherwise => return Some(then),
            _ if let Some(&known) = self.choices.get(&operands) => return Some(known),
            _ if self.choices.len() > MAX_STEPS => return None,
            _ => {}
        }
        let decisions = operands.map(|bit| self.decisions[bit.0 as usize]);
        let level = decisions[0].level.min(decisions[1].level).min(decisions[2].level);
        let sides = |index: usize| match decisions[index] {
            Decision { level: own, if_set, if_clear } if own == level => (if_set, if_clear),
            _ => (operands[index], operands[index]),
        };
        let [condition, then, otherwise] = [0, 1, 2].map(sides);
        let if_set = self.choose(condition.0, then.0, otherwise.0)?;
        let if_clear = self.choose(condition.1, then.1, otherwise.1)?;
        let chosen = self.decision(Decision { level, if_set, if_clear });
        self.choices.insert(operands, chosen);
        Some(chosen)
    }

    fn not(&mut self, a: Bit) -> Option<Bit> {
        self.choose(a, FALSE, TRUE)
    }

    fn and(&mut self, a: Bit, b: Bit) -> Option<Bit> {
        self.choose(a, b, FALSE)
    }

    fn or(&mut self, a: Bit, b: Bit) -> Option<Bit> {
        self.choose(a, TRUE, b)
    }

    fn xor(&mut self, a: Bit, b: Bit) -> Option<Bit> {
        let not_b = self.not(b)?;
        self.choose(a, not_b, b)
    }

    fn unknown(&mut self) -> Option<Word> {
        let word = Some(self.unknowns).filter(|&word| word < 1 << 16)?;
        self.unknowns += 1;
        let level = |index: usize| ((BITS - 1 - index) as u32) << 16 | word;
        Some(std::array::from_fn(|index| {
            self.decision(Decision { level: level(index), if_set: TRUE, if_clear: FALSE })
        }))
    }

    fn bitwise(
        &mut self,
        a: &Word,
        b: &Word,
        mut each: impl FnMut(&mut Self, Bit, Bit) -> Option<Bit>,
    ) -> Option<Word> {
        let mut result = [FALSE; BITS];
        for index in 0..BITS {
            result[index] = each(self, a[index], b[index])?;
        }
        Some(result)
    }

    /// A difference is the sum with the complement, plus one.
    fn sum(&mut self, a: &Word, b: &Word, subtracts: Bit) -> Option<Word> {
        let mut carry = subtracts;
        self.bitwise(a, b, |this, a, b| {
            let b = this.xor(subtracts, b)?;
            let differ = this.xor(a, b)?;
            let bit = this.xor(differ, carry)?;
            carry = this.choose(differ, carry, a)?;
            Some(bit)
        })
    }

    fn equal(&mut self, a: &Word, b: &Word) -> Option<Bit> {
        let mut equal = TRUE;
        for index in 0..BITS {
            let differ = self.xor(a[index], b[index])?;
            equal = self.choose(differ, FALSE, equal)?;
        }
        Some(equal)
    }

    /// The highest bit that differs decides.
    fn below(&mut self, a: &[Bit], b: &[Bit]) -> Option<Bit> {
        let mut below = FALSE;
        for (&a, &b) in a.iter().zip(b) {
            let differ = self.xor(a, b)?;
            below = self.choose(differ, b, below)?;
        }
        Some(below)
    }

    fn is_nan(&mut self, a: &Word) -> Option<Bit> {
        self.below(&constant(f64::INFINITY.to_bits())[..BITS - 1], &a[..BITS - 1])
    }

    /// They have the same bits and are no NaNs, or both are zeros.
    fn equal_doubles(&mut self, a: &Word, b: &Word) -> Option<Bit> {
        let mut either = self.bitwise(a, b, Self::or)?;
        either[BITS - 1] = FALSE;
        let (are_zeros, are_same, is_nan) =
            (self.equal(&either, &constant(0))?, self.equal(a, b)?, self.is_nan(a)?);
        let are_equal = self.choose(is_nan, FALSE, are_same)?;
        self.or(are_zeros, are_equal)
    }

    fn word(&mut self, term: Term) -> Option<Word> {
        let index = term.0 as usize;
        if let Some(known) = self.words[index] {
            return Some(known);
        }
        let word = match self.nodes[index] {
            Node::Word(bits) => constant(bits),
            Node::Truth(holds) => constant(holds.into()),
            Node::Variable(_) => self.unknown()?,
            Node::Apply(op, operands) if op.told() == Told::Truth => {
                let bit = self.apply(op, operands)?[0];
                truth(self.settle(bit, self.supports[index])?)
            }
            Node::Apply(op, operands) => self.apply(op, operands)?,
        };
        Some(*self.words[index].insert(word))
    }

    fn apply(&mut self, op: Op, terms: [Term; 3]) -> Option<Word> {
        use Op::*;
        let mut operands = [self.word(terms[0])?, constant(0), constant(0)];
        match (op, operands[0][0]) {
            (And, FALSE) | (Or, TRUE) => return Some(operands[0]),
            (Ite, TRUE) => return self.word(terms[1]),
            (Ite, FALSE) => return self.word(terms[2]),
            _ => {}
        }
        for index in 1..op.arity() {
            operands[index] = self.word(terms[index])?;
        }
        let count = match self.nodes[terms[1].0 as usize] {
            Node::Word(count) => Some(count.min(64) as usize),
            _ => None,
        };
        let [a, b, c] = &operands;
        let extended = |width: usize| std::array::from_fn(|index| a[index.min(width - 1)]);
        Some(match op {
            Not => truth(self.not(a[0])?),
            And | BitAnd => self.bitwise(a, b, Self::and)?,
            Or | BitOr => self.bitwise(a, b, Self::or)?,
            BitXor => self.bitwise(a, b, Self::xor)?,
            Ite => self.bitwise(b, c, |this, then, otherwise| this.choose(a[0], then, otherwise))?,
            Add => self.sum(a, b, FALSE)?,
            Sub => self.sum(a, b, TRUE)?,
            Equal => truth(self.equal(a, b)?),
            Below => truth(self.below(a, b)?),
            Less => {
                let (mut a, mut b) = (*a, *b);
                std::mem::swap(&mut a[BITS - 1], &mut b[BITS - 1]);
                truth(self.below(&a, &b)?)
            }
            IsNan => truth(self.is_nan(a)?),
            FEqual => truth(self.equal_doubles(a, b)?),
            IsNan32 => truth(self.below(&constant(f32::INFINITY.to_bits().into())[..31], &a[..31])?),
            Extend8 => extended(8),
            Extend16 => extended(16),
            Extend32 => extended(32),
            Shl if let Some(count) = count => {
                std::array::from_fn(|index| index.checked_sub(count).map_or(FALSE, |from| a[from]))
            }
            Shr if let Some(count) = count => {
                std::array::from_fn(|index| a.get(index + count).copied().unwrap_or(FALSE))
            }
            Sar if let Some(count) = count => std::array::from_fn(|index| a[(index + count).min(BITS - 1)]),
            _ if let Some(known) = self.opaque.get(&(op, operands)) => *known,
            _ => {
                let unknown = self.unknown()?;
                let result = if op.told() == Told::Truth { truth(unknown[BITS - 1]) } else { unknown };
                *self.opaque.entry((op, operands)).or_insert(result)
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::terms::Variable;
    use super::*;

    const EDGES: [u64; 12] =
        [0, 1, 3, 31, 64, 0x80, 0x7f80_0001, 1 << 31, 1 << 49, 0x7ff0 << 48, 0xfffe << 48, u64::MAX];

    /// With its variables pinned to values, a formula is true of its own value, and of no other.
    #[test]
    fn each_operation_means_what_it_evaluates_to() {
        let (mut random, mut exact) = (fastrand::Rng::with_seed(1), Vec::new());
        for _ in 0..60 {
            for &op in Op::ALL {
                let takes_truth =
                    |index: usize| matches!((op, index), (Op::Not | Op::And | Op::Or, _) | (Op::Ite, 0));
                let values = [0, 1, 2].map(|index| {
                    let value = random.choice(EDGES).unwrap().wrapping_add(random.u64(..2) * random.u64(..));
                    if takes_truth(index) { value & 1 } else { value }
                });
                let result = op.evaluate(values);
                let mut nodes: Vec<Node> = values.iter().map(|&value| Node::Word(value)).collect();
                nodes.extend((0..3).map(|number| Node::Variable(Variable::Fresh(number))));
                nodes.extend(
                    (0..3).map(|index| Node::Apply(Op::Equal, [Term(index), Term(index + 3), Term(0)])),
                );
                let second = if matches!(op, Op::Shl | Op::Shr | Op::Sar) { Term(1) } else { Term(4) };
                nodes.push(Node::Apply(op, [Term(3), second, Term(5)]));
                let mut is_impossible = |claimed: u64| {
                    nodes.truncate(10);
                    nodes.extend([Node::Word(claimed), Node::Apply(Op::Equal, [Term(9), Term(10), Term(0)])]);
                    has_no_model(&nodes, &[Term(11), Term(8), Term(7), Term(6)])
                };
                assert!(!is_impossible(result), "{op:?} {values:x?}");
                let wrong = result ^ 1 << if op.told() == Told::Truth { 0 } else { random.u32(..64) };
                if is_impossible(wrong) && !exact.contains(&op) {
                    exact.push(op);
                }
            }
        }
        assert_eq!(exact.len(), 21, "{exact:?}");
    }
}
