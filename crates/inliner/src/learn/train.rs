//! Policy iteration over a corpus.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::boost;
use super::samples::{self, Habit, Sample};
use crate::columns::Inputs;
use crate::question::Question;
use crate::sharing::{Sharing, shared_functions};
use crate::workshop::digest;
use crate::{Error, Model, Module, Workshop};

/// How to train. The same settings and modules give the same model at any thread count.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Training {
    /// Picks the experiments, and the samples that each tree sees.
    pub seed: u64,
    /// The first round experiments around LLVM's heuristic, and each later one around the
    /// policy learnt so far.
    pub rounds: usize,
    /// The most compiles with experiments, for each module in each round.
    pub trials: usize,
}

impl Default for Training {
    fn default() -> Self {
        Self {
            seed: 0,
            rounds: 1,
            trials: 5,
        }
    }
}

/// Measured decisions, from which a model with any [`Inputs`] can be fitted.
pub struct Measurements {
    /// By module.
    pub(crate) samples: Vec<Vec<Sample>>,
    seed: u64,
}

impl Measurements {
    /// How many decisions were measured.
    pub fn decisions(&self) -> usize {
        self.samples.iter().map(Vec::len).sum()
    }

    /// The policy that these measurements teach.
    pub fn fit(&self, inputs: Inputs) -> Model {
        let samples: Vec<_> = self.samples.iter().flatten().collect();
        boost::fit(&samples, inputs, self.seed)
    }
}

/// Measures what inlining does in `programs`, each a list of modules that are linked together.
pub fn measure_decisions(
    programs: &[Vec<Module>],
    training: &Training,
    workshop: &Workshop,
) -> Result<Measurements, Error> {
    let modules = survey(programs, workshop)?;
    let mut measured = Measurements {
        samples: vec![Vec::new(); modules.len()],
        seed: training.seed,
    };
    for round in 0..training.rounds {
        let title = format!("Round {} of {}", round + 1, training.rounds);
        workshop.watcher.begin(&title, modules.len());
        let model = (round > 0).then(|| measured.fit(Inputs::All));
        let habit: &dyn Habit = model.as_ref().map_or(&Heuristic, |model| model);
        let habit_digest = digest(model.as_ref().map(Model::to_json));
        let collect = |(module, sharing): &(&Module, Sharing)| {
            let seed = digest((training.seed, round, module.file_name()));
            let key = (module.digest, sharing, habit_digest, seed, training.trials);
            workshop.remember(("samples", key), || {
                let random = &mut ChaCha8Rng::seed_from_u64(seed);
                samples::collect(module, sharing, habit, training.trials, random, workshop)
            })
        };
        let fresh = workshop.for_each(&modules, |it| it.0, collect)?;
        for (samples, fresh) in measured.samples.iter_mut().zip(fresh) {
            samples.extend(fresh);
        }
        if measured.decisions() == 0 {
            return Err(Error::NoCalls);
        }
    }
    Ok(measured)
}

/// Finds the inline functions that each module shares, by a compile that inlines none.
fn survey<'a>(
    programs: &'a [Vec<Module>],
    workshop: &Workshop,
) -> Result<Vec<(&'a Module, Sharing)>, Error> {
    let modules: Vec<_> = programs.iter().flatten().collect();
    let title = "Finding what the modules share";
    workshop.watcher.begin(title, modules.len());
    let shared_in = |module: &&Module| {
        workshop.remember(("shared", module.digest), || {
            Ok(shared_functions(&module.observe(|_, _, _| false)?))
        })
    };
    let mut shared = workshop.for_each(&modules, |it| it, shared_in)?.into_iter();
    let sharing = programs.iter().flat_map(|program| {
        Sharing::among(&shared.by_ref().take(program.len()).collect::<Vec<_>>())
    });
    Ok(modules.iter().copied().zip(sharing).collect())
}

/// Nearly what LLVM does at `-Oz`.
struct Heuristic;

impl Habit for Heuristic {
    fn should_inline(&self, question: &Question) -> bool {
        question.get("cost_estimate") < 5
    }

    fn doubt(&self, question: &Question) -> f64 {
        // The fewer users a callee has, the more of a large cost its removal may repay.
        let (cost, users) = (question.plain_cost(), question.get("callee_users"));
        let distance = match cost < 0 {
            true => cost as f64 / 15.0,
            false => (cost * (users - 1).clamp(0, 4)) as f64 / 200.0,
        };
        1.0 / (1.0 + distance * distance)
    }
}

impl Habit for Model {
    fn should_inline(&self, question: &Question) -> bool {
        Model::should_inline(self, question)
    }

    fn doubt(&self, question: &Question) -> f64 {
        1.0 / (1.0 + self.odds(question).powi(2))
    }
}
