import pytest

from tests.tiny import tiny_model, tiny_tokenizer


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """A whole checkpoint, which tests must not change."""
    folder = tmp_path_factory.mktemp("checkpoint")
    model = tiny_model(tie_word_embeddings=False)
    model.generation_config.update(num_beams=2, max_new_tokens=6, length_penalty=0.6)
    model.generation_config.partner = "best"
    model.save_pretrained(folder)
    tiny_tokenizer().save_pretrained(folder)
    return folder
