//! The report: one HTML file that holds its data, its code and its chart library.
//!
//! Text from a model reaches the page only as JSON, and the page only ever makes text nodes of it.

mod data;
mod formulas;

use serde_json::Value;

use crate::session::Session;

const SCRIPT: &str = concat!(
    include_str!("page/format.js"),
    include_str!("page/model.js"),
    include_str!("page/charts.js"),
    include_str!("page/nodes.js"),
    include_str!("page/main.js"),
);

const LICENCES: &str =
    concat!(include_str!("vendor/LICENSE-chartjs.md"), "\n", include_str!("vendor/LICENSE-kurkle-color.md"));

/// The page for one model, or for what changed from a first to a second.
pub fn page(sessions: &[Session]) -> String {
    let models: Value = sessions.iter().map(data::of).collect();
    format!(
        include_str!("page/index.html"),
        version = env!("CARGO_PKG_VERSION"),
        style = include_str!("page/style.css"),
        // Without `<`, nothing in the data can end its element. JSON has that only within strings.
        data = models.to_string().replace('<', "\\u003c"),
        licences = LICENCES,
        library = include_str!("vendor/chart.umd.min.js"),
        script = SCRIPT,
    )
}
