"""`syncmt publish`: a model folder to the Hugging Face Hub."""

from pathlib import Path
from typing import Annotated

import typer

from hf_syncmt.cli.console import out


def publish(
    folder: Annotated[Path, typer.Argument(help="A model's folder, or a PEFT adapter's, which is merged.")],
    repo_id: Annotated[str, typer.Argument(help="The repository, such as your-name/your-model.")],
    public: Annotated[bool, typer.Option("--public", help="Let anyone download it.")] = False,
) -> None:
    """Upload a model's weights, tokenizer, code and card to the Hub, privately unless asked otherwise."""
    from hf_syncmt.hub.publishing import publish_folder, push_model
    from hf_syncmt.loading import load_model

    if (folder / "adapter_config.json").is_file():
        model, tokenizer = load_model(folder)
        result = push_model(model, repo_id, tokenizer=tokenizer, private=not public)
    else:
        result = publish_folder(folder, repo_id, public=public)
    visibility = "private" if result.private else "public"
    out.print(f"Published {len(result.files)} files to {result.url} ({visibility}).", soft_wrap=True)
    if public and result.private:
        out.print("The repository was already private. To make it public, change its settings on the Hub.")
