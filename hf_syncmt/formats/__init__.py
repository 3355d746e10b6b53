"""The file formats: one module for each, which documents, corpora and glossaries all read through."""
