; Floats, in IEEE 754. SMT-LIB has one NaN, and its `=` tells the zeros apart, as `same` does.
(define-sort F32 () (_ FloatingPoint 8 24))
(define-sort F64 () (_ FloatingPoint 11 53))
(define-fun literal.f32 ((bits I32)) F32 ((_ to_fp 8 24) bits))
(define-fun literal.f64 ((bits I64)) F64 ((_ to_fp 11 53) bits))
(define-fun whole.i64 ((x I64) (z Bool)) F64
  (ite (and z (= x (_ bv0 64))) (_ -zero 11 53) ((_ to_fp 11 53) RNE x)))
(define-fun f_add.f32 ((a F32) (b F32)) F32 (fp.add RNE a b))
(define-fun f_sub.f32 ((a F32) (b F32)) F32 (fp.sub RNE a b))
(define-fun f_mul.f32 ((a F32) (b F32)) F32 (fp.mul RNE a b))
(define-fun f_div.f32 ((a F32) (b F32)) F32 (fp.div RNE a b))
(define-fun f_neg.f32 ((a F32)) F32 (fp.neg a))
(define-fun f_abs.f32 ((a F32)) F32 (fp.abs a))
(define-fun f_sqrt.f32 ((a F32)) F32 (fp.sqrt RNE a))
(define-fun f_add.f64 ((a F64) (b F64)) F64 (fp.add RNE a b))
(define-fun f_sub.f64 ((a F64) (b F64)) F64 (fp.sub RNE a b))
(define-fun f_mul.f64 ((a F64) (b F64)) F64 (fp.mul RNE a b))
(define-fun f_div.f64 ((a F64) (b F64)) F64 (fp.div RNE a b))
(define-fun f_neg.f64 ((a F64)) F64 (fp.neg a))
(define-fun f_abs.f64 ((a F64)) F64 (fp.abs a))
(define-fun f_sqrt.f64 ((a F64)) F64 (fp.sqrt RNE a))
(define-fun f_min.f64 ((a F64) (b F64)) F64
  (ite (or (fp.isNaN a) (fp.lt a b) (and (fp.eq a b) (fp.isNegative a))) a b))
(define-fun f_max.f64 ((a F64) (b F64)) F64
  (ite (or (fp.isNaN a) (fp.gt a b) (and (fp.eq a b) (fp.isPositive a))) a b))
(define-fun floor.f64 ((a F64)) F64 (fp.roundToIntegral RTN a))
(define-fun ceil.f64 ((a F64)) F64 (fp.roundToIntegral RTP a))
(define-fun trunc.f64 ((a F64)) F64 (fp.roundToIntegral RTZ a))
; Halves go up: away from zero above it, toward zero below.
(define-fun round.f64 ((a F64)) F64
  (ite (fp.eq (fp.sub RNE a (floor.f64 a)) (literal.f64 #x3fe0000000000000)) (ceil.f64 a) (fp.roundToIntegral RNA a)))
(define-fun sign.f64 ((a F64)) F64
  (ite (or (fp.isNaN a) (fp.isZero a)) a (literal.f64 (ite (fp.isNegative a) #xbff0000000000000 #x3ff0000000000000))))
(define-fun f_less.f64 ((a F64) (b F64)) Bool (fp.lt a b))
(define-fun f_less_or_equal.f64 ((a F64) (b F64)) Bool (fp.leq a b))
(define-fun f_equal.f64 ((a F64) (b F64)) Bool (fp.eq a b))
; From 2^84 on, every double is a multiple of 2^32.
(define-fun to_int32.f64 ((a F64)) I32
  (ite (fp.lt (fp.abs a) (literal.f64 #x4530000000000000)) ((_ extract 31 0) ((_ fp.to_sbv 86) RTZ a)) #x00000000))
(define-fun to_int64.f64 ((a F64)) I64
  (ite (fp.leq (fp.abs a) (literal.f64 #x4340000000000000)) ((_ fp.to_sbv 64) RTZ a) (_ bv0 64)))
(define-fun clamp.f64 ((a F64)) I32
  (ite (fp.gt a (literal.f64 #x406fe00000000000)) #x000000ff
    (ite (fp.gt a (_ +zero 11 53)) ((_ fp.to_sbv 32) RNE a) #x00000000)))
(define-fun narrow.f64 ((a F64)) F32 ((_ to_fp 8 24) RNE a))
(define-fun widen.f32 ((a F32)) F64 ((_ to_fp 11 53) RNE a))
(define-fun is_float32.f64 ((a F64)) Bool (= a (widen.f32 (narrow.f64 a))))
(define-fun has_bits ((d F64) (bits I64)) Bool (= d (literal.f64 bits)))
