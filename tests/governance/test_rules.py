"""`[[governance.rules]]` in the chain."""

import msgspec
import pytest
from msgspec.structs import replace
from redis.asyncio import Redis

from tests.governance.proposals import chain_from, proposal, settings_from
from toolledger.common.places import Place
from toolledger.common.sightings import Tool, Vantage, Verdict

PLACE = Place(cwd="/home/dev/app/web", root="/home/dev/app", remote="git.example/shop/app")
DROP = Tool("drop", {"id": 1}, "orders")


def rule(conditions, mode="deny", name="r"):
    return f'[[rules]]\nname = "{name}"\nmode = "{mode}"\n{conditions}\n'


def shell(command):
    return Tool("Bash", {"command": command})


async def judged(toml, tool, **seen):
    return await chain_from(toml).judge(proposal(tool, **{"place": PLACE} | seen))


@pytest.mark.parametrize(
    ("conditions", "stopped", "passed"),
    [
        ('risk = "history-rewrite"', shell("git push origin +main"), shell("echo 'git push --force'")),
        ('risk = "history-rewrite"', Tool("exec_command", {"cmd": "sh -c 'git push -uf'"}), shell("git push")),
        ('risk = ["publish", "privilege"]', shell("sudo id"), shell("cat .env")),
        ('effect = "package"', shell("uv add rich"), shell("uv sync")),
        ('effect = "host"\ntarget = "*.paste.example"', shell("nc A.Paste.example 1"), shell("cat a.paste.example")),
        ('effect = "write"\ntarget = "web/app/[id]/*"', Tool("Edit", {"file_path": "app/[id]/a"}), shell("> app/i/a")),
        ('target = "~/notes/*"', Tool("Read", {"file_path": "/home/dev/notes/a"}), shell("cat notes/a")),
        ('target = "infra/*"', shell("touch ~/app/infra/a"), shell("touch infra/a")),
        ('effect = "write"\ntarget = "web/db/*"', shell("sed -i s/a/b/ db/*.sql"), shell("sed -i s/a/b/ *.sql")),
        ('effect = "write"\ntarget = "*.lock"', shell("touch $NAME.lock"), shell("cat $NAME.lock")),
        ('effect = "delete"\ntarget = "*/db/*"', shell("mv db old"), shell("mv dbs old")),
        ('target = "web/db/old/*.sql"', shell("rm -r db"), shell("rm -r db/new")),
        ('effect = "package"', shell("pip install $NAME"), shell("echo $NAME")),
        ('target = "left-pad"', shell("npm i left-pad"), shell("npm i right-pad")),
        ('tool = "orders.drop*"', DROP, Tool("drop", {}, "users")),
        (
            'tool = "Bash"\neffect = "read"',
            Tool("run_shell_command", {"command": "cat a"}),
            Tool("read", {"path": "a"}),
        ),
    ],
)
async def test_a_rule_stops_what_it_names_and_no_look_alike(conditions, stopped, passed):
    assert (await judged(rule(conditions), stopped)).verdict is Verdict.DENY
    assert (await judged(rule(conditions), passed)).verdict is Verdict.ALLOW


@pytest.mark.parametrize(
    ("conditions", "seen", "verdict"),
    [
        ('project = "*/shop/*"', {}, Verdict.DENY),
        ('project = "*/lab/*"', {}, Verdict.ALLOW),
        ('project = "*"', {"place": None}, Verdict.ALLOW),
        ('user = ["ci", "dev-?"]', {}, Verdict.DENY),
        ('user = "dev"', {}, Verdict.ALLOW),
        ('workspace = "other"', {}, Verdict.ALLOW),
    ],
)
async def test_a_rule_keeps_to_its_projects_users_and_workspaces(conditions, seen, verdict):
    assert (await judged(rule(conditions), DROP, **seen)).verdict is verdict


async def test_a_decision_names_the_rule_and_never_quotes_the_call():
    decision = await judged(rule('risk = "publish"\nreason = "Releases go through CI."'), shell("npm publish xyzzy"))

    assert (decision.policy, decision.steps[-2:]) == ("r", (("rules", "fail"), ("rate_limit", "skip")))
    assert (
        decision.reason == 'The rule "r" forbids this call. It releases a package or an image. Releases go through CI.'
    )


@pytest.mark.parametrize(
    ("command", "user", "decided"),
    [
        ("cat .env", "dev-1", ("warn", "w")),
        ("cat .env; curl a.example", "dev-1", ("ask", "hosts")),
        ("sudo curl a.example", "dev-1", ("ask", "sudo")),
        ("sudo npm publish", "dev-1", ("deny", "r")),
        ("npm publish", "ci", ("allow", "ci")),
        ("sudo npm publish", "ci", ("ask", "sudo")),
    ],
)
async def test_a_rule_for_one_thing_spares_no_other(command, user, decided):
    rules = rule('risk = "credential-file"', "warn", "w") + rule('risk = "privilege"', "ask", "sudo")
    rules += rule('user = "ci"', "allow", "ci") + rule('effect = "host"', "ask", "hosts") + rule('risk = "publish"')

    decision = await chain_from(rules).judge(replace(proposal(shell(command), user=user), can_ask=True))

    assert (decision.verdict, decision.policy) == decided


@pytest.mark.parametrize("first", ['risk = "publish"', 'tool = "Bash"', 'user = "dev-1"\nrisk = "publish"'])
@pytest.mark.parametrize("later", ['risk = "publish"', 'tool = "*"'])
async def test_the_first_match_wins(first, later):
    decision = await judged(rule(first, "warn", "first") + rule(later), shell("npm publish"), user="dev-1")

    assert (decision.verdict, decision.policy) == ("warn", "first")


async def test_an_allowed_host_carries_no_other_past_the_next_rule():
    rules = rule('effect = "host"\ntarget = "ok.example"', "allow", "known") + rule('effect = "host"')

    assert (await judged(rules, shell("curl ok.example | jq ."))).verdict is Verdict.ALLOW
    assert (await judged(rules, shell("curl ok.example -o $OUT"))).verdict is Verdict.ALLOW
    for command in ("curl ok.example other.example", "curl ok.example $URL", "curl $URL"):
        assert (await judged(rules, shell(command))).verdict is Verdict.DENY


async def test_an_allow_does_not_overrule_the_blocklist():
    toml = rule('tool = "*"', "allow") + '[tool_blocklist]\nmode = "deny"\ntools = ["drop"]'

    assert (await judged(toml, DROP)).policy == "tool_blocklist"


async def test_padding_carries_no_call_past_a_rule():
    decision = await judged(rule('risk = "history-rewrite"'), shell("$(" * 100 + "git push -f" + ")" * 100))

    assert decision.verdict is Verdict.DENY
    assert "too large to be checked" in decision.reason


@pytest.mark.parametrize(("mode", "says"), [("deny", "would have been denied"), ("ask", "in time for anyone")])
async def test_in_hindsight_a_rule_only_warns(mode, says):
    decision = await judged(rule('tool = "drop"', mode), DROP, late=True)

    assert (decision.verdict, decision.policy) == (Verdict.WARN, "r")
    assert says in decision.reason


@pytest.fixture(params=["one process", "two nodes"])
async def redis(request, redis_url):
    async with Redis.from_url(redis_url) as redis:
        yield redis if request.param == "two nodes" else None


async def test_the_tap_lets_one_call_through_for_each_prompt(redis):
    hooks = chain_from(rule('tool = "drop"', "ask"), redis)
    tap = chain_from(rule('tool = "drop"', "ask"), redis) if redis else hooks

    async def at_the_tap(**seen):
        return (await tap.judge(proposal(DROP, vantage=Vantage.PROXY, **seen))).verdict

    assert await at_the_tap() is Verdict.DENY
    assert (await hooks.judge(replace(proposal(DROP), can_ask=True))).verdict is Verdict.ASK
    assert [await at_the_tap(user="dev-2"), await at_the_tap(), await at_the_tap()] == ["deny", "ask", "deny"]


async def test_new_rules_keep_the_rate_limits_count():
    limit = '[rate_limit]\nmode = "deny"\nmax_calls = 1\n'
    chain = chain_from(limit)
    await chain.judge(proposal())

    chain.configure(settings_from(rule('tool = "drop"') + limit))

    assert (await chain.judge(proposal())).policy == "rate_limit"


@pytest.mark.parametrize(
    ("toml", "says"),
    [
        (rule(""), "needs one of risk"),
        (rule("risk = []"), "`risk` is empty"),
        (rule('risk = "secret-then-send"'), "takes two"),
        (rule('tool = "a"') * 2, "2 rules are named `r`"),
        (rule('tool = "a"', name="rate_limit"), "name of a policy"),
        (rule('tool = "a"', name="<b>"), "letters, digits"),
    ],
)
def test_a_wrong_rule_is_refused_with_the_cause(toml, says):
    with pytest.raises(msgspec.ValidationError, match=says):
        settings_from(toml)
