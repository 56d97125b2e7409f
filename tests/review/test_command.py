from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.builders import summarize
from tests.kb.samples import QUESTION


@pytest.mark.slow
def test_command_listens_on_loopback_and_explains_a_busy_port(address):
    host, port = address.removeprefix("http://").strip("/").split(":")
    result = summarize("review", "--port", port)
    assert (host, result.returncode) == ("127.0.0.1", 2)
    assert "in use" in result.stderr


@pytest.mark.slow
def test_error_in_the_middle_of_a_long_paste_is_found(address):
    log = "step 1/9: [====>    ] 50%\n" * 3500
    query = urlencode({"q": f"{log}{QUESTION}\n{log}"})
    with build_opener(ProxyHandler({})).open(f"{address}?{query}") as response:
        assert "Training crashes" in response.read().decode()
        assert len(response.url) < 8000
