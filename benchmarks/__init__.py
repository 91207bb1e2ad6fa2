"""Timings beside other engines. Run each module with `python -m benchmarks.NAME --help`."""
