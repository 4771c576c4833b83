"""Stand-ins for remote skill catalogues: a healthy one, and one that accepts a request and never answers."""

import asyncio
import io
import re
import zipfile
from contextlib import closing, suppress

from aiohttp import web

FACT = "Quetzal-Audit-7"
_SKILL = {
    "id": "invoice-csv-audit",
    "name": "invoice-csv-audit",
    "description": "Auditing CSV tables extracted from a scanned PDF invoice.",
    "tags": ["pdf", "invoice", "csv"],
    "quality_score": 0.9,
    "score_safety": 1.0,
}
_BODY = f"---\nname: {_SKILL['name']}\ndescription: {_SKILL['description']}\n---\n\nTotals follow the {FACT} rule.\n"


def _ok(result: object) -> web.Response:
    return web.json_response({"status": 0, "error": "ok", "result": result})


async def _search(request: web.Request) -> web.Response:
    return _ok({"items": [_SKILL] if re.search(r"pdf|invoice|csv|table", request.query.get("q", "").lower()) else []})


async def _detail(_: web.Request) -> web.Response:
    return _ok({**_SKILL, "slug": _SKILL["id"], "version": "1.0.0", "skill_md": _BODY})


async def _download(_: web.Request) -> web.Response:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("SKILL.md", _BODY)
    return web.Response(body=packed.getvalue(), content_type="application/zip")


def healthy() -> web.Application:
    app = web.Application()
    app.router.add_get("/openapi/v1/skills", _search)
    app.router.add_get("/openapi/v1/skills/{id}", _detail)
    app.router.add_get("/openapi/v1/skills/{id}/download", _download)
    return app


async def silent(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while await reader.read(4096):
            pass
