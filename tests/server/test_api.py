"""The endpoints, as their clients use them."""

import re
from urllib.error import HTTPError

import pytest
from libretranslatepy import LibreTranslateAPI

from hf_syncmt.memory import Memory
from hf_syncmt.server.bodies import MAX_BODY_BYTES

OPEN = {"q": "Open", "source": "en", "target": "de"}


def test_libretranslates_own_client(start, expected):
    url = start("secret").url
    client = LibreTranslateAPI(url, "secret")
    assert client.translate("Save 5 + 5 & %s, Zoë?", "en", "fr") == expected("Save 5 + 5 & %s, Zoë?", "fr")
    assert client.translate("Open", "auto", "de") == expected("Open", "de")
    assert client.detect("Open") == [{"language": "en", "confidence": 0}]
    assert client.languages() == [
        {"code": "de", "name": "German", "targets": []},
        {"code": "en", "name": "English", "targets": ["de", "fr", "ja"]},
        {"code": "fr", "name": "French", "targets": []},
        {"code": "ja", "name": "Japanese", "targets": []},
    ]
    for key in (None, "", "secre", "sécret"):
        with pytest.raises(HTTPError, match="403"):
            LibreTranslateAPI(url, key).translate("Open", "en", "de")


def test_a_request_as_weblate_sends_it(server, expected):
    status, answer = server.ask(
        "/translate", OPEN | {"api_key": "", "q": ["Open", "Copy [X5X] to [X12X]", ""]}
    )
    first, second, third = answer["translatedText"]
    assert (status, list(answer), first, third) == (200, ["translatedText"], expected("Open", "de"), "")
    assert sorted(re.findall(r"\[X\d+X\]", second)) == ["[X12X]", "[X5X]"]


def test_forms_and_addresses_give_what_json_gives(server, expected):
    text, form = "Open the café", "application/x-www-form-urlencoded"
    fields = OPEN | {"q": text}
    parts = "".join(
        f'--b\r\nContent-Disposition: form-data; name="{k}"\r\n\r\n{v}\r\n' for k, v in fields.items()
    )
    for path, body, kind in [
        ("", f"q={text}&source=en&target=de", form),
        ("?q=Open+the+caf%C3%A9&source=en&target=de", "", form),
        ("", parts + "--b--\r\n", "multipart/form-data; boundary=b"),
        ("", f'{{"q": "{text}", "source": "en", "target": "de"}}', form),
    ]:
        answer = server.ask("/translate" + path, body.encode(), Content_Type=kind)
        assert answer == (200, {"translatedText": expected(text, "de")})
    both = server.ask("/translate", b"q=Open&q=Close&source=en&target=de")[1]["translatedText"]
    assert both == [expected("Open", "de"), expected("Close", "de")]


def test_auto_alternatives_and_the_source_as_target(server, expected):
    assert server.ask("/translate", OPEN | {"q": ["Open"], "source": "auto", "alternatives": 2})[1] == {
        "translatedText": [expected("Open", "de")],
        "detectedLanguage": [{"language": "en", "confidence": 0}],
        "alternatives": [[]],
    }
    assert server.ask("/translate", OPEN | {"target": "en"}) == (200, {"translatedText": "Open"})


def test_libretranslates_codes_and_a_model_with_several_sources(start):
    server = start(model={"languages": {"zh_CN": 2, "zho_Hant": 3, "pt_BR": 4}, "directions": None})
    listed = {each["code"]: each["targets"] for each in server.ask("/languages")[1]}
    assert list(listed) == ["pt-BR", "zh-Hans", "zh-Hant"]
    assert listed["pt-BR"] == ["zh-Hans", "zh-Hant"]

    def translate(source, target):
        return server.ask("/translate", {"q": "Abrir", "source": source, "target": target})

    assert translate("pb", "zt") == translate("pt", "zh-TW") == translate("pt-BR", "zh-Hant")
    assert translate("pb", "zh") == translate("pb", "zh-Hans") != translate("pb", "zt")
    status, answer = translate("auto", "zh")
    assert (status, "cannot detect" in answer["error"]) == (400, True)


def test_html_keeps_its_markup_and_what_is_not_prose(server, expected):
    def translate(page):
        return server.ask("/translate", OPEN | {"q": page, "format": "html"})[1]["translatedText"]

    wrapped = translate('<div>\n  <p class="a b">Open the\n    file.</p>\n</div>\n')
    assert wrapped == f'<div>\n  <p class="a b">{expected("Open the file.", "de")}</p>\n</div>\n'
    for kept in [
        "<script>if (a < b)\n  alert('Open it');</script>",
        "<pre>Open\n   it</pre>",
        "<!-- Open > it -->",
        '<span translate="no">Open <span>it</span> now</span>',
        '<b class="x notranslate">Open it</b>',
    ]:
        translation = translate(f"<p>Close {kept} window</p>")
        assert kept in translation
        assert "window" not in translation


def test_many_languages_with_given_translations_and_warnings(server, expected):
    body = {
        "q": ["Open", "Close"],
        "targets": ["de", "FR", "fi"],
        "given": [{"FR": "Ouvrir", "fi": "Avaa"}] * 2,
    }
    first, _ = server.ask("/translate_many", body)[1]["results"]
    assert first["translation"] == {"de": expected("Open", "de", fr="Ouvrir"), "FR": "Ouvrir", "fi": "Avaa"}
    assert {"code": "low-confidence", "message": "low confidence"} in first["warnings"].pop("de")
    assert first["warnings"] == first["memory"] == {}
    [result] = server.ask("/translate_many", {"q": "Open"})[1]["results"]
    assert list(result["translation"]) == ["de", "fr", "ja"]


def test_the_servers_glossary_and_memory_apply(start, tmp_path):
    (tmp_path / "terms.csv").write_text("en,de\nfile,Akte\n")
    server = start(glossary=tmp_path / "terms.csv", memory=Memory([{"en": "Cancel", "de": "Abbrechen"}]))
    answer = server.ask("/translate", OPEN | {"q": ["file", "Cancel"]})[1]
    assert answer == {"translatedText": ["Akte", "Abbrechen"]}
    [result] = server.ask("/translate_many", {"q": "Cancel", "targets": ["de"]})[1]["results"]
    assert result["memory"]["de"]["origin"] == "exact"


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/translate", {"q": "a", "source": "en"}, 400, "target: Field required"),
        ("/translate", OPEN | {"q": 5}, 400, "q: Input should be a valid string"),
        ("/translate", OPEN | {"q": ["a", None]}, 400, "q: "),
        ("/translate", OPEN | {"format": "pdf"}, 400, "'text' or 'html'"),
        ("/translate", OPEN | {"target": "ko"}, 400, "choose from de, fr, ja"),
        ("/translate", OPEN | {"source": "de"}, 400, "choose from en"),
        ("/translate", OPEN | {"q": "\ud800"}, 400, "not valid JSON"),
        ("/translate", b"{", 400, "not valid JSON"),
        pytest.param("/translate", b'{"q":' + b"[" * 5000, 400, "not valid JSON", id="deep"),
        ("/translate", b"q=%FF&target=de", 400, "UTF-8"),
        ("/translate", OPEN | {"q": ["a"] * 1001}, 413, "1,000 texts"),
        ("/translate_many", {"q": "a" * 40_000}, 413, "This one has 120,000"),
        ("/translate_many", {"q": "a", "glossary": "terms.csv"}, 400, "glossary: Extra inputs"),
        ("/translate_many", {"q": ["a", "b"], "given": {"de": "x"}}, 400, "has 1 for 2"),
        ("/translate", None, 405, "Method Not Allowed"),
        ("/docs", None, 404, "Not Found"),
    ],
)
def test_a_bad_request_gets_libretranslates_error(server, path, body, status, message):
    found, answer = server.ask(path, body)
    assert (found, list(answer)) == (status, ["error"])
    assert message in answer["error"]


def test_a_large_or_stalled_body_is_not_waited_for(server, monkeypatch):
    assert server.ask("/translate", b"", Content_Length=str(MAX_BODY_BYTES + 1))[0] == 413
    assert server.ask("/translate", iter([b"q=", b"a" * MAX_BODY_BYTES]))[0] == 413
    monkeypatch.setattr("hf_syncmt.server.bodies.BODY_SECONDS", 0.01)
    assert server.ask("/translate", b"q", Content_Length="5")[0] == 408


def test_only_its_own_names_and_no_web_page_may_call(server, start):
    for host, status in [
        ("localhost:1", 200),
        ("[::1]", 200),
        ("example.org", 400),
        ("192.0.2.1", 400),
        ("[", 400),
    ]:
        assert server.ask("/health", Host=host)[0] == status
    assert server.ask("/openapi.json", Host="localhost.example.org")[0] == 400
    assert server.ask("/translate", OPEN, Origin="https://example.org")[0] == 403
    named = start("secret", ["MT.example.org"])
    assert named.ask("/languages", Host="mt.example.org:443")[0] == 200
    assert named.ask("/translate_many", {"q": "a"})[0] == 403
    assert named.ask("/translate_many", {"q": "a"}, Authorization="Bearer secret")[0] == 200


def test_the_description_covers_every_endpoint(server):
    assert server.ask("/health") == (200, {"status": "ok"})
    paths = server.ask("/openapi.json")[1]["paths"]
    assert set(paths) == {"/translate", "/translate_many", "/detect", "/languages", "/health"}
    schema = paths["/translate"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    assert schema["required"] == ["q", "target"]
