"""Pretrained translation models as models of ours."""
