//! `phidelity faults`.

use serde_json::json;

use super::console::{Console, Status};
use crate::optimizer::Fault;

pub fn run(console: &Console) -> Status {
    let widest =
        |column: fn(Fault) -> &'static str| Fault::ALL.iter().map(|fault| column(*fault).len()).max();
    let (names, passes) = (widest(Fault::name).unwrap_or(0), widest(Fault::pass).unwrap_or(0));
    let line = |fault: &Fault| {
        format!("{:names$}  {:passes$}  {}\n", fault.name(), fault.pass(), fault.description())
    };
    let object = |fault: &Fault| json!({ "name": fault.name(), "pass": fault.pass(), "description": fault.description() });
    console.answer(
        || Fault::ALL.iter().map(line).collect(),
        || json!({ "result": "ok", "faults": Fault::ALL.iter().map(object).collect::<Vec<_>>() }),
    );
    Status::Ok
}
