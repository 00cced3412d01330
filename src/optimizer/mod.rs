//! The optimizing compiler: the graph builder and the passes.
