"""What every model from `for_inference()` has in common."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any, NoReturn

from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
from hf_syncmt.model.search import Tuning
from hf_syncmt.model.stages import ForcedTokens


class InferenceModel(SyncMTForConditionalGeneration):
    precision: str
    lock: AbstractContextManager[Any] = nullcontext()  # For parts that serve one call at a time.

    def tune(self, margin: float) -> None:
        """Swap in the faster parts. For `margin`, see `beams.Ranking`."""
        self.tuning = Tuning(margin=margin)

    def generate(self, *arguments: Any, **options: Any) -> Any:
        with self.lock:
            return super().generate(*arguments, **options)

    def force_decode(self, *arguments: Any, **options: Any) -> ForcedTokens:
        with self.lock:
            return super().force_decode(*arguments, **options)

    def _only_generates(self, *arguments: Any, **options: Any) -> NoReturn:
        raise SyncMTError("A model from for_inference() only generates; use the model that it was made from.")

    forward = save_pretrained = clone = get_encoder = encode_from = _only_generates

    def for_inference(self, precision: str = "auto", **options: Any) -> "InferenceModel":
        return self if precision in ("auto", self.precision) and not options else self._only_generates()
