import logging

from hypothesis import settings

# Before fairseq is imported: one of its modules would otherwise turn on debug logging for all.
logging.basicConfig(level=logging.WARNING)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=150, database=None
)
settings.load_profile("seeded")
