"""`syncmt recipes`."""

from typing import Annotated

import typer

from hf_syncmt.recipes import find_recipe, installed_recipes


def recipes(
    name: Annotated[
        str | None, typer.Argument(help="A recipe to print, so that you can copy and change it.")
    ] = None,
) -> None:
    """List the installed recipes, or print one."""
    if name:
        print(find_recipe(name).read_text(encoding="utf-8"), end="")
        return
    width = max(map(len, installed_recipes()))
    for each, path in installed_recipes().items():
        summary = path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")
        print(f"{each:{width}}  {summary}")
