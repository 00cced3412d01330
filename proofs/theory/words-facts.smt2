; All that a proof of machine code knows of an opaque operation. Each use of `w_NAME` brings in `facts.NAME` of the
; same operands. `phidelity prove` checks each, as `x64.NAME`.

; Products. These are proved over the integers.
(define-fun facts.mul ((a I64) (b I64)) Bool
  (and (= (w_mul a b) (w_mul b a)) (=> (= b zero) (= (w_mul a b) zero)) (=> (= a zero) (= (w_mul a b) zero))
    (=> (= b minus_one) (= (w_mul a b) (negated a))) (=> (= a minus_one) (= (w_mul a b) (negated b)))))
(define-fun facts.div ((a I64) (b I64)) Bool
  (let ((q (w_div a b)) (r (w_rem a b)))
    (=> (and (is_int32 a) (is_int32 b))
      (ite (= b zero) (and (= q zero) (= r zero))
        (and (is_int32 r) (= (plus (w_mul q b) r) a) (= (plus (w_mul q (negated b)) a) r)
          (= (w_div a (negated b)) (negated q)) (= (w_rem a (negated b)) r)
          (=> (= b minus_one) (and (= q (negated a)) (= r zero)))
          (=> (distinct b minus_one) (is_int32 q)))))))
(define-fun facts.rem ((a I64) (b I64)) Bool (facts.div a b))

; Floats.
(define-fun facts.from_int ((a I64)) Bool
  (let ((d (w_from_int a)))
    (and (not (is_nan d)) (distinct d #x8000000000000000) (= (= a zero) (= d zero))
      (=> (is_int32 a) (= (w_chop32 d) (low32 a))))))
(define-fun facts.chop32 ((a I64)) Bool (= (w_chop32 a) (low32 (w_chop32 a))))
(define-fun facts.wrap ((a I64)) Bool
  (=> (distinct (w_chop64 a) #x8000000000000000) (= (w_wrap a) (low32 (w_chop64 a)))))
(define-fun facts.clamp ((a I64)) Bool
  (let ((positive (ite (f_less zero a) a zero)))
    (= (w_clamp a) (w_chop32 (w_nearest (ite (f_less positive #x406fe00000000000) positive #x406fe00000000000))))))
(define-fun facts.narrow ((a I64)) Bool
  (and (= (is_nan32 (w_narrow a)) (is_nan a)) (= (w_narrow a) (low32 (w_narrow a)))))
(define-fun facts.widen ((a I64)) Bool
  (and (= (is_nan (w_widen a)) (is_nan32 a)) (= (w_widen zero) zero)
    (=> (not (is_nan32 a)) (= (w_narrow (w_widen a)) (low32 a)))))
(define-fun facts.nearest ((a I64)) Bool (= (is_nan (w_nearest a)) (is_nan a)))
(define-fun facts.f_add ((a I64) (b I64)) Bool (=> (not (are_ordered a b)) (is_nan (w_f_add a b))))
(define-fun facts.f_sub ((a I64) (b I64)) Bool (=> (not (are_ordered a b)) (is_nan (w_f_sub a b))))
; The ceiling, less one if that is more than a half too high.
(define-fun facts.round ((a I64)) Bool
  (let ((up (w_ceil a)))
    (let ((half_down (w_f_sub up #x3fe0000000000000)))
      (and (= (is_nan up) (is_nan a)) (= (is_nan (w_round a)) (is_nan a))
        (= (w_round a) (w_f_sub up (ite (or (f_less half_down a) (f_equal half_down a)) zero #x3ff0000000000000)))))))
