// Times Threadline's Node package.
import { readFileSync } from "node:fs";
import { CHUNKS_PER_STATUS, job, measure, sum } from "./timing.mjs";

// Imported late, so that it is no part of the bare runtime's memory.
const { History, Launcher, Readiness, prepareContext, search, usage } = await import(
  "../../node-binding/dist/index.js"
);
const { id, cwd, agent } = job;

/** @param {import("./timing.mjs").Cast} cast */
function replay({ agent, cols, rows, chunks }) {
  const readiness = new Readiness({ agent, cols, rows });
  let fed = 0;
  for (const [atMs, text] of chunks) {
    readiness.feed(text, atMs);
    if (++fed % CHUNKS_PER_STATUS === 0) readiness.status(atMs);
  }
  return fed;
}

/** A clock that gives the longest wait of a timer that is due every millisecond. */
function longestStall() {
  let last = performance.now();
  let longest = 0;
  const tick = () => {
    const now = performance.now();
    longest = Math.max(longest, now - last);
    last = now;
  };
  const timer = setInterval(tick, 1);
  return () => {
    clearInterval(timer);
    tick();
    return longest;
  };
}

/** @param {() => () => number} [clock] */
function list(clock) {
  const kept = job.again ? new History() : undefined;
  return measure(
    () => (kept ?? new History()).list({ cwd, agent, scanLimit: job.windows ? 0 : null }),
    ({ sessions }) => Object.fromEntries(sessions.map(({ id, turns }) => [id, turns])),
    clock,
  );
}

/** @type {Record<string, () => Promise<void>>} */
const tasks = {
  list,
  stall: () => list(longestStall),
  verify: () =>
    measure(
      () => new History().verify(id, { cwd }),
      (it) => it.resumable,
    ),
  transcript: () =>
    measure(
      () => new History().transcript(id),
      ({ turns }) => [turns.length, sum(turns.map((turn) => turn.toolCalls.length))],
    ),
  brief: () =>
    measure(
      () => new History().brief(id),
      (it) => it.turnsKept + it.turnsDropped,
    ),
  context: () => {
    const spec = JSON.parse(readFileSync("spec.json", "utf8"));
    return measure(
      () => prepareContext(spec),
      (it) => it.outcome,
    );
  },
  readiness: () => measure(() => job.casts.map(replay), sum),
  usage: () =>
    measure(
      () => usage({ since: job.since }),
      (it) => it.total,
    ),
  search: () =>
    measure(
      () => search(job.text),
      (it) => it.total,
    ),
  doctor: () =>
    measure(
      () => new Launcher().doctor({ cwd }),
      (it) => it.healthy,
    ),
};
await tasks[job.task]();
