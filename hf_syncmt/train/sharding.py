"""What FSDP needs of a model that skips some weights, and of searches that differ between processes."""

import copy
import os
from typing import Any

from torch import Tensor, nn
from torch.distributed.checkpoint.state_dict import (
    StateDictOptions,
    get_model_state_dict,
    set_model_state_dict,
)

from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
from hf_syncmt.train.lora import has_adapter


def check_sharding(model: nn.Module, args: Any, is_sharded: bool) -> None:
    """Refuse what FSDP cannot train, and a request for it that Accelerate has quietly dropped."""
    if not is_sharded:
        asked = args.fsdp or os.environ.get("ACCELERATE_USE_FSDP", "").lower() == "true"
        if asked and args.device.type == "cpu":
            raise SyncMTError(
                "FSDP was asked for, but Accelerate can shard a model only over GPUs. "
                "To train on CPUs, launch with ddp.yaml or torchrun."
            )
    elif args.muon:
        raise SyncMTError("Muon needs whole weight matrices, which FSDP splits. Set muon to false.")
    elif has_adapter(model):
        raise SyncMTError("An adapter cannot be trained with FSDP. Launch with ddp.yaml or torchrun.")


def use_every_weight(model: SyncMTForConditionalGeneration) -> None:
    """A batch of lone languages skips the fusion, but all processes must reduce the same gradients."""

    def add_zero(module: nn.Module, inputs: Any, output: Tensor) -> Tensor:
        return output + 0 * sum(weight.flatten()[0] for weight in module.parameters())

    for layer in model.decoder.layers:
        layer.get_submodule("self_attn").register_forward_hook(add_zero)


def gathered(model: SyncMTForConditionalGeneration) -> SyncMTForConditionalGeneration:
    """An unsharded copy. Searching with the shards would hang, as each process stops at its own step."""
    weights: Any = get_model_state_dict(model, options=StateDictOptions(full_state_dict=True))
    whole = SyncMTForConditionalGeneration.from_weights(copy.deepcopy(model.config), weights)
    whole.generation_config = model.generation_config
    return whole


def load_weights(model: SyncMTForConditionalGeneration, whole: SyncMTForConditionalGeneration) -> None:
    """Give `model` the weights of `whole`, whether or not `model` is sharded."""
    set_model_state_dict(model, whole.state_dict(), options=StateDictOptions(full_state_dict=True))
