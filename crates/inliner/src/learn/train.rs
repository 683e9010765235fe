//! Policy iteration over a corpus.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::census::Census;
use super::experiments::{self, Habit};
use super::fit;
use super::sample::Sample;
use crate::columns::Inputs;
use crate::question::Question;
use crate::workshop::digest;
use crate::{Error, Model, Module, Workshop};

/// How to train. The same settings and modules give the same model at any thread count.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Training {
    /// Picks the experiments, and the samples that each tree sees.
    pub seed: u64,
    /// The first round experiments around a rule of thumb, and each later one around the
    /// policy learnt so far.
    pub rounds: usize,
    /// The most compiles with experiments, for each module in each round.
    pub trials: usize,
}

impl Default for Training {
    fn default() -> Self {
        Self {
            seed: 0,
            rounds: 2,
            trials: 4,
        }
    }
}

/// Measured decisions, from which a model with any [`Inputs`] can be fitted.
pub struct Measurements {
    samples: Vec<Sample>,
    seed: u64,
}

impl Measurements {
    /// How many decisions were measured.
    pub fn decisions(&self) -> usize {
        self.samples.len()
    }

    /// The policy that these measurements teach.
    pub fn fit(&self, inputs: Inputs) -> Model {
        fit::fit(&self.samples, inputs, self.seed)
    }
}

/// Measures what inlining does in `programs`, each a list of modules that are linked together.
pub fn measure_decisions(
    programs: &[Vec<Module>],
    training: &Training,
    workshop: &Workshop,
) -> Result<Measurements, Error> {
    let modules: Vec<_> = programs.iter().flatten().collect();
    let mut measured = Measurements {
        samples: Vec::new(),
        seed: training.seed,
    };
    for round in 0..training.rounds {
        let title = format!("Round {} of {}", round + 1, training.rounds);
        workshop.watcher.begin(&title, modules.len());
        let model = (round > 0).then(|| measured.fit(Inputs::All));
        let habit: &dyn Habit = model.as_ref().map_or(&RuleOfThumb, |model| model);
        let habit_digest = digest(model.as_ref().map(Model::to_json));
        let experiment = |module: &&Module| {
            let seed = digest((training.seed, round, module.file_name()));
            let key = (module.digest, habit_digest, seed, training.trials);
            workshop.remember(("experiments", key), || {
                let random = &mut ChaCha8Rng::seed_from_u64(seed);
                experiments::run(module, habit, training.trials, random, workshop)
            })
        };
        let by_module = workshop.for_each(&modules, |it| it, experiment)?;
        let censuses = programs.iter().flat_map(|program| Census::of(program));
        for (experiments, census) in by_module.into_iter().zip(censuses) {
            let samples = experiments.into_iter().map(|it| Sample::new(it, &census));
            measured.samples.extend(samples);
        }
        if measured.decisions() == 0 {
            return Err(Error::NoCalls);
        }
    }
    Ok(measured)
}

/// For the first round, where it only has to bring the experiments near the border.
struct RuleOfThumb;

impl Habit for RuleOfThumb {
    fn margin(&self, question: &Question) -> f64 {
        let growth = 5.0 + 0.55 * question.plain_cost() as f64;
        let is_shared = |function| question.has_facts() && question.get(function) > 0;
        // The chance that no other module keeps the callee.
        let chance = match (is_shared("callee_is_shared"), is_shared("caller_is_shared")) {
            (false, _) => 1.0,
            (true, true) => 0.85,
            (true, false) => 0.65,
        };
        let freed = chance * question.share_of_callee() * (growth + 24.0).max(4.0);
        (freed - growth) / (12.0 + 0.25 * growth.abs())
    }
}

impl Habit for Model {
    fn margin(&self, question: &Question) -> f64 {
        let estimate = self.estimate(question);
        estimate.saving() / estimate.spread()
    }
}
