"""The dashboard's files, which hold no data and so need no key."""

from pathlib import Path

from fastapi import APIRouter, Response

from blitd.model.errors import BlitError, Code

router = APIRouter(include_in_schema=False)

_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_FOLDER = Path(__file__).parent.parent / "dashboard"
_FILES = {
    path.relative_to(_FOLDER).as_posix(): path
    for path in _FOLDER.rglob("*")
    if path.suffix in _MEDIA_TYPES
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


@router.get("/")
def get_dashboard() -> Response:
    return get_dashboard_file("index.html")


@router.get("/dashboard/{name:path}")
def get_dashboard_file(name: str) -> Response:
    if not (path := _FILES.get(name)):
        raise BlitError(Code.ROUTE_NOT_FOUND, f"the dashboard has no file {name!r:.200}")
    return Response(path.read_bytes(), 200, _HEADERS, _MEDIA_TYPES[path.suffix])
