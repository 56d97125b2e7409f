"""To be filled."""

STATEMENTS: tuple[str, ...] = ()
