"""`syncmt serve`: LibreTranslate's API, and one endpoint for many languages, on the `Translator`."""
