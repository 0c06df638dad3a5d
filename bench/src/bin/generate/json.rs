//! JSON whose keys stay in the order written, because a reader's speed depends on where in a line they are.
//!
//! `serde_json`'s `preserve_order` would do this too, but Cargo would turn it on for the whole workspace.

/// Encoded JSON.
pub(crate) struct Json(Vec<u8>);

/// Like `serde_json::json!`. A value is a literal, an object, an array, a field path or an `(expression)`.
macro_rules! json {
    (null) => { $crate::json::Json::of(&()) };
    ({ $($key:literal: $($value:tt).+),* $(,)? }) => {
        $crate::json::Json::object(&[$(($key, json!($($value).+))),*])
    };
    ([ $($($item:tt).+),* $(,)? ]) => { $crate::json::Json::array(&[$(json!($($item).+)),*]) };
    ($value:expr) => { $crate::json::Encode::encode(&$value) };
}
pub(crate) use json;

impl Json {
    pub(crate) fn of(value: &impl serde::Serialize) -> Json {
        Json(serde_json::to_vec(value).expect("only maps with odd keys fail to encode"))
    }

    pub(crate) fn object(fields: &[(&str, Json)]) -> Json {
        let mut json = Json::open(b'{', fields.iter().map(|(key, value)| key.len() + value.0.len() + 4).sum());
        for (key, value) in fields {
            serde_json::to_writer(&mut json.0, key).expect("a vector takes every write");
            json.0.push(b':');
            json.push_member(value);
        }
        json.close(b'}')
    }

    pub(crate) fn array(items: &[Json]) -> Json {
        let mut json = Json::open(b'[', items.iter().map(|item| item.0.len() + 1).sum());
        items.iter().for_each(|item| json.push_member(item));
        json.close(b']')
    }

    fn open(bracket: u8, capacity: usize) -> Json {
        let mut bytes = Vec::with_capacity(capacity + 2);
        bytes.push(bracket);
        Json(bytes)
    }

    fn push_member(&mut self, value: &Json) {
        self.0.extend(&value.0);
        self.0.push(b',');
    }

    fn close(mut self, bracket: u8) -> Json {
        self.0.pop_if(|last| *last == b',');
        self.0.push(bracket);
        self
    }

    /// This object's fields, then those of `more`. Neither may be empty.
    pub(crate) fn and(mut self, more: Json) -> Json {
        self.0.pop();
        self.0.push(b',');
        self.0.extend(&more.0[1..]);
        self
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The JSON as text, for the places where an agent keeps JSON inside a string.
    pub(crate) fn into_string(self) -> String {
        String::from_utf8(self.0).expect("JSON is UTF-8")
    }
}

/// What [`json!`] takes as a value.
pub(crate) trait Encode {
    fn encode(&self) -> Json;
}

impl<T: serde::Serialize> Encode for T {
    fn encode(&self) -> Json {
        Json::of(self)
    }
}

impl Encode for Json {
    fn encode(&self) -> Json {
        Json(self.0.clone())
    }
}
