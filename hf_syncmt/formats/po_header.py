"""A gettext catalog's header, which is the translation of its empty message."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

from hf_syncmt.formats.po_entries import Entry, spell_field


def header_fields(entry: Entry | None) -> dict[str, str]:
    lines = (line.partition(":") for line in (entry.forms[0].split("\n") if entry else []))
    return {name.strip(): value.strip() for name, _, value in lines if name}


def completed_header(entry: Entry, needed: Mapping[str, str]) -> str:
    """A catalog's own header, which changes only if it does not say what is `needed`."""
    fields = header_fields(entry)
    if needed.items() <= fields.items():
        return str(entry).lstrip()
    return spell_header(entry, {**fields, **needed})


def new_header(model: Entry | None, project: str, needed: Mapping[str, str]) -> str:
    """A whole header, from that of a template or of another language's catalog."""
    fields = header_fields(model)
    if fields.get("Project-Id-Version", "PACKAGE VERSION") == "PACKAGE VERSION":
        fields["Project-Id-Version"] = project
    fields |= {
        "PO-Revision-Date": datetime.now(UTC).strftime("%Y-%m-%d %H:%M%z"),
        "Last-Translator": "Automatically generated",
        "Language-Team": "none",
        "MIME-Version": "1.0",
        "Content-Transfer-Encoding": "8bit",
        **needed,
    }
    return re.sub(r"(?m)^#, fuzzy\s*\n", "", spell_header(model, fields))


def spell_header(entry: Entry | None, fields: Mapping[str, str]) -> str:
    text = "".join(f"{name}: {value}\n" for name, value in fields.items())
    return (entry.comments if entry else "") + 'msgid ""\n' + spell_field("msgstr", text, wraps=True)
