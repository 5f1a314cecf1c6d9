//! Loops over broadcast operands.

use shapewright_ir::tensor::layout;

/// The elements of an operand, with its shape.
pub type View<'a, T> = (&'a [T], &'a [usize]);

/// `combine` applied to each pair of elements, after broadcasting both operands to `shape`.
pub fn zip_broadcast<A: Clone, B: Clone, R>(
    a: View<A>,
    b: View<B>,
    shape: &[usize],
    mut combine: impl FnMut(A, B) -> R,
) -> Vec<R> {
    let [left, right] = [a.1, b.1].map(|own| layout::broadcast_strides(own, shape.len()));
    let mut results = Vec::with_capacity(layout::product(shape));
    layout::for_each_run(shape, [&left, &right], |length, [i, j], steps| {
        let (a, b) = (&a.0[i as usize..], &b.0[j as usize..]);
        match steps {
            [1, 1] => results
                .extend(a[..length].iter().zip(&b[..length]).map(|(a, b)| combine(a.clone(), b.clone()))),
            [1, 0] => results.extend(a[..length].iter().map(|a| combine(a.clone(), b[0].clone()))),
            [s, t] => results
                .extend((0..length).map(|k| combine(a[k * s as usize].clone(), b[k * t as usize].clone()))),
        }
    });
    results
}
