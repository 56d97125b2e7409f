"""Puts the app together and serves it."""

import errno
import logging
import socket
from collections.abc import Callable
from pathlib import Path

from flask import Flask, render_template
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from summarizer.entry import STATUSES
from summarizer.errors import SummarizeError, UsageError
from summarizer.kb import KnowledgeBase
from summarizer.kb.reviews import Conflict, UnknownEntry
from summarizer.review import context, entry_pages, list_pages, markup, security

HOST = "127.0.0.1"
DEFAULT_PORT = 8765
LARGEST_FORM = 16 * 2**20
HTTP_STATUS: dict[type, int] = {UnknownEntry: 404, Conflict: 409, UsageError: 400}


def create_app(folder: Path) -> Flask:
    app = Flask(__name__)
    app.config.update(
        KB_FOLDER=folder.absolute(),
        MAX_CONTENT_LENGTH=LARGEST_FORM,
        MAX_FORM_MEMORY_SIZE=LARGEST_FORM,
    )
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True, "undefined": StrictUndefined}
    app.jinja_env.globals.update(link=context.link, STATUSES=STATUSES)
    app.jinja_env.filters.update(
        markdown=markup.render,
        commas="{:,}".format,
        label=lambda name: name.replace("_", " ").capitalize(),
    )
    app.before_request(security.refuse_strangers)
    app.after_request(security.add_headers)
    app.teardown_appcontext(context.close_kb)
    app.register_blueprint(list_pages.pages)
    app.register_blueprint(entry_pages.pages)
    app.register_error_handler(SummarizeError, _explain)
    app.register_error_handler(HTTPException, _explain)
    return app


def serve(folder: Path, port: int | None, ready: Callable[[str], None]) -> None:
    """Serves until interrupted. With no port named, a busy default gives way to a free one."""
    # Held open so that the log is not checkpointed and removed after every request.
    with KnowledgeBase.open(folder), _listen(port) as listener:
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = create_server(create_app(folder), sockets=[listener])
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


def _explain(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        return render_template("error.html", message=error.description), error.code or 500
    return render_template("error.html", message=str(error)), HTTP_STATUS.get(type(error), 503)
