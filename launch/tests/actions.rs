//! The table of a host's actions.

use serde_json::{Value, json};
use threadline_core::Code::{self, ActionUnavailable, NotReady, SignInRequired};
use threadline_launch::{
    HostAction::{self, Deploy, LocalRun, ProdRun, Type},
    HostFacts,
};

/// The refusal, when every condition is met but for one changed fact.
fn refusal(action: HostAction, fact: &str, value: &Value) -> Option<Code> {
    let mut facts = json!({
        "signedIn": true, "state": "ready", "hasSourceDirectory": true,
        "projectKnown": true, "manifestValid": true, "deployment": "ready",
    });
    facts[fact] = value.clone();
    action.check(&serde_json::from_value(facts).unwrap()).err().map(|finding| finding.code)
}

#[test]
fn each_fact_refuses_only_its_action() {
    let cases = [
        ("state", json!("busy"), Type, NotReady),
        ("state", json!(null), Type, ActionUnavailable),
        ("hasSourceDirectory", json!(false), LocalRun, ActionUnavailable),
        ("projectKnown", json!(false), Deploy, ActionUnavailable),
        ("manifestValid", json!(false), Deploy, ActionUnavailable),
        ("deployment", json!("linked"), ProdRun, ActionUnavailable),
        ("deployment", json!("building"), ProdRun, ActionUnavailable),
        ("deployment", json!("failed"), ProdRun, ActionUnavailable),
    ];
    for (fact, value, refused, code) in cases {
        for action in HostAction::ALL {
            assert_eq!(
                refusal(action, fact, &value),
                (action == refused).then_some(code),
                "{action:?}, {fact} {value}"
            );
        }
    }
}

#[test]
fn every_action_needs_sign_in_first() {
    for action in HostAction::ALL {
        assert_eq!(action.check(&HostFacts::default()).unwrap_err().code, SignInRequired);
    }
}
