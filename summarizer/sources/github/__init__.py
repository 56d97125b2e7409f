"""GitHub's issues and discussions, as its REST API, its GraphQL API and `gh` give them."""

from summarizer.sources.github.discussions import GitHubDiscussions
from summarizer.sources.github.issues import GitHubIssues

__all__ = ["GitHubDiscussions", "GitHubIssues"]
