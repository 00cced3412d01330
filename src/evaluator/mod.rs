//! Runs a graph of any stage.
