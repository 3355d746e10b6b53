"""Translation memories: approved translations, which are reused or guide the search. See docs/memory.md."""

from hf_syncmt.memory.entries import Match, MemoryEntry, provenance
from hf_syncmt.memory.store import Memory, open_memory

__all__ = ["Match", "Memory", "MemoryEntry", "open_memory", "provenance"]
