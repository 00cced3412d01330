; Products and quotients, bit by bit.
(define-fun mul.i32 ((a I32) (b I32)) I32 (bvmul a b))
(define-fun mul.i64 ((a I64) (b I64)) I64 (bvmul a b))
(define-fun div.i64 ((a I64) (b I64)) I64 (ite (= b (_ bv0 64)) b (bvsdiv a b)))
(define-fun rem.i64 ((a I64) (b I64)) I64 (ite (= b (_ bv0 64)) b (bvsrem a b)))
(define-fun product_fits.i64 ((a I64) (b I64)) Bool
  (let ((product (bvmul ((_ sign_extend 64) a) ((_ sign_extend 64) b))) (limit (_ bv9007199254740992 128)))
    (and (bvsle (bvneg limit) product) (bvsle product limit))))
