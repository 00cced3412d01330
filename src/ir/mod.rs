//! The graph that both compilers build.
