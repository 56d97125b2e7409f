"""Saves the knowledge base of the first format as a fixture of the newest one.

python -m tests.kb.record_format
"""

import shutil
import tempfile
from pathlib import Path

from summarizer.kb import KnowledgeBase
from summarizer.kb.migrations import MIGRATIONS

FORMATS = Path(__file__).parent / "formats"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        file = shutil.copyfile(FORMATS / "1.sqlite3", Path(folder, "kb.sqlite3"))
        with KnowledgeBase.open(Path(folder)) as kb:
            kb.database.rows("VACUUM")
        shutil.copyfile(file, FORMATS / f"{len(MIGRATIONS)}.sqlite3")
