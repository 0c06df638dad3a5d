//! Node's side of `threadline::bridge`. `lib/native.ts` describes it, and turns a failure's JSON into an error.

#![allow(missing_docs, missing_debug_implementations, reason = "nothing links to an addon")]

mod threads;

use std::{fmt::Write, sync::Arc};

use napi::{
    Either, Env, Error, Result,
    bindgen_prelude::{Object, Uint8ArraySlice},
};
use napi_derive::napi;
use threadline::{
    Code, Finding, Progress,
    bridge::{self, Failure, HistoryHandle, LaunchHandle, ReadinessHandle},
};

use crate::threads::promise;

/// The most bytes that V8 makes a string of: `buffer.constants.MAX_STRING_LENGTH`.
const MAX_STRING: usize = if cfg!(target_pointer_width = "64") { (1 << 29) - 24 } else { (1 << 28) - 16 };
/// Escaping makes a character at most this many times longer.
const MAX_ESCAPE_GROWTH: usize = 3;

fn thrown(failure: Failure) -> Error {
    Error::from_reason(failure.0)
}

/// An answer as V8 can take it, or `too-large` if no string can hold it.
fn fitted(json: String) -> std::result::Result<String, Failure> {
    if json.len() > MAX_STRING {
        let message = format!("the answer is {} MiB of JSON, which is more than a string can hold", json.len() >> 20);
        let remedy = "Ask for less, or run the `threadline` command with `--json` and read its output as a stream.";
        return Err(threadline::Error::from(Finding::new(Code::TooLarge, message).with_remedy(remedy)).into());
    }
    if json.len() > MAX_STRING / MAX_ESCAPE_GROWTH {
        return Ok(json);
    }
    Ok(ascii(json))
}

/// The same JSON in ASCII. V8 copies that, where it would decode UTF-8 slowly and on the event loop.
fn ascii(json: String) -> String {
    let (mut escaped, mut rest) = (String::with_capacity(json.len() + json.len() / 8), json.as_str());
    loop {
        let blocks = rest.as_bytes().chunks(64).take_while(|block| block.is_ascii()).map(<[u8]>::len).sum();
        let (plain, others) = rest.split_at(blocks + rest[blocks..].bytes().take_while(u8::is_ascii).count());
        escaped.push_str(plain);
        let Some(wide) = others.chars().next() else { return escaped };
        for unit in wide.encode_utf16(&mut [0; 2]) {
            let _ = write!(escaped, "\\u{unit:04x}");
        }
        rest = &others[wide.len_utf8()..];
    }
}

/// Cancels the call that it is passed to.
#[napi]
#[derive(Default)]
pub struct Canceller(Progress);

#[napi]
impl Canceller {
    #[napi(constructor)]
    pub fn new() -> Self {
        Canceller::default()
    }

    #[napi]
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

#[napi]
pub fn command(arguments: Vec<String>) -> Result<u8> {
    bridge::command(arguments.into_iter().map(Into::into).collect()).map_err(thrown)
}

#[napi]
pub fn call<'env>(env: &'env Env, method: String, arguments: String, canceller: &Canceller) -> Result<Object<'env>> {
    promise(env, canceller.0.clone(), move |progress| bridge::call(&method, &arguments, progress).and_then(fitted))
}

#[napi]
pub fn call_sync(method: String, arguments: String) -> Result<String> {
    bridge::call(&method, &arguments, &Progress::default()).and_then(fitted).map_err(thrown)
}

#[napi]
pub struct History(HistoryHandle);

#[napi]
impl History {
    #[napi(constructor)]
    pub fn new(options: String) -> Result<Self> {
        HistoryHandle::new(&options).map(History).map_err(thrown)
    }

    #[napi]
    pub fn with_registry(&self, rows: String) -> Result<History> {
        self.0.with_registry(&rows).map(History).map_err(thrown)
    }

    #[napi]
    pub fn call<'env>(
        &self,
        env: &'env Env,
        method: String,
        arguments: String,
        canceller: &Canceller,
    ) -> Result<Object<'env>> {
        let history = self.0.clone();
        promise(env, canceller.0.clone(), move |progress| history.call(&method, &arguments, progress).and_then(fitted))
    }

    #[napi]
    pub fn launch<'env>(
        &self,
        env: &'env Env,
        method: String,
        request: String,
        canceller: &Canceller,
    ) -> Result<Object<'env>> {
        let history = self.0.clone();
        promise(env, canceller.0.clone(), move |_| {
            history.launch(&method, &request).map(|launch| Launch(Arc::new(launch)))
        })
    }
}

#[napi]
pub struct Launch(Arc<LaunchHandle>);

#[napi]
impl Launch {
    #[napi]
    pub fn call<'env>(
        &self,
        env: &'env Env,
        method: String,
        arguments: String,
        canceller: &Canceller,
    ) -> Result<Object<'env>> {
        let launch = self.0.clone();
        promise(env, canceller.0.clone(), move |_| launch.call(&method, &arguments).and_then(fitted))
    }

    #[napi]
    pub fn call_sync(&self, method: String, arguments: String) -> Result<String> {
        self.0.call(&method, &arguments).and_then(fitted).map_err(thrown)
    }
}

#[napi]
pub struct Readiness(ReadinessHandle);

#[napi]
impl Readiness {
    #[napi(constructor)]
    pub fn new(arguments: String) -> Result<Self> {
        ReadinessHandle::new(&arguments).map(Readiness).map_err(thrown)
    }

    #[napi]
    pub fn feed(&mut self, data: Either<String, Uint8ArraySlice<'_>>, at_ms: f64) -> Result<()> {
        let bytes = match &data {
            Either::A(text) => text.as_bytes(),
            Either::B(bytes) => bytes,
        };
        self.0.feed(bytes, at_ms).map_err(thrown)
    }

    #[napi]
    pub fn call_sync(&mut self, method: String, arguments: String) -> Result<String> {
        self.0.call(&method, &arguments).and_then(fitted).map_err(thrown)
    }
}
