"""What became of every row that was read."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from hf_syncmt.model.errors import SyncMTError

SPLITS = ("train", "valid", "test")


@dataclass
class SplitReport:
    """Every row that was read is kept, joined to a kept row, or dropped for a reason."""

    read: int = 0
    kept: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    long_cells: int = 0  # Translations that were too long, in rows that were otherwise usable.
    languages: dict[str, int] = field(default_factory=dict)  # Kept rows that have each language.

    @property
    def joined(self) -> int:
        return self.read - self.kept - self.dropped.total()

    def drop(self, reason: str, rows: int = 1) -> None:
        if rows:
            self.dropped[reason] += int(rows)

    def skip(self, reason: str, rows: int = 1) -> None:
        """Count rows that a reader does not pass on."""
        self.read += rows
        self.drop(reason, rows)


@dataclass
class Report:
    splits: dict[str, SplitReport] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)  # Files and columns that were not read, and why.

    def split(self, name: str) -> SplitReport:
        return self.splits.setdefault(name, SplitReport())

    def to_dict(self) -> dict[str, Any]:
        splits = {name: vars(split) | {"joined": split.joined} for name, split in self.splits.items()}
        return {"splits": splits, "ignored": self.ignored}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Report":
        report = cls(ignored=list(saved["ignored"]))
        for name, split in saved["splits"].items():
            counts = {key: split[key] for key in ("read", "kept", "long_cells", "languages")}
            report.splits[name] = SplitReport(dropped=Counter(split["dropped"]), **counts)
        return report

    def nothing_usable(self) -> SyncMTError:
        return SyncMTError(" ".join(["The corpus has no usable rows.", *str(self).splitlines()[:6]]))

    def __str__(self) -> str:
        lines = []
        for name in sorted(self.splits, key=SPLITS.index):
            split = self.splits[name]
            counts = [f"{split.read:,} rows read", f"{split.kept:,} kept"]
            counts += [f"{split.joined:,} joined to them"] if split.joined else []
            counts += [f"{rows:,} dropped ({reason})" for reason, rows in split.dropped.most_common()]
            counts += [f"{split.long_cells:,} long translations removed"] if split.long_cells else []
            lines.append(f"{name}: {', '.join(counts)}")
        return "\n".join(lines + [f"ignored: {what}" for what in self.ignored])
