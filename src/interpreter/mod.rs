//! Runs bytecode, records profiles, and resumes from a frame state.
