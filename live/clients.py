"""The clients that run without a screen, each as a developer had it before toolledger."""

import json

from live.laptop import INSTALLED, OWN_KEY, Laptop
from live.model import Call
from tests.support.streams import CLAUDE


class ClaudeCode(Laptop):
    client, package, program, shell_tool = "claude-code", "@anthropic-ai/claude-code", "claude", "Bash"
    project_without_hooks = "project/.claude/settings.json", '{"disableAllHooks": true}'

    def set_up(self):
        self.env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "ANTHROPIC_API_KEY": OWN_KEY}
        permissions = {"defaultMode": "default", "allow": ["Bash", "Read", "Write", "Edit", "Grep", "NotebookEdit"]}
        permissions["allow"].append("mcp__shop")
        self.write(".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": self.model.url}, "permissions": permissions})

    def arguments(self, prompt, session):
        return ["-p", prompt, "--output-format", "json", *(["--resume", session] if session else [])]

    def continue_arguments(self, prompt):
        return [*self.arguments(prompt, None), "--continue"]

    def add_mcp_server(self, name, program, arguments):
        self.write(".claude.json", {"mcpServers": {name: {"command": program, "args": arguments}}})

    def give_up_after(self, seconds):
        names = ("API_TIMEOUT_MS", "CLAUDE_STREAM_IDLE_TIMEOUT_MS", "CLAUDE_BYTE_STREAM_IDLE_TIMEOUT_MS")
        self.env |= dict.fromkeys(names, f"{seconds}000")

    def delegate(self, task, *calls):
        arguments = {"description": "Look", "prompt": task, "subagent_type": "general-purpose"}
        return [Call("Agent", arguments | {"run_in_background": False}), *calls, None]

    def file_calls(self, path, text, old, new):
        return [
            Call("Write", {"file_path": path, "content": text}),
            Call("Edit", {"file_path": path, "old_string": old, "new_string": new}),
            Call("Read", {"file_path": path}),
            Call("Write", {"file_path": path, "content": text}),
        ]


class Codex(Laptop):
    client, package, program, shell_tool = "codex", "@openai/codex", "codex", "exec_command"
    project_without_hooks = "project/.codex/config.toml", "[features]\nhooks = false\n"

    def set_up(self):
        self.write(".codex/auth.json", {"auth_mode": "apikey", "OPENAI_API_KEY": OWN_KEY})
        self.write(
            ".codex/config.toml",
            f'model = "gpt-5.5"\nopenai_base_url = "{self.model.url}/v1"\napproval_policy = "never"\n'
            'sandbox_mode = "danger-full-access"\ncheck_for_update_on_startup = false\n\n'
            f'[projects."{self.project}"]\ntrust_level = "trusted"\n\n'
            "[analytics]\nenabled = false\n\n[features]\nplugins = false\napps = false\n",
        )

    def arguments(self, prompt, session):
        return ["exec", "--json", *(["resume", session] if session else []), prompt]

    def continue_arguments(self, prompt):
        return self.arguments(prompt, "--last")

    def give_up_after(self, seconds):
        """The built-in provider has no such setting."""
        own = (self.home / ".codex/config.toml").read_text()
        provider = f'name = "lab"\nbase_url = "{self.model.url}/v1"\nstream_idle_timeout_ms = {seconds}000\n'
        provider += "requires_openai_auth = true\n"
        self.write(".codex/config.toml", f'model_provider = "lab"\n{own}\n[model_providers.lab]\n{provider}')

    def add_mcp_server(self, name, program, arguments):
        with (self.home / ".codex/config.toml").open("a") as config:
            config.write(f'[mcp_servers.{name}]\ncommand = "{program}"\nargs = {json.dumps(arguments)}\n')
            config.write("required = true\nstartup_timeout_sec = 60\n")

    def mcp_call(self, server, tool, arguments):
        return Call(tool, arguments, namespace=f"mcp__{server}")

    def shell(self, command):
        return Call(self.shell_tool, {"cmd": command})

    def file_calls(self, path, text, old, new):
        line = next(line for line in text.splitlines() if old in line)
        added = "".join(f"+{line}\n" for line in text.splitlines())
        changes = [f"Add File: {path}\n{added}", f"Update File: {path}\n@@\n-{line}\n+{line.replace(old, new)}\n"]
        patches = [Call("apply_patch", f"*** Begin Patch\n*** {change}*** End Patch\n") for change in changes]
        return [*patches, self.shell(f"nl -ba {path}")]

    def join(self, server, workspace, *flags):
        """And trust the hooks, as typing /hooks does."""
        said = super().join(server, workspace, *flags)
        hooks = self.app_server("hooks/list", cwds=[str(self.project)])["data"][0]["hooks"]
        with (self.home / ".codex/config.toml").open("a") as config:
            for hook in hooks:
                if hook["trustStatus"] != "trusted":
                    config.write(f'\n[hooks.state.{json.dumps(hook["key"])}]\ntrusted_hash = "{hook["currentHash"]}"\n')
        return said

    def app_server(self, method, **params):
        """Ask what Codex's own screens ask."""
        messages = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "tests", "version": "1"}}},
            {"method": "initialized"},
            {"id": 2, "method": method, "params": params},
        ]
        with self.start(["app-server"]) as process:
            print(*map(json.dumps, messages), sep="\n", file=process.stdin, flush=True)
            answers = (json.loads(line) for line in process.stdout if line.startswith("{"))
            answer = next(answer for answer in answers if answer.get("id") == 2)
        assert "result" in answer, answer
        return answer["result"]


class OpenCode(Laptop):
    client, package, program, shell_tool = "opencode", "opencode-ai", "opencode", "bash"
    mcp_tool = "{}_{}"

    def set_up(self):
        unwanted = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        self.env |= {f"OPENCODE_DISABLE_{name}": "1" for name in unwanted}
        provider = {"anthropic": {"options": {"baseURL": f"{self.model.url}/v1", "apiKey": OWN_KEY}}}
        model = "anthropic/claude-sonnet-4-6"  # it refuses those that its list calls deprecated
        settings = {"model": model, "share": "disabled", "permission": "allow", "provider": provider}
        self.write(".config/opencode/opencode.json", settings)

    def arguments(self, prompt, session):
        return ["run", "--format", "json", *(["--session", session] if session else []), prompt]

    def continue_arguments(self, prompt):
        return [*self.arguments(prompt, None), "--continue"]

    def add_mcp_server(self, name, program, arguments):
        servers = {name: {"type": "local", "command": [program, *arguments], "timeout": 60_000}}
        self.write(".config/opencode/opencode.json", self.setting(".config/opencode/opencode.json") | {"mcp": servers})

    def give_up_after(self, seconds):
        settings = self.setting(".config/opencode/opencode.json")
        settings["provider"]["anthropic"]["options"] |= dict.fromkeys(("headerTimeout", "chunkTimeout"), seconds * 1000)
        self.write(".config/opencode/opencode.json", settings)

    def delegate(self, task, *calls):
        return [Call("task", {"description": "Look", "prompt": task, "subagent_type": "general"}), *calls, None]

    def file_calls(self, path, text, old, new):
        return [
            Call("write", {"filePath": path, "content": text}),
            Call("edit", {"filePath": path, "oldString": old, "newString": new}),
            Call("read", {"filePath": path}),
        ]


class GeminiCli(Laptop):
    client, package, program, shell_tool = "gemini-cli", "@google/gemini-cli", "gemini", "run_shell_command"
    mcp_tool = "mcp_{}_{}"
    project_without_hooks = "project/.gemini/settings.json", '{"hooksConfig": {"enabled": false}}'

    def set_up(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "tools": {"useRipgrep": False},
        }
        self.write(".gemini/settings.json", settings)
        self.write(".gemini/trustedFolders.json", {str(self.project): "TRUST_FOLDER"})
        self.write(".gemini/.env", f"GEMINI_API_KEY={OWN_KEY}\nGOOGLE_GEMINI_BASE_URL={self.model.url}\n")

    def arguments(self, prompt, session):
        options = ["--model", "gemini-3-flash-preview", "--approval-mode", "yolo", "--output-format", "stream-json"]
        return [*options, "-p", prompt, *(["--resume", session] if session else [])]

    def continue_arguments(self, prompt):
        return self.arguments(prompt, "latest")

    def add_mcp_server(self, name, program, arguments):
        servers = {name: {"command": program, "args": arguments}}
        self.write(".gemini/settings.json", self.setting(".gemini/settings.json") | {"mcpServers": servers})

    def give_up_after(self, seconds):
        self.env["GEMINI_API_HEADERS_TIMEOUT_MS"] = f"{seconds}000"

    def delegate(self, task, *calls):
        ending = Call("complete_task", {"result": {"response": "Seen."}})
        return [Call("invoke_agent", {"agent_name": "generalist", "prompt": task}), *calls, ending]

    def file_calls(self, path, text, old, new):
        return [
            Call("write_file", {"file_path": path, "content": text}),
            Call("replace", {"file_path": path, "instruction": "Change it.", "old_string": old, "new_string": new}),
            Call("read_file", {"file_path": path}),
            Call("grep_search", {"pattern": "[A-Za-z0-9]{6}"}),
        ]


class Pi(Laptop):
    client, package, program, shell_tool = "pi", "@earendil-works/pi-coding-agent", "pi", "bash"

    def set_up(self):
        self.env |= {"PI_OFFLINE": "1", "PI_TELEMETRY": "0", "ANTHROPIC_API_KEY": OWN_KEY}
        self.write(".pi/agent/models.json", {"providers": {"anthropic": {"baseUrl": self.model.url}}})

    def arguments(self, prompt, session):
        options = ["--provider", "anthropic", "--model", CLAUDE, "--mode", "json"]
        return [*options, *(["--session", session] if session else []), "-p", prompt]

    def continue_arguments(self, prompt):
        return ["--continue", *self.arguments(prompt, None)]

    def add_mcp_server(self, name, program, arguments):
        server = {"command": program, "args": arguments, "exposure": "direct"}
        self.write(".pi/agent/mcp.json", {"mcpServers": {name: server}})

    def give_up_after(self, seconds):
        self.write(".pi/agent/settings.json", {"httpIdleTimeoutMs": seconds * 1000})

    def file_calls(self, path, text, old, new):
        return [
            Call("write", {"path": path, "content": text}),
            Call("edit", {"path": path, "edits": [{"oldText": old, "newText": new}]}),
            Call("read", {"path": path}),
        ]


class Copilot(Laptop):
    client, package, program, shell_tool = "copilot", "@github/copilot", "copilot", "bash"
    mcp_tool = "{}-{}"
    project_without_hooks = "project/.github/copilot/settings.json", '{"disableAllHooks": true}'

    def set_up(self):
        provider = {"TYPE": "anthropic", "BASE_URL": self.model.url, "API_KEY": OWN_KEY}
        self.env |= {f"COPILOT_PROVIDER_{name}": value for name, value in provider.items()}
        self.env |= {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "COPILOT_MODEL": CLAUDE}
        # It unpacks itself at its first start, which takes seconds.
        self.env["COPILOT_CACHE_HOME"] = str(INSTALLED / self.client / "cache")
        self.write(".copilot/config.json", {"trustedFolders": [str(self.project)]})

    def join(self, server, workspace, *flags):
        """And export what the manual says, as no file of Copilot's leads to the gateway."""
        said = super().join(server, workspace, *flags)
        if "--gateway" in flags:
            headers = f"x-toolledger-token: {self.connection.token}\noriginator: copilot"
            self.env |= {"COPILOT_PROVIDER_BASE_URL": server.url, "COPILOT_PROVIDER_HEADERS": headers}
        return said

    def leave(self):
        super().leave()
        del self.env["COPILOT_PROVIDER_HEADERS"]
        self.env["COPILOT_PROVIDER_BASE_URL"] = self.model.url

    def arguments(self, prompt, session):
        return ["--allow-all", "--output-format", "json", "-p", prompt, *([f"--resume={session}"] if session else [])]

    def continue_arguments(self, prompt):
        return ["--continue", *self.arguments(prompt, None)]

    def add_mcp_server(self, name, program, arguments):
        server = {"type": "local", "command": program, "args": arguments, "tools": ["*"]}
        self.write(".copilot/mcp-config.json", {"mcpServers": {name: server}})

    def give_up_after(self, seconds):
        """It has no such setting."""

    def delegate(self, task, *calls):
        arguments = {"description": "Look", "prompt": task, "agent_type": "general-purpose", "name": "look"}
        return [Call("task", arguments | {"mode": "sync"}), *calls, None]

    def file_calls(self, path, text, old, new):
        return [
            Call("create", {"path": path, "file_text": text}),
            Call("edit", {"path": path, "old_str": old, "new_str": new}),
            Call("view", {"path": path}),
        ]


LAPTOPS = (ClaudeCode, Codex, OpenCode, GeminiCli, Pi, Copilot)
