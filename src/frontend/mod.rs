//! Turns JavaScript into bytecode.
