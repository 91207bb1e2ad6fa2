"""The LSTM pointer-generator of See, Liu and Manning (2017)."""
