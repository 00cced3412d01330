//! Turns a finished graph into x86-64 code.
