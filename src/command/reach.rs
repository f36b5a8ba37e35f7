//! The keys that a command may use beyond those that its arguments name.

use super::{Error, Result};
use crate::acl::{Access, Selector};

/// The default has no bounds.
#[derive(Default)]
pub struct Reach<'a>(Option<Box<Bounds<'a>>>);

struct Bounds<'a> {
    /// Those of the user's selectors that permit the request as it is spelt.
    admitting: Vec<&'a Selector>,
    all: &'a [Selector],
}

impl<'a> Reach<'a> {
    pub fn within(admitting: Vec<&'a Selector>, all: &'a [Selector]) -> Self {
        Self(Some(Box::new(Bounds { admitting, all })))
    }

    #[inline]
    fn any(&self, test: impl Fn(&Selector) -> bool) -> bool {
        self.0.as_ref().is_none_or(|bounds| bounds.admitting.iter().any(|it| test(it)))
    }

    /// It goes by the name alone, so a refusal doesn't tell whether the key exists.
    #[inline]
    pub fn require(&self, key: &[u8], access: Access) -> Result {
        match self.any(|selector| selector.permits_key(key, access)) {
            true => Ok(()),
            false => Err(Error::ForbiddenKey(key.into())),
        }
    }

    pub fn reads_everything(&self) -> bool {
        self.any(|selector| selector.covers(b"*", Access::READ))
    }

    /// Whether the user may learn that this key exists.
    #[inline]
    pub fn shows(&self, key: &[u8]) -> bool {
        let has = |selector: &Selector| selector.permits_key(key, Access::empty());
        self.0.as_ref().is_none_or(|bounds| bounds.all.iter().any(has))
    }
}
