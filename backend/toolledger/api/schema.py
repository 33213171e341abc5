"""The GraphQL schema, merged from its features. `python -m toolledger.api > schema.graphql` writes it out."""

from strawberry.schema.config import StrawberryConfig
from strawberry.tools import merge_types

from toolledger.api.access.mutations import AccessMutations
from toolledger.api.access.queries import AccessQueries
from toolledger.api.alerts.deliveries import AlertMutations, DeliveryQueries
from toolledger.api.alerts.events import AlertQueries, AlertSubscriptions
from toolledger.api.analysis.overview import OverviewQueries
from toolledger.api.analysis.skills import SkillQueries
from toolledger.api.calls.coverage import CoverageQueries
from toolledger.api.calls.queries import CallQueries
from toolledger.api.calls.suggestions import SuggestionQueries
from toolledger.api.changes.queries import ChangeQueries
from toolledger.api.changes.tail import TailSubscriptions
from toolledger.api.conversations.queries import ConversationQueries
from toolledger.api.devices.queries import DeviceQueries
from toolledger.api.effects.files import FileQueries
from toolledger.api.effects.projects import ProjectQueries
from toolledger.api.effects.targets import TargetQueries
from toolledger.api.findings.queries import FindingQueries
from toolledger.api.graph.execution import Limits, Schema
from toolledger.api.graph.scalars import SCALARS
from toolledger.api.integrity.queries import IntegrityQueries
from toolledger.api.requests.queries import RequestQueries
from toolledger.api.rescans.queries import RescanQueries
from toolledger.api.review.queries import ReviewMutations, ReviewQueries
from toolledger.api.rules.queries import RuleQueries
from toolledger.api.search.queries import SearchQueries
from toolledger.api.usage.queries import UsageQueries

MUTATIONS = (AccessMutations, ReviewMutations, AlertMutations)
QUERIES = (
    AccessQueries,
    CallQueries,
    RequestQueries,
    FindingQueries,
    SuggestionQueries,
    SearchQueries,
    RescanQueries,
    IntegrityQueries,
    ChangeQueries,
    CoverageQueries,
    OverviewQueries,
    ConversationQueries,
    SkillQueries,
    RuleQueries,
    UsageQueries,
    ProjectQueries,
    FileQueries,
    TargetQueries,
    ReviewQueries,
    AlertQueries,
    DeliveryQueries,
    DeviceQueries,
)
SUBSCRIPTIONS = (TailSubscriptions, AlertSubscriptions)


def build_schema() -> Schema:
    return Schema(
        query=merge_types("Query", QUERIES, description="Reads. Each keeps to the viewer's workspace."),
        mutation=merge_types("Mutation", MUTATIONS, description="Changes. Each keeps to the viewer's workspace."),
        subscription=merge_types("Subscription", SUBSCRIPTIONS, description="Streams, over a WebSocket."),
        extensions=[Limits],
        config=StrawberryConfig(scalar_map=SCALARS),
    )
