//! What the text and binary encodings have in common. Commas and semicolons carry nothing that the
//! counts do not, and exporters misplace them, so both pass over them.

use glam::Mat4;
use sutler_core::{Error, Result};

pub(super) enum Child {
    /// Its template's name in lower case, and its own. Its opening brace has been read.
    Object(String, String),
    Reference(String),
    Close,
    End,
}

pub(super) trait Tokens {
    /// Leaves out any data that is left before the next child or closing brace.
    fn child(&mut self) -> Result<Child>;
    /// Passes over the rest of the current object, and says whether there was any.
    fn pass(&mut self) -> Result<bool>;
    /// Whether anything has been skipped that is not in the scene.
    fn has_unread(&mut self) -> &mut bool;
    fn integer(&mut self) -> Result<u32>;
    fn real(&mut self) -> Result<f32>;
    fn string(&mut self) -> Result<String>;
    /// At most how many numbers are left.
    fn room(&self) -> usize;
    /// An error that says where.
    fn error(&self, cause: &str) -> Error;

    fn keep_source(&mut self) {
        *self.has_unread() = true;
    }

    fn truncated(&self) -> Error {
        self.error("the file is cut short")
    }

    /// Leaves out an object that is not read.
    fn skip(&mut self) -> Result<()> {
        self.keep_source();
        self.pass().map(drop)
    }

    /// Ends an object that has been read, and leaves out whatever else it has.
    fn close(&mut self) -> Result<()> {
        if self.pass()? {
            self.keep_source();
        }
        Ok(())
    }

    /// The template of the next object in the current one. References are left out.
    fn inner_object(&mut self) -> Result<Option<String>> {
        while let Some(child) = self.inner()? {
            match child {
                Child::Object(kind, _) => return Ok(Some(kind)),
                _ => self.keep_source(),
            }
        }
        Ok(None)
    }

    /// The next child of the current object, if it has one.
    fn inner(&mut self) -> Result<Option<Child>> {
        match self.child()? {
            Child::Close => Ok(None),
            Child::End => Err(self.truncated()),
            child => Ok(Some(child)),
        }
    }

    /// The length of a list, which the rest of the file could hold.
    fn count(&mut self) -> Result<usize> {
        let count = self.integer()? as usize;
        if count > self.room() {
            return Err(
                self.error(&format!("a list of {count} is longer than the rest of the file"))
            );
        }
        Ok(count)
    }

    /// An index in a list of `len` vertices.
    fn vertex(&mut self, len: usize) -> Result<u32> {
        let index = self.integer()?;
        if index as usize >= len {
            return Err(self.error(&format!("it uses vertex {index}, and the mesh has only {len}")));
        }
        Ok(index)
    }

    fn reals<const N: usize>(&mut self) -> Result<[f32; N]> {
        let mut reals = [0.0; N];
        for real in &mut reals {
            *real = self.real()?;
        }
        Ok(reals)
    }

    /// A count, and that many items.
    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.count()?).map(|_| item(self)).collect()
    }

    /// Its rows are for row vectors, and so are the columns of ours.
    fn matrix(&mut self) -> Result<Mat4> {
        Ok(Mat4::from_cols_array(&self.reals()?))
    }
}
