//! The files that one conversation is stored in.

use std::{fmt, iter, sync::Arc, vec};

use threadline_core::file::Stamp;

use crate::read::FilePart;

/// The files of a conversation, with their stamps. It is a linked list, so that forks share their earlier files.
#[derive(Clone, Default)]
pub(crate) struct FileParts(Option<Arc<Link>>);

struct Link {
    file: (FilePart, Stamp),
    earlier: FileParts,
}

impl FileParts {
    pub(crate) fn followed_by(&self, part: FilePart, stamp: Stamp) -> FileParts {
        FileParts(Some(Arc::new(Link { file: (part, stamp), earlier: self.clone() })))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub(crate) fn len(&self) -> usize {
        self.latest_first().count()
    }

    pub(crate) fn last(&self) -> Option<&(FilePart, Stamp)> {
        self.latest_first().next()
    }

    fn latest_first(&self) -> impl Iterator<Item = &(FilePart, Stamp)> {
        iter::successors(self.0.as_deref(), |link| link.earlier.0.as_deref()).map(|link| &link.file)
    }
}

/// Gives the earliest file first.
impl<'a> IntoIterator for &'a FileParts {
    type Item = &'a (FilePart, Stamp);
    type IntoIter = iter::Rev<vec::IntoIter<Self::Item>>;

    fn into_iter(self) -> Self::IntoIter {
        Vec::from_iter(self.latest_first()).into_iter().rev()
    }
}

impl fmt::Debug for FileParts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}

/// Frees the links in a loop, since a long list would overflow the stack.
impl Drop for FileParts {
    fn drop(&mut self) {
        while let Some(mut link) = self.0.take().and_then(Arc::into_inner) {
            self.0 = link.earlier.0.take();
        }
    }
}
