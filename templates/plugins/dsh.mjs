// `hippo hooks install` replaces this file, unless you delete this line.
// hippo for DeepSeek Harness. Set "tools" to false in hippo/settings.json to keep only the context.
import { randomUUID } from "node:crypto";
import { connect, edits, runs } from "./hippo/bridge.mjs";

export const name = "hippo";
export const inject = ["systemPrompt", "tools"];

const textOf = (blocks) => (blocks ?? []).filter((block) => block.type === "text").map(({ text }) => text).join("\n");
const message = (text) => ({ id: randomUUID(), role: "user", source: { kind: "hippo" }, content: [{ type: "text", text }] });

export function apply(ctx, config) {
  const hippo = connect("dsh", config);
  // By the id of each session that the user started: its header, and its start block.
  const sessions = new Map();
  const parents = new Map();

  // A subagent's work belongs to the session that started it.
  const rootOf = (id) => (parents.has(id) ? rootOf(parents.get(id)) : id);
  const hook = (event, { id, cwd }, facts) =>
    hippo.hook(event, rootOf(id), cwd ?? process.cwd(), { agent_id: parents.has(id) ? id : "", ...facts });

  async function start(header, source) {
    sessions.set(header.id, { header, block: await hook("session-start", header, { source }) });
  }

  async function end(id) {
    const session = sessions.get(id);
    if (sessions.delete(id)) await hook("session-end", session.header);
  }

  ctx.systemPrompt.section({
    name: "hippo",
    order: 900,
    interpolate: false,
    text: ({ agent }) => sessions.get(rootOf(agent?.session.header.id))?.block ?? "",
  });

  ctx.on("agent/created", async ({ agent }) => {
    const { header } = agent.session;
    if (header.origin === "subagent") parents.set(header.id, header.parentSession);
    else await start(header, "startup");
  });

  ctx.on("session/event", (session, event) => {
    if (event.type === "compaction/end" && sessions.has(session.header.id)) start(session.header, "compact");
  });

  ctx.on("agent/pre-step", async ({ agent }, next) => {
    const step = await next();
    const typed = step.kind === "enter" ? step.messages.filter(({ source }) => source?.kind === "user") : [];
    if (!typed.length) return step;
    const prompt = typed.map(({ content }) => textOf(content)).join("\n");
    const text = await hook("prompt", agent.session.header, { prompt });
    return text ? { ...step, messages: [...step.messages, message(text)] } : step;
  });

  ctx.on("tools/post-execute", async (call, result, next) => {
    const decision = await next();
    const output = textOf(result.content);
    const failed = runs(call.name) && (result.isError || /\[exit code: -?[1-9]\d*\]\s*$/.test(output));
    if (!call.agent || !(failed || (edits(call.name) && !result.isError))) return decision;
    const facts = { tool_name: call.name, tool_input: call.arguments, tool_response: { output, error: failed } };
    const text = await hook("tool", call.agent.session.header, facts);
    if (!text) return decision;
    return { ...decision, additionalContexts: [...(decision.additionalContexts ?? []), message(text)] };
  });

  ctx.on("agent/turn-stopping", async ({ agent }) => {
    const { header } = agent.session;
    const text = sessions.has(header.id) && (await hook("stop", header));
    if (text) agent.steer(message(text));
  });

  // The first session has no end of its own: it lasts until the plugin is unloaded.
  ctx.on("agent/disposed", ({ agent }) => end(agent.session.header.id));
  ctx.effect(() => () => Promise.all([...sessions.keys()].map(end)));

  for (const { name, description, properties, run } of hippo.tools) {
    ctx.tools.register({
      name,
      description,
      parameters: { type: "object", properties, required: Object.keys(properties) },
      execute: (args, call) => run(args, call?.agent?.session.header.cwd ?? process.cwd()),
      output: { schema: { type: "string" }, render: (_, text) => [{ type: "text", text }] },
    });
  }
}
