"""Backslash escapes, as Java, Android and Apple's tools read them."""

import re

LETTERS = {"n": "\n", "t": "\t", "r": "\r", "f": "\f"}
ESCAPE = re.compile(r"\\(?:[uU]([0-9a-fA-F]{4})|(.))", re.DOTALL)


def unescape(text: str) -> str:
    if "\\" not in text:
        return text
    text = ESCAPE.sub(lambda each: chr(int(each[1], 16)) if each[1] else LETTERS.get(each[2], each[2]), text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # Joins surrogate pairs.


def escape(text: str, special: str = "", ascii_only: bool = False, prefix: str = "\\u") -> str:
    """Put a backslash before each character of `special`, and spell control characters by their numbers."""
    known = {"\n": "\\n", "\t": "\\t", **{each: "\\" + each for each in "\\" + special}}

    def spell(match: re.Match[str]) -> str:
        digits = match[0].encode("utf-16-be").hex(" ", 2).upper().split()
        return known.get(match[0]) or "".join(prefix + each for each in digits)

    others = r"\x7f-\U0010ffff" if ascii_only else r"\x7f-\x9f\u2028\u2029\ufffe\uffff"
    return re.sub(rf"[\x00-\x1f\\{re.escape(special)}{others}]", spell, text)
