"""Keeps conversions on disk, so that a pretrained model is converted only the first time that it loads."""

from pathlib import Path

import transformers
from transformers.utils import cached_file
from xxhash import xxh3_64

from hf_syncmt.cache import cached_folder


def converted_folder(name: str) -> Path:
    """Return a folder in the cache that holds the model `name`, a folder or a Hub id, as converted."""

    def build(folder: Path) -> None:
        from hf_syncmt.convert.pretrained import convert_pretrained

        for part in convert_pretrained(name):
            part.save_pretrained(folder)

    return cached_folder("weights", repr((_revision(name), _converter())), build)


def _revision(name: str) -> object:
    if not Path(name).is_dir():
        return name, Path(cached_file(name, "config.json")).parent.name  # The commit.
    files = {file.name: file.stat() for file in sorted(Path(name).iterdir()) if file.is_file()}
    stamps = [(file, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in files.items()]
    return str(Path(name).resolve()), stamps


def _converter() -> object:
    here = Path(__file__).parent
    modules = [*sorted(here.glob("*.py")), here.with_name("model") / "configuration.py"]
    return transformers.__version__, xxh3_64(b"".join(map(Path.read_bytes, modules))).hexdigest()
