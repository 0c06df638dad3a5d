// Times what a host waits for at its start: importing Threadline's Node package, and the first listing.
import { job, measure } from "./timing.mjs";

await measure(
  async () => {
    const { History } = await import("../../node-binding/dist/index.js");
    return new History().list({ cwd: job.cwd });
  },
  ({ sessions }) => Object.fromEntries(sessions.map(({ id, turns }) => [id, turns])),
);
