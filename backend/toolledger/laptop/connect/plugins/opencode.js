const SESSION_EVENTS = new Set(["session.created", "session.idle", "session.error"]);

export const Toolledger = async ({ directory } = {}) => {
  const send = (name, payload, how = report) => how(name, { ...payload, cwd: directory });
  let servers = [];
  const lastReplies = new Map();
  const unfinished = new Set();

  // OpenCode does not wait for `event`, so `dispose` does.
  const inBackground = (payload, name = "event") => {
    const sending = send(name, payload).finally(() => unfinished.delete(sending));
    unfinished.add(sending);
  };

  return {
    config: async (config) => {
      servers = Object.keys(config.mcp ?? {});
    },
    "chat.message": async (input, output) => {
      await send("chat.message", { input, output });
    },
    "command.execute.before": async (input) => {
      await send("command.execute.before", { input });
    },
    "tool.execute.before": async (input, output) => {
      const denial = await send("tool.execute.before", { input, output, servers });
      if (denial) throw new Error(denial.reason);
    },
    "tool.execute.after": async (input, output) => {
      send("tool.execute.after", { input, output, servers }, reportResult);
    },
    "experimental.text.complete": async (input, output) => {
      lastReplies.set(input.sessionID, output.text);
    },
    event: async ({ event }) => {
      const { info, part, sessionID } = event.properties ?? {};
      if (event.type === "session.idle") {
        inBackground({ event, reply: lastReplies.get(sessionID) });
        lastReplies.delete(sessionID);
      } else if (event.type === "message.updated" && info?.tokens && info.time?.completed) {
        inBackground(info, "usage");
      } else if (SESSION_EVENTS.has(event.type) || (part?.type === "tool" && part.state?.status === "error")) {
        inBackground({ event, servers });
      }
    },
    dispose: async () => {
      await Promise.all([...unfinished, resultsSent]);
    },
  };
};
