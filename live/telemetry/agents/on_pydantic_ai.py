import os
from functools import wraps

from pydantic_ai import Agent, ModelRetry
from tools import TOOLS


def retried(tool):
    """Any other error would end the run."""

    @wraps(tool)
    def call(**arguments):
        try:
            return tool(**arguments)
        except LookupError as error:
            raise ModelRetry(str(error)) from error

    return call


Agent.instrument_all()
agent = Agent("openai-responses:gpt-5", tools=list(map(retried, TOOLS)))
print(agent.run_sync("Where is order 7?", conversation_id=os.environ["SESSION"]).output)
