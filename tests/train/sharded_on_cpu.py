"""`syncmt` under FSDP on CPU processes. PyTorch can shard there, but Accelerate offers it only on GPUs."""

import os
from pathlib import Path

import yaml
from accelerate.state import AcceleratorState, PartialState
from accelerate.utils import DistributedType

from hf_syncmt.cli.main import main

shipped = yaml.safe_load((Path(__file__).parents[2] / "training/accelerate/fsdp.yaml").read_text())
settings = {name.upper(): str(value) for name, value in shipped["fsdp_config"].items()}
settings["FSDP_TRANSFORMER_CLS_TO_WRAP"] = settings.pop("FSDP_TRANSFORMER_LAYER_CLS_TO_WRAP")
os.environ |= settings | {"ACCELERATE_USE_FSDP": "true"}
initialise = AcceleratorState.__init__


def initialise_sharded(state, *arguments, fsdp_plugin=None, **options):
    initialise(state, *arguments, **options)
    if fsdp_plugin is not None:
        state.distributed_type = PartialState().distributed_type = DistributedType.FSDP
        state.fsdp_plugin = fsdp_plugin


AcceleratorState.__init__ = initialise_sharded
main()
