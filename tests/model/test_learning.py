"""What training needs of the model: the loss, dropout, checkpointing, and partners to learn from."""

import pytest
import torch
from torch.nn import functional

from hf_syncmt import SyncMTConfig, SyncMTForConditionalGeneration
from hf_syncmt.model.layers import Dropout
from hf_syncmt.model.loss import cross_entropy
from tests.model.cases import (
    EOS,
    FUSIONS,
    ROWS,
    SOURCES,
    assert_close,
    each_fusion,
    each_kind_of_fusion,
    labelled,
    small_model,
)


@pytest.mark.parametrize(("tokens", "vocab"), [(5, 7), (1100, 2500)], ids=["one-block", "blocks-and-spans"])
@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_the_loss_and_its_gradients_are_torchs(tokens, vocab, smoothing):
    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in [(tokens, 8), (vocab, 8), (vocab,)]]
    labels, weights = torch.randint(vocab, (tokens,)), torch.rand(tokens) * (torch.arange(tokens) != 2)
    losses = functional.cross_entropy(
        functional.linear(*inputs), labels, label_smoothing=smoothing, reduction="none"
    )
    both = cross_entropy(*inputs, labels, weights, smoothing), losses @ weights
    assert_close(*both)
    for found, expected in zip(*(torch.autograd.grad(0.5 * loss, inputs) for loss in both), strict=True):
        assert_close(found, expected)


def test_the_default_loss_is_the_mean_over_tokens():
    batch = labelled(SOURCES, ROWS)
    with torch.no_grad():
        output = small_model(layout="unequal-tags")(**batch)
    assert_close(
        output.loss, functional.cross_entropy(output.logits.flatten(0, 2), batch["labels"].flatten())
    )


def gradient(model, bf16=False):
    model.zero_grad()
    torch.manual_seed(1)
    with torch.autocast("cpu", enabled=bf16):
        loss = model.train()(**labelled(SOURCES, ROWS)).loss
    loss.backward()
    return torch.cat([weight.grad.flatten() for weight in model.parameters() if weight.grad is not None])


@each_kind_of_fusion
def test_bf16_gradients_point_the_same_way(fusion):
    model = small_model(fusion, activation_function="gelu")
    assert functional.cosine_similarity(gradient(model), gradient(model, bf16=True), dim=0) > 0.98


@each_kind_of_fusion
@pytest.mark.filterwarnings("ignore:`gradient_checkpointing_enable` is deprecated")
def test_gradient_checkpointing_recomputes_layers_and_changes_no_gradient(fusion):
    model = small_model(fusion, "relative", dropout=0.2, attention_dropout=0.2, activation_dropout=0.2)
    expected, calls = gradient(model), []
    for stack in (model.encoder, model.decoder):
        stack.layers[0].ffn.register_forward_pre_hook(lambda *_: calls.append(1))
    model.gradient_checkpointing_enable()
    assert_close(gradient(model), expected)
    assert len(calls) == 4


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_at_its_rate_independently_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    values = torch.ones(50_001, 5, requires_grad=True)
    result = Dropout(rate)(values)
    dropped = (result == 0).float()
    assert result.unique().tolist() == pytest.approx([0, 1 / (1 - rate)])
    # One draw decides four neighbours, so each place in a draw is looked at on its own.
    by_draw = dropped.flatten()[:250_000].view(-1, 4)
    assert by_draw.mean(dim=0).tolist() == pytest.approx([rate] * 4, abs=0.008)
    assert (by_draw.T.corrcoef() - torch.eye(4)).abs().max() < 0.02
    assert torch.equal(torch.autograd.grad(result.sum(), values)[0], result)


@pytest.mark.parametrize("place", ["dropout", "attention_dropout", "activation_dropout"])
def test_each_dropout_acts_in_training_only(place):
    batch = labelled(SOURCES, ROWS)
    expected, model = small_model()(**batch).loss.item(), small_model(**{place: 0.3})
    assert model(**batch).loss.item() == expected
    assert model.train()(**batch).loss.item() != pytest.approx(expected)


def test_fresh_gated_fusion_leaves_a_model_as_it_was():
    plain, batch = small_model("none"), labelled(SOURCES, ROWS)
    gated = SyncMTForConditionalGeneration(small_model("gated").config).eval()
    gated.load_state_dict(plain.state_dict(), strict=False)
    assert_close(gated(**batch).logits, plain(**batch).logits)


SYMBOLS, LENGTH = 4, 3


def echoes(count):
    """The source says nothing. The leader writes at random, and the echo translates it a step later."""
    leader = torch.randint(4, 4 + SYMBOLS, (count, LENGTH))
    end, nothing = torch.full((count, 1), EOS), torch.full((count, 1), -100)
    echo = torch.cat([torch.full((count, 1), 4 + SYMBOLS), leader + SYMBOLS, end], dim=1)
    return end, torch.stack([echo, torch.cat([leader, end, nothing], dim=1)], dim=1)


def trained_on_echoes(fusion):
    # In so short a run, partners that start out faint stay unheard, and attention fusion shuts them out for
    # good if it learns whom to hear sooner than what to hear. So they start as equals, and it learns slowly.
    settings = {"fusion_weight": 1.0, "fusion_own_logit": 0.0, "dropout": 0.0} | FUSIONS[fusion]
    sizes = {"d_model": 32, "encoder_layers": 0, "decoder_layers": 1, "decoder_ffn_dim": 32}
    config = SyncMTConfig(languages={"echo": 2, "leader": 3}, vocab_size=4 + 2 * SYMBOLS, **sizes, **settings)
    model, slow, fast = SyncMTForConditionalGeneration(config), [], []
    for name, weight in model.named_parameters():
        (slow if "fusion_q" in name or "fusion_k" in name else fast).append(weight)
    groups = [{"params": fast, "lr": 5e-3}, {"params": slow, "lr": 1e-4}]
    optimizer = torch.optim.Adam(groups, betas=(0.9, 0.98), fused=True)
    for _ in range(240):
        sources, labels = echoes(64)
        optimizer.zero_grad()
        model(sources, labels=labels).loss.backward()
        optimizer.step()
    return model.eval()


@each_fusion
def test_every_fusion_learns_to_read_a_partner_and_none_cannot(fusion):
    torch.manual_seed(0)
    model = trained_on_echoes(fusion)
    sources, labels = echoes(400)

    def dictate(hypotheses, log_probs):
        """The leader is searched like any language, so the echo gets to see only its prefix."""
        leads = hypotheses.language == 1
        tokens = labels[hypotheses.sentence[leads], 1, hypotheses.tokens.shape[1]]
        log_probs[leads] = functional.one_hot(tokens, log_probs.shape[1]).log()

    written = model.generate(sources, constraint=dictate, max_new_tokens=LENGTH + 1)
    accuracy = (written[:, 0, 2:] == labels[:, 0, 1:-1]).float().mean().item()
    assert accuracy == pytest.approx(1 / SYMBOLS if fusion == "none" else 1, abs=0.05)
