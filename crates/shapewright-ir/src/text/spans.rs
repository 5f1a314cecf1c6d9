use std::ops::Range;

use crate::{NodeId, ValueId};

/// Byte offsets into a text.
pub type Span = Range<usize>;

/// Where nodes and values stand in a text. Terminators count as nodes.
#[derive(Clone, Debug, Default)]
pub struct Spans {
    nodes: Vec<Option<NodeSpans>>,
    operands: Vec<Span>,
    values: Vec<Option<Span>>,
}

#[derive(Clone, Debug)]
struct NodeSpans {
    head: Span,
    operator: Span,
    /// Indices into [`Spans::operands`].
    operands: Range<usize>,
}

impl Spans {
    /// From the node's first result to the end of its operands.
    pub fn node(&self, node: NodeId) -> Option<Span> {
        Some(self.of(node)?.head.clone())
    }

    /// The name of the node's operator.
    pub fn operator(&self, node: NodeId) -> Option<Span> {
        Some(self.of(node)?.operator.clone())
    }

    pub fn operand(&self, node: NodeId, index: usize) -> Option<Span> {
        self.operands[self.of(node)?.operands.clone()].get(index).cloned()
    }

    /// The value's name where it is defined.
    pub fn value(&self, value: ValueId) -> Option<Span> {
        self.values.get(value.index())?.clone()
    }

    fn of(&self, node: NodeId) -> Option<&NodeSpans> {
        self.nodes.get(node.index())?.as_ref()
    }

    pub(super) fn set_node(
        &mut self,
        node: NodeId,
        head: Span,
        operator: Span,
        operands: impl IntoIterator<Item = Span>,
    ) {
        let first = self.operands.len();
        self.operands.extend(operands);
        set(
            &mut self.nodes,
            node.index(),
            NodeSpans { head, operator, operands: first..self.operands.len() },
        );
    }

    pub(super) fn set_value(&mut self, value: ValueId, span: Span) {
        set(&mut self.values, value.index(), span);
    }
}

fn set<T: Clone>(table: &mut Vec<Option<T>>, index: usize, item: T) {
    table.resize(table.len().max(index + 1), None);
    table[index] = Some(item);
}
