// What the Node runners share. A runner's first argument is the number of runs.
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';

export const args = process.argv.slice(3);

/** Imports a peer from the cache that it was installed in. */
export function importPeer(name) {
  return import(pathToFileURL(createRequire(`${process.env.PEER_PACKAGES}/`).resolve(name)));
}

/** Warms up, times `work`, and prints what the sandbox reads. `summarise` makes the answer, off the clock. */
export async function measure(work, summarise) {
  let result = await work();
  const seconds = [];
  while (seconds.length < Number(process.argv[2])) {
    const start = performance.now();
    result = await work();
    seconds.push((performance.now() - start) / 1000);
  }
  console.log(JSON.stringify({ seconds, answer: summarise(result) }));
}
