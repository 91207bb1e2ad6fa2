"""Counting, on any device, what would be slow on a GPU."""

from contextlib import contextmanager
from types import SimpleNamespace

import torch
import torch.nn.functional as F
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

# Each needs a tensor's values on the host, if only for the shape of its result.
_READING_FUNCTIONS = ("tolist", "numpy", "cpu", "__array__")
_READING_OPERATORS = (
    "_local_scalar_dense",
    "nonzero",
    "masked_select",
    "unique",
    "_unique",
    "equal",
)


def _holds(kind, value):
    parts = value if isinstance(value, tuple) else (value,)
    return any(isinstance(part, kind) for part in parts)


class _Functions(TorchFunctionMode):
    def __init__(self, counts):
        super().__init__()
        self.counts = counts

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, kwargs or {}
        # A plain copy to a GPU waits for it too, and indexing by a list makes one.
        copies = name == "new_tensor" or (name in ("tensor", "as_tensor") and "device" in kwargs)
        by_list = name in ("__getitem__", "__setitem__") and _holds(list, args[1])
        if name in _READING_FUNCTIONS or copies or by_list:
            self.counts.waits.append(name)
        if function is F.scaled_dot_product_attention:
            has_mask = len(args) > 3 and args[3] is not None
            self.counts.attentions.append((args[0].shape, args[1].shape, has_mask))
        if function is torch.lstm:
            self.counts.lstms += 1
        return function(*args, **kwargs)


class _Operators(TorchDispatchMode):
    def __init__(self, counts):
        super().__init__()
        self.counts = counts

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        name = operator.__name__
        indices = args[1] if name.startswith(("index.", "index_put")) else ()
        by_mask = any(x is not None and x.dtype == torch.bool for x in indices)
        if name.startswith((*_READING_OPERATORS, "repeat_interleave.Tensor")) or by_mask:
            self.counts.waits.append(name)
        inputs = (x.shape for x in tree_leaves(args) if isinstance(x, torch.Tensor))
        self.counts.shapes.add((name, *inputs))
        return operator(*args, **(kwargs or {}))


@contextmanager
def counting():
    counts = SimpleNamespace(waits=[], attentions=[], lstms=0, shapes=set())
    with _Functions(counts), _Operators(counts):
        yield counts
