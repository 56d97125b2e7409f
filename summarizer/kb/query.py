"""What a search is about: the words that matter in it, and the errors that it quotes."""

from dataclasses import dataclass

from summarizer.kb.words import telling_words, words_of

EDGE = 10_000  # Characters read from each end of a pasted log.
MAX_ERRORS = 3
MAX_MAIN = 32
MAX_DETAILS = 24
LONGEST_TYPED = 12  # Words. A longer query was pasted, and its numbers and paths are incidental.


@dataclass(frozen=True, slots=True)
class Query:
    signatures: tuple[str, ...]
    main: tuple[str, ...]
    details: tuple[str, ...]  # Sizes, paths and stack frames: they tell like errors apart.
    numbers: frozenset[str]  # Those in the first error line.
    pasted: bool  # It holds an error line.


def parse(text: str) -> Query:
    # Imported here because compiling its patterns would slow every command's start.
    from summarizer.facts.error_lines import errors_in
    from summarizer.facts.signatures import signature

    if len(text) > 2 * EDGE:
        text = f"{text[:EDGE]}\n{text[-EDGE:]}"
    text = "\n".join(line.lstrip("> ") for line in text.strip().splitlines())
    errors = errors_in(text)[:MAX_ERRORS]
    everything = telling_words(text) or words_of(text)
    if errors:
        signatures = tuple(error.signature for error in errors)
        gist = " ".join(signatures)
    else:
        lines = text.splitlines()[::-1][:MAX_MAIN]
        signatures = (signature(text),) if len(lines) == 1 else ()
        gist = text if len(everything) <= LONGEST_TYPED else " ".join(map(signature, lines))
    # A signature's placeholders are no words of the query.
    written = set(everything)
    main = [word for word in words_of(gist) if word in written] or everything
    if len(everything) <= LONGEST_TYPED and "\n" not in text:
        main = [word for word in everything if word in main or word.isalpha()]
    main = main[:MAX_MAIN]
    # The error line's own details come first, then the frames nearest to it.
    nearest = [*telling_words(" ".join(error.text for error in errors)), *reversed(everything)]
    details = [word for word in dict.fromkeys(nearest) if word not in main]
    numbers = frozenset(filter(str.isdigit, words_of(errors[0].text if errors else "")))
    return Query(signatures, tuple(main), tuple(details[:MAX_DETAILS]), numbers, bool(errors))
