"""What published pages call each status."""

from summarizer.entry import Status

STATUS_NAMES: dict[Status, str] = {
    "confirmed": "Confirmed fix",
    "suggested": "Suggested fix",
    "unresolved": "Unresolved",
    "not_a_question": "Not a question",
}
