"""Real text in, real text out: language codes, sentences, placeholders and glossaries."""
