"""Tool results as typed artifacts.

Every function takes any JSON in any field and leaves its arguments as they were. `previews` (HTML) and `overflow`
(bounded results) are imported on their own, so that the ingest does not load them.
"""

from toolledger.rules.artifacts.kinds import artifact_kind
from toolledger.rules.artifacts.media import strip_media
from toolledger.rules.artifacts.results import TYPES, Normalised, normalise
from toolledger.rules.artifacts.summaries import Description, describe, summarise_input

__all__ = [
    "TYPES",
    "Description",
    "Normalised",
    "artifact_kind",
    "describe",
    "normalise",
    "strip_media",
    "summarise_input",
]
