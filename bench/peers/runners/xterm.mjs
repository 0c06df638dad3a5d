// Times `@xterm/headless` on recordings, reading the screen after every 16th chunk. Arguments: CAST...
import { readFileSync } from 'node:fs';
import { args, importPeer, measure } from './timing.mjs';

const { Terminal } = (await importPeer('@xterm/headless')).default;
const CHUNKS_PER_LOOK = 16;

function load(path) {
  const [header, ...events] = readFileSync(path, 'utf8').trimEnd().split('\n').map((line) => JSON.parse(line));
  const chunks = events.filter(([, kind]) => kind === 'o').map(([, , text]) => text);
  return { cols: header.width, rows: header.height, chunks };
}

function screen({ buffer: { active }, rows }) {
  return Array.from({ length: rows }, (_, row) => active.getLine(active.baseY + row).translateToString(true));
}

/** Resolves to the number of chunks parsed. */
async function replay({ cols, rows, chunks }) {
  const terminal = new Terminal({ cols, rows, scrollback: 0, allowProposedApi: true, logLevel: 'off' });
  let parsed = 0;
  const onParsed = () => ++parsed % CHUNKS_PER_LOOK === 0 && screen(terminal);
  for (const chunk of chunks) terminal.write(chunk, onParsed);
  await new Promise((resolve) => terminal.write('', resolve));
  terminal.dispose();
  return parsed;
}

// A terminal starts parsing on a timer. Replaying all casts at once keeps those waits from adding up.
const casts = args.map(load);
await measure(
  () => Promise.all(casts.map(replay)),
  (counts) => counts.reduce((sum, count) => sum + count, 0),
);
