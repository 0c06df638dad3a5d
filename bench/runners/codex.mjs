// Times `thread/list` on a running `codex app-server`.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { job, measure } from "./timing.mjs";

const { codex, cwd } = job;
const server = spawn(codex, ["app-server"], { stdio: "pipe" });
const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
let log = "";
server.stderr.on("data", (text) => (log += text));
let lastId = 0;

/** @param {object} message */
function send(message) {
  server.stdin.write(`${JSON.stringify(message)}\n`);
}

/**
 * @param {string} method
 * @param {object} params
 * @returns {Promise<any>}
 */
async function request(method, params) {
  send({ id: ++lastId, method, params });
  for (;;) {
    const { value, done } = await lines.next();
    if (done) throw new Error(`codex app-server exited during ${method}:\n${log}`);
    const { id, result, error } = JSON.parse(value);
    if (id !== lastId) continue;
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }
}

/** @returns {Promise<{ id: string }[]>} */
async function listThreads() {
  const threads = [];
  let cursor = null;
  do {
    const page = await request("thread/list", { cwd, cursor, limit: 10_000, modelProviders: [], useStateDbOnly: true });
    threads.push(...page.data);
    cursor = page.nextCursor;
  } while (cursor);
  return threads;
}

// The server answers once it has indexed the rollouts.
await request("initialize", { clientInfo: { name: "threadline-bench", version: "0" } });
send({ method: "initialized" });
await measure(listThreads, (threads) => threads.map((thread) => thread.id).sort());
server.stdin.end();
