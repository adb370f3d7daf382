//! Arrays are the same in memory and spilled, and memory that is given back is used again.

use tolmach_store::{Budget, RowSpool, Rows, Shard, in_order};

#[test]
fn what_does_not_fit_is_spilled_and_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let budget = Budget::new(1_000_000, folder.path()).unwrap();
    let first = budget.tabulate(200_000, |i| i as u32).unwrap();
    assert_eq!(budget.spilled(), 0);
    let second = budget.tabulate(200_000, |i| i as u32).unwrap();
    assert_eq!(budget.spilled(), 800_000);
    assert!(first[..] == second[..] && second[199_999] == 199_999);
    #[cfg(unix)]
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);

    drop(first);
    assert!(budget.zeroed::<u32>(250_000).unwrap().iter().all(|&item| item == 0));
    assert_eq!(budget.spilled(), 800_000);
}

#[test]
fn a_spool_keeps_its_order_across_a_spill() {
    let folder = tempfile::tempdir().unwrap();
    let row = |i: usize| (0..i as u32 % 7).map(move |k| k * i as u32);
    let expected = Rows::new((0..50_000).map(row));
    for (bytes, spills) in [(0, true), (400_000, true), (10_000_000, false)] {
        let budget = Budget::new(bytes, folder.path()).unwrap();
        let mut spool = RowSpool::new(&budget);
        let job = |job: usize| Rows::new((job * 100..(job + 1) * 100).map(row));
        in_order(0..500, job, |rows| spool.push(&rows)).unwrap();
        assert!(spool.finish().unwrap().iter().eq(expected.iter()));
        assert_eq!(budget.spilled() > 0, spills);
        // All its memory has come back.
        let spilled = budget.spilled();
        budget.zeroed::<u8>(bytes).unwrap();
        assert_eq!(budget.spilled(), spilled);
    }
}

#[test]
fn a_missing_folder_is_found_at_once() {
    let message = Budget::new(0, "no such folder".as_ref()).unwrap_err().to_string();
    assert!(message.contains("no such folder"), "{message}");
}

#[test]
fn shards_share_out_every_number_once() {
    for (total, count) in [(0, 3), (2, 5), (100, 7)] {
        assert!((0..count).flat_map(|index| Shard { index, count }.of(total)).eq(0..total));
    }
}
