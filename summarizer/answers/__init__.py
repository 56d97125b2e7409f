"""Answers an error or a question from the knowledge base, without a language model."""

from summarizer.answers.finding import Answer, Answerer, OpenThread

__all__ = ["Answer", "Answerer", "OpenThread"]
