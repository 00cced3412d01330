//! The few rewrites that make the usual goal true as it is built, and give each address one form.
//! Under `--certify` the solver confirms each use.

use super::terms::{LOW32, Node, Op, Term, Terms, Told};

impl Terms {
    pub(super) fn simplify(&self, op: Op, [a, b, c]: [Term; 3]) -> Option<Term> {
        let (left, right) = (self.constant(a), self.constant(b));
        if let (Some(left), Some(right), Some(third)) = (left, right, self.constant(c))
            && op.told() != Told::Float
        {
            let value = op.evaluate([left, right, third]);
            return Some(if op.told() == Told::Truth { self.truth(value != 0) } else { self.word(value) });
        }
        let is_commutative = matches!(
            op,
            Op::And
                | Op::Or
                | Op::Equal
                | Op::Add
                | Op::BitAnd
                | Op::BitOr
                | Op::BitXor
                | Op::Mul
                | Op::FEqual
        );
        if is_commutative && right.is_none() && (left.is_some() || b < a) {
            return Some(self.apply(op, &[b, a]));
        }
        Some(match (op, right) {
            (Op::Not, _) => self.operands_of(a, Op::Not)?[0],
            (Op::And, Some(1)) | (Op::Or, Some(0)) => a,
            (Op::And | Op::Or, Some(_)) => b,
            (Op::And | Op::Or | Op::BitAnd | Op::BitOr, _) if a == b => a,
            (Op::Equal, _) if a == b => self.truth(true),
            (Op::Equal, Some(_)) => {
                let [condition, then, otherwise] = self.operands_of(a, Op::Ite)?;
                self.constant(otherwise).filter(|_| then == b).map(|_| condition)?
            }
            (Op::Sub | Op::BitXor, _) if a == b => self.word(0),
            (Op::Ite, _) if b == c || left == Some(1) => b,
            (Op::Ite, _) if left == Some(0) => c,
            (Op::Add | Op::BitOr | Op::BitXor | Op::Shl | Op::Shr | Op::Sar, Some(0)) => a,
            (Op::Add, _) => return self.gather_constants(a, b),
            (Op::Sub, Some(right)) => self.add(a, right.wrapping_neg()),
            (Op::BitAnd, Some(mask)) => return self.simplify_mask(a, mask),
            (Op::Extend32, _) if self.without_high_half(a) != a => self.extend32(self.without_high_half(a)),
            (Op::Mul | Op::Div | Op::Rem, Some(0)) => b,
            (Op::Mul | Op::Div | Op::Rem, Some(right)) => return self.by_power_of_two(op, a, right as i64),
            _ => return None,
        })
    }

    pub(super) fn operands_of(&self, term: Term, wanted: Op) -> Option<[Term; 3]> {
        match self.node(term) {
            Node::Apply(op, operands) if op == wanted => Some(operands),
            _ => None,
        }
    }

    /// A sum has one constant, which comes last.
    fn gather_constants(&self, a: Term, b: Term) -> Option<Term> {
        match (self.split(a), self.split(b)) {
            ((Some(a), first @ 1..), (None, second)) => Some(self.add(a, first.wrapping_add(second))),
            ((Some(a), first), (Some(b), second)) if first != 0 || second != 0 => {
                Some(self.add(self.add(a, b), first.wrapping_add(second)))
            }
            _ => None,
        }
    }

    fn simplify_mask(&self, word: Term, mask: u64) -> Option<Term> {
        let has_mask = |term: Term| {
            self.operands_of(term, Op::BitAnd).is_some_and(|[_, own, _]| self.constant(own) == Some(mask))
        };
        Some(match self.node(word) {
            _ if mask == u64::MAX => word,
            _ if mask == 0 => self.word(0),
            Node::Apply(Op::BitAnd, [inner, own, _]) => self.bit_and(inner, mask & self.constant(own)?),
            Node::Apply(Op::Extend32, [inner, ..]) if mask <= LOW32 => self.bit_and(inner, mask),
            // As when the stack is aligned.
            Node::Apply(Op::Add, [base, offset, _])
                if mask.wrapping_neg().is_power_of_two() && has_mask(base) =>
            {
                self.add(base, self.constant(offset)? & mask)
            }
            Node::Apply(op @ (Op::Add | Op::Sub), [a, b, _]) if mask == LOW32 => {
                let bare = [self.without_high_half(a), self.without_high_half(b)];
                if bare == [a, b] {
                    return None;
                }
                self.low32(self.apply(op, &bare))
            }
            _ => return None,
        })
    }

    /// A simpler term with the same low half.
    fn without_high_half(&self, word: Term) -> Term {
        match self.node(word) {
            Node::Word(bits) => self.word(bits & LOW32),
            Node::Apply(Op::Extend32, [inner, ..]) => inner,
            Node::Apply(Op::Add, [inner, tag, _])
                if self.constant(tag).is_some_and(|tag| tag & LOW32 == 0) =>
            {
                inner
            }
            Node::Apply(Op::BitAnd, [inner, mask, _]) if self.constant(mask) == Some(LOW32) => inner,
            _ => word,
        }
    }

    fn by_power_of_two(&self, op: Op, a: Term, b: i64) -> Option<Term> {
        let size = Some(b.unsigned_abs()).filter(|size| size.is_power_of_two())?;
        let on_magnitude = |magnitude: Term| match op {
            Op::Div => self.shr(magnitude, u64::from(size.ilog2())),
            _ => self.bit_and(magnitude, size - 1),
        };
        let result = match op {
            Op::Mul => self.shl(a, u64::from(size.ilog2())),
            _ => self.ite(self.less(a, 0), self.sub(0, on_magnitude(self.sub(0, a))), on_magnitude(a)),
        };
        Some(if b < 0 && op != Op::Rem { self.sub(0, result) } else { result })
    }
}
