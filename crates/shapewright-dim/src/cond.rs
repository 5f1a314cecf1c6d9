use crate::Dim;

/// A statement about sizes. One that a pool has built is simplified: `True` and `False` mean
/// proven, and anything else means that it depends.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Cond {
    True,
    False,
    Zero(Dim),
    NonNegative(Dim),
    NonZero(Dim),
    All(Vec<Cond>),
    Any(Vec<Cond>),
}

impl Cond {
    pub fn is_true(&self) -> bool {
        *self == Self::True
    }

    pub fn is_false(&self) -> bool {
        *self == Self::False
    }

    /// Yes, no or unknown.
    pub fn truth(&self) -> Option<bool> {
        (self.is_true() || self.is_false()).then(|| self.is_true())
    }

    /// The statements that must all hold.
    pub fn conjuncts(&self) -> &[Self] {
        match self {
            Self::True => &[],
            Self::All(parts) => parts,
            _ => std::slice::from_ref(self),
        }
    }

    /// The statements of which one must hold.
    pub fn alternatives(&self) -> &[Self] {
        match self {
            Self::False => &[],
            Self::Any(parts) => parts,
            _ => std::slice::from_ref(self),
        }
    }

    /// The expressions that it is about.
    pub fn dims(&self) -> Vec<Dim> {
        match self {
            Self::True | Self::False => Vec::new(),
            Self::Zero(dim) | Self::NonNegative(dim) | Self::NonZero(dim) => vec![*dim],
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::dims).collect(),
        }
    }

    /// Whether it holds, given the value of each expression.
    pub fn holds(&self, value: &dyn Fn(Dim) -> Option<i64>) -> Option<bool> {
        let combine = |parts: &[Self], decisive: bool| {
            let truths: Vec<_> = parts.iter().map(|part| part.holds(value)).collect();
            let decided = truths.contains(&Some(decisive));
            (decided || !truths.contains(&None)).then_some(decided == decisive)
        };
        match self {
            Self::True | Self::False => self.truth(),
            Self::Zero(dim) => Some(value(*dim)? == 0),
            Self::NonNegative(dim) => Some(value(*dim)? >= 0),
            Self::NonZero(dim) => Some(value(*dim)? != 0),
            Self::All(parts) => combine(parts, false),
            Self::Any(parts) => combine(parts, true),
        }
    }
}

impl From<bool> for Cond {
    fn from(truth: bool) -> Self {
        if truth { Self::True } else { Self::False }
    }
}
