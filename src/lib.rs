pub mod approval;
pub mod crypto;
pub mod engine;
pub mod models;
pub mod profile;
pub mod record;
pub mod review;
pub mod rules;
