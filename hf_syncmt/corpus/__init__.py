"""From the files that a team has to one aligned corpus."""
