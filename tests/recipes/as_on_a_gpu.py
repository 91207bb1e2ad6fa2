"""Python, but a `start_fairseq.py train` goes as it would on GPUs.

It has their strategy and their backend, and its memory runs out past MOST_TOKENS in a batch.
"""

import os
import runpy
import sys

if not any(argument.endswith("start_fairseq.py") for argument in sys.argv):
    os.execv(sys.executable, [sys.executable, *sys.argv[1:]])

import torch
from torch.nn.parallel import DistributedDataParallel


def on_the_cpu(
    self, *args, device_ids, output_device, start=DistributedDataParallel.__init__, **more
):
    """fairseq always names a device, which torch refuses for a model on the CPU."""
    print("training over pytorch_ddp", flush=True)
    start(self, *args, **more)


def allocate(module, inputs):
    is_encoder = module.training and type(module).__name__ == "Encoder"
    if is_encoder and inputs[0].numel() > float(os.environ.get("MOST_TOKENS", "inf")):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")


DistributedDataParallel.__init__ = on_the_cpu
torch.nn.modules.module.register_module_forward_pre_hook(allocate)
os.environ["PGSUM_STRATEGY"] = "padded"
sys.argv = [each.replace("legacy_ddp", "pytorch_ddp") for each in sys.argv[1:] if each != "-u"]
runpy.run_path(sys.argv[0], run_name="__main__")
