"""The endpoints, and their errors in LibreTranslate's shape."""

from typing import Any, TypeVar

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from hf_syncmt import __version__
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.server import schemas
from hf_syncmt.server.access import Access
from hf_syncmt.server.bodies import read_fields
from hf_syncmt.server.service import Service

Body = TypeVar("Body", bound=schemas.TextsBody)
FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")
ERRORS = {400: "Bad request", 403: "Wrong API key", 413: "Too large", 429: "The queue is full"}


def create_app(service: Service, access: Access) -> ASGIApp:
    """The ASGI application that answers with `service` those whom `access` lets in."""
    # FastAPI's pages of documentation would load scripts from the internet. /openapi.json stays.
    app = FastAPI(title="hf-syncmt", version=__version__, docs_url=None, redoc_url=None)
    for kind in (HTTPException, SyncMTError):
        app.add_exception_handler(kind, lambda _, error: error_response(error))
    listing = service.codes.listing()

    async def read(request: Request, schema: type[Body]) -> Body:
        fields = await read_fields(request)
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        access.check_key(fields.get("api_key") or bearer)
        try:
            body = schema.model_validate(fields)
        except ValidationError as error:
            problems = {problem["loc"][0]: problem["msg"] for problem in reversed(error.errors())}
            reasons = "; ".join(f"{name}: {message}" for name, message in reversed(problems.items()))
            raise HTTPException(400, f"Invalid request. {reasons}.") from None
        if len(body.texts) > schemas.MAX_TEXTS:
            raise HTTPException(413, f"A request may have at most {schemas.MAX_TEXTS:,} texts.")
        return body

    @app.post("/translate", **described(schemas.TranslateBody, *FORMS))
    async def translate(request: Request) -> schemas.TranslateAnswer:
        """Translate into one language, as LibreTranslate does."""
        return await service.translate(await read(request, schemas.TranslateBody))

    @app.post("/translate_many", **described(schemas.TranslateManyBody))
    async def translate_many(request: Request) -> schemas.TranslateManyAnswer:
        """Translate into many languages in one search, with given translations and warnings."""
        return await service.translate_many(await read(request, schemas.TranslateManyBody))

    @app.post("/detect", **described(schemas.TextsBody, *FORMS))
    async def detect(request: Request) -> list[schemas.Detection]:
        """The language that source=auto stands for. The text is not examined."""
        await read(request, schemas.TextsBody)
        return [service.detect()]

    @app.get("/languages")
    async def languages() -> list[schemas.LanguageAnswer]:
        """The model's languages. This needs no key, as Weblate sends none."""
        return listing

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the model is ready."""
        return {"status": "ok"}

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            access.check_caller(Headers(scope=scope))
        except HTTPException as error:
            return await error_response(error)(scope, receive, send)
        return await app(scope, receive, send)

    return guarded


def described(schema: type[schemas.TextsBody], *forms: str) -> dict[str, Any]:
    """The arguments that describe a route which reads its body itself, since FastAPI takes one kind only."""
    content = {kind: {"schema": schema.model_json_schema()} for kind in ("application/json", *forms)}
    return {
        "openapi_extra": {"requestBody": {"required": True, "content": content}},
        "responses": {
            code: {"model": schemas.ErrorAnswer, "description": why} for code, why in ERRORS.items()
        },
        "response_model_exclude_none": True,
    }


def error_response(error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    return JSONResponse({"error": str(error)}, 400)
