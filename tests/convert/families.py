"""Every family at a tiny size: Transformers' own classes, random weights and real SentencePiece models."""

import io
import json

import sentencepiece
import torch
import transformers
from safetensors.torch import load_file, save_file

TEXTS = {
    "en": [
        "Open the file and save the window.",
        "The quick brown fox jumps over 12 lazy dogs!",
        "translate English to German: French, Romanian?",
        "Print <b>two</b> pages_of the last document / X",
    ],
    "de": [
        "Öffnen Sie die Datei und speichern Sie das Fenster.",
        "Zwölf große Boxkämpfer jagen Viktor über den Deich!",
        "Drucken Sie zwei Seiten des letzten Dokuments.",
    ],
    "fr": ["Ouvrez le fichier et enregistrez la fenêtre.", "Imprimez deux pages du dernier document."],
    "ru": ["Откройте файл и сохраните окно.", "Напечатайте две страницы последнего документа."],
    "zh": ["打开文件并保存窗口。", "打印最后一个文件的两页。"],
}
BART_SIZE = {
    "d_model": 16,
    "encoder_layers": 2,
    "decoder_layers": 2,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 4,
    "encoder_ffn_dim": 24,
    "decoder_ffn_dim": 20,
    "max_position_embeddings": 256,
    "scale_embedding": True,
}
T5_SIZE = {"d_model": 16, "d_kv": 6, "d_ff": 24, "num_layers": 3, "num_decoder_layers": 2, "num_heads": 2}
T5_TASKS = {
    f"translation_en_to_{code}": {"prefix": f"translate English to {name}: ", "num_beams": 4, "max_length": 3}
    for code, name in [("de", "German"), ("fr", "French")]
}


def train_pieces(path, languages=TEXTS, size=260, **options):
    """Write a SentencePiece model, and return its pieces."""
    model = io.BytesIO()
    # Each word also stands alone, as the unigram trainer keeps only what it has seen in several places.
    lines = [line for code in languages for text in TEXTS[code] for line in [text, *text.split()]]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1.0,
        num_threads=1,
        minloglevel=2,
        **options,
    )
    path.write_bytes(model.getvalue())
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [processor.id_to_piece(index) for index in range(len(processor))]


def write_ids(path, pieces):
    ids = {piece: index for index, piece in enumerate(dict.fromkeys(pieces))}
    path.write_text(json.dumps(ids))
    return ids


def save(folder, tokenizer, config, **search):
    torch.manual_seed(0)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    with torch.no_grad():
        for name, weight in model.named_parameters():
            if weight.requires_grad and not (config.model_type == "marian" and "embed_positions" in name):
                weight.copy_(0.3 * torch.randn_like(weight) + ("norm.weight" in name))
        if hasattr(model, "final_logits_bias"):
            model.final_logits_bias.normal_(std=0.3)
            model.final_logits_bias[0, config.eos_token_id] += 1.5  # Some translations end by themselves.
    model.generation_config.update(**search)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def m2m100(folder):
    pieces = train_pieces(folder / "sentencepiece.bpe.model", model_type="bpe", size=400)
    # As in the real model, vocab.json lacks pieces that merges pass through, and has others of its own.
    known = [piece for piece in pieces[:2:-1] if piece not in ("▁th", "ê")]
    ids = write_ids(folder / "vocab.json", ["<s>", "<pad>", "</s>", "<unk>", *known, "麒", "첸", "忐忑"])
    files = (str(folder / name) for name in ("vocab.json", "sentencepiece.bpe.model"))
    config = transformers.M2M100Config(vocab_size=len(ids) + 108, **BART_SIZE)
    save(folder, transformers.M2M100Tokenizer(*files), config, num_beams=5, early_stopping=True, max_length=4)


def nllb(folder):
    pieces = train_pieces(folder / "sentencepiece.bpe.model", model_type="bpe", size=400)
    ids = {piece: n for n, piece in enumerate(["<s>", "<pad>", "</s>", "<unk>", *pieces[3:]])}
    merges = [(p[:n], p[n:]) for p in pieces[3:] for n in range(1, len(p)) if p[:n] in ids and p[n:] in ids]
    tokenizer = transformers.NllbTokenizer(ids, merges)
    save(folder, tokenizer, transformers.M2M100Config(vocab_size=len(tokenizer) + 2, **BART_SIZE))
    (folder / "README.md").write_text("---\nlicense: cc-by-nc-4.0\n---\n")


def mbart50(folder):
    train_pieces(folder / "sentencepiece.bpe.model")
    tokenizer = transformers.MBart50Tokenizer.from_pretrained(folder)
    config = transformers.MBartConfig(vocab_size=len(tokenizer), decoder_start_token_id=2, **BART_SIZE)
    save(folder, tokenizer, config)


def marian(folder, tags=(), separate=False, source_lang="en", target_lang="de"):
    source = ["</s>", "<unk>", "<pad>", *tags, *train_pieces(folder / "source.spm", ["en"])[3:]]
    target = ["</s>", "<unk>", "<pad>", *train_pieces(folder / "target.spm", ["de", "fr", "ru"])[3:]]
    source_ids = write_ids(folder / "vocab.json", source if separate else source + target)
    target_ids = write_ids(folder / "target_vocab.json", target) if separate else source_ids
    tokenizer = transformers.MarianTokenizer(
        *(str(folder / name) for name in ("source.spm", "target.spm", "vocab.json")),
        target_vocab_file=str(folder / "target_vocab.json") if separate else None,
        separate_vocabs=separate,
        source_lang=source_lang,
        target_lang=target_lang,
    )
    config = transformers.MarianConfig(
        vocab_size=len(source_ids),
        decoder_vocab_size=len(target_ids),
        share_encoder_decoder_embeddings=not separate,
        activation_function="swish",
        pad_token_id=2,
        decoder_start_token_id=2,
        **BART_SIZE,
    )
    save(folder, tokenizer, config, num_beams=4, bad_words_ids=[[2]], renormalize_logits=True)


def t5(folder, **settings):
    train_pieces(folder / "spiece.model", pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    tokenizer = transformers.T5Tokenizer.from_pretrained(folder, extra_ids=4)
    settings = {"task_specific_params": T5_TASKS, "decoder_start_token_id": 0} | T5_SIZE | settings
    save(folder, tokenizer, transformers.T5Config(vocab_size=len(tokenizer) + 3, **settings))


def untie(folder, embedding):
    """Transformers 5 builds every T5 tied, but loads the separate output table of a T5 1.1 file."""
    weights = load_file(folder / "model.safetensors")
    table = weights.pop("shared.weight")
    weights |= {embedding: table, "lm_head.weight": 0.3 * torch.randn_like(table)}
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    config = json.loads((folder / "config.json").read_text())
    del config["scale_decoder_outputs"]
    (folder / "config.json").write_text(json.dumps(config | {"tie_word_embeddings": False}))


def t5_gated(folder):
    t5(folder, feed_forward_proj="gated-gelu", relative_attention_num_buckets=8)
    untie(folder, "shared.weight")


def madlad(folder):
    tags = ["<2de>", "<2en>", "<2fr>", "<2pt>", "<2ru>", "<2zh>", "<2zh_Hant>", "<2back_translated>"]
    tags.append("<2en_xx_simple>")
    train_pieces(folder / "spiece.model", user_defined_symbols=tags)
    tokenizer = transformers.T5Tokenizer.from_pretrained(folder, extra_ids=0, pad_token="<s>")
    ids = {"decoder_start_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    config = transformers.T5Config(vocab_size=len(tokenizer), feed_forward_proj="gated-gelu", **T5_SIZE | ids)
    save(folder, tokenizer, config)
    untie(folder, "decoder.embed_tokens.weight")


# How to build each family, and what Transformers is told for each target: a source prefix or a first token.
FAMILIES = {
    "m2m100": (m2m100, {"de": "__de__", "fr": "__fr__"}),
    "nllb": (nllb, {"deu_Latn": "deu_Latn", "fra_Latn": "fra_Latn"}),
    "mbart50": (mbart50, {"de_DE": "de_DE", "fr_XX": "fr_XX"}),
    "marian": (marian, {"de": ""}),
    "marian_tagged": (
        lambda folder: marian(folder, [">>deu<<", ">>fra<<", ">>rus<<"], target_lang="mul"),
        {"deu": ">>deu<< ", "fra": ">>fra<< "},
    ),
    "marian_separate": (lambda folder: marian(folder, separate=True), {"de": ""}),
    "t5": (t5, {task[-2:]: settings["prefix"] for task, settings in T5_TASKS.items()}),
    "t5_gated": (t5_gated, {task[-2:]: settings["prefix"] for task, settings in T5_TASKS.items()}),
    "madlad": (madlad, {"de": "<2de> ", "fr": "<2fr> "}),
}
