"""Where the model that comes with the package is. Asking does not import torch."""

from pathlib import Path

STARTER = Path(__file__).with_name("starter")
