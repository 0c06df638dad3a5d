// Times the npm Claude Agent SDK. Arguments: `list DIRECTORY` or `messages DIRECTORY ID`.
import { args, importPeer, measure } from './timing.mjs';

const { getSessionMessages, listSessions } = await importPeer('@anthropic-ai/claude-agent-sdk');
const [task, dir, id] = args;

const firstBlock = ({ message: { content } }) => (typeof content === 'string' ? 'text' : content[0].type);

if (task === 'list') {
  await measure(
    () => listSessions({ dir, includeWorktrees: false }),
    (sessions) => sessions.map((session) => session.sessionId).sort(),
  );
} else {
  await measure(
    () => getSessionMessages(id, { dir }),
    (messages) => ({
      turns: messages.filter((it) => it.type === 'user' && firstBlock(it) !== 'tool_result').length,
      tool_calls: messages.filter((it) => firstBlock(it) === 'tool_use').length,
    }),
  );
}
