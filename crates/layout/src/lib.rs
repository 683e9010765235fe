//! Function-ordering strategies and their cost models.
