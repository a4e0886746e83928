"""Measures real installations. docs/benchmarks.md has the method and the figures."""
