"""Stands in for a capable model. It knows a few problems and remedies by their key words."""

import re

from summarizer.articles import load_articles
from summarizer.articles.model_pass import ask_model, choose_author
from summarizer.run.settings import Settings
from tests.fake_server import FakeServer

PROBLEMS = {"memory": "The GPU runs out of memory", "freez": "How to freeze layers"}
REMEDIES = {
    "batch": {
        "title": "Lower the batch size",
        "when": "It fails on the first step.",
        "cause": "One batch does not fit.",
        "steps": "Halve the batch size until it fits.",
    },
    "no_grad": {"title": "Validate without gradients", "steps": "Wrap validation in `no_grad`."},
    "detach": {"title": "Detach what you keep", "steps": "Call `detach` on the kept loss."},
    "reboot": {"title": "Reboot", "steps": "Reboot the machine."},
}


def step_of(body):
    asked = body["messages"][1]["content"]
    return "write" if "Remedies so far" in asked else "check" if "Statements:" in asked else "group"


def expert(body):
    steps = {"group": group, "write": write, "check": lambda _: {"faults": []}}
    return steps[step_of(body)](body["messages"][1]["content"])


def changing(step, change):
    """The expert, but for one step, whose answer and request go through `change`."""

    def script(body):
        answer = expert(body)
        return change(answer, body["messages"][1]["content"]) if step_of(body) == step else answer

    return script


def group(asked):
    items = re.findall(r"^\[(\d+)\] (.*(?:\n    .*)*)", asked, re.M)
    groups = [
        {"problem": title, "items": [int(n) for n, text in items if word in text.lower()]}
        for word, title in PROBLEMS.items()
    ]
    return {"groups": [each for each in groups if len(each["items"]) > 1]}


def write(asked):
    def numbers(pattern, word):
        found = re.findall(pattern, asked, re.M)
        return [int(number) for number, text in found if word in text.lower()]

    fixes = r"^Thread (\d+).*\n(?:(?!Fix).+\n)*Fix: (.*)"
    remedies = []
    for word, texts in REMEDIES.items():
        places = {
            "known": numbers(r"^Remedy (\d+)(.*)", word),
            "threads": numbers(fixes, word),
            "failed": numbers(r"^Failed attempt (\d+)(.*)", word),
        }
        if any(places.values()):
            is_offered = places["known"] or places["threads"]
            remedies.append(places | (texts if is_offered else {"title": texts["title"]}))
    offered = {number for remedy in remedies for number in remedy["threads"]}
    overview = {
        "title": next(
            (title for word, title in PROBLEMS.items() if word in asked.lower()), "Other"
        ),
        "summary": "The work needs more than the device has.",
        "threads": [1],
        "checks": [{"text": "Look at how much is free.", "threads": [1]}],
    }
    return {
        "remedies": remedies,
        "no_remedy": [number for number in numbers(fixes, "") if number not in offered],
        "overview": overview if "Write the overview" in asked else None,
    }


def consult(kb, script=expert, *, prompts=(), force=False, **settings):
    """Runs a pass, and gives the articles and the requests that it sent."""
    with FakeServer(script) as server:
        given = Settings(**{"model": "expert", "base_url": server.url} | settings)
        ask_model(kb, choose_author(given, prompts, force=force))
    return load_articles(kb), server.requests


def steps_of(requests):
    return [step_of(body) for body in requests]
