// Times the npm Claude Agent SDK.
import { importPeer, job, measure } from "./timing.mjs";

/** @typedef {{ type: string, message: { content: string | { type: string }[] } }} Message */

const { getSessionMessages, listSessions } = await importPeer("@anthropic-ai/claude-agent-sdk");

/** @param {Message} message */
const firstBlock = ({ message: { content } }) => (typeof content === "string" ? "text" : content[0].type);

if (job.task === "list") {
  await measure(
    () => listSessions({ dir: job.cwd, includeWorktrees: false }),
    (/** @type {{ sessionId: string }[]} */ sessions) => sessions.map((session) => session.sessionId).sort(),
  );
} else {
  await measure(
    () => getSessionMessages(job.id, { dir: job.cwd }),
    (/** @type {Message[]} */ messages) => [
      messages.filter((it) => it.type === "user" && firstBlock(it) !== "tool_result").length,
      messages.filter((it) => firstBlock(it) === "tool_use").length,
    ],
  );
}
