"""Heat maps of who listens to whom, after Figs. 6 to 8 of Wang et al. (2022)."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hf_syncmt.atomic import atomic_path
from hf_syncmt.evaluation.listening import POSITIONS, Listening

PANELS_PER_ROW = 3
MOST_LABELLED_LANGUAGES = 10


def plot_listening(listening: Listening, folder: Path) -> list[Path]:
    """Write three PNG files, and return their paths."""
    layers, last = listening.by_layer, len(listening.by_layer) - 1
    figures = {
        "layers.png": heat_maps(
            {f"Layer {layer}": shares for layer, shares in enumerate(layers)},
            listening.languages,
            partners=False,
        ),
        "last_layer.png": heat_maps({f"Layer {last}": layers[last]}, listening.languages, partners=True),
        "positions.png": heat_maps(
            {f"Layer {last}, {name}": listening.by_position[i, last] for i, name in enumerate(POSITIONS)},
            listening.languages,
            partners=True,
        ),
    }
    for name, figure in figures.items():
        with atomic_path(folder / name) as draft:
            figure.savefig(draft, dpi=120)
    return [folder / name for name in figures]


def heat_maps(panels: dict[str, np.ndarray], languages: Sequence[str], *, partners: bool) -> Figure:
    """Panels of [reader, read] on one scale.

    With `partners`, the scale ends at the largest share of a partner. A language reads mostly itself, which
    would otherwise leave the rest blank.
    """
    shares = 100 * np.stack(list(panels.values()))
    others = np.nan_to_num(shares[:, ~np.eye(len(languages), dtype=bool)])
    top = (others.max(initial=0) if partners else 0) or 100
    columns = min(len(panels), PANELS_PER_ROW)
    rows = math.ceil(len(panels) / columns)
    inches = 1.6 + len(languages) * (0.4 if len(languages) <= MOST_LABELLED_LANGUAGES else 0.16)
    # A bare Figure needs no display, and leaves the caller's pyplot state alone.
    figure = Figure(figsize=(inches * columns + 1.4, inches * rows + 0.3), layout="constrained")
    colours = colormaps["Blues"].with_extremes(over="dimgrey", bad="antiquewhite")
    for index, title in enumerate(panels):
        axes = figure.add_subplot(rows, columns, index + 1, title=title)
        image = axes.imshow(shares[index], cmap=colours, vmin=0, vmax=top)
        _label(axes, shares[index], languages, top)
    figure.supxlabel("Language read", fontsize="medium")
    figure.supylabel("Language written", fontsize="medium")
    figure.colorbar(
        image, ax=figure.axes, label="Share (%)", extend="max" if top < 100 else "neither", shrink=0.8
    )
    return figure


def _label(axes: Axes, shares: np.ndarray, languages: Sequence[str], top: float) -> None:
    axes.set_xticks(range(len(languages)), languages, rotation=90, fontsize="small")
    axes.set_yticks(range(len(languages)), languages, fontsize="small")
    if len(languages) <= MOST_LABELLED_LANGUAGES:
        for (row, column), share in np.ndenumerate(shares):
            if not np.isnan(share):
                colour = "white" if share > 0.55 * top else "black"
                axes.text(
                    column, row, f"{share:.1f}", ha="center", va="center", fontsize="small", color=colour
                )
