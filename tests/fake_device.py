"""An accelerator that is not there: tensors compute on the CPU, but refuse to mix with the CPU's own.

PyTorch's FakeTensor has no values, and packing and searching depend on them.
"""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

DEVICE = torch.device("mps")
INDEXING = {"__getitem__", "__setitem__"}  # The indices may be on the CPU.
CROSSING = {"copy_", "__set__", "_has_compatible_shallow_copy_type", "expand_as", "view_as", "_parse_to"}


def is_away(tensor):
    return getattr(tensor.untyped_storage(), "away", False)


def tensors_in(*values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, Tensor)]


def send_away(result):
    for tensor in tensors_in(result):
        tensor.untyped_storage().away = True
    return result


class FakeDevice(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), function.__name__
        inputs = tensors_in(args, kwargs)
        if any(tensor.is_meta for tensor in inputs) or name in CROSSING:
            return function(*args, **kwargs)
        away = any(map(is_away, inputs))
        if name == "__get__" and away:
            facts = {"device": DEVICE, "is_cpu": False}
            if (attribute := function.__self__.__name__) in facts:
                return facts[attribute]
        if name in ("to", "cpu"):
            return self.move(name, *args, **kwargs)
        if name in ("numpy", "__array__") and away:
            raise TypeError("A tensor on the device cannot be read as an array.")
        if name in INDEXING:
            inputs = [args[0], *tensors_in(args[2:])] if is_away(args[0]) else inputs
        if away and any(tensor.dim() and not is_away(tensor) for tensor in inputs):
            raise RuntimeError(f"{name} got tensors on the device and on the CPU.")
        if kwargs.get("device") is not None and str(kwargs["device"]) != "meta":
            away, kwargs["device"] = torch.device(kwargs["device"]).type == DEVICE.type, "cpu"
            result = function(*args, **kwargs)
            result = result.clone() if name in ("as_tensor", "from_numpy") else result
        else:
            result = function(*args, **kwargs)
        return send_away(result) if away else result

    def move(self, name, tensor, *args, copy=False, **kwargs):
        away, dtype = False, None
        if name == "to":
            device, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
            like = args[0] if args and isinstance(args[0], Tensor) else tensor
            away = is_away(like) if device is None or like is not tensor else device.type == DEVICE.type
        moved = tensor.to(dtype or tensor.dtype, copy=copy or away != is_away(tensor))
        return send_away(moved) if away else moved
