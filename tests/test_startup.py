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


def run_commands(commands):
    """What they print, their exit codes, and the modules that they import."""
    *printed, codes, modules = run(f"""
import sys
from hf_syncmt.cli.main import main
codes = []
for arguments in {commands!r}:
    try:
        main(arguments)
    except SystemExit as stop:
        codes.append(stop.code)
print(*codes)
print(*sys.modules)
""").splitlines()
    return printed, codes, set(modules.split())


def test_help_version_and_usage_errors_load_no_heavy_library():
    commands = [["--help"], ["--version"], ["train", "--help"], ["translate", "--beams", "0"], ["nothing"]]
    printed, codes, modules = run_commands(commands)
    assert codes == "0 0 0 2 2"
    assert f"syncmt {hf_syncmt.__version__}" in printed
    assert not HEAVY & modules


def test_a_check_and_a_rerun_with_nothing_to_do_load_no_model(syncmt, tmp_path):
    (tmp_path / "en.json").write_text('{"open": "Open the file"}')
    pattern = str(tmp_path / "{lang}.json")
    commands = [
        ["translate", "-i", str(tmp_path / "en.json"), "-o", str(tmp_path / "out"), "--to", "de"],
        ["update", pattern, "--from", "en", "--to", "de"],
        ["check", pattern, "--from", "en"],
    ]
    assert [syncmt(*command).code for command in commands] == [0, 0, 0]
    _, codes, modules = run_commands(commands)
    assert codes == "0 0 0"
    assert not {"torch", "transformers"} & modules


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
