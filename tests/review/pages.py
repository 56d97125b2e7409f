"""Reads the app's pages and sends its forms, without a browser."""

from bs4 import BeautifulSoup


def soup(response):
    return BeautifulSoup(response.text, "html.parser")


def topic_of(address):
    return int(address.split("/entry/")[1].split("-")[0])


def listed(client, query=""):
    return [topic_of(link["href"]) for link in soup(client.get(f"/?{query}")).select(".rows a")]


def decide(client, entry_id, query="", revision=1, **form):
    return client.post(f"/entry/{entry_id}?{query}", data={"revision": revision} | form)


def submit(client, page, selector, **changes):
    """Sends a form as the page has it, but for the changes."""
    form, values = page.select_one(selector), {}
    for box in form.select("input[name], textarea, select"):
        if box.name == "textarea":
            values[box["name"]] = box.text.removeprefix("\n")
        elif box.name == "select":
            values[box["name"]] = (box.select_one("[selected]") or box.option)["value"]
        elif box.get("type") not in ("radio", "checkbox") or box.has_attr("checked"):
            values[box["name"]] = box["value"]
    return client.post(form["action"], data=values | changes, follow_redirects=True)
