"""Users' files in, translated files out."""

from hf_syncmt.documents.job import Summary, translate_file

__all__ = ["Summary", "translate_file"]
