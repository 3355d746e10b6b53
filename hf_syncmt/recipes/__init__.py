"""The recipes that are installed with the package."""

from pathlib import Path

from hf_syncmt.model.errors import SyncMTError


def installed_recipes() -> dict[str, Path]:
    """Each recipe's file, by name."""
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}


def find_recipe(name: str | Path) -> Path:
    """The file that `name` is, or the installed recipe that it names.

    A checkout also has the installed recipes as `training/recipes/NAME.yaml`, and that works anywhere.
    """
    path, recipes = Path(name), installed_recipes()
    if path.is_file():
        return path
    if path.parent in (Path(), Path("training/recipes")) and path.stem in recipes:
        return recipes[path.stem]
    raise SyncMTError(f"There is no recipe {name}. Name a YAML file, or one of {', '.join(recipes)}.")
