"""What the record keeps of a merge: all human translations, and enough to recognise old machine ones."""

from collections.abc import Iterator, Mapping

from hf_syncmt.documents.merging import Merge
from hf_syncmt.record import Version

EARLIER_VERSIONS = 10  # How many replaced machine translations of a string are still recognised.


def unrecorded(merge: Merge) -> Iterator[Version]:
    """What the record must learn before the file is replaced, in case the run ends just after."""
    for version in [*merge.held.values(), *merge.outcome.values()]:
        if version == merge.displaced.get(version.key):
            yield version._replace(status="unplaced")
        elif version not in merge.history.versions.get(version.key, ()):
            yield version._replace(status="pending")


def recorded_versions(merge: Merge, outcome: Mapping[str, Version]) -> Iterator[Version]:
    """The history once the file holds `outcome`. The order of a positional file's lines is kept."""
    keys = sorted(outcome.keys() | merge.history.versions.keys() | merge.held.keys())
    for key in dict.fromkeys([*outcome, *keys]) if merge.target.positional else keys:
        now, own = outcome.get(key), merge.history.versions.get(key, [])
        is_settled = own == [now] and merge.held.get(key) is now and key not in merge.supplied
        if not is_settled:
            yield from _retired(merge, key, own, now)
        if now:
            yield now if now.status == "current" else now._replace(status="current")


def _retired(merge: Merge, key: str, own: list[Version], now: Version | None) -> list[Version]:
    """The versions of `key` that stay in the record beside `now`, each once."""
    versions = [*own, *filter(None, [merge.held.get(key)])]
    if supplied := merge.supplied.get(key):  # So that the next run can tell whether the input has changed.
        versions.append(Version(key, merge.units[key].source, supplied.value, "input"))
    retired: dict[tuple[str, ...], Version] = {}
    for version in versions:
        if version.author == "human":
            waits = version.status == "unplaced" or version == merge.displaced.get(key)
            version = version._replace(
                status="unplaced" if waits and version not in merge.moved else "earlier"
            )
        elif version.author == "machine" and merge.fits(version) and not (now and now.author == "machine"):
            version = version._replace(status="earlier")  # It is used again if the human edit is deleted.
        else:
            version = Version(key, "", version.text, version.author, "earlier")
        retired[_distinction(version)] = version
    if now:
        retired.pop(_distinction(now), None)
    surplus = [each for each in retired.values() if each.author == "machine"][:-EARLIER_VERSIONS]
    return [each for each in retired.values() if each not in surplus]


def _distinction(version: Version) -> tuple[str, ...]:
    """A human translation is kept for each source that it was written for, and any other text once."""
    return version.author, version.text, version.source if version.author == "human" else ""
