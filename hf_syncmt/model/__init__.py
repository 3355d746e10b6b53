"""The code that a checkpoint carries: one flat folder that needs only torch and Transformers."""
