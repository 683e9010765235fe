//! Function orders from a weighted call graph: Pettis-Hansen, C3 and CDSort.
