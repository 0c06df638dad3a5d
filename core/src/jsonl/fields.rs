//! Picking the wanted fields of a record, nested ones included, during the one pass over it.
//!
//! Every field type accepts any JSON, so a field that a new version reshapes costs only itself.

use std::iter;

use super::{Json, Malformed, Scanner};

/// What a JSON value can be read into. Its default stands for an absent value.
pub trait FromJson<'a>: Default {
    /// Advances past the scanner's next value, and stores what is wanted of it.
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), Malformed>;
}

/// Some fields of an object. [`json_object!`](crate::json_object) defines such a type.
pub trait Object<'a>: Copy + Default {
    /// Advances past the scanner's next value, which is an object, and stores the wanted fields.
    fn read_fields(&mut self, scanner: &mut Scanner<'a>) -> Result<(), Malformed>;
}

/// Defines structs that hold some fields of a JSON object. A field with no type is a [`Json`].
///
/// ```
/// use threadline_core::{json_object, jsonl::Json};
///
/// json_object! {
///     struct Line<'a> { "type" => kind, "message" => message: Message<'a> }
///     struct Message<'a> { "id" => id }
/// }
///
/// let line: Line = Json::of(r#"{"message": {"id": "m1", "other": [1]}, "type": "reply"}"#).parse();
/// assert_eq!((line.kind.word(), line.message.id.word()), ("reply", "m1"));
/// ```
#[macro_export]
macro_rules! json_object {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident<$text:lifetime> {
            $($(#[$field_attribute:meta])* $($key:literal)|+ => $field:ident $(: $type:ty)?),* $(,)?
        }
    )*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, Default)]
        $visibility struct $name<$text> {
            $($(#[$field_attribute])* $visibility $field: $crate::json_object!(@type $text $($type)?),)*
        }

        impl<$text> $crate::jsonl::Object<$text> for $name<$text> {
            fn read_fields(
                &mut self,
                scanner: &mut $crate::jsonl::Scanner<$text>,
            ) -> ::std::result::Result<(), $crate::jsonl::Malformed> {
                scanner.object(|key, scanner| {
                    $(if $(key == $key.as_bytes())||+ {
                        return $crate::jsonl::FromJson::read(&mut self.$field, scanner);
                    })*
                    scanner.skip()
                })
            }
        }
    )*};
    (@type $text:lifetime) => { $crate::jsonl::Json<$text> };
    (@type $text:lifetime $type:ty) => { $type };
}

impl<'a> FromJson<'a> for Json<'a> {
    #[inline]
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), Malformed> {
        *self = scanner.value()?;
        Ok(())
    }
}

/// `Some` whenever the key is there, even with `null`.
impl<'a> FromJson<'a> for Option<Json<'a>> {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), Malformed> {
        *self = Some(scanner.value()?);
        Ok(())
    }
}

/// A value that is not an object leaves every field absent.
impl<'a, T: Object<'a>> FromJson<'a> for T {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), Malformed> {
        if scanner.peek() == Some(b'{') { self.read_fields(scanner) } else { scanner.skip() }
    }
}

/// `Some` if the value is an object.
impl<'a, T: Object<'a>> FromJson<'a> for Option<T> {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), Malformed> {
        if scanner.peek() == Some(b'{') { self.get_or_insert_default().read_fields(scanner) } else { scanner.skip() }
    }
}

/// A field that is a string in some records and an array of objects in others.
///
/// Nearly every such array has one item, which is read with its record. Later items are read again when they are
/// asked for, so that an array of any length takes no memory.
#[derive(Clone, Copy, Debug, Default)]
pub struct TextOrList<'a, T> {
    /// The value, if it is not an array.
    pub text: Json<'a>,
    first: Option<T>,
    /// The text from the end of the first item on.
    rest: &'a str,
}

impl<'a, T: Object<'a>> TextOrList<'a, T> {
    /// The array's items. One that is not an object has no fields.
    pub fn items(&self) -> impl Iterator<Item = T> + use<'a, T> {
        let mut scanner = Scanner::new(self.rest);
        let later = iter::from_fn(move || {
            if !scanner.accept(b',') {
                return None;
            }
            let mut item = T::default();
            item.read(&mut scanner).ok()?;
            Some(item)
        });
        self.first.into_iter().chain(later)
    }
}

impl<'a, T: Object<'a>> FromJson<'a> for TextOrList<'a, T> {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), Malformed> {
        if scanner.peek() != Some(b'[') {
            return self.text.read(scanner);
        }
        scanner.array(|scanner| {
            if self.first.is_some() {
                return scanner.skip();
            }
            self.first.insert(T::default()).read(scanner)?;
            self.rest = scanner.rest();
            Ok(())
        })
    }
}
