"""The texts that threads have lost, and more about the copy that showed a topic to be gone."""

STATEMENTS: tuple[str, ...] = (
    # A post or title as it was, and what an edit put in its place. A removed post has no text.
    """CREATE TABLE old_texts (
        key INTEGER NOT NULL REFERENCES entries,
        text TEXT NOT NULL,
        replacement TEXT NOT NULL
    )""",
    "CREATE INDEX old_texts_by_entry ON old_texts (key)",
    "ALTER TABLE withdrawals ADD COLUMN seen_at TEXT",
    # The topic is only restricted or unlisted, so --include-private brings it back.
    "ALTER TABLE withdrawals ADD COLUMN private INTEGER NOT NULL DEFAULT 0",
)
