"""The network: embeddings, encoder and decoder, from token ids to hidden states and logits."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers import initialization as init

from .adapters import weight_of
from .attention import Store
from .configuration import SyncMTConfig
from .decoder import Decoder, EncoderStates
from .encoder import Encoder
from .errors import SyncMTError
from .masks import AttentionMasks
from .packing import Packing, close_gaps

IGNORED = -100  # The label of padding, as everywhere in Transformers.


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

    def tags(self, language_ids: Tensor, position: str) -> Tensor:
        """What the source or the decoder starts with: [batch, time, language], padded with IGNORED."""
        config = self.config
        if position != config.tag_position:
            start = torch.full_like(language_ids, config.decoder_start_token_id)[:, None]
            return start if position == "decoder" else start[:, :0]
        tags = [config.tag(code) for code in config.codes]
        width = max(map(len, tags))
        table = language_ids.new_tensor([tag + [IGNORED] * (width - len(tag)) for tag in tags])
        return table[language_ids].mT

    def encode(
        self, input_ids: Tensor, attention_mask: Tensor | None, language_ids: Tensor, wanted: Tensor
    ) -> EncoderStates:
        """Encode sources, [batch, source], for the `wanted` ones of `language_ids`, [batch, language]."""
        ids = self.source_ids(input_ids, attention_mask, language_ids, wanted)
        return self.decoder.project_source(*self.run_encoder(ids))

    def encode_from(
        self, encoder_outputs: Any, attention_mask: Tensor, language_ids: Tensor, wanted: Tensor
    ) -> EncoderStates:
        """As `encode`, but from what `get_encoder()` returned. `attention_mask` is [batch, source]."""
        real = self.source_ids(attention_mask.long(), attention_mask, language_ids, wanted) != IGNORED
        states = encoder_outputs[0]
        if self.config.tag_position == "decoder":
            states = states[:, None]
        else:
            matches = language_ids[:, :, None] == encoder_outputs.language_ids[:, None]
            if not matches.any(dim=2)[wanted].all():
                raise SyncMTError("encoder_outputs lacks a language. Give get_encoder() all as its tgt_lang.")
            states = states.take_along_dim(matches.byte().argmax(dim=2)[..., None, None], dim=1)
        if states.shape[:-1] != real.mT.shape:
            raise SyncMTError("encoder_outputs does not have the shape of this batch of sources.")
        places, real = close_gaps(
            torch.arange(real.shape[1], device=real.device)[:, None].expand_as(real), real
        )
        packing = Packing(real)
        states = states.transpose(1, 2).take_along_dim(places[..., None], dim=1)
        return self.decoder.project_source(packing.pack(states), packing)

    def source_ids(
        self, input_ids: Tensor, attention_mask: Tensor | None, language_ids: Tensor, wanted: Tensor
    ) -> Tensor:
        """What the encoder reads, [batch, position, language], with any tags and with IGNORED as padding."""
        real = input_ids != self.config.pad_token_id if attention_mask is None else attention_mask.bool()
        if not real.any(dim=1).all():
            raise SyncMTError(
                "A source has no tokens, though even an empty text has an end-of-sentence token."
            )
        ids = input_ids.masked_fill(~real, IGNORED)[:, :, None]
        if self.config.tag_position == "decoder":
            return ids
        ids = torch.cat([self.tags(language_ids, "source"), ids.expand(-1, -1, language_ids.shape[1])], dim=1)
        return ids.masked_fill(~wanted[:, None], IGNORED)

    def run_encoder(self, ids: Tensor) -> tuple[Tensor, Packing]:
        """From `source_ids` to the encoder's output, [token, d_model], and the layout of its tokens."""
        ids, real = close_gaps(ids, ids != IGNORED)
        packing = Packing(real)
        return self.encoder(self.embedding(packing.pack(ids)), packing), packing

    def teacher_force(
        self,
        encoded: EncoderStates,
        labels: Tensor,
        language_ids: Tensor,
        synchronous: Tensor,
        given: Tensor,
        stores: Sequence[Store] | None = None,
        listen: bool = False,
    ) -> tuple[Tensor, Tensor, AttentionMasks]:
        """Run the decoder over whole translations, `labels` [batch, language, time].

        Returns the hidden states [token, d_model], the label that each predicts, and the masks.
        """
        embeddings, times, targets, packing = self.decoder_inputs(labels, language_ids)
        masks = self.decoder.teacher_forced_masks(packing, synchronous, given, like=embeddings)
        masks.listening = [] if listen else None
        return self.decoder(embeddings, times, masks, encoded, stores), targets, masks

    def decoder_inputs(self, labels: Tensor, language_ids: Tensor) -> tuple[Tensor, Tensor, Tensor, Packing]:
        """Each token's embedding, time and target, and their packing. A tag is fed but not predicted:

        inputs   </s>     <de>  Guten  Tag
        targets  IGNORED  Guten Tag    </s>
        """
        labels = labels.mT  # [batch, time, language]
        present = (labels != IGNORED).any(dim=1, keepdim=True)
        tags = self.tags(language_ids, "decoder").masked_fill(~present, IGNORED)
        tokens = torch.cat([tags, labels], dim=1)
        tokens, real = close_gaps(tokens, tokens != IGNORED)
        packing = Packing(real[:, 1:])
        times = torch.arange(real.shape[1] - 1, device=labels.device)[:, None].expand_as(packing.real)
        targets = tokens[:, 1:].masked_fill(times + 1 < (tags != IGNORED).sum(dim=1, keepdim=True), IGNORED)
        embeddings = self.embed_targets(packing.pack(tokens[:, :-1]))
        return embeddings, packing.pack(times), packing.pack(targets), packing
