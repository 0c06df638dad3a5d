//! Points in time, as records spell them.

use std::{fmt, str::FromStr, time::SystemTime};

use jiff::{Timestamp, fmt::temporal::DateTimePrinter};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Code, Error};

/// An instant from 1970 on, to the millisecond. It prints as RFC 3339 UTC of one width, so text sorts by time.
///
/// ```
/// let time: threadline_core::Time = "2026-08-20T14:00:00+02:00".parse()?;
/// assert_eq!(time.to_string(), "2026-08-20T12:00:00.000Z");
/// # Ok::<(), threadline_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Time(i64);

impl Time {
    /// The present.
    pub fn now() -> Time {
        SystemTime::now().into()
    }

    /// The instant this many milliseconds after 1970 began, or the nearest that can be printed.
    pub fn from_millis(millis: i64) -> Time {
        Time(millis.clamp(0, Timestamp::MAX.as_second() * 1000))
    }

    /// Milliseconds since 1970 began.
    pub fn as_millis(self) -> i64 {
        self.0
    }
}

impl From<Timestamp> for Time {
    fn from(time: Timestamp) -> Time {
        Time::from_millis(time.as_millisecond())
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Time {
        Timestamp::try_from(time).unwrap_or_default().into()
    }
}

impl From<Time> for Timestamp {
    fn from(time: Time) -> Timestamp {
        Timestamp::from_millisecond(time.0).unwrap_or_default()
    }
}

impl FromStr for Time {
    type Err = Error;

    fn from_str(text: &str) -> Result<Time, Error> {
        let invalid = |_| Error::new(Code::InvalidArgument, format!("{text:?} is not an RFC 3339 time"));
        text.parse::<Timestamp>().map(Time::from).map_err(invalid)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const PRINTER: DateTimePrinter = DateTimePrinter::new().precision(Some(3));
        PRINTER.print_timestamp(&(*self).into(), jiff::fmt::StdFmtWrite(f)).map_err(|_| fmt::Error)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Time, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

#[cfg(feature = "schema")]
impl schemars::JsonSchema for Time {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Time".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": "string", "format": "date-time" })
    }
}
