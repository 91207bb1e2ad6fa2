"""The page and the HTTP API. Only `page` works without the `serve` extra."""
