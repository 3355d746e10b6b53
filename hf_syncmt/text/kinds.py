"""The table of what a translation keeps unchanged. Where two kinds start at one place, the earlier wins.

Every repeat in these patterns is bounded, or stops at the next place where its own match could start, so a
search takes linear time on any input. training/check_linear_time.py measures that.
"""

from enum import Enum, auto
from typing import NamedTuple

# Scripts in which a word may touch its neighbour, so that a letter there says nothing about word edges.
TOUCHING = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
WORD_CHARACTER = rf"[^\W{TOUCHING}]"


class Role(Enum):
    """What a placeholder may do in a translation."""

    FREE = auto()  # may move: {name}, %1$s, a URL
    ORDERED = auto()  # keeps its order among its like: %s, {}
    OPEN = auto()
    CLOSE = auto()
    BREAK = auto()  # no sentence runs across it: <p>, <br>, the frame of an ICU plural
    EMPHASIS = auto()  # opens or closes, by its place; resolved before a placeholder is returned


class Kind(NamedTuple):
    """One kind of placeholder."""

    name: str
    pattern: str  # in verbose mode; the group `tag` pairs a closing tag with its opening one
    examples: tuple[str, ...]  # what is kept stands between ⟦ and ⟧, or else is the whole example
    role: Role = Role.FREE
    context: str = ""  # if set, the kind applies only to a text in which this pattern is found
    unless: str = ""  # a hint that turns the kind off
    only: tuple[str, ...] = ()  # if set, the hints that turn the kind on


_EDGE = rf"(?<!{WORD_CHARACTER})"
_END = rf"(?!{WORD_CHARACTER})"
_WORD_START = r"""(?<![^\s'"“‘(「])"""
_EMOJI = r"\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}\u2300-\u23ff\u2600-\u27bf"
_RAISED = r"²³¹¼-¾\u2070-\u209c\u2150-\u215f"
_NOT_TEXT = r"\x00-\x08\x0e-\x1b\x1f\x7f\p{Co}\p{Cs}\p{Noncharacter_Code_Point}\ufffc\ufffd"
_SIGN = r"(?![\x00-\x7f\uff00-\uffdf])[\p{Sm}\p{Sc}\p{So}§¶†‡‰]"
_AMOUNT = r"\d{1,15}+(?:[.,]\d{1,15}+){0,5}+"
_CONVERSION = r"[-+\#0',]{0,3}(?:\d{1,3}|\*)?(?:\.(?:\d{1,3}|\*))?(?:hh|ll|[hlLqjzt])?[a-zA-Z@]"
_VALUE = r"""(?:"[^"]{0,2000}+"|'[^']{0,2000}+'|[^\s<>]++)"""
_URL_PART = rf"""(?:[^\s<>"`“”„«»‘’()\[\]\u3000-\u303f\uff00-\uff65\p{{Cf}}{_EMOJI}{_NOT_TEXT}{TOUCHING}]
    | (?<=[/=\#_])[{TOUCHING}]++ | \([^\s()<>]*+\) | \[[^\s\[\]<>]*+\] )"""
_BLOCK_TAG = r"(?i:p|br|hr|div|[uod]l|li|d[td]|h[1-6]|t[rdh]|table|thead|tbody|blockquote|section)"
_ATTRIBUTES = rf"(?:={_VALUE})?(?:\s++[\w:@.-]++(?:\s*+=\s*+{_VALUE})?){{0,40}}+\s*+"
_TAG_NAME = r"(?P<tag>[A-Za-z][\w:-]*+|\d++(?=/?>))[\w:.-]*+"
_ROLE = r":[a-z][\w+.-]{0,30}+(?::[a-z][\w-]{0,30}+)?:"
_LINK_TEXT = r"\w[^`<\n]{0,200}+(?<=\ )<[^`<>\s]++>`"
_LINK_TARGET = r"""(?:\((?:[^\s()]|\([^\s()]*+\))++(?:\ "[^"\n]{0,200}+")?\)|\[[\w-]{1,40}+\])"""
_ICU_HEAD = r"\{\s*+\w++\s*+,\s*+(?:plural|select|selectordinal)\s*+,\s*+(?:offset:\d++\s*+)?=?\w++\s*+\{"
_INTERVAL = r"(?:[\[\]](?:\d++|\*|-Inf),\ ?(?:\d++|\*|Inf)[\[\]]|\{\d++(?:,\ ?\d++)*+\}(?=\ ?[\p{Lu}:]))"
_COLOUR = r"(?:[0-9a-fk-orx]|\#[0-9A-Fa-f]{6})"
PRINTF_FORMATS = ("android", "strings", "xcstrings", "c-format", "objc-format", "php-format", "python-format")
_KEY = r"[A-Za-z0-9_]++(?:[./-][A-Za-z0-9_]++)*+"

_FOLDER = r"/\.?[A-Za-z0-9_-]++(?:\.[A-Za-z0-9_-]++)*+"
_FILE_PART = rf"(?:{WORD_CHARACTER}|[*$~-])++"
_EXTENSION = rf"\.(?:[a-z][a-z0-9]{{1,11}}+|[ch]|7z|[A-Z]{{3,4}}+){_END}"
_WINDOWS_NAME = rf"(?:\.?{_FILE_PART}(?:\.{_FILE_PART})*+)"
_WINDOWS_WORD = rf"\ (?:(?=[\p{{Lu}}\d]){_WINDOWS_NAME}(?!:)|\(x86\)|and(?=\ Settings))"
_WINDOWS_FOLDER = rf"{_WINDOWS_NAME}(?:{_WINDOWS_WORD}|\ {_WINDOWS_NAME}(?=\\)){{0,4}}+\\{{1,2}}+"
_WINDOWS_FILE = rf"{_WINDOWS_NAME}(?:{_WINDOWS_WORD}){{0,3}}+"
_DATE_FIELD = r"(?>yyyy|yy|YYYY|YY|M{1,4}|Do|d{1,4}|D{1,4}|E{3,4}|HH?|hh?|mm|ss|SSS)"
_CALL = r"""(?:\(\)|\((?=[^()\n]{0,80}?[,"'\d=_])[^()\n]{1,80}+\))"""

# What a program reads. A translation that lacks one of these is broken.
SYNTAX = (
    Kind("ICU frame", rf"{_ICU_HEAD} | \}}\s*+=?\w++\s*+\{{ | \}}\s*+\}}",
         ("⟦{n, plural, one {⟧a file⟦} other {⟧files⟦}}⟧",), Role.BREAK, _ICU_HEAD),
    Kind("ICU count", r"\#", ("⟦{n, plural, other {⟧⟦#⟧ files⟦}}⟧",), context=_ICU_HEAD),
    Kind("code block",
         r"```(?s:.*?)``` | <(?P<raw>script|style|pre)\b[^<>]*+>(?s:(?!<(?P=raw)\b).)*?</(?P=raw)>",
         ("```\nmake all\n```", "<pre>a b</pre>"), Role.BREAK),
    Kind("reStructuredText link text", rf"{_EDGE}{_ROLE}`(?={_LINK_TEXT}) | `(?={_LINK_TEXT}_)",
         ("⟦`⟧the guide⟦ <https://a.org>`_⟧", "⟦:ref:`⟧the guide⟦ <install>`⟧"), Role.OPEN),
    Kind("reStructuredText link target", r"\ <[^`<>\s]++>`(?![A-Za-z0-9])_{0,2}", (), Role.CLOSE),
    Kind("reStructuredText role",
         rf"{_EDGE}{_ROLE}`[^`\n]++` | (?<!\S)\|[A-Za-z][\w-]*+\|(?![\w|]) | \[[\d\#*]\w*+\]_",
         (":ref:`install`", ":py:class:`Table`", "See ⟦|version|⟧", "[1]_")),
    Kind("code span",
         rf"""``(?:[^`\n]|`(?!`)){{1,500}}+`` | `[^`\n]++`(?:__?{_END})?
           | <(?P<code>code|kbd|samp|tt)\b[^<>]*+>[^<]*+</(?P=code)>
           | \[(?P<code>code|img|url|kbd)\][^\[]*+\[/(?P=code)\]""",
         ("`git pull`", "`Python`_", "<code>a b</code>", "[img]a b.png[/img]")),
    Kind("block tag", rf"</?{_BLOCK_TAG}(?=[\s/>]){_ATTRIBUTES}/?>", ("<p>", "</li>", "<br/>"), Role.BREAK),
    Kind("lone tag",
         rf"""<[!?][^<>]*+> | <[a-z]++://[^\s<>]++> | <[^\s<>@]++@[^\s<>]++> | <\d\d:[\d:.]++>
           | <{_TAG_NAME}{_ATTRIBUTES}/>""",
         ("<!-- note -->", "<me@a.org>", "<00:01.000>", "<x1/>")),
    Kind("opening tag",
         rf"(?<!\w(?=<\w++\s[^<>=/]*+>))<{_TAG_NAME}{_ATTRIBUTES}> | <\#[0-9A-Fa-f]{{3,8}}+>",
         ("<b>", "<0>", '<a href="x>y" download>', "<color=#ff0000>", "<c.yellow>"), Role.OPEN),
    Kind("closing tag", rf"</{_TAG_NAME}\s*+>", ("</b>",), Role.CLOSE),
    Kind("Markdown link text", rf"!?\[(?=[^\[\]\n]++\]{_LINK_TARGET})(?<!(?:\w|\])\[)(?!/)",
         ("⟦[⟧the guide⟦](a.md)⟧", '⟦![⟧a cat⟦](a_(1).png "Cat")⟧', "⟦[⟧the guide⟦][1]⟧"), Role.OPEN),
    Kind("Markdown link target", rf"\]{_LINK_TARGET}", (), Role.CLOSE),
    Kind("opening BBCode",
         r"""\[(?P<tag>[A-Za-z]\w{0,15}+)
             (?: (?:\ \w++)?=[^\[\]\n]{1,500}+\] | \](?=(?s:.){0,1000}?\[/(?P=tag)\]) )""",
         ("⟦[b]⟧Start⟦[/b]⟧", "[color=red]"), Role.OPEN),
    Kind("closing BBCode", r"\[/(?P<tag>[A-Za-z]\w{0,15}+)\]", ("[/color]",), Role.CLOSE),
    Kind("URL",
         rf"""(?<![A-Za-z0-9])(?:[A-Za-z][A-Za-z0-9+]{{1,15}}://|www\.(?=\w)|mailto:)
             {_URL_PART}+(?<![.,;:!?'…*])""",
         ("https://example.org/a_(b)?c=%20&d={e}", "www.example.org", "https://ja.example/wiki/車")),
    Kind("e-mail address",
         rf"""(?<![A-Za-z0-9_.+-])(?:{WORD_CHARACTER}|[.+-]){{1,64}}+@(?:{WORD_CHARACTER}|-)++
             (?:\.(?:{WORD_CHARACTER}|-)++)+""",
         ("john.doe+x@example.co.uk",)),
    Kind("Windows path",
         rf"""(?:{_EDGE}[A-Za-z]: | %\w{{2,40}}+% | (?<![\w\\])\\\\{_WINDOWS_NAME}
               | (?<![\w.\\])\.\.?(?!\\[nrt](?![a-z])) | \bHK[A-Z_]{{2,30}}+)
             \\{{1,2}}+(?:{_WINDOWS_FOLDER})*+(?:{_WINDOWS_FILE})?""",
         (r"Copy to ⟦C:\Program Files (x86)\Editor\templates⟧ first", r"%APPDATA%\Editor\temp",
          r"\\server\new\a.txt", r"⟦C:\a⟧ or ⟦D:\My Documents⟧.")),
    Kind("entity", r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|\#\d{1,7}|\#[xX][0-9A-Fa-f]{1,6});", ("&amp;", "&#xA0;")),
    Kind("colour code", rf"(?:§{_COLOUR}){{1,8}}+(?=[^\W\d]|[%{{<\[])|§[a-fk-or]",
         ("⟦§a§l⟧Saved",), Role.OPEN),
    # One that no accelerator could be shows that the others are colour codes too.
    Kind("colour code with &", rf"(?:&{_COLOUR})++", ("⟦&c⟧You lost", "⟦&7⟧Page ⟦&e⟧⟦%d⟧"), Role.OPEN,
         rf"(?<!\w)&{_COLOUR}(?:\p{{Lu}}\p{{Ll}}|[%{{&\[]|(?<=\d)\p{{L}}{{3}})", "accelerator:&"),
    Kind("plural separator", rf"(?<!['\"“]|\b(?:the|a)\ )\|++(?:\ ?{_INTERVAL})? | \A{_INTERVAL}",
         ("page ⟦|⟧ pages", "⟦{0}⟧ None⟦|[1,*]⟧ Some"), Role.BREAK, r"\|"),
    Kind("template field", r"\{\{\{[^{}]*+\}\}\} | \{\{[^{}]*+\}\} | \[\[\w++\]\]",
         ("{{ x }}", "{{{x}}}", "[[x]]")),
    Kind("unnumbered field", r"\{(?:[:!\\][^{}\n]*+)?\} | \{%[^{}]*+\} | \\[nrt] | \x1b\[[\d;]*+m",
         ("{}", r"{\an8}", "{% if a %}", r"\n"), Role.ORDERED),
    Kind("field", r"[%$\#]?\{(?:[^{}\n]|\{\w*+\}){1,200}+\}",
         ("{0}", "{n:,.2f}", "{x:{width}}", "%{x}", "${x}")),
    Kind("Apple variable", r"%(?:\d{1,2}\$)?\#@\w++@", ("%#@files@", "%1$#@count@")),
    Kind("named printf field",
         rf"""%% | %\([^()\n]{{1,80}}\){_CONVERSION} | %\d{{1,2}}\${_CONVERSION} | %<\w++>{_CONVERSION}
           | %L\d{{1,2}} | (?<!\d)%[A-Za-z_][A-Za-z0-9_]{{2,}}+%(?![a-z(]) | (?<!\d)%[A-Z][A-Z0-9_]++""",
         ("%%", "%(n)d", "%2$.1f", "%L1", "%num%", "%PRODUCTNAME")),
    # Without a hint, %name and %ds are each one field, as they are in many templates.
    Kind("Qt argument before letters", r"%\d{1,2}+", (), only=("qt-format", "kde-format")),
    Kind("printf field before letters", rf"(?<!\d)%(?!arg){_CONVERSION}", (), Role.ORDERED,
         only=PRINTF_FORMATS),
    Kind("printf field", rf"%{_CONVERSION}(?![a-z]) | (?<!\d)%[\d.]{{0,4}}[A-Za-z][a-z0-9_]*+",
         ("%s", "%5.2f", "%-10s", "%lld", "%,d", "%@", "%name"), Role.ORDERED),
    Kind("Lisp directive", r"(?<!~)~(?:[asdASD](?![A-Za-z])|%)",
         ("~a", "~%"), Role.ORDERED, unless="accelerator:~"),
    Kind("numbered argument", r"%\d{1,2}(?!\d)(?:%(?![\w(%]))? | (?<![\w)\]}])\^\d(?!\d)",
         ("%1", "%1%", "^1")),
    Kind("i18next reference",
         r"""\$t\((?:"[^"\n]{0,200}+"|[^()\n]|\([^()\n]{0,200}+\)){1,500}+\)""",
         ("$t(key)", '$t(help, {"topic": "print :)", "n": {{count}}})')),
    Kind("dollar variable",
         r"\$\([^()\n]{1,80}\) | \$[A-Za-z_][A-Za-z0-9_]*+(?:\$(?![{(]))? | \$\d(?![.,]?\d)",
         ("$(ARG1)", "$name", "$table$", "$1")),
    Kind("vue-i18n link", rf"@(?:\.[a-z]++)?:(?:{_KEY}|\([^()\s]++\)|\{{[^{{}}\n]++\}})",
         ("@:menu.settings", "@.lower:name", "@:(item.folder)", "@:{'a.b'}")),
    Kind("shortcode", rf"{_EDGE}(?<!:):(?:[a-z][a-z0-9_-]*+|[+-]1|100):{_END}", (":tada:", ":+1:")),
    Kind("Laravel field", rf"{_EDGE}(?<![:}})\[\]>*]):[A-Za-z_][A-Za-z0-9_]++", (":attribute", ":Name")),
    Kind("stray brace", r"\{\{? | \}\}? | `", ("{", "`"), Role.ORDERED),
)  # fmt: skip

# What a reader must find unchanged, and a model would translate or misspell.
LITERALS = (
    Kind("choice of values", r"(?<=[\[(<])[\w-]++(?:\|[\w-]++)++(?=[\])>])", ("Use [⟦on|off⟧]",)),
    Kind("path",
         rf"""(?<![\w/.~-])(?:~|\.\.?)?(?:{_FOLDER}){{2,}}+/?
           | {_WORD_START}(?:~|\.\.?)?(?=/\.?[a-z]{{2}}){_FOLDER}/?""",
         ("/usr/share/doc", "~/.config/a.ini", "/help")),
    Kind("option", rf"(?<![\w-])--[a-z][a-z0-9-]*+ | {_WORD_START}-[A-Za-z](?![\w-])", ("--dry-run", "-f")),
    Kind("date pattern",
         rf"""(?<![\w/.:-])(?:
               (?=[a-zA-Z]{{1,4}}[-/.:][a-zA-Z]|(?:[a-zA-Z]{{1,4}},?\ )?(?:MMM|EEE|ddd|yyyy|YYYY)|yy|YY|HHmm)
               {_DATE_FIELD}(?:(?:[-/.:,_\ ]{{0,2}}|'?T'?){_DATE_FIELD}){{1,12}}(?:\ ?[aAzZ](?!\ \w\w))?
             | yyyy | YYYY | MMMM? | EEEE? | [YymdjnHhg](?:[-/.][Yymdjn]){{2}} | [HhGg]:i(?::s)?
             ){_END}""",
         ("yyyy-MM-dd HH:mm", "MMM d, yyyy", "At ⟦h:mm a⟧", "Use ⟦DD/MM/YYYY⟧ as a format",
          "yyyyMMdd", "Y-m-d")),
    Kind("number code",
         rf"""(?<![\w.,:-])(?:
               (?!\d{{1,3}}(?:\.\d{{3}})++(?![.\d]))
               v?\d++(?:\.(?:\d++|x\b)){{2,}}+(?:[-+:/][A-Za-z]*+\.?\d++){{0,3}}+
             | (?:v|(?<=\b(?:[Vv]ersion|[Rr]elease|[a-z]?\p{{Lu}}\w{{0,20}})\ ))\d++\.\d++(?![,.]\d|\ ?%)
             | \d++(?:-\d++){{2,}}+ | \d{{3,}}+-\d{{4,}}+
             | \+\d++(?:[\ -](?:\(\d++\)|\d++)){{2,6}}+ | 0\d{{2,}}+(?![.,:]\d)
             | (?=[0-9A-Fa-f:]{{0,40}}?(?:::|(?::[0-9A-Fa-f]++){{4}}))
               [0-9A-Fa-f]{{1,4}}+(?:::?[0-9A-Fa-f]{{1,4}}+){{1,7}}+
             | 0x[0-9A-Fa-f]++ | [A-Z]{{1,10}}+-?\d{{3,}}+(?:-?[A-Z0-9]++)*+
             | (?=[A-Za-z0-9-]{{0,12}}?\d[A-Za-z]{{1,3}}\d)[A-Za-z0-9]{{6,}}+(?:-[A-Za-z0-9]{{4,}}+)*+
             ){_END}""",
         ("192.168.10.254:8443", "1.2.3-rc1", "Python ⟦3.10⟧", "v2.0", "4821-7730-1195", "+44 20 7946 0958",
          "007", "fe80::1", "0x80070005", "ORA-00942", "3f2a9c1")),
    Kind("file name or domain",
         rf"""(?<!{WORD_CHARACTER}|[./\\*$~-])(?![*~]{{2}}|\*\w|\w\.\w\w?\.|\d++\.[a-z]{{4}})
             (?:{_FILE_PART}(?:/|\\(?![nrtN]\p{{Lu}}))){{0,12}}+(?:{WORD_CHARACTER}|-|\*(?=\.))*+
             (?:\.(?:{WORD_CHARACTER}|-)++(?=\.\w)){{0,12}}{_EXTENSION}
             (?::\d{{2,5}}+)?(?:/[\w-]++(?:\.\w++)*+)*+{_CALL}?""",
         ("settings.json", "*.tar.gz", ".gitignore", "help/index.html", r"docs\readme.txt",
          "example.com/help",
          "localhost.test:8080", "os.getcwd()")),
    Kind("identifier",
         rf"""(?<!{WORD_CHARACTER}|\.)(?:[A-Za-z_][A-Za-z0-9]*+(?:\.|::)){{0,8}}
             (?: (?:_(?![^_]{{0,200}}+_{_END}))?[A-Za-z0-9]++(?:__?[A-Za-z0-9]++)++
               | _[a-z][A-Za-z0-9]*+(?![^_]{{0,200}}+_{_END})
               | __(?:init|main|name|file|all|proto|\w{{1,30}}?(?=__\())__
               | (?:[a-z]{{2,}}+[0-9]*+[A-Z][A-Za-z]|[a-z][A-Z][a-z]{{2}}|[A-Z][a-z]++[A-Z][a-z]{{2}}
                  |(?<=\w\.\w++\.)[A-Z]\w)[A-Za-z0-9]*+
               | [A-Za-z][A-Za-z0-9]*+(?=\(\)) | [a-z][a-z0-9]*+(?={_CALL}) )
             (?:\.[A-Za-z_][A-Za-z0-9_]*+(?<![A-Z][a-z]{{0,20}}(?<=\.\w{{1,21}}))){{0,8}}+{_CALL}?{_END}
           | {_EDGE}(?:[CF]\#|C\+\+)""",
         ("max_file_size", "_private", "__init__", "getUserName", "NullPointerException", "editor.wordWrap",
          "System.IO.File", "save()", "max(a, b)", "C++")),
    Kind("mention or hashtag",
         rf"""{_EDGE}(?:@{_KEY}(?:@{_KEY})?
           | (?<![&\#])\#(?!\d{_END}){WORD_CHARACTER}++(?:-{WORD_CHARACTER}++)*+)""",
         ("@river_stone", "@ann@example.social", "#WeekendProject", "#ff0000", "#4711")),
    Kind("emphasis",
         rf"""(?<![*\\])(?:\*{{2,3}}+(?<!\d\*\*(?=\d))|{_EDGE}\*|\*{_END})(?!\*) | (?<!~)~~(?!~)
           | {_EDGE}_{{1,3}}+(?!_) | (?<!_)_{{1,3}}+{_END}""",
         ("⟦**⟧Warning:⟦**⟧ hot", "⟦*⟧very⟦*⟧ ⟦_⟧hot⟦_⟧", "⟦~~⟧old⟦~~⟧ and ⟦__⟧new⟦__⟧"), Role.EMPHASIS),
    Kind("doubled ampersand", r"&&", ("a ⟦&&⟧ b",)),
    Kind("start of a direction", r"[\u202a\u202b\u202d\u202e\u2066-\u2068]",
         ("⟦\u2068⟧Ann⟦\u2069⟧",), Role.OPEN),
    Kind("end of a direction", r"[\u202c\u2069]", (), Role.CLOSE),
    Kind("trademark", rf"{_EDGE}(?=\p{{Lu}}){WORD_CHARACTER}++[™®]", ("Acme™",)),
    Kind("emoji", rf"(?:[\#*0-9]\ufe0f?\u20e3 | [{_EMOJI}][\ufe0e\ufe0f\u200d\U000e0020-\U000e007f]*+)++",
         ("👩🏽‍🔧", "👨‍👩‍👧", "🇧🇷", "1️⃣", "❤️", "✓")),
    Kind("raised or lowered sign",
         rf"""(?<!{WORD_CHARACTER}|\d[.,])(?:{_AMOUNT}[\ \xa0\u202f]?(?=\p{{L}}{{1,3}}[{_RAISED}]))?
             (?:[^\W{TOUCHING}{_RAISED}]{{0,3}}+[{_RAISED}]++)++ | [{_RAISED}]++""",
         ("5 m²", "H₂", "½")),
    Kind("sign, with its number",
         rf"""(?:(?<![\w.,]){_AMOUNT}(?:[\ \xa0\u202f](?=[\p{{Sc}}°µμ×‰]))?)?
             (?:°[CF]?{_END} | {_EDGE}[µμ][A-Za-z]{{0,3}}+{_END}
               | (?<=\d)[µμ][A-Za-z]{{0,3}}+ | (?![{_EMOJI}{_NOT_TEXT}])(?:{_SIGN}))
             (?:[\ \xa0\u202f]?{_AMOUNT})?""",
         ("≤ 10", "€20", "20 €", "§ 5", "5 µm", "21°C", "1920×1080", "→")),
    Kind("not text", rf"[{_NOT_TEXT}]++", ("\x07", "\ufdd3")),
)  # fmt: skip
