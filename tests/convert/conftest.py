import warnings
from functools import cache

import pytest

from hf_syncmt.convert.pretrained import convert_pretrained
from tests.convert.families import FAMILIES


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """The folder of a family's tiny model, in Transformers' format."""

    @cache
    def build(family):
        folder = tmp_path_factory.mktemp(family, numbered=False)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*sacremoses")
            FAMILIES[family][0](folder)
        return folder

    return build


@pytest.fixture(scope="session")
def converted(original):
    return cache(lambda family: convert_pretrained(original(family)))


@pytest.fixture(params=FAMILIES)
def family(request):
    return request.param
