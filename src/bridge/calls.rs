//! Every call that the bindings can make.
//!
//! `scripts/generate-types` writes these tables to `calls.json` and to Node's `calls.ts`. Each binding's tests fail if
//! it lacks a call, or a field of a request.

use std::{collections::BTreeMap, path::PathBuf};

use super::{
    environment, parse, render,
    requests::{BriefRequest, Lookup, VerifyOptions},
};
use crate::{
    Agent, Code, Error, History, Progress, Query, Result,
    audit::{AuditRequest, GroupBy, SearchOptions},
    context_file::{CanvasPage, ContextSpec, Workspace},
    launch::{
        ActivityQuery, AgentOptions, AttemptOutcome, DoctorRequest, HostAction, HostFacts, Launch, LaunchRequest,
        Launcher, Plan, PlanRequest, ProgramCheck, RepairRequest, ResolveRequest,
    },
    readiness::{HostSignal, Readiness, SubmitOptions, judge_tail},
};

/// Defines, for each table, a function that parses a call's arguments, evaluates its expression and renders the result.
/// Also defines `signatures`, which describes every call.
macro_rules! calls {
    ($(fn $table:ident($handle:ident: $handle_type:ty) {
        $($name:literal($($argument:ident: $type:ty),*) => $answer:expr,)*
    })*) => {
        #[cfg(feature = "schema")]
        #[allow(unused_variables, clippy::unit_arg, clippy::needless_question_mark, reason = "it depends on the call")]
        pub(super) fn signatures() -> Vec<super::schema::Signature> {
            use super::schema::{Signature, argument_schema, result_schema};
            vec![$($(Signature {
                name: $name,
                arguments: vec![$((stringify!($argument), argument_schema::<$type>())),*],
                // The closure is never called. It is there for the compiler to infer the result's type.
                result: result_schema(|handle, ($($argument,)*): ($($type,)*)| {
                    let $handle: $handle_type = handle;
                    Ok($answer)
                }),
            },)*)*]
        }

        $(pub(super) fn $table($handle: $handle_type, method: &str, arguments: &str) -> Result<String> {
            match method {
                $($name => {
                    calls!(@parse arguments $($argument: $type),*);
                    render(&$answer)
                })*
                _ => Err(unknown(method)),
            }
        })*
    };
    (@parse $json:ident) => {};
    (@parse $json:ident $($argument:ident: $type:ty),+) => {
        let ($($argument,)+): ($($type,)+) = parse($json)?;
    };
}

calls! {
    fn history(history: &History) {
        "list"(options: Query) => history.list(&options)?,
        "session"(id: String, options: Lookup) => history.session(options.selector(id))?,
        "verify"(id: String, options: VerifyOptions) =>
            history.verify(Lookup { agent: options.agent }.selector(id), options.cwd.as_deref())?,
        "transcript"(id: String, options: Lookup) => history.transcript(options.selector(id))?,
        "brief"(id: String, options: BriefRequest) => history.brief(
            Lookup { agent: options.agent }.selector(id),
            &options.options,
        )?,
        "keep"(options: Query) => history.keep(&options)?,
        "forget"(id: String, options: Lookup) => history.forget(options.selector(id))?,

        "prepareContext"(spec: ContextSpec) => workspace(history, &spec).prepare(&spec)?,
        "prepareAndRefreshContext"(spec: ContextSpec) => workspace(history, &spec).prepare_and_refresh(&spec)?,
        "writeContext"(spec: ContextSpec) => workspace(history, &spec).write(&spec)?,
        "refreshContext"(spec: ContextSpec) => workspace(history, &spec).refresh(&spec),
        "saveCanvas"(cwd: PathBuf, page: CanvasPage) => Workspace::new(history.stores(), cwd).save_canvas(&page)?,

        "activity"(query: ActivityQuery) => launcher(history).activity(&query),
        "resolve"(request: ResolveRequest) => launcher(history).resolve(&request)?,
        "doctor"(request: DoctorRequest) => launcher(history).doctor(&request)?,
        "report"(request: DoctorRequest) => launcher(history).doctor(&request)?.report(),
        "repair"(request: RepairRequest) => launcher(history).repair(&request)?,
    }

    fn free(progress: &Progress) {
        "usage"(audit: AuditRequest, by: GroupBy) => audit.open(progress)?.usage(by)?,
        "search"(audit: AuditRequest, text: String, options: SearchOptions) =>
            audit.open(progress)?.search(&text, &options)?,
        "plan"(request: PlanRequest) => Plan::new(&request)?,
        "environment"(base: BTreeMap<String, String>, changes: BTreeMap<String, Option<String>>) =>
            environment::merge(base, changes),
        "checkAgent"(agent: Agent, options: AgentOptions) =>
            ProgramCheck::of_agent(agent, &options, ProgramCheck::TIMEOUT),
        "checkAction"(action: HostAction, facts: HostFacts) => action.check(&facts).err(),
        "judgeTail"(agent: Agent, tail: String) => judge_tail(agent, tail.as_bytes()),
    }

    fn launch(launch: &mut Launch) {
        "details"() => launch.details(),
        "spawned"(pid: u32) => launch.spawned(pid)?,
        "recordSpawn"(pid: Option<u32>) => launch.record_spawn(pid),
        "settle"(outcome: AttemptOutcome) => launch.settle(outcome)?,
        "exited"(status: Option<i64>) => launch.settle(AttemptOutcome::of_exit(status))?,
        "release"() => launch.release(),
    }

    fn readiness(readiness: &mut Readiness) {
        "resize"(cols: u32, rows: u32) => readiness.resize(cols, rows),
        "signal"(signal: HostSignal, at_ms: f64) => readiness.signal(signal, at_ms as u64),
        "status"(at_ms: f64) => readiness.status(at_ms as u64),
        "requireReady"(at_ms: f64) => readiness.require_ready(at_ms as u64)?,
        "submit"(text: String, options: SubmitOptions, at_ms: f64) =>
            readiness.submit_with(&text, options, at_ms as u64)?,
        "cancelSubmit"() => readiness.cancel_submit(),
        "draftText"() => readiness.draft_text(),
        "exitTail"() => readiness.exit_tail(),
    }
}

type Prepare = fn(&Launcher, &LaunchRequest) -> Result<Launch>;

/// The calls that give a handle on a launch, in place of JSON.
pub(super) const LAUNCHES: [(&str, Prepare); 3] =
    [("start", Launcher::start), ("resume", Launcher::resume), ("continue", Launcher::continue_from)];

pub(super) fn unknown(method: &str) -> Error {
    Error::new(Code::Internal, format!("the binding called {method:?}, which this build does not have"))
}

fn workspace(history: &History, spec: &ContextSpec) -> Workspace {
    Workspace::new(history.stores(), &spec.session.cwd)
}

fn launcher(history: &History) -> Launcher {
    Launcher::new(history.clone())
}
