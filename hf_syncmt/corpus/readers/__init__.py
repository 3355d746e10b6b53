"""One reader for each format. Each yields Arrow tables with a string column per language."""
