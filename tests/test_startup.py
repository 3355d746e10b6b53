"""What importing the package and starting the command load, each seen in a fresh process."""

import subprocess
import sys
from pathlib import Path

import pytest
from rich.table import Table

import hf_syncmt
from hf_syncmt.cli.console import out

HEAVY = {"datasets", "matplotlib", "numpy", "pyarrow", "sacrebleu", "torch", "transformers"}


def run(code):
    process = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, cwd=Path(__file__).parents[1]
    )
    assert process.returncode == 0, process.stderr
    return process.stdout


def test_help_version_and_usage_errors_load_no_heavy_library():
    printed = run("""
import sys
from hf_syncmt.cli.main import main
codes = []
for arguments in (["--help"], ["--version"], ["train", "--help"], ["translate", "--beams", "0"], ["nothing"]):
    try:
        main(arguments)
    except SystemExit as stop:
        codes.append(stop.code)
print(*codes)
print(*sys.modules)
""")
    *_, codes, modules = printed.splitlines()
    assert codes == "0 0 0 2 2"
    assert f"syncmt {hf_syncmt.__version__}\n" in printed
    assert not HEAVY & set(modules.split())


@pytest.mark.parametrize(
    "imports",
    [
        "import hf_syncmt; from transformers import AutoModel, pipeline",
        "from transformers import AutoModel, pipeline; import hf_syncmt",
    ],
)
def test_the_model_and_the_task_are_registered_in_any_order_of_imports(imports):
    printed = run(f"""
{imports}
model = AutoModel.from_pretrained("tests/model/format_1")
translate = pipeline("sync-translation", "tests/model/format_1", precision="fp32")
print(type(model).__module__, type(translate).__name__)
""")
    assert printed.split() == ["hf_syncmt.model.modeling", "SyncTranslationPipeline"]


def test_every_public_name_exists():
    assert all(getattr(hf_syncmt, name) for name in hf_syncmt.__all__)


def test_escape_codes_are_printed_as_text(capsys, syncmt):
    table = Table("\x1b[2Ja", title="\x9b1m")
    table.add_row("\x1b]0;b\x07")
    out.print(table)
    printed = capsys.readouterr().out
    assert "\\x1b]0;b\\x07" in printed
    for arguments in (
        ["translate", "-i", "\x1b[2J.po"],
        ["prepare", "--\x1b[2J"],
        ["publish", "a", "b", "\x1b[2J"],
    ):
        printed += syncmt(*arguments).err
    assert printed.count("\\x1b[2J") == 4
    assert not {"\x1b", "\x9b", "\x07"} & set(printed)
