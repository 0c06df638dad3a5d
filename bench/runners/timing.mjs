// What the Node runners share. Each times the job in `job.json` and prints one JSON report.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

/** @typedef {{ agent: "claude-code" | "codex", cols: number, rows: number, chunks: [number, string][] }} Cast */

export const CHUNKS_PER_STATUS = 16;

const peakBytes = () => Number.parseInt(readFileSync("/proc/self/status", "utf8").split("VmHWM:")[1], 10) * 1024;

/** @param {number[]} numbers */
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** @type {Record<string, any>} */
export const job = JSON.parse(readFileSync("job.json", "utf8"));
const bare = peakBytes();

/**
 * Imports a peer from the cache that it was installed in.
 * @param {string} name
 */
export function importPeer(name) {
  return import(pathToFileURL(createRequire(`${process.env.PEER_PACKAGES}/`).resolve(name)).href);
}

function stopwatch() {
  const start = performance.now();
  return () => performance.now() - start;
}

/**
 * Times `work` and prints the report.
 * @template T
 * @param {() => T | Promise<T>} work
 * @param {(result: T) => unknown} summarise Makes the answer, off the clock.
 * @param {() => () => number} startClock Returns what stops the clock and gives its milliseconds.
 */
export async function measure(work, summarise, startClock = stopwatch) {
  const seconds = [];
  let peak;
  for (;;) {
    const stopClock = startClock();
    const result = await work();
    seconds.push(stopClock() / 1000);
    peak ??= peakBytes();
    if (seconds.length >= job.runs || sum(seconds) >= job.budget) {
      return console.log(JSON.stringify({ seconds, answer: summarise(result), peak, bare }));
    }
  }
}
