//! Tests of native code against the evaluator.
