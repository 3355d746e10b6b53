"""The model that `AutoModel` loads."""

import copy
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import torch
from torch import Tensor
from transformers import GenerationMixin
from transformers.utils import ModelOutput

from .adapters import merged_weights
from .checkpoint import load_whole, save_code
from .configuration import SyncMTConfig
from .errors import SyncMTError
from .generation import SynchronousGeneration
from .loss import cross_entropy
from .network import IGNORED
from .packing import spread
from .recording import Recorded, RecordedStack, recording
from .source_encoder import SourceEncoder, encoder_output, read_sources


@dataclass
class SyncMTOutput(ModelOutput):
    loss: Tensor | None = None
    logits: Tensor | None = None  # [batch, language, time, vocab], in line with the labels.
    listening: Tensor | None = None  # [layer, batch, language, time, language]: whom each token read.
    # As in Transformers, with a language axis after the batch. See also `SyncMTEncoderOutput`.
    decoder_hidden_states: tuple[Tensor, ...] | None = None
    decoder_attentions: tuple[Tensor, ...] | None = None
    cross_attentions: tuple[Tensor, ...] | None = None
    encoder_last_hidden_state: Tensor | None = None
    encoder_hidden_states: tuple[Tensor, ...] | None = None
    encoder_attentions: tuple[Tensor, ...] | None = None


class SyncMTForConditionalGeneration(SynchronousGeneration, GenerationMixin):
    """Translates a source into many languages at once, the languages reading each other."""

    accepts_loss_kwargs = False  # Or Trainer would take `**unsupported` for an invitation.
    # Importing hf_syncmt sets these. A checkpoint carries only the plain model.
    inference_builder: ClassVar[Callable[..., Any] | None] = None
    publisher: ClassVar[Callable[..., Any] | None] = None

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        tgt_lang: str | Sequence[str] | None = None,
        language_ids: Tensor | None = None,
        synchronous: Tensor | bool = True,
        given: Tensor | None = None,
        row_weights: Tensor | None = None,
        label_smoothing: float = 0.0,
        output_logits: bool | None = None,
        output_listening: bool = False,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        return_dict: bool | None = None,
        encoder_outputs: Any = None,
        **unsupported: Any,
    ) -> Any:
        """Score translations of `input_ids`, [batch, source].

        Args:
            labels: [batch, language, time], without tags, ending with EOS and padded with -100. A language
                that is all padding is missing from its row.
            tgt_lang: The languages of the labels; by default, all that `generate` would write.
            language_ids: [batch, language]: each row's own languages, as indices into `config.codes`.
            synchronous: [batch], or one value: whether a row's languages read each other.
            given: [batch, language]: the translations that the others read whole.
            row_weights: [batch]: the weight of each of a row's tokens in the loss; by default, the mean.
            output_logits: Defaults to true in evaluation mode. The loss never needs them.
            output_listening: Adds each language's share in what a token read.
            output_attentions, output_hidden_states, return_dict: As in Transformers.
            encoder_outputs: What `get_encoder()` returned, in place of `input_ids`.
            unsupported: Must be None, which is what PEFT passes for `inputs_embeds` and the like.

        Returns:
            A `SyncMTOutput`, or its values as a tuple if `return_dict` is false.
        """
        unsupported.pop("use_cache", None)  # Only a search has a cache.
        if names := [name for name, value in unsupported.items() if value is not None]:
            raise SyncMTError(f"forward() does not support {', '.join(names)}.")
        config = self.config
        attentions = config.output_attentions if output_attentions is None else output_attentions
        hidden_states = config.output_hidden_states if output_hidden_states is None else output_hidden_states
        sources = read_sources(self, input_ids, attention_mask, encoder_outputs)
        if labels is None or labels.dim() != 3:
            raise SyncMTError(
                "forward() needs labels as [batch, language, time]; to translate, use generate()."
            )
        if language_ids is None:
            language_ids = self.language_grid(tgt_lang, sources.ids)
        if language_ids.shape != labels.shape[:2]:
            raise SyncMTError(
                f"labels are {list(labels.shape)}, but there are {len(language_ids)} sources "
                f"and {language_ids.shape[1]} target languages."
            )
        real = labels != IGNORED
        present = real.any(dim=-1)
        if not present.any():
            raise SyncMTError("The labels hold nothing but padding.")

        stacks = [self.encoder, self.decoder] if attentions or hidden_states else []
        with recording(*stacks) as recorded:
            encoded = self.encode(sources, language_ids, present)
            inputs = self.decoder_inputs(labels, language_ids)
            masks = self.decoder.teacher_forced_masks(inputs, synchronous, given)
            masks.listening = [] if output_listening else None
            hidden = self.decoder(inputs.embeddings, inputs.times, masks, encoded)
        states = hidden.index_select(0, inputs.predictors)  # In line with `labels[real]`.
        if row_weights is None:
            row_weights = (1 / real.sum()).expand(len(labels))
        weights = row_weights[:, None, None].expand_as(real)[real]
        loss = cross_entropy(
            states, self.output_weight, self.logits_bias, labels[real], weights, label_smoothing
        )

        fields: dict[str, Any] = {}
        if not self.training if output_logits is None else output_logits:
            fields["logits"] = spread(self.logits(states), real)
        if masks.listening:
            fields["listening"] = torch.stack(
                [spread(each[inputs.predictors], real) for each in masks.listening]
            )
        elif output_listening:  # No language read another.
            alone = torch.eye(labels.shape[1], device=labels.device)[:, None] * real[..., None]
            fields["listening"] = alone.expand(config.decoder_layers, *alone.shape)
        if recorded:
            ids = self.source_ids(sources, language_ids, present)
            fields |= self._inner_states(recorded, ids, labels, language_ids, attentions, hidden_states)
        output = SyncMTOutput(loss, **fields)
        return output if (config.return_dict if return_dict is None else return_dict) else output.to_tuple()

    def _inner_states(
        self,
        recorded: Recorded,
        source_ids: Tensor,
        labels: Tensor,
        language_ids: Tensor,
        attentions: bool,
        hidden_states: bool,
    ) -> dict[str, Any]:
        # A position stands where the token that it predicts does: the tag's later tokens, then the labels.
        scored = labels != IGNORED
        tags = (self.tags(language_ids, "decoder").mT[..., 1:] != IGNORED) & scored.any(dim=2, keepdim=True)
        decoder = RecordedStack(self.decoder, recorded, torch.cat([tags, scored], dim=2))
        fields: dict[str, Any] = {"decoder_hidden_states": decoder.hidden_states() if hidden_states else None}
        if attentions:
            source = RecordedStack(self.encoder, recorded, (source_ids != IGNORED).mT)
            fields["decoder_attentions"] = decoder.attentions(causal=True)
            fields["cross_attentions"] = decoder.cross_attentions(source)
        if self.encoder in recorded:
            encoded = encoder_output(self, recorded, source_ids, language_ids, attentions, hidden_states)
            for name in ("last_hidden_state", "hidden_states", "attentions"):
                fields[f"encoder_{name}"] = encoded.get(name)
        return fields

    def get_encoder(self, modality: str | None = None) -> SourceEncoder:
        """The encoder as a module that takes a tokenizer's batch. Its result serves as `encoder_outputs`."""
        return SourceEncoder(self)

    @classmethod
    def from_weights(cls, config: SyncMTConfig, weights: dict[str, Tensor]) -> Self:
        """A model in evaluation mode that uses these very tensors, without first filling its own."""
        with torch.device("meta"):
            model = cls(config)
        model.load_state_dict(weights, assign=True)
        return model.eval()

    def clone(self, kind: "type[SyncMTForConditionalGeneration] | None" = None) -> Any:
        """The same weights under modules and settings of their own, with any PEFT adapters merged in."""
        with torch.device("meta"):
            clone = (kind or SyncMTForConditionalGeneration)(copy.deepcopy(self.config))
        clone.load_state_dict(merged_weights(self, clone.state_dict()), assign=True)
        clone.generation_config = copy.deepcopy(self.generation_config)
        return clone.eval()

    @torch.no_grad()
    def extended(self, config: SyncMTConfig) -> "SyncMTForConditionalGeneration":
        """A copy for a `config` that may add a fusion or tokens. Their weights are new."""
        with torch.device("meta"):
            model = SyncMTForConditionalGeneration(config)
        model.to_empty(device=self.device)
        inherited = self.clone().state_dict()
        for name, weight in model.named_parameters():
            if (own := inherited.get(name)) is None:
                model._init_weights(model.get_submodule(name.rpartition(".")[0]))
            else:
                weight[: len(own)] = own
                weight[len(own) :] = own.mean(dim=0)  # The mean token is neither likely nor odd.
        model.generation_config = copy.deepcopy(self.generation_config)
        return model

    def for_inference(self, precision: str = "auto", device: Any = None, **options: Any) -> Any:
        """A tuned copy that only generates. Without hf_syncmt installed, this model in evaluation mode."""
        if inference_builder := type(self).inference_builder:
            return inference_builder(self, precision, device, **options)
        if precision != "auto" or options:
            raise SyncMTError("Choosing a precision needs the hf-syncmt package: import hf_syncmt first.")
        return self.eval() if device in (None, self.device) else self.to(device).eval()

    @classmethod
    def from_pretrained(cls, name: str | os.PathLike[str], *arguments: Any, **options: Any) -> Any:
        """As in Transformers, but incomplete weights are an error, and so is a split over devices."""
        if options.get("device_map") in ("auto", "balanced", "balanced_low_0"):
            options["device_map"] = "sequential"  # The others split a model even if it fits on one GPU.
        _check_one_device(options.get("device_map"))
        loaded = load_whole(super().from_pretrained, name, *arguments, **options)
        _check_one_device(getattr(loaded[0] if isinstance(loaded, tuple) else loaded, "hf_device_map", None))
        return loaded

    def save_pretrained(
        self, save_directory: str | os.PathLike[str], *arguments: Any, **options: Any
    ) -> None:
        """Also saves the code, so that the folder loads where the package is not installed."""
        save_code(self.config, save_directory)
        super().save_pretrained(save_directory, *arguments, **options)

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """With the package, the tokenizer and a card go along, and a new repository is private."""
        publisher = type(self).publisher
        return publisher(self, repo_id, **options) if publisher else super().push_to_hub(repo_id, **options)


def _check_one_device(device_map: Any) -> None:
    places = sorted({str(place) for place in device_map.values()}) if isinstance(device_map, dict) else []
    if len(places) > 1 or "disk" in (device_map, *places):
        raise SyncMTError(
            f"This device_map puts the model on {' and '.join(places or ['disk'])}, but it must be whole on "
            "one device. Name one, such as device_map='cuda:0', and pass dtype='bfloat16' to save memory."
        )
