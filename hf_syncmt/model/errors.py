"""The error that bad input raises."""


class SyncMTError(ValueError):
    """Something that the user can put right. The message is one line and names the cause."""


def first_line(error: Exception) -> str:
    """What a library's error says, without the advice that follows."""
    return str(error).partition("\n")[0]
