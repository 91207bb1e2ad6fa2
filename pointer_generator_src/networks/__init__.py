"""The networks, as plain torch modules. `models` makes fairseq's models of them."""

from .base import Network
from .lstm.network import LSTMNetwork
from .rewriter.network import RewriterNetwork
from .transformer.network import TransformerNetwork

FAMILIES: dict[str, type[Network]] = {
    network.family: network for network in (TransformerNetwork, LSTMNetwork, RewriterNetwork)
}
