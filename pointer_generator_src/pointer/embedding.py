"""An embedding whose table ends where the position markers begin."""

from torch import Tensor, nn


class Embedding(nn.Embedding):
    """Ids past the table are markers, and all of them share the vector of unk."""

    def __init__(self, words: int, width: int, pad: int, unk: int) -> None:
        super().__init__(words, width, padding_idx=pad)
        self.unk = unk

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=self.embedding_dim**-0.5)
        self._fill_padding_idx_with_zero()

    def forward(self, tokens: Tensor) -> Tensor:
        return super().forward(tokens.masked_fill(tokens >= self.num_embeddings, self.unk))
