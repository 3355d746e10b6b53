"""What every model from `for_inference()` has in common."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any, NoReturn

import torch

from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
from hf_syncmt.model.stages import ForcedTokens

DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32}


class InferenceModel(SyncMTForConditionalGeneration):
    precision: str
    lock: AbstractContextManager[Any] = nullcontext()  # For parts that serve one call at a time.

    def prepare_weights(self, device: torch.device) -> None:
        """Replace the weights, which until now are the original's, with copies that are ready to run."""
        for weight in self.parameters():
            weight.data = weight.to(device, DTYPES[self.precision], copy=True)

    def generate(self, *arguments: Any, **options: Any) -> Any:
        with self.lock:
            return super().generate(*arguments, **options)

    def force_decode(self, *arguments: Any, **options: Any) -> ForcedTokens:
        with self.lock:
            return super().force_decode(*arguments, **options)

    def _only_generates(self, *arguments: Any, **options: Any) -> NoReturn:
        raise SyncMTError("A model from for_inference() only generates; use the model that it was made from.")

    forward = save_pretrained = clone = get_encoder = reused_states = _only_generates

    def for_inference(self, precision: str = "auto", device: Any = None, **options: Any) -> "InferenceModel":
        unchanged = precision in ("auto", self.precision) and device in (None, self.device) and not options
        return self if unchanged else self._only_generates()
