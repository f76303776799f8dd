//! Digests, SSH signatures, and the list of keys that a registry trusts.

mod digest;
mod signature;
mod signers;

pub use digest::Digest;
pub use signature::{LogKey, Namespace, Signature, weakness};
pub use signers::{AllowedSigners, LOG_PRINCIPAL, is_login, signer_line};
pub use ssh_key::PublicKey;
