"""Puts the app together and serves it."""

import errno
import logging
import re
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit, urlunsplit

from flask import Flask, Response, abort, current_app, redirect, render_template, request
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from markupsafe import escape
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from summarizer.entry import STATUSES
from summarizer.errors import SummarizeError, UsageError
from summarizer.facts.families import Family
from summarizer.kb import KnowledgeBase
from summarizer.kb.history import Conflict, UnknownEntry
from summarizer.kb.lost_words import LostWords
from summarizer.messages import counted
from summarizer.publish.prose import NOTE
from summarizer.publish.prose_html import as_html, is_web_address
from summarizer.review import (
    article_pages,
    context,
    entry_pages,
    highlights,
    label_pages,
    list_pages,
    markup,
)
from summarizer.review.form import NOT_SAID, as_text, hint_for, in_words
from summarizer.review.view import FIELD_PREFIX, TAB_NAMES, readable, shown_confidence

HOST = "127.0.0.1"
DEFAULT_PORT = 8765
LARGEST_FORM = 16 * 2**20
LARGEST_ADDRESS = 8 * 2**20  # A pasted log arrives in the address, which the list then shortens.
HTTP_STATUS: dict[type, int] = {UnknownEntry: 404, Conflict: 409, UsageError: 400}
# Flask would ask Windows's registry, whose answer can be one that browsers refuse.
STATIC_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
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


def create_app(
    folder: Path, reviewer: str | None = None, own_families: tuple[Family, ...] = ()
) -> Flask:
    app = Flask(__name__)
    session = context.Session(reviewer)
    app.config.update(
        KB_FOLDER=folder.absolute(),
        SESSION=session,
        OWN_FAMILIES=own_families,
        MAX_CONTENT_LENGTH=LARGEST_FORM,
        MAX_FORM_MEMORY_SIZE=LARGEST_FORM,
    )
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True, "undefined": StrictUndefined}
    app.jinja_env.globals.update(
        link=context.link,
        counted=counted,
        doubted_words=highlights.doubted_words,
        session_id=session.id,
        reviewer=reviewer,
        STATUSES=STATUSES,
        FIELD_PREFIX=FIELD_PREFIX,
        TAB_NAMES=TAB_NAMES,
        NOT_SAID=NOT_SAID,
    )
    app.jinja_env.tests.update(web_address=is_web_address)
    app.jinja_env.filters.update(
        markdown=markup.render,
        note_markdown=lambda text, lost: markup.marked(
            as_html(text, NOTE), lost=lost or LostWords()
        ),
        lost_marked=lambda text, lost: markup.marked(escape(text), lost=lost),
        as_text=as_text,
        in_words=in_words,
        hint=hint_for,
        hundredths=shown_confidence,
        percent="{:.0%}".format,
        commas="{:,}".format,
        label=readable,
    )
    app.before_request(_refuse_strangers)
    app.after_request(_add_headers)
    app.teardown_appcontext(context.close_kb)
    for module in (list_pages, entry_pages, label_pages, article_pages):
        app.register_blueprint(module.pages)
    app.register_error_handler(SummarizeError, _explain)
    app.register_error_handler(HTTPException, _explain)
    return app


def serve(
    folder: Path,
    port: int | None,
    reviewer: str | None,
    own_families: tuple[Family, ...],
    ready: Callable[[str], None],
) -> None:
    """Serves until interrupted. With no port named, a busy default gives way to a free one."""
    # Held open so that the log is not checkpointed and removed after every request.
    with KnowledgeBase.open(folder), _listen(port) as listener:
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = create_server(
            create_app(folder, reviewer, own_families),
            sockets=[listener],
            max_request_header_size=LARGEST_ADDRESS,
        )
        try:
            ready(f"http://{HOST}:{listener.getsockname()[1]}/")
            server.run()
        finally:
            server.close()


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise UsageError(
            f"Cannot listen on port {port}: {cause}. Choose another with --port."
        ) from error


def _refuse_strangers() -> None:
    """The app has no log-in, so it must answer only its own pages on this machine."""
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


def _add_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    if request.endpoint == "static" and response.status_code == 200:
        response.mimetype = STATIC_TYPES[Path(request.path).suffix]
    return response


def _explain(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        message, status = error.description, error.code or 500
    elif (request.endpoint or "").endswith((".undo", ".redo")):
        return _stay_on_the_page(error)
    else:
        message, status = str(error), HTTP_STATUS.get(type(error), 503)
    with suppress(UsageError):
        context.view()
    # The knowledge base may be what failed, so this page asks nothing of it.
    values = {"view": context.view(), "progress": None, "flash": None}
    return render_template("error.html", message=message, **values), status


def _stay_on_the_page(error: Exception) -> ResponseReturnValue:
    """An undo or a redo that was not carried out leads back, with a message."""
    action = context.Action(
        blueprint=request.blueprint or "",
        step=context.number("step"),
        verb="Nothing was changed.",
        title=str(error),
    )
    flash = context.announce("refused" if isinstance(error, Conflict) else "failed", action)
    origin = urlsplit(request.referrer or "/")
    if not current_app.url_map.bind("").test(origin.path, "GET"):
        return redirect(context.link("list.entries", **flash), 303)
    query = urlencode(dict(parse_qsl(origin.query)) | flash)
    return redirect(urlunsplit(origin._replace(query=query)), 303)
