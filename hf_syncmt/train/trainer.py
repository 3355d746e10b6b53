"""`Seq2SeqTrainer` for many target languages at once."""

import copy
from collections.abc import Sized
from operator import itemgetter
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.utils.data import DataLoader, IterableDataset
from transformers import EvalPrediction
from transformers.trainer_utils import EvalLoopOutput

from hf_syncmt.batching.collator import SyncMTCollator
from hf_syncmt.batching.examples import Directions, ExampleStream
from hf_syncmt.batching.rows import take
from hf_syncmt.evaluation.comparison import SIGNIFICANT, compare
from hf_syncmt.evaluation.results import Evaluation
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
from hf_syncmt.model.network import IGNORED
from hf_syncmt.train import lora, sharding, validation
from hf_syncmt.train.arguments import SyncMTTrainingArguments
from hf_syncmt.train.batches import Batches
from hf_syncmt.train.muon import muon_optimizer
from hf_syncmt.train.resumable import ResumableTrainer
from hf_syncmt.train.schedule import fusion_stage_arguments, scheduled
from hf_syncmt.train.start import is_fusion_weight, train_only, trainable_names


class SyncMTTrainer(ResumableTrainer):
    """Trains on rows of text, `{code: text}`, in a `datasets.Dataset` or a list. A row may lack languages.

    `predict` returns, and `compute_metrics` receives, one `{code: text}` for each row and source.

    Args:
        model: It may have a PEFT adapter, or come from `model_init`.
        processing_class: The tokenizer, which is not needed if there is a `data_collator`.
        directions: Each source's targets to train. By default, the model's own, or else the collator's.
        row_weights: How often each training row is seen in an epoch, if not once.
        options: As for `Seq2SeqTrainer`, such as `train_dataset` and `eval_dataset`.
    """

    batches: Batches  # Only a trainer with a train_dataset has them.

    def __init__(
        self,
        model: SyncMTForConditionalGeneration | None = None,
        args: SyncMTTrainingArguments | None = None,
        data_collator: SyncMTCollator | None = None,
        *,
        processing_class: Any = None,
        directions: Directions | None = None,
        row_weights: NDArray[np.float64] | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(args, SyncMTTrainingArguments):
            raise SyncMTError("SyncMTTrainer needs SyncMTTrainingArguments.")
        if data_collator is None and processing_class is None:
            raise SyncMTError("SyncMTTrainer needs the tokenizer as processing_class, or a SyncMTCollator.")
        _check_rows(options.get("train_dataset"), options.get("eval_dataset"))
        tokenizer = data_collator.tokenizer if data_collator else processing_class
        super().__init__(model, args, data_collator, processing_class=tokenizer, **options)
        collator = self.data_collator = data_collator or SyncMTCollator(tokenizer, self.model.config)
        sharding.check_sharding(self.model, args, self.is_fsdp_enabled)
        self.directions = directions or collator.config.directions or {collator.src_lang: collator.tgt_lang}
        self.label_smoother = None  # The model's own loss smooths, without ever holding all the logits.
        self.model_accepts_loss_kwargs = self.loss_is_scaled_for_ga = True
        self.row_weights = row_weights
        self._set_up_model()

    def _set_up_model(self) -> None:
        model, args = self.model, self.args
        if self.is_fsdp_enabled:
            sharding.use_every_weight(model)
        for targets in self.directions.values():
            model.config.language_ids(targets)
        if self.train_dataset is not None:
            seed = args.seed if args.data_seed is None else args.data_seed
            group_size, temperature = model.config.group_size, args.sampling_temperature
            stream = ExampleStream(
                self.train_dataset, self.directions, group_size, temperature, seed, self.row_weights
            )
            fusion_only = all(map(is_fusion_weight, trainable_names(model)))
            self.batches = Batches(stream, self.data_collator, args, fusion_only=fusion_only)

    def train(self, *arguments: Any, **options: Any) -> Any:
        """Train for `max_steps`, and then the fusion alone if it has a stage of its own."""
        output = self.train_stage(*arguments, **options)
        # An adapter's fusion is trained in place, since a merged copy could not be loaded back.
        in_place, learning = lora.has_adapter(self.model), trainable_names(self.model)
        if stage := self.fusion_trainer(self.model if in_place else self.whole_model()):
            stage.train_stage()
            if not in_place:
                sharding.load_weights(self.accelerator.unwrap_model(self.model), stage.whole_model())
            self.model.config.reads_ahead = stage.model.config.reads_ahead
            train_only(self.model, learning)
        if self.batches.objective.validates_partners:
            self.model.config.reads_partners = self.partners_help(self.whole_model())
        return output

    def train_stage(self, *arguments: Any, **options: Any) -> Any:
        """Transformers' `train`, with no fusion stage after it."""
        if self.train_dataset is None:
            raise SyncMTError("Training needs a train_dataset.")
        return super().train(*arguments, **options)

    def _inner_training_loop(self, *arguments: Any, **options: Any) -> Any:
        """Only here has Transformers called `model_init`, and applied the arguments of a search's trial."""
        if self.model_init:
            self.data_collator.config = self.model.config
            self._set_up_model()
        args = self.args
        if args.given_rate or not self.model.name_or_path:
            # Only training with given translations teaches this. A loaded model may have had it before.
            self.model.config.reads_ahead = args.given_rate > 0
        with scheduled(args, self.batches.steps), self.batches.reading_ahead(args.dataloader_num_workers):
            return super()._inner_training_loop(*arguments, **options)

    def fusion_trainer(self, model: SyncMTForConditionalGeneration) -> "SyncMTTrainer | None":
        """The trainer of the fusion stage, if there is one. It freezes the rest of `model`."""
        if not (self.batches.objective.is_staged and self.args.fusion_stage):
            return None
        if not (fusion := set(filter(is_fusion_weight, trainable_names(self.model)))):
            return None
        train_only(model, fusion)
        collator = copy.copy(self.data_collator)
        collator.config = model.config
        return SyncMTTrainer(
            model,
            fusion_stage_arguments(self.args, self.batches.steps),
            collator,
            directions=self.directions,
            row_weights=self.row_weights,
            train_dataset=self.train_dataset,
        )

    def partners_help(self, model: SyncMTForConditionalGeneration) -> bool:
        """Whether reading the languages that are still being written gains significantly on validation.

        It costs time, and makes a translation depend on which other languages were asked for.
        """
        if not model.config.reads_partners or self.eval_dataset is None:
            return False
        alone = model.clone()
        alone.config.reads_partners = False
        change = compare(self.validate(alone), self.validate(model)).mean
        return change is not None and change.bleu > 0 and change.bleu_p < SIGNIFICANT

    def get_train_dataloader(self) -> DataLoader[Any]:
        # Each item is a whole batch already.
        loader = DataLoader(
            self.batches, collate_fn=itemgetter(0), pin_memory=self.args.dataloader_pin_memory
        )
        return self.accelerator.prepare(loader)

    def create_optimizer(self, model: nn.Module | None = None) -> torch.optim.Optimizer:
        if self.optimizer is None and self.args.muon:
            self.optimizer: torch.optim.Optimizer | None = muon_optimizer(model or self.model, self.args)
        return super().create_optimizer(model)

    def _get_num_items_in_batch(self, batch_samples: list[dict[str, Tensor]], device: torch.device) -> Tensor:
        tokens = torch.stack([(batch["labels"] != IGNORED).sum() for batch in batch_samples]).sum()
        return self.accelerator.reduce(tokens.to(device), "sum")

    def compute_loss(
        self,
        model: nn.Module,
        inputs: dict[str, Tensor],
        return_outputs: bool = False,
        num_items_in_batch: Any = None,
    ) -> Any:
        weights = None
        if num_items_in_batch is not None:
            # Gradients are averaged over processes, and the mean over all their tokens needs the sum.
            weights = (self.args.world_size / num_items_in_batch).expand(len(inputs["labels"]))
        output = model(**inputs, row_weights=weights, label_smoothing=self.args.label_smoothing_factor)
        if model.training and not output.loss.requires_grad:
            # The base is frozen, and no row was left with a partner once over-long sentences were dropped.
            output.loss = output.loss + 0 * sum(w.sum() for w in model.parameters() if w.requires_grad)
        return (output.loss, output) if return_outputs else output.loss

    def floating_point_ops(self, inputs: dict[str, Tensor]) -> int:
        return 0  # Transformers' estimate counts only source tokens, and walks every parameter at each step.

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if self.train_dataset is not None:
            # To Transformers, the whole run is one pass over `batches`.
            self.state.epoch = self.state.global_step / self.batches.steps_per_epoch
        super().log(logs, start_time)

    def whole_model(self) -> SyncMTForConditionalGeneration:
        """A copy of the model, free of wrappers and shards, as it should be used after the updates so far."""
        model = self.accelerator.unwrap_model(self.model)
        whole = sharding.gathered(model) if self.is_fsdp_enabled else model.clone()
        return self.as_trained(whole) if self.is_in_train else whole

    def as_trained(self, model: SyncMTForConditionalGeneration) -> SyncMTForConditionalGeneration:
        """Keep the languages of `model` from reading each other if this stage has not taught them to."""
        if self._is_pretraining() or self.batches.objective.is_staged:
            model.config.reads_partners = False
        return model

    def validate(self, model: SyncMTForConditionalGeneration) -> Evaluation:
        """Score `model` on the rows, and in the way, that `evaluate` does. Every process must call this."""
        dataset = self.eval_dataset
        if isinstance(dataset, dict):  # Transformers takes several by name. The first one decides.
            dataset = next(iter(dataset.values()))
        rows = validation.sample_rows(dataset, self.directions, self.args.eval_sentences)
        translations = validation.translate(model, self.processing_class, rows, self.directions)
        return validation.score(rows, translations)

    def _get_dataloader(self, dataset: Any, *arguments: Any, **options: Any) -> DataLoader[Any]:
        _check_rows(dataset)
        return super()._get_dataloader(dataset, *arguments, **options)

    def evaluation_loop(
        self,
        dataloader: DataLoader[Any],
        description: str,
        *_: Any,
        metric_key_prefix: str = "eval",
        **options: Any,
    ) -> EvalLoopOutput:
        """Each process translates its share of the rows, and every row is counted once."""
        args, collator, model = self.args, self.data_collator, self.whole_model()
        dataset: Any = dataloader.dataset
        if description == "Evaluation":
            rows = validation.sample_rows(dataset, self.directions, args.eval_sentences)
        else:
            # A row with nothing to translate keeps its place, with empty translations.
            blank = {min(self.directions): ""}
            rows = take(dataset, range(len(dataset)))
            rows = [blank | row if row.keys().isdisjoint(self.directions) else row for row in rows]
        examples = validation.examples_of(rows, self.directions)
        with self.accelerator.autocast():
            loss = validation.mean_loss(model, collator, examples, args.max_sentence_tokens)
        metrics = {} if loss is None else {"loss": loss}
        predictions = references = None
        if not args.prediction_loss_only:
            search = {name: value for name, value in self._gen_kwargs.items() if value is not None}
            translations = validation.translate(model, collator.tokenizer, rows, self.directions, **search)
            metrics |= validation.metrics_of(validation.score(rows, translations))
            predictions = validation.by_example(rows, translations, self.directions)
            references = [{code: example.texts[code] for code in example.targets} for example in examples]
            if self.compute_metrics:
                metrics |= self.compute_metrics(EvalPrediction(predictions, references))
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in metrics.items()}
        return EvalLoopOutput(predictions, references, metrics, len(examples))

    def _is_pretraining(self) -> bool:
        return self.is_in_train and self.batches.objective.is_pretraining(self.state.global_step)

    def _determine_best_metric(self, metrics: dict[str, float], trial: Any) -> bool:
        # Only a model that has learnt to read its partners can be the result.
        return not self._is_pretraining() and super()._determine_best_metric(metrics, trial)


def _check_rows(*datasets: Any) -> None:
    if any(isinstance(rows, IterableDataset) or not isinstance(rows, Sized | None) for rows in datasets):
        raise SyncMTError(
            "SyncMTTrainer reads rows by their number, so it cannot use an IterableDataset or a generator. "
            "Load the data without streaming, or store it with Dataset.from_generator()."
        )
