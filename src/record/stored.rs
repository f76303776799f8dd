//! How a stored type is tied to the type that the code works with.
//!
//! Each format version declares its own structs with these macros. The conversions name every
//! field and variant, so a change to a working type stops the build here instead of changing what
//! the log holds.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::approval::Team;
use crate::crypto::Digest;
use crate::rules::Tier;

/// The stored form of a `T`.
pub(super) trait Stored<T> {
    fn store(value: &T) -> Self;
    fn load(self) -> T;
}

/// Values whose spelling `docs/formats.md` fixes.
macro_rules! scalars {
    ($($scalar:ty),*) => {$(
        impl Stored<$scalar> for $scalar {
            fn store(value: &Self) -> Self {
                value.clone()
            }

            fn load(self) -> Self {
                self
            }
        }
    )*};
}
scalars!(bool, u32, u64, f64, String, Timestamp, Digest, Team, Tier);

impl<T, S: Stored<T>> Stored<Option<T>> for Option<S> {
    fn store(value: &Option<T>) -> Self {
        value.as_ref().map(S::store)
    }

    fn load(self) -> Option<T> {
        self.map(S::load)
    }
}

impl<T, S: Stored<T>> Stored<Box<T>> for Box<S> {
    fn store(value: &Box<T>) -> Self {
        Box::new(S::store(value))
    }

    fn load(self) -> Box<T> {
        Box::new(S::load(*self))
    }
}

impl<T, S: Stored<T>> Stored<Vec<T>> for Vec<S> {
    fn store(value: &Vec<T>) -> Self {
        value.iter().map(S::store).collect()
    }

    fn load(self) -> Vec<T> {
        self.into_iter().map(S::load).collect()
    }
}

impl<T: Ord, S: Stored<T>> Stored<BTreeSet<T>> for Vec<S> {
    fn store(value: &BTreeSet<T>) -> Self {
        value.iter().map(S::store).collect()
    }

    fn load(self) -> BTreeSet<T> {
        self.into_iter().map(S::load).collect()
    }
}

impl<K: Ord + Clone, T, S: Stored<T>> Stored<BTreeMap<K, T>> for BTreeMap<K, S> {
    fn store(value: &BTreeMap<K, T>) -> Self {
        value
            .iter()
            .map(|(key, each)| (key.clone(), S::store(each)))
            .collect()
    }

    fn load(self) -> BTreeMap<K, T> {
        self.into_iter()
            .map(|(key, each)| (key, each.load()))
            .collect()
    }
}

impl<A, B, SA: Stored<A>, SB: Stored<B>> Stored<(A, B)> for (SA, SB) {
    fn store(value: &(A, B)) -> Self {
        (SA::store(&value.0), SB::store(&value.1))
    }

    fn load(self) -> (A, B) {
        (self.0.load(), self.1.load())
    }
}

/// A record's `version`, which must be `N`. It comes first, so another version is told at once.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "u32", try_from = "u32")]
pub(super) struct Version<const N: u32>;

impl<const N: u32> From<Version<N>> for u32 {
    fn from(_: Version<N>) -> Self {
        N
    }
}

impl<const N: u32> TryFrom<u32> for Version<N> {
    type Error = &'static str;

    fn try_from(version: u32) -> Result<Self, Self::Error> {
        if version == N {
            Ok(Self)
        } else {
            Err("another version")
        }
    }
}

impl<const N: u32> Stored<u32> for Version<N> {
    fn store(_: &u32) -> Self {
        Self
    }

    fn load(self) -> u32 {
        N
    }
}

/// Declares structs as `Stored for Working { fields }`. After `lacks` come the working type's
/// fields that are not stored, which load as their defaults. An unknown field is an error, since
/// it may be a newer release's condition.
macro_rules! stored_structs {
    ($($name:ident for $working:path {
        $($(#[$attribute:meta])* $field:ident: $kind:ty),* $(,)?
    } $(lacks [$($lacking:ident),*])?;)*) => {$(
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(in crate::record) struct $name {
            $($(#[$attribute])* pub $field: $kind),*
        }

        impl Stored<$working> for $name {
            fn store(value: &$working) -> Self {
                Self { $($field: Stored::store(&value.$field)),* }
            }

            fn load(self) -> $working {
                $working { $($field: self.$field.load(),)* $($($lacking: Default::default()),*)? }
            }
        }
    )*};
}

/// Declares enums as `Stored for Working { variants }`. A variant may hold one value, or fields.
macro_rules! stored_enums {
    ($($(#[$attribute:meta])* $name:ident for $working:ty {
        $($variant:ident
            $(($value:ident: $kind:ty))?
            $({ $($field:ident: $field_kind:ty),* $(,)? })?
        ),* $(,)?
    };)*) => {$(
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        $(#[$attribute])*
        pub(in crate::record) enum $name {
            $($variant $(($kind))? $({ $($field: $field_kind),* })?),*
        }

        impl Stored<$working> for $name {
            fn store(value: &$working) -> Self {
                type Working = $working;
                match value {
                    $(Working::$variant $(($value))? $({ $($field),* })? => Self::$variant
                        $((Stored::store($value)))?
                        $({ $($field: Stored::store($field)),* })?
                    ),*
                }
            }

            fn load(self) -> $working {
                type Working = $working;
                match self {
                    $(Self::$variant $(($value))? $({ $($field),* })? => Working::$variant
                        $(($value.load()))?
                        $({ $($field: $field.load()),* })?
                    ),*
                }
            }
        }
    )*};
}

pub(super) use {stored_enums, stored_structs};
