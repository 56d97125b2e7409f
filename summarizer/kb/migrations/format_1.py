"""Entries, their threads, reviews, failures and the word index."""

APPLICATION_ID = 0x53554D4B  # Tells our file from any other SQLite database.

STATEMENTS = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    # The rows are narrow, so that filters and counts stay quick. The columns from `status` on show
    # the entry with its review applied.
    """CREATE TABLE entries (
        key INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        topic_id INTEGER NOT NULL,
        forum TEXT,
        created_at TEXT,
        title TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        recipe TEXT NOT NULL,
        revision INTEGER NOT NULL,
        review INTEGER REFERENCES reviews,
        status TEXT NOT NULL,
        certainty REAL NOT NULL,
        state TEXT NOT NULL,
        method TEXT,
        stale INTEGER NOT NULL,
        regenerated INTEGER NOT NULL
    )""",
    "CREATE INDEX entries_by_topic ON entries (topic_id, id)",
    """CREATE INDEX entries_by_certainty
        ON entries (certainty, key, state, status, stale, regenerated, forum)""",
    "CREATE INDEX entries_by_state ON entries (state, stale, regenerated, method)",
    "CREATE INDEX entries_shuffled ON entries (substr(id, -6), key, method, forum)",
    """CREATE TABLE documents (
        key INTEGER PRIMARY KEY REFERENCES entries,
        generated TEXT NOT NULL,
        reviewed TEXT
    )""",
    "CREATE TABLE threads (key INTEGER PRIMARY KEY REFERENCES entries, thread TEXT NOT NULL)",
    """CREATE TABLE signatures (
        signature TEXT NOT NULL,
        key INTEGER NOT NULL REFERENCES entries,
        PRIMARY KEY (signature, key)
    ) WITHOUT ROWID""",
    "CREATE INDEX signatures_by_entry ON signatures (key)",
    # Append-only. `replaces` is the review that was in force, which an undo brings back.
    """CREATE TABLE reviews (
        step INTEGER PRIMARY KEY,
        key INTEGER NOT NULL REFERENCES entries,
        action TEXT NOT NULL,
        method TEXT,
        note TEXT,
        made_at TEXT NOT NULL,
        batch TEXT,
        replaces INTEGER REFERENCES reviews,
        entry TEXT,
        generated TEXT,
        thread TEXT
    )""",
    "CREATE INDEX reviews_by_entry ON reviews (key)",
    "CREATE INDEX reviews_by_batch ON reviews (batch) WHERE batch IS NOT NULL",
    """CREATE TABLE failures (
        topic_id INTEGER NOT NULL,
        forum TEXT,
        created_at TEXT,
        title TEXT NOT NULL,
        cause TEXT NOT NULL
    )""",
    "CREATE INDEX failures_by_topic ON failures (topic_id)",
    """CREATE VIRTUAL TABLE words USING fts5 (
        title, errors, summary, thread, tokenize = 'porter unicode61 remove_diacritics 2'
    )""",
)
