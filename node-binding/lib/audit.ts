import { addon, call } from "./native.js";
import type { AuditOptions, GroupBy, SearchOptions, SearchResult, StoreOptions, UsageReport } from "./records.js";

/** The homes to read, and the filters. */
export interface AuditScope extends StoreOptions, AuditOptions {
  /** Several homes, as paths or by label. What is repeated among them counts once. */
  homes?: readonly string[] | Readonly<Record<string, string>>;
}

function request({ homes, home, claudeDir, codexDir, stateRoot, ownDir, ...options }: AuditScope): unknown {
  const stores: StoreOptions = { home, claudeDir, codexDir, stateRoot, ownDir };
  const named = Object.entries(homes ?? {}).map(([label, path]) => [
    Array.isArray(homes) ? null : label,
    { home: path },
  ]);
  const isAskedFor = homes === undefined || Object.values(stores).some((path) => path !== undefined);
  return [isAskedFor ? [[null, stores], ...named] : named, options];
}

/** Adds up tokens. Each response counts once, however many lines, forks or homes repeat it. */
export function usage({ by = "day", ...scope }: AuditScope & { by?: GroupBy } = {}): Promise<UsageReport> {
  return call(addon, "usage", request(scope), by);
}

/** Searches prompts, replies and tool calls, newest first. Case matters only if `text` has a capital letter. */
export function search(text: string, options: AuditScope & SearchOptions = {}): Promise<SearchResult> {
  const { regex, limit, ...scope } = options;
  return call(addon, "search", request(scope), text, { regex, limit });
}
