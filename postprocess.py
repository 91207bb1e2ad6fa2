#!/usr/bin/env python3
"""Run with --help for the flags; docs/text-scripts.md describes the formats."""

from pointer_generator_src.text.postprocess import main

if __name__ == "__main__":
    main()
