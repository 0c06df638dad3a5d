import { History, type Session } from "threadline";
import { CodexAdapter } from "threadline/studio";

const history = new History({ home: process.argv[2] });
const sessions: Session[] = (await history.list({ scanLimit: "all" })).sessions;
for (const { title } of sessions) console.log(title?.trim());

// @ts-expect-error There is no such agent.
await history.list({ agent: "other" }).catch(() => {});
new CodexAdapter({ homeDir: process.argv[2] }).launch({ harnessSessionId: "tab-1", cwd: "." });
