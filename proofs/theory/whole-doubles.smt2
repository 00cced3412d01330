; The axioms of the method `integers`: arithmetic on doubles that are integers, with no bits in it.
; The validator never uses this theory. Each definition states a fact of IEEE 754 (rounding to nearest)
; or of ECMAScript, and whatever is only declared may be anything, so real doubles are a model of it.

; Machine integers are mathematical ones that wrap.
(define-sort I32 () Int)
(define-sort I64 () Int)
(define-fun within ((n Int) (half Int)) Bool (and (<= (- half) n) (< n half)))
(define-fun wrap ((n Int) (half Int)) Int (ite (within n half) n (- (mod (+ n half) (* 2 half)) half)))
(define-fun wrap64 ((n Int)) I64 (wrap n 9223372036854775808))
(define-fun low.i64 ((n Int)) I32 (wrap n 2147483648))
(define-fun sign_extend.i32 ((a I32)) I64 a)
(define-fun zero_extend.i32 ((a I32)) I64 (mod a 4294967296))
(define-fun less.i32 ((a I32) (b I32)) Bool (< a b))
(define-fun less.i64 ((a I64) (b I64)) Bool (< a b))
(define-fun add.i64 ((a I64) (b I64)) I64 (wrap64 (+ a b)))
(define-fun sub.i64 ((a I64) (b I64)) I64 (wrap64 (- a b)))
(define-fun mul.i32 ((a I32) (b I32)) I32 (low.i64 (* a b)))
(define-fun mul.i64 ((a I64) (b I64)) I64 (wrap64 (* a b)))
(define-fun toward_zero ((a Int) (b Int)) Int (ite (< a 0) (- (div (- a) b)) (div a b)))
(define-fun div.i64 ((a I64) (b I64)) I64 (ite (= b 0) 0 (wrap64 (toward_zero a b))))
(define-fun rem.i64 ((a I64) (b I64)) I64 (ite (= b 0) 0 (ite (< a 0) (- (mod (- a) b)) (mod a b))))
(define-fun is_exact ((n Int)) Bool (<= (- 9007199254740992) n 9007199254740992))
(define-fun product_fits.i64 ((a I64) (b I64)) Bool (is_exact (* a b)))

; A double is an integer with a sign, or something else: a fraction, an infinity or NaN.
(declare-datatypes ((F64 0)) (((integer (value Int) (is_minus_zero Bool)) (other (identity Int)))))
(define-fun is_integer ((a F64)) Bool ((_ is integer) a))
(define-fun are_integers ((a F64) (b F64)) Bool (and (is_integer a) (is_integer b)))
(define-fun sign_bit ((a F64)) Bool (or (< (value a) 0) (is_minus_zero a)))
(define-fun signed ((n Int) (minus_if_zero Bool)) F64 (integer n (and (= n 0) minus_if_zero)))

; Axiom 1. Every integer within 2^53 of zero is a double, so rounding leaves it alone.
(declare-fun inexact (Int) F64)
(define-fun rounded ((n Int) (minus_if_zero Bool)) F64 (ite (is_exact n) (signed n minus_if_zero) (inexact n)))

; Axiom 2. The double nearest to a 64-bit integer is an integer.
(declare-fun nearest (Int) Int)
(define-fun whole.i64 ((x I64) (z Bool)) F64 (ite (is_exact x) (signed x z) (integer (nearest x) false)))

; What an operation, by its number, gives for operands of which nothing is said here.
(declare-fun some_double (Int F64 F64) F64)
(declare-fun some_truth (Int F64 F64) Bool)
(declare-fun some_integer (Int F64) Int)

; Axiom 3. An operation gives its exact result, rounded. A zero sum is -0 only if both operands are
; negative, `a - b` is `a + -b`, and a product or quotient is negative if just one operand is.
(define-fun f_neg.f64 ((a F64)) F64 (ite (is_integer a) (signed (- (value a)) (not (sign_bit a))) (some_double 0 a a)))
(define-fun f_abs.f64 ((a F64)) F64 (ite (is_integer a) (signed (abs (value a)) false) (some_double 1 a a)))
(define-fun f_add.f64 ((a F64) (b F64)) F64
  (ite (are_integers a b) (rounded (+ (value a) (value b)) (and (sign_bit a) (sign_bit b))) (some_double 2 a b)))
(define-fun f_sub.f64 ((a F64) (b F64)) F64 (f_add.f64 a (f_neg.f64 b)))
(define-fun f_mul.f64 ((a F64) (b F64)) F64
  (ite (are_integers a b) (rounded (* (value a) (value b)) (xor (sign_bit a) (sign_bit b))) (some_double 3 a b)))

; Axiom 4. A quotient that is no integer is rounded to one side of it or the other, but not past an integer, and
; by at most one part in 2^53. An infinity or NaN, which is what division by 0 gives, truncates to 0. Each
; `checked` is `result` in real arithmetic: its other case only spares the axiom a quantifier.
(define-fun truncated ((a F64)) Int (ite (is_integer a) (value a) (some_integer 0 a)))
(define-fun may_be_truncated_quotient ((t Int) (a Int) (b Int)) Bool
  (ite (= b 0) (= t 0)
    (let ((size (ite (xor (< a 0) (< b 0)) (- t) t)))
      (and (>= size (div (abs a) (abs b)))
           (<= (* size (abs b) 9007199254740992) (* (abs a) 9007199254740993))))))
(define-fun checked ((result F64) (is_as_said Bool) (fallback Int)) F64 (ite is_as_said result (integer fallback false)))
(define-fun are_exact ((a F64) (b F64)) Bool (and (are_integers a b) (is_exact (value a)) (is_exact (value b))))
(define-fun f_div.f64 ((a F64) (b F64)) F64
  (ite (and (are_integers a b) (distinct (value b) 0) (= (rem.i64 (value a) (value b)) 0))
    (rounded (toward_zero (value a) (value b)) (xor (sign_bit a) (sign_bit b)))
    (checked (some_double 4 a b)
      (=> (are_exact a b) (may_be_truncated_quotient (truncated (some_double 4 a b)) (value a) (value b)))
      (div.i64 (value a) (value b)))))

; Axiom 5. ECMAScript's `%` is the exact remainder of the truncated quotient, with the dividend's sign. By 0 it
; is NaN.
(define-fun f_rem.f64 ((a F64) (b F64)) F64
  (ite (and (are_integers a b) (distinct (value b) 0))
    (rounded (rem.i64 (value a) (value b)) (sign_bit a))
    (checked (some_double 5 a b) (=> (are_integers a b) (= (truncated (some_double 5 a b)) 0)) 0)))

; Axiom 6. Comparisons are by value. Only `Math.min` and `Math.max` put -0 below 0.
(define-fun f_less.f64 ((a F64) (b F64)) Bool (ite (are_integers a b) (< (value a) (value b)) (some_truth 0 a b)))
(define-fun f_less_or_equal.f64 ((a F64) (b F64)) Bool
  (ite (are_integers a b) (<= (value a) (value b)) (some_truth 1 a b)))
(define-fun f_equal.f64 ((a F64) (b F64)) Bool (ite (are_integers a b) (= (value a) (value b)) (some_truth 2 a b)))
(define-fun is_first ((a F64) (b F64)) Bool (or (< (value a) (value b)) (and (= (value a) (value b)) (sign_bit a))))
(define-fun f_min.f64 ((a F64) (b F64)) F64 (ite (are_integers a b) (ite (is_first a b) a b) (some_double 6 a b)))
(define-fun f_max.f64 ((a F64) (b F64)) F64 (ite (are_integers a b) (ite (is_first a b) b a) (some_double 7 a b)))

; Axiom 7. Rounding to an integer leaves an integer alone, and ToInt32 reduces it modulo 2^32.
(define-fun floor.f64 ((a F64)) F64 (ite (is_integer a) a (some_double 8 a a)))
(define-fun ceil.f64 ((a F64)) F64 (ite (is_integer a) a (some_double 9 a a)))
(define-fun trunc.f64 ((a F64)) F64 (ite (is_integer a) a (some_double 10 a a)))
(define-fun round.f64 ((a F64)) F64 (ite (is_integer a) a (some_double 11 a a)))
(define-fun to_int32.f64 ((a F64)) I32 (low.i64 (truncated a)))
(define-fun to_int64.f64 ((a F64)) I64 (ite (is_integer a) (ite (is_exact (value a)) (value a) 0) (some_integer 1 a)))
