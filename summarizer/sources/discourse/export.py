"""A thread as a Discourse topic again, for suites that carry their own dumps."""

from typing import Any

from summarizer.thread import Post, Thread

EXPORT_KEY = "summarize_export"
EXPORT_VERSION = 1


def topic_json(thread: Thread) -> dict[str, Any]:
    """Reads back as the same thread, but for `source`. Under the export key, `raw` is taken as
    finished text and not rendered a second time."""
    posts = [_post_json(post) for post in thread.posts]
    posts += [{"post_number": number, "hidden": True} for number in thread.withdrawn]
    posts += [{"post_number": number, "post_type": 3} for number in thread.automatic]
    return {
        "id": thread.topic_id,
        "title": thread.title,
        "slug": thread.slug,
        "created_at": thread.created_at,
        "archetype": "regular",
        "posts_count": len(posts),
        "views": thread.views,
        "category_name": thread.category,
        "tags": None if thread.tags is None else list(thread.tags),
        "post_stream": {"posts": sorted(posts, key=lambda post: post["post_number"])},
        EXPORT_KEY: {
            "version": EXPORT_VERSION,
            "forum": thread.forum,
            "platform": thread.platform,
            "url": thread.url,
            "site": thread.site,
            "license": thread.license,
            "first_post": thread.first_post,
            "complete": thread.complete,
            "warnings": list(thread.warnings),
        },
    }


def _post_json(post: Post) -> dict[str, Any]:
    return {
        "post_number": post.number,
        "post_type": 1,
        "username": post.author or None,
        "created_at": post.created_at,
        "updated_at": post.updated_at,
        "reply_to_post_number": post.reply_to,
        "like_count": post.likes,
        "staff": post.staff,
        "trust_level": post.trust_level,
        "version": 2 if post.edited else 1,
        "accepted_answer": post.accepted,
        "raw": post.text,
        EXPORT_KEY: {"url": post.url, "author_url": post.author_url, "digest": post.digest},
    }
