//! The sorts that each primitive of a rule takes and gives.

use super::term::Sort;
use crate::ir::Prim;
use crate::runtime::Intrinsic;

/// `None` if the theories in `proofs/theory/` do not have the primitive on these operands.
pub fn result_sort(prim: Prim, operands: &[Sort]) -> Option<Sort> {
    use Intrinsic::{Acos, Asin, Atan, Atan2, Ceil, Cos, Exp, Floor, Log, Pow, Round, Sign, Sin, Tan, Trunc};
    use Prim::*;
    use Sort::*;
    Some(match (prim, operands) {
        (Not, [Bool]) | (And | Or, [Bool, Bool]) => Bool,
        (Same, [a, b]) if a == b => Bool,
        (Ite, [Bool, a, b]) if a == b => *a,
        (Add | Sub | Mul | BitAnd | BitOr | BitXor | Shl | Sar | Shr, [I32, I32]) => I32,
        (Add | Sub | Mul | Div | Rem, [I64, I64]) => I64,
        (Less | Below, [I32, I32]) | (Less | ProductFits, [I64, I64]) | (Fits(_), [I64]) => Bool,
        (Clz, [I32]) | (Low, [I64]) | (ToInt32 | Clamp, [F64]) | (IntOf, [Value]) => I32,
        (SignExtend | ZeroExtend, [I32]) | (ToInt64, [F64]) => I64,
        (Whole, [I64, Bool]) | (Widen, [F32]) | (NumberOf, [Value]) => F64,
        (FAdd | FSub | FMul | FDiv, [F32, F32]) | (FNeg | FAbs | FSqrt, [F32]) | (Narrow, [F64]) => F32,
        (FAdd | FSub | FMul | FDiv | FRem | FMin | FMax | Math(Pow | Atan2), [F64, F64]) => F64,
        (FNeg | FAbs | FSqrt | Math(Floor | Ceil | Trunc | Round | Sign), [F64]) => F64,
        (Math(Sin | Cos | Tan | Asin | Acos | Atan | Exp | Log), [F64]) => F64,
        (FLess | FLessOrEqual | FEqual, [F64, F64]) | (IsFloat32, [F64]) | (HasKind(_), [Value]) => Bool,
        (BoxNumber, [F64]) | (BoxBool, [Bool]) => Value,
        _ => return None,
    })
}
