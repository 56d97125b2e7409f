"""Finds plain text that a regular expression cannot match without.

Every title and error line is tried against some 150 patterns. Looking for this text first is many
times quicker than running each pattern, and spares nearly all of them.
"""

import re

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]])*\]|\{[\d,]*\}|.", re.DOTALL)
_LITERAL = re.compile(r"[\w ,:;/<>='-]|\\\W", re.ASCII)
# Character codes, back references, flags and comments change what the letters after them mean.
_HARD_TO_READ = re.compile(r"\\[xuUN\d]|\(\?[\w#-]")


def required_text(pattern: str) -> tuple[str, ...]:
    """Lower-case texts, at least one of which is in every match. An empty one rules nothing out."""
    if _HARD_TO_READ.search(pattern):
        return ("",)
    # Each alternative is kept as its runs of literal characters outside all brackets.
    alternatives = [[""]]
    depth = 0
    for token in _TOKEN.findall(pattern):
        runs = alternatives[-1]
        depth += (token == "(") - (token == ")")
        if depth == 0 and token == "|":
            alternatives.append([""])
        elif depth == 0 and _LITERAL.fullmatch(token):
            runs[-1] += token[-1]
        else:
            if token[0] in "?*{":  # The character before this may be absent.
                runs[-1] = runs[-1][:-1]
            runs.append("")
    return tuple(max(runs, key=len).lower() for runs in alternatives)
