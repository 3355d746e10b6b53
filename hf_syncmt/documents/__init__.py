"""Users' files in, translated files out."""
