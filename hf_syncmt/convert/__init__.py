"""Converts pretrained translation models of other families into hf-syncmt models."""
