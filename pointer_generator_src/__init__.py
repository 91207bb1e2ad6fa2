"""Pointer-generator summarization for fairseq.

This module stays free of torch so that the text scripts start at once. Given ``--user-dir``,
fairseq imports the ``models`` folder itself, and that registers the architectures.
"""
