"""Xcode's string catalogs, which hold every language in one file."""

import json
import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any, NamedTuple

from hf_syncmt.formats.base import FORM_BREAK, Changes, Document, Translation, Unit
from hf_syncmt.formats.directives import check_printf
from hf_syncmt.formats.json_tree import parse_json
from hf_syncmt.formats.messages import Form
from hf_syncmt.formats.plurals import CATEGORIES, category_form
from hf_syncmt.languages import canonical_language, same_language, spelling_of
from hf_syncmt.model.errors import SyncMTError

Json = dict[str, Any]
Route = tuple[str, ...]
"""The names that lead from a localization to one of its strings: `("variations", "plural", "one")`."""
# Apple names Chinese by its script.
APPLE_CODES = {"zh": "zh-Hans", "zh_CN": "zh-Hans", "zh_TW": "zh-Hant"}


class Variant(NamedTuple):
    entry: str
    route: Route
    forms: dict[str, str]


class StringCatalog(Document):
    name = "xcstrings"
    hints = ("objc-format",)
    bilingual = multilingual = marks_review = True

    def parse(self) -> None:
        members = {node.name: node for node in parse_json(self.text, self.path).children}
        try:
            catalog = json.loads(self.text, strict=False)
            self.source_language = self.own_source = catalog["sourceLanguage"].strip()
            self.strings: dict[str, Json] = catalog["strings"]
            self.group = members["strings"]
            self.leaves = {
                name: {code: dict(leaves_in(each)) for code, each in entry.get("localizations", {}).items()}
                for name, entry in self.strings.items()
            }
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise SyncMTError(f"{self.path} is not an Xcode string catalog ({error!r}).") from error

    def languages(self) -> list[str]:
        codes = () if self.is_new else (code for each in self.leaves.values() for code in each)
        return [code for code in dict.fromkeys(codes) if code != self.own_source]

    def units(self) -> Iterator[Unit]:
        return iter(self.all_units)

    @cached_property
    def all_units(self) -> list[Unit]:
        """Kept, since each of the file's languages asks for them."""
        units = []
        line, counted = 1, 0
        starts = {node.name: node.start for node in self.group.children}
        for name, entry in self.strings.items():
            line += self.text.count("\n", counted, counted := starts[name])
            leaves = self.leaves[name]
            origin = spelling_of(self.source_language, leaves) or self.own_source
            sources = {route: leaf["value"] for route, leaf in leaves.get(origin, {}).items()} or {(): name}
            is_wanted = entry.get("shouldTranslate", True) and entry.get("extractionState") != "stale"
            for variant in variants_in(name, sources):
                source = FORM_BREAK.join(variant.forms.values()) or sources[variant.route]
                key = "|".join([name, *variant.route[1:]])
                context = "" if name == source else name
                unit = Unit(key, source, line, name, context, self.syntax, data=variant)
                unit.translatable = is_wanted
                for code, own in leaves.items():
                    if code != origin and (leaf := own.get(variant.route)) and leaf["value"].strip():
                        reviewed = leaf.get("state") == "translated"
                        unit.translations[code] = Translation(leaf["value"], False, reviewed, line=line)
                units.append(unit)
        return units

    def forms(self, unit: Unit, language: str) -> Sequence[Form]:
        name, route, forms = unit.data
        leaves = (self.template if self.is_new else self).leaves.get(name, {})
        if not self.has_room(leaves.get(spelling_of(language, leaves) or "", {}), name, route):
            return []
        if not forms or not unit.translatable:
            return super().forms(unit, language)
        if route[-1] == "zero" and "zero" in forms:  # Apple uses it for 0 in every language.
            return [Form(forms["zero"], alternatives=tuple(forms.values()))]
        return category_form(forms, self.source_language, language, route[-1])

    def has_room(self, theirs: dict[Route, Json], name: str, route: Route) -> bool:
        """Each language chooses how to vary a string, and one that has chosen otherwise is left alone."""
        if route in theirs:  # A string that a person has approved as empty stays so.
            return bool(theirs[route]["value"].strip()) or theirs[route].get("state") != "translated"
        if route[:1] == ("substitutions",) and (whole := theirs.get((), {}).get("value")):
            return f"#@{route[1]}@" in whole
        return not theirs or not self.template.routes[name].isdisjoint(theirs)

    @cached_property
    def routes(self) -> dict[str, set[Route]]:
        routes: dict[str, set[Route]] = {}
        for unit in self.units():
            routes.setdefault(unit.name, set()).add(unit.data.route)
        return routes

    def validate(self, unit: Unit, source: str, translation: str) -> None:
        check_printf(source.replace("%arg", "%d"), translation.replace("%arg", "%d"))

    def faults(self, unit: Unit, language: str, source: str, translation: str) -> list[str]:
        """A language may name substitutions of its own, which stand for the source's arguments."""
        is_varied = "#@" in source + translation
        return [] if is_varied else super().faults(unit, language, source, translation)

    def pairs(self, unit: Unit, language: str, value: str) -> list[tuple[str, str]]:
        return [(form.source, value) for form in self.forms(unit, language)]

    def edited(self, changes: Changes) -> Iterator[str]:
        source = self.template
        base = source if self.is_new else self
        variants = {unit.key: unit.data for unit in [*base.units(), *source.units()]}
        entries = {name: deepcopy(each) for name, each in source.strings.items() if name not in base.strings}
        for language, edits in changes.items():
            code = spelling_of(language, base.languages()) or apple_code(language)
            for key, translation in edits.items():
                name, route, _ = variants[key]
                if name not in entries:
                    entries[name] = deepcopy(base.strings[name])
                model = source.strings.get(name, {}).get("localizations", {}).get(source.own_source, {})
                if model:
                    put(entries[name], ("localizations", source.own_source), deepcopy(model))
                set_string(entries[name], ("localizations", code), route, model, translation)
        changed = {name: each for name, each in entries.items() if each != base.strings.get(name)}
        text = base.with_entries(changed)
        yield self.style.ends(text) if self.is_new else text

    def with_entries(self, entries: dict[str, Json]) -> str:
        nodes = self.group.children
        step = found[1] if (found := re.search(r"\n([ \t]+)", self.text)) else "  "
        colon = " : " if re.search(r'"strings" :', self.text) else ": "

        def spelt(name: str) -> str:
            entry = {name: entries.pop(name)}
            text = json.dumps(entry, ensure_ascii=False, indent=step, separators=(",", colon))
            return self.style.ends(text[1:-1].strip().replace("\n", "\n" + step))

        parts, position = [], 0
        for node in nodes:
            if node.name in entries:
                parts += [self.text[position : node.start], spelt(str(node.name))]
                position = node.end
        end = nodes[-1].end if nodes else self.group.body
        added = "".join("," + self.style.newline + step * 2 + spelt(name) for name in list(entries))
        return "".join(parts) + self.text[position:end] + (added if nodes else added[1:]) + self.text[end:]


def leaves_in(node: Json, route: Route = ()) -> Iterator[tuple[Route, Json]]:
    for name, child in node.items():
        if name == "stringUnit":
            yield route, child | {"value": child.get("value", "") + ""}
        elif isinstance(child, dict):
            yield from leaves_in(child, (*route, name))


def variants_in(entry: str, sources: dict[Route, str]) -> Iterator[Variant]:
    """A variant for each string of the source, and for each category of a plural."""
    for route in sources:
        if route[-2:-1] != ("plural",) or (*route[:-1], "other") not in sources:
            yield Variant(entry, route, {})
        elif route[-1] == "other":
            forms = {each[-1]: text for each, text in sources.items() if each[:-1] == route[:-1]}
            yield from (Variant(entry, (*route[:-1], category), forms) for category in CATEGORIES)


def apple_code(language: str) -> str:
    chinese = (apple for code, apple in APPLE_CODES.items() if same_language(code, language))
    return next(chinese, canonical_language(language).replace("_", "-"))


def set_string(entry: Json, start: Route, route: Route, model: Json, translation: Translation | None) -> None:
    if translation is None:
        remove(entry, (*start, *route, "stringUnit"))
        return
    if route[:1] == ("substitutions",):  # It must say which argument it varies with.
        for name, value in model.get("substitutions", {}).get(route[1], {}).items():
            if name != "variations":
                put(entry, (*start, *route[:2], name), value)
    state = "translated" if translation.reviewed else "needs_review"
    put(entry, (*start, *route, "stringUnit"), {"state": state, "value": translation.value})


def put(node: Json, route: Route, value: object) -> None:
    """Set a nested value. A new name goes in alphabetical order, as Xcode would put it."""
    name = route[0]
    if name not in node:
        later = {each: node.pop(each) for each in list(node) if each > name}
        node |= {name: {}, **later}
    if len(route) == 1:
        node[name] = value
    else:
        put(node[name], route[1:], value)


def remove(node: Json, route: Route) -> None:
    if len(route) > 1 and route[0] in node:
        remove(node[route[0]], route[1:])
    if len(route) == 1 or not node.get(route[0]):
        node.pop(route[0], None)
