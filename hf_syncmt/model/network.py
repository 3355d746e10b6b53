"""The network: embeddings, encoder and decoder, from token ids to hidden states and logits."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers import initialization as init

from .adapters import weight_of
from .configuration import SyncMTConfig
from .decoder import Decoder, DecoderInputs, EncoderStates
from .encoder import Encoder
from .errors import SyncMTError
from .packing import Packing, close_gaps, packed_indices, pad_rows

IGNORED = -100  # The label of padding, as everywhere in Transformers.


class Sources(NamedTuple):
    ids: Tensor  # [batch, source], without tags and padded with IGNORED.
    encoder_outputs: Any  # What `get_encoder()` returned for them, if the caller passed that.


class SyncMTNetwork(PreTrainedModel):
    config_class = SyncMTConfig
    config: SyncMTConfig
    supports_gradient_checkpointing = True
    _no_split_modules = ["EncoderLayer", "DecoderLayer"]  # noqa: RUF012
    _supports_sdpa = True

    def __init__(self, config: SyncMTConfig) -> None:
        config.check()  # `from_pretrained(..., fusion=...)` changes a config after it was built.
        super().__init__(config)
        # A tied table exists once, under one name, so there is nothing to tie again after loading.
        self.embedding = nn.Embedding(config.vocab_size, config.d_model)
        self.target_embedding: nn.Embedding | None = None
        if not config.share_encoder_decoder_embeddings:
            self.target_embedding = nn.Embedding(config.target_vocab_size, config.d_model)
        self.lm_head: nn.Module | None = None
        if not config.tie_word_embeddings:
            self.lm_head = nn.Linear(config.d_model, config.target_vocab_size, bias=False)
        self.logits_bias = nn.Parameter(torch.empty(config.target_vocab_size)) if config.logits_bias else None
        self.encoder = Encoder(config)
        self.decoder = Decoder(config)
        for name, module in self.named_modules():
            module.role = name.rpartition(".")[2]
        self.post_init()

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear):
            # A fusion starts out passing the language's own reading through unchanged.
            role = getattr(module, "role", None)  # A layer that Transformers makes has none.
            if role == "fusion_v":
                init.eye_(module.weight)
            elif role in ("fusion_q", "partner_q", "partner_out"):
                init.zeros_(module.weight)
            else:
                init.normal_(module.weight, std=(2 * module.in_features) ** -0.5)
        elif isinstance(module, nn.Embedding):
            init.normal_(module.weight, std=self.config.d_model**-0.5)
        elif isinstance(module, nn.LayerNorm | nn.RMSNorm):
            init.ones_(module.weight)
        for name in ("bias", "logits_bias"):
            if isinstance(bias := getattr(module, name, None), nn.Parameter):
                init.zeros_(bias)

    def get_input_embeddings(self) -> nn.Embedding:
        return self.embedding

    def set_input_embeddings(self, embedding: nn.Embedding) -> None:
        self.embedding = embedding

    def resize_token_embeddings(
        self, new_num_tokens: int | None = None, pad_to_multiple_of: int | None = None, **options: Any
    ) -> nn.Embedding:
        """Transformers knows nothing of the decoder's own table or of the logits' bias."""
        if self.config.decoder_vocab_size is not None:
            raise SyncMTError("A model whose two sides have separate vocabularies cannot be resized.")
        table = super().resize_token_embeddings(new_num_tokens, pad_to_multiple_of, **options)
        size = len(table.weight)
        if self.target_embedding is not None:
            self.target_embedding = self._get_resized_embeddings(self.target_embedding, size, **options)
        if (bias := self.logits_bias) is not None:
            self.logits_bias = nn.Parameter(functional.pad(bias, (0, size - len(bias))), bias.requires_grad)
        return table

    @property
    def output_weight(self) -> Tensor:
        weight: Any = weight_of(self.lm_head or self.target_embedding or self.embedding)
        if hasattr(weight, "full_tensor"):
            # FSDP gathers a table only while its own module runs, and the loss reads this one directly.
            from torch.distributed.tensor import Partial

            return weight.full_tensor(grad_placements=[Partial("avg")] * weight.device_mesh.ndim)
        return weight

    def embed_targets(self, ids: Tensor) -> Tensor:
        return (self.target_embedding or self.embedding)(ids)

    def logits(self, hidden: Tensor) -> Tensor:
        logits = self.lm_head(hidden) if self.lm_head else functional.linear(hidden, self.output_weight)
        return logits if self.logits_bias is None else logits.add_(self.logits_bias)

    def language_grid(self, tgt_lang: str | Sequence[str] | None, batch: Tensor) -> Tensor:
        """The ids of `tgt_lang` for each row of `batch`, and on its device: [batch, language]."""
        ids = self.config.language_ids(self.config.target_codes(tgt_lang))
        return torch.tensor(ids, device=batch.device).expand(len(batch), -1)

    def tags(self, language_ids: Tensor, side: str) -> Tensor:
        """What the source or the decoder starts with: [batch, time, language], padded with IGNORED."""
        table = pad_rows([self.config.prefix(code, side) for code in self.config.codes], IGNORED)
        return table.to(language_ids.device)[language_ids].mT

    def encode(self, sources: Sources, language_ids: Tensor, wanted: Tensor) -> EncoderStates:
        """Encode `sources` for the `wanted` ones of `language_ids`. Both are [batch, language]."""
        ids = self.source_ids(sources, language_ids, wanted)
        if sources.encoder_outputs is None:
            return self.decoder.project_source(*self.run_encoder(ids))
        states = self.reused_states(sources.encoder_outputs, language_ids, wanted)
        if states.shape[:-1] != ids.mT.shape:
            raise SyncMTError("encoder_outputs does not have the shape of this batch of sources.")
        positions = torch.arange(ids.shape[1], device=ids.device)[:, None].expand_as(ids)
        positions, real = close_gaps(positions, ids != IGNORED)
        packing = Packing(real)
        states = states.transpose(1, 2).take_along_dim(positions[..., None], dim=1)
        return self.decoder.project_source(packing.pack(states), packing)

    def source_ids(self, sources: Sources, language_ids: Tensor, wanted: Tensor) -> Tensor:
        """What the encoder reads, [batch, position, language], with any tags and with IGNORED as padding."""
        ids = sources.ids[:, :, None]
        if self.config.tag_position == "decoder":
            return ids
        ids = torch.cat([self.tags(language_ids, "source"), ids.expand(-1, -1, language_ids.shape[1])], dim=1)
        return ids.masked_fill(~wanted[:, None], IGNORED)

    def run_encoder(self, ids: Tensor) -> tuple[Tensor, Packing]:
        """From `source_ids` to the encoder's output, [token, d_model], and the layout of its tokens."""
        ids, real = close_gaps(ids, ids != IGNORED)
        packing = Packing(real)
        return self.encoder(self.embedding(packing.pack(ids)), packing), packing

    def reused_states(self, encoder_outputs: Any, language_ids: Tensor, wanted: Tensor) -> Tensor:
        """The states in what `get_encoder()` returned, as [batch, language, position, d_model]."""
        if self.config.tag_position == "decoder":
            return encoder_outputs[0][:, None]
        matches = language_ids[:, :, None] == encoder_outputs.language_ids[:, None]
        if not matches.any(dim=2)[wanted].all():
            raise SyncMTError(
                "encoder_outputs lacks a language. Pass every target to the encoder as tgt_lang."
            )
        return encoder_outputs[0].take_along_dim(matches.byte().argmax(dim=2)[..., None, None], dim=1)

    def decoder_inputs(self, labels: Tensor, language_ids: Tensor) -> DecoderInputs:
        """For whole translations, `labels` [batch, language, time]. A tag is fed but not predicted:

        inputs    </s>  <de>   Guten  Tag
        predict         Guten  Tag    </s>
        """
        labels = labels.mT  # [batch, time, language]
        present = (labels != IGNORED).any(dim=1, keepdim=True)
        tags = self.tags(language_ids, "decoder").masked_fill(~present, IGNORED)
        tokens = torch.cat([tags, labels], dim=1)
        tokens, real = close_gaps(tokens, tokens != IGNORED)
        packing = Packing(real[:, 1:])
        times = torch.arange(real.shape[1] - 1, device=labels.device)[:, None].expand_as(packing.real)
        predicts = packing.real & (times + 1 >= (tags != IGNORED).sum(dim=1, keepdim=True))
        embeddings = self.embed_targets(packing.pack(tokens[:, :-1]))
        return DecoderInputs(
            embeddings, packing.pack(times), packing, packed_indices(packing.real)[predicts.mT]
        )
