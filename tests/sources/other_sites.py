"""Invented threads in the shapes that GitHub, Stack Exchange and the plain format give them."""

from xml.sax.saxutils import quoteattr

QUESTION = "Why does training stop with CUDA out of memory?"
ADVICE = "You should lower the batch size to 16."


def at(minute):
    return f"2025-03-01T{10 + minute // 60}:{minute % 60:02}:00Z"


def rest_issue(number=1, repository="acme/gpu", **fields):
    return {
        "url": f"https://api.github.com/repos/{repository}/issues/{number}",
        "html_url": f"https://github.com/{repository}/issues/{number}",
        "number": number,
        "title": "Out of memory",
        "body": QUESTION,
        "user": {"login": "ana", "type": "User"},
        "labels": [{"name": "cuda"}],
        "comments": 1,
        "created_at": at(0),
    } | fields


def rest_comment(key, body=ADVICE, login="ben", number=1, repository="acme/gpu", **fields):
    return {
        "id": key,
        "html_url": f"https://github.com/{repository}/issues/{number}#issuecomment-{key}",
        "issue_url": f"https://api.github.com/repos/{repository}/issues/{number}",
        "body": body,
        "user": {"login": login, "type": "User"},
        "created_at": at(key),
    } | fields


def gh_comment(key, body=ADVICE, login="ben", **fields):
    return {
        "url": f"https://github.com/acme/gpu/issues/1#issuecomment-{key}",
        "body": body,
        "author": {"login": login},
        "createdAt": at(key),
    } | fields


def gh_issue(*comments, **fields):
    return {
        "url": "https://github.com/acme/gpu/issues/1",
        "number": 1,
        "title": "Out of memory",
        "body": QUESTION,
        "author": {"login": "ana"},
        "labels": [{"name": "cuda"}],
        "createdAt": at(0),
        "comments": list(comments),
    } | fields


def remark(key, body=ADVICE, login="ben", replies=(), **fields):
    """A comment or a reply in a discussion."""
    return {
        "url": f"https://github.com/acme/gpu/discussions/2#discussioncomment-{key}",
        "body": body,
        "author": {"login": login},
        "createdAt": at(key),
        "replies": {"totalCount": len(replies), "nodes": list(replies)},
    } | fields


def discussion(*comments, **fields):
    return {
        "url": "https://github.com/acme/gpu/discussions/2",
        "number": 2,
        "title": "Out of memory",
        "body": QUESTION,
        "author": {"login": "ana"},
        "createdAt": at(0),
        "category": {"name": "Q&A"},
        "comments": {"totalCount": len(comments), "nodes": list(comments)},
    } | fields


def question(key=1, **fields):
    return {
        "Id": key,
        "PostTypeId": 1,
        "Title": "Out of memory",
        "Body": f"<p>{QUESTION}</p>",
        "Tags": "<cuda><pytorch>",
        "OwnerUserId": 1,
        "CreationDate": at(key).rstrip("Z"),
    } | fields


def answer(key, body=ADVICE, parent=1, **fields):
    return {
        "Id": key,
        "PostTypeId": 2,
        "ParentId": parent,
        "Body": f"<p>{body}</p>",
        "OwnerUserId": 2,
        "CreationDate": at(key).rstrip("Z"),
    } | fields


def table(name, *rows):
    lines = (" ".join(f"{k}={quoteattr(str(v))}" for k, v in row.items()) for row in rows)
    body = "".join(f"  <row {line} />\r\n" for line in lines)
    return f'\ufeff<?xml version="1.0" encoding="utf-8"?>\r\n<{name}>\r\n{body}</{name}>'


def write_site(folder, *posts, comments=(), names=("Ana", "Ben")):
    folder.mkdir(parents=True, exist_ok=True)
    users = [{"Id": key, "DisplayName": name} for key, name in enumerate(names, 1)]
    for name, rows in (("Posts", posts), ("Comments", comments), ("Users", users)):
        (folder / f"{name}.xml").write_bytes(table(name.lower(), *rows).encode())
    return folder


def plain(*replies, **fields):
    posts = [{"author": "ana", "text": QUESTION}, *(replies or [{"author": "ben", "text": ADVICE}])]
    url = "https://help.example.org/tickets/1"
    return {"id": 1, "url": url, "title": "Out of memory", "posts": posts} | fields
