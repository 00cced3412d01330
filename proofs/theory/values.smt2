; SMT-LIB's remainder is not JavaScript's, so every theory leaves `%` unknown. So it does the uninterpreted
; `Math` functions, which are declared from the table of intrinsics.
(declare-fun f_rem.f64 (F64 F64) F64)

; JavaScript values. Strings with the same contents have the same id, and so do equal BigInts.
(declare-datatypes ((Tagged 0)) ((
  (js_number (number_of.value F64)) (js_false) (js_true) (js_undefined) (js_null)
  (js_string (string_id Int)) (js_object (object_id Int)) (js_cell (cell_id Int))
  (js_hole) (js_uninitialized) (js_constructing) (js_optimized_out)
  (js_symbol (symbol_id Int)) (js_nonzero_bigint (bigint_id Int)) (js_zero_bigint))))
(define-sort Value () Tagged)
(define-fun box_number.f64 ((d F64)) Value (js_number d))
(define-fun box_bool.bool ((b Bool)) Value (ite b js_true js_false))
(define-fun int_of.value ((v Value)) I32 (to_int32.f64 (number_of.value v)))
(define-fun is_whole32 ((d F64)) Bool (= d (whole.i64 (sign_extend.i32 (to_int32.f64 d)) false)))
(define-fun is_number ((v Value)) Bool ((_ is js_number) v))
(define-fun is_int32 ((v Value)) Bool (and (is_number v) (is_whole32 (number_of.value v))))
(define-fun is_double ((v Value)) Bool (and (is_number v) (not (is_whole32 (number_of.value v)))))

; What never changes about a string or an object.
(declare-fun class_of.value (Value) I32)
(declare-fun callee_of.value (Value) I32)
(declare-fun string_length.value (Value) I32)
(declare-fun char_code.value (Value I32) I32)
(declare-fun typed_length.value (Value) I32)
(declare-fun capture_count.value (Value) I32)
(declare-fun capture (Int Value) Value)

; The heap. A read that follows a store is resolved before it gets here, except in typed arrays and
; behind many later stores. Of those the solver knows only that equal reads give equal results.
(declare-sort Memory 0)
(declare-fun store.bool (Memory Value I32 Bool) Memory)
(declare-fun store.i32 (Memory Value I32 I32) Memory)
(declare-fun store.value (Memory Value I32 Value) Memory)
(declare-fun select.bool (Memory Value I32) Bool)
(declare-fun select.i32 (Memory Value I32) I32)
(declare-fun select.value (Memory Value I32) Value)
(declare-fun load_typed.i32 (Int Memory Value I32) I32)
(declare-fun store_typed.i32 (Int Memory Value I32 I32) Memory)
(declare-fun load_typed.f32 (Int Memory Value I32) F32)
(declare-fun store_typed.f32 (Int Memory Value I32 F32) Memory)
(declare-fun load_typed.f64 (Int Memory Value I32) F64)
(declare-fun store_typed.f64 (Int Memory Value I32 F64) Memory)
(declare-fun record (Memory Value) Memory)
(declare-fun allocated (Memory) Value)

; A probe names a term's value in a model: the index of its kind, its id, and its bits.
(define-fun probe_bool ((b Bool) (kind Int) (id Int) (bits I64)) Bool (= kind (ite b 3 2)))
(define-fun probe_i32 ((a I32) (kind Int) (id Int) (bits I64)) Bool (and (= kind 0) (= bits (sign_extend.i32 a))))
(define-fun probe_i64 ((a I64) (kind Int) (id Int) (bits I64)) Bool (and (= kind 0) (= bits a)))
(define-fun probe_f64 ((d F64) (kind Int) (id Int) (bits I64)) Bool
  (ite (is_whole32 d) (probe_i32 (to_int32.f64 d) kind id bits) (and (= kind 1) (has_bits d bits))))
(define-fun probe_f32 ((f F32) (kind Int) (id Int) (bits I64)) Bool (probe_f64 (widen.f32 f) kind id bits))
(define-fun probe_value ((v Value) (kind Int) (id Int) (bits I64)) Bool
  (ite (is_number v) (probe_f64 (number_of.value v) kind id bits)
    (or (and (= kind 2) (= v js_false)) (and (= kind 3) (= v js_true))
        (and (= kind 4) (= v js_undefined)) (and (= kind 5) (= v js_null))
        (and (= kind 6) (= v (js_string id))) (and (= kind 7) (= v (js_object id))) (and (= kind 8) (= v (js_cell id)))
        (and (= kind 9) (= v js_hole)) (and (= kind 10) (= v js_uninitialized))
        (and (= kind 11) (= v js_constructing)) (and (= kind 12) (= v js_optimized_out))
        (and (= kind 13) (= v (js_symbol id))) (and (= kind 14) (= v (js_nonzero_bigint id)))
        (and (= kind 15) (= v js_zero_bigint)))))
