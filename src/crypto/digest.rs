//! The digest that binds approvals and answers to content.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

/// A SHA-256 digest, written `sha256:` and 64 lower-case hex digits.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Digest([u8; 32]);

impl Digest {
    /// The digest of these bytes.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// The digest of `value` as compact JSON, with its fields in their declared order.
    pub fn of_json(value: &impl Serialize) -> Self {
        Self::of(serde_json::to_vec(value).expect("our own types serialise"))
    }

    /// Enough digits to tell digests apart by eye, or in a file name.
    pub fn short(&self) -> String {
        hex::encode(&self.0[..8])
    }

    /// The first eight bytes, to seed a shuffle that must be repeatable.
    pub fn seed(&self) -> u64 {
        self.0[..8]
            .iter()
            .fold(0, |seed, byte| seed << 8 | u64::from(*byte))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "sha256:{}", hex::encode(self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl FromStr for Digest {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut bytes = [0; 32];
        let digits = text.strip_prefix("sha256:").unwrap_or_default();
        hex::decode_to_slice(digits, &mut bytes).map_err(|_| "not `sha256:` and 64 hex digits")?;
        Ok(Self(bytes))
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        digest.to_string()
    }
}

impl TryFrom<String> for Digest {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The SHA-256 of `abc`, from FIPS 180.
    const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

    #[test]
    fn every_form_of_a_digest_comes_from_its_sha256() {
        let digest = Digest::of("abc");
        assert_eq!(digest.to_string(), format!("sha256:{ABC}"));
        assert_eq!(digest.short(), "ba7816bf8f01cfea");
        assert_eq!(digest.seed(), 0xba78_16bf_8f01_cfea);
    }

    #[test]
    fn only_the_prefix_and_64_hex_digits_parse() {
        for (text, expected) in [
            (format!("sha256:{ABC}"), Some(Digest::of("abc"))),
            (ABC.to_owned(), None),
            (format!("sha512:{ABC}"), None),
            ("sha256:".to_owned(), None),
            (format!("sha256:{}", &ABC[2..]), None),
            (format!("sha256:{ABC}00"), None),
            (format!("sha256:{ABC}\n"), None),
            (format!("sha256:é{}", &ABC[2..]), None),
        ] {
            assert_eq!(text.parse::<Digest>().ok(), expected, "{text:?}");
        }
    }
}
