// What differs between the agents: how each is pointed at the mock model, run headless, and read on screen.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AUTHORITY } from "./model.mjs";
import { DOWN, ENTER } from "./terminal.mjs";

const KEY = "dummy-key-for-the-mock-model";

export const claude = {
  command: "claude",
  trustDialog: /Trust this folder\?|Quick safety check|Do you trust the files in this folder\?/,
  /** The next key towards yes. The dialog opens on "No, exit". */
  trustKey: (screen) => (/❯ .*Yes/.test(screen) ? ENTER : DOWN),
  composer: /^─+\n[❯>].*\n─+$/m,
  headless: (prompt, id) => ["-p", "--output-format", "json", ...(id ? ["--resume", id] : []), "--", prompt],
  conversationId: (stdout) => JSON.parse(stdout).session_id,

  /** Writes the agent's settings into `home` and returns the environment variables that go with them. */
  configure({ home, project, trusted, url }) {
    const settings = {
      hasCompletedOnboarding: true,
      theme: "dark",
      customApiKeyResponses: { approved: [KEY.slice(-20)] },
      projects: trusted ? { [project]: { hasTrustDialogAccepted: true } } : {},
    };
    writeFileSync(join(home, ".claude.json"), JSON.stringify(settings));
    return {
      ANTHROPIC_API_KEY: KEY,
      ANTHROPIC_BASE_URL: url,
      NODE_EXTRA_CA_CERTS: AUTHORITY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
      DISABLE_AUTOUPDATER: "1",
    };
  },
};

export const codex = {
  command: "codex",
  trustDialog: /Trust this folder\?|trust the contents of this directory|allow Codex to work in this folder/,
  trustKey: () => ENTER,
  // A composer without the model line below it is a draft, which the trust dialog may still replace.
  composer: /^›.*\n+ +\S.* · [~/]/m,
  headless: (prompt, id) => ["exec", "--json", ...(id ? ["resume", id] : []), "--", prompt],
  conversationId: (stdout) => JSON.parse(stdout.split("\n")[0]).thread_id,

  configure({ home, project, trusted, url, daemon }) {
    const settings = [
      'model_provider = "mock"',
      "check_for_update_on_startup = false",
      "analytics.enabled = false",
      "[features]",
      // With `daemon_auto_start`, the terminal UI copies 400 MB into the home and leaves a server holding the thread.
      `daemon_auto_start = ${daemon}`,
      ...["daemon_updates", "plugins", "remote_plugin", "apps"].map((name) => `${name} = false`),
      "[model_providers.mock]",
      'name = "mock"',
      `base_url = "${url}/v1"`,
      'wire_api = "responses"',
      'env_key = "MOCK_API_KEY"',
      ...(trusted ? [`[projects.${JSON.stringify(project)}]`, 'trust_level = "trusted"'] : []),
    ];
    mkdirSync(join(home, ".codex"));
    writeFileSync(join(home, ".codex/config.toml"), `${settings.join("\n")}\n`);
    return { MOCK_API_KEY: KEY, CODEX_CA_CERTIFICATE: AUTHORITY };
  },
};

export const AGENTS = [claude, codex];
