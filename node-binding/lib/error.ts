import type { Code, Finding } from "./records.js";

/** A request that could not be answered. Branch on `code`, never on the message. */
export class ThreadlineError extends Error {
  override readonly name = "ThreadlineError";
  /** The kind of problem. */
  readonly code: Code;
  /** The whole problem, with its path and its remedy. */
  readonly finding: Finding;

  constructor(finding: Finding, options?: { cause?: unknown }) {
    super(finding.path === null ? finding.message : `${finding.path}: ${finding.message}`, options);
    this.code = finding.code;
    this.finding = finding;
  }
}

/** The remedy for each code that JavaScript raises itself. */
const REMEDIES = {
  "invalid-argument": "Pass arguments of the types that the signature names.",
  cancelled: "Make the call again if its result is still wanted.",
  "spawn-failed": "Check that the agent is installed and on PATH. `threadline doctor` shows what is found.",
  internal: "Report this as a bug in Threadline.",
} satisfies Partial<Record<Code, string>>;

/** @internal An error that arises in JavaScript, and so has no finding from Rust. */
export function makeError(
  code: keyof typeof REMEDIES,
  message: string,
  { remedy = REMEDIES[code], ...options }: { remedy?: string; cause?: unknown } = {},
): ThreadlineError {
  return new ThreadlineError({ code, severity: "error", path: null, offset: null, message, remedy }, options);
}

/** @internal The message of anything that was thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
