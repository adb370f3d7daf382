//! What a plain `train` chooses.

use serde_json::Value;

use crate::Sandbox;

#[test]
fn the_default_beats_the_plain_model_and_its_scores_add_up() {
    let sandbox = Sandbox::new();
    let [plain, usual] = ["fast", "balanced"].map(|preset| {
        sandbox.stdout(&format!(
            "train train.fr train.en --dev dev.fr dev.en --preset {preset} --out {preset}"
        ));
        sandbox.stdout(&format!("translate {preset} test.fr --out {preset}.en"));
        sandbox
            .stdout(&format!("score {preset}.en --ref test.en --metric bleu -b"))
            .trim()
            .parse::<f64>()
            .unwrap()
    });
    assert!(usual > plain, "{usual} {plain}");
    assert!(
        sandbox.stdout("info balanced").contains("parts: joint\n")
            && !sandbox.stdout("info fast").contains("parts")
    );
    assert!(sandbox.failure("export balanced --out moses", "").contains("--preset fast"));

    let model = tolmach_translator::Model::open(sandbox.path("balanced")).unwrap();
    let lines = sandbox
        .run("translate balanced --json --n-best 20", "Je voudrais une chambre pour deux nuits.\n")
        .0;
    for own in lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let features: tolmach_decode::Features =
            serde_json::from_value(own["features"].clone()).unwrap();
        let unknown =
            own["phrases"].as_array().unwrap().iter().filter(|own| own["unknown"] == true).count();
        let weigh = |(name, weights): (&str, &[f32])| {
            weights.iter().zip(&features[name]).map(|(a, b)| a * b).sum::<f32>()
        };
        let sum = model.weights.groups().map(weigh).sum::<f32>()
            + unknown as f32 * model.search.unknown_penalty;
        assert!(
            features["joint"][2] < 0.0
                && (f64::from(sum) - own["score"].as_f64().unwrap()).abs() < 1e-3,
            "{own}"
        );
    }
}

#[test]
fn a_source_that_runs_the_other_way_is_reordered() {
    let sandbox = Sandbox::new();
    let backwards = |line: &str| Vec::from_iter(line.split(' ').rev()).join(" ") + "\n";
    sandbox.write("back.en", String::from_iter(sandbox.read("train.en").lines().map(backwards)));
    sandbox.stdout("train train.fr back.en --without joint --rounds 1 --out m");
    assert!(sandbox.stdout("info m").contains("parts: reordering\n"));
}
