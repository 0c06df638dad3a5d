// Waiting on a condition.

import { setTimeout as sleep } from "node:timers/promises";

/** How long any one step may take. Only a failing test waits this long. */
export const PATIENCE_MS = 90_000;
const POLL_MS = 25;

/** Resolves to the first truthy result of `probe`, or fails with the text of `describe()` when patience runs out. */
export async function until(probe, describe = () => String(probe)) {
  const deadline = performance.now() + PATIENCE_MS;
  while (performance.now() < deadline) {
    const result = await probe();
    if (result) return result;
    await sleep(POLL_MS);
  }
  throw new Error(`Timed out waiting for ${describe()}`);
}
