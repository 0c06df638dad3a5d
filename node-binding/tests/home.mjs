// A scratch copy of the sample home, which is also this process's home.

import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const ROUNDING = "3f2a9c1e-7b4d-4e8a-9c55-1d0e6f8a2b71";
export const SEARCH_BOX = "01a40e71-9d20-7f3a-b2c8-5e64a0d17b93";
export const ARCHIVED = "01a3c0de-52e0-7c41-a6d3-8b17f4e92c05";

export function sampleHome(t) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "threadline-test-")));
  t.after(() => rmSync(home, { recursive: true }));
  cpSync(new URL("../../demo", import.meta.url), home, { recursive: true });
  for (const name of readdirSync(home, { recursive: true }).filter((name) => name.endsWith(".jsonl"))) {
    writeFileSync(join(home, name), readFileSync(join(home, name), "utf8").replaceAll("/home/dev", home));
  }
  const cwd = join(home, "shop");
  mkdirSync(cwd);
  process.env.HOME = home;
  for (const name of ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "CODEX_SQLITE_HOME", "THREADLINE_HOME"])
    delete process.env[name];
  return { home, cwd };
}
