"""Timings beside other engines. Run `python -m benchmarks --help` in the checkout."""
