"""The bookkeeping that the bash recipes call. It starts without torch."""
