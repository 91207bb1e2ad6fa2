"""The Transformer pointer-generator (Enarvi et al. 2020).

Submodules have the names and the order of fairseq's Transformer. Checkpoints depend on the names,
and the optimizer state inside them on the order.
"""
