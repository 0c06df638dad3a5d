/** Generated from the Rust definitions by scripts/generate-types. Do not edit. */

import type * as records from "./records.js";

export interface Calls {
  list: { args: [options: records.ListOptions]; result: records.Listing };
  session: { args: [id: string, options: records.Lookup]; result: records.Session };
  verify: { args: [id: string, options: records.VerifyOptions]; result: records.Verification };
  transcript: { args: [id: string, options: records.Lookup]; result: records.Transcript };
  brief: { args: [id: string, options: records.BriefRequest]; result: records.Briefing };
  keep: { args: [options: records.ListOptions]; result: records.Kept };
  forget: { args: [id: string, options: records.Lookup]; result: records.Session };
  prepareContext: { args: [spec: records.ContextSpec]; result: records.PreparedContext };
  prepareAndRefreshContext: { args: [spec: records.ContextSpec]; result: records.PreparedContext };
  writeContext: { args: [spec: records.ContextSpec]; result: records.PreparedContext };
  refreshContext: { args: [spec: records.ContextSpec]; result: records.Finding[] };
  saveCanvas: { args: [cwd: string, page: records.CanvasPage]; result: records.SavedCanvas };
  activity: { args: [query: records.ActivityQuery]; result: records.Activity };
  resolve: { args: [request: records.ResolveRequest]; result: records.Attempt };
  doctor: { args: [request: records.DoctorRequest]; result: records.Diagnosis };
  report: { args: [request: records.DoctorRequest]; result: records.DoctorReport };
  repair: { args: [request: records.RepairRequest]; result: records.Repair };
  usage: { args: [audit: records.AuditRequest, by: records.GroupBy]; result: records.UsageReport };
  search: {
    args: [audit: records.AuditRequest, text: string, options: records.SearchOptions];
    result: records.SearchResult;
  };
  plan: { args: [request: records.PlanRequest]; result: records.Plan };
  environment: {
    args: [base: Record<string, string>, changes: Record<string, string | null>];
    result: Record<string, string>;
  };
  checkAgent: { args: [agent: records.Agent, options: records.AgentOptions]; result: records.ProgramCheck };
  checkAction: { args: [action: records.HostAction, facts: records.HostFacts]; result: records.Finding | null };
  judgeTail: { args: [agent: records.Agent, tail: string]; result: records.Status };
  details: { args: []; result: records.LaunchDetails };
  spawned: { args: [pid: number]; result: null };
  recordSpawn: { args: [pid: number | null]; result: records.Finding | null };
  settle: { args: [outcome: records.AttemptOutcome]; result: null };
  exited: { args: [status: number | null]; result: null };
  release: { args: []; result: null };
  resize: { args: [cols: number, rows: number]; result: null };
  signal: { args: [signal: records.HostSignal, at_ms: number]; result: null };
  status: { args: [at_ms: number]; result: records.Status };
  requireReady: { args: [at_ms: number]; result: records.Status };
  submit: { args: [text: string, options: records.SubmitOptions, at_ms: number]; result: records.InputWrite };
  cancelSubmit: { args: []; result: boolean };
  draftText: { args: []; result: string | null };
  exitTail: { args: []; result: string | null };
}

export type LaunchCall = "start" | "resume" | "continue";
