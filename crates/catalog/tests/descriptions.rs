//! What the compiler cannot check about the descriptions.

use catalog::{Aim, Metric, Strategy};

#[test]
fn no_strategy_hides_another() {
    for (at, strategy) in Strategy::ALL.iter().enumerate() {
        assert!(!Strategy::ALL[..at].contains(strategy), "{strategy:?}");
        let shouted = strategy.name.to_uppercase();
        assert_eq!(Strategy::find(&shouted), Some(*strategy));
        assert_eq!(Strategy::of_stored(strategy.name), Some(*strategy));
        assert_eq!(Strategy::of_stored(&shouted), None);
    }
}

/// Reports look a metric up by its name alone.
#[test]
fn metrics_of_one_name_differ_only_in_source_and_jitter() {
    for (at, metric) in Metric::ALL.iter().enumerate() {
        assert!(!Metric::ALL[..at].contains(metric), "{metric:?}");
        assert_eq!(Metric::find(metric.name, metric.source), Some(*metric));
        let first = Metric {
            source: metric.source,
            jitter: metric.jitter,
            ..Metric::named(metric.name).unwrap()
        };
        assert_eq!(format!("{first:?}"), format!("{metric:?}"));
    }
}

#[test]
fn each_aim_asks_its_most_direct_metric_first() {
    let expected: [&[&str]; 4] = [
        &["wall_cold", "faults_major", "startup_area"],
        &["resident_code", "faults_minor"],
        &["wall_warm", "cycles", "itlb_misses", "itlb_walks"],
        &["text_gzip", "text_zstd"],
    ];
    assert_eq!(Aim::ALL.map(Aim::metrics), expected);
}

#[test]
fn a_made_up_name_leads_back_to_a_description() {
    let stale = Strategy::stale_name("5.4@rc");
    assert_eq!(stale, "from-5.4@rc");
    let described = Strategy::of_stored(&stale).unwrap();
    assert_eq!(described.reads, Strategy::JOINT.reads);

    let variant = Strategy::of_stored("lld-bp-startup@both").unwrap();
    assert_eq!(variant.maker, Strategy::LLD_BP_STARTUP.maker);
    assert!(!Strategy::of_stored("random@2").unwrap().is_control);
    assert_eq!(Strategy::of_stored("lld-22"), None);
}
