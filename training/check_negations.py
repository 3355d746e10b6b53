"""Count the false alarms of the negation check, on people's own translations.

python training/check_negations.py TABLE.tsv.gz...

Each table has a header of language codes, among them `en`, and no quoting.
"""

import argparse
import gzip
from collections import Counter
from pathlib import Path

from hf_syncmt.text.negation import lacks_negation
from hf_syncmt.text.sentences import Passage


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", type=Path, nargs="+")
    total, checked, flagged = Counter[str](), Counter[str](), Counter[str]()
    for path in parser.parse_args().tables:
        with gzip.open(path, "rt", encoding="utf-8", newline="\n") as lines:
            header, *rows = (line.rstrip("\n").split("\t") for line in lines)
        for cells in rows:
            row = dict(zip(header, cells, strict=True))
            source = Passage(row.pop("en")).prose
            for code in filter(row.get, row):
                total[code] += 1
                checked[code] += lacks_negation(source, "", ("en", code))
                flagged[code] += lacks_negation(source, row[code], ("en", code))
    print("language\ttranslations\twith a negation\tflagged")
    for code in sorted(total):
        print(code, total[code], checked[code], flagged[code], sep="\t")
    print("all", total.total(), checked.total(), flagged.total(), sep="\t")


if __name__ == "__main__":
    main()
