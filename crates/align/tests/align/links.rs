//! Symmetrisation, and links as text.

use tolmach_align::{
    Agreement, Alignment, GoldLinks, LinksError, Symmetrization, format_links, parse_beads,
};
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

#[test]
fn the_error_rate_is_that_of_och_and_ney() {
    let (gold, proposed) = (
        GoldLinks::parse("0-0 1-1 2-2 2?3 3p3", 1).unwrap(),
        GoldLinks::parse("0-0 1-1 2-3 0-3 3-0", 1).unwrap(),
    );
    let mut agreement = Agreement::default();
    agreement.add(&proposed.possible, &gold.sure, &gold.possible);
    assert_eq!(
        [agreement.precision(), agreement.recall(), agreement.error_rate()],
        [0.6, 2.0 / 3.0, 1.0 - 5.0 / 8.0]
    );
    assert!(GoldLinks::parse("0-0 1_1", 7).unwrap_err().to_string().starts_with("line 7"));
}

#[test]
fn only_beads_with_two_sides_count() {
    let beads = parse_beads(&["[1, 0]:[0]:0.5", "[]:[1]", "", "[2]:[2]\t0.9"]).unwrap();
    assert_eq!(beads, parse_beads(&["[0,1]:[0]", "[2]:[2]"]).unwrap());
    assert_eq!(beads.len(), 2);
    assert!(parse_beads(&["[0]:[0]", "[1]-[1]"]).unwrap_err().to_string().starts_with("line 2"));
}
