//! DuckDB's serialization: objects of numbered fields, which say nothing of their own types or lengths.
//!
//! A field that is left out has its default. One that is not wanted must still be known, to be stepped over.

pub mod chunk;
pub mod definition;
mod reader;
pub mod statistics;

pub use reader::Reader;

use crate::error::{MALFORMED, Result, unsupported};

/// A map takes two levels, and a lake's types nest at most 64 deep.
const MAX_DEPTH: usize = 140;
const END: u16 = 0xffff;

/// How a value that is not wanted is laid out.
pub enum Shape {
    /// Also a boolean or an enum.
    Number,
    Double,
    Text,
    List(&'static Shape),
    Pointer(&'static Shape),
    Object(&'static Fields),
    Other(fn(&mut Reader) -> Result<()>),
}

pub type Fields = [(u16, Shape)];

impl Reader<'_> {
    fn peek(&mut self) -> Result<u16> {
        match self.peeked {
            Some(field) => Ok(field),
            None => self.fixed(2).map(|field| *self.peeked.insert(field as u16)),
        }
    }

    /// Enters a field if it is the next.
    pub fn has(&mut self, field: u16) -> Result<bool> {
        Ok(self.peek()? == field && self.peeked.take().is_some())
    }

    /// Enters a field that is there, and holds a pointer that is not null.
    pub fn has_pointer(&mut self, field: u16) -> Result<bool> {
        Ok(self.has(field)? && self.number()? != 0)
    }

    pub fn field(&mut self, field: u16) -> Result<&mut Self> {
        if self.has(field)? { Ok(self) } else { unsupported("an unknown field, number", &self.peek()?) }
    }

    pub fn end(&mut self) -> Result<()> {
        self.field(END).map(drop)
    }

    pub fn number_or_zero(&mut self, field: u16) -> Result<u64> {
        if self.has(field)? { self.number() } else { Ok(0) }
    }

    pub fn text_or_empty(&mut self, field: u16) -> Result<String> {
        if self.has(field)? { self.text() } else { Ok(String::new()) }
    }

    /// Reads each item of a list, if the field is there.
    pub fn each(&mut self, field: u16, item: &mut dyn FnMut(&mut Self) -> Result<()>) -> Result<()> {
        (0..self.number_or_zero(field)?).try_for_each(|_| item(self))
    }

    /// A place in a block, or in the chain of metadata.
    pub fn place(&mut self) -> Result<(u64, usize)> {
        let place = (self.number_or_zero(100)?, self.number_or_zero(101)?.try_into().map_err(|_| MALFORMED)?);
        self.end().map(|()| place)
    }

    /// Goes one level down in something that the file could nest without end.
    pub fn nested<T>(&mut self, read: fn(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_DEPTH {
            return unsupported("nesting deeper than", &MAX_DEPTH);
        }
        self.depth += 1;
        read(self).inspect(|_| self.depth -= 1)
    }

    /// Steps over those of `fields` that are there.
    pub fn skip(&mut self, fields: &Fields) -> Result<()> {
        fields.iter().try_for_each(|(field, shape)| if self.has(*field)? { self.skip_one(shape) } else { Ok(()) })
    }

    /// Steps over the last fields of an object.
    pub fn finish(&mut self, fields: &Fields) -> Result<()> {
        self.skip(fields)?;
        self.end()
    }

    fn skip_one(&mut self, shape: &Shape) -> Result<()> {
        match shape {
            Shape::Number => self.number().map(drop),
            Shape::Double => self.u64().map(drop),
            Shape::Text => self.blob().map(drop),
            Shape::List(item) | Shape::Pointer(item) => (0..self.number()?).try_for_each(|_| self.skip_one(item)),
            Shape::Object(fields) => self.finish(fields),
            Shape::Other(skip) => self.nested(*skip),
        }
    }
}
