//! Cases where a cache, a quick path or an exotic object could give a wrong answer.

use pretty_assertions::assert_eq;

use super::run;

#[test]
fn the_object_model_behaves_as_other_engines_do() {
    assert_eq!(run(include_str!("semantics.js")), include_str!("semantics.out").trim_end());
}
