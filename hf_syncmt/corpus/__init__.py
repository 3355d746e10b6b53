"""From the files that a team has to one aligned corpus."""

MAX_LENGTH = 2000  # The default for the longest training text, in characters.
