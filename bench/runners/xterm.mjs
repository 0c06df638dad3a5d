// Times `@xterm/headless` on recordings, reading the screen after every 16th chunk.
import { CHUNKS_PER_STATUS, importPeer, job, measure, sum } from "./timing.mjs";

const { Terminal } = (await importPeer("@xterm/headless")).default;

/** @param {{ buffer: any, rows: number }} terminal */
function screen({ buffer: { active }, rows }) {
  return Array.from({ length: rows }, (_, row) => active.getLine(active.baseY + row).translateToString(true));
}

/**
 * Resolves to the number of chunks parsed.
 * @param {import("./timing.mjs").Cast} cast
 */
async function replay({ cols, rows, chunks }) {
  const terminal = new Terminal({ cols, rows, scrollback: 0, allowProposedApi: true, logLevel: "off" });
  let parsed = 0;
  const onParsed = () => ++parsed % CHUNKS_PER_STATUS === 0 && screen(terminal);
  for (const [, text] of chunks) terminal.write(text, onParsed);
  await new Promise((resolve) => terminal.write("", resolve));
  terminal.dispose();
  return parsed;
}

// A terminal starts parsing on a timer. Replaying all casts at once keeps those waits from adding up.
await measure(() => Promise.all(job.casts.map(replay)), sum);
