//! Terminal output, as a recording and as raw bytes between resizes.
#![no_main]

use threadline_core::Agent;
use threadline_readiness::{Readiness, State, replay};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [cols, rows, ..] = *data else { return };
    for agent in Agent::ALL {
        let _ = replay(data, agent);
        let mut readiness = Readiness::new(agent, cols.into(), rows.into());
        for (at, chunk) in (0..).step_by(100).zip(data.chunks(usize::from(cols) + 16)) {
            if let [0, cols, rows, ..] = *chunk {
                readiness.resize(cols.into(), rows.into());
            }
            readiness.feed(chunk, at);
            let writes = readiness.submit("go", at).is_ok_and(|step| !step.data.is_empty());
            assert!(!writes || readiness.status(at).state != State::Blocked);
        }
        readiness.exit_tail();
    }
});
