"""The part of the trainer that saves checkpoints and knows when to stop, so that a resume changes nothing."""

from pathlib import Path
from typing import Any

from torch import nn
from transformers import Seq2SeqTrainer

from hf_syncmt.train import checkpoints, lora
from hf_syncmt.train.arguments import SyncMTTrainingArguments
from hf_syncmt.train.start import train_only, trainable_names


class ResumableTrainer(Seq2SeqTrainer):
    """Writes each checkpoint whole or not at all, always keeps the best, and stops when out of patience."""

    args: SyncMTTrainingArguments
    _staging = False

    def _determine_best_metric(self, metrics: dict[str, float], trial: Any) -> bool:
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
        misses = sum("eval_loss" in entry and entry["step"] > best for entry in self.state.log_history)
        return misses >= patience

    def _get_output_dir(self, trial: Any) -> str:
        run = super()._get_output_dir(trial)
        return str(Path(run, checkpoints.STAGING)) if self._staging else run

    def _save(self, output_dir: str | None = None, state_dict: Any = None) -> None:
        if lora.has_adapter(self.model):
            lora.save_adapter(self.model, self.processing_class, output_dir or self.args.output_dir)
        else:
            super()._save(output_dir, state_dict)

    def _load_from_checkpoint(self, *arguments: Any, **options: Any) -> None:
        learning = trainable_names(self.model)
        super()._load_from_checkpoint(*arguments, **options)
        train_only(self.model, learning)  # Loading an adapter unfreezes all of it.

    def _save_checkpoint(self, model: nn.Module, trial: Any) -> None:
        """Transformers writes a checkpoint in place, where a kill would leave half of one to resume from."""
        run = Path(self._get_output_dir(trial))
        step, best = self.state.global_step, self.state.best_global_step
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
            staged = checkpoints.checkpoint_folder(run / checkpoints.STAGING, step)
            self.state.save_to_json(staged / "trainer_state.json")
            checkpoints.commit(run, step)
            if keep := self.args.save_total_limit:
                checkpoints.discard(run, [old for old in checkpoints.saved_steps(run)[:-keep] if old != best])
            checkpoints.clear_staging(run)
        self.accelerator.wait_for_everyone()
