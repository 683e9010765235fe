//! Statistics, tables and charts from layoutlab's results.
