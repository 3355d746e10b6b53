"""The one way from a request to the search and back, and the pipeline on top of it."""
