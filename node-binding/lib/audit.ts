import { type Abortable, takeSignal } from "./abort.js";
import { addon, read } from "./native.js";
import type { AuditRequest, GroupBy, SearchOptions, SearchResult, UsageReport } from "./records.js";

/** The homes to read, and the filters. */
export interface AuditScope extends Omit<AuditRequest, "homes"> {
  /** Several homes, as paths or by label. What is repeated among them counts once. */
  homes?: readonly string[] | Readonly<Record<string, string>>;
}

/** Adds up tokens. Each response counts once, however many lines, forks or homes repeat it. */
export async function usage(options: AuditScope & { by?: GroupBy } & Abortable = {}): Promise<UsageReport> {
  const [{ by = "day", ...scope }, signal] = takeSignal(options);
  return read(addon, "usage", [scope as AuditRequest, by], signal);
}

/** Searches prompts, replies and tool calls, newest first. Case matters only if `text` has a capital letter. */
export async function search(
  text: string,
  options: AuditScope & SearchOptions & Abortable = {},
): Promise<SearchResult> {
  const [{ regex, limit, ...scope }, signal] = takeSignal(options);
  // This stops compiling if Rust's `SearchOptions` gains a field that is not passed on.
  const searchOptions = { regex, limit } satisfies Record<keyof SearchOptions, unknown>;
  return read(addon, "search", [scope as AuditRequest, text, searchOptions], signal);
}
