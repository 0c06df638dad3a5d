//! The JSON scanner, held to serde_json.

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, value::RawValue};
use threadline_core::{
    json_object,
    jsonl::{Json, MAX_DEPTH, TextOrList},
};

fn values() -> impl Strategy<Value = Value> {
    let text = || r#"[a"\\\n{}\[\],:é🚀]{0,70}"#;
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        (-30..30i32).prop_map(|power| Value::from(2f64.powi(power))),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 40, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..5).prop_map(Value::from_iter),
        ]
    })
}

/// The value, put together again from what the scanner finds in it.
fn rebuilt(json: Json) -> Value {
    match json.raw().chars().next() {
        None => Value::Null,
        Some('[') => json.items().map(rebuilt).collect(),
        Some('{') => json.entries().map(|(key, value)| (key, rebuilt(value))).collect(),
        Some('"') => json.text().unwrap().into(),
        Some(_) => serde_json::from_str(json.raw()).unwrap(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn every_value_is_found_whole(value in values()) {
        for text in [format!("{value}"), format!("{value:#}")] {
            prop_assert_eq!(rebuilt(Json::of(&text)), serde_json::from_str::<Value>(&text).unwrap());
        }
    }

    #[test]
    fn damage_is_refused_as_serde_json_refuses_it(
        value in values(),
        place in any::<prop::sample::Index>(),
        removed in 0..3usize,
        inserted in r#"["\\{}\[\],:0e.\-\x00\t ]{0,2}"#,
    ) {
        let mut text = format!("[{value}]");
        let start = text.floor_char_boundary(place.index(text.len()));
        text.replace_range(start..text.ceil_char_boundary(start + removed), &inserted);
        let verdict = serde_json::from_str::<&RawValue>(&text);
        let is_bad_escape = verdict.as_ref().is_err_and(|error| error.to_string().contains("escape"));
        prop_assume!(!is_bad_escape && text.trim() != "null");
        prop_assert_eq!(Json::of(&text).is_present(), verdict.is_ok(), "{}", text);
    }

    #[test]
    fn the_start_of_a_string_is_a_prefix_of_its_text(text in r#"[a"\\\n\x01é]{0,40}"#, bytes in 0..60usize) {
        let quoted = Value::from(text.as_str()).to_string();
        let start = Json::of(&quoted).text_start(bytes);
        prop_assert!(text.starts_with(&*start));
        prop_assert!(start.len() >= (bytes.saturating_sub(6) / 6).min(text.len()));
    }
}

json_object! {
    struct Message<'a> { "id" | "uuid" => id, "content" => content: TextOrList<'a, Block<'a>>, "last" => last: Option<Block<'a>> }
    struct Block<'a> { "text" => text }
}

#[test]
fn a_field_of_another_shape_costs_only_itself() {
    let message: Message = Json::of(r#"{"content":[{"text":"a"} , 7,{"text":"b"}],"last":[1],"uuid":"m"}"#).parse();
    let texts: Vec<_> = message.content.items().map(|block| block.text.word()).collect();
    assert_eq!((message.id.word(), texts, message.last.is_none()), ("m", vec!["a", "", "b"], true));

    let message: Message = Json::of(r#"{"content":"plain","last":{}}"#).parse();
    assert_eq!((message.content.text.word(), message.content.items().count()), ("plain", 0));
    assert!(message.last.is_some());
}

#[test]
fn any_depth_of_nesting_is_passed() {
    let nested = |depth: u32| "[".repeat(depth as usize) + &"]".repeat(depth as usize);
    for depth in [MAX_DEPTH, MAX_DEPTH + 1, 1_000_000] {
        assert!(Json::of(&nested(depth)).is_present());
        assert!(!Json::of(&nested(depth)[1..]).is_present());
    }
}

#[test]
fn an_invalid_escape_loses_no_text() {
    assert_eq!(Json::of(r#""C:\work""#).text().unwrap(), r"C:\work");
}
