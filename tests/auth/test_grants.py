import pytest

from toolledger.auth.grants import admit
from toolledger.common.errors import Forbidden
from toolledger.common.principal import Principal, Role
from toolledger.config.access import Grant, OidcSettings

DEV = {"sub": "17", "email": "Dev-1@Example.com", "email_verified": True}


def settings(*grants, **options):
    return OidcSettings(issuer="https://id.example.com", client_id="toolledger", grants=grants, **options)


def test_nobody_is_admitted_by_default():
    with pytest.raises(Forbidden, match="not been granted"):
        admit(settings(), DEV)


def test_the_highest_role_counts_within_one_workspace_only():
    oidc = settings(
        Grant(role=Role.CLIENT, workspace="a", emails=("*@example.com",)),
        Grant(role=Role.ADMIN, workspace="b", emails=("dev-1@example.com",)),
        Grant(role=Role.REVIEWER, workspace="a", emails=("dev-1@example.com",)),
    )

    assert admit(oidc, DEV) == Principal("a", "dev-1@example.com", Role.REVIEWER)
    assert admit(oidc, DEV, "b").role is Role.ADMIN
    with pytest.raises(Forbidden):
        admit(oidc, DEV, "c")


@pytest.mark.parametrize(
    ("claim", "held"),
    [
        ("groups", {"groups": ["x", "audit"]}),
        ("role", {"role": "audit"}),
        ("realm_access.roles", {"realm_access": {"roles": ["audit"]}}),
        ("https://example.com/roles", {"https://example.com/roles": ["audit"]}),
    ],
)
def test_a_claim_is_found_as_providers_shape_it(claim, held):
    oidc = settings(Grant(role=Role.REVIEWER, claim=claim, values=("audit",)))

    assert admit(oidc, DEV | held).role is Role.REVIEWER
    with pytest.raises(Forbidden):
        admit(oidc, DEV | {claim: "auditor"})


@pytest.mark.parametrize("flag", [False, "false", None])
def test_an_unverified_address_counts_only_where_it_is_trusted(flag):
    grant, claims = Grant(role=Role.ADMIN, emails=("*",)), DEV | {"email_verified": flag}

    with pytest.raises(Forbidden):
        admit(settings(grant, user_claim="sub"), claims)
    assert admit(settings(grant, user_claim="sub", trust_unverified_email=True), claims).user == "17"
