//! The counting of n-grams.

use std::hash::Hash;

use bytes::Bytes;
use rustc_hash::FxHashMap;

use crate::ops::prelude::*;

/// <https://onnx.ai/onnx/operators/onnx__TfIdfVectorizer.html>
pub struct TfIdfVectorizer {
    lengths: std::ops::RangeInclusive<usize>,
    max_skip: usize,
    /// Whether an n-gram counts as often as it occurs, or only once.
    counts: bool,
    weighs: bool,
    /// The column of each n-gram in the pool.
    columns: Vec<i64>,
}

impl Op for TfIdfVectorizer {
    fn parse(node: &Attrs) -> Result<Self> {
        let (least, most): (usize, usize) =
            (node.require("min_gram_length")?, node.require("max_gram_length")?);
        ensure!(0 < least && least <= most, "has n-grams from length {least} to {most}");
        let columns: Vec<i64> = node.require("ngram_indexes")?;
        ensure!(
            columns.iter().min().is_some_and(|&least| least >= 0),
            "needs `ngram_indexes`, none of them negative"
        );
        let modes = [("TF", (true, false)), ("IDF", (false, true)), ("TFIDF", (true, true))];
        let (counts, weighs) = node.choice("mode", &modes)?;
        Ok(Self { lengths: least..=most, max_skip: node.require("max_skip_count")?, counts, weighs, columns })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let width = cx.dims.add(self.columns.iter().copied().max().unwrap_or(0), 1);
        match *cx.input(0).shape()? {
            [] | [_] => cx.output(0, [width]),
            [rows, _] => cx.output(0, [rows, width]),
            _ => Err(cx.input(0).mismatch("have rank 1 or 2").into()),
        }
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let (x, shape) = (cx.array(0)?, cx.output_sizes(0)?);
        let counts = match x.elem() {
            ElemType::String => {
                self.count::<Bytes>(cx, x.strings(), cx.attrs.get("pool_strings").unwrap_or(&[]))
            }
            _ => self.count(cx, &x.to::<i64>(), cx.attrs.get("pool_int64s").unwrap_or(&[])),
        }?;
        let weights: &[f32] = cx.attrs.get("weights").filter(|_| self.weighs).unwrap_or(&[]);
        if !weights.is_empty() && !self.columns.iter().copied().eq(0..weights.len() as i64) {
            return Err(Stop::Unknown("runtimes differ on whether weights go by n-gram or by column"));
        }
        let value = |(at, count): (usize, u32)| {
            let weight =
                weights.get(at % shape[shape.len() - 1]).copied().filter(|_| count > 0).unwrap_or(1.0);
            weight * if self.counts { count } else { count.min(1) } as f32
        };
        cx.finish(counts.into_iter().enumerate().map(value).collect())
    }
}

impl TfIdfVectorizer {
    /// How often the n-grams of each column occur in each row of `words`.
    fn count<T: Clone + Eq + Hash>(&self, cx: &Eval, words: &[T], pool: &[T]) -> Result<Vec<u32>> {
        let starts: &[i64] = cx.attrs.require("ngram_counts")?;
        let mut grams = Vec::new();
        for (index, &start) in starts.iter().enumerate() {
            let end = starts.get(index + 1).map_or(pool.len(), |&end| end as usize);
            let part = pool.get(start as usize..end).filter(|part| part.len() % (index + 1) == 0);
            let length = index + 1;
            grams.extend(
                part.ok_or(invalid!("has no whole number of {length}-grams in its pool"))?.chunks(length),
            );
        }
        let columns: FxHashMap<&[T], &i64> = grams.into_iter().zip(&self.columns).collect();
        let shape = cx.output_sizes(0)?;
        let (rows, width, _) = layout::around(&shape, shape.len() - 1);
        let (length, mut counts) = (words.len() / rows.max(1), vec![0; rows * width]);
        let (lengths, max_skip) =
            (*self.lengths.start()..=starts.len().min(*self.lengths.end()), self.max_skip.min(length));
        cx.afford(&[words.len(), (starts.len() * (max_skip + 1)).div_ceil(64)])?;
        for (row, counts) in words.chunks(length.max(1)).zip(counts.chunks_mut(width)) {
            // Skips make no difference to a single word, which counts once.
            let forms =
                itertools::iproduct!(lengths.clone(), 0..=max_skip).filter(|&(n, skip)| n > 1 || skip == 0);
            for ((n, skip), start) in itertools::iproduct!(forms, 0..length) {
                let gram: Vec<T> = row[start..].iter().step_by(skip + 1).take(n).cloned().collect();
                if let Some(&&column) = columns.get(&gram[..]).filter(|_| gram.len() == n) {
                    counts[column as usize] += 1;
                }
            }
        }
        Ok(counts)
    }
}
