"""What a scan skipped or lost, and how to say it in a few lines."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

FILES_NAMED = 3
DAMAGE_NAMED = 10
DAMAGE_KEPT_PER_FILE = 20


@dataclass(frozen=True, slots=True)
class Notice:
    """`damage` is true where forum data was lost, and false where a stray was skipped."""

    file: str
    cause: str
    detail: str = ""
    damage: bool = False
    count: int = 1


class NoticeLog:
    """Counts repeats within a file, so that a million strays take no more memory than one."""

    def __init__(self) -> None:
        self._kept: dict[tuple[str, str, bool], list[Notice]] = {}

    def add(self, notice: Notice) -> None:
        alike = self._kept.setdefault((notice.file, notice.cause, notice.damage), [])
        if len(alike) < (DAMAGE_KEPT_PER_FILE if notice.damage else 1):
            alike.append(notice)
        else:
            alike[-1] = replace(alike[-1], count=alike[-1].count + notice.count)

    def notices(self) -> list[Notice]:
        return [notice for alike in self._kept.values() for notice in alike]


def describe_notices(notices: Iterable[Notice]) -> list[str]:
    """Damage first, a line each while there is little; otherwise one line a cause."""
    groups: dict[tuple[bool, str], list[Notice]] = {}
    for notice in sorted(notices, key=lambda notice: not notice.damage):
        groups.setdefault((notice.damage, notice.cause), []).append(notice)
    lines: list[str] = []
    for (damage, _), group in groups.items():
        if len(group) <= (DAMAGE_NAMED if damage else 1):
            lines.extend(map(_one, group))
        else:
            lines.append(_many(group))
    return lines


def _one(notice: Notice) -> str:
    notes = [f"{notice.count:,} times" if notice.count > 1 else "", notice.detail]
    detail = "; ".join(filter(None, notes))
    what = notice.cause if notice.damage else f"skipped {notice.cause}"
    return f"{notice.file}: {what}" + (f" ({detail})" if detail else "")


def _many(group: list[Notice]) -> str:
    files = list(dict.fromkeys(notice.file for notice in group))
    named = ", ".join(files[:FILES_NAMED])
    if len(files) > FILES_NAMED:
        named += f" and {len(files) - FILES_NAMED:,} more files"
    what = group[0].cause if group[0].damage else f"skipped {group[0].cause}"
    return f"{named}: {what} ({sum(notice.count for notice in group):,} times)"
