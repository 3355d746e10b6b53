"""The file formats that corpora and documents have in common."""
