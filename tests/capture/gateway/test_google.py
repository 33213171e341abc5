import pytest

from toolledger.capture.gateway.google import GoogleLogin
from toolledger.common.errors import Unauthenticated
from toolledger.config.gateway import Vertex


@pytest.mark.parametrize(
    ("name", "cause"), [("absent", "not found"), ("", "cannot be read"), ("list.json", "does not hold a JSON object")]
)
async def test_a_credentials_file_that_cannot_be_used_is_refused_with_the_cause(tmp_path, name, cause):
    (tmp_path / "list.json").write_text("[]")

    with pytest.raises(Unauthenticated, match=cause):
        await GoogleLogin(Vertex(credentials_file=str(tmp_path / name))).token()
