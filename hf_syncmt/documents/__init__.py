"""Users' files in, translated files out."""

from hf_syncmt.documents.files import translate_file
from hf_syncmt.documents.summary import Summary

__all__ = ["Summary", "translate_file"]
