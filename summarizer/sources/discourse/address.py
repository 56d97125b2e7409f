"""Where a topic's forum is. Discourse's JSON does not say, but its avatars and links do."""

import re

from summarizer.sources.json_values import Json, as_forum, as_host, as_list, as_object, as_text

AVATAR = re.compile(r"(.*?)/user_avatar/([^/]{1,253})/")


def forum_of_post(row: Json) -> str:
    return _avatar_forum(row) or _url_forum(row.get("post_url"))


def forum_of_topic(value: Json) -> str:
    details = as_object(value.get("details"))
    people = [details.get("created_by"), *as_list(details.get("participants"))]
    for topic in as_list(value.get("suggested_topics")) + as_list(value.get("related_topics")):
        people += [
            as_object(poster).get("user") for poster in as_list(as_object(topic).get("posters"))
        ]
    forums = (_avatar_forum(as_object(person)) for person in people)
    return next(filter(None, forums), "") or _url_forum(value.get("url"))


def stated_forum(value: Json) -> str:
    """`summarize fetch` writes this key. In other tools' dumps it may hold a section's name."""
    forum = as_forum(value.get("forum"))
    return forum if re.match(r"[^/]*[.:]", forum) else ""


def _avatar_forum(person: Json) -> str:
    found = AVATAR.match(as_text(person.get("avatar_template")))
    if not found:
        return ""
    before, host = found[1], as_host(found[2])
    if "//" not in before:
        return host and as_forum(f"{host}/{before.lstrip('/')}")
    # The path on a content delivery network is no subfolder of the forum.
    return as_forum(before) if as_host(before) == host else host


def _url_forum(value: object) -> str:
    url = as_text(value)
    if not url.startswith(("http://", "https://")):
        return ""
    return as_forum(url) if "/t/" in url else as_host(url)
