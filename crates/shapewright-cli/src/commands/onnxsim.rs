//! onnxsim's spellings of the arguments of `simplify`.

use std::path::PathBuf;

use shapewright::infer::UsageError;
use shapewright::ir::Size;
use shapewright::ir::onnx::Storage;
use shapewright::rewrite::SimplifyOptions;
use shapewright::{InputSizes, compat};

#[derive(clap::Args)]
#[group(id = "onnxsim")]
#[command(next_help_heading = "As in onnxsim")]
pub struct Arguments {
    /// The same as --output
    #[arg(index = 2, value_name = "OUT", conflicts_with = "output")]
    pub out: Option<PathBuf>,

    /// The same as --verify, where 0 is no check
    #[arg(index = 3, value_name = "CHECK_N", conflicts_with = "verify", group = "checked")]
    pub check_n: Option<u16>,

    /// Set inputs' shapes. One input needs no name, and a size below 1 leaves its axis as it is
    #[arg(long, visible_alias = "input-shape", value_name = "[NAME:]SIZES", num_args = 1.., value_parser = compat::parse_shape)]
    overwrite_input_shape: Vec<(String, Vec<Size>)>,

    /// The shapes of the random inputs of the check
    #[arg(long, value_name = "[NAME:]SIZES", num_args = 1.., value_parser = compat::parse_shape)]
    test_input_shape: Vec<(String, Vec<Size>)>,

    /// Leave out these passes, or everything but constant folding
    #[arg(long, value_name = "PASS", num_args = 0.., default_missing_value = "optimization")]
    skip_optimization: Vec<String>,

    /// Leave batch normalisations as they are
    #[arg(long)]
    skip_fuse_bn: bool,

    /// Compute nothing ahead of time
    #[arg(long)]
    skip_constant_folding: bool,

    /// Make no constant that grows the model by more than this
    #[arg(long, value_name = "SIZE", num_args = 0..=1, default_missing_value = "1KB", value_parser = compat::parse_bytes)]
    no_large_tensor: Option<usize>,

    /// Remove these outputs
    #[arg(long, value_name = "NAME", num_args = 1..)]
    unused_output: Vec<String>,

    /// Put the weights into a data file
    #[arg(long)]
    save_as_external_data: bool,

    /// Put the weights into a data file if the model would be larger than this
    #[arg(long, value_name = "SIZE", value_parser = compat::parse_bytes)]
    external_data_threshold: Option<usize>,
}

impl Arguments {
    pub fn shapes(&self) -> &[(String, Vec<Size>)] {
        &self.overwrite_input_shape
    }

    pub fn test_sizes(&self) -> InputSizes {
        InputSizes { shapes: self.test_input_shape.clone(), dims: Vec::new() }
    }

    pub fn add_to(&self, options: &mut SimplifyOptions) -> Result<(), UsageError> {
        let switches =
            [(self.skip_fuse_bn, "fuse_bn_into_conv"), (self.skip_constant_folding, "constant_folding")];
        let switched = switches.into_iter().filter_map(|(off, pass)| off.then_some(pass));
        for pass in self.skip_optimization.iter().map(String::as_str).chain(switched) {
            options.skip.extend(compat::rewrites_of_pass(pass)?);
        }
        options.max_growth = self.no_large_tensor;
        options.drop_outputs.clone_from(&self.unused_output);
        Ok(())
    }

    pub fn storage(&self) -> Storage {
        if self.save_as_external_data {
            return Storage::External(Storage::THRESHOLD);
        }
        self.external_data_threshold.map_or(Storage::Automatic, Storage::ExternalAbove)
    }
}
