"""Progress, with the time left: a bar on a terminal, and plain lines in a log."""

import time
from datetime import timedelta
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from transformers import TrainerCallback, TrainerState

from hf_syncmt.train.objective import Objective

SECONDS_BETWEEN_LINES = 30


class ProgressReport(TrainerCallback):
    def __init__(self, console: Console, objective: Objective) -> None:
        self.console = console
        self.objective = objective
        self.bar = Progress(
            BarColumn(),
            TextColumn("{task.description}"),
            console=console,
            transient=True,
            disable=not console.is_terminal,
        )
        self.task = self.bar.add_task("", total=objective.steps)
        self.loss = ""

    def on_train_begin(self, args: Any, state: TrainerState, control: Any, **_: Any) -> None:
        self.first_step = state.global_step
        self.started = self.last_line = time.monotonic()
        self.bar.start()

    def on_step_end(self, args: Any, state: TrainerState, control: Any, **_: Any) -> None:
        now, step = time.monotonic(), state.global_step
        left = (now - self.started) / (step - self.first_step) * (state.max_steps - step)
        stage = self.objective.stage_name(step - 1)
        line = f"step {step}/{state.max_steps} ({stage}){self.loss}, {timedelta(seconds=round(left))} left"
        self.bar.update(self.task, completed=step, description=line)
        if not self.console.is_terminal and (
            now - self.last_line > SECONDS_BETWEEN_LINES or step == state.max_steps
        ):
            self.last_line = now
            self.console.print(line)

    def on_log(self, args: Any, state: TrainerState, control: Any, logs: dict[str, float], **_: Any) -> None:
        if "loss" in logs:
            self.loss = f", epoch {logs['epoch']:.1f}, loss {logs['loss']:.3f}"
        if "eval_loss" in logs:
            self.console.print(f"step {state.global_step}, validation: {describe(logs, 'eval')}")

    def on_train_end(self, args: Any, state: TrainerState, control: Any, **_: Any) -> None:
        if self.console.is_terminal:
            self.bar.stop()


def describe(metrics: dict[str, float], prefix: str) -> str:
    parts = [f"loss {metrics[f'{prefix}_loss']:.3f}"]
    for name, key in (("BLEU", f"{prefix}_bleu"), ("chrF", f"{prefix}_chrf")):
        each = [
            f"{k.removeprefix(key + '_')} {value:.1f}"
            for k, value in metrics.items()
            if k.startswith(key + "_")
        ]
        if each:
            parts.append(f"{name} {metrics[key]:.2f}" + (f" ({', '.join(each)})" if len(each) <= 12 else ""))
    return ", ".join(parts)
