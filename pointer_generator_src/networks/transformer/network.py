"""The encoder and the decoder together."""

from ..base import Network, build_embedding
from .decoder import Decoder
from .encoder import Encoder
from .settings import TransformerSettings


class TransformerNetwork(Network):
    family, Settings = "transformer_pointer_generator", TransformerSettings

    def __init__(self, settings: TransformerSettings, size: int) -> None:
        super().__init__()
        words = size - settings.source_position_markers
        source = target = build_embedding(words, settings.encoder.embed_dim)
        if not settings.share_all_embeddings:
            target = build_embedding(words, settings.decoder.embed_dim)
        self.settings, self.width = settings, settings.decoder.embed_dim
        self.source_lead = int(settings.source_bos)
        self.encoder, self.decoder = Encoder(settings, source), Decoder(settings, target)
