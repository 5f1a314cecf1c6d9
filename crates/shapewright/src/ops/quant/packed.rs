//! Weights in the block formats of GGUF files.

use half::f16;
use shapewright_ir::tensor::Minifloat;

use crate::ops::prelude::*;

/// <https://onnx.ai/onnx/operators/onnx__DequantizePacked.html>
pub struct DequantizePacked {
    format: Format,
    pub shape: Vec<i64>,
    pub elem: ElemType,
}

/// Gives the element at a position of a block.
type Decoder = fn(&[u8], usize) -> f32;

#[derive(Clone, Copy)]
struct Format {
    elements: usize,
    bytes: usize,
    /// `None` for the formats that look their values up in a large codebook.
    decode: Option<Decoder>,
}

const fn decoded(elements: usize, bytes: usize, decode: Decoder) -> Format {
    Format { elements, bytes, decode: Some(decode) }
}

const fn with_codebook(bytes: usize) -> Format {
    Format { elements: 256, bytes, decode: None }
}

const FORMATS: &[(&str, Format)] = &[
    ("gguf:q1_0", decoded(128, 18, |b, i| half(b, 0) * (2.0 * field(&b[2..], 1, 1, i) - 1.0))),
    ("gguf:q2_0", decoded(64, 18, |b, i| half(b, 0) * (field(&b[2..], 2, 1, i) - 1.0))),
    ("gguf:q4_0", decoded(32, 18, |b, i| half(b, 0) * (field(&b[2..], 4, 16, i) - 8.0))),
    ("gguf:q4_1", decoded(32, 20, |b, i| half(b, 0) * field(&b[4..], 4, 16, i) + half(b, 2))),
    ("gguf:q5_0", decoded(32, 22, |b, i| half(b, 0) * (five_bits(&b[2..], i) - 16.0))),
    ("gguf:q5_1", decoded(32, 24, |b, i| half(b, 0) * five_bits(&b[4..], i) + half(b, 2))),
    ("gguf:q8_0", decoded(32, 34, |b, i| half(b, 0) * signed(b[2 + i]))),
    ("gguf:q8_1", decoded(32, 36, |b, i| half(b, 0) * signed(b[4 + i]))),
    ("gguf:q2_k", decoded(256, 84, q2_k)),
    ("gguf:q3_k", decoded(256, 110, q3_k)),
    ("gguf:q4_k", decoded(256, 144, |b, i| with_minimum(b, i, field(&b[16..], 4, 32, i)))),
    ("gguf:q5_k", decoded(256, 176, q5_k)),
    ("gguf:q6_k", decoded(256, 210, q6_k)),
    ("gguf:q8_k", decoded(256, 292, |b, i| f32::from_le_bytes([b[0], b[1], b[2], b[3]]) * signed(b[4 + i]))),
    ("gguf:tq1_0", decoded(256, 54, tq1_0)),
    ("gguf:tq2_0", decoded(256, 66, |b, i| half(b, 64) * (field(b, 2, 32, i) - 1.0))),
    ("gguf:mxfp4", decoded(32, 17, mxfp4)),
    ("gguf:nvfp4", decoded(64, 36, nvfp4)),
    ("gguf:iq4_nl", decoded(32, 18, |b, i| half(b, 0) * uneven_level(&b[2..], i))),
    ("gguf:iq4_xs", decoded(256, 136, iq4_xs)),
    ("gguf:iq1_s", with_codebook(50)),
    ("gguf:iq1_m", with_codebook(56)),
    ("gguf:iq2_xxs", with_codebook(66)),
    ("gguf:iq2_xs", with_codebook(74)),
    ("gguf:iq2_s", with_codebook(82)),
    ("gguf:iq3_xxs", with_codebook(98)),
    ("gguf:iq3_s", with_codebook(110)),
];

impl Op for DequantizePacked {
    fn parse(node: &Attrs) -> Result<Self> {
        let (format, shape) = (node.choice("format", FORMATS)?, node.require::<Vec<i64>>("shape")?);
        ensure!(
            shape.last().is_some_and(|last| last % format.elements as i64 == 0),
            "has {shape:?} as its `shape`, which must end in a multiple of {}",
            format.elements
        );
        let elem = node
            .elem_type("output_dtype")?
            .ok_or_else(|| invalid!("has no known type as its `output_dtype`"))?;
        Ok(Self { format, shape, elem })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let d = cx.dims;
        let shape: DimVec = self.shape.iter().map(|&size| size.into()).collect();
        cx.set_elem(0, self.elem);
        cx.output(0, &shape)?;
        let blocks = d.floor_div(d.product(shape), self.format.elements as i64);
        cx.input(0).require_shape(&[d.mul(blocks, self.format.bytes as i64)])
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let Format { elements, bytes, decode } = self.format;
        let decode = decode.ok_or(Stop::Unknown("the codebook of this format is not built in"))?;
        let blocks = cx.array(0)?.bits::<u8>().chunks_exact(bytes);
        cx.finish(blocks.flat_map(|block| (0..elements).map(move |index| decode(block, index))).collect())
    }
}

fn half(block: &[u8], at: usize) -> f32 {
    f16::from_le_bytes([block[at], block[at + 1]]).to_f32()
}

fn signed(byte: u8) -> f32 {
    byte.cast_signed().into()
}

/// Field number `index` of `bits` bits. Each run of `run` bytes holds first the lowest field of
/// each of its bytes, then the next higher, and so on.
fn field(bytes: &[u8], bits: usize, run: usize, index: usize) -> f32 {
    let per_run = run * 8 / bits;
    let byte = bytes[index / per_run * run + index % run];
    (byte >> (index % per_run / run * bits) & ((1 << bits) - 1)).into()
}

/// 32 high bits, and then as many nibbles.
fn five_bits(bytes: &[u8], index: usize) -> f32 {
    16.0 * field(bytes, 1, 1, index) + field(&bytes[4..], 4, 16, index)
}

fn q2_k(block: &[u8], index: usize) -> f32 {
    let [scale, minimum] = [0, 1].map(|nibble| field(block, 4, 1, index / 16 * 2 + nibble));
    half(block, 80) * scale * field(&block[16..], 2, 32, index) - half(block, 82) * minimum
}

fn q3_k(block: &[u8], index: usize) -> f32 {
    let scale = field(&block[96..], 4, 8, index / 16) + 16.0 * field(&block[104..], 2, 4, index / 16);
    let code = field(&block[32..], 2, 32, index) + 4.0 * field(block, 1, 32, index);
    half(block, 108) * (scale - 32.0) * (code - 4.0)
}

/// Applies the 6-bit scale and minimum that each 32 elements of Q4_K and Q5_K share.
fn with_minimum(block: &[u8], index: usize, code: f32) -> f32 {
    let [scale, minimum] = [0, 1].map(|which| {
        let own = block[4 + 4 * which + index / 32 % 4];
        match (index / 32).checked_sub(4) {
            None => f32::from(own & 63),
            Some(late) => 16.0 * f32::from(own >> 6) + field(&block[12..], 4, 4, 4 * which + late),
        }
    });
    half(block, 0) * scale * code - half(block, 2) * minimum
}

fn q5_k(block: &[u8], index: usize) -> f32 {
    with_minimum(block, index, field(&block[48..], 4, 32, index) + 16.0 * field(&block[16..], 1, 32, index))
}

fn q6_k(block: &[u8], index: usize) -> f32 {
    let code = field(block, 4, 64, index) + 16.0 * field(&block[128..], 2, 32, index);
    half(block, 208) * signed(block[192 + index / 16]) * (code - 32.0)
}

/// Each byte is a fraction of 256 whose leading digits in base 3 are codes.
fn tq1_0(block: &[u8], index: usize) -> f32 {
    let (start, run, index) = match index {
        ..160 => (0, 32, index),
        160..240 => (32, 16, index - 160),
        _ => (48, 4, index - 240),
    };
    let fraction = block[start + index % run].wrapping_mul(3u8.pow((index / run) as u32));
    half(block, 52) * (f32::from(u16::from(fraction) * 3 / 256) - 1.0)
}

fn minifloat(elem: ElemType, code: u8) -> f64 {
    // These formats have no negative zero.
    Minifloat::of(elem).map_or(f64::NAN, |format| format.decode(code)) + 0.0
}

fn mxfp4(block: &[u8], index: usize) -> f32 {
    let scale = 2f64.powi(i32::from(block[0]) - 127);
    (scale * minifloat(ElemType::F4E2M1, field(&block[1..], 4, 16, index) as u8)) as f32
}

fn nvfp4(block: &[u8], index: usize) -> f32 {
    // The scale has no sign, and what would be NaN is zero or the next number up.
    let scale = match block[index / 16] {
        0x7f => 0.0,
        0xff => 480.0,
        code => minifloat(ElemType::F8E4M3Fn, code & 0x7f),
    };
    (scale * minifloat(ElemType::F4E2M1, field(&block[4..], 4, 8, index) as u8)) as f32
}

/// The level that a nibble of the IQ4 formats stands for.
fn uneven_level(nibbles: &[u8], index: usize) -> f32 {
    const LEVELS: [i8; 16] = [-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113];
    LEVELS[field(nibbles, 4, 16, index) as usize].into()
}

fn iq4_xs(block: &[u8], index: usize) -> f32 {
    let scale = field(&block[4..], 4, 1, index / 32) + 16.0 * field(&block[2..], 2, 1, index / 32);
    half(block, 0) * (scale - 32.0) * uneven_level(&block[8..], index)
}
