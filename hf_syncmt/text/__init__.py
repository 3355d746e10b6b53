"""What happens to a string before and after the search. Nothing here imports torch or Transformers."""
