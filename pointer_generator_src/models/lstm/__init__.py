"""The LSTM pointer-generator of See, Liu and Manning (2017)."""

from .model import LSTMPointerGenerator

__all__ = ["LSTMPointerGenerator"]
