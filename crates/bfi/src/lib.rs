//! Block frequencies from branch probabilities.
