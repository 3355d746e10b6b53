"""Progress, with the time left: a bar on a terminal, and plain lines in a log."""

import time
from datetime import timedelta
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress
from transformers import TrainerCallback, TrainerState

from hf_syncmt.train.objective import Objective

SECONDS_BETWEEN_LINES = 30
MOST_LANGUAGES_SHOWN = 12


class ProgressReport(TrainerCallback):
    def __init__(self, console: Console, objective: Objective) -> None:
        self.console = console
        self.objective = objective
        self.bar = Progress(BarColumn(), "{task.description}", console=console, transient=True)
        self.task = self.bar.add_task("", total=objective.steps)
        self.loss = ""

    def on_train_begin(self, args: Any, state: TrainerState, control: Any, **_: Any) -> None:
        self.first_step = state.global_step
        self.started = self.last_line = time.monotonic()
        if self.console.is_terminal:
            self.bar.start()

    def on_step_end(self, args: Any, state: TrainerState, control: Any, **_: Any) -> None:
        now, step = time.monotonic(), state.global_step
        left = (now - self.started) / (step - self.first_step) * (state.max_steps - step)
        stage = self.objective.stage_name(step - 1)
        line = f"step {step}/{state.max_steps} ({stage}){self.loss}, {timedelta(seconds=round(left))} left"
        self.bar.update(self.task, completed=step, description=line)
        is_due = now - self.last_line > SECONDS_BETWEEN_LINES or step == state.max_steps
        if is_due and not self.console.is_terminal:
            self.last_line = now
            self.console.print(line)

    def on_log(self, args: Any, state: TrainerState, control: Any, logs: dict[str, float], **_: Any) -> None:
        if "loss" in logs:
            self.loss = f", epoch {logs['epoch']:.1f}, loss {logs['loss']:.3f}"
        if "eval_loss" in logs:
            self.console.print(f"step {state.global_step}, validation: {_scores(logs)}")

    def on_train_end(self, args: Any, state: TrainerState, control: Any, **_: Any) -> None:
        if self.console.is_terminal:
            self.bar.stop()


def _scores(logs: dict[str, float]) -> str:
    parts = [f"loss {logs['eval_loss']:.3f}"]
    codes = [key.removeprefix("eval_bleu_") for key in logs if key.startswith("eval_bleu_")]
    for name, key in (("BLEU", "eval_bleu"), ("chrF", "eval_chrf")) if codes else ():
        each = ", ".join(f"{code} {logs[f'{key}_{code}']:.1f}" for code in codes)
        parts.append(f"{name} {logs[key]:.2f}" + (f" ({each})" if len(codes) <= MOST_LANGUAGES_SHOWN else ""))
    return ", ".join(parts)
