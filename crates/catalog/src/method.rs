//! What tables compare besides layouts. Their rows name it in the column `strategy`.

use crate::Colour;

/// A method that has the same colour on every table's page.
#[derive(Clone, Copy, Debug)]
pub struct Method {
    /// The spelling in `results.csv`.
    pub name: &'static str,
    /// Its colour in charts.
    pub colour: Colour,
}

catalogue! { Method:
    /// Our implementation of the table's algorithm.
    OURS = Method { name: "ours", colour: Colour::BLUE };
    /// LLVM's implementation of it.
    LLVM = Method { name: "llvm", colour: Colour::VERMILION };
    /// The simple greedy method that the algorithm should beat.
    GREEDY = Method { name: "greedy", colour: Colour::OLIVE };
}
