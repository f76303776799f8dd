//! SSH signatures, as `ssh-keygen -Y sign` makes them.

use anyhow::{Context, Result, bail, ensure};
use ssh_key::public::KeyData;
use ssh_key::{Algorithm, HashAlg, LineEnding, PrivateKey, PublicKey, SshSig};

const MIN_RSA_BITS: u32 = 2048;

/// What a signature is for. One made for a purpose is worthless for the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Namespace {
    /// A person's statement.
    Countersign,
    /// A commit on the log.
    Git,
}

/// A signature that has been checked against its message. Whose key it is remains to be asked.
pub struct Signature(PublicKey);

impl Signature {
    /// Checks an armored signature. A weak key, or a hardware key that was not touched, is refused.
    pub fn verify(armored: &str, namespace: Namespace, message: &[u8]) -> Result<Self> {
        let signature = SshSig::from_pem(armored.trim()).context("the signature is damaged")?;
        let key = PublicKey::from(signature.public_key().clone());
        if let Some(weakness) = weakness(&key) {
            bail!(weakness);
        }
        let made_for = signature.namespace();
        ensure!(
            made_for == <&str>::from(namespace),
            "the signature was not made with `-n {namespace}`"
        );
        ensure!(
            key.verify(made_for, message, &signature).is_ok(),
            "the signature does not match the text"
        );
        if matches!(
            key.algorithm(),
            Algorithm::SkEd25519 | Algorithm::SkEcdsaSha2NistP256
        ) {
            // A hardware key's signature ends with a byte of flags and a four-byte counter.
            let flags = signature.signature_bytes().iter().rev().nth(4);
            ensure!(
                flags.is_some_and(|flags| flags & 1 == 1),
                "the hardware key was not touched"
            );
        }
        Ok(Self(key))
    }

    /// The key that signed.
    pub fn key(&self) -> &PublicKey {
        &self.0
    }

    /// The key's fingerprint, as `ssh-keygen -l` shows it.
    pub fn fingerprint(&self) -> String {
        self.0.fingerprint(HashAlg::Sha256).to_string()
    }
}

/// Why a key is not good enough to sign decisions, if it is not.
pub fn weakness(key: &PublicKey) -> Option<String> {
    match key.key_data() {
        KeyData::Rsa(rsa) if rsa.key_size() < MIN_RSA_BITS => Some(format!(
            "an RSA key needs at least {MIN_RSA_BITS} bits, and this one has {}",
            rsa.key_size()
        )),
        KeyData::Rsa(_)
        | KeyData::Ed25519(_)
        | KeyData::Ecdsa(_)
        | KeyData::SkEd25519(_)
        | KeyData::SkEcdsaSha2NistP256(_) => None,
        _ => Some("use an Ed25519, ECDSA or RSA key".into()),
    }
}

/// The service's private key, which signs the log.
pub struct LogKey(PrivateKey);

impl LogKey {
    /// Reads an OpenSSH private key that has no passphrase.
    pub fn parse(openssh: &str) -> Result<Self> {
        let key = PrivateKey::from_openssh(openssh.trim()).context("not an OpenSSH private key")?;
        ensure!(
            !key.is_encrypted(),
            "the log key must have no passphrase, since the service signs unattended"
        );
        Ok(Self(key))
    }

    /// The half that `allowed_signers` lists.
    pub fn public(&self) -> &PublicKey {
        self.0.public_key()
    }

    /// An armored signature of `message`.
    pub fn sign(&self, namespace: Namespace, message: &[u8]) -> Result<String> {
        let signature = self.0.sign(namespace.into(), HashAlg::Sha512, message)?;
        Ok(signature.to_pem(LineEnding::LF)?)
    }
}
