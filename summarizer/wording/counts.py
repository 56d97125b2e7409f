"""A number with its noun."""


def counted(count: int, one: str, several: str = "") -> str:
    """`several` is needed only where the plural is not made with an "s"."""
    return f"{count:,} {one if count == 1 else several or one + 's'}"
