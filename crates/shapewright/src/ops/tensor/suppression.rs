//! The choice of the best among overlapping boxes.

use itertools::Itertools;

use super::filter::at_most;
use crate::ops::prelude::*;

/// <https://onnx.ai/onnx/operators/onnx__NonMaxSuppression.html>
pub struct NonMaxSuppression {
    /// Boxes are given by their centre and size instead of two corners.
    pub centred: bool,
}

/// The start and end of a box along each of its two axes.
type Extents = [(f32, f32); 2];

impl NonMaxSuppression {
    fn extents(&self, given: &[f32]) -> Extents {
        [0, 1].map(|axis| {
            let (a, b) = (given[axis], given[axis + 2]);
            if self.centred { (a - b / 2.0, a + b / 2.0) } else { (a.min(b), a.max(b)) }
        })
    }
}

fn intersection_over_union(a: Extents, b: Extents) -> f32 {
    let area = |extents: Extents| extents.iter().map(|(start, end)| (end - start).max(0.0)).product::<f32>();
    let common = area([0, 1].map(|axis| (a[axis].0.max(b[axis].0), a[axis].1.min(b[axis].1))));
    if common > 0.0 { common / (area(a) + area(b) - common) } else { 0.0 }
}

impl Op for NonMaxSuppression {
    fn parse(node: &Attrs) -> Result<Self> {
        let format: i64 = node.require("center_point_box")?;
        ensure!(matches!(format, 0 | 1), "has {format} as its `center_point_box`, which must be 0 or 1");
        Ok(Self { centred: format == 1 })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let (d, boxes, scores) = (cx.dims, cx.input(0), cx.input(1));
        let ([images, count, coordinates], [scored_images, classes, scored]) =
            (boxes.dims()?, scores.dims()?);
        cx.require(d.eq(coordinates, 4), || boxes.mismatch("have 4 coordinates for each box"))?;
        let images = cx.require_eq(boxes.has(images, "images"), scores.has(scored_images, "images"))?;
        let count = cx.require_eq(boxes.has(count, "boxes"), scores.has(scored, "boxes"))?;
        let limit =
            cx.optional_input(2).map_or(Some(Dim::ZERO), |limit| limit.fact.elements()?.first().copied());
        let per_class =
            limit.filter(|&limit| d.is_exact(limit)).map_or(count, |limit| d.min(d.max(limit, 0), count));
        if let Some(overlap) =
            cx.optional_input(3).and_then(|overlap| overlap.floats().ok()?.first().copied())
            && limit.is_some_and(|limit| d.is_le(1, limit))
        {
            ensure!(
                (0.0..=1.0).contains(&overlap),
                "has {overlap} as its `iou_threshold`, which must be from 0 to 1"
            );
        }
        let chosen =
            at_most(d, d.product([images, classes, per_class]), "it is the number of boxes that survive");
        cx.output(0, [chosen, 3.into()])
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let (boxes, scores) = (cx.array(0)?.to::<f32>(), cx.array(1)?.to::<f32>());
        if boxes.iter().chain(scores.iter()).any(|value| value.is_nan()) {
            return Err(Stop::Unknown("runtimes differ on boxes and scores that are NaN"));
        }
        let setting = |index: usize| cx.optional_array(index)?.to::<f64>().first().copied();
        let (limit, overlap) = (setting(2).unwrap_or(0.0) as usize, setting(3).unwrap_or(0.0) as f32);
        let least_score = setting(4);
        let (_, classes, count) = layout::around(cx.array(1)?.shape(), 1);
        // Each candidate is compared with every box that has been kept.
        cx.afford(&[scores.len(), limit.min(count).div_ceil(64)])?;
        let mut chosen = Vec::new();
        for (row, scores) in scores.chunks(count.max(1)).enumerate() {
            let (image, mut kept) = (row / classes, Vec::new());
            let candidates =
                (0..count).filter(|&at| least_score.is_none_or(|least| f64::from(scores[at]) > least));
            // Adding zero makes the two zeros equal.
            for at in candidates.sorted_by(|&a, &b| (scores[b] + 0.0).total_cmp(&(scores[a] + 0.0))) {
                let own = self.extents(&boxes[(image * count + at) * 4..]);
                if kept.len() < limit
                    && !kept.iter().any(|&other| intersection_over_union(own, other) > overlap)
                {
                    kept.push(own);
                    chosen.extend([image, row % classes, at].map(|index| index as i64));
                }
            }
        }
        Ok(Array::new(&[chosen.len() / 3, 3], chosen).into())
    }
}
