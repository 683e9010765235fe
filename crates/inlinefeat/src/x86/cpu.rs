//! What a function's attributes say of the processor.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::llvm::{Attribute, AttributeId, Attributes, Float, Function, Position, Shape, Type};

/// Each level has all that the ones before it have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Sse2,
    Sse3,
    Avx,
    Avx2,
    Avx512,
}

const FEATURES: [(&str, Level); 8] = [
    ("sse3", Level::Sse3),
    ("ssse3", Level::Sse3),
    ("sse4.1", Level::Sse3),
    ("sse4.2", Level::Sse3),
    ("avx", Level::Avx),
    ("fma", Level::Avx),
    ("avx2", Level::Avx2),
    ("avx512f", Level::Avx512),
];

/// By the start of their names. clang lists a processor's features as well; rustc does not.
const PROCESSORS: [(&str, Level); 4] = [
    (
        "x86-64-v4 skylake-avx512 skx cascadelake cooperlake cannonlake icelake tigerlake rocketlake \
         sapphirerapids emeraldrapids graniterapids diamondrapids knl knm znver4 znver5",
        Level::Avx512,
    ),
    (
        "x86-64-v3 haswell core-avx2 broadwell skylake alderlake raptorlake meteorlake arrowlake lunarlake \
         pantherlake gracemont sierraforest grandridge clearwaterforest bdver4 znver",
        Level::Avx2,
    ),
    (
        "sandybridge ivybridge corei7-avx core-avx-i btver2 bdver",
        Level::Avx,
    ),
    (
        "x86-64-v2 nocona core2 penryn nehalem corei7 westmere atom bonnell silvermont slm goldmont tremont \
         amdfam10 barcelona btver1",
        Level::Sse3,
    ),
];

/// The processors with AVX-512 that do not prefer to leave half of each register unused.
const PREFER_512_BITS: [&str; 4] = ["knl", "knm", "znver4", "znver5"];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cpu {
    pub(super) level: Level,
    pub(super) vector_bits: u32,
    has_soft_float: bool,
    pub(super) allows_jump_tables: bool,
    pub(super) optimises_for_size: bool,
}

/// The functions of a module have few distinct sets of attributes, so each is read once.
#[derive(Default)]
pub(crate) struct Cpus<'m>(FxHashMap<SmallVec<[AttributeId<'m>; 16]>, Cpu>);

impl<'m> Cpus<'m> {
    pub(crate) fn of(&mut self, function: Function<'m>) -> Cpu {
        let attributes = function.attributes(Position::Function);
        *self
            .0
            .entry(attributes.ids())
            .or_insert_with(|| Cpu::read(attributes))
    }
}

impl Cpu {
    fn read(attributes: Attributes) -> Self {
        let processor = attributes.text("target-cpu").unwrap_or("x86-64");
        let is_among = |names: &str| {
            processor != "x86-64" && names.split(' ').any(|name| processor.starts_with(name))
        };
        let named = PROCESSORS.iter().find(|(names, _)| is_among(names));
        let mut cpu = Self {
            level: named.map_or(Level::Sse2, |&(_, level)| level),
            vector_bits: 128,
            has_soft_float: attributes.text("use-soft-float") == Some("true"),
            allows_jump_tables: attributes.text("no-jump-tables") != Some("true"),
            optimises_for_size: attributes.has(Attribute::OptSize)
                || attributes.has(Attribute::MinSize),
        };
        for feature in attributes.text("target-features").unwrap_or("").split(',') {
            cpu.apply(feature);
        }

        let width = |key| {
            attributes
                .text(key)
                .and_then(|bits| bits.parse::<u32>().ok())
        };
        let prefers_512 = || match width("prefer-vector-width") {
            Some(bits) => bits >= 512,
            None => {
                let tuned = attributes.text("tune-cpu").unwrap_or(processor);
                PREFER_512_BITS.contains(&tuned)
                    || named.is_none_or(|&(_, level)| level < Level::Avx512)
                    || tuned == "generic"
            }
        };
        cpu.vector_bits = match cpu.level {
            Level::Sse2 | Level::Sse3 => 128,
            Level::Avx512
                if prefers_512()
                    || width("min-legal-vector-width").is_none_or(|bits| bits > 256) =>
            {
                512
            }
            _ => 256,
        };
        cpu
    }

    fn apply(&mut self, feature: &str) {
        let level = |name| {
            FEATURES
                .iter()
                .find(|&&(known, _)| known == name)
                .map(|&(_, level)| level)
        };
        match feature.split_at_checked(1) {
            Some(("+", "soft-float")) => self.has_soft_float = true,
            Some(("+", "retpoline" | "retpoline-indirect-branches" | "lvi-cfi")) => {
                self.allows_jump_tables = false
            }
            Some(("+", name)) if name.starts_with("avx512") => self.level = Level::Avx512,
            Some(("+", name)) => self.level = self.level.max(level(name).unwrap_or(Level::Sse2)),
            Some(("-", "sse3")) => self.level = Level::Sse2,
            Some(("-", "avx")) => self.level = self.level.min(Level::Sse3),
            Some(("-", "avx2")) => self.level = self.level.min(Level::Avx),
            Some(("-", "avx512f")) => self.level = self.level.min(Level::Avx2),
            _ => {}
        }
    }

    /// Whether floating-point work with a result of this type counts as a library call. It does
    /// for every type that fits no register, even an integer.
    pub(crate) fn is_expensive(&self, result: Type) -> bool {
        match result.shape() {
            Shape::Int(bits) => !matches!(bits, 8 | 16 | 32 | 64),
            Shape::Float(Float::Brain | Float::Quad) => true,
            Shape::Float(_) => self.has_soft_float,
            Shape::Vector { lanes, element } => {
                self.has_soft_float || !self.has_register_for(lanes, element)
            }
            _ => true,
        }
    }
}
