"""The YAML header of a model card, in the forms that the Hub accepts."""

import re

from huggingface_hub import EvalResult, ModelCardData

from hf_syncmt.hub.record import RunRecord
from hf_syncmt.languages import parse

# The Hub refuses a card whose licence is not on its list. These are the ones met in translation;
# any other is declared as "other" and named in full.
HUB_LICENSES = re.compile(
    r"apache-2\.0|mit|mpl-2\.0|bsd(-[23]-clause)?|isc|unlicense|openrail|afl-3\.0|eupl-1\.[12]|odc-by|odbl"
    r"|agpl-3\.0|gpl-[23]\.0|lgpl-(2\.1|3\.0)|cc0-1\.0|cc-by(-sa|-nc|-nc-sa|-nc-nd)?-[34]\.0|other|unknown"
)
NON_COMMERCIAL = re.compile(r"\bnc\b|non.?commercial|not for commercial|research.only", re.IGNORECASE)


def card_data(record: RunRecord) -> ModelCardData:
    tags = [tag for tag in map(parse, [*record.sources, *record.targets]) if tag and tag.is_valid()]
    results = _eval_results(record)
    return ModelCardData(
        # `language` takes bare ISO 639 codes only; regions and scripts have a field of their own.
        language=list(dict.fromkeys(str(tag.language) for tag in tags)) or None,
        language_bcp47=list(dict.fromkeys(str(tag) for tag in tags if str(tag) != tag.language)) or None,
        library_name="transformers",
        pipeline_tag="translation",
        tags=["translation", "multilingual", "hf-syncmt"],
        base_model=record.base.name if record.base and record.base.on_hub else None,
        datasets=[origin.name for origin in record.data if origin.on_hub] or None,
        metrics=["bleu", "chrf"] if results else None,
        model_name=record.name if results else None,
        eval_results=results or None,
        **_license_fields(model_license(record)),
    )


def model_license(record: RunRecord) -> str | None:
    """The maker's choice, or the base's where it must carry over: to a conversion, or if non-commercial."""
    if record.license or not record.base:
        return record.license
    trained = bool(record.data or record.steps)
    return record.base.license if not trained or is_non_commercial(record.base.license) else None


def is_non_commercial(terms: str | None) -> bool:
    return bool(NON_COMMERCIAL.search((terms or "").replace("_", " ")))


def _license_fields(terms: str | None) -> dict:
    if not terms:
        return {}
    identifier = _slug(terms)
    if HUB_LICENSES.fullmatch(identifier):
        return {"license": identifier}
    return {"license": "other", "license_name": identifier or None}


def _eval_results(record: RunRecord) -> list[EvalResult]:
    hub_ids = {origin.name for origin in record.data if origin.on_hub}
    return [
        EvalResult(
            task_type="translation",
            task_name="Translation",
            dataset_type=scores.data if scores.data in hub_ids else _slug(scores.data) or "custom",
            dataset_name=scores.data,
            dataset_config=f"{scores.source}-{scores.target}",
            dataset_split=scores.split,
            metric_type=name.lower(),
            metric_name=name,
            metric_value=round(value, 2),
            metric_args={"signature": signature},
        )
        for scores in record.scores
        for name, value, signature in [
            ("BLEU", scores.bleu, scores.bleu_signature),
            ("chrF", scores.chrf, scores.chrf_signature),
        ]
    ]


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", text.lower()).strip("-.")
