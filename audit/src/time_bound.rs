//! The ends of an audit's time range.

use std::str::FromStr;

use jiff::{Span, Timestamp, civil::DateTime, tz::TimeZone};
use serde::{Deserialize, Deserializer, de};
use threadline_core::{Error, Result, Time};

use crate::audit::invalid;

/// One end of a time range: a [`Time`], or parsed from RFC 3339, a date, a local time or an age such as `7d`.
///
/// ```
/// use threadline_audit::{AuditOptions, TimeBound};
/// use threadline_core::Time;
///
/// let last_week = AuditOptions { since: Some("7d".parse()?), until: Some(Time::now().into()), ..Default::default() };
/// assert!("yesterday".parse::<TimeBound>().is_err());
/// # Ok::<(), threadline_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct TimeBound(Kind);

#[derive(Clone, Debug)]
enum Kind {
    Exact(Time),
    Local(DateTime),
    Age(Span),
}

impl TimeBound {
    /// The instant that this bound names in `zone`. An age counts back from now.
    pub(crate) fn in_zone(&self, zone: &TimeZone) -> Result<Time> {
        let zoned = match self.0 {
            Kind::Exact(time) => return Ok(time),
            Kind::Local(local) => local.to_zoned_datetime(zone.clone()),
            Kind::Age(age) => Timestamp::now().to_zoned_datetime(zone.clone()).checked_sub(age.abs()),
        };
        let zoned = zoned.map_err(|error| invalid(format!("a time is out of range: {error}")))?;
        Ok(zoned.timestamp().into())
    }
}

impl From<Time> for TimeBound {
    fn from(time: Time) -> TimeBound {
        TimeBound(Kind::Exact(time))
    }
}

impl FromStr for TimeBound {
    type Err = Error;

    fn from_str(text: &str) -> Result<TimeBound> {
        if let Ok(time) = text.parse() {
            return Ok(TimeBound(Kind::Exact(time)));
        }
        if let Ok(local) = text.parse() {
            return Ok(TimeBound(Kind::Local(local)));
        }
        if let Ok(age) = text.parse() {
            return Ok(TimeBound(Kind::Age(age)));
        }
        Err(invalid(format!("{text:?} is not a time, such as 2026-08-20 or 7d")))
    }
}

impl<'de> Deserialize<'de> for TimeBound {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<TimeBound, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
