import html

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from summarizer.thread import Post
from tests.builders import make_topic
from tests.sources.reading import read, text_of

COOKED = {
    "paragraphs": ("<p>a<br>\nb</p>\n<p>c_d *e* &lt;f&gt;</p>", "a\nb\n\nc_d *e* <f>"),
    "emphasis": ("<h2>T</h2><p><strong>a</strong> <em>b</em> <s>c</s></p>", "T\n\na b ~~c~~"),
    "code": (
        '<pre><code class="lang-python">if a &lt; b:\n\n\n    go()\n</code></pre>',
        "```python\nif a < b:\n\n\n    go()\n```",
    ),
    "fence in code": (
        '<pre><code class="lang-auto">```\n&gt; x</code></pre>',
        "````\n```\n> x\n````",
    ),
    "inline code": ("<p><code>[b]x[/b]</code> <code>a`b</code></p>", "`[b]x[/b]` `` a`b ``"),
    "link": ('<a href="/t/5">this</a>', "[this](https://forum.example/t/5)"),
    "bare link": ('<a href="https://a.example/b">a.example/b</a>', "https://a.example/b"),
    "shortened link": (
        '<a href="https://a.example/b/c/d">a.example/b … /d</a>',
        "https://a.example/b/c/d",
    ),
    "script link": ('<a href="javascript:x()">y</a><script>z</script>', "y"),
    "mention": ('<a class="mention" href="/u/ana">@ana</a>', "@ana"),
    "emoji": ('<img class="emoji" alt=":tada:" src="x">', ":tada:"),
    "lightbox": (
        '<div class="lightbox-wrapper"><a class="lightbox" href="/u.png"><img src="x">'
        '<div class="meta">u.png 3 KB</div></a></div>',
        "[image]",
    ),
    "lists": (
        '<ol start="2"><li>a<ul><li>b</li></ul></li>\n<li><p>c</p><pre>d</pre></li></ol>',
        "2. a\n   - b\n3. c\n\n```\nd\n```",
    ),
    "table": (
        "<table><thead><tr><th>a</th><th>b</th></tr></thead><tr><td>1</td><td>2</td></tr></table>",
        "| a | b |\n| --- | --- |\n| 1 | 2 |",
    ),
    "quote": (
        '<aside class="quote" data-username="ana"><div class="title">ana:</div>'
        "<blockquote><p>a</p><pre>b</pre></blockquote></aside><p>c</p>",
        "> a\n> ```\n> b\n> ```\n\nc",
    ),
    "preview": (
        '<aside class="onebox"><header><a href="https://a.example/1">a.example</a></header>'
        "<article><h3>Title</h3><p>Words</p></article></aside>",
        "https://a.example/1\n\n> Title Words",
    ),
    "pasted log": ("<blockquote><p>Killed</p></blockquote>", "Killed"),
    "unknown tags": ("<p>in <module>, vector<int> <![x</p>", "in <module>, vector<int> <![x"),
    "special name": ("<p>super().<strong>init</strong>()</p>", "super().__init__()"),
    "special file": ("<p>in <strong>init</strong>.py</p>", "in __init__.py"),
    "main guard": (
        "<p>if <strong>name</strong> == ‘<strong>main</strong>’: a <strong>name</strong></p>",
        "if __name__ == ‘__main__’: a name",
    ),
    "products": ("<p>2<em>3</em>4, x<strong>2 + y</strong>2</p>", "2*3*4, x**2 + y**2"),
    "exponents": (
        "<p>10<sup>-6</sup> 2<sup>n+1</sup> W<sup>T</sup>x <em>e</em><sup>0.5</sup></p>",
        "10^-6 2^(n+1) W^(T)x e^0.5",
    ),
    "subscripts": ("<p>t<sub>0</sub> x<sub>i,j</sub> log<sub>2</sub>8</p>", "t_0 x_(i,j) log_(2)8"),
    "not exponents": ("<p>1<sup>st</sup> <sup>small print</sup></p>", "1st small print"),
    "footnote": (
        '<p>v2<sup class="footnote-ref"><a href="#f">[1]</a></sup></p><ol><li><p>Or v3. '
        '<a href="#r" class="footnote-backref">↩︎</a></p></li></ol>',
        "v2[1]\n\n1. Or v3.",
    ),
    "maths": ('<span class="math">a_1</span><div class="math">\nb^2\n</div>', "$a_1$\n\n$$b^2$$"),
    "details": ("<details><summary>Log</summary>Killed</details>", "Log\n\nKilled"),
    "hashtag": ('<a class="hashtag-cooked" href="/c/1"><span>vision</span></a>', "#vision"),
    "poll": (
        '<div class="poll"><ul><li>Use a</li></ul><div class="poll-info">0 voters</div></div>',
        "[poll]\n\n> - Use a",
    ),
    "caption": ("<figure><img src=x><figcaption>A</figcaption></figure>", "[image]\n\n> A"),
    "placeholders": ("<p>cp <source> <template> x</p>", "cp <source> <template> x"),
    "bbcode code": (
        "<p>[code]f(“a”);<br>\ng();</p><pre>h();[/code]</pre>",
        '```\nf("a");\ng();\n\nh();\n```',
    ),
    "bbcode in one block": ("<pre>a[/code]\nor\n[code]b</pre>", "```\na\n```\n\nor\n\n```\nb\n```"),
    "bbcode quote": ("<p>[quote=“ana”]a</p><p>b[/quote]c</p>", "> a\n> b\n\nc"),
    "bbcode link": ("<p>[url=https://a.example]a[/url] [b]c[/b]</p>", "[a](https://a.example) c"),
    "indexes": ("<p>x[i] y[code] [code]z[/code]</p>", "x[i] y[code]\n\n```\nz\n```"),
    "unprintable": ("<p>a\0\ud800\x1b[31mb&#1;&#xD800;</p>", "a\ufffd\ufffdb\ufffd"),
    "special token": ("<p><|endoftext|></p>", "<|endoftext|>"),
}


@pytest.mark.parametrize("case", COOKED)
def test_html_becomes_markdown(case):
    cooked, expected = COOKED[case]
    assert text_of(cooked) == expected


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("Use **this**\nand `that`: vector<int>", "Use this\nand `that`: vector<int>"),
        ("```py\r\n  x\r\n```", "```py\n  x\n```"),
        ("[code]\n# a\n  *b*\n[/code]", "```\n# a\n  *b*\n```"),
        ('[quote="ana, post:1"]\na\n[/quote]\nb', "> a\n\nb"),
        ("* [a](/t/1)\n* ![b](upload://c.png)", "- [a](https://forum.example/t/1)\n- [image]"),
        ("> An earlier post.\n\nNo.", "> An earlier post.\n\nNo."),
        (r"C:\Users\me\.config\__pycache__ a\_b\_c", r"C:\Users\me\.config\__pycache__ a_b_c"),
        ("Set __all__ in __init__.py to 2*3*4.", "Set __all__ in __init__.py to 2*3*4."),
        ("[poll type=regular]\n* a\n[/poll]", "[poll]\n\n> - a"),
        ("Error:\n<module>\n    a_b *c*", "Error:\n<module>\na_b c"),
    ],
)
def test_raw_markdown_serves_where_cooked_is_missing(raw, expected):
    assert text_of(raw=raw) == expected


@pytest.mark.parametrize(
    ("cooked", "is_own"),
    [
        ("<blockquote>it’s set to x = a + b</blockquote>", False),
        ("<blockquote>I think … x = a + b</blockquote>", False),
        ("<p>&gt; it's set to x = a + b</p>", False),
        ("<blockquote>it's set to x = a - b</blockquote>", True),
        ("<p>&gt; pip install x</p>", True),
        ("<p>```</p><p>&gt; x</p>", True),
    ],
)
def test_only_a_repeat_of_an_earlier_post_is_a_quotation(cooked, is_own):
    text = text_of(cooked, after="I think it's set to x = a + b.")
    assert Post(number=2, text=text).own_text == (text if is_own else "")


WROTE = 'On Mon, 3 Mar 2025, Ana &lt;<a href="mailto:a@a.example">a@a.example</a>&gt; wrote:'


@pytest.mark.parametrize(
    "mail",
    [
        '<details class="elided"><summary>···</summary><p>Set x=5.</p></details>',
        f"<p>{WROTE}</p><blockquote><p>Set x=5.</p></blockquote>",
        f"<p>{WROTE}<br>\n&gt; Hello.<br>\n&gt; Set x=5.</p>",
        '<blockquote type="cite">Set x=5.</blockquote>',
        "<p>-----Original Message-----<br>From: Ana</p><p>Set x=5.</p>",
        "<p>From: Ana<br>Sent: Monday<br>To: Ben</p><p>Set x=5.</p>",
    ],
)
def test_quoted_mail_is_kept_but_is_not_the_authors_words(mail):
    post = Post(number=2, text=text_of(f"<p>I will check.</p>{mail}"))
    assert post.text.endswith("> Set x=5.")
    assert post.own_text.startswith("I will check.")
    assert "x=5" not in post.own_text


PIECES = [*"ab1_*\\<>&#~|[]()!`$^.:/-+=\"'é显", "__init__", "C:\\Users", "&amp;", "<b>", "</p>"]
WORDS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)


@given(st.lists(st.lists(WORDS, min_size=1, max_size=5), min_size=1, max_size=3), st.booleans())
def test_prose_survives_from_html_to_text(paragraphs, bold):
    # Each starts with a word, because a line that starts with ">" or "```" is set off on purpose.
    paragraphs = [" ".join(["So", *words]) for words in paragraphs]
    template = "<p><strong>{}</strong></p>" if bold else "<p>{}</p>"
    cooked = "\n".join(template.format(html.escape(text)) for text in paragraphs)
    prose = "\n\n".join(paragraphs)
    assume("[/" not in prose)  # That would be BBCode.
    assert text_of(cooked) == prose


@pytest.mark.slow
def test_a_repeat_is_still_seen_at_the_end_of_a_long_thread():
    posts = [
        (
            "ana",
            f"<blockquote>Advice number {n - 1}</blockquote><p>Advice number {n} {'x' * 200}</p>",
        )
        for n in range(3000)
    ]
    [thread], _ = read(make_topic(*posts))
    assert thread.posts[-1].text.startswith("> Advice number 2998")


def test_a_typed_fence_does_not_hide_a_quotation():
    text = text_of('<p>a</p><p>```</p><aside class="quote">theirs</aside>')
    assert "theirs" not in Post(number=2, text=text).own_text


LARGE = {
    "spaces": " " * 1_000_000,
    "log": "<pre>" + "step 1: loss 0.5 at a@b\n" * 200_000 + "</pre>",
    "deep": "<div><blockquote><ul><li>" * 3000,
    "many tags": "<b>x</b>" * 30_000,
    "unfinished tags": '<a x="' * 50_000,
    "unfinished comments": "<!--" * 50_000,
    "brackets": "[code][quote][url=" * 20_000 + "[/b]",
    "assignments": "key=" * 50_000,
    "long entity": "<b>&#" + "9" * 10_000 + ";</b>",
}


@pytest.mark.slow
@pytest.mark.parametrize("case", LARGE)
def test_hostile_posts_are_just_text(case):
    text = text_of(f"<p>first</p>{LARGE[case]}<p>last</p>")
    assert text.startswith("first")
    assert text.endswith("last")


def test_a_long_raw_log_keeps_its_fence():
    log = "a <b> *c*\n" * 20_000
    assert text_of(raw=f"See:\n```\n{log}```\nWhy?") == f"See:\n\n```\n{log}```\n\nWhy?"
