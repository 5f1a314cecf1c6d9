//! Sharding annotations, which IR version 11 added: their checks, and the shape on each device.

mod read;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use shapewright_dim::{Dim, Dims};
use shapewright_ir::{Graph, Model, NodeId, Size, ValueId};

pub(crate) use read::is_annotated;
use read::{Configuration, ShardedAxis, Sharding};

use crate::ops::invalid;
use crate::{Analysis, Diagnostic};

/// What one device holds of a tensor while one node runs.
#[derive(Clone, Debug)]
pub struct Placement {
    pub node: NodeId,
    pub configuration: String,
    pub device: i64,
    pub device_name: Option<String>,
    pub shape: Vec<Dim>,
}

pub(crate) fn check(model: &Model, analysis: &Analysis) -> Vec<Diagnostic> {
    let graph = &model.graph;
    let configurations = match read::configurations(model) {
        Ok(configurations) => configurations,
        Err(error) => return vec![invalid!("the model's device configurations cannot be read: {error}")],
    };
    let (mut found, mut names) = (Vec::new(), FxHashSet::default());
    for Configuration { name, count, devices } in &configurations {
        let fault = if !names.insert(name) {
            "is defined twice".into()
        } else if *count < 1 {
            format!("has {count} devices")
        } else if !devices.is_empty() && devices.len() as i64 != *count {
            format!("has {count} devices, but names {}", devices.len())
        } else {
            continue;
        };
        found.push(invalid!("the device configuration `{name}` {fault}"));
    }
    for root in model.roots() {
        // Facts within a function hold for one call only.
        let shape = |value: ValueId| analysis.fact(value).dims().filter(|_| root == model.main);
        for node in graph.nodes_within(root).filter(|&node| is_annotated(&graph[node])) {
            let problems = check_node(graph, node, &configurations, &shape);
            found.extend(problems.into_iter().map(|problem| problem.about(graph, node)));
        }
    }
    found
}

fn check_node<'a>(
    graph: &Graph,
    node: NodeId,
    configurations: &[Configuration],
    shape: &dyn Fn(ValueId) -> Option<&'a [Dim]>,
) -> Vec<Diagnostic> {
    let annotations = match read::annotations(&graph[node]) {
        Ok(annotations) => annotations,
        Err(error) => return vec![invalid!("has a device annotation that cannot be read: {error}")],
    };
    let mut found = Vec::new();
    for annotation in annotations {
        let name = annotation.configuration;
        let Some(configuration) = configurations.iter().find(|known| known.name == name) else {
            found.push(invalid!("uses the device configuration `{name}`, which the model does not define"));
            continue;
        };
        for sharding in &annotation.shardings {
            let mut own = graph[node].used_values().chain(graph[node].results());
            found.extend(match own.find(|&value| graph[value].name == sharding.tensor) {
                Some(value) => check_sharding(sharding, configuration, shape(value)),
                None => Some(invalid!("shards `{}`, which it neither takes nor gives", sharding.tensor)),
            });
        }
    }
    found
}

/// The first error, or else the first warning.
fn check_sharding(
    sharding: &Sharding,
    configuration: &Configuration,
    shape: Option<&[Dim]>,
) -> Option<Diagnostic> {
    let (tensor, Configuration { name, count, .. }) = (sharding.tensor, configuration);
    let holders = sharding.holders.iter().unique();
    let mut devices = holders.flat_map(|holder| sharding.devices(holder));
    if let Some(device) = devices.find(|device| !(0..*count).contains(device)) {
        return Some(invalid!("puts `{tensor}` on device {device}, but `{name}` has {count} devices"));
    }
    let (mut seen, mut warning) = (FxHashSet::default(), None);
    for sharded in &sharding.axes {
        let (axis, shards) = (sharded.axis, sharded.shards());
        let subject = format!("axis {axis} of `{tensor}`");
        if let Some((_, shards)) = sharded.factors.iter().find(|factor| factor.1 < 1) {
            return Some(invalid!("splits {subject} into {shards} shards"));
        }
        let position = shape.and_then(|shape| sharded.position(shape.len()));
        if let (Some(shape), None) = (shape, position) {
            return Some(invalid!("shards {subject}, which has rank {}", shape.len()));
        }
        if !seen.insert(position.map_or(axis, |position| position as i64)) {
            return Some(invalid!("shards {subject} twice"));
        }
        let Some(size) = shape.zip(position).and_then(|(shape, at)| shape[at].as_const()) else { continue };
        let stated = sharded.factors.iter().try_fold(1i64, |product, factor| match factor.0 {
            Some(Size::Fixed(size)) => Some(product.saturating_mul(size)),
            _ => None,
        });
        if (1..shards).contains(&size) {
            return Some(invalid!("splits {subject}, of size {size}, into {shards} shards"));
        } else if let Some(stated) = stated.filter(|&stated| stated != size && !sharded.factors.is_empty()) {
            warning.get_or_insert(format!("shards {subject} as if its size were {stated}, but it is {size}"));
        } else if size % shards != 0 {
            warning.get_or_insert(format!("splits {subject}, of size {size}, into {shards} unequal shards"));
        }
    }
    let shards = sharding.axes.iter().fold(1i64, |count, axis| count.saturating_mul(axis.shards()));
    // A tensor in one piece is copied to every device that is listed.
    if shards > 1 && shards != sharding.holders.len() as i64 {
        let listed = sharding.holders.len();
        return Some(invalid!("splits `{tensor}` into {shards} shards, but lists {listed} devices for them"));
    }
    warning.map(Diagnostic::warning)
}

/// The shards of `value`, by the sound annotations of the nodes that give or take it.
pub(crate) fn placements(model: &Model, analysis: &Analysis, value: ValueId) -> Vec<Placement> {
    let graph = &model.graph;
    let (Some(shape), Ok(configurations)) = (analysis.fact(value).dims(), read::configurations(model)) else {
        return Vec::new();
    };
    let users = graph[value].uses().iter().map(|user| user.node).sorted().dedup();
    let mut found = Vec::new();
    for node in graph[value].producer().into_iter().chain(users) {
        for annotation in read::annotations(&graph[node]).unwrap_or_default() {
            let named = |known: &&Configuration| known.name == annotation.configuration;
            let Some(configuration) = configurations.iter().find(named) else { continue };
            let applies = |sharding: &&Sharding| {
                sharding.tensor == graph[value].name
                    && !check_sharding(sharding, configuration, Some(shape)).is_some_and(|it| it.is_error())
            };
            for sharding in annotation.shardings.iter().filter(applies) {
                for (shard, holder) in sharding.holders.iter().enumerate() {
                    let shape = shard_shape(&analysis.dims, shape, sharding, shard as i64);
                    found.extend(sharding.devices(holder).iter().map(|&device| Placement {
                        node,
                        configuration: configuration.name.into(),
                        device,
                        device_name: configuration.devices.get(device as usize).map(|&name| name.into()),
                        shape: shape.clone(),
                    }));
                }
            }
        }
    }
    found
}

/// Shards are numbered with the last sharded axis running fastest. An axis is cut as `Split` cuts
/// it: the last pieces are the smaller ones.
fn shard_shape(d: &Dims, whole: &[Dim], sharding: &Sharding, mut shard: i64) -> Vec<Dim> {
    let mut shape = whole.to_vec();
    for sharded in sharding.axes.iter().rev() {
        let Some(axis) = sharded.position(shape.len()) else { continue };
        let factors: Option<Vec<(Dim, i64)>> = (sharded.factors.iter())
            .map(|(size, shards)| match size.as_ref()? {
                Size::Fixed(size) => Some(((*size).into(), *shards)),
                Size::Named(name) => Some((d.resolve(d.find_input(name)?), *shards)),
                Size::Unknown => None,
            })
            .collect();
        let factors = factors.filter(|all| d.is_eq(d.product(all.iter().map(|it| it.0)), whole[axis]));
        let factors = factors.unwrap_or_else(|| vec![(whole[axis], sharded.shards())]);
        shape[axis] = d.product(factors.into_iter().rev().map(|(size, shards)| {
            let (index, piece) = (shard % shards, d.ceil_div(size, shards));
            shard /= shards;
            if index == 0 { piece } else { d.min(piece, d.max(d.sub(size, d.mul(piece, index)), 0)) }
        }));
    }
    shape
}

impl ShardedAxis {
    fn position(&self, rank: usize) -> Option<usize> {
        let position = if self.axis < 0 { self.axis + rank as i64 } else { self.axis };
        usize::try_from(position).ok().filter(|&position| position < rank)
    }
}
