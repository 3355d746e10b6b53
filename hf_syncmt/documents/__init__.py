"""Users' files in, translated files out."""

from hf_syncmt.documents.files import Summary, translate_file

__all__ = ["Summary", "translate_file"]
