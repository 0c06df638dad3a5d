import type { Code, Finding } from "./records.js";

/** A request that could not be answered. Branch on `code`, never on the message. */
export class ThreadlineError extends Error {
  override readonly name = "ThreadlineError";
  /** The kind of problem. */
  readonly code: Code;
  /** The whole problem, with its path and its remedy. */
  readonly finding: Finding;

  constructor(finding: Finding) {
    super(finding.path === null ? finding.message : `${finding.path}: ${finding.message}`);
    this.code = finding.code;
    this.finding = finding;
  }
}
