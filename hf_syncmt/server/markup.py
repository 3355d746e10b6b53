"""What a request's `format` means for its text."""

import regex

from hf_syncmt.text.syntax import Syntax

# Weblate swaps each placeholder for such a token before it asks.
WEBLATE_TOKEN = r"\[X\d+X\]"
# Comments, elements that hold no prose, and those marked as not to be translated, with all that is inside.
OPAQUE = (
    r"(?is)<!--.*?(?:-->|\Z)|<![^<>]*+>"
    r"|<(?P<raw>script|style|pre|code|kbd|samp|textarea)(?![\w-]).*?(?:</(?P=raw)\s*>|\Z)"
    r"|<(?P<name>[\w-]++)(?=[^<>]*?(?:\stranslate\s*=\s*[\"']?no\b|[\s\"'=]notranslate\b))[^<>]*+>"
    r"(?P<inside>(?:[^<]++|<(?!/?(?P=name)[\s>])|<(?P=name)[^<>]*+>(?&inside)(?:</(?P=name)\s*>|\Z))*+)"
    r"(?:</(?P=name)\s*>|\Z)"
)
_SPACE_IN_PROSE = regex.compile(
    rf"{OPAQUE}|<[^<>]*+>(?:[ \t\r\n]++(?=<|\Z))?|\A[ \t\r\n]++|[ \t\r\n]++\Z|(?P<space>[ \t\r\n]++)"
)


def prepare(text: str, kind: str | None, syntax: Syntax) -> tuple[str, Syntax]:
    """The text to translate, and the server's `syntax` with what its format adds.

    In HTML a line break is only a space, so it must not end a sentence as it does in plain text. Nor
    does HTML have accelerators.
    """
    protect = (*syntax.protect, WEBLATE_TOKEN) if "[X" in text else syntax.protect
    if kind != "html":
        return text, syntax._replace(protect=protect)
    text = _SPACE_IN_PROSE.sub(lambda found: " " if found["space"] else found[0], text)
    return text, syntax._replace(protect=(*protect, OPAQUE), hints=frozenset({"accelerator:"}))
