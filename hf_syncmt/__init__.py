"""Synchronous multilingual translation for Hugging Face Transformers."""
