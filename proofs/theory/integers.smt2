; Integers. A function's name ends with the sort of its first operand.
(define-sort I32 () (_ BitVec 32))
(define-sort I64 () (_ BitVec 64))
(define-fun add.i32 ((a I32) (b I32)) I32 (bvadd a b))
(define-fun add.i64 ((a I64) (b I64)) I64 (bvadd a b))
(define-fun sub.i32 ((a I32) (b I32)) I32 (bvsub a b))
(define-fun sub.i64 ((a I64) (b I64)) I64 (bvsub a b))
(define-fun less.i32 ((a I32) (b I32)) Bool (bvslt a b))
(define-fun less.i64 ((a I64) (b I64)) Bool (bvslt a b))
(define-fun below.i32 ((a I32) (b I32)) Bool (bvult a b))
(define-fun bit_and.i32 ((a I32) (b I32)) I32 (bvand a b))
(define-fun bit_or.i32 ((a I32) (b I32)) I32 (bvor a b))
(define-fun bit_xor.i32 ((a I32) (b I32)) I32 (bvxor a b))
(define-fun shl.i32 ((a I32) (b I32)) I32 (bvshl a (bvand b #x0000001f)))
(define-fun sar.i32 ((a I32) (b I32)) I32 (bvashr a (bvand b #x0000001f)))
(define-fun shr.i32 ((a I32) (b I32)) I32 (bvlshr a (bvand b #x0000001f)))
(define-fun sign_extend.i32 ((a I32)) I64 ((_ sign_extend 32) a))
(define-fun zero_extend.i32 ((a I32)) I64 ((_ zero_extend 32) a))
(define-fun low.i64 ((a I64)) I32 ((_ extract 31 0) a))
; The step, if that many more leading bits of `a` are zero after the first `count`.
(define-fun more_zeros ((a I32) (count I32) (step I32)) I32
  (ite (= (bvlshr a (bvsub #x00000020 (bvadd count step))) #x00000000) (bvadd count step) count))
(define-fun clz.i32 ((a I32)) I32
  (ite (= a #x00000000) #x00000020
    (more_zeros a (more_zeros a (more_zeros a (more_zeros a (more_zeros a #x00000000
      #x00000010) #x00000008) #x00000004) #x00000002) #x00000001)))
