//! Lets convolutions and pools do their own padding.

use OpKind::*;

use crate::ops::tensor::pad::{Pad as Padding, PadMode};
use crate::rewrite::rules::prelude::*;

pub static REWRITES: &[Rewrite] = &[Rewrite {
    name: "fold-pad",
    summary: "Makes a Pad the padding of the Conv or pool that follows, if that fills in the same",
    roots: &[Conv, AveragePool, MaxPool],
    apply: fold_pad,
}];

fn fold_pad(patch: &mut Patch, node: NodeId) -> Option<()> {
    let (op, pad) = (patch.op(node), patch.producer(patch.input(node, 0)?, Pad)?);
    let (added, value) = patch.inspect(pad, |padding: Padding, cx| {
        Ok((padding.mode == PadMode::Constant).then_some((Padding::pads(cx)?, Padding::value(cx)?)))
    })??;
    let (data, attrs, value) = (patch.input(pad, 0)?, patch.attrs(node)?, *value.to::<f64>().first()?);
    let (leading, spatial) = added.split_at_checked(2)?;
    let own = attrs.get("pads").unwrap_or_else(|| vec![0i64; 2 * spatial.len()]);
    let added =
        (0..2).flat_map(|side| spatial.iter().map(move |pair| pair[side].as_const().filter(|&pad| pad >= 0)));
    let pads: Vec<i64> =
        added.zip(&own).map(|(added, own)| added?.checked_add(*own)).collect::<Option<_>>()?;

    // A pool wants some of its operand in every window.
    let suits_pool = || {
        let kernel: &[i64] = attrs.get("kernel_shape")?;
        let is_dense =
            attrs.get::<&[i64]>("dilations").is_none_or(|steps| steps.iter().all(|&step| step == 1));
        let is_filled = patch.shape(data)?[2..].iter().all(|&size| patch.dims().is_le(1, size));
        let fits = pads.iter().zip(kernel.iter().cycle()).all(|(pad, size)| pad < size);
        Some(
            fits && is_dense
                && is_filled
                && !attrs.flag("ceil_mode")
                && patch.graph()[node].results().count() == 1,
        )
    };
    let fills_the_same = match op {
        Conv => value == 0.0,
        AveragePool => {
            value == 0.0
                && patch.opset() >= 7
                && (attrs.flag("count_include_pad") || own.iter().all(|&pad| pad == 0))
                && suits_pool()?
        }
        _ => {
            let is_least =
                value == f64::NEG_INFINITY || (value == 0.0 && patch.producer(data, Relu).is_some());
            is_least && suits_pool()?
        }
    };
    let is_explicit = matches!(attrs.get("auto_pad"), None | Some("NOTSET" | "VALID"));
    if !fills_the_same || !is_explicit || leading.iter().flatten().any(|&pad| pad != 0) {
        return None;
    }
    let mut changed = vec![Attribute::new("pads", pads)];
    changed.extend(attrs.given("auto_pad").map(|_| Attribute::new("auto_pad", "NOTSET")));
    changed.extend((op == AveragePool).then(|| Attribute::new("count_include_pad", 1)));
    let mut inputs = patch.graph()[node].inputs().to_vec();
    inputs[0] = Some(data);
    let result = patch.copy_with(node, &inputs, changed)?;
    patch.replace_root(result)
}
