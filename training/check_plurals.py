"""Compare a model's plural forms with people's, in gettext catalogs that it was not trained on.

python training/check_plurals.py weblate/locale/{ar,cs,pl,ro,ru,uk}/LC_MESSAGES/*.po

A form counts if the model put the same word after the number as the translator did, going by its first three
letters. It is right if that word also has the translator's ending.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import sacrebleu

from hf_syncmt import load_pipeline
from hf_syncmt.formats.base import FORM_BREAK
from hf_syncmt.formats.registry import open_document


def sampled_forms(path: Path) -> Iterator[tuple[str, int, str, str]]:
    """The language, sample number, source and translation of each form that has its count."""
    catalog = open_document(path)
    language = catalog.language
    translations = catalog.found(language)
    for unit in catalog.units():
        if not (found := translations.get(unit.key)) or not found.reviewed:
            continue
        forms, texts = catalog.forms(unit, language), found.value.split(FORM_BREAK)
        if len(forms) == len(texts) and len(set(texts)) > 2:  # Some translators give all forms one wording.
            for form, text in zip(forms, texts, strict=True):
                if form.placeholder and form.placeholder in text:
                    yield language, form.sample, form.text, form.sampled(text)


def word_after(number: int, text: str) -> str:
    """With Romanian's "de", which only some numbers take."""
    found = re.search(rf"(?<!\d){number}\s((?:de )?\w+)", text)
    return found[1].lower() if found else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("catalogs", type=Path, nargs="+")
    parser.add_argument("--model")
    options = parser.parse_args()
    translate = load_pipeline(options.model)
    by_language = defaultdict(list)
    for language, *form in (form for path in options.catalogs for form in sampled_forms(path)):
        by_language[language].append(form)
    print("| Language | Forms | chrF | Same word | Right ending |\n|---|--:|--:|--:|--:|")
    for language, forms in sorted(by_language.items()):
        numbers, sources, references = zip(*forms, strict=True)
        texts = [result["translation_text"] for result in translate(list(sources), tgt_lang=language)]
        words = zip(map(word_after, numbers, texts), map(word_after, numbers, references), strict=True)
        right = [a == b for a, b in words if a and a.removeprefix("de ")[:3] == b.removeprefix("de ")[:3]]
        chrf = sacrebleu.corpus_chrf(texts, [references]).score
        print(f"| {language} | {len(forms)} | {chrf:.1f} | {len(right)} | {sum(right)} |")


if __name__ == "__main__":
    main()
