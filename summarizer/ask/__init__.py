"""The condense and ask stages: prompts, and the three readers that turn a thread into an entry."""
