"""People's labels and reviews as an eval suite."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import TextIO

from summarizer.labels.label import Label
from summarizer.publish.folder import StagedFiles
from summarizer.sources import topic_json
from summarizer.thread import Thread


def write_suite(labelled: Iterable[tuple[Label, Thread]], files: StagedFiles) -> list[Label]:
    """Returns the labels that it wrote."""
    labels = []
    with files.open("dumps/topics.jsonl") as topics:
        for label, seen in labelled:
            thread = replace(seen, forum=seen.forum or label.forum)
            topics.write(json.dumps(topic_json(thread)) + "\n")
            # Without the date, labelling a thread again in the same way changes no file.
            labels.append(label.model_copy(update={"forum": thread.forum, "labelled_at": None}))
    with files.open("labels.jsonl") as file:
        write_labels(labels, file)
    return labels


def write_labels(labels: Iterable[Label], file: TextIO) -> None:
    file.writelines(label.as_json() + "\n" for label in labels)
