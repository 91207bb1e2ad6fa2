"""Where the user's cache is."""

import os
from pathlib import Path


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("PGSUM_CACHE") or user_cache_path("pgsum"))
