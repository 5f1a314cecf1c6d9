//! Topological order.

use super::{Graph, NodeId, RegionId};

/// What sorting found.
#[derive(Clone, Debug, Default)]
pub struct Disorder {
    /// The first node that stood before one whose result it uses.
    pub misplaced: Option<NodeId>,
    /// Rings of nodes, each of which uses a result of the next. One ring for each knot.
    pub cycles: Vec<Vec<NodeId>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    New,
    Open,
    /// Open, and already reported as a part of a cycle.
    Knotted,
    Done,
}

impl Graph {
    /// Orders the nodes of `root` and of its subgraphs so that each follows those that it depends
    /// on, moving as few as it can, and renumbers their positions.
    pub fn sort(&mut self, root: RegionId) -> Disorder {
        let mut marks = vec![Mark::New; self.node_capacity()];
        let mut disorder = Disorder::default();
        for region in self.regions_within(root) {
            let mut nodes: Vec<NodeId> = self.nodes(region).collect();
            nodes.sort_by_key(|&node| self[node].position);
            let sorted = self.dependencies_first(region, &nodes, &mut marks, &mut disorder);
            for (position, &node) in sorted.iter().enumerate() {
                self[node].position = position as u32;
            }
            self[region].nodes = sorted;
        }
        disorder
    }

    fn dependencies_first(
        &self,
        region: RegionId,
        nodes: &[NodeId],
        marks: &mut [Mark],
        disorder: &mut Disorder,
    ) -> Vec<NodeId> {
        let mut sorted = Vec::with_capacity(nodes.len());
        // `path` holds the open nodes, each with the height of `pending` below its dependencies.
        let (mut path, mut pending): (Vec<(NodeId, usize)>, Vec<NodeId>) = Default::default();
        for &start in nodes {
            pending.push(start);
            while let Some(node) = pending.pop() {
                match marks[node.index()] {
                    Mark::New => {
                        marks[node.index()] = Mark::Open;
                        disorder.misplaced = disorder.misplaced.or(path.first().map(|entry| entry.0));
                        path.push((node, pending.len()));
                        let captures =
                            if self[node].has_regions() { self.captures(node) } else { Vec::new() };
                        let used = self[node].used_values().chain(captures).rev();
                        let producers = used.filter_map(|value| self[value].producer());
                        pending.extend(
                            producers.filter(|&p| marks[p.index()] != Mark::Done && self[p].region == region),
                        );
                    }
                    Mark::Open if path.last().is_some_and(|top| marks[top.0.index()] == Mark::Open) => {
                        let from = path.iter().rposition(|entry| entry.0 == node).unwrap_or(0);
                        let ring: Vec<NodeId> = path[from..].iter().map(|entry| entry.0).collect();
                        ring.iter().for_each(|member| marks[member.index()] = Mark::Knotted);
                        disorder.cycles.push(ring);
                    }
                    _ => {}
                }
                while let Some((finished, _)) = path.pop_if(|(_, height)| *height == pending.len()) {
                    marks[finished.index()] = Mark::Done;
                    sorted.push(finished);
                }
            }
        }
        sorted
    }
}
