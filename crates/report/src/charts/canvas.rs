//! What all charts share: the SVG surface, labels and the layout of rows.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::Error;
use crate::figures::visible;

pub(super) type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// Legible unscaled on a desktop, and still so when a phone shrinks it by a fifth.
pub(super) const WIDTH: i32 = 440;
pub(super) const INK: RGBColor = RGBColor(40, 40, 40);
pub(super) const GRID: RGBColor = RGBColor(228, 228, 228);
/// Room for a strategy's name.
pub(super) const NAME_WIDTH: i32 = 112;
const NAME_CHARS: usize = 16;

pub(super) fn svg(
    width: i32,
    height: i32,
    draw: impl FnOnce(&Canvas) -> Drawn,
) -> Result<String, Error> {
    let mut text = String::new();
    {
        let canvas =
            SVGBackend::with_string(&mut text, (width as u32, height as u32)).into_drawing_area();
        draw(&canvas)
            .and_then(|()| canvas.present())
            .map_err(|cause| Error::Library(cause.to_string()))?;
    }
    // plotters spells out these defaults on every element. Text has its quotes escaped.
    Ok(text
        .replace(" opacity=\"1\"", "")
        .replace(" stroke=\"none\"", ""))
}

pub(super) fn font() -> TextStyle<'static> {
    ("sans-serif", 15).into_font().color(&INK)
}

/// plotters escapes the text for XML.
pub(super) fn label(canvas: &Canvas, text: &str, at: (i32, i32), anchor: HPos) -> Drawn {
    canvas.draw(&Text::new(
        visible(text),
        at,
        font().pos(Pos::new(anchor, VPos::Center)),
    ))
}

/// Generous for a sans-serif face, since the reader's browser picks the font.
pub(super) fn text_width(text: &str) -> i32 {
    let width = |letter| match letter {
        '%' => 12,
        '+' => 11,
        _ => 7,
    };
    text.chars().map(width).sum()
}

pub(super) fn short(name: &str) -> String {
    shortened(name, NAME_CHARS)
}

/// A long name keeps its end, which is where paths differ.
pub(super) fn shortened(name: &str, most: usize) -> String {
    match name.chars().count() {
        count if count <= most => name.into(),
        count => std::iter::once('…')
            .chain(name.chars().skip(count + 1 - most))
            .collect(),
    }
}

pub(super) fn line(
    canvas: &Canvas,
    from: (i32, i32),
    to: (i32, i32),
    style: impl Into<ShapeStyle>,
) -> Drawn {
    canvas.draw(&PathElement::new([from, to], style))
}
