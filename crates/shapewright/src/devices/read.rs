//! The messages of `onnx.proto` that describe devices and sharding.

use shapewright_ir::onnx::wire::{Field, fields};
use shapewright_ir::{Model, Node, Result, Size};

const MODEL_CONFIGURATIONS: u32 = 26;
const NODE_CONFIGURATIONS: u32 = 10;

/// `DeviceConfigurationProto`
#[derive(Default)]
pub(super) struct Configuration<'a> {
    pub name: &'a str,
    pub count: i64,
    pub devices: Vec<&'a str>,
}

/// `NodeDeviceConfigurationProto`
#[derive(Default)]
pub(super) struct Annotation<'a> {
    pub configuration: &'a str,
    pub shardings: Vec<Sharding<'a>>,
}

/// `ShardingSpecProto`
#[derive(Default)]
pub(super) struct Sharding<'a> {
    pub tensor: &'a str,
    /// For each shard a device, or the key of a group of devices that all hold it.
    pub holders: Vec<i64>,
    pub groups: Vec<(i64, Vec<i64>)>,
    pub axes: Vec<ShardedAxis>,
}

/// `ShardedDimProto`
#[derive(Default)]
pub(super) struct ShardedAxis {
    pub axis: i64,
    /// The axes that were fused into this one, each with its number of shards. Usually there is one.
    pub factors: Vec<(Option<Size>, i64)>,
}

pub(super) fn configurations(model: &Model) -> Result<Vec<Configuration<'_>>> {
    let configuration = |field| {
        message(field, |it: &mut Configuration, field| {
            match field.number() {
                1 => it.name = field.str()?,
                2 => it.count = field.int()?,
                3 => it.devices.push(field.str()?),
                _ => {}
            }
            Ok(())
        })
    };
    model.extra.fields(MODEL_CONFIGURATIONS).map(configuration).collect()
}

/// Whether the node says how it is spread over devices. That names its operands and results.
pub(crate) fn is_annotated(node: &Node) -> bool {
    node.extra.fields(NODE_CONFIGURATIONS).next().is_some()
}

pub(super) fn annotations(node: &Node) -> Result<Vec<Annotation<'_>>> {
    let annotation = |field| {
        message(field, |it: &mut Annotation, field| {
            match field.number() {
                1 => it.configuration = field.str()?,
                2 => it.shardings.push(sharding(field)?),
                _ => {}
            }
            Ok(())
        })
    };
    node.extra.fields(NODE_CONFIGURATIONS).map(annotation).collect()
}

fn sharding(field: Field<'_>) -> Result<Sharding<'_>> {
    message(field, |it: &mut Sharding, field| {
        match field.number() {
            1 => it.tensor = field.str()?,
            2 => field.ints(&mut it.holders)?,
            3 => it.groups.push(group(field)?),
            4 => it.axes.push(sharded_axis(field)?),
            _ => {}
        }
        Ok(())
    })
}

fn group(field: Field) -> Result<(i64, Vec<i64>)> {
    message(field, |it: &mut (i64, Vec<i64>), field| {
        match field.number() {
            1 => it.0 = field.int()?,
            2 => field.ints(&mut it.1)?,
            _ => {}
        }
        Ok(())
    })
}

fn sharded_axis(field: Field) -> Result<ShardedAxis> {
    message(field, |it: &mut ShardedAxis, field| {
        match field.number() {
            1 => it.axis = field.int()?,
            2 => it.factors.push(factor(field)?),
            _ => {}
        }
        Ok(())
    })
}

fn factor(field: Field) -> Result<(Option<Size>, i64)> {
    message(field, |it: &mut (Option<Size>, i64), field| {
        match field.number() {
            1 => it.0 = Some(Size::Fixed(field.int()?)),
            2 => it.0 = Some(Size::Named(field.str()?.into())),
            3 => it.1 = field.int()?,
            _ => {}
        }
        Ok(())
    })
}

fn message<'a, T: Default>(field: Field<'a>, read: impl Fn(&mut T, Field<'a>) -> Result<()>) -> Result<T> {
    let mut item = T::default();
    fields(field.bytes()?).try_for_each(|field| read(&mut item, field?))?;
    Ok(item)
}

impl Sharding<'_> {
    /// The devices that `holder` stands for.
    pub fn devices<'a>(&'a self, holder: &'a i64) -> &'a [i64] {
        let group = self.groups.iter().find(|group| group.0 == *holder);
        group.map_or(std::slice::from_ref(holder), |group| &group.1)
    }
}

impl ShardedAxis {
    pub fn shards(&self) -> i64 {
        self.factors.iter().fold(1, |count, factor| count.saturating_mul(factor.1))
    }
}
