"""Prompt files: optional front matter, then Jinja templates under [system], [user], [assistant]."""

import functools
import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, cast

import yaml
from jinja2 import StrictUndefined, Template, TemplateSyntaxError, meta
from jinja2.sandbox import SandboxedEnvironment
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from summarizer.ask.answers import FullAnswer, GuidedAnswer, ModelAnswer, with_declared
from summarizer.ask.declarations import EXAMPLE, described, read_declarations
from summarizer.declared_fields import DeclaredField
from summarizer.errors import UsageError
from summarizer.files.reading import read_text
from summarizer.llm.request import Message, Role
from summarizer.messages import first_fault
from summarizer.thread import digest

Mode = Literal["full", "guided"]
FIRST_FULL = "full@1"
SHIPPED = {"full": "full", "guided": "guided", FIRST_FULL: "version-1/full"}
VARIABLES: dict[Mode, tuple[str, ...]] = {
    "full": ("thread", "title"),
    "guided": ("answer", "cause", "question", "title"),
}
ANSWERS: dict[Mode, type[ModelAnswer]] = {"full": FullAnswer, "guided": GuidedAnswer}
ANSWER_TOKENS: dict[Mode, int] = {"full": 900, "guided": 320}
TOKENS_A_FIELD = 60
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
    fields: object = None


class _TextLoader(yaml.BaseLoader):
    """Reads every scalar as text, and refuses a repeated key, which YAML would silently drop."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        keys = [key.value for key, _ in node.value]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise ValueError(f"{repeated[0]!r} is given twice")
        return super().construct_mapping(node, deep)


@dataclass(frozen=True, slots=True, kw_only=True)
class Prompt:
    label: str  # Name, version and a hash of the contents, which catches a forgotten version.
    mode: Mode
    max_tokens: int
    templates: tuple[Message, ...]
    fields: tuple[DeclaredField, ...] = ()

    @property
    def answer_type(self) -> type[ModelAnswer]:
        return with_declared(ANSWERS[self.mode], self.fields)

    def render(self, values: Mapping[str, str]) -> tuple[Message, ...]:
        fields = described(self.fields) if self.fields else ""
        return filled_in(self.templates, {**values, "fields": fields})


def shipped_path(name: str) -> Path:
    # The wheel holds the folder inside the package; a checkout has it beside it.
    folder = _PACKAGE / "prompts"
    return (folder if folder.is_dir() else _PACKAGE.parent / "prompts") / f"{name}.md"


@functools.cache
def shipped_fields() -> tuple[DeclaredField, ...]:
    return load_prompt("full").fields


@functools.cache
def shipped_messages(name: str) -> tuple[Message, ...]:
    """The templates of a shipped prompt that is no reader's. `filled_in` renders them."""
    path = shipped_path(name)
    return _messages(path, _FRONT_MATTER.sub("", _read(path), count=1))


def load_templates(path: Path) -> tuple[tuple[Message, ...], set[str]]:
    """The templates of a prompt that is no reader's, and the variables that they use."""
    text = _read(path)
    front = _FRONT_MATTER.match(text)
    return _messages(path, text[front.end() :] if front else text), _variables(path, text)


def filled_in(templates: Iterable[Message], values: Mapping[str, object]) -> tuple[Message, ...]:
    return tuple(Message(part.role, _compiled(part.content).render(values)) for part in templates)


def load_prompt(name: str) -> Prompt:
    path = shipped_path(SHIPPED[name]) if name in SHIPPED else Path(name)
    text = _read(path)
    front = _FRONT_MATTER.match(text)
    header = _header(path, front[1]) if front else _Header()
    used = _variables(path, text)
    mode = header.mode or ("guided" if "answer" in used else "full")
    if unknown := used - {*VARIABLES[mode], "fields"}:
        raise UsageError(
            f"{path}: a {mode} prompt has no variable {{{{ {min(unknown)} }}}}. "
            f"Use {', '.join(VARIABLES[mode])}."
        )
    templates = _messages(path, text[front.end() :] if front else text)
    fields = _fields(path, front[1]) if front and header.fields is not None else ()
    if fields and "fields" not in used:
        templates = _describing_fields(templates)
    max_tokens = header.max_tokens or ANSWER_TOKENS[mode] + TOKENS_A_FIELD * len(fields)
    wording = [(part.role, part.content) for part in templates]
    contents = digest([mode, max_tokens, wording, *(field.model_dump_json() for field in fields)])
    label = f"{path.stem}@{header.version}+{contents[:6]}"
    prompt = Prompt(
        label=label, mode=mode, max_tokens=max_tokens, templates=templates, fields=fields
    )
    _try_out(path, prompt)
    return prompt


def _read(path: Path) -> str:
    text = read_text(path, "A prompt is 'full', 'guided' or a file.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _header(path: Path, text: str) -> _Header:
    try:
        return _Header.model_validate(yaml.safe_load(text) or {})
    except yaml.YAMLError as error:
        cause = f"it is not YAML: {_yaml_fault(error)}"
    except ValidationError as error:
        cause = first_fault(error)
    raise UsageError(
        f"{path}: bad front matter ({cause}). It may set {', '.join(_Header.model_fields)}."
    )


def _yaml_fault(error: yaml.YAMLError) -> str:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"{error.problem}, on its line {error.problem_mark.line + 1}"
    return str(error).partition("\n")[0]


def _fields(path: Path, front_matter: str) -> tuple[DeclaredField, ...]:
    try:
        return read_declarations(yaml.load(front_matter, _TextLoader)["fields"])
    except ValueError as error:
        raise UsageError(f"{path}: bad fields: {error}.\nFor example: {EXAMPLE}") from None


def _describing_fields(templates: tuple[Message, ...]) -> tuple[Message, ...]:
    """Some servers enforce a schema without showing it, so the system message has to."""
    first, *rest = templates
    if first.role != "system":
        return Message("system", "{{ fields }}"), *templates
    return Message("system", first.content + "\n\n{{ fields }}"), *rest


def _variables(path: Path, text: str) -> set[str]:
    try:
        return meta.find_undeclared_variables(_ENVIRONMENT.parse(text))
    except TemplateSyntaxError as error:
        raise UsageError(f"{path}:{error.lineno}: bad template: {error.message}") from None


def _messages(path: Path, body: str) -> tuple[Message, ...]:
    """Split before rendering, so that no thread can open a message of its own."""
    if not body.strip():
        raise UsageError(f"{path}: the prompt is empty.")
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
