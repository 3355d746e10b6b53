"""Translating an XLIFF source round its inline elements, which say what may change and what may move."""

import copy
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from lxml import etree

from hf_syncmt.formats.inline import Code, Inline
from hf_syncmt.formats.messages import Damaged, Rewrite
from hf_syncmt.formats.xliff_content import ENDS, MARKERS, STARTS, content_of
from hf_syncmt.formats.xml import Element, local_name

WRAPPERS = ("g", "mrk", "pc")
INDENT = re.compile(r"[ \t]*\n\s*[ \t]")
Switches = dict[object, bool]
"""What each element that says whether to translate, and still applies, has said. The last one counts."""


def rewrite_content(element: Element, switches: Switches, keeps_space: bool, translate: Rewrite) -> str:
    """The XML for a translation of a source. `switches` are those that apply where it starts."""
    parts = list(walk(element, dict(switches)))
    if not keeps_space:  # A line break and an indent only lay out the XML.
        parts = [INDENT.sub(" ", part) if isinstance(part, str) else part for part in parts]
    sequences = mark_sequences(parts)
    # Phrases in a text that is not translated, such as a program's code, stay where they are.
    runs = [parts] if is_on(switches) else [list(run) for _, run in groupby(parts, is_protected)]
    translated = [part for run in runs for part in Inline(run).rewrite(translate)]
    for sequence in sequences:
        if not is_intact(sequence, parts, translated):
            raise Damaged('it breaks up the tags that have canReorder="no"')
    return to_value(without_added_space(parts, translated))


def is_on(switches: Switches) -> bool:
    return next(reversed(switches.values()))


def walk(element: Element, switches: Switches) -> Iterator[str | Code]:
    """The element's text and codes. `switches` is kept up to date, since `<sm>` need not nest."""

    def text(words: str | None) -> str | Code:
        return Code("value", words) if words and words.strip() and not is_on(switches) else words or ""

    yield text(element.text)
    for child in element:
        name, says = local_name(child), "no" if child.get("mtype") == "protected" else child.get("translate")
        if name in WRAPPERS:
            switches |= {child: says == "yes"} if says else {}
            if is_on(switches) or child.xpath(".//*[@translate or local-name() = 'em']"):
                yield Code("open", child, child)
                yield from walk(child, switches)
                yield Code("close", child, child)
            else:
                yield Code("value", child)
            switches.pop(child, None)
        elif name in STARTS or name in ENDS:
            follow_marker(child, switches)
            pair = child.get("startRef") or child.get("rid") or child.get("id")
            yield Code("open" if name in STARTS else "close", child, pair)
        elif name:
            yield Code("value" if name in ("ph", "x") else "alone", child)
        yield text(child.tail)


def follow_marker(element: Element, switches: Switches) -> None:
    """What an `<sm>` says applies up to its `<em>`, which may be in a later segment."""
    if local_name(element) == "sm" and element.get("translate"):
        switches[element.get("id", "")] = element.get("translate") == "yes"
    elif local_name(element) == "em":
        switches.pop(element.get("startRef", ""), None)


def is_protected(part: str | Code) -> bool:
    """Whether it is text that is not to be translated."""
    return isinstance(part, Code) and isinstance(part.content, str)


def codes_among(parts: Sequence[str | Code]) -> list[Code]:
    """The codes of the original document, which annotations are not."""
    codes = (part for part in parts if isinstance(part, Code) and not is_protected(part))
    return [code for code in codes if local_name(code.content) not in MARKERS]


def mark_sequences(parts: Sequence[str | Code]) -> list[list[Code]]:
    """The sequences of codes that XLIFF 2 forbids to reorder, with those codes marked as ordered."""
    sequences: list[list[Code]] = []
    for code in codes_among(parts):
        rule = code.content.get("canReorder", "yes")
        if rule != "yes":
            if not sequences or (rule == "firstNo" and code.kind != "close"):
                sequences.append([])
            sequences[-1].append(code)
    # One code, or one pair, has no order to lose.
    sequences = [each for each in sequences if sum(code.kind != "close" for code in each) > 1]
    for sequence in sequences:
        for code in sequence:
            code.is_ordered = True
    return sequences


def is_intact(sequence: list[Code], source: Sequence[str | Code], translated: Sequence[str | Code]) -> bool:
    """Whether a sequence has kept its order, and no other code has moved into it."""
    before, after = (
        codes[codes.index(sequence[0]) : codes.index(sequence[-1]) + 1]
        for codes in (codes_among(source), codes_among(translated))
    )
    return [code for code in after if code in sequence] == sequence and {*after} <= {*before}


def without_added_space(source: Sequence[str | Code], translated: list[str | Code]) -> list[str | Code]:
    """Protected text goes on touching the codes that it touches in the source."""
    touching = {pair for pair in pairwise(filter(None, source)) if any(map(is_protected, pair))}
    around = zip([None, *translated], translated, [*translated[1:], None], strict=False)
    return [part for before, part, after in around if part != " " or (before, after) not in touching]


def to_value(parts: Sequence[str | Code]) -> str:
    """The XML for translated parts."""
    stack, opened = [etree.Element("content")], []
    for part in parts:
        parent = stack[-1]
        if isinstance(part, str) or isinstance(part.content, str):
            append_text(parent, part if isinstance(part, str) else part.content)
        elif not etree.iselement(part.pair):  # An element that is copied whole.
            parent.append(copy.deepcopy(part.content))
            parent[-1].tail = None
        elif part.kind == "open":
            stack.append(etree.SubElement(parent, part.content.tag, part.content.attrib, part.content.nsmap))
            opened.append(part.pair)
        elif opened and opened.pop() is part.pair:
            stack.pop()
        else:
            raise Damaged("its tags do not nest")
    return content_of(stack[0])


def append_text(parent: Element, text: str) -> None:
    try:
        if len(parent):
            parent[-1].tail = (parent[-1].tail or "") + text
        else:
            parent.text = (parent.text or "") + text
    except ValueError as error:
        raise Damaged("it holds a character that XML forbids") from error
