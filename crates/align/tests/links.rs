//! Symmetrisation, and links as text.

use tolmach_align::{Alignment, LinksError, Symmetrization, format_links};
use tolmach_corpus::Bitext;

fn parse(lines: &[&str]) -> Result<Alignment, LinksError> {
    let sentences = ["a b c d e f g h"; 2];
    Alignment::parse(lines, &Bitext::from_tokens(&sentences, &sentences).unwrap())
}

#[test]
fn each_symmetrisation_takes_its_links() {
    // 1-2 and then 2-3 grow from 1-1. 0-1 joins two linked words. 6-6 stands alone between two
    // unlinked words, and 0-7 has only one.
    let both = parse(&["0-0 1-1 1-2 6-6 0-7", "0-0 0-1 1-1 2-3"]).unwrap();
    for (how, expected) in [
        (Symmetrization::Forward, "0-0 0-7 1-1 1-2 6-6"),
        (Symmetrization::Reverse, "0-0 0-1 1-1 2-3"),
        (Symmetrization::Intersection, "0-0 1-1"),
        (Symmetrization::Union, "0-0 0-1 0-7 1-1 1-2 2-3 6-6"),
        (Symmetrization::GrowDiag, "0-0 1-1 1-2 2-3"),
        (Symmetrization::GrowDiagFinalAnd, "0-0 1-1 1-2 2-3 6-6"),
    ] {
        assert_eq!(format_links(&how.combine(both.links(0), both.links(1))), expected, "{how:?}");
    }
}

#[test]
fn bad_links_name_their_line() {
    assert!(matches!(parse(&["0-0", "1:1"]), Err(LinksError::Malformed { line: 2, .. })));
    assert!(matches!(parse(&["", "0-8"]), Err(LinksError::Outside { line: 2, .. })));
    assert!(matches!(parse(&["0-0"]), Err(LinksError::Unequal { lines: 1, pairs: 2 })));
}
