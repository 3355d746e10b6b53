"""The studies behind docs/results.md. Each names its recipe, and makes one table."""
