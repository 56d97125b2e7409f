"""What each run read, and the way of reading errors and versions that the entries have."""

STATEMENTS: tuple[str, ...] = (
    # `paths` is a JSON list of the dumps' places, and `record` a RunRecord as JSON.
    "CREATE TABLE runs (paths TEXT NOT NULL, record TEXT NOT NULL)",
    "CREATE TABLE facts_version (version INTEGER NOT NULL)",
    "INSERT INTO facts_version VALUES (1)",
)
