"""These tests need CUDA. With SYNCMT_REHEARSE=1 they run on the CPU, which checks only the tests."""

import os

import pytest
import torch


@pytest.fixture(autouse=True)
def device():
    if not (torch.cuda.is_available() or os.environ.get("SYNCMT_REHEARSE")):
        pytest.skip("needs a GPU")
    return "cuda" if torch.cuda.is_available() else "cpu"
