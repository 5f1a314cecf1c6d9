//! The arguments that several commands share.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use shapewright::InputSizes;
use shapewright::ir::Size;

use crate::commands;

/// Verifies ONNX models, gives every tensor a shape formula, and simplifies them.
#[derive(Parser)]
#[command(
    name = "shapewright",
    version,
    after_help = "Exit status: 0 for success, 1 for a bad model, 2 for bad usage."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub action: Action,
}

#[derive(Subcommand)]
pub enum Action {
    #[command(flatten)]
    OnModel(Box<Command>),
    /// Print the script with which a shell completes this command
    Completions(commands::completions::Arguments),
}

#[derive(Subcommand)]
pub enum Command {
    /// Give every tensor its type and shape
    Infer(commands::infer::Arguments),
    /// Make a model smaller without changing what it computes
    Simplify(Box<commands::simplify::Arguments>),
    /// Store weights, and on request activations, in eight bits
    Quantize(commands::quantize::Arguments),
    /// Verify a model, and say at which sizes it works
    Check(commands::check::Arguments),
    /// Count parameters, arithmetic and memory, as formulas or at given sizes
    Cost(commands::cost::Arguments),
    /// Say how each size of a tensor arose, or why it is unknown
    Explain(commands::explain::Arguments),
    /// Write a page that shows what a model costs, or what changed between two
    Report(commands::report::Arguments),
    /// Run a model on given or random inputs
    Run(commands::run::Arguments),
    /// Run two models on the same inputs, and say where they differ
    Compare(commands::compare::Arguments),
    /// Show a model as MLIR text, or convert it to and from that
    Print(commands::print::Arguments),
}

impl Arguments {
    /// `None` for a command that reads no model.
    pub fn model(&self) -> Option<&ModelArguments> {
        match &self.action {
            Action::OnModel(command) => Some(command.model()),
            Action::Completions(_) => None,
        }
    }
}

impl Command {
    pub fn model(&self) -> &ModelArguments {
        match self {
            Self::Infer(arguments) => &arguments.model,
            Self::Simplify(arguments) => &arguments.model,
            Self::Quantize(arguments) => &arguments.model,
            Self::Check(arguments) => &arguments.model,
            Self::Cost(arguments) => &arguments.model,
            Self::Explain(arguments) => &arguments.model,
            Self::Report(arguments) => &arguments.model,
            Self::Run(arguments) => &arguments.model,
            Self::Compare(arguments) => &arguments.model,
            Self::Print(arguments) => &arguments.model,
        }
    }
}

#[derive(Args, Clone)]
pub struct ModelArguments {
    /// The model to read: ONNX, or text if its name ends in .mlir
    #[arg(value_name = "MODEL")]
    pub path: PathBuf,

    /// Set an input's shape, with numbers or names: `image:1,3,height,width`
    #[arg(long, value_name = "NAME:SIZES", value_parser = parse_shape)]
    pub shape: Vec<(String, Vec<Size>)>,

    /// Fix a dimension everywhere: `batch=1`
    #[arg(long, value_name = "NAME=SIZE", value_parser = parse_dim)]
    pub dim: Vec<(String, i64)>,

    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
}

impl ModelArguments {
    pub fn sizes(&self) -> InputSizes {
        InputSizes { shapes: self.shape.clone(), dims: self.dim.clone() }
    }
}

#[derive(Args)]
pub struct InputArguments {
    /// An input from a .npy or .pb file, or several from a .npz file or a folder. The others are random
    #[arg(short, long, value_name = "[NAME=]PATH")]
    pub input: Vec<String>,

    /// The seed of random inputs and of random operators
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
}

/// The name may itself hold colons, as TensorFlow's do.
fn parse_shape(text: &str) -> Result<(String, Vec<Size>), String> {
    let (name, sizes) =
        text.rsplit_once(':').ok_or("expected NAME:SIZES, such as `image:1,3,height,width`")?;
    let sizes = sizes.trim().trim_start_matches(['[', '(']).trim_end_matches([']', ')']);
    let size = |size: &str| match (size.trim(), size.trim().parse::<i64>()) {
        ("?", _) | (_, Ok(-1)) => Ok(Size::Unknown),
        (_, Ok(size @ 0..)) => Ok(Size::Fixed(size)),
        (name, _) if name.starts_with(|first: char| first.is_alphabetic() || first == '_') => {
            Ok(Size::Named(name.into()))
        }
        (other, _) => Err(format!("`{other}` is neither a size nor a name; sizes are separated by commas")),
    };
    Ok((name.to_owned(), sizes.split_terminator(',').map(size).collect::<Result<_, _>>()?))
}

fn parse_dim(text: &str) -> Result<(String, i64), String> {
    let (name, size) = text.rsplit_once('=').ok_or("expected NAME=SIZE, such as `batch=1`")?;
    let parsed = size.trim().parse().ok().filter(|&size| size >= 0);
    Ok((name.trim().to_owned(), parsed.ok_or_else(|| format!("`{size}` is not a size"))?))
}
