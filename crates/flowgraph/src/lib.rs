//! A control-flow graph, as the inference crates take it.
