//! Tests that span the framework.

pub mod arbitrary;
mod hooks;
mod lifecycle;
mod paths;
mod properties;

#[test]
fn every_declaration_is_documented_and_every_type_name_is_unique() {
    assert_eq!(super::generate_schema(&crate::package()).problems, [""; 0]);
}
