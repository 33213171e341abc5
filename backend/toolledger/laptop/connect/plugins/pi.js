export default function (pi) {
  const send = (event, ctx, how = report) =>
    how(event.type, {
      event,
      cwd: ctx.cwd,
      ctx: { sessionId: ctx.sessionManager.getSessionId(), hasUI: ctx.hasUI },
      transcript_path: ctx.sessionManager.getSessionFile?.(),
    });

  for (const name of ["session_start", "input", "session_shutdown"]) {
    pi.on(name, async (event, ctx) => {
      await send(event, ctx);
    });
  }
  pi.on("tool_call", async (event, ctx) => {
    const verdict = await send(event, ctx);
    if (verdict?.decision !== "ask") return verdict && { block: true, reason: verdict.reason };
    const call = event.input?.command ?? JSON.stringify(event.input);
    const isApproved = await ctx.ui.confirm(`Allow ${event.toolName}?`, `${verdict.reason}\n\n${call}`);
    return isApproved ? undefined : { block: true, reason: `${verdict.reason} The user declined.` };
  });
  // A call that Pi or another extension stops has no `tool_result`.
  const unanswered = new Map();
  pi.on("tool_execution_start", (event) => {
    unanswered.set(event.toolCallId, event.args);
  });
  pi.on("tool_result", (event, ctx) => {
    unanswered.delete(event.toolCallId);
    send(event, ctx, reportResult);
  });
  pi.on("tool_execution_end", ({ toolCallId, toolName, parentToolCallId, result, isError }, ctx) => {
    const input = unanswered.get(toolCallId);
    if (unanswered.delete(toolCallId) && isError) {
      const refusal = { type: "tool_refused", toolCallId, toolName, parentToolCallId, input, content: result?.content };
      send(refusal, ctx, reportResult);
    }
  });
  pi.on("agent_end", async (event, ctx) => {
    const messages = event.messages.filter((message) => message.role === "assistant").slice(-1);
    await send({ type: event.type, messages }, ctx);
  });
}
