//! The real numbers that the codes of an activation stand for.

use shapewright_ir::ElemType;

/// Code `q` stands for `scale * (q - zero_point)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    pub elem: ElemType,
    pub scale: f32,
    pub zero_point: i32,
    /// The least value, if that is not where the type itself saturates.
    pub floor: Option<f32>,
}

impl Grid {
    /// The range is widened to hold zero, then shifted by at most half a step so that zero has a code.
    pub fn covering([least, greatest]: [f64; 2], signed: bool, narrow: bool) -> Self {
        let (elem, last) = if signed { (ElemType::I8, 127) } else { (ElemType::U8, 255) };
        let first = last - 255 + i32::from(narrow);
        let (least, greatest) = (least.min(0.0), greatest.max(0.0));
        let scale = usable_scale((greatest - least) / f64::from(last - first));
        let steps_below = (-least / f64::from(scale)).round() as i32;
        let zero_point = first + steps_below.min(last - first);
        Self { elem, scale, zero_point, floor: narrow.then(|| (first - zero_point) as f32 * scale) }
    }
}

/// Any scale will do for values that are all zero, but it must be one that can be divided by.
pub fn usable_scale(step: f64) -> f32 {
    if step == 0.0 { 1.0 } else { (step as f32).clamp(f32::MIN_POSITIVE, f32::MAX) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zero_has_a_code() {
        let cases = [
            ([-0.1, 63.65], false, false, 0.25, 0),
            ([-0.15, 63.6], false, false, 0.25, 1),
            ([-32.0, 31.75], true, false, 0.25, 0),
            ([-127.0, 127.0], true, true, 1.0, 0),
            ([-0.1, 63.4], false, true, 0.25, 1),
            ([10.0, 255.0], true, false, 1.0, -128),
            ([-510.0, -7.0], false, false, 2.0, 255),
            ([0.0, 0.0], false, false, 1.0, 0),
            ([0.0, 1e-44], false, false, f32::MIN_POSITIVE, 0),
        ];
        for (range, signed, narrow, scale, zero_point) in cases {
            let grid = Grid::covering(range, signed, narrow);
            assert_eq!((grid.scale, grid.zero_point), (scale, zero_point), "{range:?}");
        }
    }
}
