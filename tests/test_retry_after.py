import time
from email.utils import formatdate

from summarizer.retry_after import retry_after


def test_every_form_of_wait_is_read():
    date = formatdate(time.time() + 100, usegmt=True)
    assert 60 < retry_after({"retry-after": date}) <= 100
    resets = {"x-ratelimit-reset-tokens": "6m0.5s", "x-ratelimit-reset-requests": "9h"}
    assert retry_after(resets | {"x-ratelimit-remaining-tokens": "0"}) == 360.5
    assert retry_after(resets | {"retry-after": "nan"}) is None
