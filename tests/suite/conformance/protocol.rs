//! `proto/` is our own writing, so it is held against the descriptors in Pulumi's Python SDK.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use harness::Finished;
use prost::Message;
use prost_types::{DescriptorProto, EnumDescriptorProto, FileDescriptorProto, FileDescriptorSet};

const PRINT_DESCRIPTORS: &str = "
import base64
from pulumi.runtime.proto import engine_pb2, plugin_pb2, provider_pb2, status_pb2
for module in engine_pb2, plugin_pb2, provider_pb2, status_pb2:
    print(base64.b64encode(module.DESCRIPTOR.serialized_pb).decode())
";

/// One line for each thing that shows on the wire.
fn facts(files: impl IntoIterator<Item = FileDescriptorProto>) -> BTreeSet<String> {
    let mut facts = BTreeSet::new();
    for file in files.into_iter().filter(|file| file.package() != "google.protobuf") {
        add_types(file.package(), &file.message_type, &file.enum_type, &mut facts);
        for service in &file.service {
            facts.extend(service.method.iter().map(|method| {
                let name = format!("{}.{}/{}", file.package(), service.name(), method.name());
                let streams = (method.client_streaming(), method.server_streaming());
                format!("{name}({}) {} {streams:?}", method.input_type(), method.output_type())
            }));
        }
    }
    facts
}

fn add_types(
    scope: &str,
    messages: &[DescriptorProto],
    enums: &[EnumDescriptorProto],
    facts: &mut BTreeSet<String>,
) {
    for message in messages {
        let scope = format!("{scope}.{}", message.name());
        facts.extend(message.field.iter().map(|field| {
            let kind = format!("{:?} {:?} {}", field.label(), field.r#type(), field.type_name());
            format!("{scope}.{} = {}: {kind}", field.name(), field.number())
        }));
        add_types(&scope, &message.nested_type, &message.enum_type, facts);
    }
    for each in enums {
        let values = each.value.iter().map(|value| (value.name(), value.number()));
        facts.extend(
            values.map(|(name, number)| format!("{scope}.{}.{name} = {number}", each.name())),
        );
    }
}

#[test]
fn our_declarations_are_a_subset_of_pulumis() {
    let mut python = Command::new(harness::root().join(".tools/venv/bin/python"));
    let printed = Finished::of(python.args(["-c", PRINT_DESCRIPTORS]));
    printed.succeeds();
    let theirs = printed.stdout.lines().map(|line| BASE64_STANDARD.decode(line).unwrap());
    let theirs = facts(theirs.map(|bytes| FileDescriptorProto::decode(&*bytes).unwrap()));
    let ours = facts(FileDescriptorSet::decode(harness::protocol::DESCRIPTORS).unwrap().file);
    assert!(ours.len() > 100, "only {} facts were compared", ours.len());
    assert_eq!(ours.difference(&theirs).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_committed_grpc_code_is_what_our_declarations_generate() {
    for name in ["pulumirpc.rs", "google.rpc.rs"] {
        let generated = std::fs::read(Path::new(env!("OUT_DIR")).join(name)).unwrap();
        let committed = harness::root().join("proto/generated").join(name);
        if std::env::var_os("FLOTILLA_RECORD_PROTOCOL").is_some() {
            std::fs::write(&committed, &generated).unwrap();
        }
        assert!(std::fs::read(committed).unwrap() == generated, "run `make protocol`");
    }
}
