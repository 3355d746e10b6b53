"""A model small enough for any test: random weights, English to German, French and Japanese."""

from functools import cache

import torch

from hf_syncmt.corpus.vocabulary import language_token, train_tokenizer
from hf_syncmt.model.configuration import SyncMTConfig
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration

ROWS = [
    {
        "en": "Open the file.",
        "de": "Öffnen Sie die Datei.",
        "fr": "Ouvrez le fichier.",
        "ja": "ファイルを開く。",
    },
    {
        "en": "Save the file?",
        "de": "Datei speichern?",
        "fr": "Enregistrer le fichier ?",
        "ja": "保存しますか？",
    },
    {"en": "Close the window.", "de": "Schließen Sie das Fenster.", "fr": "Fermez la fenêtre.", "ja": None},
    {"en": "Print 2 pages", "de": "2 Seiten drucken", "fr": None, "ja": "2 ページを印刷"},
]
TARGETS = ["de", "fr", "ja"]


@cache
def tiny_tokenizer():
    return train_tokenizer([text for row in ROWS for text in row.values() if text], TARGETS, vocab_size=420)


def tiny_model(seed=0, **settings):
    tokenizer = tiny_tokenizer()
    defaults = {
        "vocab_size": len(tokenizer),
        "languages": {code: tokenizer.convert_tokens_to_ids(language_token(code)) for code in TARGETS},
        "directions": {"en": TARGETS},
        "d_model": 16,
        "encoder_layers": 1,
        "decoder_layers": 2,
        "encoder_attention_heads": 2,
        "decoder_attention_heads": 2,
        "encoder_ffn_dim": 24,
        "decoder_ffn_dim": 24,
        "fusion": "attention",
        "fusion_own_logit": 0.5,
    }
    torch.manual_seed(seed)
    model = SyncMTForConditionalGeneration(SyncMTConfig(**defaults | settings))
    with torch.no_grad():
        # Fresh weights keep the partners silent and the biases at zero, which would hide faults in both.
        for weight in model.parameters():
            weight += 0.25 * torch.randn_like(weight)
    return model.eval()
