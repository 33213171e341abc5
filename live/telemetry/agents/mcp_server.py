from mcp.server import MCPServer
from tools import TOOLS

server = MCPServer("orders")
for tool in TOOLS:
    server.add_tool(tool)
server.run()
