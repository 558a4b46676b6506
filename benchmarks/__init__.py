"""Benchmarks. `python -m benchmarks --help` lists them; docs/performance.md gives the method."""
