//! Where each format has its text.

pub mod docx;
pub mod html;
pub mod markdown;
pub mod message;
pub mod po;
pub mod srt;
pub mod table;
pub mod text;
pub mod tmx;
pub mod xliff;

/// The language of a tag such as `EN-us` or `pt_BR`.
fn language(tag: &str) -> Option<tolmach_corpus::Language> {
    tag.trim().split('@').next()?.replace('_', "-").parse().ok()
}
