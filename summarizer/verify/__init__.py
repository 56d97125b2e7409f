"""The verify stage: checks a model's words against the thread."""
