"""Translating a text or table of any size: what is known of its rows is on disk, and is merged in parts."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from copy import copy
from functools import partial
from itertools import chain, islice
from typing import Any

from hf_syncmt.documents.authorship import History
from hf_syncmt.documents.filling import Filling
from hf_syncmt.documents.outputs import Group, Output, SourceFile, tidy, writing
from hf_syncmt.documents.requests import Setup
from hf_syncmt.documents.summary import Summary
from hf_syncmt.formats.base import Document
from hf_syncmt.model.errors import SyncMTError

MAX_WHOLE_LINES = 50_000
PART_SIZE = 5_000


def is_large(document: Document) -> bool:
    return document.streams and next(islice(document.lines(), MAX_WHOLE_LINES, None), None) is not None


class PartwiseFilling:
    """A `Filling` for each part of a large source. The outputs are written once, when all parts are done."""

    def __init__(self, group: Group, setup: Setup, retranslate: bool, summary: Summary) -> None:
        self.group, self.setup, self.retranslate, self.summary = group, setup, retranslate, summary
        self.targets: dict[str, LargeOutput] = {}
        self.guides: dict[str, LargeOutput] = {}
        for name, open_output in group.files.items():
            if group.is_target(name):
                self.targets[name] = LargeOutput(open_output())
            else:
                with suppress(SyncMTError, OSError):  # This run does not write it, so may do without it.
                    self.guides[name] = LargeOutput(open_output())

    def run(self, progress: Callable[[int, int], None] = lambda done, total: None) -> Summary:
        """Translate and write. `progress` gets the number of lines or rows that are done, and their total."""
        done, total = 0, len(self.group.source.units)
        outputs = {output.whole.path: output for output in self.targets.values()}
        with writing([self.group.pattern]):
            for group in self._parts():
                progress(done, total)
                filling = Filling([group], self.setup, self.retranslate, self.summary)
                filling.translate()
                for part in filling.unsaved:
                    self.summary.add(part)
                    outputs[part.path].keep(part)
                done += len(group.source.units)
            for path, output in outputs.items():
                if output.whole.write(output.changes, output.versions):
                    self.summary.changed[path] = output.translated
                tidy(path, self.group.source.path)
        return self.summary

    def _parts(self) -> Iterator[Group]:
        """The source's rows in order, and then those that have left it, whose human edits must be kept."""
        whole = self.group.source
        histories = (each for output in self.targets.values() for each in output.whole.histories.values())
        recorded = chain.from_iterable(history.versions for history in histories)
        gone = whole.document.new_dict((key, None) for key in recorded if key not in whole.units)
        remaining = chain(whole.units, gone)
        while keys := list(islice(remaining, PART_SIZE)):
            source = copy(whole)
            source.units = _subset(whole.units, keys)
            outputs = self.targets | self.guides
            files = {name: partial(output.part, source, keys) for name, output in outputs.items()}
            yield self.group._replace(source=source, files=files)


class LargeOutput:
    """Hands out the parts of an output, and collects the changes and versions that they choose."""

    def __init__(self, whole: Output) -> None:
        self.whole, self.translated = whole, 0
        self.changes = {language: whole.target.new_dict() for language in whole.histories}
        self.versions = {language: whole.target.new_list() for language in whole.histories}
        # An old human translation that turns up in another part must not pass for a new edit there.
        self._by_text = {
            code: whole.target.new_dict(
                (each.text, each) for each in whole.record.history(code) if each.author == "human"
            )
            for code in whole.histories
        }

    def part(self, source: SourceFile, keys: list[str]) -> Output:
        """The output as if it had only `keys`, of which `source` has some. It shares the whole's record."""
        part = copy(self.whole)
        part.source, part.units, part.found, part.histories = source, source.units, {}, {}
        for language, whole in self.whole.histories.items():
            found = part.found[language] = _subset(self.whole.found[language], keys)
            history = part.histories[language] = History(chain(*_subset(whole.versions, keys).values()))
            texts = [each.value for each in found.values()]
            history.elsewhere = list(_subset(self._by_text[language], texts).values())
        return part

    def keep(self, part: Output) -> None:
        self.translated += part.missing
        for language, edits in part.prepare().items():
            self.changes[language].update(edits)
        for language, versions in part.versions().items():
            self.versions[language].extend(versions)


def _subset(whole: Mapping[str, Any], keys: list[str]) -> dict[str, Any]:
    return {key: value for key in keys if (value := whole.get(key))}
