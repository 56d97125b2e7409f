import pytest

from summarizer.thread import Post
from tests.sources.reading import text_of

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
    "long entity": "<b>&#" + "9" * 10_000 + ";</b>",
}


@pytest.mark.parametrize("case", LARGE)
def test_hostile_posts_are_just_text(case):
    text = text_of(f"<p>first</p>{LARGE[case]}<p>last</p>")
    assert text.startswith("first")
    assert text.endswith("last")


def test_a_long_raw_log_keeps_its_fence():
    log = "a <b> *c*\n" * 20_000
    assert text_of(raw=f"See:\n```\n{log}```\nWhy?") == f"See:\n\n```\n{log}```\n\nWhy?"
