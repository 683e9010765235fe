//! Colours from Okabe and Ito's and Paul Tol's colour-blind-safe sets.

/// Red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colour(pub u8, pub u8, pub u8);

#[expect(missing_docs, reason = "each name says it all")]
impl Colour {
    pub const BLACK: Self = Self(0, 0, 0);
    pub const BLUE: Self = Self(0, 114, 178);
    pub const GREEN: Self = Self(0, 158, 115);
    pub const GREY: Self = Self(150, 150, 150);
    pub const INDIGO: Self = Self(51, 34, 136);
    pub const OLIVE: Self = Self(153, 153, 51);
    pub const ORANGE: Self = Self(230, 159, 0);
    pub const PINK: Self = Self(204, 121, 167);
    pub const SKY_BLUE: Self = Self(86, 180, 233);
    pub const TEAL: Self = Self(68, 170, 153);
    pub const VERMILION: Self = Self(213, 94, 0);
    pub const WINE: Self = Self(136, 34, 85);
}
