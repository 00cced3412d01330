//! Proves that an optimized graph refines the reference graph.
