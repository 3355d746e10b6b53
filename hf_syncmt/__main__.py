"""`python -m hf_syncmt`, which is how `torchrun` and `accelerate launch` start the command."""

from hf_syncmt.cli.main import main

if __name__ == "__main__":
    main()
