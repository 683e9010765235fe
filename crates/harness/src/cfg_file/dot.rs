//! The graph in Graphviz's language, shaded by how often each part runs.

use super::CfgFile;

/// The lighter steps of ColorBrewer's `oranges9`, on which black text is legible.
const SHADES: f64 = 6.0;
const WIDEST_EDGE: f64 = 4.0;

impl CfgFile {
    /// `block` and `edge` give each one's count, which sets its shade or width, and its text.
    pub(crate) fn dot(
        &self,
        block: impl Fn(usize) -> (f64, String),
        edge: impl Fn(usize) -> (f64, String),
    ) -> String {
        let blocks: Vec<_> = (0..self.graph.blocks()).map(block).collect();
        let hottest = blocks
            .iter()
            .map(|block| block.0)
            .fold(f64::MIN_POSITIVE, f64::max);
        let heat = |count: f64| (count.ln_1p() / hottest.ln_1p()).clamp(0.0, 1.0);
        let mut dot = String::from(
            "digraph cfg {\n  \
             node [shape=box, style=filled, colorscheme=oranges9, fontname=Helvetica];\n  \
             edge [fontname=Helvetica];\n",
        );
        for (index, (count, text)) in blocks.iter().enumerate() {
            let name = self.names[index]
                .as_deref()
                .map_or(format!("block {index}"), escape);
            let shade = 1.0 + (heat(*count) * (SHADES - 1.0)).round();
            let text = text.lines().map(escape).collect::<Vec<_>>().join("\\n");
            dot += &format!("  {index} [label=\"{name}\\n{text}\", fillcolor={shade}];\n");
        }
        for index in 0..self.graph.edges() {
            let (count, text) = edge(index);
            dot += &format!(
                "  {} -> {} [label=\" {}\", penwidth={:.1}{}];\n",
                self.graph.source(index),
                self.graph.target(index),
                escape(&text),
                1.0 + heat(count) * (WIDEST_EDGE - 1.0),
                if count == 0.0 { ", style=dashed" } else { "" },
            );
        }
        dot + "}\n"
    }
}

/// Graphviz expands HTML entities even in quoted labels.
fn escape(text: &str) -> String {
    host::text::printable(text)
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
}
