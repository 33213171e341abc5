import httpx
import pytest

from toolledger.auth.device_codes import MAX_WAITING


@pytest.fixture
def browser(server, workspace):
    with httpx.Client(base_url=server.url, trust_env=False) as browser:
        browser.get(server.sign_in_link(workspace, "dev-7"))
        yield browser


@pytest.fixture
def codes(server):
    return server.http.post("/auth/device/code", json={"machine": "<b>laptop"}).json()


def poll(server, codes):
    return server.http.post("/auth/device/token", json={"device_code": codes["device_code"]})


def approve(browser, codes, **headers):
    return browser.post("/auth/device", params={"code": codes["user_code"], "approve": "yes"}, headers=headers)


def test_an_approval_gives_one_client_token_whatever_the_approvers_role(server, browser, codes, workspace):
    page = browser.get("/auth/device", params={"code": codes["user_code"].lower().replace("-", " "), "approve": "yes"})
    assert ("&lt;b&gt;laptop" in page.text, poll(server, codes).json()) == (True, {"token": None})

    approve(browser, codes)

    assert poll(server, codes).json()["token"]
    assert (poll(server, codes).status_code, approve(browser, codes).status_code) == (401, 404)
    made = "SELECT user_name, role, label, renewal_days FROM tokens WHERE workspace = $1 AND kind = 'token'"
    assert [*map(tuple, server.sql(made, workspace))] == [("dev-7", "client", "connect on <b>laptop", 90)]


def test_only_a_sign_in_on_our_own_page_approves(server, browser, codes):
    assert approve(server.http, codes, **server.headers(role="admin")).status_code == 401
    assert approve(browser, codes, origin="http://localhost:1").status_code == 403
    assert poll(server, codes).json() == {"token": None}


def test_the_code_that_is_shown_gets_no_token(server, browser, codes):
    approve(browser, codes)

    assert poll(server, {"device_code": codes["user_code"]}).status_code == 401


def test_a_denial_stands(server, browser, codes):
    browser.post("/auth/device", params={"code": codes["user_code"]})

    assert (approve(browser, codes).status_code, poll(server, codes).status_code) == (404, 403)


def test_an_approval_ends_with_its_users_access(server, browser, codes, workspace):
    approve(browser, codes)

    server.cli("token", "revoke", "--all-of", "dev-7", "--workspace", workspace)

    assert "has ended" in poll(server, codes).json()["error"]


def test_an_old_code_is_refused(server, browser, codes):
    server.sql("UPDATE device_codes SET expires_at = now() WHERE user_code = $1", codes["user_code"])

    refusal = approve(browser, codes)
    assert (refusal.status_code, "<code>toolledger connect</code>" in refusal.text) == (404, True)
    assert "expired" in poll(server, codes).json()["error"]


@pytest.mark.parametrize(
    "body", [b"", b"[]", b'{"machine": 1}', b'{"machine": "a\\n"}', b'{"machine": "%s"}' % (b"a" * 81)]
)
def test_a_bad_request_is_named(server, body):
    assert server.http.post("/auth/device/code", content=body).status_code == 400


def test_a_device_code_that_is_no_text_is_refused(server):
    assert server.http.post("/auth/device/token", content=b'{"device_code": "\\ud800"}').status_code == 401


def test_one_address_cannot_fill_the_table(server):
    def ask(address):
        headers = {"x-forwarded-for": address}
        return server.http.post("/auth/device/code", json={"machine": "m"}, headers=headers).status_code

    fill = "INSERT INTO device_codes SELECT n, n::text::bytea, 'm', '192.0.2.7', now() + '1 min'::interval"
    server.sql(f"{fill} FROM generate_series(2, {MAX_WAITING}) n")

    assert [ask("192.0.2.7"), ask("192.0.2.7"), ask("192.0.2.8")] == [200, 429, 200]
