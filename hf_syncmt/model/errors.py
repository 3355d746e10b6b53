"""The error that bad input raises."""


class SyncMTError(ValueError):
    """Something that the user can put right. The message is one line and names the cause."""
