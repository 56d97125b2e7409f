"""Articles: their ids, their present members, and what a model wrote for them."""

STATEMENTS: tuple[str, ...] = (
    # Append-only: every entry that an id has stood for. The rowid tells which id is older.
    """CREATE TABLE article_history (
        article TEXT NOT NULL,
        key INTEGER NOT NULL REFERENCES entries,
        UNIQUE (key, article)
    )""",
    # The latest grouping. `grouping` has one row, a digest of the entries that were grouped.
    "CREATE TABLE outlines (article TEXT PRIMARY KEY, outline TEXT NOT NULL)",
    "CREATE TABLE grouping (stamp TEXT NOT NULL)",
    "CREATE TABLE wordings (article TEXT PRIMARY KEY, wording TEXT NOT NULL)",
)
