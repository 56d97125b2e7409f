"""Prompt files: optional front matter, then Jinja templates under [system], [user], [assistant]."""

import functools
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, cast

import yaml
from jinja2 import StrictUndefined, Template, TemplateSyntaxError, meta
from jinja2.sandbox import SandboxedEnvironment
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from summarizer.errors import UsageError
from summarizer.llm.request import Message, Role
from summarizer.thread import digest

Mode = Literal["full", "guided"]
VARIABLES: dict[Mode, tuple[str, ...]] = {
    "full": ("thread", "title"),
    "guided": ("answer", "cause", "question", "title"),
}
ANSWER_TOKENS: dict[Mode, int] = {"full": 900, "guided": 320}
_PACKAGE = Path(__file__).parent.parent
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*\n", re.S | re.M)
_ROLE = re.compile(r"^[ \t]*\[(system|user|assistant)\][ \t]*$", re.M | re.I)
_ENVIRONMENT = SandboxedEnvironment(undefined=StrictUndefined)


class _Header(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    format: Literal[1] = 1
    version: str = "1"
    mode: Mode | None = None
    max_tokens: int | None = Field(default=None, ge=16)
    description: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Prompt:
    label: str  # Name, version and a hash of the contents, which catches a forgotten version.
    mode: Mode
    max_tokens: int
    templates: tuple[Message, ...]

    def render(self, values: Mapping[str, str]) -> tuple[Message, ...]:
        return tuple(
            Message(part.role, _compiled(part.content).render(values)) for part in self.templates
        )


def load_prompt(name: str) -> Prompt:
    path = Path(name)
    if name in VARIABLES:
        # The wheel holds the folder inside the package; a checkout has it beside it.
        folder = _PACKAGE / "prompts"
        path = (folder if folder.is_dir() else _PACKAGE.parent / "prompts") / f"{name}.md"
    text = _read(path)
    front = _FRONT_MATTER.match(text)
    header = _header(path, front[1]) if front else _Header()
    used = _variables(path, text)
    mode = header.mode or ("guided" if "answer" in used else "full")
    if unknown := used - {*VARIABLES[mode]}:
        raise UsageError(
            f"{path}: a {mode} prompt has no variable {{{{ {min(unknown)} }}}}. "
            f"Use {', '.join(VARIABLES[mode])}."
        )
    templates = _messages(path, text[front.end() :] if front else text)
    max_tokens = header.max_tokens or ANSWER_TOKENS[mode]
    contents = digest([mode, max_tokens, [(part.role, part.content) for part in templates]])
    label = f"{path.stem}@{header.version}+{contents[:6]}"
    prompt = Prompt(label=label, mode=mode, max_tokens=max_tokens, templates=templates)
    _try_out(path, prompt)
    return prompt


def _read(path: Path) -> str:
    try:
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise UsageError(
            f"Cannot read the prompt {path}: {error.strerror}. Give 'full', 'guided' or a file."
        ) from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save the prompt as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _header(path: Path, text: str) -> _Header:
    try:
        return _Header.model_validate(yaml.safe_load(text) or {})
    except yaml.YAMLError:
        cause = "it is not YAML"
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{''.join(map(str, first['loc']))}: {first['msg']}".lstrip(": ")
    raise UsageError(
        f"{path}: bad front matter ({cause}). It may set {', '.join(_Header.model_fields)}."
    )


def _variables(path: Path, text: str) -> set[str]:
    try:
        return meta.find_undeclared_variables(_ENVIRONMENT.parse(text))
    except TemplateSyntaxError as error:
        raise UsageError(f"{path}:{error.lineno}: bad template: {error.message}") from None


def _messages(path: Path, body: str) -> tuple[Message, ...]:
    """Split before rendering, so that no thread can open a message of its own."""
    lead, *rest = _ROLE.split(body)
    pairs = list(zip(rest[::2], rest[1::2], strict=True))
    if lead.strip():
        pairs.insert(0, ("system" if pairs else "user", lead))
    messages = tuple(Message(cast(Role, role.lower()), text.strip()) for role, text in pairs)
    if not messages or messages[-1].role != "user":
        raise UsageError(f"{path}: a prompt must end with a [user] message.")
    return messages


def _try_out(path: Path, prompt: Prompt) -> None:
    needed = VARIABLES[prompt.mode][0]
    try:
        rendered = prompt.render({name: f"<{name} 0>" for name in VARIABLES[prompt.mode]})
    except Exception as error:  # A template is the user's program, and can raise anything.
        raise UsageError(f"{path}: the template cannot be filled in: {error}") from None
    if not any(f"<{needed} 0>" in message.content.lower() for message in rendered):
        raise UsageError(f"{path} never shows the model the thread. Add {{{{ {needed} }}}} to it.")


@functools.lru_cache(maxsize=64)
def _compiled(source: str) -> Template:
    return _ENVIRONMENT.from_string(source)
