import os

from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langchain_openai import ChatOpenAI
from tools import TOOLS

model = ChatOpenAI(model="gpt-5", use_responses_api=True)
agent = create_agent(model, TOOLS, middleware=[ToolRetryMiddleware(max_retries=0)])
settings = {"configurable": {"thread_id": os.environ["SESSION"]}}
print(agent.invoke({"messages": [("user", "Where is order 7?")]}, settings)["messages"][-1].text)
