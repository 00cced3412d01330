; Products and quotients, as unknown functions.
(declare-fun mul.i32 (I32 I32) I32)
(declare-fun mul.i64 (I64 I64) I64)
(declare-fun div.i64 (I64 I64) I64)
(declare-fun rem.i64 (I64 I64) I64)
(declare-fun product_fits.i64 (I64 I64) Bool)
