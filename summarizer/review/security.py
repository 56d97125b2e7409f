"""The app has no log-in, so it must answer only its own pages on this machine."""

import re

from flask import Response, abort, request

# Any port, so that an SSH tunnel works. A name that merely resolves to loopback does not pass.
LOCAL_HOST = re.compile(r"(?:localhost|127\.0\.0\.1|\[::1\])(?::\d{1,5})?", re.IGNORECASE)
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self';"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # "no-referrer" would blank the Origin of our own forms.
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


def refuse_strangers() -> None:
    host = request.headers.get("Host", "")
    if not LOCAL_HOST.fullmatch(host):
        abort(Response("Open this app as localhost or 127.0.0.1.", 403, mimetype="text/plain"))
    if request.method in ("GET", "HEAD"):
        return
    # A browser names the sending page in these, and no page can forge them.
    own = f"http://{host}"
    if (
        request.headers.get("Origin", own) != own
        or request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none")
        or not request.headers.get("Referer", f"{own}/").startswith(f"{own}/")
    ):
        abort(Response("Posts from other sites are refused.", 403, mimetype="text/plain"))


def add_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response
