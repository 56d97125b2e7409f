"""Team notes, and what the review app needs to know of each entry and review."""

STATEMENTS: tuple[str, ...] = (
    # Append-only. The latest row of a subject is its note.
    """CREATE TABLE notes (
        step INTEGER PRIMARY KEY,
        subject TEXT NOT NULL,
        text TEXT,
        made_at TEXT NOT NULL,
        replaces INTEGER REFERENCES notes
    )""",
    "CREATE INDEX notes_by_subject ON notes (subject)",
    # Entries whose generated text a person has seen, which can no longer be labelled blind.
    "CREATE TABLE shown (key INTEGER PRIMARY KEY REFERENCES entries)",
    "INSERT INTO shown SELECT DISTINCT key FROM reviews WHERE method = 'single'",
    # Whether the generated text under review had doubts. Null if the review began as a blind label.
    "ALTER TABLE reviews ADD COLUMN had_doubts INTEGER",
    """UPDATE reviews SET had_doubts = 0 WHERE method IS NOT NULL
        AND key NOT IN (SELECT key FROM reviews WHERE method = 'blind')""",
)
