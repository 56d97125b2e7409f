"""Decides which requests an article needs next, and what each of them shows."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice

from summarizer.articles.contents import Contents, Support
from summarizer.articles.draft import ShownRemedy, ShownThread
from summarizer.articles.members import Member, brief
from summarizer.articles.prompts import Author
from summarizer.articles.records import Section
from summarizer.articles.statements import source_text
from summarizer.articles.write_step import WriteStep
from summarizer.locate.terms import stems_of

MOST_THREADS = 40  # In one request.
REMEDIES_SHARE = 1 / 4  # Of a request's room, for the list of remedies so far.
WAVE_GROWTH = 3  # A wave sorts up to this many threads for each that is sorted already.
SOURCES = 5  # A remedy is rewritten from this many of its best threads.
# A text is written again once its threads have doubled and grown by this many, since it may
# then be too narrow. Beyond a remedy's first threads, more of them change little.
LEAST_GROWTH, SETTLED_REMEDY = 3, 8


def outdated_sections(contents: Contents, author: Author) -> Iterator[str]:
    """The ids of the article and remedies whose wording no longer stands, or is not as asked."""
    sections: list[tuple[str, Section, list[int]]] = [(contents.id, contents.record, contents.keys)]
    for remedy_id, support in contents.remedies.items():
        sections.append((remedy_id, contents.records.remedies[remedy_id], support.threads))
    for section_id, section, threads in sections:
        if (wording := section.wording) and (
            len(contents.standing(section, threads)) < len(wording.statements)
            or any(not set(threads).issuperset(each.sources) for each in wording.statements)
            or wording.recipe != author.prompt_digest("write")
            or (author.force and wording.model != author.model.name)
            or (author.checker and wording.statements and not wording.checked)
        ):
            yield section_id


class WritePlan:
    def __init__(self, contents: Contents, author: Author, outdated: set[str]) -> None:
        self._contents = contents
        self._author = author
        self._outdated = outdated
        self._new = dict.fromkeys(filter(self._is_new, contents.keys))
        # Remedies that only words have made are not shown. The model sorts their threads afresh.
        self._known = {
            remedy_id: support
            for remedy_id, support in contents.remedies.items()
            if any(key not in self._new for key in support.threads)
        }
        self._room = author.room("write")

    def steps(self) -> list[WriteStep]:
        """The first request of a large article founds its common remedies. Then come ever larger
        waves of requests side by side, and a last one that joins the remedies which several of
        them have founded, and writes what has outgrown its text."""
        settled = len(self._contents.keys) - len(self._new)
        batches = list(self._batches(islice(self._new, MOST_THREADS + WAVE_GROWTH * settled)))
        if len(batches) > 1 and self._known:
            return [self._step(batch, [], with_overview=False) for batch in batches]
        return self._only_step(batches[0] if batches else [])

    def _only_step(self, new: list[int]) -> list[WriteStep]:
        contents = self._contents
        to_write = [name for name in self._known if self._needs_writing(name)]
        with_overview = self._needs_overview()
        if not (new or to_write or with_overview or contents.record.may_repeat_remedies):
            return []
        sources = [self._sources(self._known[name]) for name in to_write]
        # The overview rests on the best threads of each remedy, and on those with a diagnosis.
        best = (key for support in self._known.values() for key in support.offered_in[:1])
        diagnosed = (key for key in contents.keys if contents.members[key].diagnosis)
        sample = [*islice(best, 12), *islice(diagnosed, 12), *contents.keys[:MOST_THREADS]]
        for_overview = [key for key in sample if with_overview and key not in self._new]
        wanted = dict.fromkeys([*new, *chain.from_iterable(sources), *for_overview])
        shown = next(self._batches(wanted), [])
        # A remedy whose threads do not fit waits for a later request.
        fitting = [name for name, keys in zip(to_write, sources, strict=True) if keys[0] in shown]
        return [self._step(shown, fitting, with_overview=with_overview)]

    def _is_new(self, key: int) -> bool:
        member, sorting = (
            self._contents.members[key],
            self._contents.records.placements[key].sorting,
        )
        if not (member.has_fix or member.failed_attempts):
            return False
        if sorting is None or sorting.by != "model":
            return sorting is None or sorting.by == "words"
        redone = self._author.force and sorting.recipe != self._author.recipe("write")
        return redone or sorting.digest != member.text_digest()

    def _needs_writing(self, remedy_id: str) -> bool:
        record = self._contents.records.remedies[remedy_id]
        if record.hidden or record.wording is None or remedy_id in self._outdated:
            return not record.hidden
        then = record.wording.threads
        now = sum(key not in self._new for key in self._known[remedy_id].offered_in)
        return now > then == 0 or (then < SETTLED_REMEDY and _has_outgrown(then, now))

    def _needs_overview(self) -> bool:
        contents, wording = self._contents, self._contents.record.wording
        if wording is None or contents.id in self._outdated:
            return True
        return _has_outgrown(wording.threads, len(contents.keys) - len(self._new))

    def _sources(self, support: Support) -> list[int]:
        return [key for key in support.threads if key not in self._new][:SOURCES]

    def _batches(self, keys: Iterable[int]) -> Iterator[list[int]]:
        batch: list[int] = []
        room = left = self._room * (1 - REMEDIES_SHARE)
        for key in keys:
            size = self._author.count(source_text([self._contents.members[key]]))
            if batch and (size > left or len(batch) == MOST_THREADS):
                yield batch
                batch, left = [], room
            batch.append(key)
            left -= size
        if batch:
            yield batch

    def _step(self, keys: list[int], to_write: list[str], *, with_overview: bool) -> WriteStep:
        contents = self._contents
        threads = [
            ShownThread(key, contents.members[key], True)
            if key in self._new
            else ShownThread(key, contents.members[key], False, contents.records.remedies_of(key))
            for key in keys
        ]
        title = contents.texts(contents.record, contents.keys).get("title")
        return WriteStep(
            author=self._author,
            article_id=contents.id,
            title=brief(title or "(no title yet)", 200),
            threads=threads,
            remedies=self._listed(to_write, [each.member for each in threads if each.is_new]),
            with_overview=with_overview,
        )

    def _listed(self, to_write: list[str], new: list[Member]) -> list[ShownRemedy]:
        """Where not all remedies fit, the largest alternate with those nearest to the new fixes."""
        words = stems_of(" ".join(member.fix or "" for member in new))
        nearest = sorted(self._lines, key=lambda name: -_share(self._stems[name], words))
        ranked = chain(to_write, *zip(self._lines, nearest, strict=True))
        listed, left = [], self._room * REMEDIES_SHARE
        for name in dict.fromkeys(ranked):
            left -= self._author.count(self._lines[name])
            if left < 0 and name not in to_write:
                break
            kept = self._contents.records.remedies[name].kept
            listed.append(ShownRemedy(name, self._lines[name], kept, name in to_write))
        return listed

    @cached_property
    def _lines(self) -> dict[str, str]:
        """Each known remedy in a line, by its own texts or else by its best entry's words."""
        lines = {}
        for name, support in self._known.items():
            texts = self._contents.texts(self._contents.records.remedies[name], support.threads)
            best = self._sources(support)[0]
            own = support.failed_in.get(best) or self._contents.members[best].fix or ""
            parts = texts.get("title"), texts.get("steps")
            lines[name] = brief(" - ".join(filter(None, parts)) or own, 200)
            if when := texts.get("when"):
                lines[name] += f" When: {brief(when, 120)}"
        return lines

    @cached_property
    def _stems(self) -> dict[str, frozenset[str]]:
        return {name: stems_of(line) for name, line in self._lines.items()}


def _has_outgrown(then: int, now: int) -> bool:
    return now >= max(2 * then, then + LEAST_GROWTH)


def _share(words: frozenset[str], among: frozenset[str]) -> float:
    return len(words & among) / (len(words) + 1)
