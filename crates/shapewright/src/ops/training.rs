//! The optimisers of `ai.onnx.preview.training`.

use super::prelude::*;

super::rules! {
    evaluated {
        TrainingAdagrad | TrainingAdam | TrainingMomentum => Optimizer,
    }
    inferred {
        TrainingGradient => Gradient,
    }
}

/// Adagrad, Adam and Momentum. After the rate and the step count, the operands are all the tensors,
/// then all their gradients, then each kind of state. The results leave out the gradients.
/// <https://onnx.ai/onnx/operators/onnx_aionnxpreviewtraining_Adam.html>
pub struct Optimizer {
    /// How many results there are for each tensor.
    kinds: usize,
    nesterov: bool,
}

impl Optimizer {
    /// The positions of the tensor, its gradient and its states.
    fn operands(&self, cx: &Infer, tensor: usize) -> impl Iterator<Item = usize> {
        (2 + tensor..cx.input_count()).step_by(cx.output_count() / self.kinds)
    }

    /// The new value of an element and of its states, from the old ones and the gradient.
    fn update(&self, node: &Attrs, rate: f64, step: f64) -> impl Fn([f64; 4]) -> [f64; 3] {
        let [alpha, beta, epsilon, decay, norm, norm_after] =
            ["alpha", "beta", "epsilon", "decay_factor", "norm_coefficient", "norm_coefficient_post"]
                .map(|name| f64::from(node.get(name).unwrap_or(0f32)));
        let (op, nesterov) = (node.op, self.nesterov);
        move |[x, gradient, first, second]| {
            let gradient = norm * x + gradient;
            match op {
                OpKind::TrainingAdagrad => {
                    let squares = first + gradient * gradient;
                    [x - rate / (1.0 + step * decay) * gradient / (squares.sqrt() + epsilon), squares, 0.0]
                }
                OpKind::TrainingAdam => {
                    let mean = alpha * first + (1.0 - alpha) * gradient;
                    let squares = beta * second + (1.0 - beta) * gradient * gradient;
                    let unbiased = (1.0 - libm::pow(beta, step)).sqrt() / (1.0 - libm::pow(alpha, step));
                    let rate = if step > 0.0 { rate * unbiased } else { rate };
                    [(1.0 - norm_after) * (x - rate * mean / (squares.sqrt() + epsilon)), mean, squares]
                }
                _ => {
                    let momentum = alpha * first + if step > 0.0 { beta } else { 1.0 } * gradient;
                    [x - rate * if nesterov { gradient + alpha * momentum } else { momentum }, momentum, 0.0]
                }
            }
        }
    }
}

impl Op for Optimizer {
    fn parse(node: &Attrs) -> Result<Self> {
        let nesterov = node.choice("mode", &[("standard", false), ("nesterov", true)])?;
        Ok(Self { kinds: if node.op == OpKind::TrainingAdam { 3 } else { 2 }, nesterov })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let (given, results, kinds) = (cx.input_count() - 2, cx.output_count(), self.kinds);
        let tensors = results / kinds;
        ensure!(
            results == tensors * kinds && given == tensors * (kinds + 1),
            "needs {} operands and {kinds} results for each tensor, but has {given} and {results}",
            kinds + 1
        );
        cx.inputs().take(2).try_for_each(Operand::require_single)?;
        for result in 0..results {
            let old = cx.input(2 + result + if result < tensors { 0 } else { tensors });
            cx.update(result, |fact| fact.elem = old.fact.elem);
            let shapes =
                self.operands(cx, result % tensors).map(|index| Some((index, cx.input(index).fact.dims()?)));
            if let Some(shapes) = shapes.collect::<Option<Vec<_>>>() {
                cx.output(result, cx.broadcast(&shapes)?)?;
            }
        }
        Ok(())
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let update = self.update(&cx.attrs, cx.input(0).float()?, cx.input(1).float()?);
        let tensors = cx.output_count() / self.kinds;
        let result = |result: usize| {
            let shape = cx.output_sizes(result)?;
            let spread = |index: usize| Ok(cx.array(index)?.broadcast_to(&shape).to::<f64>().into_owned());
            let old = self.operands(cx, result % tensors).map(spread).collect::<Result<Vec<_>>>()?;
            let new =
                |at: usize| update(std::array::from_fn(|kind| old.get(kind).map_or(0.0, |old| old[at])));
            cx.shaped(result, (0..layout::product(&shape)).map(|at| new(at)[result / tensors]).collect())
        };
        (0..cx.output_count()).map(result).collect()
    }
}

/// <https://onnx.ai/onnx/operators/onnx_aionnxpreviewtraining_Gradient.html>
pub struct Gradient {
    variables: usize,
}

impl Op for Gradient {
    fn parse(node: &Attrs) -> Result<Self> {
        Ok(Self { variables: node.require::<&[bytes::Bytes]>("xs")?.len() })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let (variables, results) = (self.variables, cx.output_count());
        ensure!(results <= variables, "has {results} results for the {variables} names in `xs`");
        let like = |x: Operand| Fact::tensor(x.fact.elem, x.fact.shape.clone());
        (0..results).try_for_each(|index| cx.set_output(index, like(cx.input(index))))
    }
}
