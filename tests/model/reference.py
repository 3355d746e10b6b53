"""The network as Wang et al. (2022) print it: a token at a time, in float64, with no masks, batches or cache.

It takes a model's weights and settings, and none of its code.
"""

import math
from dataclasses import dataclass, field

import torch
from torch.nn import functional


@dataclass
class Token:
    """A token in a stack, with the tokens that it may read."""

    id: int
    time: int
    code: str | None = None
    own: list = field(default_factory=list)  # Of its own language, itself included.
    partners: list = field(default_factory=list)  # A list of tokens for each other language.
    keys: list = field(default_factory=list)  # One for each layer.
    values: list = field(default_factory=list)
    shares: list = field(default_factory=list)  # Attention fusion's weights in each layer, by language.
    rest: list | None = None  # In a translation that is read whole, the tokens after this one.
    hidden: torch.Tensor | None = None


class Reference:
    def __init__(self, model, learning=False):
        self.config = model.config
        self.weights = {name: w.double().requires_grad_(learning) for name, w in model.state_dict().items()}

    def tag(self, code, position):
        if position != self.config.tag_position:
            return [self.config.decoder_start_token_id] if position == "decoder" else []
        tag = self.config.languages[code]
        return [tag] if isinstance(tag, int) else list(tag)

    def linear(self, name, x):
        return functional.linear(x, self.weights[f"{name}.weight"], self.weights.get(f"{name}.bias"))

    def norm(self, name, x):
        x = x if self.config.norm == "rms" else x - x.mean()
        x = x / (x.square().mean() + self.config.layer_norm_eps).sqrt()
        return x * self.weights[f"{name}.weight"] + self.weights.get(f"{name}.bias", 0)

    def before(self, name, x):
        return self.norm(f"{name}_residual.norm", x) if self.config.normalize_before else x

    def after(self, name, x):
        return x if self.config.normalize_before else self.norm(f"{name}_residual.norm", x)

    def table(self, stack):
        shared = stack == "encoder" or self.config.share_encoder_decoder_embeddings
        return self.weights["embedding.weight" if shared else "target_embedding.weight"]

    def embed(self, stack, token):
        config, half = self.config, self.config.d_model // 2
        x = self.table(stack)[token.id] * (math.sqrt(config.d_model) if config.scale_embedding else 1)
        position = token.time + config.position_offset
        if config.positions == "learned":
            x = x + self.weights[f"{stack}.positions.table.weight"][position]
        elif config.positions != "relative":
            divisor = half - 1 if config.positions == "fairseq" else half
            angles = [position / 10000 ** (n / divisor) for n in range(half)]
            x = x + x.new_tensor([*map(math.sin, angles), *map(math.cos, angles)])
        return self.norm(f"{stack}.positions.norm", x) if config.normalize_embedding else x

    def bucket(self, stack, reader, token):
        """Raffel et al. (2020): a bucket for each short distance, and logarithmic ones beyond."""
        count, distance, first = self.config.relative_attention_num_buckets, reader.time - token.time, 0
        if stack == "encoder":
            count //= 2
            first, distance = (count if distance < 0 else 0), abs(distance)
        exact = count // 2
        if distance < exact:
            return first + max(distance, 0)
        reach = math.log(distance / exact) / math.log(self.config.relative_attention_max_distance / exact)
        return first + min(count - 1, exact + int(reach * (count - exact)))

    def attention(self, stack, query, keys, values, bias=0):
        """Eq. 7, in each head."""
        heads = getattr(self.config, f"{stack}_attention_heads")
        keys, values = (torch.stack(rows).unflatten(1, (heads, -1)) for rows in (keys, values))
        logits = (keys * query.view(heads, -1)).sum(dim=-1)  # [key, head]
        if self.config.scale_attention:
            logits = logits / math.sqrt(keys.shape[-1])
        return ((logits + bias).softmax(dim=0)[..., None] * values).sum(dim=0).flatten()

    def read(self, stack, layer, reader, query, tokens, values=None, bias=0):
        if self.config.positions == "relative":
            buckets = [self.bucket(stack, reader, token) for token in tokens]
            bias = bias + self.weights[f"{stack}.positions.table.weight"][buckets]
        keys, values = [t.keys[layer] for t in tokens], values or [t.values[layer] for t in tokens]
        return self.attention(stack, query, keys, values, bias)

    def fuse(self, stack, layer, token, x, query):
        """Eq. 8: what one token makes of its own language and of the others."""
        config, name = self.config, f"{stack}.layers.{layer}.self_attn"
        own = self.read(stack, layer, token, query, token.own)
        if stack == "encoder" or config.fusion == "none":
            return self.linear(f"{name}.out_proj", own)
        if config.fusion == "gated":
            return self.linear(f"{name}.out_proj", own) + self.gated_branch(name, layer, token, x)
        others = [self.read(stack, layer, token, query, tokens) for tokens in token.partners]
        if config.fusion == "linear":  # Eq. 9
            return self.linear(f"{name}.out_proj", own + config.fusion_weight * sum(others))
        if config.fusion == "nonlinear":  # Eq. 10
            activation = {"tanh": torch.tanh, "relu": torch.relu, "sigmoid": torch.sigmoid}
            others = map(activation[config.fusion_activation], others)
            return self.linear(f"{name}.out_proj", own + config.fusion_weight * sum(others))
        rows = self.linear(f"{name}.out_proj", torch.stack([own, *others]))  # Eq. 11
        queries, keys, values = (self.linear(f"{name}.fusion_{part}", rows) for part in "qkv")
        head_start = rows.new_tensor([config.fusion_own_logit] + [0] * len(others))
        weights = (queries @ keys.T / math.sqrt(config.d_model) + head_start).softmax(dim=1)
        codes = [token.code, *(tokens[0].code for tokens in token.partners)]
        token.shares.append(dict(zip(codes, weights[0].tolist(), strict=True)))
        return (weights @ values)[0]

    def gated_branch(self, name, layer, token, x):
        if not token.partners:
            return 0
        everyone = [other for tokens in token.partners for other in tokens]
        nothing = torch.zeros_like(token.values[layer])
        values = [
            t.values[layer] if t.rest is None else t.rest[0].values[layer] if t.rest else nothing
            for t in everyone
        ]
        head_start = x.new_tensor([[0 if t.rest is None else 4] for t in everyone])
        query = token.keys[layer] + self.linear(f"{name}.partner_q", x)
        read = self.read("decoder", layer, token, query, everyone, values, head_start)
        gates = self.linear(f"{name}.partner_gate", x).sigmoid()
        return self.linear(f"{name}.partner_out", read * gates.repeat_interleave(len(read) // len(gates)))

    def read_source(self, layer, x, memory):
        name = f"decoder.layers.{layer}.source_attn"
        keys, values = self.linear(f"decoder.source_kv_projs.{layer}", memory).chunk(2, dim=1)
        query = self.linear(f"{name}.q_proj", self.before(name, x))
        read = self.attention("decoder", query, list(keys), list(values))
        return self.after(name, x + self.linear(f"{name}.out_proj", read))

    def feed_forward(self, name, x):
        activation = getattr(functional, self.config.activation_function)
        inner = self.linear(f"{name}.fc1", self.before(name, x))
        half = len(inner) // 2
        inner = activation(inner[:half]) * inner[half:] if self.config.gated_ffn else activation(inner)
        return self.after(name, x + self.linear(f"{name}.fc2", inner))

    def run(self, stack, tokens, memories=None):
        """Take `tokens` through a stack together. Any others that they read have been through it before."""
        for token in tokens:
            token.hidden = self.embed(stack, token)
        for layer in range(getattr(self.config, f"{stack}_layers")):
            name, inputs = f"{stack}.layers.{layer}.self_attn", []
            for token in tokens:
                x = self.before(name, token.hidden)
                query, key, value = self.linear(f"{name}.qkv_proj", x).chunk(3)
                token.keys.append(key)
                token.values.append(value)
                inputs.append((token, x, query))
            for token, x, query in inputs:
                x = self.after(name, token.hidden + self.fuse(stack, layer, token, x, query))
                if stack == "decoder":
                    x = self.read_source(layer, x, memories[token.code])
                token.hidden = self.feed_forward(f"{stack}.layers.{layer}.ffn", x)
        if self.config.normalize_before:
            for token in tokens:
                token.hidden = self.norm(f"{stack}.final_norm", token.hidden)

    def encode(self, source, codes):
        """Each language's memory of the source."""
        inputs, memories = {code: (*self.tag(code, "source"), *source) for code in codes}, {}
        for ids in set(inputs.values()):
            tokens = [Token(id, time) for time, id in enumerate(ids)]
            for token in tokens:
                token.own = tokens
            self.run("encoder", tokens)
            memories[ids] = torch.stack([token.hidden for token in tokens])
        return {code: memories[ids] for code, ids in inputs.items()}

    def logits(self, token):
        config = self.config
        table = self.table("decoder") if config.tie_word_embeddings else self.weights["lm_head.weight"]
        hidden = token.hidden / math.sqrt(config.d_model) if config.scale_decoder_outputs else token.hidden
        return table @ hidden + self.weights.get("logits_bias", 0)

    def within_reach(self, tokens, time, is_given):
        return tokens if is_given and self.config.reads_ahead else tokens[: time + 1]

    def decode(self, source, texts, synchronous=True, given=()):
        """The decoder's tokens for whole translations, {code: ids}: the tag, then all but the last id."""
        fed = {
            code: [Token(id, time, code) for time, id in enumerate(self.tag(code, "decoder") + ids[:-1])]
            for code, ids in texts.items()
        }
        for code, tokens in fed.items():
            partners = [other for other in fed if other != code and synchronous and code not in given]
            partners = [other for other in partners if self.config.reads_partners or other in given]
            for token in tokens:
                token.own = tokens[: token.time + 1]
                token.rest = tokens[token.time + 1 :] if code in given and self.config.reads_ahead else None
                token.partners = [self.within_reach(fed[c], token.time, c in given) for c in partners]
        self.run("decoder", [t for tokens in fed.values() for t in tokens], self.encode(source, texts))
        return fed

    def score(self, source, texts, synchronous=True, given=()):
        """The logits that predict each id of `texts`: {code: [time, vocab]}."""
        return {
            code: torch.stack([self.logits(token) for token in tokens[-len(texts[code]) :]])
            for code, tokens in self.decode(source, texts, synchronous, given).items()
        }
