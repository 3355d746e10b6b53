"""Finding the parts of a text that a translation must keep as they are.

Every repeat in these patterns is bounded, or stops at the next place where its own match could start,
so a search takes linear time on any input.
"""

import re
from enum import Enum, auto
from typing import NamedTuple

import regex

# Scripts in which a word may touch its neighbour, so that a letter there says nothing about word edges.
TOUCHING = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
WORD_CHARACTER = rf"[^\W{TOUCHING}]"


class Role(Enum):
    FREE = auto()  # may move: {name}, %1$s, a URL
    ORDERED = auto()  # keeps its order among its like: %s, {}
    OPEN = auto()
    CLOSE = auto()
    BREAK = auto()  # no sentence runs across it: <p>, <br>, the frame of an ICU plural


class Placeholder(NamedTuple):
    start: int
    end: int
    role: Role = Role.FREE
    name: str = ""  # pairs a closing tag with its opening one


_SYMBOL = r"\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}\u2300-\u23ff\u2600-\u27bf"
_RAISED = r"²³¹¼-¾\u2070-\u209c\u2150-\u215f"
_NOT_TEXT = r"\x00-\x08\x0e-\x1b\x1f\x7f\p{Co}\p{Cs}\p{Noncharacter_Code_Point}\ufffc\ufffd"
_CONVERSION = r"[-+\#0']{0,3}(?:\d{1,3}|\*)?(?:\.(?:\d{1,3}|\*))?(?:hh|ll|[hlLqjzt])?[a-zA-Z@]"
_ATTRIBUTE = r"""\s++[\w:@.-]++(?:\s*+=\s*+(?:"[^"]{0,2000}+"|'[^']{0,2000}+'|[^\s<>]++))?"""
_URL_PART = rf"""(?:[^\s<>"`“”„«»‘’()\[\]\u3000-\u303f\uff00-\uff65{_SYMBOL}{_NOT_TEXT}{TOUCHING}]
    | (?<=[/=\#_])[{TOUCHING}]++ | \([^\s()<>]*+\) | \[[^\s\[\]<>]*+\] )"""

_KINDS = rf"""
    (?P<block> ```(?s:.*?)``` | <(?P<raw>script|style|pre)\b[^<>]*+>(?s:(?!<(?P=raw)\b).)*?</(?P=raw)> )
  | ``(?:[^`\n]|`(?!`)){{1,500}}+`` | `[^`\n]++` | <(?P<code>code|kbd|samp|tt)\b[^<>]*+>[^<]*+</(?P=code)>
  | <[!?][^<>]*+> | <[a-z]++://[^\s<>]++> | <[^\s<>@]++@[^\s<>]++> | <\d\d:[\d:.]++>
  | </(?P<close>[\w:.-]++)\s*+>
  | (?<!\w(?=<\w++\s[^<>=/]*+>)) <(?P<open>[A-Za-z][\w:.-]*+|\d++(?=/?>))(?:{_ATTRIBUTE}){{0,40}}+\s*+/?>
  | (?P<link> !?\[(?=[^\[\]\n]++\]\([^\s()]++\)) ) | (?P<link_end> \]\([^\s()]++\) )
  | (?<![A-Za-z0-9])(?:[A-Za-z][A-Za-z0-9+]{{1,15}}://|www\.(?=\w)|mailto:){_URL_PART}+(?<![.,;:!?'…*])
  | (?<![A-Za-z0-9_.+-])(?:{WORD_CHARACTER}|[.+-]){{1,64}}+@(?:{WORD_CHARACTER}|-)++
        (?:\.(?:{WORD_CHARACTER}|-)++)+
  | (?<![\w/.~-])(?:~|\.\.?)?(?:/\.?[A-Za-z0-9_-]++(?:\.[A-Za-z0-9_-]++)*+){{2,}}+/?
  | \b[A-Za-z]:\\[A-Za-z0-9_.*\\-]*(?<!\.) | (?<![\w-])--[a-z][a-z0-9-]*+
  | &(?:[A-Za-z][A-Za-z0-9]{{1,30}}|\#\d{{1,7}}|\#[xX][0-9A-Fa-f]{{1,6}});
  | \{{\{{\{{[^{{}}]*+\}}\}}\}} | \{{\{{[^{{}}]*+\}}\}}
  | (?P<ordered> \{{(?:[:!\\][^{{}}\n]*+)?\}} | \{{%[^{{}}]*+\}} | \\[nrt] | \x1b\[[\d;]*+m )
  | [%$\#]?\{{(?:[^{{}}\n]|\{{\w*+\}}){{1,200}}+\}}
  | %% | %\([^()\n]{{1,80}}\){_CONVERSION} | %\d{{1,2}}\${_CONVERSION} | %<\w++>{_CONVERSION}
  | (?<!\d)%[A-Za-z_][A-Za-z0-9_]{{2,}}+%(?![a-z(]) | (?<!\d)%[A-Z][A-Z0-9_]++
  | (?P<ordered> %{_CONVERSION}(?![a-z]) | (?<!\d)%[\d.]{{0,4}}[A-Za-z][a-z0-9_]*+ )
  | %\d{{1,2}}(?!\d)(?:%(?![\w(%]))?
  | \$t?\([^()\n]{{1,80}}\) | \$[A-Za-z_][A-Za-z0-9_]*+(?:\$(?![{{(]))? | \$\d(?![.,]?\d)
  | (?:[\#*0-9]\ufe0f?\u20e3 | [{_SYMBOL}][\ufe0e\ufe0f\u200d\U000e0020-\U000e007f]*+)++
  | (?<!{WORD_CHARACTER}|\d[.,])(?:\d++(?:[.,]\d++)*+[ \xa0\u202f]?(?=\p{{L}}{{1,3}}[{_RAISED}]))?
        (?:[^\W{TOUCHING}{_RAISED}]{{0,3}}+[{_RAISED}]++)++
  | [{_RAISED}]++ | [{_NOT_TEXT}]++
  | (?P<ordered> \{{\{{? | \}}\}}? | ` )
"""
_ICU_HEAD = r"\{\s*+\w++\s*+,\s*+(?:plural|select|selectordinal)\s*+,\s*+(?:offset:\d++\s*+)?=?\w++\s*+\{"
_ICU_FRAME = rf"(?P<block> {_ICU_HEAD} | \}}\s*+=?\w++\s*+\{{ | \}}\s*+\}} ) | \# |"

_PATTERN = regex.compile(_KINDS, regex.VERBOSE)
_ICU_PATTERN = regex.compile(_ICU_FRAME + _KINDS, regex.VERBOSE)
_ICU_MESSAGE = re.compile(_ICU_HEAD)
# Most text holds none of these, and this search is far cheaper than the full one.
_ASCII_SIGN = re.compile(r"[%$<{}&`\\@/\]\x00-\x08\x0e-\x1b\x1f\x7f]")
_OTHER_SIGN = regex.compile(rf"[{_SYMBOL}{_RAISED}{_NOT_TEXT}\u20e3]")
_BLOCK_TAG = re.compile(r"p|br|hr|div|[uod]l|li|d[td]|h[1-6]|t[rdh]|table|thead|tbody|blockquote|section")


def find_placeholders(text: str) -> list[Placeholder]:
    """The format fields, tags, addresses, code and symbols in `text`, from left to right."""
    signs = _ASCII_SIGN.search(text) or "www." in text or "--" in text
    if not signs and (text.isascii() or not _OTHER_SIGN.search(text)):
        return []
    # $1 to $3 are arguments. A higher one is a price, unless the text also holds the one below it.
    prices = {f"${number}" for number in range(4, 10) if f"${number - 1}" not in text}
    pattern = _ICU_PATTERN if _ICU_MESSAGE.search(text) else _PATTERN
    return [
        Placeholder(match.start(), match.end(), *_role_and_name(match))
        for match in pattern.finditer(text)
        if match[0] not in prices
    ]


def _role_and_name(match: regex.Match[str]) -> tuple[Role, str]:
    tag = (match["open"] or match["close"] or "").lower().partition(".")[0]
    if match["block"] or _BLOCK_TAG.fullmatch(tag):
        return Role.BREAK, ""
    if match["close"] or match["link_end"]:
        return Role.CLOSE, tag
    if match["link"] or (tag and not match[0].endswith("/>")):
        return Role.OPEN, tag
    return Role.ORDERED if match["ordered"] else Role.FREE, ""


def placeholders_in(text: str) -> list[str]:
    return [text[found.start : found.end] for found in find_placeholders(text)]
