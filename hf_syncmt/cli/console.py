"""Where commands print. Markup is off, so that users' text such as `[b]` or `:smile:` stays text."""

from rich.console import Console

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True, soft_wrap=True)
