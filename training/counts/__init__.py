"""Training rows that teach the starter to make words agree with a number."""
