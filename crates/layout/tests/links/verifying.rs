use layout::{Format, Reason, Verification};

use crate::project::{Project, can_test};

fn list(numbers: impl IntoIterator<Item = usize>) -> String {
    numbers
        .into_iter()
        .map(|number| format!("f{number}\n"))
        .collect()
}

fn misses(verification: &Verification) -> Vec<(&str, Reason)> {
    verification
        .misses
        .iter()
        .map(|miss| (miss.name.as_str(), miss.reason))
        .collect()
}

#[test]
fn a_link_that_ignored_the_order_scores_low() {
    let project = Project::numbered(100);
    let orders = [
        list((0..100).step_by(2)),
        list((0..100).filter(|number| number % 10 < 4)),
        list((0..100).rev()),
        list((0..100).map(|number| number * 37 % 100)),
        list([50, 70]),
        list([50]),
    ];
    let linkers = [Format::Lld, Format::Gold, Format::GnuLd]
        .into_iter()
        .filter(|&format| can_test(format));
    let unordered: Vec<_> = linkers.map(|format| project.link(format, "a.o")).collect();
    let otherwise_ordered = project.link_in_order(
        Format::Lld,
        "a.o",
        &list((0..100).map(|number| number * 13 % 100)),
    );
    for order in &orders {
        for binary in &unordered {
            let verification = project.verify(binary, order);
            assert!(verification.share() <= 0.1, "{order}{verification:?}");
            assert!(
                verification
                    .misses
                    .iter()
                    .all(|miss| miss.reason == Reason::NotMoved)
            );
        }
        assert!(
            project.verify(&otherwise_ordered, order).share() <= 0.1,
            "{order}"
        );
        assert_eq!(
            project
                .verify(&project.link_in_order(Format::Lld, "a.o", order), order)
                .share(),
            1.0
        );
    }
    assert_eq!(layout::verify(&unordered[0], &[]).share(), 0.0);
}

#[test]
fn a_subset_of_another_order_is_not_packed() {
    let project = Project::numbered(100);
    let shuffled = || (0..100).map(|number| number * 37 % 100);
    let binary = project.link_in_order(Format::Lld, "a.o", &list(shuffled()));
    assert_eq!(
        project
            .verify(&binary, &list(shuffled().step_by(2)))
            .applied,
        0
    );
}

#[test]
fn one_misplaced_function_is_one_miss() {
    let project = Project::numbered(10);
    let binary = project.link_in_order(Format::Lld, "a.o", &list([9, 7, 5, 3, 1, 8, 6]));
    let verification = project.verify(&binary, &list([9, 7, 3, 1, 8, 6, 5, 9]));
    assert_eq!(misses(&verification), [("f5", Reason::NotMoved)]);
    assert_eq!((verification.listed, verification.applied), (7, 6));
}

#[test]
fn each_cause_of_a_miss_is_named() {
    let own = r#"
        int same1(int x) { return x * 77; }
        int same2(int x) { return x * 77; }
        int run(void) __asm__("_ZN3app3run17h1111111111111111E");
        int run(void) { return 1234; }
        __attribute__((section("elsewhere"))) int apart(void) { return 5; }"#;
    let shared = |prefix: &str| {
        let function = |n| format!("int {prefix}{n}(int x) {{ return x * {n}1 + '{prefix}'; }}\n");
        (1..4).map(function).collect::<String>()
    };
    let project = Project::numbered(8);
    project.write("own.c", own);
    project.write("s.c", shared("s"));
    project.write("t.c", shared("t"));
    project.run("gcc -ffunction-sections -c own.c");
    project.run("gcc -c s.c t.c");
    let order = "f7 f6 same1 f5 inlined _ZN3app3run17h2222222222222222E same2 f4 t3 f3 apart s1 s2 f2 f1 f0 s3".replace(' ', "\n");
    let binary = project.link_in_order(Format::Lld, "a.o own.o s.o t.o -Wl,--icf=all", &order);
    assert_eq!(
        misses(&project.verify(&binary, &order)),
        [
            ("inlined", Reason::Gone),
            ("_ZN3app3run17h2222222222222222E", Reason::Renamed),
            ("same2", Reason::Folded),
            ("t3", Reason::SharesSection),
            ("apart", Reason::OtherSection),
            ("s3", Reason::SharesSection),
        ]
    );
}

#[test]
fn equally_named_statics_are_a_fault_only_if_none_is_in_place() {
    let project = Project::numbered(4);
    project.write(
        "b.c",
        "__attribute__((used)) static int twin(void) { return 1; }",
    );
    project.run("gcc -ffunction-sections -c b.c -o own.o");
    project.run("gcc -c b.c -o plain.o");
    let order = ".text.f3\n.text.twin\n.text.f2\n.text.f1\n.text*\n";
    let moved = project.link_in_order(Format::Gold, "a.o own.o own.o", order);
    assert_eq!(misses(&project.verify(&moved, order)), []);
    let stayed = project.link_in_order(Format::Gold, "a.o plain.o plain.o", order);
    assert_eq!(
        misses(&project.verify(&stayed, order)),
        [("twin", Reason::Ambiguous)]
    );
}

#[test]
fn a_large_shared_section_costs_only_its_own_function() {
    let project = Project::numbered(6);
    project.write(
        "big.c",
        (0..50)
            .map(|n| format!("int g{n}(void) {{ return {n}; }}\n"))
            .collect::<String>(),
    );
    project.run("gcc -c big.c");
    let order = "f5\nf4\nf3\ng20\nf2\nf1\nf0\n";
    let binary = project.link_in_order(Format::Lld, "a.o big.o", order);
    assert_eq!(
        misses(&project.verify(&binary, order)),
        [("g20", Reason::SharesSection)]
    );
}
