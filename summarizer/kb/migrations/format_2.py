"""Withdrawn topics, held-back entries, declared fields, and the values that filters look up."""

STATEMENTS = (
    "ALTER TABLE entries ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE entries ADD COLUMN held INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE entries ADD COLUMN doubted INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE entries ADD COLUMN model TEXT",
    # The view count, category and tags as JSON, so that a run sees cheaply whether they changed.
    "ALTER TABLE entries ADD COLUMN details TEXT",
    "DROP INDEX entries_by_certainty",
    """CREATE INDEX entries_by_certainty ON entries (
        certainty, key, state, status, stale, regenerated, forum, withdrawn, held, doubted
    )""",
    "DROP INDEX entries_shuffled",
    """CREATE INDEX entries_shuffled
        ON entries (substr(id, -6), key, method, forum, withdrawn, held)""",
    """CREATE TABLE facets (
        name TEXT NOT NULL,
        value TEXT NOT NULL,
        key INTEGER NOT NULL REFERENCES entries,
        PRIMARY KEY (name, value, key)
    ) WITHOUT ROWID""",
    "CREATE INDEX facets_by_entry ON facets (key)",
    "CREATE TABLE declarations (prompt TEXT NOT NULL UNIQUE, fields TEXT NOT NULL)",
    # `views` and `shown_at` date the copy that showed the topic to be private or deleted.
    """CREATE TABLE withdrawals (
        topic_id INTEGER NOT NULL,
        forum TEXT,
        created_at TEXT,
        title TEXT NOT NULL,
        views INTEGER,
        shown_at TEXT
    )""",
    "CREATE INDEX withdrawals_by_topic ON withdrawals (topic_id)",
)
