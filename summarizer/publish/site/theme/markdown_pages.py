"""A hook for the site's builder. It publishes each page's Markdown too, for llms.txt to link."""

import re
from pathlib import Path
from typing import Any

FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n+", re.DOTALL)


def on_post_page(output: str, page: Any, config: Any) -> str:
    copy = Path(config.site_dir, page.file.src_uri)
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_text(FRONT_MATTER.sub("", page.file.content_string), encoding="utf-8")
    return output
