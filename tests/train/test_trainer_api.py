"""What Transformers' users expect of a trainer and its arguments."""

from dataclasses import fields

import pytest
import torch
from datasets import Dataset
from transformers import HfArgumentParser, Seq2SeqTrainingArguments

from hf_syncmt import SyncMTError, SyncMTTrainer, SyncMTTrainingArguments, new_model
from hf_syncmt.text.masking import MASKS
from tests.train.toy import SIZE, toy_rows, toy_trainer

QUIET = {"save_strategy": "no", "disable_tqdm": True, "use_cpu": True}


def test_predict_keeps_every_row_and_its_placeholders(tmp_path):
    trainer = toy_trainer(tmp_path, max_sentence_tokens=20)
    rows = [
        {"en": "one %s two"},
        {"en": ""},
        {"en": "one two " * 20},
        {"en": None, "de": "eins"},
        {"en": "{n} six"},
    ]
    for dataset in (rows, Dataset.from_list([{"de": None} | row for row in rows])):
        output = trainer.predict(dataset, num_beams=1, max_new_tokens=12)
        german = [row["de"] for row in output.predictions]
        assert [bool(text) for text in german] == [True, False, True, False, True]
        assert (german[0].count("%s"), german[4].count("{n}")) == (1, 1)
        assert not set(MASKS) & set("".join(german))
        assert output.label_ids == [{}, {}, {}, {"de": "eins"}, {}]


def test_model_init_starts_each_run_afresh_with_its_own_arguments(tmp_path):
    rows, directions = toy_rows(20), {"en": ["de", "fr"]}
    tokenizer = new_model(rows, directions, **SIZE)[1]
    args = SyncMTTrainingArguments(tmp_path, num_train_epochs=1, batch_tokens=100, **QUIET)
    trainer = SyncMTTrainer(
        model_init=lambda: new_model(rows, directions, tokenizer, **SIZE)[0],
        args=args,
        processing_class=tokenizer,
        train_dataset=rows,
    )
    runs = [(trainer.train().global_step, trainer.model) for _ in range(2)]
    assert runs[0][1] is not runs[1][1]
    torch.testing.assert_close(runs[0][1].state_dict(), runs[1][1].state_dict())
    args.num_train_epochs = 3
    assert trainer.train().global_step > 2 * runs[0][0]


def test_of_several_validation_sets_the_first_decides_whether_partners_are_read(tmp_path):
    trainer = toy_trainer(tmp_path, valid={"menus": toy_rows(2), "help": toy_rows(3)}, max_steps=1)
    trainer.model.generation_config.update(num_beams=1, max_new_tokens=4)
    trainer.train()
    assert trainer.validate(trainer.whole_model())["en", "de"].rows == 2
    assert {"eval_menus_bleu", "eval_help_bleu"} <= trainer.evaluate().keys()


def test_a_stream_of_rows_is_refused(tmp_path):
    trainer, stream = toy_trainer(tmp_path), Dataset.from_list(toy_rows(5)).to_iterable_dataset()
    for use in (
        lambda: SyncMTTrainer(trainer.model, trainer.args, trainer.data_collator, train_dataset=stream),
        lambda: trainer.evaluate(stream),
        lambda: trainer.predict(stream),
    ):
        with pytest.raises(SyncMTError, match="cannot use an IterableDataset"):
            use()


def test_hf_argument_parser_reads_every_argument(tmp_path):
    parser = HfArgumentParser(SyncMTTrainingArguments)
    inherited = {field.name for field in fields(Seq2SeqTrainingArguments)}
    own = [field for field in fields(SyncMTTrainingArguments) if field.name not in inherited]
    assert all(field.metadata["help"].split()[-1] in parser.format_help() for field in own)
    examples = {int: 7, float: 1.0, bool: True, type(None): 1}
    values = {field.name: examples[type(field.default)] for field in own}
    values |= {"bf16": False, "warmup_steps": 0.25, "ddp_find_unused_parameters": False, "use_cpu": True}
    for weight in (0.5, "rising"):
        values["synchronous_weight"] = weight
        command = [f"--{name}={value}" for name, value in values.items()]
        (args,) = parser.parse_args_into_dataclasses([f"--output_dir={tmp_path}", *command])
        assert {name: getattr(args, name) for name in values} == values
    assert parser.parse_args_into_dataclasses([])[0].synchronous_weight is None
