"""`Seq2SeqTrainer` for many target languages at once."""

import math
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import gather_object
from torch import Tensor, nn
from torch.utils.data import DataLoader
from transformers import EvalPrediction, Seq2SeqTrainer
from transformers.trainer_utils import EvalLoopOutput

from hf_syncmt.batching.collator import SyncMTCollator
from hf_syncmt.batching.examples import Directions, ExampleStream
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
from hf_syncmt.train import checkpoints, sharding, validation
from hf_syncmt.train.arguments import SyncMTTrainingArguments
from hf_syncmt.train.batches import Batches, length_limit
from hf_syncmt.train.muon import MuonAdamW, matrix_weights


class SyncMTTrainer(Seq2SeqTrainer):
    """Trains on rows of text, `{code: text}`, in a `datasets.Dataset` or a list. A row may lack languages.

    `directions` maps each source to the targets to train; by default they are the model's own, or else the
    collator's. `predict` returns, and `compute_metrics` receives, one `{code: text}` for each row and source.
    """

    args: SyncMTTrainingArguments

    def __init__(
        self,
        model: SyncMTForConditionalGeneration,
        args: SyncMTTrainingArguments,
        data_collator: SyncMTCollator | None = None,
        *,
        processing_class: Any = None,
        directions: Directions | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(args, SyncMTTrainingArguments):
            raise SyncMTError("SyncMTTrainer needs SyncMTTrainingArguments.")
        if data_collator is None and processing_class is None:
            raise SyncMTError("SyncMTTrainer needs the tokenizer as processing_class, or a SyncMTCollator.")
        collator = data_collator or SyncMTCollator(processing_class, model.config)
        super().__init__(model, args, collator, processing_class=collator.tokenizer, **options)
        if self.is_fsdp_enabled:
            if args.muon:
                raise SyncMTError("Muon needs whole weight matrices, which FSDP splits: set muon to false.")
            sharding.use_every_weight(model)
        self.directions = directions or model.config.directions or {collator.src_lang: collator.tgt_lang}
        for targets in self.directions.values():
            model.config.language_ids(targets)
        self.label_smoother = None  # The model's own loss smooths, without ever holding all the logits.
        self.model_accepts_loss_kwargs = self.loss_is_scaled_for_ga = True
        self.batches: Batches | None = None
        self._staging = False
        if self.train_dataset is not None:
            seed = args.seed if args.data_seed is None else args.data_seed
            group_size, temperature = model.config.group_size, args.sampling_temperature
            stream = ExampleStream(self.train_dataset, self.directions, group_size, temperature, seed)
            self.batches = Batches(stream, collator, args)

    def train(self, *arguments: Any, **options: Any) -> Any:
        if self.batches is None:
            raise SyncMTError("Training needs a train_dataset.")
        self.objective = self.batches.objective
        self.args.max_steps = self.batches.steps
        for interval in ("logging_steps", "eval_steps", "save_steps"):
            # Transformers saves a share as steps, and on resuming warns that the two differ.
            if 0 < (share := getattr(self.args, interval) or 0) < 1:
                setattr(self.args, interval, math.ceil(share * self.batches.steps))
        if self.args.given_rate or not self.model.name_or_path:
            # Never shown a partner's future, a model makes nothing of it. A loaded one may have been shown.
            self.model.config.reads_ahead = self.args.given_rate > 0
        return super().train(*arguments, **options)

    def get_train_dataloader(self) -> DataLoader[Any]:
        assert self.batches is not None
        workers, pinned = self.args.dataloader_num_workers, self.args.dataloader_pin_memory
        return self.accelerator.prepare(
            DataLoader(self.batches, collate_fn=_only, num_workers=workers, pin_memory=pinned)
        )

    def create_optimizer(self, model: nn.Module | None = None) -> torch.optim.Optimizer:
        if self.optimizer is None and self.args.muon:
            args, model = self.args, model or self.model
            matrices = matrix_weights(model)
            weights = [weight for weight in model.parameters() if weight.requires_grad]
            groups: list[dict[str, Any]] = [
                {"params": [w for w in weights if w in matrices], "muon": True},
                {"params": [w for w in weights if w not in matrices and w.dim() > 1]},
                {"params": [w for w in weights if w.dim() <= 1], "weight_decay": 0.0},
            ]
            self.optimizer: torch.optim.Optimizer | None = MuonAdamW(
                groups,
                lr=args.learning_rate,
                betas=(args.adam_beta1, args.adam_beta2),
                eps=args.adam_epsilon,
                weight_decay=args.weight_decay,
                fused=not args.fp16,  # A fused optimiser is handed fp16's gradients still scaled.
            )
        return super().create_optimizer(model)

    def _get_num_items_in_batch(self, batch_samples: list[dict[str, Tensor]], device: torch.device) -> Tensor:
        counts = torch.stack([self.objective.count_tokens(batch) for batch in batch_samples]).sum(dim=0)
        return self.accelerator.reduce(counts.to(device), "sum")

    def compute_loss(
        self,
        model: nn.Module,
        inputs: dict[str, Tensor],
        return_outputs: bool = False,
        num_items_in_batch: Any = None,
    ) -> Any:
        weights = None
        if num_items_in_batch is not None:
            weights = self.objective.row_weights(
                inputs["synchronous"], num_items_in_batch, self.state.global_step
            )
            weights = (
                weights * self.args.world_size
            )  # Gradients are averaged over processes; we want their sum.
        output = model(**inputs, row_weights=weights, label_smoothing=self.args.label_smoothing_factor)
        return (output.loss, output) if return_outputs else output.loss

    def floating_point_ops(self, inputs: dict[str, Tensor]) -> int:
        return 0  # Transformers' estimate counts only source tokens, and walks every parameter at each step.

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if self.batches is not None:
            # To Transformers, the whole run is one pass over `batches`.
            self.state.epoch = self.state.global_step / self.batches.steps_per_epoch
        super().log(logs, start_time)

    def whole_model(self) -> SyncMTForConditionalGeneration:
        """The model free of wrappers and shards, as it should be used after the updates so far."""
        model = self.accelerator.unwrap_model(self.model)
        whole = sharding.gathered(model) if self.is_fsdp_enabled else model.clone()
        if self._is_pretraining():
            whole.config.group_size = 1
        return whole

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
        sample = args.eval_sentences if description == "Evaluation" else None
        examples = validation.validation_examples(dataloader.dataset, self.directions, collator, sample)
        if not examples:
            raise SyncMTError("No validation row has both a source and a target of the trained directions.")
        rank, world, limit = args.process_index, args.world_size, length_limit(collator, args)
        share = examples[len(examples) * rank // world : len(examples) * (rank + 1) // world]
        with self.accelerator.autocast():
            losses = gather_object([validation.summed_loss(model, collator, share, limit)])
        tokens = sum(count for _, count in losses)
        metrics = {"loss": sum(loss for loss, _ in losses) / tokens} if tokens else {}
        translations = references = None
        if not args.prediction_loss_only:
            search = {name: value for name, value in self._gen_kwargs.items() if value is not None}
            results = gather_object(
                validation.translate(model, collator, share, self.directions, limit, **search)
            )
            metrics |= validation.language_scores(results)
            translations, references = [r.translations for r in results], [r.references for r in results]
            if self.compute_metrics:
                metrics |= self.compute_metrics(EvalPrediction(translations, references))
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in metrics.items()}
        return EvalLoopOutput(translations, references, metrics, len(examples))

    def _is_pretraining(self) -> bool:
        return self.is_in_train and self.objective.is_pretraining(self.state.global_step)

    def _determine_best_metric(self, metrics: dict[str, float], trial: Any) -> bool:
        # Only a model that has learnt to read its partners can be the result.
        if self._is_pretraining():
            return False
        if better := super()._determine_best_metric(metrics, trial):
            self.state.best_global_step = self.state.global_step
        stop = self.is_out_of_patience()
        self.control.should_training_stop |= stop
        self.control.should_save |= (better or stop) and self.args.save_strategy != "no"
        return better

    def is_out_of_patience(self) -> bool:
        """Read from the saved history, so that it survives a resume."""
        best, patience = self.state.best_global_step, self.args.early_stopping_patience
        if best is None or patience is None:
            return False
        return (
            sum("eval_loss" in entry and entry["step"] > best for entry in self.state.log_history) >= patience
        )

    def _get_output_dir(self, trial: Any) -> str:
        run = super()._get_output_dir(trial)
        return str(Path(run, checkpoints.STAGING)) if self._staging else run

    def _save_checkpoint(self, model: nn.Module, trial: Any) -> None:
        """Transformers writes a checkpoint in place, where a kill would leave half of one to resume from."""
        run, step, best = (
            Path(self._get_output_dir(trial)),
            self.state.global_step,
            self.state.best_global_step,
        )
        if self.args.should_save:
            checkpoints.clear_staging(run)
        self.accelerator.wait_for_everyone()
        self._staging = True
        try:
            super()._save_checkpoint(model, trial)
        finally:
            self._staging = False
        self.state.best_model_checkpoint = best and str(checkpoints.checkpoint_folder(run, best))
        self.accelerator.wait_for_everyone()
        if self.args.should_save:
            self.state.save_to_json(
                checkpoints.checkpoint_folder(run / checkpoints.STAGING, step) / "trainer_state.json"
            )
            checkpoints.commit(run, step)
            if keep := self.args.save_total_limit:
                checkpoints.discard(run, [old for old in checkpoints.saved_steps(run)[:-keep] if old != best])
            checkpoints.clear_staging(run)
        self.accelerator.wait_for_everyone()


def _only(batches: list[dict[str, Tensor]]) -> dict[str, Tensor]:
    return batches[0]
