"""The fields of requests and answers. The OpenAPI description is made from them."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

MAX_TEXTS, MAX_LANGUAGES = 1000, 500

Code = Annotated[str, Field(min_length=1, max_length=35)]
Approved = Annotated[dict[Code, str], Field(max_length=MAX_LANGUAGES)]


class TextsBody(BaseModel):
    q: str | list[str] = Field(description=f"A text, or a list of at most {MAX_TEXTS}.")
    api_key: str | None = Field(None, description="Needed if the server was started with one.")

    @property
    def texts(self) -> list[str]:
        return [self.q] if isinstance(self.q, str) else self.q


class SourceBody(TextsBody):
    source: Code = Field("auto", description="auto is the model's source language, if it has only one.")
    format: Literal["text", "html"] | None = "text"


class TranslateBody(SourceBody):
    target: Code
    alternatives: int | None = Field(0, ge=0, description="Accepted, but the list that comes back is empty.")


class TranslateManyBody(SourceBody):
    model_config = ConfigDict(extra="forbid")

    targets: list[Code] | None = Field(
        None, min_length=1, max_length=MAX_LANGUAGES, description="The default is all that the model has."
    )
    given: Approved | list[Approved] | None = Field(
        None, description="Approved translations, {language: text}: one such object for each text."
    )
    context: str = Field(
        "", max_length=1000, description="Chooses among a memory's translations, as a msgctxt."
    )


class Detection(BaseModel):
    language: str
    confidence: float = Field(
        default=0, description="Always 0: this is the model's source language, not a guess."
    )


class TranslateAnswer(BaseModel):
    translatedText: str | list[str]
    detectedLanguage: Detection | list[Detection] | None = None
    alternatives: list[Any] | None = None


class WarningAnswer(BaseModel):
    code: str = Field(description="Stable, such as number-changed.")
    message: str


class TextAnswer(BaseModel):
    translation: dict[str, str]
    warnings: dict[str, list[WarningAnswer]]
    memory: dict[str, dict[str, Any]] = Field(
        description="For each language that used the memory, its match."
    )


class TranslateManyAnswer(BaseModel):
    results: list[TextAnswer]


class LanguageAnswer(BaseModel):
    code: str
    name: str
    targets: list[str]


class ErrorAnswer(BaseModel):
    error: str
