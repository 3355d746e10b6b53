"""Choosing the device to translate on."""

import torch

from .errors import SyncMTError, first_line


def usable_device(name: str | int | torch.device | None) -> torch.device:
    """The device that `name` means, as for a Transformers pipeline. None is a GPU if there is one."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if isinstance(name, int) and (name < 0 or accelerator is None):
        name = "cpu"
    try:
        return torch.empty(0, device=(accelerator or "cpu") if name is None else name).device
    except (RuntimeError, AssertionError) as error:  # A build without CUDA asserts.
        raise SyncMTError(f"The device {name} cannot be used: {first_line(error)}") from error
