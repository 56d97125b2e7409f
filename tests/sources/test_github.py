import json

import pytest

from tests.sources.other_sites import (
    ADVICE,
    QUESTION,
    at,
    discussion,
    gh_comment,
    gh_issue,
    remark,
    rest_comment,
    rest_issue,
)
from tests.sources.reading import ids, read, read_into


def only(*contents):
    (thread,), _ = read(*contents)
    return thread


def texts(thread):
    return [post.text for post in thread.posts]


MENTIONED = {"event": "cross-referenced", "actor": {}, "source": {"issue": rest_issue(9)}}
EVENTS = [{"event": "closed", "actor": {}}, MENTIONED, rest_comment(5, event="commented")]


@pytest.mark.parametrize(
    "files",
    [
        pytest.param([[rest_issue(), rest_comment(5)]], id="one list"),
        pytest.param([[rest_comment(5)], [rest_issue()]], id="comments in an earlier file"),
        pytest.param([rest_issue(comments=[rest_comment(5)])], id="comments inside"),
        pytest.param([{"type": "issue", "issue": rest_issue(), "events": EVENTS}], id="backup"),
        pytest.param([rest_issue(), EVENTS], id="timeline"),
        pytest.param([gh_issue(gh_comment(5))], id="gh issue view"),
        pytest.param([[gh_issue(gh_comment(5))], [rest_issue(), rest_comment(5)]], id="twice"),
    ],
)
def test_an_issue_reads_the_same_in_every_shape(files):
    thread = only(*files)
    assert (thread.forum, thread.topic_id, thread.tags) == ("github.com/acme/gpu", 1, ("cuda",))
    assert [(post.author, post.text) for post in thread.posts] == [
        ("ana", QUESTION),
        ("ben", ADVICE),
    ]
    assert thread.url == "https://github.com/acme/gpu/issues/1"
    assert thread.post_url(2) == f"{thread.url}#issuecomment-5"
    assert thread.complete


def test_a_pull_request_and_its_comments_are_skipped():
    url = "https://github.com/acme/gpu/pull/2"
    pull = [rest_issue(2, pull_request={}), rest_comment(6, html_url=f"{url}#issuecomment-6")]
    threads, notices = read([rest_issue(), *pull, gh_issue(url=url, number=2)])
    assert ids(threads) == [1]
    assert [(notice.cause, notice.count) for notice in notices] == [
        ("a pull request", 2),
        ("a comment on a pull request", 1),
    ]


def test_bots_and_spam_are_left_out_and_a_resolved_comment_is_kept():
    thread = only(
        gh_issue(
            gh_comment(1, "Try a reboot.", "github-actions"),
            gh_comment(2, "Buy pills.", isMinimized=True, minimizedReason="SPAM"),
            gh_comment(
                3, "Update the driver.", "talbot", isMinimized=True, minimizedReason="RESOLVED"
            ),
            gh_comment(4, "This issue has been automatically marked as stale.", "keeper"),
        ),
        [
            rest_comment(5, user={"login": "x", "type": "Bot"}),
            rest_comment(6, minimized={"reason": "spam"}),
        ],
    )
    assert texts(thread) == [QUESTION, "Update the driver."]
    assert thread.complete


def test_a_template_leaves_only_what_the_author_wrote():
    body = (
        "<!-- Run `env > <file>`:\r\n```\r\nexample\r\n```\r\n-->\r\n"
        "### Checks\r\n\r\n- [x] I have searched the existing issues\r\n\r\n"
        "### Bug\r\n\r\n```xml\r\n<!-- mine -->\r\n```\r\n\r\n### Logs\r\n\r\n_No response_"
    )
    assert texts(only(rest_issue(body=body))) == ["Bug\n\n```xml\n<!-- mine -->\n```"]


def test_a_reply_by_mail_loses_its_footer():
    footer = "\n\n—\nReply to this email directly, or unsubscribe <https://github.com/n/u/abc>."
    assert texts(only(gh_issue(gh_comment(1, ADVICE + footer)))) == [QUESTION, ADVICE]


def test_a_null_body_and_deleted_users_are_read():
    thread = only([rest_issue(body=None, user=None), rest_comment(5, login="ghost")])
    assert [(post.author, post.text) for post in thread.posts] == [("", ""), ("", ADVICE)]


@pytest.mark.parametrize("thread", [gh_issue(gh_comment(5)), discussion(remark(5))])
def test_a_thread_whose_title_was_not_asked_for_is_read(thread):
    untitled = {key: value for key, value in thread.items() if key != "title"}
    assert texts(only(untitled)) == [QUESTION, ADVICE]


def test_closing_an_issue_marks_nothing():
    thread = only(gh_issue(gh_comment(1), state="CLOSED", stateReason="COMPLETED"))
    assert not any(post.accepted for post in thread.posts)


def test_a_gh_list_that_stops_at_100_comments_is_incomplete_until_the_rest_come():
    comments = [gh_comment(key, f"Remark {key}.") for key in range(1, 102)]
    assert only([gh_issue(*comments[:99])]).complete
    assert not only([gh_issue(*comments[:100])]).complete
    whole = only(gh_issue(*comments), [gh_issue(*comments[:100])])
    assert (whole.complete, len(whole.posts)) == (True, 102)


def test_an_issue_without_its_comments_is_incomplete():
    assert not only(rest_issue(comments=3)).complete


@pytest.mark.parametrize("list_key", ["nodes", "edges"])
def test_a_discussion_keeps_its_replies_and_its_answer_once(list_key):
    chosen = remark(3, replies=[remark(4, "That worked.", "ana")])
    node = discussion(chosen, remark(1, "Reboot.", "cy"), answer=remark(3))
    listed = {list_key: [node if list_key == "nodes" else {"node": node}]}
    thread = only({"data": {"repository": {"discussions": listed}}})
    assert [(post.text, post.reply_to, post.accepted) for post in thread.posts] == [
        (QUESTION, None, False),
        ("Reboot.", None, False),
        (ADVICE, None, True),
        ("That worked.", 3, False),
    ]
    assert thread.post_url(3) == "https://github.com/acme/gpu/discussions/2#discussioncomment-3"
    assert (thread.category, thread.complete) == ("Q&A", True)


def test_an_answer_is_found_without_ids_and_may_be_a_reply():
    reply = remark(2, url=None)
    thread = only(discussion(remark(1, "Which card?", url=None, replies=[reply]), answer=reply))
    assert [post.accepted for post in thread.posts] == [False, False, True]


def test_a_discussion_that_lacks_replies_is_incomplete():
    assert not only(discussion(remark(1) | {"replies": {"totalCount": 2, "nodes": []}})).complete


def test_rendered_html_loses_the_decoration_that_github_adds():
    html = (
        '<p><a class="user-mention notranslate" href="https://github.com/ana">@ana</a> done '
        '<g-emoji class="g-emoji" alias="tada">🎉</g-emoji> &lt;my-tag&gt;</p>'
    )
    assert texts(only(discussion(remark(1, None, bodyHTML=html))))[1] == "@ana done 🎉 <my-tag>"


def test_a_cut_off_list_gives_its_whole_issues_and_reports_the_rest():
    text = json.dumps(
        [gh_issue(gh_comment(1)), rest_issue(2, comments=[rest_comment(2, number=2)])]
    )
    threads, notices = read(text[:-30])
    assert ids(threads) == [1]
    assert [(notice.cause, notice.damage) for notice in notices] == [("cut off", True)]


def said(thread):
    return [(post.author, post.text) for post in thread.posts]


def test_comments_and_authors_may_be_bare_text():
    [thread], notices = read(rest_issue(user="ana", comments=["+1", ADVICE, "+1"]))
    assert said(thread) == [("ana", QUESTION), ("", "+1"), ("", ADVICE), ("", "+1")]
    assert (thread.complete, notices) == (True, [])


def test_bare_comments_may_stand_beside_their_count():
    issue = rest_issue(comments=1) | {"comment_data": [ADVICE], "assignees": ["bo"]}
    [thread], notices = read(issue)
    assert ([post.text for post in thread.replies], notices) == ([ADVICE], [])


def test_comments_joined_into_one_text_are_reported():
    [thread], [notice] = read(rest_issue(comments=f"+1\n{ADVICE}"))
    assert (len(thread.replies), thread.complete, notice.damage) == (0, False, True)


def test_comments_may_be_keyed_by_their_ids():
    [thread], notices = read(rest_issue(comments={"7": {"id": 7, "body": ADVICE}}))
    assert ([post.text for post in thread.replies], notices) == ([ADVICE], [])


def test_a_comment_without_a_body_is_reported():
    [thread], [notice] = read(gh_issue({"text": ADVICE}, gh_comment(5)))
    assert (len(thread.replies), thread.complete, notice.damage) == (1, False, True)


def test_an_archive_of_events_gives_the_comments_that_remain():
    def event(action, count, comment):
        issue = rest_issue(comments=count, updated_at=at(20 + len(events)))
        events.append({"type": "Event", "payload": {"action": action, "issue": issue} | comment})

    events = []
    event("opened", 0, {})
    event("created", 1, {"comment": rest_comment(5, "Spam.")})
    event("created", 1, {"comment": rest_comment(6)})
    event("deleted", 1, {"comment": rest_comment(5, "Spam.")})
    [thread], notices = read("\n".join(map(json.dumps, events)))
    assert (said(thread), notices) == ([("ana", QUESTION), ("ben", ADVICE)], [])


def test_a_deleted_user_is_no_bot():
    nobody = {"login": "app/", "is_bot": True}
    [thread], _ = read(gh_issue(gh_comment(5, author=nobody), author=nobody))
    assert said(thread) == [("", QUESTION), ("", ADVICE)]


@pytest.mark.parametrize(("shown_at", "replies"), [(10, 0), (20, 0), (30, 1)])
def test_a_hidden_comment_returns_only_with_a_later_copy(shown_at, replies):
    hidden = gh_issue(gh_comment(5, isMinimized=True), updatedAt=at(20))
    shown = gh_issue(gh_comment(5), updatedAt=at(shown_at))
    assert len(read(hidden, shown)[0][0].replies) == replies
    assert len(read_into(read_into(None, hidden), shown).replies) == replies


def test_a_hidden_comment_needs_no_body():
    hidden = {"url": gh_comment(5)["url"], "isMinimized": True}
    assert read_into(read_into(None, gh_issue(gh_comment(5))), gh_issue(hidden)).replies == ()
