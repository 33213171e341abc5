import asyncio
import os
from contextlib import AsyncExitStack
from pathlib import Path

from agents import Agent, Runner, function_tool
from agents.mcp import MCPServerStdio
from openinference.instrumentation import using_session
from tools import TOOLS


async def main():
    async with AsyncExitStack() as stack:
        if os.environ.get("OVER_MCP"):  # the server inherits the instrumentation, and sends spans of its own
            command = {"command": "python", "args": [str(Path(__file__).with_name("mcp_server.py"))], "env": os.environ}
            server = await stack.enter_async_context(MCPServerStdio(command, client_session_timeout_seconds=60))
            agent = Agent("clerk", model="gpt-5", mcp_servers=[server])
        else:
            agent = Agent("clerk", model="gpt-5", tools=list(map(function_tool, TOOLS)))
        with using_session(os.environ["SESSION"]):
            print((await Runner.run(agent, "Where is order 7?")).final_output)


asyncio.run(main())
